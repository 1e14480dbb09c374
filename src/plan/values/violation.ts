// Checks a whitelist's own values, such as a default or a fixed value, against the schema that they must fit.

import { brokenKeyword } from "../../runtime/constraints.js";
import type { Constraints, Json } from "../../runtime/descriptor.js";
import { isUnsafe } from "../../runtime/json.js";
import { hasType } from "../../spec/schemas/constraints.js";
import { listNames } from "../reporter.js";
import type { SharedSchemas, ValueSchema } from "../types.js";
import { demandedKeys } from "../value-schema.js";
import { alternativesOf, fieldOf } from "./alternatives.js";

/** Why the value does not fit, as in "must be of type string", or nothing if it does. */
export function violationOf(value: Json, schema: ValueSchema, shared: SharedSchemas): string | undefined {
  const members = alternativesOf(schema, shared);
  const isDigits = (member: ValueSchema) =>
    member.format === "int64" && typeof value === "string" && /^-?\d+$/.test(value);
  const typed = members.filter((member) => !member.type || hasType(value, member.type) || isDigits(member));
  if (typed.length === 0) return `must be of type ${[...new Set(members.map(({ type }) => type))].join(" or ")}`;
  const reasons = typed.map((member) =>
    memberViolation(member.type === "integer" && !isUnsafe(Number(value)) ? Number(value) : value, member, shared),
  );
  return reasons.includes(undefined) ? undefined : reasons[0];
}

function demandOf(keyword: keyof Constraints, schema: Constraints): string {
  switch (keyword) {
    case "enum":
      return `be one of ${listNames((schema.enum ?? []).map((member) => JSON.stringify(member)))}`;
    case "multipleOf":
      return `be a multiple of ${schema.multipleOf}`;
    case "uniqueItems":
      return "not repeat an item";
    case "patterns":
      return `match ${schema.patterns?.join(" and ")}`;
    case "format":
      return `have the format ${schema.format}`;
    default:
      return `meet ${keyword} ${schema[keyword]}`;
  }
}

function memberViolation(value: Json, schema: ValueSchema, shared: SharedSchemas): string | undefined {
  const broken = brokenKeyword(value, schema);
  if (broken) return `must ${demandOf(broken, schema)}`;
  if (typeof value !== "object" || value === null || schema.file || !schema.type) return undefined;

  const missing = demandedKeys(schema).find((key) => !Object.hasOwn(value, key));
  if (missing !== undefined) return `must have the field ${missing}`;
  for (const [key, part] of Object.entries(value)) {
    const declared = fieldOf(schema, key);
    const partSchema = Array.isArray(value) ? (schema.prefixItems?.[Number(key)] ?? schema.items ?? {}) : declared;
    const reason =
      partSchema && !schema.without?.includes(key) ? violationOf(part, partSchema, shared) : "is not allowed";
    if (reason) return `has ${key}, which ${reason}`;
  }
  return undefined;
}
