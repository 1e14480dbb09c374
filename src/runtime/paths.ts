// Paths in arguments and data.
import type { FieldPath, ToolDescriptor } from "./descriptor.js";
import { getOwn, isObject } from "./json.js";

/** A path as a whitelist writes it: `owner.name`, `labels."app.io/name"`. A number is a place in a list. */
export function formatPath(path: readonly (string | number)[], writeKey = quoteIfAmbiguous): string {
  const steps = path.map((step, at) => (typeof step === "number" ? `[${step}]` : `${at ? "." : ""}${writeKey(step)}`));
  return steps.join("");
}

const quoteIfAmbiguous = (key: string) => (/[."]|^\*?$/.test(key) ? `"${key.replace(/["\\]/g, "\\$&")}"` : key);

/** Every value at a path. Lists are stepped through, at its end too. */
export function valuesAt(data: unknown, path: FieldPath): unknown[] {
  const found: unknown[] = [];
  // A stack, since a body before projection may nest deeper than calls can.
  const pending: [value: unknown, step: number][] = [[data, 0]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [value, step] = next;
    if (Array.isArray(value)) for (let at = value.length - 1; at >= 0; at--) pending.push([value[at], step]);
    else if (value === undefined) continue;
    else if (step === path.length) found.push(value);
    else pending.push([getOwn(value, path[step] as string), step + 1]);
  }
  return found;
}

/** The rows at a path, or undefined if there is no such list. A null list has no rows. */
export function rowsAt(data: unknown, path: FieldPath): unknown[] | undefined {
  const [key, ...rest] = path;
  if (data === null) return [];
  if (!Array.isArray(data)) return key === undefined ? undefined : rowsAt(getOwn(data, key), rest);
  if (key === undefined || data.length === 0) return data;
  const lists = data.map((item) => rowsAt(item, path)).filter(Boolean);
  return lists.length > 0 ? lists.flat() : undefined;
}

/** Whether data is null, empty, or has an empty list at `rows`. */
export function hasNoRows(data: unknown, rows: FieldPath = []): boolean {
  if (data == null || data === "" || rowsAt(data, rows)?.length === 0) return true;
  if (!isObject(data) || data instanceof Uint8Array) return false;
  for (const _ in data) return false;
  return true;
}

/** Where a tool's rows are. If its spec did not say, they are the data itself, or its one list of objects. */
export function rowsPath({ rows, output = "all" }: Pick<ToolDescriptor, "rows" | "output">, data: unknown): FieldPath {
  if (rows) return rows;
  const lists = listsIn(data, output);
  return lists.length === 1 ? (lists[0] as FieldPath) : [];
}

function listsIn(data: unknown, kept: unknown): FieldPath[] {
  const entries = isObject(data) && !(data instanceof Uint8Array) ? Object.entries(data) : [];
  // An empty list does not show what it would hold. Beside text, it may be one record's `tags`.
  const isEnvelope =
    kept === "all" && !entries.some(([, value]) => value && typeof value !== "number" && !isEmpty(value));
  return entries.flatMap(([key, value]) => {
    const fields = [getOwn(kept, key)].flat().find(isObject);
    if (!Array.isArray(value)) return fields ? listsIn(value, fields).map((path) => [key, ...path]) : [];
    return (isEmpty(value) ? fields || isEnvelope : isObject(value[0])) ? [[key]] : [];
  });
}

const isEmpty = (value: unknown) => Array.isArray(value) && value.length === 0;
