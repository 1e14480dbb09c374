// What a tool keeps of an answer, and at which paths. `unwrap` and `as` change what the model calls a field, and the
// diff and the findings go by what the API calls it.

import type { Reach } from "../plan/types.js";
import type { FieldPath, Fields, Projection } from "../runtime/descriptor.js";
import { apiPath, formatPath, mapsIn, shownPath, startsWith } from "../runtime/paths.js";
import { ownValue } from "./sets.js";
import type { ValueReader } from "./values.js";

/** What a projection keeps at its own level: everything, scalars of some types, or fields. */
export function keptBy(projection: Projection): { whole: boolean; types: string[]; fields: Fields } {
  const alternatives = Array.isArray(projection) ? projection : [projection];
  const fields = new Map<string, Projection>();
  const types = new Set<string>();
  for (const kept of alternatives) {
    if (typeof kept === "object") {
      for (const [key, field] of Object.entries(kept))
        fields.set(key, fields.has(key) ? [fields.get(key) ?? [], field].flat() : field);
    } else if (kept !== "*") types.add(kept.startsWith("=") ? "string" : kept);
  }
  // Beside fields, `null` keeps no other scalar.
  if (fields.size > 0 && types.size === 1) types.delete("null");
  return { whole: alternatives.includes("*"), types: [...types].sort(), fields: Object.fromEntries(fields) };
}

/** A path that ends at a scalar or, with `whole`, at a subtree. */
export interface KeptPath {
  path: string[];
  whole: boolean;
}

export function keptPaths(projection: Projection, path: string[] = []): KeptPath[] {
  if (typeof projection === "string") return [{ path, whole: projection === "*" }];
  const { whole, types, fields } = keptBy(projection);
  if (whole) return [{ path, whole }];
  const below = Object.entries(fields).flatMap(([key, field]) => keptPaths(field, [...path, key]));
  return types.length > 0 ? [{ path, whole }, ...below] : below;
}

/** As the whitelist writes it: `owner.name`, or `owner.*` for a whole subtree. */
export function keptPathText(path: string[], whole: boolean): string {
  if (!whole) return formatPath(path);
  return path.length > 0 ? `${formatPath(path)}.*` : "*";
}

/** A map's keys are the API's text, and are shown with what is kept at them. */
export const keysText = (map: FieldPath) => `keys of ${formatPath(map) || "the response"}`;

export const outputPaths = (projection: Projection, root: string[] = []) => [
  ...keptPaths(projection, root).map(({ path, whole }) => keptPathText(path, whole)),
  ...mapsIn(projection, root).map(keysText),
];

/** The keys that `output` shows or withholds by name in the map at this path. `*` takes the others. */
export function namedInMap(output: Reach["output"], map: FieldPath): string[] {
  const fieldsAt = (kept: Projection) => keptBy(kept).fields;
  const kept = map.reduce((holder, key) => ownValue(fieldsAt(holder), key) ?? [], bodyProjection({ output }));
  return Object.keys(fieldsAt(kept));
}

/** What a tool's `output` keeps. `all` is the empty path, whole. */
export const keptOutputs = (output: Reach["output"]) => keptPaths(bodyProjection({ output }));

/** The paths below which everything is shown. */
export function wholePaths(output: Reach["output"]): string[][] {
  return keptOutputs(output).flatMap(({ path, whole }) => (whole ? [path] : []));
}

/** The schemas of what a tool shows at this path of its `output`. */
export const dataAt = (reach: Reach, read: ValueReader, path: string[]) =>
  shownAt(reach, read, shownPath(path, reach.outputRules));

/** The same, at a path in the model's names. */
export const shownAt = ({ data }: Reach, read: ValueReader, path: string[]) => read.at(data ? [data] : [], path);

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
export function bodyProjection({ output, unwrap = [] }: Pick<Reach, "output" | "unwrap">): Projection {
  if (output === "none") return [];
  return unwrap.reduceRight<Projection>((kept, key) => ({ [key]: kept }), output === "all" ? "*" : output);
}
