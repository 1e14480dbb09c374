// The path of every call.
import type { Answer, Call } from "../call.js";
import { CallFailure, denied, failedResult, failedUnexpectedly, succeededUnread } from "../failure.js";
import { needsRun, passGuards } from "../guards/guards.js";
import type { ToolResult, ToolSuccess } from "../types.js";
import { isAllowed, type Scope, type ToolCore } from "./scope.js";

const MAX_NAMES_LISTED = 30;

/** It never rejects. `core` is absent for a name that the toolset lacks. */
export async function execute(
  call: Call,
  scope: Scope,
  core: ToolCore | undefined,
  args: unknown,
): Promise<ToolResult> {
  const { run, cache } = scope;
  try {
    call.deadline.check();
    if (!core || !isAllowed(scope, call.name)) throw unknownTool(scope, call.name);
    const tool = core.descriptor;
    if (!run && needsRun(tool)) throw outsideRun(call.name);

    const valid = core.validate(args);
    call.input = valid.input;
    const job = core.prepare(call, valid, scope);
    await passGuards({ call, tool, valid, run });
    call.passedGuards = true;

    if (tool.effect !== "read") return writeResult(call, core, await cache.write(call, tool, job));
    return successResult(call, core, await (tool.cache ? cache.read(call, tool, job) : job.perform()));
  } catch (error) {
    const cause = failureOf(call, error);
    const secrets = call.secrets ?? core?.secretsOf?.(call, scope);
    return failedResult({ ...cause, message: secrets?.mask(cause.message) ?? cause.message }, call.elapsedMs);
  } finally {
    call.deadline.end();
  }
}

function successResult(call: Call, core: ToolCore, answer: Answer): ToolSuccess {
  const { data, status, headers, more } = answer;
  const { fallbackFor, name } = call;
  const origin = fallbackFor && `${fallbackFor} was unavailable, so this answer comes from its fallback, ${name}.`;
  const { text, truncated, display } = core.render(answer, call.input, [origin, more]);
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

function unknownTool({ tools, run }: Scope, name: string): CallFailure {
  const known = [...tools.keys()].filter((other) => run?.allows(other) ?? true);
  const advice =
    known.length > 0 && known.length <= MAX_NAMES_LISTED ? `: ${known.join(", ")}` : " that you were given";
  return denied(`No tool named ${JSON.stringify(name.slice(0, 80))} is available. Use one of the tools${advice}.`);
}

const outsideRun = (name: string) =>
  denied(`${name} works only inside a run, and the host started none. Tell the user that it is unavailable.`);
