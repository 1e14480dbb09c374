// The path of every call.
import type { Answer, Call } from "../call.js";
import { CallFailure, denied, failedResult, failedUnexpectedly, succeededUnread } from "../failure.js";
import { passGuards } from "../guards/guards.js";
import type { ToolResult, ToolSuccess } from "../types.js";
import { coreNeedsRun, isAllowed, type Scope, type ToolCore } from "./scope.js";
import { withWrites } from "./writes.js";

const MAX_NAMES_LISTED = 30;

/** Why each `truncated` result is so, for a hand-written tool that returns it. */
export const cutAnswers = new WeakMap<ToolSuccess, Pick<Answer, "more">>();

/** It never rejects. `core` is absent for a name that the toolset lacks. */
export async function execute(
  call: Call,
  scope: Scope,
  core: ToolCore | undefined,
  args: unknown,
): Promise<ToolResult> {
  const { grant, run, cache, activity } = scope;
  try {
    call.deadline.check();
    // A call that began before `close` may finish, with its steps.
    if (call.parent ? activity.isClosed : activity.isClosing) throw shutDown();
    if (call.parent?.takesSteps === false) throw tooLate(call.parent);
    call.guard = "allow";
    if (!core || !isAllowed(scope, call.name)) throw unknownTool(scope, call.name);
    if (call.parent?.uses?.includes(core) === false && !call.fallbackFor) throw notUsed(call, call.parent);
    scope.called?.set(call.name, core);
    const tool = core.descriptor;
    call.guard = "run";
    if (!run && coreNeedsRun(core)) throw outsideRun(call.name);

    call.guard = "input";
    const valid = core.validate(args);
    call.input = valid.input;
    const job = core.prepare(call, valid, scope);
    await passGuards({ call, tool, valid, context: call.context, grant, run, waitForPerson: activity.waitForPerson });
    call.guard = undefined;
    call.passedGuards = true;

    if (tool.effect !== "read") return writeResult(call, core, await cache.write(call, tool, job));
    return successResult(call, core, await (tool.cache ? cache.read(call, tool, job) : job.perform()));
  } catch (error) {
    const cause = withWrites(call, failureOf(call, error));
    const secrets = call.secrets ?? core?.secretsOf?.(call, scope);
    return failedResult({ ...cause, message: secrets?.mask(cause.message) ?? cause.message }, call.elapsedMs);
  } finally {
    call.deadline.end();
  }
}

function successResult(call: Call, core: ToolCore, answer: Answer): ToolSuccess {
  const { data, status, headers, more, handedOn } = answer;
  const fallback = call.fallbackFor ? call.name : handedOn?.fallback;
  const missed = call.fallbackFor?.name ?? "A step";
  const origin = fallback && `${missed} was unavailable, so this answer comes from its fallback, ${fallback}.`;
  const shown = core.render(answer, call.input, [origin, more]);
  const { text, truncated, display = handedOn?.display, attachment = handedOn?.attachment } = shown;
  const result: ToolSuccess = {
    ok: true,
    data,
    // The data is masked already, but a template or hook can write more than data.
    text: call.secrets?.mask(text) ?? text,
    status,
    cached: call.cached,
    truncated: truncated || more !== undefined,
    durationMs: call.elapsedMs,
  };
  if (headers) result.headers = headers;
  if (display) result.display = display;
  if (attachment) result.attachment = attachment;
  if (fallback) result.fallback = fallback;
  if (result.truncated) cutAnswers.set(result, { more });
  return result;
}

/** Whatever goes wrong with the text, the write has happened. */
function writeResult(call: Call, core: ToolCore, answer: Answer): ToolSuccess {
  try {
    return successResult(call, core, answer);
  } catch (error) {
    if (!(error instanceof CallFailure)) call.report(error);
    throw succeededUnread(answer.status);
  }
}

function failureOf(call: Call, error: unknown): CallFailure {
  if (error instanceof CallFailure) return error;
  call.report(error);
  return call.input
    ? failedUnexpectedly()
    : new CallFailure("invalid_input", "The arguments could not be checked. If they were plain JSON, tell the user.");
}

function unknownTool({ visible, grant }: Scope, name: string): CallFailure {
  const known = [...visible.keys()].filter((other) => grant?.allows(other) ?? true);
  const advice =
    known.length > 0 && known.length <= MAX_NAMES_LISTED ? `: ${known.join(", ")}` : " that you were given";
  return denied(`No tool named ${JSON.stringify(name.slice(0, 80))} is available. Use one of the tools${advice}.`);
}

const notUsed = (step: Call, workflow: Call) =>
  denied(`${workflow.name} may not call ${step.name}, which is not in its uses. Tell the user.`);

const outsideRun = (name: string) =>
  denied(`${name} works only inside a run, and the host started none. Tell the user that it is unavailable.`);

const tooLate = (parent: Call) => new CallFailure("cancelled", `${parent.name} has ended, so this step was not made.`);

const shutDown = () => new CallFailure("unavailable", "The tools have been shut down. Nothing was sent.");
