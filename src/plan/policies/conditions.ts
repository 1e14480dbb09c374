// Policies that depend on the values in a response: `cache`, `failWhen` and `okWhen`.
import type { FieldCondition, Scalar } from "../../runtime/descriptor.js";
import { durationMs, HOOK } from "../../whitelist/schema.js";
import { nonEmpty } from "../compact.js";
import { findOutput } from "../outputs/selection.js";
import { tokenize } from "../paths.js";
import type { Reach } from "../types.js";
import { unionOf } from "../values/alternatives.js";
import { violationOf } from "../values/violation.js";
import type { PolicyPlanning } from "./index.js";
import { findScalar } from "./scalar-path.js";

const listOf = (values: Scalar | Scalar[]) => (Array.isArray(values) ? values : [values]);

export function planCache({ entry, effect, data, shared, report }: PolicyPlanning): Reach["cache"] {
  if (!entry.cache) return undefined;
  if (effect !== "read")
    return report.error(
      ["cache"],
      "Only a read can have a cache.",
      "Remove cache, or set effect: read if the operation changes nothing.",
    );
  const { when } = entry.cache;
  const ttl = durationMs(entry.cache.ttl);
  if (when === undefined) return { ttl };
  if (when === "nonEmpty") return { ttl, when };
  if (typeof when === "string") {
    if (HOOK.test(when)) return { ttl, when: { hook: when } };
    return report.error(
      ["cache", "when"],
      `${when} is not a cache predicate.`,
      "Write nonEmpty, a map of output field to values, or a hook such as ./hooks.ts#isFinal.",
    );
  }
  const conditions = Object.entries(when).flatMap(([path, given]) => {
    const keys = ["cache", "when", path];
    const found = findScalar(path, data, "this tool's outputs", shared, keys, report);
    for (const value of listOf(given)) {
      const reason = found && value !== null && violationOf(value, unionOf(found.leaves), shared);
      if (reason)
        report.warn(keys, `The spec says that ${path} ${reason}, so ${JSON.stringify(value)} may never match.`);
    }
    return found ? [{ path: found.path, values: listOf(given) }] : [];
  });
  return { ttl, when: conditions };
}

/** An API's conditions are taken on trust, since specs rarely describe failures inside a 200. A tool's own are checked. */
export function planConditions(
  key: "failWhen" | "okWhen",
  { entry, settings, responses, report }: PolicyPlanning,
): FieldCondition[] | undefined {
  // A tool's `okWhen` takes the place of the API's, whose field its answers may lack.
  const conditions = Object.entries({
    ...(key === "okWhen" && entry.okWhen ? {} : settings[key]),
    ...entry[key],
  }).flatMap(([name, values]) => {
    const isOwn = Object.hasOwn(entry[key] ?? {}, name);
    const path = isOwn
      ? findOutput(name, responses(), [key, name], report)?.map((step) => step.key)
      : tokenize(name).map(({ text }) => text);
    return path ? [{ path, values: listOf(values) }] : [];
  });
  return nonEmpty(conditions);
}
