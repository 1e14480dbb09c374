// toolmint/runtime/schema: what generated inputs need beyond zod. As in JSON Schema, a check passes other types.
import * as z from "zod";
import { brokenKeyword, canonicalJson, decimalOf, formatExpected, hasRepeats, isMultiple } from "./constraints.js";
import type { Constraints, FileArgument, Json, ScalarConstraints } from "./descriptor.js";
import { foldCase, keyText } from "./escape.js";
import { LargeInteger, realKey, restoreArguments } from "./input/arguments.js";
import { listOf } from "./input/faults.js";
import { getOwn, isObject, isUnsafe } from "./json.js";

type Check = (payload: z.core.ParsePayload<unknown>) => void;
type Bounds = Pick<ScalarConstraints, "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum">;

/** `faultOf` says what is expected of a value that fails. */
function check(faultOf: (value: unknown) => string | false | undefined): Check {
  return ({ value, issues }) => {
    const message = faultOf(value);
    if (message) issues.push({ code: "custom", message, input: value, continue: true });
  };
}

function integerIn(value: unknown): bigint | undefined {
  if (value instanceof LargeInteger) return value.value;
  const isInteger = typeof value === "string" ? /^-?\d{1,20}$/.test(value) : Number.isSafeInteger(value);
  return isInteger ? BigInt(value as string | number) : undefined;
}

/** An integer that may be past 2^53, and is then given as a string of digits. */
export function int64(bounds: Bounds = {}): z.ZodType<number | string, number | string> {
  // Specs also call unsigned integers int64.
  const { minimum = -(2n ** 63n), maximum = 2n ** 64n - 1n, exclusiveMinimum, exclusiveMaximum } = bounds;
  const faultOf = (value: unknown) => {
    const integer = integerIn(value);
    if (isUnsafe(value)) return "a number this large loses digits: send it as a string of digits";
    if (integer === undefined) return `${value === undefined ? "required, " : ""}expected integer`;
    if (integer < minimum) return `expected at least ${minimum}`;
    if (integer > maximum) return `expected at most ${maximum}`;
    if (exclusiveMinimum !== undefined && integer <= exclusiveMinimum) return `expected more than ${exclusiveMinimum}`;
    return exclusiveMaximum !== undefined && integer >= exclusiveMaximum && `expected less than ${exclusiveMaximum}`;
  };
  return z.custom<number | string>().check(check(faultOf), (payload: z.core.ParsePayload<unknown>) => {
    const integer = integerIn(payload.value);
    if (integer !== undefined) payload.value = isUnsafe(Number(integer)) ? new LargeInteger(integer) : Number(integer);
  });
}

/** A file is its content, never a path or URL to read. */
export function file(): z.ZodType<FileArgument, FileArgument> {
  const isBase64 = (text: string) => /^[\w+/-]*={0,2}$/.test(text) && text.replaceAll("=", "").length % 4 !== 1;
  return z
    .strictObject({
      name: z.string().min(1),
      content: z.string(),
      encoding: z.enum(["text", "base64"]).optional(),
      contentType: z
        .string()
        .refine((type) => /^[\w.+-]+\/[\w.+-]+( ?;[ -~]*)?$/.test(type), "expected a media type such as text/csv")
        .optional(),
    })
    .refine(({ content, encoding }) => encoding !== "base64" || isBase64(content.replace(/\s/g, "")), {
      path: ["content"],
      error: "expected base64, with no data: prefix",
    });
}

/** A schema that several inputs use, or that holds itself. It is built once, when it is first needed. */
export function shared<T>(build: () => z.core.$ZodType): z.ZodType<T, T> {
  return z.lazy(build) as z.ZodType<T, T>;
}

/** A value as it will be sent, without the marks that zod is given. */
const plain = (value: unknown) => restoreArguments(value, (large) => large);

export function uniqueItems(): Check {
  return check((list) => Array.isArray(list) && hasRepeats(list.map(plain)) && "expected no item twice");
}

export function propertyCount({ min = 0, max = Number.POSITIVE_INFINITY }: { min?: number; max?: number }): Check {
  return check((value) => {
    if (!isObject(value)) return false;
    const count = Object.keys(value).length;
    return count < min ? `expected at least ${min} keys` : count > max && `expected at most ${max} keys`;
  });
}

/** Refuses these keys in any case, since many servers match keys so. */
export function withoutKeys(names: readonly string[]): Check {
  const refused = new Set(names.map(foldCase));
  return check((value) => {
    const keys = isObject(value) ? Object.keys(value).map(realKey) : [];
    const found = keys.filter((key) => refused.has(foldCase(key)));
    return found.length > 0 && `${listOf(found.map(keyText))} cannot be set`;
  });
}

export function oneOfValues(values: readonly Json[]): Check {
  const allowed = new Set(values.map(canonicalJson));
  return check((value) => !allowed.has(canonicalJson(plain(value))) && `expected one of ${listOf([...allowed])}`);
}

/** For `int64`, whose members past 2^53 are strings of digits. */
export function oneOfIntegers(values: readonly (number | string)[]): Check {
  const allowed = values.map(String);
  return check((value) => !allowed.includes(String(plain(value))) && `expected one of ${listOf(allowed)}`);
}

/** A string that holds a decimal within these bounds. */
export function decimalText(bounds: Constraints): Check {
  return check((value) => {
    if (typeof value !== "string") return false;
    const broken = brokenKeyword(value, bounds);
    return decimalOf(value)
      ? broken && `expected a decimal that meets ${broken} ${bounds[broken]}`
      : "expected a decimal such as 12.5";
  });
}

export function multipleOf(step: number): Check {
  return check((given) => {
    const isNumber = typeof given === "number" || given instanceof LargeInteger;
    return isNumber && !isMultiple(plain(given), step) && `expected a multiple of ${step}`;
  });
}

export function format(name: string): Check {
  return check((value) => {
    const expected = typeof value === "string" && formatExpected(value, name);
    return expected && `expected ${expected}`;
  });
}

/** When any `given` argument is present, every `needs` one must be. Each is a path of keys. */
export function together(given: readonly string[][], needs: readonly string[][]): Check {
  return ({ value, issues }) => {
    const isPresent = (path: string[]) => path.reduce(getOwn, value) !== undefined;
    const cause = given.find(isPresent);
    if (!cause) return;
    for (const path of needs.filter((needed) => !isPresent(needed))) {
      const message = `required when ${cause.join(".")} is given`;
      issues.push({ code: "custom", message, input: value, path: [...path], continue: true });
    }
  };
}
