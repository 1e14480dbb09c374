// Reads a projection for people.

import type { Reach } from "../plan/types.js";
import type { Fields, Projection } from "../runtime/descriptor.js";
import { formatPath, shownPath } from "../runtime/paths.js";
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

export const outputPaths = (projection: Projection, root: string[] = []) =>
  keptPaths(projection, root).map(({ path, whole }) => keptPathText(path, whole));

/** What a tool's `output` keeps. `all` is the empty path, whole. */
export function keptOutputs(output: Reach["output"]) {
  return output === "none" ? [] : keptPaths(output === "all" ? "*" : output);
}

export const shownPaths = (output: Reach["output"]) =>
  keptOutputs(output).map(({ path, whole }) => keptPathText(path, whole));

/** The paths below which everything is shown. */
export function wholePaths(output: Reach["output"]): string[][] {
  return keptOutputs(output).flatMap(({ path, whole }) => (whole ? [path] : []));
}

/** The schemas of what a tool shows at this path of its `output`. */
export const dataAt = (reach: Reach, read: ValueReader, path: string[]) =>
  shownAt(reach, read, shownPath(path, reach.outputRules));

/** The same, at a path in the model's names. */
export const shownAt = ({ data }: Reach, read: ValueReader, path: string[]) => read.at(data ? [data] : [], path);
