// The types and scalar constraints that a list of plain schemas have in common.

import type { Constraints, JsonType } from "../../plan/types.js";
import { compilePattern } from "../../runtime/patterns.js";
import { SpecError, SpecNode, type Warn } from "../node.js";

export const ALL_TYPES: JsonType[] = ["object", "array", "string", "number", "boolean", "null"];

const TYPE_SPELLINGS = new Map<string, JsonType | "any">(
  Object.entries({
    integer: "integer int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 long short bigint",
    number: "number float float32 float64 double numeric decimal",
    string: "string str text file date datetime date-time uuid guid email url uri password binary",
    boolean: "boolean bool",
    array: "array list",
    object: "object dict map hash",
    null: "null",
    // Springfox writes `ref` for a type that it cannot name, and NestJS writes `enum` beside the values.
    any: "any mixed json ref enum",
  }).flatMap(([type, spellings]) => spellings.split(" ").map((spelling) => [spelling, type as JsonType] as const)),
);

type BoundKeyword = keyof { [K in keyof Constraints as Constraints[K] extends number | undefined ? K : never]: 0 };

const NUMERIC: BoundKeyword[] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];

const KEYWORDS_OF: Partial<Record<JsonType, string[]>> = {
  object: "properties additionalProperties patternProperties required minProperties maxProperties".split(" "),
  array: "items prefixItems minItems maxItems uniqueItems".split(" "),
  string: "pattern minLength maxLength contentMediaType".split(" "),
  number: NUMERIC,
};

export function typeOfValue(value: unknown): JsonType {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) || typeof value === "bigint" ? "integer" : (typeof value as JsonType);
}

export function hasType(value: unknown, type: JsonType): boolean {
  const actual = typeOfValue(value);
  return actual === type || (type === "number" && actual === "integer");
}

function typesOf(node: SpecNode, warn: Warn): JsonType[] | undefined {
  const { type, format } = node.fields;
  if (format === "int-or-string" || node.flag("x-kubernetes-int-or-string")) return ["integer", "string"];
  if (type === undefined || type === null || type === "") return undefined;
  const types = [type].flat().map((name) => {
    const read = TYPE_SPELLINGS.get(String(name).toLowerCase());
    if (!read) throw new SpecError(node, `${JSON.stringify(name)} is not a type.`, "update: { type: string }");
    const isSwaggerFile = name === "file" && SpecNode.rootOf(node.document).fields.swagger !== undefined;
    if ((read !== String(name) || read === "any") && !isSwaggerFile) {
      const reading = read === "any" ? "any value" : read;
      warn(node, `The type ${name} is read as ${name === "file" ? "a file" : reading}.`);
    }
    return read;
  });
  return types.includes("any") ? undefined : (types as JsonType[]);
}

/** The types that every schema allows, or nothing where none names one. */
export function declaredTypes(nodes: SpecNode[], warn: Warn): JsonType[] | undefined {
  let common: JsonType[] | undefined;
  for (const node of nodes) {
    const types = typesOf(node, warn);
    if (!types) continue;
    const shared = (type: JsonType): JsonType[] => {
      if (types.includes(type)) return [type];
      return /number|integer/.test(type) && types.some((other) => /number|integer/.test(other)) ? ["integer"] : [];
    };
    common = [...new Set(common ? common.flatMap(shared) : types)];
  }
  return common;
}

/** The types that the schemas' keywords are about. */
export function inferredTypes(nodes: SpecNode[]): JsonType[] {
  const has = (keyword: string) =>
    nodes.some(({ fields }) => keyword in fields && (keyword !== "required" || Array.isArray(fields.required)));
  if (nodes.some(({ fields }) => fields.format === "binary")) return ["string"];
  return ALL_TYPES.filter((type) => KEYWORDS_OF[type]?.some(has));
}

const BOUNDS_OF: Partial<Record<JsonType, BoundKeyword[]>> = {
  string: ["minLength", "maxLength"],
  number: NUMERIC,
  integer: NUMERIC,
  array: ["minItems", "maxItems"],
  object: ["minProperties", "maxProperties"],
};

/** Before 3.1, `exclusiveMinimum: true` changes what `minimum` means. */
function withNumericExclusives(fields: Record<string, unknown>): Record<string, unknown> {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = fields;
  if (exclusiveMinimum !== true && exclusiveMaximum !== true) return fields;
  return {
    ...fields,
    ...(exclusiveMinimum === true && { minimum: undefined, exclusiveMinimum: minimum }),
    ...(exclusiveMaximum === true && { maximum: undefined, exclusiveMaximum: maximum }),
  };
}

/** Nothing, where the bound is no number or says nothing. */
function boundOf(node: SpecNode, keyword: BoundKeyword, warn: Warn): number | undefined {
  const given = withNumericExclusives(node.fields)[keyword];
  const bound = typeof given === "string" && given.trim() !== "" ? Number(given) : given;
  if (Number.isNaN(bound)) warn(node, `The ${keyword} ${given} is not a number, so it is left to the server.`);
  if (typeof bound !== "number" || !Number.isFinite(bound)) return undefined;
  if (/^(minLength|minItems|minProperties|multipleOf)$/.test(keyword)) return bound > 0 ? bound : undefined;
  if (/^(maxLength|maxItems|maxProperties)$/.test(keyword)) return bound >= 0 ? bound : undefined;
  // The range of a 64-bit type tells a model nothing, and has lost its last digits in parsing.
  return (/inimum$/.test(keyword) ? -bound : bound) >= 2 ** 63 ? undefined : bound;
}

export function constraintsOf(nodes: SpecNode[], type: JsonType, warn: Warn): Constraints {
  const constraints: Constraints = {};
  for (const node of nodes) {
    for (const keyword of BOUNDS_OF[type] ?? []) {
      const bound = boundOf(node, keyword, warn);
      const tighter = /^max|Max/.test(keyword) ? Math.min : Math.max;
      if (bound !== undefined) constraints[keyword] = tighter(bound, constraints[keyword] ?? bound);
    }
    if (type === "array" && node.flag("uniqueItems")) constraints.uniqueItems = true;
    const format = formatOf(node, type);
    if (format) constraints.format ??= format;

    const source = type === "string" ? node.text("pattern") : undefined;
    const pattern = source && readPattern(source);
    if (pattern) constraints.patterns = [...new Set([...(constraints.patterns ?? []), pattern])];
    else if (source) warn(node, `JavaScript cannot read the pattern ${source}, so it is left to the server.`);
  }
  return constraints;
}

function formatOf(node: SpecNode, type: JsonType): string | undefined {
  const { fields } = node;
  if (type === "integer" || type === "number") {
    return type === "integer" && /^(u?int64|long|bigint)$/.test(String(fields.format ?? fields.type))
      ? "int64"
      : undefined;
  }
  if (type !== "string") return undefined;
  const isBytes = /^(application\/(octet-stream|pdf|zip)|image\/|audio\/|video\/)/.test(
    node.text("contentMediaType") ?? "",
  );
  if (fields.type === "file" || fields.type === "binary" || (isBytes && !fields.contentEncoding)) return "binary";
  return node.text("format") ?? (fields.contentEncoding === "base64url" ? "base64url" : undefined);
}

/** Spellings from Java, Python, Ruby and Go that have one meaning in JavaScript. */
const FOREIGN_ESCAPES: Record<string, string> = { "\\A": "^", "\\Z": "$", "\\z": "$", "(?P<": "(?<" };

/** The pattern in JavaScript's spelling, if it has one. */
function readPattern(source: string): string | undefined {
  // A literal such as `/^a$/i`, pasted with its slashes. Without them, it refuses nothing more.
  const [, literal, flags] = /^\/(.+)\/([gimsux]*)$/s.exec(source) ?? [];
  if (flags && /[^gu]/.test(flags)) return undefined;
  const translated = (literal ?? source).replace(/\\.|\(\?P</gs, (token) => {
    // `\_` and the like are harmless elsewhere, and errors under the `u` flag.
    if (/^\\[_:@#%&~'"`,;<>=! ]$/.test(token)) return token.slice(1);
    return FOREIGN_ESCAPES[token] ?? token;
  });
  return compilePattern(translated) ? translated : undefined;
}
