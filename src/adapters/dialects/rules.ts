// What each dialect can express, and how much of it. docs/agents.md has the same as a table.
import { type JsonSchema, subschemas } from "./schema.js";

export type DialectName = "portable" | "openai-strict" | "anthropic-strict" | "gemini-openapi";

interface Limit {
  max: number;
  of: string;
  count(schema: JsonSchema): number;
}

export interface Dialect {
  /** Whether the provider constrains the model to the schema. */
  strict: boolean;
  /** OpenAPI 3.0's `nullable`, no `additionalProperties`, and no object without fields. */
  openapi?: true;
  /** Every field is listed as required, and null stands for one that is left out. */
  nullMeansAbsent?: true;
  /** Levels of objects and lists, the root included. */
  maxDepth: number;
  keeps(keyword: string, value: unknown): boolean;
  perTool: Limit[];
  perRequest: Limit[];
}

const FORMATS: unknown[] = ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];
const BOUNDS = ["minimum", "maximum", "minItems", "maxItems"];
// Lookaround, named groups, back references, word boundaries and Unicode properties.
const UNSUPPORTED_REGEX = /\(\?[^:]|\\[1-9bBkpP]/;

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const characters = (values: unknown[]) => sum(values.map((value) => String(value).length));
const keysOf = (schema: JsonSchema) => Object.keys(schema.properties ?? {});
const throughout = (count: (schema: JsonSchema) => number) => (root: JsonSchema) =>
  sum([...subschemas(root)].map(count));

const openaiStrict: Dialect = {
  strict: true,
  nullMeansAbsent: true,
  maxDepth: 10,
  keeps(keyword, value) {
    if (keyword === "format") return FORMATS.includes(value);
    if (keyword === "pattern") return !UNSUPPORTED_REGEX.test(String(value));
    if (keyword === "enum" && Array.isArray(value)) {
      return (value.length <= 250 || characters(value) <= 15_000) && !value.some((member) => /["\n]/.test(member));
    }
    return [...BOUNDS, "exclusiveMinimum", "exclusiveMaximum", "multipleOf"].includes(keyword);
  },
  perTool: [
    { max: 5000, of: "fields", count: throughout((schema) => keysOf(schema).length) },
    { max: 1000, of: "enum values", count: throughout((schema) => schema.enum?.length ?? 0) },
    {
      max: 120_000,
      of: "characters of names and enum values",
      count: throughout((schema) => characters(keysOf(schema)) + characters(schema.enum ?? [])),
    },
  ],
  perRequest: [],
};

const anthropicStrict: Dialect = {
  strict: true,
  maxDepth: Number.POSITIVE_INFINITY,
  keeps(keyword, value) {
    if (keyword === "format") return value === "uri" || FORMATS.includes(value);
    return keyword === "enum" || (keyword === "minItems" && Number(value) <= 1);
  },
  perTool: [],
  perRequest: [
    { max: 20, of: "strict tools", count: () => 1 },
    {
      max: 24,
      of: "optional fields",
      count: throughout((schema) => keysOf(schema).filter((key) => !schema.required?.includes(key)).length),
    },
    { max: 16, of: "unions", count: throughout((schema) => Number(!!schema.anyOf || Array.isArray(schema.type))) },
  ],
};

const geminiOpenapi: Dialect = {
  strict: false,
  openapi: true,
  maxDepth: 10,
  keeps(keyword, value) {
    if (keyword === "format") return value === "date-time";
    if (keyword === "enum" && Array.isArray(value))
      return value.every((member) => member && typeof member === "string");
    return [...BOUNDS, "minLength", "maxLength", "pattern"].includes(keyword);
  },
  perTool: [],
  perRequest: [],
};

/** `portable` is how definitions come, so it has no rules to apply. */
export const DIALECTS: Record<DialectName, Dialect | undefined> = {
  portable: undefined,
  "openai-strict": openaiStrict,
  "anthropic-strict": anthropicStrict,
  "gemini-openapi": geminiOpenapi,
};
