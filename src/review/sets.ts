// Compares and changes lists and records, whose keys may be any text.
import { setOwn } from "../runtime/json.js";
import { oneLineJson } from "./stable-json.js";

type List<Item> = readonly Item[] | undefined;
type Keyed<Value> = Readonly<Record<string, Value>> | undefined;

/** The items of `list` that `other` lacks, compared by content. */
export function missingFrom<Item>(other: List<Item>, list: List<Item>): Item[] {
  if (!list?.length) return [];
  const known = new Set(other?.map(oneLineJson));
  return list.filter((item) => !known.has(oneLineJson(item)));
}

export const ownValue = <Value>(record: Keyed<Value>, key: string) =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;

/** Each key of either record, sorted, with its value on both sides. */
export function sideBySide<Value>(before: Keyed<Value>, after: Keyed<Value>) {
  const keys = [...new Set([...Object.keys(before ?? {}), ...Object.keys(after ?? {})])].sort();
  return keys.map((key) => [key, ownValue(before, key), ownValue(after, key)] as const);
}

export const keyedBy = <Item>(list: List<Item>, keyOf: (item: Item) => string) =>
  Object.fromEntries((list ?? []).map((item) => [keyOf(item), item]));

/** Two lists side by side, whose items are known by a key. */
export const pairedBy = <Item>(before: List<Item>, after: List<Item>, keyOf: (item: Item) => string) =>
  sideBySide(keyedBy(before, keyOf), keyedBy(after, keyOf));

export function mapValues<Value>(record: Record<string, Value>, change: (value: Value, key: string) => Value) {
  const changed: Record<string, Value> = {};
  for (const key of Object.keys(record)) setOwn(changed, key, change(record[key] as Value, key));
  return changed;
}
