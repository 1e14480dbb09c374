// Walks an operation's inputs with the whitelist's rules, and decides what the model controls.

import { EACH_ITEM } from "../../runtime/descriptor.js";
import { intendedVariants, undeclaredIn } from "../../spec/schema.js";
import type { Schema, Variant } from "../../spec/types.js";
import { defined, nonEmpty } from "../compact.js";
import type { ValueSchema } from "../types.js";
import { alternativesOf, SCALARS, unionOf } from "../values/alternatives.js";
import { constraintsIn } from "../values/convert.js";
import type { Argument, ArgumentPath } from "./arguments.js";
import { type Draft, type Exposure, type InputField, isInText, namedVouchers, nothingExposed, whole } from "./draft.js";
import { fileSchemaOf, flatObjectOf, formsHolding, formsOf, keepsNull } from "./forms.js";
import { hidesFields } from "./hidden.js";
import { labelOf, shortLabelOf } from "./names.js";
import { applyOwnRules } from "./own-rules.js";
import { hasAlwaysSentField, isAlwaysSent, isExposed, isSupplied, isWhole, type RuleNode } from "./rule-tree.js";
import { supply } from "./supplied.js";
import { planTimes } from "./times.js";

type RuledField = InputField & { rule: RuleNode };

const ANY_BUT_AN_OBJECT: ValueSchema[] = [{ type: "array", items: {} }, ...SCALARS];

/** A value of which nothing becomes a flat argument. */
const inPlace = (schema: ValueSchema | undefined): Exposure => ({ schema, lifted: [], needs: [] });

export function exposeField(draft: Draft, field: InputField): Exposure {
  const { rules = {}, keys = [] } = field.rule ?? {};
  if (isSupplied(rules)) return supply(draft, field, rules, keys);
  if (!isExposed(field)) return nothingExposed();

  const isSent = field.isRequiredBySpec || isAlwaysSent(field.rule);
  const flatObject = flatObjectOf(field);
  if (!flatObject) return exposeArgument(draft, field, isSent);
  refuseOwnRules(
    draft,
    field,
    (key) => `The body's fields are arguments of their own, so ${key} belongs on one of them.`,
  );
  // Naming a field that an optional body requires says that the tool is there to send that body.
  const isBodySent = isSent || flatObject.required.some((name) => isNamedAsRequired(field.rule?.children.get(name)));
  const fields = exposeObject(draft, flatObject, { ...field, parentIsSent: isBodySent });
  return isBodySent ? fields : requireTogether(draft, fields);
}

/** For an input that is no argument: only `required` means anything there. */
function refuseOwnRules({ report }: Draft, { rule }: InputField, messageFor: (key: string) => string): void {
  const stray = Object.keys(rule?.rules ?? {}).find((key) => key !== "required");
  if (rule && stray) report.error([...rule.keys, stray], messageFor(stray));
}

const isNamedAsRequired = (rule: RuleNode | undefined) => rule !== undefined && rule.rules?.required !== false;

/** An input that is an argument itself, or a field inside its parent's. */
function exposeArgument(draft: Draft, field: InputField, isSent: boolean): Exposure {
  const { rules = {}, keys = [] } = field.rule ?? {};
  const [name, isChosen] = [rules.as ?? field.name, rules.as !== undefined];
  const argument: Argument = { name, isChosen, location: field.target[0], keys, schema: {}, required: false };
  const parent = isChosen ? undefined : field.holder;
  const holder = parent ? { ...parent, fields: [...parent.fields, field.name] } : whole(argument);
  const isInEveryRequest = field.parentIsSent && isSent;

  // It is placed before the fields inside it, which are laid over it.
  const [argumentIndex, placementIndex] = [draft.arguments.length, draft.placements.length];
  const inner = exposeValue(draft, { ...field, holder, parentIsSent: isInEveryRequest });
  if (!inner.schema) {
    refuseOwnRules(
      draft,
      field,
      (key) => `No field of ${shortLabelOf(field.target)} is left for the model, so ${key} cannot apply to it.`,
    );
    // An object that has nothing for the model to fill in is still sent where the spec requires it.
    if (field.isRequiredBySpec && field.parentIsSent && !hasAlwaysSentField(field.rule))
      draft.placements.splice(placementIndex, 0, { to: field.target, supplied: { value: {} } });
    return isSent ? inner : requireTogether(draft, inner);
  }

  const { schema, required, conversion } = applyOwnRules(draft, field, inner.schema);
  if (conversion) draft.conversions.push({ at: holder, ...conversion });
  const times = planTimes(rules, schema, { ...draft, name: shortLabelOf(field.target), keys });
  if (times) draft.timeBounds.push({ at: holder, ...times });
  for (const named of namedVouchers(rules, keys)) draft.from.push({ at: holder, ...named });
  const members = alternativesOf(schema, draft.shared);
  const hasRequiredFields = members.every((member) => member.required ?? member.type === "null");
  const exposure = isSent ? inner : requireTogether(draft, inner, holder, hasRequiredFields);
  if (parent) return { ...exposure, schema, required };

  argument.schema = schema;
  // An object of optional parameters, as Spring's `pageable` is, may be empty however much the spec requires it.
  const mayBeEmpty = ({ type, properties = {} }: ValueSchema) =>
    type === "object" && !rules.required && Object.keys(properties).length > 0;
  const mayBeNothing = members.some(
    (member) => /array|object|null/.test(member.type ?? "array") && !mayBeEmpty(member),
  );
  const mustShow = mayBeNothing && isInEveryRequest && isInText(draft, field) && field.target.length === 2;
  draft.placements.splice(placementIndex, 0, { to: field.target, argument, ...(mustShow && { required: true }) });
  draft.arguments.splice(argumentIndex, 0, argument);
  return { lifted: [argument, ...exposure.lifted], needs: required ? [argument, ...exposure.needs] : exposure.needs };
}

/** An optional object's required fields are only needed once any part of it is given. */
function requireTogether(draft: Draft, inner: Exposure, holder?: ArgumentPath, isHolderNeeded = false): Exposure {
  if (inner.lifted.length === 0) return inner;
  const given = [...inner.lifted.map(whole), ...(holder ? [holder] : [])];
  const needs = [...inner.needs.map(whole), ...(holder && isHolderNeeded ? [holder] : [])];
  if (needs.length > 0 && given.length > 1) draft.together.push({ given, needs });
  return { ...inner, needs: [] };
}

function exposeValue(draft: Draft, field: InputField): Exposure {
  const { rule, target } = field;
  const file = fileSchemaOf(draft.offer, field);
  if (file) return inPlace(file);

  const variants = formsOf(field);
  if (rule && rule.children.size > 0) return exposeParts(draft, variants, { ...field, rule });
  if (target.length === 1 && hasSpecialFields(draft, variants)) return exposeWholeBody(draft, variants, field);

  const isAll = isWhole(rule, field.parentIsWhole);
  const schema = draft.converter.convertVariants(variants, isAll ? "input" : "required");
  const isSentEmpty = !isAll && isEmptyObject(schema) && field.parentIsSent && !target.includes(EACH_ITEM);
  if (!isSentEmpty) return inPlace(schema);
  if (variants.some(({ properties, additional }) => properties.size > 0 || additional)) {
    const message = `${shortLabelOf(target)} is required and has no required fields, so it is sent empty.`;
    draft.report.warn([], message, "Name it, or fields inside it, under input.");
  }
  return nothingExposed();
}

const isEmptyObject = ({ type, properties = {}, additional, file }: ValueSchema) =>
  type === "object" && !additional && !file && Object.keys(properties).length === 0;

/** A multipart body's fields may be files, and a body that is open to any key must be closed to the bound names. */
const hasSpecialFields = ({ offer, boundNames }: Draft, variants: Variant[]) =>
  offer.body?.kind === "multipart" || (boundNames.length > 0 && variants.some(undeclaredIn));

function exposeWholeBody(draft: Draft, variants: Variant[], field: InputField): Exposure {
  const view = field.rule ? "input" : "required";
  // A body that the spec leaves open has no fields to hold back, named or not.
  const exposeAny = (variant: Variant) => [
    exposeObject(draft, variant, { ...field, parentIsWhole: true }).schema as ValueSchema,
    ...(draft.offer.body?.kind === "json" ? ANY_BUT_AN_OBJECT : []),
  ];
  const members = variants.flatMap((variant) => {
    if (variant.type === "object") return exposeObject(draft, variant, field).schema as ValueSchema;
    return variant.type ? draft.converter.convertVariants([variant], view) : exposeAny(variant);
  });
  return inPlace(members.every(isEmptyObject) ? undefined : unionOf(members));
}

/** A value with rules on fields inside it. */
function exposeParts(draft: Draft, variants: Variant[], field: RuledField): Exposure {
  const { rules, keys } = field.rule;
  if (rules && Object.keys(rules).length === 0 && !isWhole(field.rule, false)) {
    const message = `${shortLabelOf(field.target)} is named along with fields inside it, so only those and its required ones are exposed.`;
    draft.report.warn(keys, message, "Name each field that the model may set.");
  }
  const parts = formsHolding(field.rule, variants, draft.converter).map((variant) =>
    variant.type === "array" ? exposeList(draft, variant, field) : exposeObject(draft, variant, field),
  );
  const lifted = parts.flatMap((part) => part.lifted);
  if (parts.length > 1 && lifted.length > 0) {
    draft.report.error(
      keys,
      `${labelOf(field.target)} is a union, so a field inside it cannot become a flat argument.`,
      "Fix its discriminator with a value, or leave the field nested.",
    );
  }
  const members = parts.map(({ schema }) => schema as ValueSchema);
  const isLeft = !members.every(isEmptyObject) || field.target.at(-1) === EACH_ITEM;
  if (keepsNull(field.rule, variants) && !nullErases(draft, field)) members.push({ type: "null" });
  return { schema: isLeft ? unionOf(members) : undefined, lifted, needs: parts.flatMap((part) => part.needs) };
}

/** A merge keeps an object's hidden fields, which null would take with it. A list is replaced whole anyway. */
function nullErases({ operation }: Draft, { target, schema, rule, parentIsWhole }: RuledField): boolean {
  if (!operation.body?.isChanges || target[0] !== "body" || target.includes(EACH_ITEM) || rule.isList) return false;
  return hidesFields([schema], { state: "exposed", rule, isAll: isWhole(rule, parentIsWhole) });
}

function exposeList(draft: Draft, variant: Variant, field: RuledField): Exposure {
  const schema = variant.items as Schema;
  const rule = { ...field.rule, isList: intendedVariants(schema).every(({ type }) => type === "array") };
  const item = exposeValue(draft, { ...field, schema, rule, target: [...field.target, EACH_ITEM], parentIsSent: true });
  return {
    ...item,
    schema: { type: "array", ...constraintsIn(variant, "input"), items: item.schema ?? { anyOf: [] } },
  };
}

function exposeObject(draft: Draft, variant: Variant, field: InputField): Exposure {
  const { rule, holder } = field;
  const parentIsWhole = isWhole(rule, field.parentIsWhole);
  const undeclared = undeclaredIn(variant);
  const names = new Set([...variant.properties.keys(), ...(undeclared && rule ? rule.children.keys() : [])]);
  const exposure = nothingExposed();
  const properties = new Map<string, ValueSchema>();
  const required: string[] = [];

  for (const name of names) {
    const schema = (variant.properties.get(name) ?? undeclared) as Schema;
    const child: InputField = {
      name,
      target: [...field.target, name],
      schema,
      rule: rule?.children.get(name),
      isRequiredBySpec: variant.required.includes(name),
      parentIsWhole,
      parentIsSent: field.parentIsSent,
      holder,
    };
    if (!isExposed(child) || schema.readOnly) continue;
    const part = exposeField(draft, child);
    exposure.lifted.push(...part.lifted);
    exposure.needs.push(...part.needs);
    if (part.schema) properties.set(name, part.schema);
    if (part.schema && part.required) required.push(name);
  }

  const additional = parentIsWhole && undeclared ? draft.converter.convert(undeclared, "input") : undefined;
  const reserved = field.target.length === 1 ? [...names, ...draft.boundNames] : [...names];
  const { minProperties, enum: _, ...constraints } = constraintsIn(variant, "input");
  const schema = defined<ValueSchema>({
    type: "object",
    ...constraints,
    // Fields that are supplied count towards it too.
    minProperties: properties.size === names.size ? minProperties : undefined,
    properties: Object.fromEntries(properties),
    required: nonEmpty(required),
    additional,
    without: additional && nonEmpty([...new Set(reserved)].filter((name) => !properties.has(name))),
  });
  return { ...exposure, schema };
}
