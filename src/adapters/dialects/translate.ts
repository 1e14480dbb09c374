// Translates tools' schemas into a dialect, within its limits on one tool and on a request. Nothing is dropped: what
// has no keyword there moves into a description.

import type { ToolDefinition } from "../../runtime/types.js";
import {
  type Codec,
  type FieldCodec,
  jsonTextCodec,
  listCodec,
  objectCodec,
  scalarCodec,
  setNullCodec,
  unionCodec,
} from "./codecs.js";
import type { Dialect } from "./rules.js";
import { alternativesOf, type JsonSchema } from "./schema.js";

export interface Misfit {
  tool: string;
  reason: string;
}

/** Tools take from the request's allowance in order, so one that is too large does not shut out those after it. */
export function fitAll(definitions: ToolDefinition[], dialect: Dialect) {
  const codecs = new Map<string, Codec>();
  const misfits: Misfit[] = [];
  const allowances = dialect.perRequest.map((limit) => ({ ...limit, left: limit.max }));
  for (const { name, inputSchema } of definitions) {
    const codec = fitOne(inputSchema as JsonSchema, dialect);
    if (typeof codec === "string") {
      misfits.push({ tool: name, reason: codec });
      continue;
    }
    const spent = allowances.find(({ count, left }) => count(codec.schema) > left);
    if (spent) {
      const { max, of, left, count } = spent;
      const reason = `a request allows ${max} ${of}; it needs ${count(codec.schema)}, and ${left} are left`;
      misfits.push({ tool: name, reason });
      continue;
    }
    for (const allowance of allowances) allowance.left -= allowance.count(codec.schema);
    codecs.set(name, codec);
  }
  return { codecs, misfits };
}

/** The fullest translation within the limits of one tool, or why there is none. */
function fitOne(schema: JsonSchema, dialect: Dialect): Codec | string {
  let reason = "";
  for (const codec of translations(schema, dialect)) {
    const exceeded = dialect.perTool.find(({ count, max }) => count(codec.schema) > max);
    if (!exceeded) return codec;
    reason = `it has ${exceeded.count(codec.schema)} ${exceeded.of}, and the limit is ${exceeded.max}`;
  }
  return reason;
}

const STRUCTURE = ["type", "description", "items", "properties", "required", "additionalProperties"];
const NULL = scalarCodec({ type: "null" }, { type: "null" });

/** Ever plainer translations, for a tool that is too large: long enums become text first, then deep values. */
function* translations(root: JsonSchema, dialect: Dialect): Generator<Codec> {
  yield translateObject(root, dialect, 1);
  for (const longest of [100, 10, 1]) {
    const keeps: Dialect["keeps"] = (keyword, value) =>
      dialect.keeps(keyword, value) && !(Array.isArray(value) && value.length > longest);
    for (const maxDepth of longest > 1 ? [dialect.maxDepth] : [dialect.maxDepth, 5, 3, 2]) {
      yield translateObject(root, { ...dialect, keeps, maxDepth }, 1);
    }
  }
}

/** The schema's own keywords, without its children. */
function keywordsOf(schema: JsonSchema, dialect: Dialect): JsonSchema {
  const rules = Object.entries(schema).filter(([keyword]) => !STRUCTURE.includes(keyword));
  const kept = rules.filter(([keyword, value]) => dialect.keeps(keyword, value));
  const moved = rules.filter((rule) => !kept.includes(rule)).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  const description = joined(schema.description, moved.length > 0 ? `(${moved.join(", ")})` : undefined);
  return { ...(schema.type && { type: schema.type }), ...description, ...Object.fromEntries(kept) };
}

function joined(...sentences: (string | undefined)[]): { description?: string } {
  const description = sentences.filter(Boolean).join(" ");
  return description ? { description } : {};
}

function isExpressible(schema: JsonSchema, dialect: Dialect, depth: number): boolean {
  if (schema.type !== "object" && schema.type !== "array") return schema.type !== undefined;
  if (depth > dialect.maxDepth || schema.enum) return false;
  if (schema.type === "array") return !schema.prefixItems && Object.keys(schema.items ?? {}).length > 0;
  return (
    schema.additionalProperties === false && !(dialect.openapi && Object.keys(schema.properties ?? {}).length === 0)
  );
}

function translateObject(schema: JsonSchema, dialect: Dialect, depth: number): Codec {
  const fields = Object.entries(schema.properties ?? {}).map(([key, value]): [string, FieldCodec] => {
    const required = schema.required?.includes(key) ?? false;
    const nullMeansAbsent = !required && dialect.nullMeansAbsent === true;
    return [key, { codec: translateValue(value, dialect, depth + 1, nullMeansAbsent), required, nullMeansAbsent }];
  });
  const closed = !dialect.openapi && { additionalProperties: false };
  return objectCodec({ ...keywordsOf(schema, dialect), ...closed }, new Map(fields));
}

function translateAlternative(schema: JsonSchema, dialect: Dialect, depth: number): Codec {
  if (!isExpressible(schema, dialect, depth)) return jsonTextCodec(schema);
  if (schema.type === "object") return translateObject(schema, dialect, depth);
  if (schema.items) return listCodec(keywordsOf(schema, dialect), translateValue(schema.items, dialect, depth + 1));
  return scalarCodec(keywordsOf(schema, dialect), schema);
}

function translateValue(schema: JsonSchema, dialect: Dialect, depth: number, nullMeansAbsent = false): Codec {
  const { description, default: fallback, ...rules } = schema;
  const alternatives = alternativesOf(rules);
  const values = alternatives.filter(({ type }) => type !== "null");
  const nullable = values.length < alternatives.length;
  const needsSetNull = nullable && nullMeansAbsent;

  // JSON text could not be told from a plain string or from other JSON text, so such a union is text as a whole.
  const opaque = values.filter((value) => !isExpressible(value, dialect, depth));
  const strings = values.filter((value) => value.type === "string" || opaque.includes(value));
  const isText =
    (opaque.length > 0 && strings.length > 1) ||
    (needsSetNull && depth > dialect.maxDepth) ||
    (values.length === 0 && (!nullable || dialect.openapi));

  const branches = isText ? [jsonTextCodec(rules)] : values.map((value) => translateAlternative(value, dialect, depth));
  if (needsSetNull && !isText) branches.push(setNullCodec(unusedKey(values)));
  const takesNull = nullMeansAbsent || (nullable && !isText);
  const union = unionSchema(branches, takesNull, dialect);
  const note = keywordsOf(fallback === undefined ? {} : { default: fallback }, dialect).description;
  const described = { ...union, ...joined(description, union.description, note) };
  return unionCodec(described, takesNull ? [...branches, NULL] : branches);
}

function unionSchema(branches: Codec[], takesNull: boolean, dialect: Dialect): JsonSchema {
  const schemas = branches.map((branch) => branch.schema);
  const only = schemas.length === 1 ? schemas[0] : undefined;
  if (!takesNull) return only ?? { anyOf: schemas };
  if (dialect.openapi) return { ...(only ?? { anyOf: schemas }), nullable: true };
  if (schemas.length === 0) return NULL.schema;
  const isPlainScalar = only && !only.enum && !only.items && !only.properties;
  return isPlainScalar ? { ...only, type: [String(only.type), "null"] } : { anyOf: [...schemas, NULL.schema] };
}

function unusedKey(objects: JsonSchema[], key = "set_null"): string {
  return objects.some(({ properties = {} }) => Object.hasOwn(properties, key)) ? unusedKey(objects, `${key}_`) : key;
}
