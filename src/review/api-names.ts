// `unwrap` and `as` change what the model calls a field. The diff and the findings go by what the API calls it.

import type { Reach } from "../plan/types.js";
import type { FieldPath, Projection } from "../runtime/descriptor.js";
import { apiPath, shownPath, startsWith } from "../runtime/paths.js";

type Shaping = Pick<Reach, "unwrap" | "outputRules">;

/** A path of `output` or `where` → its path in the whole body. */
export const bodyPath = ({ unwrap = [] }: Shaping, path: FieldPath) => [...unwrap, ...path];

/** The reverse. Undefined for a path outside `unwrap`. */
export const unwrappedPath = ({ unwrap = [] }: Shaping, path: FieldPath) =>
  startsWith(path, unwrap) ? path.slice(unwrap.length) : undefined;

/** What the model now calls the field that it saw at this path before. */
export function pathNowShown(old: Shaping, now: Shaping, shown: FieldPath): FieldPath {
  const inBody = bodyPath(old, apiPath(shown, old.outputRules));
  const path = unwrappedPath(now, inBody);
  // No path of `now` starts with an empty key, so a field that is out of sight matches none.
  return path ? shownPath(path, now.outputRules) : ["", ...inBody];
}

/** What is kept of the whole body. */
export function bodyProjection({ output, unwrap = [] }: Reach): Projection {
  if (output === "none") return [];
  return unwrap.reduceRight<Projection>((kept, key) => ({ [key]: kept }), output === "all" ? "*" : output);
}
