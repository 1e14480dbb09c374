// Tools whose work is the host's code: those of `defineTool`, and workflows.

import { LRUCache } from "lru-cache";
import { identityOf, instanceId } from "../cache/cache.js";
import type { Answer, Call, Job, TextRecipes, ValidInput } from "../call.js";
import type { ToolDescriptor } from "../descriptor.js";
import { failedUnexpectedly, outcomeUnknown, ToolCallError } from "../failure.js";
import { canAsk, mayJudgeAnew } from "../guards/table.js";
import { getOwn, isObject } from "../json.js";
import { reachable } from "../maps.js";
import { peek } from "../sources.js";
import { isSuccess, recipeOf, renderHandWritten } from "../text/hand-written.js";
import type { AnyTool, Context, ToolFailure, ToolSuccess } from "../types.js";
import { coreOf } from "./core.js";
import { readingCore } from "./guard-reads.js";
import { type CallScope, type ToolCore, withSteps } from "./scope.js";
import { failureFrom, Steps, withWrites } from "./steps.js";
import { toolOf } from "./tool.js";

/** For each cached tool, over all its answers. */
const MAX_RECIPES = 10_000;

interface HandWritten {
  descriptor: ToolDescriptor;
  validate(args: unknown): ValidInput;
  /** The tools that it calls. */
  uses?: readonly AnyTool[] | undefined;
  /** It writes only through its steps, none of which outlives it, and it asks once for them all. */
  isWorkflow?: boolean;
  /** Throws if it lacks what the code needs, before anyone is asked. */
  checkContext?(context: Context): void;
  execute(input: never, call: { context: never; signal: AbortSignal }): unknown;
}

export function handWrittenTool(spec: HandWritten): AnyTool {
  const steps = spec.uses?.map(coreOf);
  const mustAsk = spec.isWorkflow && steps?.some((step) => canAsk(step.descriptor));
  const descriptor = mustAsk ? { ...spec.descriptor, approval: true as const } : spec.descriptor;
  const stepApis = withSteps(steps ?? []).map((step) => step.descriptor.api);
  const called = new Map<string, ToolCore>();
  const recipes = descriptor.cache && new LRUCache<string, TextRecipes>({ maxSize: MAX_RECIPES });
  const reading = readingCore(descriptor);
  const core: ToolCore = {
    descriptor,
    ...reading,
    steps: steps && [...steps, ...(reading.steps ?? [])],
    isWorkflow: spec.isWorkflow,
    rereadsContext: () => descriptor.reads !== undefined,
    called,
    validate: spec.validate,
    prepare(call, { input }, scope): Job {
      spec.checkContext?.(call.context);
      const context = { ...call.context };
      const made = new Steps(call, { ...scope, called }, context, spec.isWorkflow ? (steps ?? []) : undefined);
      const environment = descriptor.cache && environmentOf(core);
      return {
        stepApis,
        recipes,
        isPrivate: () =>
          allSteps(core).some((step) => isGuarded(step.descriptor, scope)) || environmentOf(core) !== environment,
        identity: () => callerIdentity(core, call, input, context, environment),
        perform: () => perform(spec, call, made, input),
        explain: (failure) => withWrites(failure, made.writes),
      };
    },
    render: (answer, input, notices) => renderHandWritten(descriptor, answer, input, notices),
  };
  return toolOf(core);
}

const knownSteps = ({ steps = [], called }: ToolCore) => [...steps, ...(called?.values() ?? [])];

const allSteps = (core: ToolCore) => reachable(knownSteps(core), knownSteps);

/** The variables that its steps take their credentials, addresses and bound values from, as they are now. */
function environmentOf(core: ToolCore): string {
  const names = new Set(allSteps(core).flatMap((step) => step.variables?.() ?? []));
  return JSON.stringify([...names].map((env) => [env, peek({ env }, undefined)]));
}

/** Whether another call's answer would pass over a guard of this step. */
const isGuarded = (tool: ToolDescriptor, { grant, options }: CallScope) =>
  Boolean(options.beforeCall || grant?.constraints.get(tool.name)) || mayJudgeAnew(tool);

/**
 * Code can act as anyone, with a token from a closure, a file or the environment. So an answer belongs to this very
 * tool in this process, and to all that the calls inside it could take a credential from.
 */
async function callerIdentity(core: ToolCore, call: Call, input: object, context: Context, environment: unknown) {
  const { apis = {}, fetch } = call.toolset;
  try {
    const about = { tool: call.name, signal: call.deadline.signal };
    const access = Object.entries(apis).map(async ([api, { baseUrl, dispatcher, credentials } = {}]) => {
      return [api, baseUrl, dispatcher && instanceId(dispatcher), await credentials?.(context, about)];
    });
    const provided = await call.deadline.race(Promise.all(access));
    return identityOf([instanceId(core), fetch && instanceId(fetch), environment, provided, input, context]);
  } catch (error) {
    call.deadline.check();
    call.report(error);
    return undefined;
  }
}

async function perform(spec: HandWritten, call: Call, steps: Steps, input: object): Promise<Answer> {
  const { deadline } = call;
  const { recipes } = steps;
  let returned: unknown;
  try {
    returned = await deadline.race(steps.run((given) => spec.execute(input as never, given as never)));
  } catch (error) {
    if (!deadline.reason) call.report(error);
    await steps.end();
    if (error instanceof ToolCallError) throw failureFrom(error.result.error);
    if (spec.isWorkflow || spec.descriptor.effect === "read") throw deadline.reason ?? failedUnexpectedly();
    throw outcomeUnknown(`The tool ${deadline.reason ? "was stopped" : "failed"} before it finished.`);
  }
  const unseen = await steps.end();
  const answer = isSuccess(returned) ? answerOfResult(returned, recipes) : answerOf(returned);
  // A write that the hook did not wait for has failed, so its success is not true.
  if (unseen) throw failureFrom(unseen.error);
  return recipes?.size ? { ...answer, recipes } : answer;
}

/** Data, unless it has `ok: false` and says whether it is `retryable`. */
function answerOf(returned: unknown): Answer {
  const error = getOwn(returned, "error");
  const told = (isObject(error) ? error : returned) as Partial<ToolFailure["error"]>;
  if (getOwn(returned, "ok") !== false || typeof told.retryable !== "boolean") {
    return { data: returned ?? null, status: 200 };
  }
  const { retryable, kind = kindOf(retryable), status } = told;
  const message = String(told.message ?? (typeof error === "string" ? error : "The tool failed."));
  throw failureFrom({ kind, message, retryable, status });
}

function answerOfResult(result: ToolSuccess, recipes: TextRecipes | undefined): Answer {
  const { data, status, headers, truncated, text, durationMs, display, attachment, fallback } = result;
  const recipe = recipeOf(result, recipes);
  // Of a result from elsewhere, it is not known why it is `truncated`.
  const more = recipe ? recipe.answer.more : truncated ? "This may be only part of the answer." : undefined;
  const rest = { text, durationMs, display, attachment, fallback };
  return { data, status, headers, more, mediaType: attachment?.mediaType, stepResult: rest };
}

export const kindOf = (retryable: boolean | undefined) => (retryable ? "unavailable" : "rejected");
