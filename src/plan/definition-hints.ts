// A value's description: the spec's prose, then the names of its codes and an example.
import type { Json } from "../runtime/descriptor.js";
import type { Schema } from "../spec/types.js";
import { SHOWN_FORMATS } from "./definition-keywords.js";
import { inputProse, joinSentences } from "./descriptions.js";
import type { ValueSchema } from "./types.js";
import { violationOf } from "./values/violation.js";

const MAX_EXAMPLE_CHARS = 80;
const MAX_NAME_CHARS = 60;
const MAX_NAMES_CHARS = 1000;

const itemSchemaOf = (field: Schema) => field.variants.find(({ items }) => items)?.items;
const letters = (text: Json) => `${text}`.toLowerCase().replace(/[^\p{L}\d]/gu, "");

export function valueDescription(
  value: ValueSchema,
  field: Schema,
  markdown: string,
  example: () => Json | undefined,
): string | undefined {
  const prose = inputProse(markdown);
  return joinSentences([prose, codeNames(value, field), exampleHint(value, field, example, prose)]) || undefined;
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
