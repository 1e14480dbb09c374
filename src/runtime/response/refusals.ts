// Where a 2xx says that it has failed: in the fields that `okWhen` and `failWhen` name, and in those that nobody is shown.
import {
  ERROR_EVENT,
  type FieldCondition,
  type FieldPath,
  type OperationDescriptor,
  type Scalar,
  type StatusFields,
} from "../descriptor.js";
import { getOwn, isObject } from "../json.js";
import { getOrInsert } from "../maps.js";
import { valuesAt } from "../paths.js";
import { type Body, bodyValuesAt, exactValue } from "./decode.js";

export interface Refusal {
  /** Something else that the request asked for may have been done. */
  mayBePartial: boolean;
  /** In a list of results, the places of those that failed, from 1. */
  results?: { failed: number[]; count: number } | undefined;
  /** All that may be quoted, where that is not the whole body. */
  reason?: unknown;
  /** The first field that has failed a condition. */
  field?: { path: FieldPath; value: unknown };
}

/** Whether there is anything in it but null, false, zero and what is empty. */
export function holdsSomething(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return Boolean(value);
  return depth > 3 || Object.values(value).some((inner) => holdsSomething(inner, depth + 1));
}

const hasRecords = (value: unknown) => Array.isArray(value) && isObject(value[0]);

/** The first list on a path, with the object that holds it and the rest of the path. */
function firstListOn(
  value: unknown,
  path: FieldPath,
  holder: unknown = {},
): [unknown[], FieldPath, object] | undefined {
  if (Array.isArray(value)) return [value, path, holder as object];
  const [key, ...rest] = path;
  return key === undefined ? undefined : firstListOn(getOwn(value, key), rest, value);
}

type Conditions = Pick<OperationDescriptor, "okWhen" | "failWhen">;

export function refusalByConditions({ okWhen = [], failWhen = [] }: Conditions, body: Body): Refusal | undefined {
  const testOf = ({ path, values }: FieldCondition, isListed: boolean) => ({
    path,
    fails: (value: unknown) => values.includes(value as Scalar) === isListed,
  });
  const tests = [...failWhen.map((each) => testOf(each, true)), ...okWhen.map((each) => testOf(each, false))];
  const failing = tests.filter(({ path, fails }) => bodyValuesAt(body, path).some(fails));
  const [first] = failing;
  if (!first) return undefined;
  const field = { path: first.path, value: bodyValuesAt(body, first.path).find(first.fails) };

  const failedIn = new Map<unknown[], Set<number>>();
  const listsBeside: unknown[] = [];
  for (const { path, fails } of failing) {
    const [list, rest = [], holder = {}] = firstListOn(exactValue(body), path) ?? [];
    if (!list) continue;
    const places = getOrInsert(failedIn, list, () => new Set());
    for (const [at, item] of list.entries()) if (valuesAt(item, rest).some(fails)) places.add(at + 1);
    listsBeside.push(...Object.values(holder).filter(hasRecords));
  }
  const mixed = [...failedIn].find(([list, places]) => places.size < list.length);
  if (!mixed) return { field, mayBePartial: listsBeside.some((list) => !failedIn.has(list as unknown[])) };
  const [{ length: count }, places] = mixed;
  return { field, mayBePartial: true, results: { failed: [...places].sort((a, b) => a - b), count } };
}

/** Whether a condition has judged the items of a list one by one. */
export const judgesEachItem = ({ okWhen = [], failWhen = [] }: Conditions, body: Body) =>
  [...okWhen, ...failWhen].some(({ path }) => firstListOn(body.value, path)?.[0].length);

export function refusalByStatus({ flags = [], errors = [] }: StatusFields, value: unknown): Refusal | undefined {
  const at = (path: FieldPath) => path.reduce(getOwn, value);
  const saysNo = flags.some((path) => String(at(path)) === "false");
  const faults = errors.map(at).filter((field) => (Array.isArray(field) ? field.length > 0 : holdsSomething(field)));
  if (faults.length === 0) return saysNo ? { mayBePartial: false } : undefined;
  const others = Object.values(value as object).filter((field) => !faults.includes(field));
  return { mayBePartial: others.some((field) => (saysNo ? hasRecords(field) : holdsSomething(field))) };
}

/** For a stream. `isData` tells a record that only has an error among its fields, as a log's line may. */
export function refusalByRecord(
  errors: FieldPath[],
  records: unknown[],
  isData: (record: unknown, holder: FieldPath) => boolean,
): Refusal | undefined {
  for (const record of records) {
    const event = getOwn(record, ERROR_EVENT);
    if (event !== undefined) return { mayBePartial: true, reason: isObject(event) ? event : { error: event } };
    for (const path of errors) {
      const [error, holder] = [path.reduce(getOwn, record), path.slice(0, -1)];
      if (!holdsSomething(error)) continue;
      const isAlone = Object.keys(holder.reduce(getOwn, record) as object).length === 1;
      if (isAlone || !isData(record, holder)) return { mayBePartial: true, reason: { error } };
    }
  }
  return undefined;
}
