// What surrounds a call: `onFailure`, tracing, events, the fallback and the run's record.

import { Call } from "../call.js";
import { ToolCallError } from "../failure.js";
import type { CallOptions, ToolFailure, ToolResult } from "../types.js";
import { execute } from "./execute.js";
import type { Scope, ToolCore } from "./scope.js";

/** `core` is absent for a name that the toolset lacks. */
export function callTool(
  scope: Scope,
  name: string,
  core: ToolCore | undefined,
  args: unknown,
  options: CallOptions | undefined,
): Promise<ToolResult> {
  const pending = traced(new Call(name, core?.descriptor.timeout ?? 1000, options ?? {}, scope), scope, core, args);
  const { onFailure = "return" } = scope.options;
  if (onFailure === "return" || scope.parent) return pending;
  return pending.then((result) => {
    if (result.ok) return result;
    if (onFailure === "throw") throw new ToolCallError(name, result);
    console.warn(`toolmint: ${JSON.stringify(name)} failed (${result.error.kind}): ${JSON.stringify(result.text)}`);
    return result;
  });
}

function traced(call: Call, scope: Scope, core: ToolCore | undefined, args: unknown): Promise<ToolResult> {
  const { tracing } = scope.options;
  if (!tracing) return recorded(call, scope, core, args);

  let pending: Promise<ToolResult> | undefined;
  const proceed = (headers?: Record<string, string>) => {
    call.traceHeaders ??= headers;
    pending ??= recorded(call, scope, core, args);
    return pending;
  };
  const { callId, traceContext } = call.options;
  // Whatever the tracer does, the call happens once and its result is the one returned.
  const trace = async () =>
    tracing({ tool: call.name, description: core?.descriptor.description, callId, traceContext }, proceed);
  return trace()
    .catch((error) => call.report(error))
    .then(() => proceed());
}

async function recorded(call: Call, scope: Scope, core: ToolCore | undefined, args: unknown): Promise<ToolResult> {
  call.emit({ type: "start" });
  let result = await execute(call, scope, core, args);
  const fallback = core?.descriptor.fallback;
  if (call.passedGuards && !result.ok && fallback) result = await fallBack(call, scope, fallback, args, result);
  scope.run?.record(call, result);
  if (scope.options.onEvent) {
    const { ok, durationMs } = result;
    const { status } = result.ok ? result : result.error;
    const outcome = result.ok ? "ok" : result.error.kind;
    call.emit({ type: "end", ok, outcome, status, cached: result.ok && result.cached, durationMs });
  }
  return result;
}

/** The fallback is a call of its own, with its own guards and deadline. It has no fallback in turn. */
async function fallBack(
  call: Call,
  scope: Scope,
  name: string,
  args: unknown,
  failed: ToolFailure,
): Promise<ToolResult> {
  const core = scope.tools.get(name);
  const isOutage = failed.error.kind === "unavailable" || failed.error.kind === "timeout";
  if (!isOutage || core?.descriptor.effect !== "read" || call.fallbackFor) return failed;
  call.emit({ type: "fallback", to: name });
  const second = new Call(name, core.descriptor.timeout, call.options, scope);
  second.fallbackFor = call.name;
  const result = await traced(second, scope, core, args);
  const durationMs = call.elapsedMs;
  if (result.ok) return { ...result, durationMs, fallback: name };
  return { ...(result.error.kind === "cancelled" ? result : failed), durationMs };
}
