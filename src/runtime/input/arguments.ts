// Arguments as zod gets them, and as they come back. zod drops a key named `__proto__`, finds inherited ones such as
// `constructor`, and has no JSON form for a large integer, so it is given a copy in which all three are plain.

import { clip } from "../escape.js";
import { invalidInput } from "../failure.js";
import { isExact, isUnsafe, type JsonObject, largeDigitsOf, MAYBE_INEXACT, mapJson, replaceNumbers } from "../json.js";

const MAX_DEPTH = 64;
const MAX_VALUES = 100_000;
const MAX_CHARS = 16 * 2 ** 20;

/** Unguessable, so that no argument can pose as one of the marks. */
const MARK = `\0${Math.random().toString(36)}`;
/** Stands for the key `__proto__` while zod works. */
export const PROTO_KEY = `${MARK}__proto__`;
export const realKey = (key: string) => (key === PROTO_KEY ? "__proto__" : key);
const NOTHING_INHERITED = Object.freeze(Object.create(null));

/** An integer past 2^53. */
export class LargeInteger {
  readonly #value: bigint;
  constructor(value: bigint) {
    this.#value = value;
  }
  get value(): bigint {
    return this.#value;
  }
}

/** How much has been copied. */
export class ArgumentSize {
  values = 0;
  chars = 0;
  longest = 0;
  depth = 0;
  /** Large integers that came as bare digits. */
  largeIntegers = 0;

  addText({ length }: string): void {
    this.chars += length;
    if (length > this.longest) this.longest = length;
    if (this.chars > MAX_CHARS) throw invalidInput(`The arguments hold more than ${MAX_CHARS} characters.`);
  }
}

export const inexactNumber = (number: string) =>
  invalidInput(`The number ${clip(number, 40)} cannot be sent exactly. Give at most 15 significant digits.`);

/** Undefined if the text is not JSON. The result is for `copyArguments`, which keeps or refuses each long number. */
export function parseJsonText(text: string): unknown {
  new ArgumentSize().addText(text);
  const marked = (number: string) => {
    const digits = largeDigitsOf(number);
    return digits || !isExact(number) ? JSON.stringify(MARK + (digits ?? number)) : number;
  };
  try {
    const value = JSON.parse(text);
    return MAYBE_INEXACT.test(text) ? JSON.parse(replaceNumbers(text, marked)) : value;
  } catch {
    return undefined;
  }
}

export function copyArguments(value: unknown, size: ArgumentSize, depth = 0): unknown {
  if (++size.values > MAX_VALUES) throw invalidInput(`The arguments hold more than ${MAX_VALUES} values.`);
  if (typeof value === "string") {
    size.addText(value);
    if (!value.startsWith(MARK)) return value;
    if (value.length > 400) throw invalidInput("A number has too many digits.");
    const number = value.slice(MARK.length);
    if (!/^-?\d+$/.test(number)) throw inexactNumber(number);
    value = BigInt(number);
  }
  if (typeof value === "bigint") {
    if (!isUnsafe(Number(value))) return Number(value);
    size.largeIntegers++;
    return new LargeInteger(value);
  }
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (value instanceof Date) return value.toJSON();
  if (depth >= MAX_DEPTH) throw invalidInput(`The arguments nest more than ${MAX_DEPTH} levels deep.`);
  if (depth > size.depth) size.depth = depth;
  if (Array.isArray(value)) return Array.from(value, (item) => copyArguments(item, size, depth + 1));
  if (Object.prototype.toString.call(value) !== "[object Object]") {
    throw invalidInput("The arguments hold a value that JSON cannot express.");
  }
  const copy: JsonObject = Object.create(NOTHING_INHERITED);
  for (const [key, field] of Object.entries(value as JsonObject)) {
    size.addText(key);
    if (field !== undefined) copy[key === "__proto__" ? PROTO_KEY : key] = copyArguments(field, size, depth + 1);
  }
  return copy;
}

/** A plain copy of what zod returned, with each large integer written by `large`. */
export function restoreArguments(value: unknown, large: (value: bigint) => unknown): unknown {
  return mapJson(value, (leaf) => (leaf instanceof LargeInteger ? large(leaf.value) : leaf), realKey);
}
