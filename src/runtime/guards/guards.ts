// What a call must pass before anything is sent. A guard that fails denies.
import type { Call, Input, ValidInput } from "../call.js";
import { meets } from "../constraints.js";
import type { FieldPath, ScalarConstraints, ToolDescriptor } from "../descriptor.js";
import { CallFailure, denied } from "../failure.js";
import { deepFreeze } from "../json.js";
import type { GuardRequest } from "../types.js";
import type { RunState } from "./run.js";

interface GuardedCall {
  call: Call;
  tool: ToolDescriptor;
  valid: ValidInput;
  run: RunState | undefined;
}

/** It throws to refuse, and gives nothing to wait for where it does not apply. */
type Guard = (guarded: GuardedCall) => unknown;

/** In order. The first refusal ends the call. */
const GUARDS: Guard[] = [
  (guarded) => guarded.tool.validate && validateHook(guarded),
  ({ run, tool, valid }) => run?.checkHistory(tool, valid.input),
  ({ run, tool, valid, call }) => {
    const checking = run?.checkConstraints(tool, valid);
    return checking && call.deadline.race(checking);
  },
  (guarded) => guarded.call.toolset.beforeCall && beforeCall(guarded),
  (guarded) => needsApproval(guarded.tool, guarded.valid.input) && approval(guarded),
];

export async function passGuards(guarded: GuardedCall): Promise<void> {
  for (const guard of GUARDS) {
    const pending = guard(guarded);
    if (pending) await pending;
  }
  guarded.call.deadline.check();
  guarded.run?.count(guarded.tool);
}

export function needsRun(tool: ToolDescriptor): boolean {
  return Boolean(tool.requires?.length || tool.from?.length) || tool.maxCalls !== undefined;
}

const guardFailed = () => denied("A check on this call failed, so it was not made. Tell the user.");

function requestOf({ call, valid, run }: GuardedCall): GuardRequest {
  return Object.freeze({ tool: call.name, input: deepFreeze(valid.input), context: call.context, run: run?.handle });
}

async function validateHook(guarded: GuardedCall): Promise<void> {
  const { call, tool } = guarded;
  const problem = await call.askHost(() => tool.validate?.(requestOf(guarded).input, call.context), guardFailed);
  if (typeof problem === "string") throw new CallFailure("invalid_input", problem || "The arguments are not valid.");
  if (problem != null && problem !== true) throw guardFailed();
}

async function beforeCall(guarded: GuardedCall): Promise<void> {
  const { call } = guarded;
  const verdict = await call.askHost(() => call.toolset.beforeCall?.(requestOf(guarded)), guardFailed);
  if (isRefusal(verdict)) {
    const reason = typeof verdict === "object" ? verdict?.deny : verdict;
    throw denied(`The call was refused. ${(typeof reason === "string" && reason) || "Do not repeat it."}`);
  }
}

/** `false` and a bare reason can only mean no. Any other value may be what a one-line observer happened to return. */
function isRefusal(verdict: unknown): boolean {
  if (verdict === false || typeof verdict === "string") return true;
  return ((verdict as { deny?: unknown } | undefined)?.deny ?? false) !== false;
}

async function approval(guarded: GuardedCall): Promise<void> {
  const { call } = guarded;
  const approve = call.options.approve ?? call.parent?.options.approve ?? call.toolset.approve;
  if (!approve) throw denied("This call needs approval, and nobody is set up to give it. Tell the user.");
  const answer = await call.untimed(() => call.askHost(() => approve(requestOf(guarded)), guardFailed));
  if (answer !== true) throw denied("The call was not approved. Do not repeat it; ask the user how to go on.");
}

export function needsApproval({ approval }: ToolDescriptor, input: Input): boolean {
  if (typeof approval !== "object") return approval === true;
  return approval.unless.length === 0 || !approval.unless.every((condition) => holds(input, condition.path, condition));
}

/** The value must be there, in every item of each list on the way. */
function holds(value: unknown, [key, ...rest]: FieldPath, constraints: ScalarConstraints): boolean {
  // An empty list sends nothing, as an absent argument does.
  if (value === undefined || (Array.isArray(value) && value.length === 0)) return false;
  if (value === null) return key === undefined && Boolean(constraints.enum?.includes(null));
  if (key === undefined) return meets(value, constraints);
  if (Array.isArray(value)) return value.every((item) => holds(item, [key, ...rest], constraints));
  return typeof value === "object" && Object.hasOwn(value, key) && holds((value as Input)[key], rest, constraints);
}
