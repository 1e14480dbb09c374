// The rules that a whitelist gives one exposed input: its constraints, description, default and `required`.

import { toModel } from "../../runtime/convert.js";
import type { Conversion, InputRule, Json } from "../../runtime/descriptor.js";
import { ANY_SCHEMA } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import { defined } from "../compact.js";
import { convertedSchema, planConversion } from "../conversions.js";
import type { SharedSchemas, ValueSchema } from "../types.js";
import { alternativesOf, leavesOf, unionOf } from "../values/alternatives.js";
import { annotate } from "../values/convert.js";
import { violationOf } from "../values/violation.js";
import { type Draft, type InputField, isInText } from "./draft.js";
import { shortLabelOf } from "./names.js";
import { limitsValue, listedValues, narrow } from "./narrow.js";
import { hasAlwaysSentField } from "./rule-tree.js";
import { withoutTimes } from "./times.js";

export function applyOwnRules(
  draft: Draft,
  field: InputField,
  exposed: ValueSchema,
): { schema: ValueSchema; required: boolean; conversion: Omit<InputRule, "arg"> | undefined } {
  const { report, shared } = draft;
  const { rules = {}, keys = [] } = field.rule ?? {};
  const name = shortLabelOf(field.target);
  const leaves = leavesOf([exposed], shared);
  const planned = planConversion(rules, leaves, { name, keys, report });
  const conversion = planned && {
    convert: planned.convert as Conversion,
    asText: planned.asText || undefined,
    urlSafe: (planned.convert === "base64" && leaves.some(({ format }) => format === "base64url")) || undefined,
  };
  const seen = conversion ? convertedSchema(exposed, conversion.convert, "input", shared) : exposed;
  const schema = annotate(
    narrow(seen, withoutTimes(rules), { name, keys, report, shared }),
    conversion ? inModelTerms(field.schema, conversion.convert) : field.schema,
    "input",
    field.description,
    conversion ? () => undefined : field.example,
  );
  if (rules.description) schema.description = rules.description;

  const hasDefault = rules.default !== undefined;
  const createsItself = hasAlwaysSentField(field.rule);
  const mustBeFilledIn = createsItself
    ? alternativesOf(schema, shared).every((member) => member.required)
    : field.isRequiredBySpec;
  const required = !hasDefault && (rules.required || mustBeFilledIn);
  if ((required || hasDefault) && isInText(draft, field)) {
    if (schema.type === "array") schema.minItems ||= 1;
    // Servers take `q=` for no q at all.
    if (rules.required && schema.type === "string" && !schema.enum) schema.minLength ??= 1;
    delete schema.nullable;
  }

  if (rules.required && !hasDefault && nullLeavesOut(draft, field) && !listedValues(rules)?.includes(null))
    Object.assign(schema, neverNull(schema, shared));

  // Null or an empty list would come from nowhere.
  if (rules.from !== undefined && (required || hasDefault)) Object.assign(schema, neverEmpty(schema, shared));

  if (hasDefault || (schema.serverDefault !== undefined && violationOf(schema.serverDefault, schema, shared)))
    delete schema.serverDefault;
  if (rules.default === undefined) {
    checkLeavingOut(draft, field, name);
    if (createsItself && !required) schema.default = {};
  } else {
    const reason = violationOf(rules.default, schema, shared);
    if (reason) report.error([...keys, "default"], `The default of ${name} ${reason}.`);
    schema.default = rules.default;
  }
  return { schema: defined(schema), required, conversion };
}

/** The spec's words for a field, with its default as the model would write them. */
function inModelTerms(field: Schema, convert: Conversion): Schema {
  const { description, sensitive } = field;
  const converted = (value: Json | undefined) =>
    value == null ? undefined : (toModel(value, convert) as Json | undefined);
  return { ...ANY_SCHEMA, description, sensitive, default: converted(field.default) };
}

/** To an update, null clears a field. Elsewhere it says no more than leaving an optional field out. */
const nullLeavesOut = ({ operation }: Draft, field: InputField) =>
  !field.isRequiredBySpec && operation.method !== "PATCH" && operation.method !== "PUT";

const withoutNull = (schema: ValueSchema, shared: SharedSchemas) =>
  alternativesOf(schema, shared).filter(({ type }) => type !== "null");

function neverNull(schema: ValueSchema, shared: SharedSchemas): ValueSchema {
  const members = withoutNull(schema, shared);
  if (members.length === 0 || violationOf(null, schema, shared)) return schema;
  return { ref: undefined, anyOf: undefined, nullable: undefined, ...unionOf(members) };
}

function neverEmpty(schema: ValueSchema, shared: SharedSchemas): ValueSchema {
  const filled = withoutNull(schema, shared).map((member) =>
    member.type === "array" ? { ...member, minItems: member.minItems || 1 } : member,
  );
  return { ref: undefined, nullable: undefined, ...unionOf(filled) };
}

/** For an input with no default. */
function checkLeavingOut({ report }: Draft, field: InputField, name: string): void {
  const { rules = {}, keys = [] } = field.rule ?? {};
  const isAlwaysRequired = field.isRequiredBySpec && field.parentIsSent;
  if (isAlwaysRequired && rules.required === false) {
    report.error(
      [...keys, "required"],
      `The spec requires ${name}, so it cannot be optional.`,
      "Give it a default instead.",
    );
  } else if (!isAlwaysRequired && rules.required === undefined && (limitsValue(rules) || rules.from !== undefined)) {
    const hint = "Add a default or required: true. If leaving it out is harmless, say so with required: false.";
    report.error(keys, `${name} is optional, so the model could get around its limits by leaving it out.`, hint);
  }
}
