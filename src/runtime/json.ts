// JSON values, with `__proto__` as a plain key and integers that keep every digit.
import Big from "big.js";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function getOwn(value: unknown, key: string): unknown {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function setOwn(object: JsonObject, key: string, value: unknown): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A deep copy in which every key, and every value that is no list or plain object, has been replaced. */
export function mapJson(value: unknown, leaf: (value: unknown) => unknown, rename = (key: string) => key): unknown {
  if (Array.isArray(value)) return value.map((item) => mapJson(item, leaf, rename));
  if (!isObject(value) || Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype)) return leaf(value);
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) setOwn(copy, rename(key), mapJson(value[key], leaf, rename));
  return copy;
}

/** Whether it is null or white space, or a list or object of nothing else. */
export function isBlank(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value == null || (typeof value === "object" && Object.values(value).every(isBlank));
}

/** Whether `JSON.parse` may have rounded this integer. */
export function isUnsafe(value: unknown): boolean {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

export const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** Whether `JSON.parse` gives this number's own value, and not one near it. */
export function isExact(number: string): boolean {
  if (number.length < 16 && !/e/i.test(number)) return true;
  const value = Number(number);
  return Number.isFinite(value) && number.length < 400 && new Big(number).eq(value);
}

/** The shortest way to write a number with no exponent. */
export function digitsOf(value: number | bigint): string {
  const text = String(value);
  return text.includes("e") ? new Big(text).toFixed() : text;
}

/** Only JSON text with a match can hold a number that is not exact. */
export const MAYBE_INEXACT = /[\d.]{16}|\d[eE][+-]?\d{3}/;

/** Rewrites each number of valid JSON text. */
export function replaceNumbers(json: string, replace: (number: string) => string): string {
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][\d.eE+-]*/g, (token) =>
    token[0] === '"' ? token : replace(token),
  );
}

/** The digits of an integer past 2^53, if the number is one. */
export function largeDigitsOf(number: string): string | undefined {
  const digits = number.length < 16 ? undefined : /^(-?\d+)(\.0+)?$/.exec(number)?.[1];
  return digits && isUnsafe(Number(digits)) ? digits : undefined;
}

/** In valid JSON text, turns each integer past 2^53 into a string of its digits. */
export function quoteLargeIntegers(json: string): string {
  return replaceNumbers(json, (number) => JSON.stringify(largeDigitsOf(number)) ?? number);
}

/** JSON text that is written just as it is. */
export class RawJson {
  readonly text: string;
  constructor(text: string) {
    this.text = text;
  }
}

/** Like `JSON.stringify`, and a bigint is written as a number. */
export function writeJson(value: unknown): string {
  if (typeof value === "bigint") return String(value);
  if (value instanceof RawJson) return value.text;
  if (Array.isArray(value)) return `[${value.map(writeJson)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys.map((key) => `${JSON.stringify(key)}:${writeJson(value[key])}`)}}`;
}

/** Whether the two would be written alike. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, index) => sameJson(item ?? null, b[index] ?? null));
  if (!isObject(a) || !isObject(b)) return writeJson(a) === writeJson(b);
  return (
    Object.keys(a).every((key) => sameJson(a[key], getOwn(b, key))) &&
    Object.keys(b).every((key) => b[key] === undefined || Object.hasOwn(a, key))
  );
}

/** The host's own data as JSON, in which a date or a map would otherwise look empty. Bytes stay as they are. */
export function asJson(data: unknown, replace = (part: unknown) => part): unknown {
  if (data instanceof Uint8Array) return data;
  const json = JSON.stringify(data, (_, part) => {
    if (part instanceof Map) return Object.fromEntries(part);
    if (part instanceof Set) return [...part];
    return typeof part === "bigint" ? String(part) : replace(part);
  });
  return JSON.parse(json ?? "null");
}

export function deepFreeze<T>(value: T): T {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value) || Object.isFrozen(value)) return value;
  Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}
