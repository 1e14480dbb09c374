// Checks a value against constraints, wherever zod does not: for guards, generated inputs, the whitelist and the diff.

import Big from "big.js";
import type { Constraints, ScalarConstraints } from "./descriptor.js";
import { isObject, writeJson } from "./json.js";
import { getOrInsert } from "./maps.js";
import { matches } from "./patterns.js";

// Formats are checked only as far as every real API agrees: the server has the last word.
const DATE = String.raw`\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])`;
const TIME = String.raw`([01]\d|2[0-4]):[0-5]\d(:([0-5]\d|60)([.,]\d+)?)? ?(Z|[+-]\d\d(:?\d\d)?)?`;
const OCTET = String.raw`(25[0-5]|2[0-4]\d|[01]?\d?\d)`;

/** Format → its pattern, and how to write one. */
const FORMATS: Record<string, [pattern: string, example: string]> = {
  "date-time": [String.raw`${DATE}([T ]${TIME}(\[[\w/+-]+\])?)?`, "a date and time such as 2031-03-04T09:00:00Z"],
  date: [DATE, "a date such as 2031-03-04"],
  time: [TIME, "a time such as 09:00:00"],
  uuid: [String.raw`(urn:uuid:)?[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}`, "a UUID"],
  email: ["[^@]*@.+", "an email address"],
  ipv4: [String.raw`(${OCTET}\.){3}${OCTET}(/\d\d?)?`, "an IPv4 address"],
};

export const CHECKED_FORMATS: readonly string[] = Object.keys(FORMATS);

const formatPatterns = new Map<string, RegExp>();

/** How to write this format, if the text is not written so. Other formats than ours are left to the server. */
export function formatExpected(text: string, format: string): string | undefined {
  const [source, example] = (CHECKED_FORMATS.includes(format) && FORMATS[format]) || [];
  if (source === undefined) return undefined;
  const pattern = getOrInsert(formatPatterns, source, () => new RegExp(`^${source}$`, "is"));
  return pattern.test(text) ? undefined : example;
}

/** Large integers are digit strings, and some APIs write amounts as decimal ones. */
export function decimalOf(value: unknown): Big | undefined {
  const isDecimal = typeof value === "string" ? /^-?\d{1,40}(\.\d{1,40})?$/.test(value) : Number.isFinite(value);
  return isDecimal || typeof value === "bigint" ? new Big(String(value)) : undefined;
}

/** Exact in decimals, so that 19.99 is a multiple of 0.01. */
export const isMultiple = (value: unknown, step: number) => decimalOf(value)?.mod(step).eq(0) ?? false;

/** Equal for equal JSON values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson)}]`;
  if (!isObject(value)) return writeJson(value);
  const fields = Object.entries(value).map(([key, field]) => `${JSON.stringify(key)}:${canonicalJson(field)}`);
  return `{${fields.sort()}}`;
}

export const hasRepeats = (list: unknown[]) => new Set(list.map(canonicalJson)).size < list.length;

/** Whether a value keeps to a limit. Undefined if the keyword is not about such values. */
type Check<Limit> = (value: unknown, limit: Limit) => boolean | undefined;

const ofText = <T>(value: unknown, read: (text: string) => T) => (typeof value === "string" ? read(value) : undefined);
const lengthOf = (value: unknown) => ofText(value, (text) => [...text].length);
const itemsOf = (value: unknown) => (Array.isArray(value) ? value.length : undefined);
const keysOf = (value: unknown) => (isObject(value) ? Object.keys(value).length : undefined);

const CHECKS: { [Keyword in keyof Required<Constraints>]: Check<NonNullable<Constraints[Keyword]>> } = {
  enum: (value, members) => members.map(canonicalJson).includes(canonicalJson(value)),
  minimum: (value, limit) => decimalOf(value)?.gte(limit),
  maximum: (value, limit) => decimalOf(value)?.lte(limit),
  exclusiveMinimum: (value, limit) => decimalOf(value)?.gt(limit),
  exclusiveMaximum: (value, limit) => decimalOf(value)?.lt(limit),
  multipleOf: (value, step) => decimalOf(value) && isMultiple(value, step),
  minLength: (value, limit) => decimalOf(lengthOf(value))?.gte(limit),
  maxLength: (value, limit) => decimalOf(lengthOf(value))?.lte(limit),
  patterns: (value, sources) => ofText(value, (text) => sources.every((source) => matches(text, source))),
  format: (value, format) => ofText(value, (text) => formatExpected(text, format) === undefined),
  minItems: (value, limit) => decimalOf(itemsOf(value))?.gte(limit),
  maxItems: (value, limit) => decimalOf(itemsOf(value))?.lte(limit),
  uniqueItems: (value) => (Array.isArray(value) ? !hasRepeats(value) : undefined),
  minProperties: (value, limit) => decimalOf(keysOf(value))?.gte(limit),
  maxProperties: (value, limit) => decimalOf(keysOf(value))?.lte(limit),
};

function verdicts(value: unknown, constraints: Constraints) {
  const given = (Object.keys(CHECKS) as (keyof Constraints)[]).filter((keyword) => constraints[keyword] !== undefined);
  return given.map((keyword) => ({ keyword, holds: CHECKS[keyword](value, constraints[keyword] as never) }));
}

/** The first keyword that the value breaks. As in JSON Schema, a keyword passes values of other types. */
export function brokenKeyword(value: unknown, constraints: Constraints): keyof Constraints | undefined {
  return verdicts(value, constraints).find(({ holds }) => holds === false)?.keyword;
}

/** For `approval.unless`: a large negative amount is not a small one, so an upper bound alone holds on both sides. */
export function withImpliedMinimum<Rules extends ScalarConstraints>(rules: Rules): Rules {
  const { minimum, exclusiveMinimum, maximum, exclusiveMaximum } = rules;
  if (minimum !== undefined || exclusiveMinimum !== undefined) return rules;
  return {
    ...rules,
    ...(maximum !== undefined && { minimum: -maximum }),
    ...(exclusiveMaximum !== undefined && { exclusiveMinimum: -exclusiveMaximum }),
  };
}

/**
 * For guards: whether a value is present and meets every constraint, so that one of another type does not pass.
 * A list meets `minItems` and `maxItems` itself, and the rest in each item.
 */
export function meets(value: unknown, { minItems, maxItems, ...rules }: ScalarConstraints): boolean {
  if (Array.isArray(value)) {
    return !brokenKeyword(value, { minItems, maxItems }) && value.every((item) => meets(item, rules));
  }
  const patterns = rules.pattern === undefined ? undefined : [rules.pattern];
  return value !== undefined && verdicts(value, { ...rules, patterns, minItems, maxItems }).every(({ holds }) => holds);
}
