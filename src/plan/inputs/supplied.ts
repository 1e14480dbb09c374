// Inputs that are no arguments: the host, another input or a template supplies them.

import { intendedVariants } from "../../spec/schema.js";
import type { InputRules } from "../../whitelist/schema.js";
import { defined } from "../compact.js";
import type { Keys } from "../reporter.js";
import type { ValueSchema } from "../types.js";
import { violationOf } from "../values/violation.js";
import { type Draft, type Exposure, type Field, isInText, nothingExposed } from "./draft.js";
import { fileSchemaOf } from "./forms.js";
import { findInput, labelOf, targetOf } from "./names.js";
import { compose } from "./template.js";

type ScalarType = "string" | "integer" | "number" | "boolean";

/** Identifiers are often text to the host and numbers to the API, and the runtime reads one as the other. */
const CONTEXT_TYPES: Record<ScalarType, ValueSchema> = {
  string: { type: "string" },
  boolean: { type: "boolean" },
  integer: { anyOf: [{ type: "integer" }, { type: "string" }] },
  number: { anyOf: [{ type: "number" }, { type: "string" }] },
};

function scalarTypeOf(field: Field, rules: InputRules): ScalarType | undefined {
  const types = new Set(intendedVariants(field.schema).map(({ type }) => type ?? rules.type));
  types.delete("null");
  const [type] = types;
  return types.size === 1 && type && type in CONTEXT_TYPES ? (type as ScalarType) : undefined;
}

export function supply(draft: Draft, field: Field, rules: InputRules, keys: Keys): Exposure {
  const { report } = draft;
  if (field.rule?.children.size) {
    const name = labelOf(field.target);
    report.error(keys, `${name} gets its whole value from the whitelist, so fields inside it cannot be named.`);
  }
  if (fileSchemaOf(draft.offer, field) && rules.context === undefined) {
    const hint = "Leave it to the model, or read { name, content } from context.";
    return (
      report.error(keys, `${labelOf(field.target)} is a file, so it cannot have a fixed or computed value.`, hint) ??
      nothingExposed()
    );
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

function copied({ offer, copies, report }: Draft, field: Field, rules: InputRules, ruleKeys: Keys) {
  const keys = [...ruleKeys, "sameAs"];
  const input = findInput(offer, rules.sameAs as string, keys, report);
  if (!input) return undefined;
  const source = targetOf(input);
  copies.push({ source, keys, isRequired: field.isRequiredBySpec && field.parentIsSent });
  return { sameAs: source, type: scalarTypeOf(field, rules) };
}

function fixed(draft: Draft, field: Field, rules: InputRules, keys: Keys) {
  const { converter, report } = draft;
  const { value = null, prefix, secret } = rules;
  const type = scalarTypeOf(field, rules);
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

function fromHost(draft: Draft, field: Field, rules: InputRules, keys: Keys) {
  const { env, context, prefix, secret } = rules;
  const fallback = rules.default === undefined ? undefined : String(rules.default);
  const type = fileSchemaOf(draft.offer, field) ? undefined : scalarTypeOf(field, rules);
  if (context !== undefined && draft.context.get(context)?.type !== "string")
    draft.context.set(context, type ? CONTEXT_TYPES[type] : {});
  if (env !== undefined && intendedVariants(field.schema).every((variant) => variant.type === "object")) {
    const message = `${labelOf(field.target)} is an object, and an environment variable is text.`;
    draft.report.error([...keys, "env"], message, "Bind its fields, or use context.");
  }
  return { env, context, default: fallback, prefix, type, secret };
}
