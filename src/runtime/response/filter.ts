// `where`: drops rows here, for an API that cannot.

import type { Input } from "../call.js";
import { decimalOf } from "../constraints.js";
import { readInstant } from "../convert.js";
import type { FieldPath, Match, OperationDescriptor, RowFilter, Source } from "../descriptor.js";
import { msFromNow } from "../duration.js";
import { misconfigured } from "../failure.js";
import { getOwn, isBlank, isObject } from "../json.js";
import { EACH_KEY, formatPath, mapAt, mapEntries, shownPath, startsWith, valuesAt } from "../paths.js";
import { readSource } from "../sources.js";
import type { Context } from "../types.js";

/** A filter, with its value for this call. */
export interface ActiveFilter extends Pick<RowFilter, "path" | "match" | "required" | "rows"> {
  /** A row may match any of them. */
  wanted: unknown[];
  /** They are the model's, in which `now` is a word like any other. */
  isLiteral?: boolean;
}

export interface ActiveFilters {
  /** The host's, which see the body as it came. */
  bound: ActiveFilter[];
  /** The model's, which see only what it would be shown. */
  chosen: ActiveFilter[];
}

/** Throws `misconfigured` if a source has no value. */
export function activeFilters({ where = [] }: OperationDescriptor, input: Input, context: Context): ActiveFilters {
  const filters: ActiveFilters = { bound: [], chosen: [] };
  for (const filter of where) {
    if ("arg" in filter) {
      const given = getOwn(input, filter.arg);
      if (given !== undefined) filters.chosen.push({ ...filter, wanted: [given], isLiteral: true });
      continue;
    }
    filters.bound.push({ ...filter, wanted: wantedOf(filter, context) });
  }
  return filters;
}

/** The host's values for a filter. */
export function wantedOf(filter: Source & { path: FieldPath; match: Match }, context: Context): unknown[] {
  const label = `the filter on ${formatPath(filter.path)}`;
  const wanted = [readSource(filter, context, label)].flat();
  if (wanted.some((value) => typeof value === "object" && !("value" in filter)))
    throw misconfigured(`the value for ${label} is not text or a number`);
  // Every text contains the empty one.
  if (filter.match === "contains" && !("value" in filter) && wanted.some(isBlank))
    throw misconfigured(`a value for ${label} is blank`);
  return wanted;
}

export const isTimeFromNow = (value: unknown, match: Match) => match.startsWith("at") && msFromNow(value) !== undefined;

/** Whether every object in the field's place lacks a key that the spec requires. The filter would then drop them all. */
export function lacksField(content: unknown, { path, required = [] }: ActiveFilter): boolean {
  return path.some((key, depth) => {
    const holders = required.includes(key) ? valuesAt(content, path.slice(0, depth)).filter(isObject) : [];
    // A map that is `required` has no field beside its keys. That is known only of the first.
    if (key === EACH_KEY) return depth === path.indexOf(key) && holders.length > 0 && holders.every(hasOnlyScalars);
    return holders.length > 0 && !holders.some((holder) => Object.hasOwn(holder, key));
  });
}

/** As an error in a map's place does. */
function hasOnlyScalars(map: object): boolean {
  const values = Object.values(map);
  return values.length > 0 && values.every((value) => typeof value !== "object");
}

/** What the host's filters leave of an answer. Undefined if it is one record, and that fails. */
export function withinBounds(content: unknown, filters: ActiveFilter[]): unknown {
  return filters.reduce((left, filter) => {
    const { path, rows = [] } = filter;
    const test = testOf(filter);
    const toRows = (value: unknown, depth: number): unknown => {
      if (Array.isArray(value)) return passing(value, path, depth, test) ?? [];
      if (value === null && depth > 0) return value;
      if (path[depth] === EACH_KEY && isObject(value)) return passing(value, path, depth, test) ?? {};
      if (depth === rows.length || !isObject(value)) return passing(value, path, depth, test);
      // What stands beside the rows, and is not in the spec, may tell of those that are dropped.
      const key = path[depth] as string;
      const isFiltered = (other: string) => filters.some((each) => each.path[depth] === other);
      const holder = Object.fromEntries(Object.entries(value).filter(([other]) => isFiltered(other)));
      if (!Object.hasOwn(holder, key)) return holder;
      const inner = toRows(holder[key], depth + 1);
      return inner === undefined ? undefined : { ...holder, [key]: inner };
    };
    return toRows(left, 0);
  }, content);
}

/** Each list or map on the path loses the items that fail, and fails itself if none is left. Undefined for what fails. */
function passing(value: unknown, path: FieldPath, depth: number, test: Test): unknown {
  if (Array.isArray(value)) {
    const items = value.map((item) => passing(item, path, depth, test)).filter((item) => item !== undefined);
    return items.length > 0 ? items : undefined;
  }
  const key = path[depth];
  if (value === undefined || key === undefined) return value !== undefined && test(value) ? value : undefined;
  if (key === EACH_KEY && isObject(value)) {
    const entries = mapEntries(value, (entry) => passing(entry, path, depth + 1, test));
    return Object.keys(entries).length > 0 ? entries : undefined;
  }
  const field = getOwn(value, key);
  const inner = passing(field, path, depth + 1, test);
  if (inner === undefined) return undefined;
  return inner === field ? value : { ...(value as object), [key]: inner };
}

/**
 * Keeps the shown rows in which any value matches: those at `rows` if the field is theirs, or else the first list's
 * or map's. Undefined if the answer proves to be one record, and that fails.
 */
export function matchingRows(data: unknown, filter: ActiveFilter, { rows = [], outputRules }: OperationDescriptor) {
  const path = shownPath(filter.path, outputRules);
  const depthOfRows = rows.length < path.length && startsWith(path, rows) ? rows.length : 0;
  const test = testOf(filter);
  const matching = (list: unknown, rest: FieldPath) =>
    valuesAt(list, []).filter((row) => valuesAt(row, rest).some(test));
  const walk = (value: unknown, depth: number): unknown => {
    if (depth >= path.length) return value;
    const rest = path.slice(depth);
    if (Array.isArray(value) && depth >= depthOfRows) return matching(value, rest);
    if (rest[0] === EACH_KEY && isObject(value)) {
      return mapEntries(value, (entry) => {
        const kept = matching(entry, rest.slice(1));
        if (kept.length === 0) return undefined;
        return Array.isArray(entry) ? kept : entry;
      });
    }
    return mapAt(value, rest.slice(0, 1), (field) => walk(field, depth + 1));
  };
  const left = walk(data, 0);
  const values = valuesAt(left, path);
  return values.length === 0 || values.some(test) ? left : undefined;
}

type Test = (value: unknown) => boolean;

export function testOf(filter: Pick<ActiveFilter, "match" | "wanted" | "isLiteral">, now?: number): Test {
  const { match, wanted, isLiteral } = filter;
  const tests = wanted.map((limit): Test => {
    // An id is often a number in a response and text in the context.
    if (match === "equals")
      return (value) => (value === null || limit === null ? value === limit : String(value) === String(limit));
    if (match === "contains") {
      const part = String(limit).toLowerCase();
      return (value) => value !== null && String(value).toLowerCase().includes(part);
    }
    const fromNow = isLiteral ? undefined : msFromNow(limit);
    const order = fromNow === undefined ? orderAgainst(limit) : orderAgainstTime((now ?? Date.now()) + fromNow);
    return match === "atLeast" ? (value) => order(value) >= 0 : (value) => order(value) <= 0;
  });
  return (value) => !isObject(value) && tests.some((test) => test(value));
}

function millisecondsOf(text: string): number {
  const instant = readInstant(text);
  return instant ? instant.ms + Number(instant.fraction) * 1000 : Number.NaN;
}

/** How a value compares with a number or a date. NaN, which matches nothing, if it is of another kind. */
function orderAgainst(limit: unknown): (value: unknown) => number {
  const amount = decimalOf(limit);
  if (amount) {
    return (value) =>
      typeof value === "number" && typeof limit === "number"
        ? value - limit
        : (decimalOf(value)?.cmp(amount) ?? Number.NaN);
  }
  const text = String(limit);
  const instant = millisecondsOf(text);
  // A date alone stands for its whole day.
  const length = text.length === 10 ? 10 : undefined;
  return (value) => (typeof value === "string" ? millisecondsOf(value.slice(0, length)) - instant : Number.NaN);
}

/** A value that is a date alone is compared with that time's day. */
function orderAgainstTime(ms: number): (value: unknown) => number {
  const time = new Date(ms).toISOString();
  const [byTime, byDay] = [orderAgainst(time), orderAgainst(time.slice(0, 10))];
  return (value) => (String(value).length === 10 ? byDay : byTime)(value);
}
