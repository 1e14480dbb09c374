// JSON whose text depends only on its content, laid out so that one change touches few lines.

export { sameJson } from "../runtime/json.js";

const WIDTH = 100;
/** These keys come first, as a reader would look for them. The rest are alphabetical. */
const LEADING =
  "format outDir review apis tools workflows entry reach api operation method path to type description effect approval request";
const RANK = new Map(LEADING.split(" ").map((key, index) => [key, index]));
/** Characters that would hide or reorder text in a pull request's diff. */
const UNSEEN = /[\u007f-\u009f\u2028\u2029\p{Default_Ignorable_Code_Point}]/gu;

/** The same in every locale. */
export const byText = (a: string, b: string) => (a < b ? -1 : Number(a > b));
const byRank = (a: string, b: string) => (RANK.get(a) ?? RANK.size) - (RANK.get(b) ?? RANK.size) || byText(a, b);
const escapeUnits = (character: string) =>
  character.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

function print(value: unknown, indent: string, width: number): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
  const inner = `${indent}  `;
  const isList = Array.isArray(value);
  const record = value as Record<string, unknown>;
  const member = (key: string, field: unknown) => `${JSON.stringify(key)}: ${print(field, inner, width)}`;
  let parts: string[];
  if (isList) parts = value.map((item) => print(item, inner, width));
  else if (value instanceof Map) parts = Array.from(value, ([key, field]) => member(key, field));
  else {
    const keys = Object.keys(record).filter((key) => record[key] !== undefined);
    parts = keys.sort(byRank).map((key) => member(key, record[key]));
  }
  if (parts.length === 0) return isList ? "[]" : "{}";
  if (parts.reduce((length, part) => length + part.length + 2, indent.length) <= width) {
    return isList ? `[${parts.join(", ")}]` : `{ ${parts.join(", ")} }`;
  }
  return `${isList ? "[" : "{"}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${isList ? "]" : "}"}`;
}

/** A `Map` is written as an object, in its own order. */
export const stableJson = (value: unknown) => print(value, "", WIDTH).replace(UNSEEN, escapeUnits);

export const oneLineJson = (value: unknown) => print(value, "", Number.POSITIVE_INFINITY);
