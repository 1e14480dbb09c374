// Mends the slips that have one reading. A value that any alternative could take as it is stays as it is.

import type { z } from "zod";
import { isExact, isObject, isUnsafe, JSON_NUMBER, type JsonObject } from "../json.js";
import { type ArgumentSize, copyArguments, inexactNumber, LargeInteger, parseJsonText } from "./arguments.js";
import { branchesOf, definitionOf, isOptional, literalValuesOf, parseRaw } from "./zod.js";

const accepts = (schema: z.ZodType, value: unknown) => parseRaw(schema, value).issues.length === 0;
const isType = (schema: z.ZodType, ...types: string[]) => types.includes(definitionOf(schema).type);
const takesAnything = (schema: z.ZodType) => isType(schema, "any", "unknown", "transform");

/** What the text stands for, if it stands for anything else. */
function readText(text: string, options: z.ZodType[], size: ArgumentSize, depth: number): unknown {
  const isFlag = text === "true" || text === "false";
  const isNumber = JSON_NUMBER.test(text) && !isUnsafe(Number(text)) && isExact(text);
  if (!isFlag && !isNumber && !/^\s*[[{]/.test(text)) return text;
  if (options.some((option) => isType(option, "string") || accepts(option, text))) return text;
  if (isFlag || isNumber) return JSON.parse(text);
  const parsed = parseJsonText(text);
  return parsed === undefined ? text : copyArguments(parsed, size, depth);
}

/** The members of an enum that differ from the text at most in case. */
function spellingsIn(schema: z.ZodType, text: string): string[] {
  // Not `foldCase`, which takes the micro sign for a Greek letter: that is another value.
  const lowered = text.toLowerCase();
  const members = [...(literalValuesOf(schema) ?? [])];
  return members.filter((member): member is string => typeof member === "string" && member.toLowerCase() === lowered);
}

/** The one member of an enum that the text can mean, or else the text. */
function inListedCase(text: string, options: z.ZodType[]): string {
  if (!options.some(literalValuesOf) || options.some((option) => accepts(option, text))) return text;
  const [only = text, other] = new Set(options.flatMap((option) => spellingsIn(option, text)));
  return other === undefined ? only : text;
}

function fieldSchema(option: z.ZodType, key: string): z.ZodType | [] {
  const { shape, catchall, valueType } = definitionOf(option);
  const schema = shape && Object.hasOwn(shape, key) ? shape[key] : (catchall ?? valueType);
  return schema && !isType(schema, "never") ? schema : [];
}

/** Repairs a copy made by `copyArguments`, in place. A null in one of the `updates` is meant, and never dropped. */
export function repair(root: unknown, schema: z.ZodType, size: ArgumentSize, updates: string[]): unknown {
  function mend(value: unknown, options: z.ZodType[], depth: number, inUpdate: boolean): unknown {
    if (options.length === 0 || options.some(takesAnything)) return value;
    if (typeof value === "string") value = readText(value, options, size, depth);
    if (typeof value === "string") return inListedCase(value, options);

    if (value instanceof LargeInteger) {
      if (options.some((option) => isType(option, "custom") && accepts(option, value))) return value;
      const digits = String(value.value);
      if (!options.some((option) => isType(option, "number"))) return digits;
      if (isExact(digits)) return Number(digits);
      throw inexactNumber(digits);
    }
    if (Array.isArray(value)) {
      const lists = options.map(definitionOf);
      const optionsAt = (at: number) =>
        branchesOf(lists.flatMap(({ element, items, rest }) => element ?? items?.[at] ?? rest ?? []));
      // Past the places of a tuple, every item has the same options.
      const places = Math.max(...lists.map(({ items = [] }) => items.length));
      const later = optionsAt(places);
      return value.map((item, at) => mend(item, at < places ? optionsAt(at) : later, depth + 1, inUpdate));
    }
    if (!isObject(value)) return value;

    const objects = options.filter((option) => isType(option, "object", "record"));
    const candidates = byTags(objects, value);
    for (const [key, field] of Object.entries(value)) {
      const fields = candidates.flatMap((option) => fieldSchema(option, key));
      const isUpdate = inUpdate || (depth === 0 && updates.includes(key));
      if (field !== null) value[key] = mend(field, branchesOf(fields), depth + 1, isUpdate);
      else if (!isUpdate && fields.some(isOptional) && !fields.some((one) => accepts(one, null))) delete value[key];
    }
    return value;
  }
  return mend(root, branchesOf([schema]), 0, false);
}

/** The branches of a union that the object's tags, such as `type: "card"`, do not rule out. */
function byTags(options: z.ZodType[], object: JsonObject): z.ZodType[] {
  if (options.length < 2) return options;
  const tags = Object.entries(object).filter((entry): entry is [string, string] => typeof entry[1] === "string");
  const fitting = (fits: (field: z.ZodType, tag: string) => unknown) =>
    options.filter((option) =>
      tags.every(([key, tag]) =>
        [fieldSchema(option, key)].flat().every((field) => !literalValuesOf(field) || fits(field, tag)),
      ),
    );
  const exactly = fitting((field, tag) => literalValuesOf(field)?.has(tag));
  const left = exactly.length > 0 ? exactly : fitting((field, tag) => spellingsIn(field, tag).length > 0);
  return left.length > 0 ? left : options;
}
