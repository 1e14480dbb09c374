// Repairs and validates arguments. Patterns and unions can make that take far longer than the input is long.
import type { z } from "zod";
import type { ValidInput } from "../call.js";
import { invalidInput } from "../failure.js";
import { isObject, type JsonObject } from "../json.js";
import { costOf, mayStall, withinTimeLimit } from "../patterns.js";
import { ArgumentSize, copyArguments, PROTO_KEY, parseJsonText, restoreArguments } from "./arguments.js";
import { faultsOf, WITH_MESSAGES } from "./faults.js";
import { repair } from "./repair.js";
import { definitionOf, isPattern, isUnion, parseRaw, partsOf, renameField } from "./zod.js";

/** A lazy schema may make new schemas without end. */
const MAX_SURVEYED = 50_000;
/** Below this depth, trying every branch of a recursive union is still quick. */
const SHALLOW = 4;
/** zod words every fault in every branch of a union, so past this many values a union that has failed is timed. */
const MANY_VALUES = 2000;

/** Lists a schema's parts, and moves each field named `__proto__` to a key that zod does not skip. */
function survey(root: z.ZodType) {
  const seen = new Set([root]);
  let repeats = false;
  for (const schema of seen) {
    if (seen.size > MAX_SURVEYED) break;
    renameField(schema, "__proto__", PROTO_KEY);
    for (const part of partsOf(schema)) {
      repeats ||= seen.has(part);
      seen.add(part);
    }
  }
  return { definitions: [...seen].map(definitionOf), endless: seen.size > MAX_SURVEYED, repeats };
}

/** Runs one pass over the arguments, under a time limit if it could be slow. `failed`: an earlier one found faults. */
function timedPassFor(schema: z.ZodType) {
  const { definitions, endless, repeats } = survey(schema);
  const cost = endless ? { factor: 1, degree: Number.POSITIVE_INFINITY } : { factor: 0, degree: 0 };
  for (const { pattern } of definitions.filter(isPattern)) {
    const { factor, degree } = costOf(pattern?.source ?? "");
    cost.factor = Math.max(cost.factor, factor);
    cost.degree = Math.max(cost.degree, degree);
  }
  const hasUnions = endless || definitions.some(isUnion);

  return <T>(work: () => T, { longest, chars, depth, values }: ArgumentSize, failed: boolean): T => {
    const slowUnions = hasUnions && ((repeats && depth > SHALLOW) || (failed && values > MANY_VALUES));
    const result = slowUnions || mayStall(cost, longest, chars) ? withinTimeLimit(work) : work();
    if (result === undefined) throw invalidInput("They took too long to check. Send shorter or simpler values.");
    return result;
  };
}

function objectIn(args: unknown): unknown {
  let value: unknown = args ?? {};
  // Models send no text at all for a tool that needs no arguments.
  if (typeof args === "string") value = args.trim() ? parseJsonText(args) : {};
  if (isObject(value)) return value;
  throw invalidInput(`The arguments must be one JSON object${value === undefined ? ", and are not valid JSON" : ""}.`);
}

/** Repairs and validates arguments, or throws `invalid_input`. `updates` are those in the body of a PUT or PATCH. */
export function createValidator(schema: z.ZodType, updates: string[] = []): (args: unknown) => ValidInput {
  const pass = timedPassFor(schema);

  return (args) => {
    const size = new ArgumentSize();
    const given = copyArguments(objectIn(args), size);

    let parsed = size.largeIntegers > 0 ? undefined : pass(() => parseRaw(schema, given), size, false);
    if (parsed?.issues.length !== 0) {
      const repaired = pass(() => repair(given, schema, size, updates), size, true);
      parsed = pass(() => parseRaw(schema, repaired, WITH_MESSAGES), size, true);
      if (parsed.issues.length > 0) throw invalidInput(...faultsOf(parsed.issues));
    }

    let hasLarge = false;
    const input = restoreArguments(parsed.value, (large) => {
      hasLarge = true;
      return String(large);
    }) as JsonObject;
    return { input, wireInput: hasLarge ? (restoreArguments(parsed.value, (large) => large) as JsonObject) : input };
  };
}
