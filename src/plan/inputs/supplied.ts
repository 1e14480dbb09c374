// Inputs that are no arguments: the host, another input or a template supplies them.

import { isDeepStrictEqual } from "node:util";
import { didYouMean } from "../../diagnostics/suggest.js";
import { EACH_ITEM, type Target } from "../../runtime/descriptor.js";
import { startsWith } from "../../runtime/paths.js";
import { ANY_SCHEMA, intendedVariants } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import type { InputRules } from "../../whitelist/schema.js";
import { defined } from "../compact.js";
import type { Keys } from "../reporter.js";
import type { SharedSchemas, ValueSchema } from "../types.js";
import { fieldsAt } from "../values/alternatives.js";
import { violationOf } from "../values/violation.js";
import type { Argument } from "./arguments.js";
import {
  type Draft,
  type DraftPlacement,
  type Exposure,
  type InputField,
  isInText,
  nothingExposed,
  whole,
} from "./draft.js";
import { fileSchemaOf } from "./forms.js";
import { findInput, labelOf, targetOf } from "./names.js";
import { narrow } from "./narrow.js";

type ScalarType = "string" | "integer" | "number" | "boolean";

/** Identifiers are often text to the host and numbers to the API, and the runtime reads one as the other. */
const CONTEXT_TYPES: Record<ScalarType, ValueSchema> = {
  string: { type: "string" },
  boolean: { type: "boolean" },
  integer: { anyOf: [{ type: "integer" }, { type: "string" }] },
  number: { anyOf: [{ type: "number" }, { type: "string" }] },
};

function scalarTypeOf(schemas: Schema[], declared?: InputRules["type"]): ScalarType | undefined {
  const types = new Set(schemas.flatMap((schema) => intendedVariants(schema)).map(({ type }) => type ?? declared));
  types.delete("null");
  const [type] = types;
  return types.size === 1 && type && type in CONTEXT_TYPES ? (type as ScalarType) : undefined;
}

function wireTypeOf(draft: Draft, field: InputField, rules: InputRules) {
  const variants = intendedVariants(field.schema).filter(({ type }) => type !== "null");
  const isList = variants.length > 0 && variants.every(({ type }) => type === "array");
  // In a URL, header or form, one value is already a list of one.
  if (!isList || isInText(draft, field)) return { type: scalarTypeOf([field.schema], rules.type) };
  return { type: scalarTypeOf(variants.map(({ items }) => items ?? ANY_SCHEMA)), list: true };
}

export function supply(draft: Draft, field: InputField, rules: InputRules, keys: Keys): Exposure {
  const { report } = draft;
  if (field.rule?.children.size) {
    const name = labelOf(field.target);
    report.error(keys, `${name} gets its whole value from the whitelist, so fields inside it cannot be named.`);
  }
  if (fileSchemaOf(draft.offer, field) && rules.context === undefined) {
    const hint = "Leave it to the model, or read { name, content } from context.";
    report.error(keys, `${labelOf(field.target)} is a file, so it cannot have a fixed or computed value.`, hint);
    return nothingExposed();
  }
  if (rules.template !== undefined) return compose(draft, field, rules, keys);
  const supplied = supplierOf(rules)(draft, field, rules, keys);
  if (supplied) draft.placements.push({ to: field.target, supplied: defined(supplied) });
  return nothingExposed();
}

function supplierOf({ sameAs, value }: InputRules) {
  if (sameAs !== undefined) return copied;
  return value === undefined ? fromHost : fixed;
}

function copied(draft: Draft, field: InputField, rules: InputRules, ruleKeys: Keys) {
  const { offer, copies, report } = draft;
  const keys = [...ruleKeys, "sameAs"];
  const input = findInput(offer, rules.sameAs as string, keys, report);
  if (!input) return undefined;
  const source = targetOf(input);
  copies.push({ source, keys, isRequired: field.isRequiredBySpec && field.parentIsSent });
  return { sameAs: source, ...wireTypeOf(draft, field, rules) };
}

function fixed(draft: Draft, field: InputField, rules: InputRules, keys: Keys) {
  const { converter, report } = draft;
  const { value = null, prefix, secret } = rules;
  const type = scalarTypeOf([field.schema], rules.type);
  // A URL, header or form has only text, so an unquoted 2024 is as good as "2024".
  const isText = isInText(draft, field) && type === "string" && typeof value !== "object";
  const sent = isText || prefix !== undefined ? `${prefix ?? ""}${value}` : value;
  const sendsNothing = field.target[0] !== "body" && (sent === null || (Array.isArray(sent) && sent.length === 0));
  const reason = sendsNothing
    ? "would send nothing"
    : violationOf(sent, converter.convert(field.schema, "input"), converter.shared);
  if (reason) report.error([...keys, "value"], `The value of ${labelOf(field.target)} ${reason}.`);
  // An int64 is written as a digit string, and sent as a number.
  return { value: sent, type: type === "integer" && typeof sent === "string" ? type : undefined, secret };
}

function fromHost(draft: Draft, field: InputField, rules: InputRules, keys: Keys) {
  const { env, context, prefix, secret } = rules;
  const fallback = rules.default === undefined ? undefined : String(rules.default);
  const { type, list } = fileSchemaOf(draft.offer, field) ? {} : wireTypeOf(draft, field, rules);
  if (context !== undefined && draft.context.get(context)?.type !== "string")
    draft.context.set(context, type && !list ? CONTEXT_TYPES[type] : {});
  if (env !== undefined && intendedVariants(field.schema).every((variant) => variant.type === "object")) {
    const message = `${labelOf(field.target)} is an object, and an environment variable is text.`;
    draft.report.error([...keys, "env"], message, "Bind its fields, or use context.");
  }
  return { env, context, default: fallback, prefix, type, list, secret };
}

/** `sameAs`: checks that each copy has something to copy. What a required input copies is required too. */
export function settleCopies({ copies, placements, shared, report }: Draft): void {
  for (const { source, isRequired, keys } of copies) {
    const name = labelOf(source);
    const holder = placements.findLast((placement) => holds(placement, source, shared));
    if (source.includes(EACH_ITEM)) {
      report.error(keys, `${name} is a field of a list's items, so it has no one value to copy.`);
    } else if (!holder) {
      report.error(keys, `${name} is hidden or is a copy itself, so there is nothing to copy.`, "Name it under input.");
    } else if (isRequired && "argument" in holder) {
      const { argument, to } = holder;
      argument.required ||= argument.schema.default === undefined;
      if (!isAlwaysIn(argument.schema, source.slice(to.length)))
        report.error(
          keys,
          `The spec requires this input, but ${name} is optional.`,
          "Give it required: true, or a default.",
        );
    }
  }
}

function holds(placement: DraftPlacement, source: Target, shared: SharedSchemas): boolean {
  if (!startsWith(source, placement.to)) return false;
  if ("supplied" in placement) return !("sameAs" in placement.supplied);
  if ("parts" in placement) return true;
  return fieldsAt([placement.argument.schema], source.slice(placement.to.length), shared).length > 0;
}

function isAlwaysIn(schema: ValueSchema, [key, ...rest]: string[]): boolean {
  const field = key === undefined ? undefined : schema.properties?.[key];
  if (key === undefined || !field) return true;
  return (schema.required?.includes(key) || field.default !== undefined) && isAlwaysIn(field, rest);
}

type ArgumentDeclaration = NonNullable<InputRules["args"]>[string];

const PLACEHOLDER = /\{\{\s*([A-Za-z_]\w*)\s*\}\}/;

/** Inside a template, a pattern that matched only part of a value would let the rest say anything. */
const anchored = (pattern: string) => (/^\^[^|]*[^\\|]\$$/.test(pattern) ? pattern : `^(?:${pattern})$`);

/** `template`: an input that is built from new arguments. */
function compose(draft: Draft, field: InputField, rules: InputRules, keys: Keys): Exposure {
  const declared = rules.args ?? {};
  const pieces = (rules.template ?? "").split(PLACEHOLDER);
  checkPlaceholders(draft, field, pieces);

  const lifted = Object.entries(declared).map(([name, declaration]) => {
    const at = [...keys, "args", name];
    const schema = declaredSchema(draft, name, declaration, at);
    const twin = templateArguments(draft).find(
      (other) => other.name === name && isDeepStrictEqual(other.schema, schema),
    );
    // Two templates share an argument that they declare alike.
    if (twin) return twin;
    const argument = { name, isChosen: true, location: field.target[0], keys: at, schema, required: false };
    draft.arguments.push(argument);
    return argument;
  });
  const parts = pieces.flatMap((piece, index): (string | Argument)[] =>
    isPlaceholder(piece, index) ? lifted.filter(({ name }) => name === piece) : [piece].filter(Boolean),
  );
  draft.placements.push({ to: field.target, parts });

  const needs = lifted.filter(({ schema }) => schema.default === undefined);
  if (rules.required !== false) return { lifted, needs };
  if (needs.length > 1) draft.together.push({ given: needs.map(whole), needs: needs.map(whole) });
  return { lifted, needs: [] };
}

/** Splitting a template gives text and placeholders in turn. */
const isPlaceholder = (_: string, index: number) => index % 2 === 1;

const templateArguments = ({ placements }: Draft) =>
  placements
    .flatMap((placement) => ("parts" in placement ? placement.parts : []))
    .filter((part) => typeof part !== "string");

function checkPlaceholders({ report }: Draft, field: InputField, pieces: string[]): void {
  const { rules = {}, keys = [] } = field.rule ?? {};
  const name = labelOf(field.target);
  const [used, declared] = [pieces.filter(isPlaceholder), Object.keys(rules.args ?? {})];
  const fail = (message: string, hint?: string) => report.error([...keys, "template"], message, hint);

  if (!intendedVariants(field.schema).some(({ type = "string" }) => type === "string"))
    fail(`A template makes text, and ${name} is not a string.`);
  if (field.target.includes(EACH_ITEM)) fail(`${name} is a field of a list's items, so it cannot have a template.`);
  if (pieces.some((piece) => /\{\{[#/>!^\w\s]/.test(piece)))
    fail(`The template of ${name} can only hold {{argument}} placeholders.`);
  for (const missing of used.filter((key) => !declared.includes(key)))
    fail(`The template of ${name} uses ${missing}, which its args do not declare.`, didYouMean(missing, declared));
  for (const unused of declared.filter((key) => !used.includes(key)))
    report.error([...keys, "args", unused], `The template of ${name} does not use ${unused}.`);
  if (rules.required === false && field.isRequiredBySpec)
    report.error([...keys, "required"], `The spec requires ${name}, so it cannot be optional.`);
}

function declaredSchema(draft: Draft, name: string, declaration: ArgumentDeclaration, keys: Keys): ValueSchema {
  const { report, shared } = draft;
  const { description, default: fallback, ...rules } = declaration ?? {};
  const listsValues = rules.enum !== undefined || rules.const !== undefined;
  const type = rules.type ?? (listsValues ? undefined : "string");
  if (type === "array" || type === "object")
    report.error(keys, `The template argument ${name} must be a string, number or boolean.`);
  if (type === "string" && !listsValues && !rules.pattern) {
    const hint = "Without one, the model could write anything into the template.";
    report.error(keys, `The template argument ${name} needs a pattern or an enum.`, hint);
  }
  const pattern = rules.pattern && anchored(rules.pattern);
  const schema = narrow({}, { ...rules, type, pattern }, { name, keys, report, shared });
  const reason = fallback === undefined ? undefined : violationOf(fallback, schema, shared);
  if (reason) report.error([...keys, "default"], `The default of ${name} ${reason}.`);
  return defined({ ...schema, description, default: fallback });
}
