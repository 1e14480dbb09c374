// What the host grants one caller, and the check of its `constraints` on a tool's arguments.
import type * as JsonSchema from "@cfworker/json-schema";
import type { z } from "zod";
import type { ValidInput } from "../call.js";
import { escapeRegExp } from "../escape.js";
import { denied } from "../failure.js";
import { mapJson } from "../json.js";
import { compilePattern, stoppable, withinTimeLimit } from "../patterns.js";
import type { CallerOptions, Context } from "../types.js";

/** It holds in a run or outside one. It is given afresh each time, and never stored. */
export class Grant {
  readonly caller: string | undefined;
  readonly context: Context;
  readonly constraints: ReadonlyMap<string, object | undefined>;
  readonly #allowed: Set<string> | undefined;

  constructor(tools: ReadonlyMap<string, unknown>, options: CallerOptions, method: string) {
    const { caller, context, allow, constraints = {} } = options;
    // A misspelt name would leave its tool without the constraint that was meant for it.
    const unknown = [...(allow ?? []), ...Object.keys(constraints)].find((name) => !tools.has(name));
    if (unknown !== undefined) throw new Error(`${method} names ${unknown}, which is not in the toolset.`);
    if (caller !== undefined && typeof caller !== "string") throw new TypeError("caller must be a string.");
    this.caller = caller;
    this.context = Object.freeze({ ...context });
    this.constraints = new Map(Object.entries(constraints));
    this.#allowed = allow && new Set(allow);
  }

  get isNarrow(): boolean {
    return this.#allowed !== undefined;
  }

  allows(name: string): boolean {
    return this.#allowed?.has(name) ?? true;
  }
}

const NUMERIC = new Set(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]);
const MAX_PROBLEMS = 5;

export async function checkConstraint(schema: object, validated: ValidInput): Promise<void> {
  let problems: string[];
  try {
    problems = await ("safeParseAsync" in schema
      ? zodProblems(schema as z.ZodType, validated)
      : jsonSchemaProblems(schema, validated));
  } catch {
    throw denied("This run's rule for the tool could not be checked, so the call was not made. Tell the user.");
  }
  if (problems.length === 0) return;
  const list = problems.slice(0, MAX_PROBLEMS).join(" ");
  throw denied(`This run does not allow these arguments. ${list} Change them, or tell the user.`);
}

async function zodProblems(schema: z.ZodType, { input }: ValidInput): Promise<string[]> {
  const { error } = await schema.safeParseAsync(input);
  return error?.issues.map(({ path, message }) => `${path.join(".") || "arguments"}: ${message}.`) ?? [];
}

async function jsonSchemaProblems(given: object, { input, wireInput }: ValidInput): Promise<string[]> {
  const { dereference, format, validate } = await import("@cfworker/json-schema");
  // The validator marks the schema that it is given, which may be frozen.
  const schema = structuredClone(given);
  const lookup = dereference(schema);
  const withNumbers = (value: unknown) =>
    JSON.parse(JSON.stringify(value, (_, part) => (typeof part === "bigint" ? Number(part) : part)));
  const [json, wireJson] = [withNumbers(input), withNumbers(wireInput)];
  const errorsIn = (value: unknown) => validate(value, schema, "2020-12", lookup, false).errors;
  const formats: string[] = [];
  const addFormat = (test: (text: string) => boolean) => {
    const name = `${PATTERN_FORMAT}${formats.length}`;
    formats.push(name);
    format[name] = test;
    return name;
  };
  const findErrors = () => {
    for (const part of new Set(Object.values(lookup))) takePatterns(part, json, addFormat);
    // A bound ignores strings, so an int64 sent as digits is judged as a number too.
    return [...errorsIn(json), ...errorsIn(wireJson).filter(({ keyword }) => NUMERIC.has(keyword))];
  };
  try {
    // One limit for the whole check: a pattern that merely failed for lack of time would pass under `not`.
    const errors = /"(pattern|format)/.test(JSON.stringify(given)) ? withinTimeLimit(findErrors) : findErrors();
    return errors ? describeErrors(errors) : ["They took too long to check."];
  } finally {
    for (const name of formats) delete format[name];
  }
}

const PATTERN_FORMAT = "toolmint-pattern-";

/**
 * Off Node, nothing can stop the validator's own matching. So a `pattern` becomes a format, which we test, and each of
 * `patternProperties` becomes the list of the input's keys that match it.
 */
function takePatterns(
  schema: JsonSchema.Schema | boolean,
  input: unknown,
  addFormat: (test: (text: string) => boolean) => string,
): void {
  if (typeof schema !== "object") return;
  const { pattern, patternProperties, allOf = [] } = schema;
  if (typeof pattern === "string") {
    delete schema.pattern;
    schema.allOf = [...allOf, { format: addFormat(testOf(pattern)) }];
  }
  if (!patternProperties) return;
  const keys = new Set<string>();
  mapJson(input, String, (key) => {
    keys.add(key);
    return key;
  });
  const listed = Object.entries(patternProperties).map(([source, rule], at) => {
    const names = [...keys].filter(testOf(source)).map(escapeRegExp);
    // The first alternative matches nothing, and keeps two equal lists apart.
    return [`^(?:${[`[]${at}`, ...names].join("|")})$`, rule];
  });
  schema.patternProperties = Object.fromEntries(listed);
}

function testOf(source: string): (text: string) => boolean {
  const compiled = compilePattern(source);
  if (!compiled) throw new SyntaxError(`${source} is not a pattern that JavaScript can run.`);
  const pattern = stoppable(compiled);
  return (text) => pattern.test(text);
}

/** These only say that a part has failed, which has an error of its own. */
const SUMMARIES = new Set(["properties", "patternProperties", "allOf"]);

function describeErrors(errors: JsonSchema.OutputUnit[]): string[] {
  const causes = errors.filter(({ keyword }) => !SUMMARIES.has(keyword));
  const lines = (causes.length > 0 ? causes : errors).map(({ instanceLocation, error }) => {
    const fault = error.includes(PATTERN_FORMAT) ? "String does not match pattern." : error;
    return `${instanceLocation.slice(2).replaceAll("/", ".") || "arguments"}: ${fault}`;
  });
  return [...new Set(lines)];
}
