// Compares the limits on one value, keyword by keyword.
import type { Constraints } from "../../plan/types.js";
import { isMultiple } from "../../runtime/constraints.js";
import { missingFrom } from "../sets.js";
import { oneLineJson } from "../stable-json.js";
import type { Report } from "./rules.js";

const LEAST = ["minLength", "minItems", "minProperties"] as const;
const MOST = ["maxLength", "maxItems", "maxProperties"] as const;

/** The tighter of a bound's two spellings. `sign` is 1 for an upper bound, so a larger `extent` is always looser. */
function bound(inclusive: number | undefined, exclusive: number | undefined, sign: 1 | -1) {
  if (exclusive !== undefined && (inclusive === undefined || sign * exclusive <= sign * inclusive)) {
    return { extent: sign * exclusive, closed: 0, text: `${exclusive} (exclusive)` };
  }
  return { extent: inclusive === undefined ? Number.MAX_VALUE : sign * inclusive, closed: 1, text: inclusive };
}

export function compareConstraints(old: Constraints, now: Constraints, report: Report) {
  type Shown = string | number | string[] | undefined;
  const limit = (words: string, looser: boolean, tighter: boolean, before: Shown, after: Shown) => {
    const values = { limit: { words }, before, after };
    if (looser && tighter) report("input-limit-replaced", values);
    else if (looser) report("input-limit-loosened", values);
    else if (tighter) report("input-limit-tightened", values);
  };
  const measured = (words: string, gain: number, before: Shown, after: Shown) =>
    limit(words, gain > 0, gain < 0, before, after);

  if (old.enum && now.enum) {
    const [added, removed] = [missingFrom(old.enum, now.enum), missingFrom(now.enum, old.enum)];
    if (added.length > 0) report("input-form-added", { after: added.map(oneLineJson) });
    if (removed.length > 0) report("input-form-removed", { before: removed.map(oneLineJson) });
  } else limit("list of values", !!old.enum, !!now.enum, old.enum?.map(oneLineJson), now.enum?.map(oneLineJson));

  for (const [words, exclusive, sign] of [
    ["minimum", "exclusiveMinimum", -1],
    ["maximum", "exclusiveMaximum", 1],
  ] as const) {
    const [was, is] = [bound(old[words], old[exclusive], sign), bound(now[words], now[exclusive], sign)];
    measured(words, is.extent - was.extent || is.closed - was.closed, was.text, is.text);
  }
  for (const key of LEAST) measured(key, (old[key] ?? 0) - (now[key] ?? 0), old[key], now[key]);
  for (const key of MOST) {
    measured(key, (now[key] ?? Number.MAX_VALUE) - (old[key] ?? Number.MAX_VALUE), old[key], now[key]);
  }

  const [lost, gained] = [missingFrom(now.patterns, old.patterns), missingFrom(old.patterns, now.patterns)];
  limit("pattern", lost.length > 0, gained.length > 0, old.patterns, now.patterns);

  if (old.format !== now.format) {
    // Every format is a limit but int64, which admits more than a plain integer does.
    const lets = (from?: string, to?: string) => to === "int64" || (from !== undefined && from !== "int64");
    limit("format", lets(old.format, now.format), lets(now.format, old.format), old.format, now.format);
  }
  const escapes = (step?: number, by?: number) => step !== undefined && (by === undefined || !isMultiple(by, step));
  const [was, is] = [old.multipleOf, now.multipleOf];
  limit("multipleOf", escapes(was, is), escapes(is, was), was, is);
  const unique = ({ uniqueItems }: Constraints) => (uniqueItems ? "true" : undefined);
  measured("uniqueItems", Number(!now.uniqueItems) - Number(!old.uniqueItems), unique(old), unique(now));
}
