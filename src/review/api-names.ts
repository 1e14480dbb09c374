// `unwrap` and `as` change what the model calls a field. The diff and the findings go by what the API calls it.

import type { Reach } from "../plan/types.js";
import type { FieldPath, Projection } from "../runtime/descriptor.js";
import { apiPath, startsWith } from "../runtime/paths.js";

type Shaping = Pick<Reach, "unwrap" | "outputRules">;

/** A path of `output` or `where` → its path in the whole body. */
export const bodyPath = ({ unwrap = [] }: Shaping, path: FieldPath) => [...unwrap, ...path];

/** The reverse. Undefined for a path outside `unwrap`. */
export const unwrappedPath = ({ unwrap = [] }: Shaping, path: FieldPath) =>
  startsWith(path, unwrap) ? path.slice(unwrap.length) : undefined;

/** A path of one side's `output` or `where`, as `now` would write it. One that `now` cannot write matches none of its own. */
export function writtenIn(now: Shaping, side: Shaping, path: FieldPath): FieldPath {
  const inBody = bodyPath(side, path);
  return unwrappedPath(now, inBody) ?? ["(outside unwrap)", ...inBody];
}

/** The same for a path in the names that one side shows, which may mean another field on the other side. */
export const shownFieldIn = (now: Shaping, side: Shaping, shown: FieldPath) =>
  writtenIn(now, side, apiPath(shown, side.outputRules));

/** What is kept of the whole body. */
export function bodyProjection({ output, unwrap = [] }: Reach): Projection {
  if (output === "none") return [];
  return unwrap.reduceRight<Projection>((kept, key) => ({ [key]: kept }), output === "all" ? "*" : output);
}
