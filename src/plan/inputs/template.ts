// `template`: an input that is built from new arguments.
import { isDeepStrictEqual } from "node:util";
import { didYouMean } from "../../diagnostics/suggest.js";
import { EACH_ITEM } from "../../runtime/descriptor.js";
import { intendedVariants } from "../../spec/schema.js";
import type { InputRules } from "../../whitelist/schema.js";
import { defined } from "../compact.js";
import type { Keys } from "../reporter.js";
import type { ValueSchema } from "../types.js";
import { violationOf } from "../values/violation.js";
import type { Argument } from "./arguments.js";
import { type Draft, type Exposure, type Field, whole } from "./draft.js";
import { labelOf } from "./names.js";
import { narrow } from "./narrow.js";

type Declaration = NonNullable<InputRules["args"]>[string];

const PLACEHOLDER = /\{\{\s*([A-Za-z_]\w*)\s*\}\}/;

/** Inside a template, a pattern that matched only part of a value would let the rest say anything. */
const anchored = (pattern: string) => (/^\^[^|]*[^\\|]\$$/.test(pattern) ? pattern : `^(?:${pattern})$`);

export function compose(draft: Draft, field: Field, rules: InputRules, keys: Keys): Exposure {
  const declared = rules.args ?? {};
  const pieces = (rules.template ?? "").split(PLACEHOLDER);
  checkPlaceholders(draft, field, rules, pieces, keys);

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

function checkPlaceholders({ report }: Draft, field: Field, rules: InputRules, pieces: string[], keys: Keys): void {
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

function declaredSchema(
  { report, converter: { shared } }: Draft,
  name: string,
  declaration: Declaration,
  keys: Keys,
): ValueSchema {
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
