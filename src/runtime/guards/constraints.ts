// A run's own rules for a tool's arguments.
import type { z } from "zod";
import type { ValidInput } from "../call.js";
import { denied } from "../failure.js";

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

async function jsonSchemaProblems(schema: object, { input, wireInput }: ValidInput): Promise<string[]> {
  const { Validator } = await import("@cfworker/json-schema");
  // The validator marks the schema that it is given, which may be frozen.
  const validator = new Validator(structuredClone(schema), "2020-12", false);
  const asJson = (value: unknown) =>
    JSON.parse(JSON.stringify(value, (_, part) => (typeof part === "bigint" ? Number(part) : part)));
  // A bound ignores strings, so an int64 sent as digits is judged as a number too.
  const pastBounds = validator.validate(asJson(wireInput)).errors.filter(({ keyword }) => NUMERIC.has(keyword));
  const errors = [...validator.validate(asJson(input)).errors, ...pastBounds];
  const causes = errors.filter(({ keyword }) => keyword !== "properties");
  const lines = (causes.length > 0 ? causes : errors).map(
    ({ instanceLocation, error }) => `${instanceLocation.slice(2).replaceAll("/", ".") || "arguments"}: ${error}`,
  );
  return [...new Set(lines)];
}
