// How the whitelist's choice of fields changes the text, and not the data.
import type { FieldPath, Projection, ToolDescriptor } from "../descriptor.js";
import { head } from "../escape.js";
import { getOwn, isObject } from "../json.js";
import { isSamePath, mapAt, mapValuesAt, shownPath } from "../paths.js";

/** Shortens each field that has a `maxChars` of its own, but for the one that a window reads. */
export function clipFields(
  data: unknown,
  { outputRules = [] }: ToolDescriptor,
  spared?: FieldPath,
): { data: unknown; clipped: boolean } {
  let clipped = false;
  for (const { path, maxChars } of outputRules) {
    if (maxChars === undefined) continue;
    const shown = shownPath(path, outputRules);
    if (spared && isSamePath(spared, shown)) continue;
    data = mapValuesAt(data, shown, (value) => {
      if (typeof value !== "string" || value.length <= maxChars) return value;
      clipped = true;
      const start = head(value, maxChars);
      return `${start}…(${value.length - start.length} more chars)`;
    });
  }
  return { data, clipped };
}

/** The paths of the objects of which one field is shown, outermost first, each with that field. */
export function loneFieldsOf({ output, outputRules }: ToolDescriptor): { path: FieldPath; key: string }[] {
  const search = (projection: Projection, path: FieldPath): { path: FieldPath; key: string }[] => {
    const [fields, ...others] = [projection].flat().filter((option) => option !== "null");
    if (!isObject(fields) || others.length > 0) return [];
    const [only, second] = Object.keys(fields);
    const below = Object.entries(fields).flatMap(([key, inner]) => search(inner, [...path, key]));
    if (only === undefined || second !== undefined || path.length === 0) return below;
    const shown = shownPath([...path, only], outputRules);
    return [{ path: shown.slice(0, -1), key: shown.at(-1) as string }, ...below];
  };
  return typeof output === "object" ? search(output, []) : [];
}

/** Turns `tags: [{ name: "a" }, { name: "b" }]` into `tags: { name: ["a", "b"] }`, which is written `tags.name: [a,b]`. */
export function withLoneField(data: unknown, { path, key }: { path: FieldPath; key: string }): unknown {
  return mapAt(data, path, (list) => {
    // Many APIs send null for an empty list, which would get a column of its own.
    if (list === null) return { [key]: null };
    const isFlat = Array.isArray(list) && !list.some(Array.isArray);
    return isFlat ? { [key]: list.map((item) => getOwn(item, key) ?? null) } : list;
  });
}
