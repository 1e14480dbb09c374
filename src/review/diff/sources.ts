// Follows `from` and the reads of guards: a tool that can return more records lets more past every tool that relies on it.
import type { Reach } from "../../plan/types.js";
import type { FieldPath } from "../../runtime/descriptor.js";
import { groupBy } from "../../runtime/maps.js";
import { formatPath, isAt } from "../../runtime/paths.js";
import { bodyPath } from "../projection.js";
import { ownValue } from "../sets.js";
import { SETTINGS } from "../settings/index.js";
import { codeSpan, conversionText } from "../wording.js";
import type { Reaches } from "../workflows.js";
import { VOUCHED } from "./guards.js";
import { changeOf, type KeyedChange } from "./rules.js";

const RULE_FOR = { wider: "source-widened", narrower: "source-narrowed" } as const;

const TAKEN = { ...VOUCHED, target: "The record of its", validate: "What is read by" };

/** An argument or a guard of `tool` that took its values from the tool `source` before, and still does. */
interface Link {
  tool: string;
  key: keyof typeof TAKEN;
  subject: string;
  source: string;
  /** The field of the source that is compared, as its `output` now names it. */
  path?: FieldPath;
}

function* linksIn(tool: string, reach: Partial<Reach>): Iterable<Link> {
  for (const key of ["from", "linksFrom"] as const) {
    for (const each of reach[key] ?? [])
      if ("tool" in each) yield { tool, key, subject: formatPath(each.arg), source: each.tool, path: each.path };
  }
  const { target, validate } = reach;
  if (target) {
    const link = { tool, key: "target", subject: "target", source: target.tool } as const;
    yield* target.where?.map(({ path }) => ({ ...link, path })) ?? [link];
  }
  for (const source of validate?.uses ?? []) yield { tool, key: "validate", subject: validate?.hook ?? "", source };
}

function keptLinks(old: Reaches, now: Reaches): Link[] {
  return [...now].flatMap(([tool, reach]) => {
    const before = [...linksIn(tool, old.get(tool) ?? {})];
    const isKept = ({ key, source }: Link) => before.some((each) => each.key === key && each.source === source);
    return [...linksIn(tool, reach)].filter(isKept);
  });
}

/** `from` and a target's conditions compare what is shown, so a field that is converted otherwise passes other values. */
function conversionChange({ source, path }: Link, old: Reaches, now: Reaches): string | undefined {
  const [was, is] = [old.get(source), now.get(source)];
  if (!was || !is || !path) return undefined;
  const field = bodyPath(is, path);
  const conversionIn = (side: Reach) => {
    const convert = side.outputRules?.find((rule) => isAt(field, bodyPath(side, rule.path)))?.convert;
    return convert ? codeSpan(conversionText(convert)) : "none";
  };
  const [before, after] = [conversionIn(was), conversionIn(is)];
  if (before === after) return undefined;
  return `The conversion of ${codeSpan(formatPath(path))} is ${after}, and was ${before}.`;
}

/** Whether a change to a tool bears on what this link takes from it. */
function carries({ key: way, source }: Link, { key, rule, direction, subject = "" }: KeyedChange, sides: Reaches[]) {
  if (way === "from" || way === "linksFrom") return SETTINGS[key].selects && rule !== "changed-under-guard";
  // A hook that reads less may refuse less.
  if (way === "validate" && direction !== "wider") return false;
  // A guard's read has no fallback, and is made whether or not the model can make it.
  if (key === "fallback" || key === "internal" || rule === "changed-under-code") return false;
  // A target names the arguments that it sends, so another matters only for its default.
  if (way === "target" && (rule === "input-added" || rule === "input-removed"))
    return sides.some((side) => ownValue(side.get(source)?.input.properties, subject)?.default !== undefined);
  return SETTINGS[key].selects || key === "okWhen" || key === "failWhen" || rule === "changed-under-guard";
}

/** What these changes mean for the tools that rely on the changed ones. */
export function changesThroughSources(changes: KeyedChange[], old: Reaches, now: Reaches): KeyedChange[] {
  const links = keptLinks(old, now);
  const followed = new Map<string, KeyedChange>();
  // Each entry is a change to a tool, with the words of the change that it all started from.
  const pending = changes.map((change) => ({ change, why: change.message }));

  function follow({ tool, key, subject, source }: Link, direction: keyof typeof RULE_FOR, why: string) {
    const identity = [tool, key, subject, source, direction].join(" ");
    if (followed.has(identity)) return;
    const values = { subject, source, what: { words: TAKEN[key] }, why: { words: why } };
    const change = { ...changeOf(tool, RULE_FOR[direction], values), key };
    followed.set(identity, change);
    pending.push({ change, why });
  }

  for (const link of links) {
    const why = conversionChange(link, old, now);
    if (why) follow(link, "wider", why);
  }
  const bySource = groupBy(links, ({ source }) => source);
  for (const { change, why } of pending) {
    const { tool, direction } = change;
    if (direction === "neutral") continue;
    for (const link of bySource.get(tool ?? "") ?? [])
      if (link.tool !== tool && carries(link, change, [old, now])) follow(link, direction, why);
  }
  return [...followed.values()];
}
