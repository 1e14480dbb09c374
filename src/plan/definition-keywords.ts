// The keywords of one schema in a definition, in as few tokens as say the same.

import { decimalOf } from "../runtime/constraints.js";
import type { Json } from "../runtime/descriptor.js";
import { uniqueBy } from "../runtime/maps.js";
import { compilePattern } from "../runtime/patterns.js";
import type { ValueSchema } from "./types.js";
import { admitsDigitStrings, enumMembers, holdsDecimal, NUMERIC_KEYWORDS } from "./value-schema.js";

export type JsonSchema = Record<string, Json>;

/** Formats that tell a model how to write a value. Others, such as int32, only cost tokens. */
export const SHOWN_FORMATS = new Set("date-time date time duration email hostname ipv4 ipv6 uri uuid byte".split(" "));

/** What providers' pattern engines lack: any `(?` group but `(?:`, backreferences, `\p{…}` and `\u{…}`. */
const UNPORTABLE_PATTERN = /\(\?[^:]|\\[1-9kpP]|\\u\{/;

const NUMBER_WORDS = {
  minimum: "at least",
  maximum: "at most",
  exclusiveMinimum: "above",
  exclusiveMaximum: "below",
  multipleOf: "a multiple of",
};
const BOUNDS_BY_TYPE = {
  string: ["minLength", "maxLength"],
  number: NUMERIC_KEYWORDS,
  integer: NUMERIC_KEYWORDS,
  array: ["minItems", "maxItems", "uniqueItems"],
  object: ["minProperties", "maxProperties"],
  boolean: [],
  null: [],
} as const;

/** `type` and `enum`. */
export function admitted(schema: ValueSchema): JsonSchema {
  const { type, enum: listed, maximum = Infinity, exclusiveMaximum = Infinity } = schema;
  // In an integer's enum, a string is a member past 2^53.
  if (type === "integer" && listed?.some((member) => typeof member === "string"))
    return { type: ["integer", "string"], enum: listed };
  if (!listed && admitsDigitStrings(schema) && Math.min(maximum, exclusiveMaximum) > Number.MAX_SAFE_INTEGER)
    return { type: ["integer", "string"] };
  const members = enumMembers(schema);
  return { ...(schema.type && { type: schema.type }), ...(members.length > 0 && { enum: members }) };
}

export function bounds(schema: ValueSchema): JsonSchema {
  const shown: JsonSchema = {};
  for (const keyword of schema.type ? BOUNDS_BY_TYPE[schema.type] : []) {
    const value = schema[keyword];
    const saysNothing = value === 0 && /^min[A-Z]/.test(keyword);
    if (value !== undefined && !saysNothing) shown[keyword] = value;
  }
  if (schema.type !== "string" || schema.enum) return shown;
  if (schema.format && SHOWN_FORMATS.has(schema.format)) shown.format = schema.format;
  // A narrowing pattern comes before the spec's, and says more.
  const pattern = schema.patterns?.map(portablePattern).find((source) => source !== undefined);
  if (pattern) shown.pattern = pattern;
  if (holdsDecimal(schema)) shown.description = decimalBounds(schema);
  return shown;
}

/** JSON Schema's numeric keywords say nothing of a string, so these go in words. */
function decimalBounds(schema: ValueSchema): string {
  const rules = NUMERIC_KEYWORDS.flatMap((keyword) => {
    const limit = decimalOf(schema[keyword]);
    return limit ? `${NUMBER_WORDS[keyword]} ${limit.toFixed()}` : [];
  });
  return `A decimal: ${rules.join(", ")}.`;
}

/** JSON Schema reads a pattern with the `u` flag and no other, so one that is enforced otherwise is left out. */
function portablePattern(source: string): string | undefined {
  const pattern = compilePattern(source);
  if (pattern?.flags !== "u" || UNPORTABLE_PATTERN.test(pattern.source)) return undefined;
  return pattern.source.replace(/\\./g, (escaped) => (escaped === "\\/" ? "/" : escaped));
}

/** Bare types fold into a list of types, and null into its one neighbour. */
export function anyOfForms(forms: JsonSchema[]): JsonSchema {
  if (forms.length <= 1) return forms[0] ?? {};
  const distinct = uniqueBy(forms);
  if (distinct.some((form) => !form.type && !form.enum)) return {};
  const others = distinct.filter((form) => form.type !== "null");
  const [only] = others;
  if (only && others.length === 1) return others.length < distinct.length ? withNull(only) : only;
  if (distinct.every((form) => form.type && Object.keys(form).length === 1)) {
    return { type: [...new Set(distinct.flatMap((form) => form.type ?? []))] };
  }
  return { anyOf: distinct };
}

function withNull(form: JsonSchema): JsonSchema {
  const shown = { ...form };
  if (form.type) shown.type = [form.type, "null"].flat();
  if (Array.isArray(form.enum) && !form.enum.includes(null)) shown.enum = [...form.enum, null];
  return shown;
}
