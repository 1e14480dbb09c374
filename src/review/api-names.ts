// `unwrap` and `as` change what the model calls a field. The diff and the findings go by what the API calls it.

import type { Reach } from "../plan/types.js";
import type { FieldPath, Projection } from "../runtime/descriptor.js";
import { startsWith } from "../runtime/paths.js";

type Shaping = Pick<Reach, "unwrap" | "outputRules">;

const ruleAt = ({ outputRules }: Shaping, path: FieldPath) =>
  outputRules?.find((rule) => rule.path.length === path.length && startsWith(rule.path, path));

/** A path of `output` → the path that the model sees. */
export const shownPath = (reach: Shaping, path: FieldPath) =>
  path.map((key, index) => ruleAt(reach, path.slice(0, index + 1))?.as ?? key);

/** The reverse. */
export function outputPath({ outputRules = [] }: Shaping, shown: FieldPath): FieldPath {
  const path: FieldPath = [];
  for (const key of shown) {
    const renamed = outputRules.find(
      (rule) => rule.as === key && rule.path.length === path.length + 1 && startsWith(rule.path, path),
    );
    path.push(renamed?.path.at(-1) ?? key);
  }
  return path;
}

/** A path of `output` or `where` → its path in the whole body. */
export const bodyPath = ({ unwrap = [] }: Shaping, path: FieldPath) => [...unwrap, ...path];

/** The reverse. Undefined for a path outside `unwrap`. */
export const unwrappedPath = ({ unwrap = [] }: Shaping, path: FieldPath) =>
  startsWith(path, unwrap) ? path.slice(unwrap.length) : undefined;

/** What the model now calls the field that it saw at this path before. */
export function pathNowShown(old: Shaping, now: Shaping, shown: FieldPath): FieldPath {
  const inBody = bodyPath(old, outputPath(old, shown));
  const path = unwrappedPath(now, inBody);
  // No path of `now` starts with an empty key, so a field that is out of sight matches none.
  return path ? shownPath(now, path) : ["", ...inBody];
}

/** What is kept of the whole body. */
export function bodyProjection({ output, unwrap = [] }: Reach): Projection {
  if (output === "none") return [];
  return unwrap.reduceRight<Projection>((kept, key) => ({ [key]: kept }), output === "all" ? "*" : output);
}
