// The path of every call.
import type { Answer, Call, Job } from "../call.js";
import { CallFailure, denied, failedResult, failedUnexpectedly, succeededUnread } from "../failure.js";
import { passGuards } from "../guards/guards.js";
import type { Secrets } from "../secrets.js";
import { shownFailure } from "../text/failure.js";
import { keepRecipe, renderHandWritten, withinBudget } from "../text/hand-written.js";
import type { GuardName, ToolResult, ToolSuccess } from "../types.js";
import { type CallScope, coreNeedsRun, isAllowed, readsOf, type ToolCore } from "./scope.js";

const MAX_NAMES_LISTED = 30;

/** A call's result, and what its audit record needs beside. */
export interface Outcome {
  result: ToolResult;
  secrets: Secrets | undefined;
  /** The guard that had the call when it failed, if one did. */
  stoppedAt?: GuardName | undefined;
  /** The API has more rows than the result. */
  isPartial?: boolean;
}

/** It never rejects. `core` is absent for a name that the toolset lacks. */
export async function execute(
  call: Call,
  scope: CallScope,
  core: ToolCore | undefined,
  args: unknown,
): Promise<Outcome> {
  const { grant, run, cache, activity } = scope;
  let job: Job | undefined;
  let guard: GuardName | undefined = "allow";
  try {
    call.deadline.check();
    // A call that began before `close` may finish, with its steps.
    if (call.parent ? activity.isClosed : activity.isClosing) throw shutDown();
    if (!core || !isAllowed(scope, call.name)) throw unknownTool(scope, call.name);
    if (scope.refusal) throw scope.refusal;
    scope.called?.set(call.name, core);
    const tool = core.descriptor;
    guard = "run";
    if (!run && coreNeedsRun(core)) throw outsideRun(call.name);

    guard = "input";
    const valid = core.validate(args);
    call.input = valid.input;
    job = core.prepare(call, valid, scope);
    const proposal = {
      tool,
      valid,
      context: call.context,
      grant,
      run,
      now: scope.now,
      openReads: readsOf(core, scope),
    };
    call.guardResult = await passGuards(proposal, call, activity.waitForPerson);
    const { refusal } = call.guardResult;
    guard = refusal?.guard;
    if (refusal) throw refusal.cause;

    const isWrite = tool.effect !== "read";
    let answer: Answer;
    if (isWrite) answer = await cache.write(call, tool, job);
    else answer = await (scope.forGuard ? job.perform() : cache.read(call, tool, job));
    const secrets = job.secrets?.();
    try {
      const result = successResult(call, scope, core, answer, secrets);
      return { result, secrets, isPartial: answer.more !== undefined };
    } catch (error) {
      if (!isWrite) throw error;
      // Whatever goes wrong with the text, the write has happened.
      if (!(error instanceof CallFailure)) call.report(error);
      throw succeededUnread(answer.status);
    }
  } catch (error) {
    const cause = failureOf(call, error);
    const secrets = job?.secrets?.() ?? core?.secretsOf?.(call, scope);
    const failure = shownFailure(job?.explain?.(cause) ?? cause, secrets, core?.descriptor.maxChars);
    return { result: failedResult(failure, call.elapsedMs), secrets, stoppedAt: guard };
  } finally {
    call.guardResult?.endTurn?.();
    call.deadline.end();
  }
}

function successResult(call: Call, scope: CallScope, core: ToolCore, answer: Answer, secrets?: Secrets): ToolSuccess {
  const { data, status, headers, more, stepResult } = answer;
  const fallback = call.fallbackFor ? call.name : stepResult?.fallback;
  const missed = call.fallbackFor?.name ?? "A step";
  const source = fallback && `${missed} was unavailable, so this answer comes from its fallback, ${fallback}.`;
  const notices = [source, more];
  // A fallback answers in its primary's place, and so within that tool's budget too.
  const primary = call.fallbackFor && scope.tools.get(call.fallbackFor.name)?.descriptor;
  const tool = primary ? withinBudget(core.descriptor, primary.maxChars) : core.descriptor;
  const shown = primary
    ? renderHandWritten(tool, answer, call.input, notices)
    : core.render(answer, call.input, notices);
  const { text, truncated, display = stepResult?.display, attachment = stepResult?.attachment } = shown;
  const result: ToolSuccess = {
    ok: true,
    data,
    // The data is masked already, but a template or hook can write more than data.
    text: secrets?.mask(text) ?? text,
    status,
    cached: answer.cached ?? false,
    truncated: truncated || more !== undefined,
    durationMs: call.elapsedMs,
  };
  if (headers) result.headers = headers;
  if (display) result.display = display;
  if (attachment) result.attachment = attachment;
  if (fallback) result.fallback = fallback;
  if (scope.recipes) {
    const { data: _, ...rest } = answer;
    keepRecipe(scope.recipes, result, { tool, input: call.input, notices, secrets, answer: rest });
  }
  return result;
}

function failureOf(call: Call, error: unknown): CallFailure {
  if (error instanceof CallFailure) return error;
  call.report(error);
  return call.input
    ? failedUnexpectedly()
    : new CallFailure("invalid_input", "The arguments could not be checked. If they were plain JSON, tell the user.");
}

function unknownTool({ visible, grant }: CallScope, name: string): CallFailure {
  const known = [...visible.keys()].filter((other) => grant?.allows(other) ?? true);
  const advice =
    known.length > 0 && known.length <= MAX_NAMES_LISTED ? `: ${known.join(", ")}` : " that you were given";
  return denied(`No tool named ${JSON.stringify(name.slice(0, 80))} is available. Use one of the tools${advice}.`);
}

const outsideRun = (name: string) =>
  denied(`${name} works only inside a run, and the host started none. Tell the user that it is unavailable.`);

const shutDown = () => new CallFailure("unavailable", "The tools have been shut down. Nothing was sent.");
