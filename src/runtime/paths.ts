// Paths in arguments and data.
import type { FieldPath, OutputRule, Projection, ToolDescriptor } from "./descriptor.js";
import { getOwn, isObject, type JsonObject } from "./json.js";

/** The step of a path to every key of a map. A whitelist writes it `*`, which is also a name that a field can have. */
export const EACH_KEY = "{each key}";

/** A path as a whitelist writes it: `owner.name`, `labels."app.io/name"`. A number is a place in a list. */
export function formatPath(path: readonly (string | number)[], writeKey = quoteIfAmbiguous): string {
  const steps = path.map((step, at) => (typeof step === "number" ? `[${step}]` : `${at ? "." : ""}${writeKey(step)}`));
  return steps.join("");
}

function quoteIfAmbiguous(key: string): string {
  if (key === EACH_KEY) return "*";
  return /[."]|^\*?$/.test(key) ? `"${key.replace(/["\\]/g, "\\$&")}"` : key;
}

/** Every value at a path. Lists are stepped through, at its end too. */
export function valuesAt(data: unknown, path: FieldPath): unknown[] {
  const found: unknown[] = [];
  // A stack, since a body before projection may nest deeper than calls can.
  const pending = [{ value: data, step: 0 }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    let { value, step } = next;
    for (; step < path.length && isObject(value); step++) {
      const key = path[step] as string;
      value = key === EACH_KEY ? Object.values(value) : getOwn(value, key);
    }
    if (Array.isArray(value)) for (let at = value.length - 1; at >= 0; at--) pending.push({ value: value[at], step });
    else if (value !== undefined && step === path.length) found.push(value);
  }
  return found;
}

/** Whether the value is there, in every item of each list on the way. An empty list sends nothing. */
export function everyAt(value: unknown, path: FieldPath, test: (value: unknown) => boolean): boolean {
  const [key, ...rest] = path;
  if (value === undefined || (Array.isArray(value) && value.length === 0)) return false;
  if (key === undefined) return test(value);
  if (Array.isArray(value)) return value.every((item) => everyAt(item, path, test));
  return everyAt(getOwn(value, key), rest, test);
}

/** The rows at a path, or undefined if there is no such list. A null list has no rows. */
export function rowsAt(data: unknown, path: FieldPath): unknown[] | undefined {
  const [key] = path;
  if (data === null) return [];
  if (!Array.isArray(data)) return key === undefined ? undefined : rowsAt(getOwn(data, key), path.slice(1));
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

/** A tool's `rows`, in the API's names. */
export function apiRows(tool: { rows?: FieldPath; outputRules?: Renames }): FieldPath | undefined {
  return tool.rows && apiPath(tool.rows, tool.outputRules);
}

type Listed = Pick<ToolDescriptor, "rows" | "listing" | "output">;

/** Whether the planner knew nothing of some of a tool's data, or never saw the tool. */
export const isUndescribed = ({ output, listing }: Listed) => output === undefined || listing?.undescribed === true;

/** Where a tool's rows are. If its spec did not say, they are the data itself, or its one list of objects. */
export function rowsPath(tool: Listed, data: unknown): FieldPath {
  if (tool.rows) return tool.rows;
  const lists = isUndescribed(tool)
    ? listsOfObjects(data)
    : tool.listing?.possibleRows?.filter((path) => Array.isArray(path.reduce(getOwn, data)));
  return lists?.length === 1 && !lists[0]?.includes(EACH_KEY) ? (lists[0] as FieldPath) : [];
}

function listsOfObjects(data: unknown): FieldPath[] {
  if (!isObject(data) || data instanceof Uint8Array) return [];
  // An empty list does not show what it would hold. Beside text, it may be one record's `tags`.
  const isBare = Object.values(data).every((value) => !value || typeof value === "number" || isEmpty(value));
  const holdsObjects = (value: unknown) => Array.isArray(value) && (value.length > 0 ? isObject(value[0]) : isBare);
  return Object.keys(data)
    .filter((key) => holdsObjects(data[key]))
    .map((key) => [key]);
}

const isEmpty = (value: unknown) => Array.isArray(value) && value.length === 0;

/** Whether the answer is about the list at this path, in the model's names. */
export const isAbout = ({ listing }: Listed, rows: FieldPath) => startsWith(listing?.about ?? [], rows);

/** A copy of a map with each value changed, and without the entries whose value becomes undefined. */
export function mapEntries(map: JsonObject, change: (value: unknown) => unknown): JsonObject {
  const entries = Object.entries(map).map(([key, value]) => [key, change(value)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Replaces the value at a path, in every item of each list or map on the way, by copying. What is absent stays so. */
export function mapAt(data: unknown, path: FieldPath, change: (value: unknown) => unknown): unknown {
  const [key] = path;
  if (key === undefined) return change(data);
  if (Array.isArray(data)) return data.map((item) => mapAt(item, path, change));
  if (key === EACH_KEY && isObject(data)) return mapEntries(data, (entry) => mapAt(entry, path.slice(1), change));
  const field = getOwn(data, key);
  if (field === undefined) return data;
  const changed = mapAt(field, path.slice(1), change);
  return changed === field ? data : { ...(data as object), [key]: changed };
}

/** The same for each item, where the path ends at a list. */
export function mapValuesAt(data: unknown, path: FieldPath, change: (value: unknown) => unknown): unknown {
  const each = (value: unknown): unknown => (Array.isArray(value) ? value.map(each) : change(value));
  return mapAt(data, path, each);
}

/** A copy with only the rows from `start` up to `end`, counted across any lists that hold them. */
export function sliceRows(data: unknown, path: FieldPath, start: number, end = Number.POSITIVE_INFINITY): unknown {
  let seen = 0;
  const slice = (value: unknown, [key, ...rest]: FieldPath): unknown => {
    if (Array.isArray(value) && key === undefined) {
      const rows = value.slice(Math.max(start - seen, 0), Math.max(end - seen, 0));
      seen += value.length;
      return rows;
    }
    if (key === undefined) return value;
    if (Array.isArray(value)) return value.flatMap((item) => (seen < end ? [slice(item, [key, ...rest])] : []));
    return mapAt(value, [key], (field) => slice(field, rest));
  };
  return slice(data, path);
}

/** A copy with this value at a path that leads through objects, which are made where they are missing. */
export function setAt(data: unknown, [key, ...rest]: FieldPath, value: unknown): unknown {
  if (key === undefined) return value;
  return { ...(isObject(data) && data), [key]: setAt(getOwn(data, key), rest, value) };
}

type Renames = Pick<OutputRule<unknown>, "path" | "as">[] | undefined;

const renamedAt = (rules: Renames, path: FieldPath) => rules?.find((rule) => isAt(path, rule.path))?.as;

/** A path in the API's names, in those that the model sees. */
export function shownPath(path: FieldPath, rules: Renames): FieldPath {
  return path.map((key, at) => renamedAt(rules, path.slice(0, at + 1)) ?? key);
}

/** The reverse of `shownPath`. */
export function apiPath(shown: FieldPath, rules: Renames): FieldPath {
  const path: FieldPath = [];
  for (const key of shown) {
    const original = rules
      ?.map((rule) => rule.path.at(-1) as string)
      .find((last) => renamedAt(rules, [...path, last]) === key);
    path.push(original ?? key);
  }
  return path;
}

export const startsWith = (path: readonly string[], start: readonly string[]) =>
  start.every((key, index) => path[index] === key);

export const isSamePath = (a: readonly string[], b: readonly string[]) => a.length === b.length && startsWith(a, b);

/** As `startsWith`, where `EACH_KEY` in `start` stands for any key. */
export const liesIn = (path: readonly string[], start: readonly string[]) =>
  start.length <= path.length && start.every((key, index) => key === EACH_KEY || key === path[index]);

/** As `isSamePath`, likewise. */
export const isAt = (path: readonly string[], place: readonly string[]) =>
  path.length === place.length && liesIn(path, place);

/** Whether one of the paths lies in the other, for some keys. */
export const overlaps = (a: readonly string[], b: readonly string[]) =>
  a.every((key, at) => at >= b.length || key === b[at] || key === EACH_KEY || b[at] === EACH_KEY);

/** The paths of the maps that a path goes through, outermost first. */
export const mapsOn = (path: readonly string[]): FieldPath[] =>
  path.flatMap((key, depth) => (key === EACH_KEY ? [path.slice(0, depth)] : []));

/** The same for a projection: the maps whose keys it shows. */
export function mapsIn(projection: Projection, path: FieldPath = []): FieldPath[] {
  const fields = [projection].flat().flatMap((kept) => (typeof kept === "object" ? Object.entries(kept) : []));
  return fields.flatMap(([key, inner]) => [...(key === EACH_KEY ? [path] : []), ...mapsIn(inner, [...path, key])]);
}
