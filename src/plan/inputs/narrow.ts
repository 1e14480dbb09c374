// A whitelist's constraints, which can only narrow the spec's.

import { didYouMean } from "../../diagnostics/suggest.js";
import { CHECKED_FORMATS, isMultiple } from "../../runtime/constraints.js";
import type { Json } from "../../runtime/descriptor.js";
import { largeDigitsOf } from "../../runtime/json.js";
import { compilePattern } from "../../runtime/patterns.js";
import { hasType, typeOfValue } from "../../spec/schemas/constraints.js";
import { CONSTRAINT_KEYS, type ConstraintRules, type InputRules } from "../../whitelist/schema.js";
import { defined } from "../compact.js";
import { type Keys, listNames, type Reporter } from "../reporter.js";
import type { JsonType, SharedSchemas, ValueSchema } from "../types.js";
import { isScalar, NUMERIC_KEYWORDS } from "../value-schema.js";
import { alternativesOf, isAnyValue, unionOf } from "../values/alternatives.js";
import { violationOf } from "../values/violation.js";

interface Narrowing {
  name: string;
  keys: Keys;
  report: Reporter;
  shared: SharedSchemas;
}

/** The lower and upper bounds of a value's amount, and of its size. */
const BOUND_PAIRS = [
  [
    ["minimum", "exclusiveMinimum"],
    ["maximum", "exclusiveMaximum"],
  ],
  [
    ["minLength", "minItems", "minProperties"],
    ["maxLength", "maxItems", "maxProperties"],
  ],
] as const;
type BoundKeyword = (typeof BOUND_PAIRS)[number][number][number];

const KEYWORDS_FOR: Partial<Record<JsonType, readonly (keyof ConstraintRules)[]>> = {
  string: ["minLength", "maxLength", "pattern", "format", ...NUMERIC_KEYWORDS],
  number: NUMERIC_KEYWORDS,
  integer: NUMERIC_KEYWORDS,
  array: ["minItems", "maxItems", "uniqueItems", "items"],
  object: ["minProperties", "maxProperties"],
};

export const appliesTo = (keyword: string, type: JsonType) =>
  KEYWORDS_FOR[type]?.some((known) => known === keyword) ?? false;

/** Whether leaving the input out would get around these rules. */
export const limitsValue = (rules: Pick<InputRules, keyof ConstraintRules> | undefined): boolean =>
  !!rules &&
  ((["enum", "const", "pattern", ...NUMERIC_KEYWORDS] as const).some((key) => rules[key] !== undefined) ||
    limitsValue(rules.items));

export const listedValues = (rules: Pick<ConstraintRules, "const" | "enum">) =>
  rules.const === undefined ? rules.enum : [rules.const];

export function narrow(schema: ValueSchema, rules: ConstraintRules, at: Narrowing): ValueSchema {
  const given = CONSTRAINT_KEYS.filter((key) => rules[key] !== undefined);
  const [first] = given;
  if (first === undefined) return schema;
  const { name, keys, report, shared } = at;
  const fail = (key: string, message: string, hint?: string) => report.error([...keys, key], message, hint) ?? schema;
  if (rules.enum && rules.const !== undefined) return fail("const", `${name} has both enum and const.`);
  const values = listedValues(rules);

  let offered = alternativesOf(schema, shared);
  if (offered.some(isAnyValue))
    offered = (rules.type ? [rules.type] : [...new Set(values?.map(typeOfValue))]).map(anyOfType);
  if (offered.length === 0)
    return fail(first, `The spec gives ${name} no type, so ${first} needs one.`, "Add a rule such as type: string.");
  const specTypes = listNames(offered.map(({ type }) => String(type)));
  const listHint = specTypes.includes("array") ? "To constrain each item, put the rule under items." : undefined;

  if (rules.type && !offered.some((member) => narrowedType(member, rules))) {
    const isDecimal =
      NUMERIC_KEYWORDS.some((key) => given.includes(key)) && offered.some(({ type }) => type === "string");
    const hint = isDecimal ? "Leave type out. With a numeric bound, a string must hold a decimal." : listHint;
    return fail("type", `${name} is of type ${specTypes} in the spec, so this type cannot apply to it.`, hint);
  }

  const keywords = given.filter((key) => key !== "type" && key !== "enum" && key !== "const");
  const governed = governedMembers(offered, rules, keywords);
  const stray =
    governed.length === 0
      ? (keywords[0] ?? first)
      : keywords.find((key) => !governed.some(({ type }) => appliesTo(key, type as JsonType)));
  if (stray)
    return fail(stray, `${name} is of type ${specTypes} in the spec, so this ${stray} cannot apply to it.`, listHint);

  const members = governed.map((member) => (member.type === "null" ? member : tighten(member, rules, at)));
  for (const value of values ?? []) {
    const isTyped = members.some((member) => isOfType(value, member));
    const reason =
      violationOf(value, unionOf(members), shared) ?? (isTyped ? undefined : "can only be limited to numbers");
    if (reason)
      fail(rules.enum ? "enum" : "const", `${name} ${reason}, so ${JSON.stringify(value)} would widen it.`, listHint);
  }
  const narrowed = members.flatMap((member) => withValues(member, values ?? member.enum, shared));
  if (narrowed.length === 0 && !values)
    return fail(first, `These rules allow none of the values that the spec lists for ${name}.`);
  return unionOf(narrowed);
}

const isOfType = (value: Json, { type, format }: ValueSchema) =>
  hasType(value, type as JsonType) || (format === "int64" && largeDigitsOf(String(value)) !== undefined);

function anyOfType(type: JsonType): ValueSchema {
  if (type === "object") return { type, properties: {}, additional: {} };
  return type === "array" ? { type, items: {} } : { type };
}

/** What `type` leaves of a member's own, if anything. */
function narrowedType({ type }: ValueSchema, { type: wanted }: ConstraintRules): JsonType | undefined {
  if (!wanted || wanted === type) return type;
  return [type, wanted].every((each) => each === "number" || each === "integer") ? "integer" : undefined;
}

/** A member of a union that the rules say nothing about would be a way around them. */
function governedMembers(members: ValueSchema[], rules: ConstraintRules, keywords: string[]): ValueSchema[] {
  const hasNumber = members.some(({ type }) => type === "number" || type === "integer");
  const keepsNull = listedValues(rules)?.includes(null) ?? (!rules.type && !limitsValue(rules));
  return members.flatMap((member) => {
    if (member.type === "null") return keepsNull ? [member] : [];
    const type = narrowedType(member, rules);
    if (!type) return [];
    // Where a number is on offer, numeric bounds are about that.
    const isMeant = (key: string) => !(type === "string" && hasNumber && appliesTo(key, "number"));
    const isGoverned = keywords.length === 0 || keywords.some((key) => appliesTo(key, type) && isMeant(key));
    return isGoverned ? [{ ...member, type }] : [];
  });
}

/** A list of values that meet the member's other constraints says all that those did. */
function withValues(member: ValueSchema, values: Json[] | undefined, shared: SharedSchemas): ValueSchema[] {
  if (!values) return [member];
  const fitting = [...new Set(values)].filter(
    (value) => isOfType(value, member) && !violationOf(value, member, shared),
  );
  if (fitting.length === 0) return [];
  const isLarge = member.type === "integer" && fitting.some((value) => typeof value === "string");
  return [
    isScalar(fitting[0] as Json) && member.type !== "null"
      ? defined({ type: member.type, enum: fitting, format: isLarge ? "int64" : undefined })
      : member,
  ];
}

function tighten(member: ValueSchema, allRules: ConstraintRules, at: Narrowing): ValueSchema {
  const { name, keys, report } = at;
  const applying = Object.entries(allRules).filter(([key]) => appliesTo(key, member.type as JsonType));
  const rules: ConstraintRules = Object.fromEntries(applying);
  const result = tightenBounds(member, rules, at);

  if (rules.uniqueItems) result.uniqueItems = true;
  else if (rules.uniqueItems === false && member.uniqueItems) reportWider(at, "uniqueItems", "uniqueItems", member);
  if (rules.pattern) {
    if (compilePattern(rules.pattern)) result.patterns = [...new Set([rules.pattern, ...(member.patterns ?? [])])];
    else report.error([...keys, "pattern"], `The pattern of ${name} is not a JavaScript regular expression.`);
  }
  if (rules.format) {
    checkFormat(rules.format, member, at);
    result.format = rules.format;
  }
  if (rules.items) {
    const each = { ...at, name: `each item of ${name}`, keys: [...keys, "items"] };
    const narrowItem = (item: ValueSchema) => narrow(item, rules.items ?? {}, each);
    result.items = narrowItem(member.items ?? {});
    if (member.prefixItems) result.prefixItems = member.prefixItems.map(narrowItem);
  }
  return result;
}

function tightenBounds(member: ValueSchema, rules: ConstraintRules, at: Narrowing): ValueSchema {
  const result = { ...member };
  /** Applies the rules on one side, and gives its tightest bound. `direction` is the way in which bounds tighten. */
  const tightenSide = (side: readonly BoundKeyword[], direction: 1 | -1) => {
    for (const key of side) {
      const bound = rules[key];
      if (bound === undefined) continue;
      const tighter = side.find((rival) => direction * ((member[rival] ?? bound) - bound) > 0);
      if (tighter) reportWider(at, key, tighter, member);
      result[key] = bound;
    }
    return direction * Math.max(...side.flatMap((key) => result[key] ?? []).map((bound) => direction * bound));
  };
  for (const [lowers, uppers] of BOUND_PAIRS) {
    const [lower, upper] = [tightenSide(lowers, 1), tightenSide(uppers, -1)];
    if (lower > upper)
      at.report.error(at.keys, `No value of ${at.name} is both at least ${lower} and at most ${upper}.`);
    else if (lower === upper && (result.exclusiveMinimum === lower || result.exclusiveMaximum === upper))
      at.report.error(at.keys, `The bounds of ${at.name} allow only ${lower}, and one of them excludes it.`);
    if (member.type === "integer" && upper <= Number.MAX_SAFE_INTEGER) delete result.format;
  }

  if (rules.multipleOf !== undefined) {
    if (member.multipleOf && !isMultiple(rules.multipleOf, member.multipleOf))
      reportWider(at, "multipleOf", "multipleOf", member);
    result.multipleOf = rules.multipleOf;
  }
  return result;
}

function checkFormat(format: string, member: ValueSchema, at: Narrowing): void {
  const known: string[] = [...CHECKED_FORMATS];
  if (!known.includes(format)) {
    const hint = didYouMean(format, known) ?? `These are: ${listNames(known)}.`;
    at.report.error([...at.keys, "format"], `The format ${format} is not enforced.`, hint);
  } else if (member.format !== format && known.includes(member.format ?? ""))
    reportWider(at, "format", "format", member);
}

function reportWider(
  { name, keys, report }: Narrowing,
  rule: string,
  specKey: keyof ValueSchema,
  spec: ValueSchema,
): void {
  const message = `The spec gives ${name} the ${specKey} ${spec[specKey]}, so this ${rule} would widen it.`;
  report.error([...keys, rule], message, "A whitelist can only narrow the spec.");
}
