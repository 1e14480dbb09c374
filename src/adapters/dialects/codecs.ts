// The pieces that a translated schema is made of. Each pairs what the model is shown with the way back.

import { parseJsonText } from "../../runtime/input/arguments.js";
import { isObject } from "../../runtime/json.js";
import { alternativesOf, hasType, type JsonSchema } from "./schema.js";

export interface Codec {
  schema: JsonSchema;
  /** Whether the model meant this codec, among a union's. Validation is the runtime's job. */
  fits(value: unknown): boolean;
  /** The value as the tool's own schema has it. What makes no sense is left for the runtime to refuse. */
  decode(value: unknown, path: string): unknown;
}

export interface FieldCodec {
  codec: Codec;
  required: boolean;
  nullMeansAbsent: boolean;
}

export class BrokenJsonText extends Error {
  constructor(path: string) {
    super(`${path} must be JSON text, in which even a lone string has quotes.`);
  }
}

/** The runtime accepts an object or a list sent as text, so the nulls in that text need restoring too. */
function unquoted(value: unknown): unknown {
  const parsed = typeof value === "string" ? parseJsonText(value) : undefined;
  return parsed === undefined ? value : parsed;
}

export function scalarCodec(schema: JsonSchema, original: JsonSchema): Codec {
  return {
    schema,
    fits: (value) => hasType(value, original.type) && (original.enum?.includes(value) ?? true),
    decode: (value) => value,
  };
}

/** A value that the dialect has no words for, sent as a string of JSON. */
export function jsonTextCodec(original: JsonSchema): Codec {
  const { description, ...rules } = original;
  const what = Object.keys(rules).length === 0 ? "any value" : `this schema: ${JSON.stringify(rules)}`;
  return {
    schema: { type: "string", description: `${description ?? ""} JSON text of ${what}`.trim() },
    fits(value) {
      const parsed = unquoted(value);
      return parsed !== value && alternativesOf(rules).some(({ type }) => !type || hasType(parsed, type));
    },
    decode(value, path) {
      if (typeof value !== "string") return value;
      const parsed = unquoted(value);
      if (parsed === value) throw new BrokenJsonText(path);
      return parsed;
    },
  };
}

export function listCodec(schema: JsonSchema, item: Codec): Codec {
  return {
    schema: { ...schema, items: item.schema },
    fits: (value) => Array.isArray(value) && value.every(item.fits),
    decode(value, path) {
      const list = unquoted(value);
      return Array.isArray(list) ? list.map((each, index) => item.decode(each, `${path}[${index}]`)) : value;
    },
  };
}

export function objectCodec(schema: JsonSchema, fields: Map<string, FieldCodec>): Codec {
  const entries = [...fields];
  const required = entries.filter(([, field]) => field.required || field.nullMeansAbsent).map(([key]) => key);
  const properties = Object.fromEntries(entries.map(([key, field]) => [key, field.codec.schema]));
  return {
    schema: { ...schema, properties, required },
    fits: (value) =>
      isObject(value) &&
      entries.every(([key, field]) => !field.required || Object.hasOwn(value, key)) &&
      Object.entries(value).every(([key, each]) => fields.get(key)?.codec.fits(each)),
    decode(value, path) {
      const record = unquoted(value);
      if (!isObject(record)) return value;
      const given = Object.entries(record).filter(([key, each]) => each !== null || !fields.get(key)?.nullMeansAbsent);
      return Object.fromEntries(
        given.map(([key, each]) => {
          const codec = fields.get(key)?.codec;
          return [key, codec ? codec.decode(each, path ? `${path}.${key}` : key) : each];
        }),
      );
    },
  };
}

/** Where null means "left out", `{ [key]: true }` is how a model asks for a real null. */
export function setNullCodec(key: string): Codec {
  const fits = (value: unknown) => isObject(value) && value[key] === true && Object.keys(value).length === 1;
  return {
    schema: {
      type: "object",
      description: "Sends null, which may erase the value.",
      properties: { [key]: { type: "boolean", enum: [true] } },
      required: [key],
      additionalProperties: false,
    },
    fits,
    decode: (value) => (fits(value) ? null : value),
  };
}

export function unionCodec(schema: JsonSchema, branches: Codec[]): Codec {
  return {
    schema,
    fits: (value) => branches.some((branch) => branch.fits(value)),
    decode(value, path) {
      const fitting = branches.filter((branch) => branch.fits(value));
      const readings = (fitting.length > 0 ? fitting : branches).map((branch) => branch.decode(value, path));
      // Branches may disagree on what a null means. The reading with the fewest clears nothing by accident.
      return readings.reduce((best, reading) => (countNulls(reading) < countNulls(best) ? reading : best));
    },
  };
}

function countNulls(value: unknown): number {
  const parsed = unquoted(value);
  if (parsed === null) return 1;
  return typeof parsed === "object"
    ? Object.values(parsed).reduce((sum: number, each) => sum + countNulls(each), 0)
    : 0;
}
