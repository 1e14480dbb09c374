// Which of the forms that the spec allows an input are left to it in a tool.

import { intendedVariants, isFile, undeclaredIn } from "../../spec/schema.js";
import type { Variant } from "../../spec/types.js";
import { nonEmpty } from "../compact.js";
import type { ValueSchema } from "../types.js";
import { constraintsIn, type SchemaConverter } from "../values/convert.js";
import { violationOf } from "../values/violation.js";
import type { InputField } from "./draft.js";
import { limitsValue, listedValues } from "./narrow.js";
import type { Offer } from "./offer.js";
import { hasAlwaysSentField, isAlwaysSent, isWhole, type RuleNode } from "./rule-tree.js";

const FILE: ValueSchema = { type: "object", file: true };

const isNotNull = ({ type }: Variant) => type !== "null";

/** The one object that a body is, where its fields become flat arguments. */
export function flatObjectOf({ target, schema, rule }: InputField): Variant | undefined {
  if (target.length > 1 || rule?.rules?.as) return undefined;
  const [variant, other] = intendedVariants(schema).filter(isNotNull);
  if (other || variant?.type !== "object") return undefined;
  const staysOpen = variant.additional && (variant.properties.size === 0 || isWhole(rule, false));
  return staysOpen ? undefined : variant;
}

/** A binary body is a file, and a multipart field may be one, or a list of them. */
export function fileSchemaOf({ body }: Offer, { target, schema }: InputField): ValueSchema | undefined {
  if (target[0] !== "body") return undefined;
  if (body?.kind === "binary") return FILE;
  if (body?.kind !== "multipart" || target.length !== 2 || !isFile(schema)) return undefined;
  const list = intendedVariants(schema).find(({ type }) => type === "array");
  return list ? { type: "array", ...constraintsIn(list, "input"), items: FILE } : FILE;
}

export function formsOf({ target, schema, rule }: InputField): Variant[] {
  const isParameter = target[0] !== "body" && target.length === 2;
  // A parameter has no way to say null.
  if (isParameter) return nonEmpty(intendedVariants(schema).filter(isNotNull)) ?? intendedVariants(schema);
  return target.length === 1 || rule?.children.size ? intendedVariants(schema) : schema.variants;
}

const limitsAnyPart = (node: RuleNode): boolean =>
  limitsValue(node.rules) || node.rules?.from !== undefined || [...node.children.values()].some(limitsAnyPart);

/** Null would be a way around the rules on the fields inside. */
export const keepsNull = (rule: RuleNode, variants: Variant[]) =>
  !variants.every(isNotNull) && !hasAlwaysSentField(rule) && !limitsAnyPart(rule);

/** The forms that can hold the fields that the whitelist names. */
export function formsHolding(rule: RuleNode, variants: Variant[], converter: SchemaConverter): Variant[] {
  const lists = variants.filter(({ type }) => type === "array");
  if (rule.isList && lists.length > 0) return lists;
  const objects = variants.filter(({ type = "object" }) => type === "object");
  return nonEmpty(objects.filter((variant) => canObey(variant, rule, converter))) ?? objects;
}

/** A field that is always sent or is limited rules out a union's members that lack it, or that refuse its values. */
function canObey(variant: Variant, rule: RuleNode, converter: SchemaConverter): boolean {
  return [...rule.children].every(([name, child]) => {
    const schema = variant.properties.get(name) ?? undeclaredIn(variant);
    if (!schema) return !isAlwaysSent(child) && !limitsAnyPart(child);
    const { rules = {} } = child;
    const values = rules.value === undefined ? listedValues(rules) : [rules.value];
    return !values || values.some((value) => !violationOf(value, converter.convert(schema, "input"), converter.shared));
  });
}
