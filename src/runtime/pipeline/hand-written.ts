// Tools whose work is the host's code: those of `defineTool`, and workflows.

import type { CachedJob } from "../cache/cache.js";
import { identityOf, instanceId } from "../cache/keys.js";
import type { Answer, Call, ValidInput } from "../call.js";
import type { ToolDescriptor } from "../descriptor.js";
import { CallFailure, failedUnexpectedly, outcomeUnknown, ToolCallError } from "../failure.js";
import { canAsk } from "../guards/approval.js";
import { needsRun } from "../guards/guards.js";
import { asJson, getOwn, isObject } from "../json.js";
import { createTextRenderer, type TextRenderer } from "../text/success.js";
import type { AnyTool, Context, ToolFailure, ToolSuccess } from "../types.js";
import { coreOf } from "./core.js";
import { cutAnswers } from "./execute.js";
import { type Scope, type ToolCore, withSteps } from "./scope.js";
import { innerScopes, toolOf } from "./tool.js";

interface HandWritten {
  descriptor: ToolDescriptor;
  validate(args: unknown): ValidInput;
  /** The tools that it calls. */
  uses?: readonly AnyTool[] | undefined;
  /** It writes only through its steps, none of which outlives it, and it asks once for them all. */
  isWorkflow?: boolean;
  execute(input: never, call: { context: never; signal: AbortSignal }): unknown;
}

export function handWrittenTool(spec: HandWritten): AnyTool {
  const steps = spec.uses?.map(coreOf);
  const mustAsk = spec.isWorkflow && steps?.some((step) => canAsk(step.descriptor));
  const descriptor = mustAsk ? { ...spec.descriptor, approval: true as const } : spec.descriptor;
  const stepApis = withSteps(steps ?? []).map((step) => step.descriptor.api);
  const called = new Map<string, ToolCore>();
  let render: TextRenderer | undefined;
  const core: ToolCore = {
    descriptor,
    steps,
    called,
    validate: spec.validate,
    prepare(call, { input }, scope): CachedJob {
      const context = { ...call.context };
      if (spec.isWorkflow) call.uses = steps ?? [];
      return {
        stepApis,
        hasGuardedSteps: () =>
          withSteps(knownSteps(core), knownSteps).some((step) => isGuarded(step.descriptor, scope)),
        identity: () => callerIdentity(core, call, input, context),
        perform: () => perform(spec, call, { ...scope, parent: call, called }, input, context),
      };
    },
    render(answer, ...rest) {
      render ??= createTextRenderer(descriptor);
      return render(descriptor.text ? answer : { ...answer, data: asJson(answer.data) }, ...rest);
    },
  };
  return toolOf(core);
}

const knownSteps = ({ steps = [], called }: ToolCore) => [...steps, ...(called?.values() ?? [])];

const isGuarded = (tool: ToolDescriptor, { grant }: Scope) =>
  canAsk(tool) || needsRun(tool) || grant?.constraints.get(tool.name) !== undefined;

/**
 * Code can act as anyone, with a token from a closure, a file or the environment. So an answer belongs to this very
 * tool in this process, and to all that the calls inside it could take a credential from.
 */
async function callerIdentity(core: ToolCore, call: Call, input: object, context: Context) {
  const { apis = {}, fetch } = call.toolset;
  try {
    const about = { tool: call.name, signal: call.deadline.signal };
    const access = Object.entries(apis).map(async ([api, { baseUrl, dispatcher, credentials } = {}]) => {
      return [api, baseUrl, dispatcher && instanceId(dispatcher), await credentials?.(context, about)];
    });
    const provided = await call.deadline.race(Promise.all(access));
    const environment = Object.entries(globalThis.process?.env ?? {}).join("\0");
    return identityOf([instanceId(core), fetch && instanceId(fetch), environment, provided, input, context]);
  } catch (error) {
    call.deadline.check();
    call.report(error);
    return undefined;
  }
}

async function perform(spec: HandWritten, call: Call, inner: Scope, input: object, context: Context): Promise<Answer> {
  const { deadline } = call;
  const { signal } = deadline;
  innerScopes.set(signal, inner).set(context, inner);
  let returned: unknown;
  try {
    returned = await deadline.race(spec.execute(input as never, { context: context as never, signal }));
  } catch (error) {
    if (!deadline.reason) call.report(error);
    if (spec.isWorkflow) await endSteps(call);
    if (error instanceof ToolCallError) throw failureOf(error.result.error);
    if (spec.isWorkflow || spec.descriptor.effect === "read") throw deadline.reason ?? failedUnexpectedly();
    throw outcomeUnknown(`The tool ${deadline.reason ? "was stopped" : "failed"} before it finished.`);
  }
  const unseen = spec.isWorkflow ? await endSteps(call) : undefined;
  const answer = answerOf(returned);
  // A write that the hook did not wait for has failed, so its success is not true.
  if (unseen) throw failureOf(unseen.error);
  return answer;
}

/** Cancels the reads that are still in flight, and waits for the writes. Gives the first of those that failed. */
async function endSteps(call: Call): Promise<ToolFailure | undefined> {
  call.takesSteps = false;
  const running = [...(call.steps ?? [])].filter(({ result }) => !result);
  for (const step of running) if (!step.isWrite) step.call.deadline.cancel();
  // They follow this call's signal, so they end with its deadline.
  const results = await Promise.all(running.filter(({ isWrite }) => isWrite).map(({ pending }) => pending));
  return results.find((result) => !result.ok);
}

/** Data, unless it is another tool's success, or has `ok: false` and says whether it is `retryable`. */
function answerOf(returned: unknown): Answer {
  const ok = getOwn(returned, "ok");
  if (ok === true && ["text", "durationMs", "cached"].every((key) => getOwn(returned, key) !== undefined)) {
    return handedOn(returned as ToolSuccess);
  }
  const error = getOwn(returned, "error");
  const told = (isObject(error) ? error : returned) as Partial<ToolFailure["error"]>;
  if (ok !== false || typeof told.retryable !== "boolean") return { data: returned ?? null, status: 200 };
  const message = told.message ?? (typeof error === "string" ? error : "The tool failed.");
  throw new CallFailure(told.kind ?? kindOf(told.retryable), message, told.status);
}

const failureOf = ({ kind, message, status }: ToolFailure["error"]) => new CallFailure(kind, message, status);

/** The text is written anew, since the data may have been changed. All else that the result says is kept. */
function handedOn(result: ToolSuccess): Answer {
  const { data, status, headers, truncated, display, attachment, fallback } = result;
  // Of a copy, it is not known why it is `truncated`.
  const { more } = cutAnswers.get(result) ?? { more: truncated ? "This may be only part of the answer." : undefined };
  return { data, status, headers, more, mediaType: attachment?.mediaType, handedOn: { display, attachment, fallback } };
}

export const kindOf = (retryable: boolean | undefined) => (retryable ? "unavailable" : "rejected");
