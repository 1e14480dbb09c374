// Questions about a planned schema that its validator, its type and its definition must answer alike.

import type { Json, Scalar } from "../runtime/descriptor.js";
import { largeDigitsOf } from "../runtime/json.js";
import type { ValueSchema } from "./types.js";

export const NUMERIC_BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"] as const;
export const NUMERIC_KEYWORDS = [...NUMERIC_BOUNDS, "multipleOf"] as const;

/** What a `file` argument holds. */
export const FILE_SCHEMA: ValueSchema = {
  type: "object",
  properties: {
    name: { type: "string" },
    content: { type: "string" },
    encoding: { type: "string", enum: ["text", "base64"] },
    contentType: { type: "string" },
  },
  required: ["name", "content"],
};

export function isScalar(value: Json): value is Scalar {
  return value === null || typeof value !== "object";
}

export function admitsDigitStrings(schema: ValueSchema): boolean {
  const mayBeLarge = schema.enum?.some((member) => typeof member === "string") ?? true;
  return schema.type === "integer" && schema.format === "int64" && mayBeLarge;
}

export function admitsNothing(schema: ValueSchema | undefined): boolean {
  return (schema?.anyOf ?? schema?.enum)?.length === 0 && !schema?.nullable;
}

/** The keys that a caller must give. One with a default is filled in. */
export function demandedKeys({ required = [], properties = {} }: ValueSchema): string[] {
  return required.filter((key) => !Object.hasOwn(properties, key) || properties[key]?.default === undefined);
}

/** The members of an enum that are of the schema's type. */
export function enumMembers({ enum: members = [], type }: ValueSchema): Json[] {
  return members.filter((value) => {
    // A member past 2^53 is a string of digits.
    if (type === "integer") return Number.isInteger(value) || largeDigitsOf(String(value)) !== undefined;
    if (value === null) return type === undefined || type === "null";
    return type === undefined || type === (Array.isArray(value) ? "array" : typeof value);
  });
}

/** Only a whitelist gives a string numeric bounds, and it must then hold a decimal. */
export const holdsDecimal = (schema: ValueSchema) => NUMERIC_KEYWORDS.some((key) => schema[key] !== undefined);

export function holdsDefaults({ properties = {}, items, anyOf = [] }: ValueSchema): boolean {
  const parts = [...Object.values(properties), ...anyOf, ...(items ? [items] : [])];
  return parts.some((part) => part.default !== undefined || holdsDefaults(part));
}
