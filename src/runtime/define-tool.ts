// Hand-written tools, which take the same path as generated ones.

import type { z } from "zod";
import type { InputJsonSchema, ToolDescriptor } from "./descriptor.js";
import { durationMs, LONGEST_MS } from "./duration.js";
import { CallFailure, failedResult } from "./failure.js";
import { createValidator } from "./input/validate.js";
import { closed, jsonSchemaOf } from "./input/zod.js";
import { handWrittenTool, kindOf } from "./pipeline/hand-written.js";
import { checkRules, checkSpec, type DataIn, type Duration, type ToolSpec } from "./tool-spec.js";
import type { AnyTool, Context, ErrorKind, Tool, ToolFailure } from "./types.js";

/** A failure for `execute` to return. Its message is shown to the model. */
export function toolFailure(message: string, options: { retryable?: boolean; kind?: ErrorKind } = {}): ToolFailure {
  return failedResult(new CallFailure(options.kind ?? kindOf(options.retryable), message), 0);
}

export function defineTool<
  const Name extends string,
  Schema extends z.ZodType,
  Returned,
  Ctx extends object = Context,
  const Api extends string = never,
  Used extends AnyTool = never,
>(
  spec: ToolSpec<Name, Schema, Returned, Ctx, Api, Used>,
): Tool<Name, z.input<Schema>, DataIn<Returned>, Ctx, NoInfer<Api | NonNullable<Used["apis"]>[number]>> {
  checkSpec(spec);
  const { name, effect = spec.cache ? "read" : "write" } = spec;
  if (!/^[A-Za-z_][\w-]{0,63}$/.test(name))
    throw new TypeError(`${name} is not a tool name: use up to 64 letters, digits, _ and -.`);
  if (spec.cache && effect !== "read") throw new TypeError(`${name} cannot have a cache: only reads are cached.`);
  if (spec.fallback && effect !== "read")
    throw new TypeError(`${name} cannot have a fallback: only reads do. If it changes nothing, set effect: "read".`);
  const schema = closed(spec.input);
  const { $schema: _, ...inputSchema } = jsonSchemaOf(schema);
  if (inputSchema.type !== "object") throw new TypeError(`The input of ${name} must be a zod object.`);

  const { approvalMessage: message, uses } = spec;
  const descriptor = {
    ...spec,
    input: undefined,
    uses: undefined,
    effect,
    api: spec.api ?? "",
    inputSchema: { properties: {}, ...inputSchema } as InputJsonSchema,
    approval: (spec.approval ?? effect === "destructive") || undefined,
    approvalMessage:
      typeof message === "function"
        ? { source: String(message), render: ({ input }: { input: never }) => message(input) }
        : message,
    timeout: millisecondsOf(spec.timeout ?? "10s"),
    cache: spec.cache && { ...spec.cache, ttl: millisecondsOf(spec.cache.ttl) },
  } as ToolDescriptor;
  checkRules(descriptor);
  const execute = (input: never, call: { context: never; signal: AbortSignal }) => spec.execute(input, call);
  return handWrittenTool({ descriptor, validate: createValidator(schema), uses, execute }) as never;
}

function millisecondsOf(duration: Duration): number {
  const ms = typeof duration === "number" ? duration : durationMs(duration);
  if (!(ms >= 1 && ms <= LONGEST_MS)) throw new TypeError(`${duration} is not a duration such as 500ms, 10s or 5m.`);
  return ms;
}
