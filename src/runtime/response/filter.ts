// `where`: drops rows here, for an API that cannot.

import type { Input } from "../call.js";
import { decimalOf } from "../constraints.js";
import type { FieldPath, Match, OperationDescriptor } from "../descriptor.js";
import { CallFailure, CHECK_IDENTIFIERS, misconfigured } from "../failure.js";
import { readInstant } from "../instant.js";
import { getOwn, isObject } from "../json.js";
import { formatPath, mapAt, shownPath, startsWith, valuesAt } from "../paths.js";
import { readSource } from "../sources.js";
import type { Context } from "../types.js";

/** A filter, with its value for this call. */
export interface ActiveFilter {
  path: FieldPath;
  match: Match;
  /** A row may match any of them. */
  wanted: unknown[];
}

export interface ActiveFilters {
  /** The host's, which see the body as it came. */
  bound: ActiveFilter[];
  /** The model's, which see only what it would be shown. */
  chosen: ActiveFilter[];
}

/** Throws `misconfigured` if a source has no value. */
export function activeFilters(
  { where = [], outputRules }: OperationDescriptor,
  input: Input,
  context: Context,
): ActiveFilters {
  const filters: ActiveFilters = { bound: [], chosen: [] };
  for (const filter of where) {
    const { path, match } = filter;
    if ("arg" in filter) {
      const given = getOwn(input, filter.arg);
      if (given !== undefined) filters.chosen.push({ path: shownPath(path, outputRules), match, wanted: [given] });
      continue;
    }
    const label = `the filter on ${formatPath(path)}`;
    const wanted = [readSource(filter, context, label)].flat();
    if (wanted.some((value) => typeof value === "object" && !("value" in filter)))
      throw misconfigured(`the value for ${label} is not text or a number`);
    filters.bound.push({ path, match, wanted });
  }
  return filters;
}

/**
 * Keeps the rows that match. They are those at `rows` if the field is theirs, and else the first list on its path.
 * Where no list is on the path, the record itself must match, or it is `not_found`.
 */
export function applyFilter(data: unknown, filter: ActiveFilter, rows: FieldPath | undefined): unknown {
  const { path } = filter;
  const depthOfRows = rows && rows.length < path.length && startsWith(path, rows) ? rows.length : undefined;
  const test = testOf(filter);
  const matches = (row: unknown, inRow: FieldPath) => valuesAt(row, inRow).some(test);

  function walk(value: unknown, depth: number): unknown {
    const isAtRows = depthOfRows === undefined ? depth < path.length : depth === depthOfRows;
    const rest = path.slice(depth);
    if (Array.isArray(value) && isAtRows) return valuesAt(value, []).filter((row) => matches(row, rest));
    if (depthOfRows !== undefined && depth < depthOfRows) {
      return mapAt(value, [path[depth] as string], (field) => walk(field, depth + 1));
    }
    if (value === null && depthOfRows !== undefined) return value;
    const field = getOwn(value, path[depth] as string);
    if (depthOfRows === undefined && depth + 1 < path.length && typeof field === "object" && field !== null) {
      return { ...(value as object), [path[depth] as string]: walk(field, depth + 1) };
    }
    if (matches(value, rest)) return value;
    throw new CallFailure("not_found", `Not found. ${CHECK_IDENTIFIERS}`);
  }
  return data === null ? data : walk(data, 0);
}

function testOf({ match, wanted }: ActiveFilter): (value: unknown) => boolean {
  const tests = wanted.map((limit): ((value: unknown) => boolean) => {
    // An id is often a number in a response and text in the context.
    if (match === "equals")
      return (value) => (value === null || limit === null ? value === limit : String(value) === String(limit));
    if (match === "contains") {
      const part = String(limit).toLowerCase();
      return (value) => value !== null && String(value).toLowerCase().includes(part);
    }
    const order = orderAgainst(limit);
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
