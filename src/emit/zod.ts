// Schemas as zod expressions: what a call's arguments are validated with.

import type { ValueSchema } from "../plan/types.js";
import {
  admitsDigitStrings,
  admitsNothing,
  demandedKeys,
  enumMembers,
  holdsDecimal,
  holdsDefaults,
  isScalar,
  NUMERIC_BOUNDS,
  NUMERIC_KEYWORDS,
} from "../plan/value-schema.js";
import { isAnyValue } from "../plan/values/alternatives.js";
import { CHECKED_FORMATS } from "../runtime/constraints.js";
import type { Json } from "../runtime/descriptor.js";
import { compilePattern } from "../runtime/patterns.js";
import { type Code, call, list, literal, type Property, quote, record } from "./code.js";
import type { FileScope } from "./scope.js";

export const SCHEMA_MODULE = "toolmint/runtime/schema";

/** One of zod's own checks. Strings, numbers and lists have it as a method; other schemas need the function. */
interface ZodCheck {
  method: string;
  check: string;
  argument: Code;
}

export function zodCode(schema: ValueSchema, scope: FileScope, layout?: "tall"): Code {
  const code = nonNull(schema, scope, layout);
  return schema.nullable ? [code, ".nullable()"] : code;
}

function nonNull(schema: ValueSchema, scope: FileScope, layout?: "tall"): Code {
  if (schema.ref) return scope.sharedValidator(schema.ref);
  if (schema.file) return ownCheck(scope, "file");
  if (schema.anyOf) return union(schema.anyOf, scope);
  if (admitsDigitStrings(schema)) {
    const listed = schema.enum ? [ownCheck(scope, "oneOfIntegers", schema.enum)] : [];
    return checked(int64(schema, scope), [...ownChecks(schema, scope), ...listed]);
  }

  const z = scope.zod;
  const members = schema.enum && enumMembers(schema);
  if (members?.length === 0) return `${z}.never()`;
  const choice = members?.every(isScalar) ? scalarChoice(members, z) : undefined;
  const base = choice ?? typed(schema, scope, layout);
  const checks = ownChecks(schema, scope);
  if (members && !choice) checks.push(ownCheck(scope, "oneOfValues", members));

  const bounds = boundsOf(schema);
  if (choice || schema.prefixItems?.length) {
    return checked(base, [...bounds.map(({ check, argument }) => call(`${z}.${check}`, argument)), ...checks]);
  }
  return checked([base, bounds.map(({ method, argument }) => call(`.${method}`, argument))], checks);
}

function ownCheck(scope: FileScope, name: string, ...args: unknown[]): Code {
  return call(scope.import(SCHEMA_MODULE, name), ...args.map(literal));
}

function checked(base: Code, checks: Code[]): Code {
  return checks.length > 0 ? [base, call(".check", ...checks)] : base;
}

function union(members: ValueSchema[], scope: FileScope): Code {
  const codes = members.map((member) => zodCode(member, scope));
  if (codes.length > 1) return call(`${scope.zod}.union`, list(codes));
  return codes[0] ?? `${scope.zod}.never()`;
}

function int64(schema: ValueSchema, scope: FileScope): Code {
  const bounds = NUMERIC_BOUNDS.filter((key) => schema[key] !== undefined).map((key) => [key, schema[key]]);
  return bounds.length > 0 ? ownCheck(scope, "int64", Object.fromEntries(bounds)) : ownCheck(scope, "int64");
}

function scalarChoice(members: Json[], z: string): Code {
  if (members.length === 1) return call(`${z}.literal`, literal(members[0]));
  // z.enum keeps its members as keys of an object, where `__proto__` would be lost.
  const words = members.every((member) => typeof member === "string" && member !== "__proto__");
  return call(`${z}.${words ? "enum" : "literal"}`, literal(members));
}

function typed(schema: ValueSchema, scope: FileScope, layout?: "tall"): Code {
  if (schema.type === "object") return object(schema, scope, layout);
  if (schema.type === "array") return array(schema, scope);
  return `${scope.zod}.${schema.type === "integer" ? "int" : (schema.type ?? "unknown")}()`;
}

function array({ prefixItems = [], items = {}, minItems = 0 }: ValueSchema, scope: FileScope): Code {
  if (prefixItems.length === 0) return call(`${scope.zod}.array`, zodCode(items, scope));
  const places = prefixItems.map((item, index) => {
    const code = zodCode(item, scope);
    // In JSON Schema a list may stop short of its prefix.
    if (index >= minItems) return [code, ".optional()"];
    // zod would fill an absent place that admits anything.
    return isAnyValue(item) ? [code, ".nonoptional()"] : code;
  });
  return call(`${scope.zod}.tuple`, list(places), ...(admitsNothing(items) ? [] : [zodCode(items, scope)]));
}

function object(schema: ValueSchema, scope: FileScope, layout?: "tall"): Code {
  const { properties = {}, additional } = schema;
  const z = scope.zod;
  const demanded = new Set(demandedKeys(schema));
  const fields = Object.entries(properties).map(
    ([key, field]): Property => [key, [zodCode(field, scope), demanded.has(key) ? "" : whenAbsent(field)]],
  );
  for (const key of demanded) {
    if (!Object.hasOwn(properties, key)) fields.push([key, zodCode(additional ?? { anyOf: [] }, scope)]);
  }
  if (!additional) return call(`${z}.strictObject`, record(fields, layout));
  if (fields.length === 0) return [`${z}.record(${z}.string(), `, zodCode(additional, scope), ")"];
  return [call(`${z}.object`, record(fields, layout)), call(".catchall", zodCode(additional, scope))];
}

function whenAbsent(schema: ValueSchema): Code {
  if (schema.default === undefined) return ".optional()";
  // A prefault is parsed: the defaults of the fields inside it fire, and an int64's digits become a number.
  const mayHoldInt64 = schema.type !== "string" && /"-?\d+"/.test(JSON.stringify(schema.default));
  return call(mayHoldInt64 || holdsDefaults(schema) ? ".prefault" : ".default", literal(schema.default));
}

function boundsOf(schema: ValueSchema): ZodCheck[] {
  const bounds: ZodCheck[] = [];
  const add = (method: string, check: string, limit: number | undefined) => {
    if (limit !== undefined) bounds.push({ method, check, argument: literal(limit) });
  };
  if (schema.type === "string") {
    add("min", "minLength", schema.minLength || undefined);
    add("max", "maxLength", schema.maxLength);
    for (const source of schema.patterns ?? [])
      bounds.push({ method: "regex", check: "regex", argument: regExp(source) });
  } else if (schema.type === "array") {
    add("min", "minLength", schema.minItems || undefined);
    add("max", "maxLength", schema.maxItems);
  } else if (schema.type === "number" || schema.type === "integer") {
    add("min", "gte", schema.minimum);
    add("gt", "gt", schema.exclusiveMinimum);
    add("max", "lte", schema.maximum);
    add("lt", "lt", schema.exclusiveMaximum);
  }
  return bounds;
}

/** Never a literal: the pattern stays a string, and TypeScript refuses some literals that JavaScript takes. */
function regExp(source: string): Code {
  const pattern = compilePattern(source);
  if (!pattern) throw new Error(`A plan holds a pattern that does not compile: ${quote(source)}`);
  return `new RegExp(${quote(pattern.source)}${pattern.flags ? `, ${quote(pattern.flags)}` : ""})`;
}

function ownChecks(schema: ValueSchema, scope: FileScope): Code[] {
  const { type, format, multipleOf, minProperties: min, maxProperties: max } = schema;
  const checks: Code[] = [];
  const add = (name: string, ...args: unknown[]) => checks.push(ownCheck(scope, name, ...args));
  if (type === "string" && !schema.enum && CHECKED_FORMATS.some((name) => name === format)) add("format", format);
  if ((type === "number" || type === "integer") && multipleOf !== undefined) add("multipleOf", multipleOf);
  if (type === "string" && holdsDecimal(schema)) {
    add("decimalText", Object.fromEntries(NUMERIC_KEYWORDS.map((key) => [key, schema[key]])));
  }
  if (type === "array" && schema.uniqueItems) add("uniqueItems");
  if (type === "object") {
    if (min || max !== undefined) add("propertyCount", { min, max });
    if (schema.without?.length) add("withoutKeys", schema.without);
    for (const { given, needs } of schema.together ?? []) add("together", given, needs);
  }
  return checks;
}
