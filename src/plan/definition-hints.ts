// A value's description: the spec's prose, less what the schema shows anyway, and what the spec says outside it.
import type { Json } from "../runtime/descriptor.js";
import type { Schema } from "../spec/types.js";
import { SHOWN_FORMATS } from "./definition-keywords.js";
import { argumentSentences, joinSentences } from "./descriptions.js";
import type { ValueSchema } from "./types.js";
import { violationOf } from "./values/violation.js";

const MAX_EXAMPLE_CHARS = 80;
const MAX_NAME_CHARS = 60;
const MAX_NAMES_CHARS = 1000;

const STATES_DEFAULT =
  /^(?:The )?defaults?(?: value)?(?: is| to|:) (\S+?)(?: (?:if|when) not (?:given|provided|set|specified))?\.?$/i;
const LISTS_MEMBERS =
  /^(?:(?:(?:This )?(?:can|must) be(?: either| one of)?|either|one of)|(?:allowed|possible|supported|valid) values(?: are)?):? (.+?)\.?$/i;

const unquoted = (text: string) => text.replace(/^[`'"]+|[`'"]+$/g, "");
const itemSchemaOf = (field: Schema) => field.variants.find(({ items }) => items)?.items;
const letters = (text: Json) => `${text}`.toLowerCase().replace(/[^\p{L}\d]/gu, "");

export function valueDescription(
  value: ValueSchema,
  field: Schema,
  markdown: string,
  example: () => Json | undefined,
): string | undefined {
  const prose = joinSentences(argumentSentences(markdown).filter((sentence) => !repeatsSchema(sentence, field)));
  return joinSentences([prose, codeNames(value, field), exampleHint(value, field, example, prose)]) || undefined;
}

/** It gives only the spec's default or enum. The definition shows those, or the whitelist's in their place. */
function repeatsSchema(sentence: string, field: Schema): boolean {
  const stated = field.default != null && STATES_DEFAULT.exec(sentence)?.[1];
  if (stated) return unquoted(stated) === String(field.default);
  const hasEnum = field.variants.some(({ constraints }) => constraints.enum);
  const listed = hasEnum && LISTS_MEMBERS.exec(sentence)?.[1]?.split(/,? or |,? and |, /);
  if (!listed) return false;
  const members = field.variants.flatMap(({ constraints }) => constraints.enum ?? []).filter((each) => each !== null);
  return listed.length === members.length && members.every((member) => listed.map(unquoted).includes(String(member)));
}

/** `1 = Ambient, 2 = Chilled`, for the codes that are still allowed and do not speak for themselves. */
function codeNames(value: ValueSchema, field: Schema): string | undefined {
  const codes = (value.items ?? value).enum;
  if (!codes) return undefined;
  const names = (value.items ? itemSchemaOf(field) : field)?.enumNames;
  const pairs = codes.flatMap((code) => {
    const name = names?.get(code)?.replace(/\s+/g, " ").slice(0, MAX_NAME_CHARS);
    return name &&
      !(letters(code).length > 2 && letters(name).endsWith(letters(code))) &&
      letters(name) !== letters(code)
      ? `${JSON.stringify(code)} = ${name}`
      : [];
  });
  const text = pairs.join(", ");
  if (text.length <= MAX_NAMES_CHARS) return text ? `${text}.` : undefined;
  return `${text.slice(0, text.lastIndexOf(", ", MAX_NAMES_CHARS))}, …`;
}

/** For a string, or a list of them, that no enum or format describes. An example that would be refused is none. */
function exampleHint(value: ValueSchema, field: Schema, given: () => Json | undefined, prose: string) {
  const text = value.items ?? value;
  if (text.type !== "string" || text.enum || SHOWN_FORMATS.has(text.format ?? "") || field.sensitive) return undefined;
  const [found] = [given() ?? (value.items && itemSchemaOf(field)?.example)].flat();
  // YAML reads an unquoted 203104 as a number.
  const example = Number.isSafeInteger(found) ? String(found) : found;
  if (typeof example !== "string" || example.length > MAX_EXAMPLE_CHARS || /^(string)?$/i.test(example))
    return undefined;
  if (example === field.default || prose.includes(example) || violationOf(example, text, {})) return undefined;
  return `Example: ${JSON.stringify(example)}`;
}
