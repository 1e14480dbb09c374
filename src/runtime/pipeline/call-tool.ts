// What surrounds a call: `onFailure`, tracing, events, the fallback, the run's record and the audit.

import { Call } from "../call.js";
import { outcomeOf, statusOf, ToolCallError } from "../failure.js";
import { readsHistory } from "../guards/table.js";
import { keepRecipe, recipeOf } from "../text/hand-written.js";
import type { CallOptions, ToolFailure, ToolResult } from "../types.js";
import { recordOf, tell } from "./audit.js";
import { execute } from "./execute.js";
import type { CallScope, ToolCore } from "./scope.js";
import { outsideSteps, Steps } from "./steps.js";

/** `core` is absent for a name that the toolset lacks. */
export function callTool(
  scope: CallScope,
  name: string,
  core: ToolCore | undefined,
  args: unknown,
  options: CallOptions | undefined,
): Promise<ToolResult> {
  const around = Steps.current();
  if (around) {
    // The host's callbacks are no part of the tool that makes this call, and what they call is no step of it.
    return outsideSteps(() => callTool({ recipes: around.recipes, ...scope }, name, core, args, options));
  }
  const call = new Call(name, core, options ?? {}, scope);
  const pending = traced(call, scope, core, args);
  if (scope.steps) return scope.steps.track(call, core?.descriptor.effect !== "read", pending);
  const { onFailure = "return" } = scope.options;
  if (onFailure === "return") return pending;
  return pending.then((result) => {
    if (result.ok) return result;
    if (onFailure === "throw") throw new ToolCallError(name, result);
    console.warn(`toolmint: ${JSON.stringify(name)} failed (${result.error.kind}): ${JSON.stringify(result.text)}`);
    return result;
  });
}

/** With no tracer of our own, the caller's trace goes on to the API, if it is well formed. */
function forwarded({ traceparent = "", tracestate = "" }: Record<string, string>): Record<string, string> | undefined {
  if (!/^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/.test(traceparent)) return undefined;
  return /^[ -~]{1,512}$/.test(tracestate) ? { traceparent, tracestate } : { traceparent };
}

function traced(call: Call, scope: CallScope, core: ToolCore | undefined, args: unknown): Promise<ToolResult> {
  const { tracing } = scope.options;
  const { callId, traceContext } = call.options;
  if (!tracing) {
    call.traceHeaders = traceContext ? forwarded(traceContext) : call.parent?.traceHeaders;
    return recorded(call, scope, core, args);
  }

  let pending: Promise<ToolResult> | undefined;
  const proceed = (headers?: Record<string, string>) => {
    call.traceHeaders ??= headers;
    pending ??= recorded(call, scope, core, args);
    return pending;
  };
  // Whatever the tracer does, the call happens once and its result is the one returned.
  const trace = async () =>
    tracing({ tool: call.name, description: core?.descriptor.description, callId, traceContext }, proceed);
  return trace()
    .catch((error) => call.report(error))
    .then(() => proceed());
}

async function recorded(call: Call, scope: CallScope, core: ToolCore | undefined, args: unknown): Promise<ToolResult> {
  scope.activity.begin();
  const letGo = scope.run?.keepAlive(core !== undefined && readsHistory(core.descriptor));
  const position = scope.recorder?.begin(call, core, scope);
  try {
    call.emit({ type: "start" });
    const outcome = await execute(call, scope, core, args);
    let { result } = outcome;
    const fallback = scope.forGuard ? undefined : core?.descriptor.fallback;
    if (call.passedGuards && !result.ok && fallback) result = await fallBack(call, scope, fallback, args, result);
    const saving = scope.run?.record(call, result, !scope.forGuard);
    if (position) scope.recorder?.end(position, scope, { call, core, args, outcome: { ...outcome, result } });
    // The next call may reach another process, which must know of this one by then.
    if (saving) await saving;
    if (scope.options.onAudit) {
      const audit = () => scope.options.onAudit?.(recordOf(call, scope, core, { ...outcome, result }));
      tell(scope, (error) => call.report(error), audit);
    }
    if (scope.options.onEvent) {
      const { ok, durationMs } = result;
      const cached = result.ok && result.cached;
      call.emit({ type: "end", ok, outcome: outcomeOf(result), status: statusOf(result), cached, durationMs });
    }
    return result;
  } finally {
    letGo?.();
    scope.activity.end();
  }
}

/** The fallback is a call of its own, with its own guards and deadline. It has no fallback in turn. */
async function fallBack(
  call: Call,
  scope: CallScope,
  name: string,
  args: unknown,
  failed: ToolFailure,
): Promise<ToolResult> {
  const core = scope.tools.get(name);
  const isOutage = failed.error.retryable && failed.error.kind !== "rate_limited";
  if (!isOutage || core?.descriptor.effect !== "read" || call.fallbackFor) return failed;
  call.emit({ type: "fallback", to: name });
  const result = await traced(new Call(name, core, call.options, scope, call), scope, core, args);
  const durationMs = call.elapsedMs;
  if (result.ok) {
    const whole = { ...result, durationMs };
    if (scope.recipes) keepRecipe(scope.recipes, whole, recipeOf(result, scope.recipes));
    return whole;
  }
  return { ...(result.error.kind === "cancelled" ? result : failed), durationMs };
}
