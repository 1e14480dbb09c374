// Hand-written tools, which take the same path as generated ones.

import type { z } from "zod";
import { identityOf } from "./cache/keys.js";
import type { Answer, Call } from "./call.js";
import type { CommonSettings, Effect, InputJsonSchema, ToolDescriptor } from "./descriptor.js";
import { durationMs, LONGEST_MS } from "./duration.js";
import { CallFailure, failedResult, failedUnexpectedly, outcomeUnknown, ToolCallError } from "./failure.js";
import { createValidator } from "./input/validate.js";
import { closed } from "./input/zod.js";
import { getOwn, isObject } from "./json.js";
import type { Scope, ToolCore } from "./pipeline/scope.js";
import { innerScopes, toolOf } from "./pipeline/tool.js";
import { createTextRenderer } from "./text/success.js";
import type { Context, ErrorKind, Tool, ToolFailure, ToolSuccess } from "./types.js";

/** A number of milliseconds, or text such as `10s`. */
export type Duration = number | `${number}${"ms" | "s" | "m" | "h"}`;

/** What `execute` gives, less its failures, and with a composed tool's success unwrapped. */
type DataIn<Returned> = Returned extends
  | { ok: false; retryable: boolean }
  | { ok: false; error: { retryable: boolean } }
  ? never
  : Returned extends ToolSuccess<infer Data>
    ? Data
    : Returned;

export interface ToolSpec<Name extends string, Schema extends z.ZodType, Returned, Ctx extends object>
  extends Omit<CommonSettings, "api" | "effect" | "approval" | "approvalMessage" | "timeout"> {
  name: Name;
  input: Schema;
  execute(input: z.output<Schema>, call: { context: Ctx; signal: AbortSignal }): Returned | Promise<Returned>;
  /** Default: `write`, or `read` with `cache`. */
  effect?: Effect;
  approval?: boolean | CommonSettings["approval"];
  timeout?: Duration;
  /** The API whose cache this tool shares and, as a write, clears. */
  api?: string;
  cache?: { ttl: Duration; when?: "nonEmpty" | ((input: z.output<Schema>, data: DataIn<Returned>) => boolean) };
  text?: (input: z.output<Schema>, data: DataIn<Returned>) => string;
}

/** A failure for `execute` to return. Its message is shown to the model. */
export function toolFailure(message: string, options: { retryable?: boolean; kind?: ErrorKind } = {}): ToolFailure {
  return failedResult(new CallFailure(options.kind ?? kindOf(options.retryable), message), 0);
}

export function defineTool<const Name extends string, Schema extends z.ZodType, Returned, Ctx extends object = Context>(
  spec: ToolSpec<Name, Schema, Returned, Ctx>,
): Tool<Name, z.input<Schema>, DataIn<Returned>, Ctx> {
  const { name, effect = spec.cache ? "read" : "write" } = spec;
  if (!/^[A-Za-z_][\w-]{0,63}$/.test(name))
    throw new TypeError(`${name} is not a tool name: use up to 64 letters, digits, _ and -.`);
  if (spec.cache && effect !== "read") throw new TypeError(`${name} cannot have a cache: only reads are cached.`);
  const schema = closed(spec.input);
  const { $schema: _, ...inputSchema } = schema.toJSONSchema({ io: "input", unrepresentable: "any" });
  if (inputSchema.type !== "object") throw new TypeError(`The input of ${name} must be a zod object.`);

  const descriptor = {
    ...spec,
    input: undefined,
    effect,
    api: spec.api ?? "",
    inputSchema: { properties: {}, ...inputSchema } as InputJsonSchema,
    approval: (spec.approval ?? effect === "destructive") || undefined,
    timeout: millisecondsOf(spec.timeout ?? "10s"),
    cache: spec.cache && { ...spec.cache, ttl: millisecondsOf(spec.cache.ttl) },
  } as ToolDescriptor;
  const render = createTextRenderer(descriptor);
  const core: ToolCore = {
    descriptor,
    validate: createValidator(schema),
    prepare(call, { input }, scope) {
      const context = { ...call.context };
      return {
        identity: () => identityOf([input, context]),
        perform: () =>
          runHandWritten(call, scope, effect, context, (signal) =>
            spec.execute(input as never, { context: context as Ctx, signal }),
          ),
      };
    },
    render: (answer, ...rest) => render(spec.text ? answer : { ...answer, data: asJson(answer.data) }, ...rest),
  };
  return toolOf(core) as never;
}

async function runHandWritten(
  call: Call,
  scope: Scope,
  effect: Effect,
  context: Context,
  start: (signal: AbortSignal) => unknown,
): Promise<Answer> {
  const { deadline } = call;
  const { signal } = deadline;
  const inner = { ...scope, parent: call };
  innerScopes.set(signal, inner).set(context, inner);
  let returned: unknown;
  try {
    returned = await deadline.race(start(signal));
  } catch (error) {
    if (!deadline.reason) call.report(error);
    if (error instanceof ToolCallError) returned = error.result;
    else if (effect !== "read")
      throw outcomeUnknown(`The tool ${deadline.reason ? "was stopped" : "failed"} before it finished.`);
    else throw deadline.reason ?? failedUnexpectedly();
  }

  return answerOf(returned);
}

/** Data, unless it is another tool's success, or has `ok: false` and says whether it is `retryable`. */
function answerOf(returned: unknown): Answer {
  const ok = getOwn(returned, "ok");
  if (ok === true && ["text", "durationMs", "cached"].every((key) => getOwn(returned, key) !== undefined)) {
    const { data, status } = returned as ToolSuccess;
    return { data, status };
  }
  const error = getOwn(returned, "error");
  const told = (isObject(error) ? error : returned) as Partial<ToolFailure["error"]>;
  if (ok !== false || typeof told.retryable !== "boolean") return { data: returned ?? null, status: 200 };
  const message = told.message ?? (typeof error === "string" ? error : "The tool failed.");
  throw new CallFailure(told.kind ?? kindOf(told.retryable), message, told.status);
}

const kindOf = (retryable: boolean | undefined) => (retryable ? "unavailable" : "rejected");

/** The default text is written from JSON, in which a date or a map would otherwise look empty. */
function asJson(data: unknown): unknown {
  if (data instanceof Uint8Array) return data;
  const json = JSON.stringify(data, (_, part) => {
    if (part instanceof Map) return Object.fromEntries(part);
    if (part instanceof Set) return [...part];
    return typeof part === "bigint" ? String(part) : part;
  });
  return JSON.parse(json ?? "null");
}

function millisecondsOf(duration: Duration): number {
  const ms = typeof duration === "number" ? duration : durationMs(duration);
  if (!(ms >= 1 && ms <= LONGEST_MS)) throw new TypeError(`${duration} is not a duration such as 500ms, 10s or 5m.`);
  return ms;
}
