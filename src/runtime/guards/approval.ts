// Whether a call needs approval, and who gives it.
import type { Call, GuardResult, Input } from "../call.js";
import { meets, withImpliedMinimum } from "../constraints.js";
import type { ToolDescriptor } from "../descriptor.js";
import { denied } from "../failure.js";
import { deepFreeze, mapJson } from "../json.js";
import { formatPath } from "../paths.js";
import type { ApprovalRequest, GuardRequest, UnvouchedValue } from "../types.js";
import { keysOfAll } from "./facts.js";
import { everyAt, isSummable, type Totals } from "./limits.js";
import { messageOf, promptOf } from "./prompt.js";
import { type Claim, isAmong, linksIn, unvouchedFailure } from "./vouching.js";

export const guardFailed = () => denied("A check on this call failed, so it was not made. Tell the user.");

/** `totals` are the run's sums by argument, with this call in them. Where they are not known, a `total` does not hold. */
export function isUnlessMet({ approval }: ToolDescriptor, input: Input, totals: Totals | undefined): boolean {
  if (typeof approval !== "object") return approval !== true;
  return (
    approval.unless.length > 0 &&
    approval.unless.every(
      ({ path, total, ...rules }) =>
        everyAt(input, path, (value) =>
          value === null ? Boolean(rules.enum?.includes(null)) : meets(value, withImpliedMinimum(rules)),
        ) &&
        (total === undefined || (isSummable(input, path) && totals?.get(formatPath(path))?.lte(total))),
    )
  );
}

export function approvalRequest(
  tool: ToolDescriptor,
  request: GuardRequest,
  claims: Claim[],
  partOf?: string,
): ApprovalRequest {
  const unvouched = deepFreeze(claims.map(({ argument, value, rule }): UnvouchedValue => ({ argument, value, rule })));
  const question = { ...request, message: messageOf(tool, request.input), unvouched, partOf };
  return Object.freeze({ ...question, prompt: promptOf(question) });
}

/** Waits on a person, with the call's clock stopped, for as long as the toolset is open. */
export type WaitForPerson = <T>(call: Call, wait: () => Promise<T>) => Promise<T>;

/** Throws if nobody answers. */
export async function approve(
  call: Call,
  tool: ToolDescriptor,
  request: GuardRequest,
  claims: Claim[],
  waitForPerson: WaitForPerson,
): Promise<GuardResult> {
  const enclosing = call.enclosing;
  const workflow = enclosing.findLast((outer) => outer.isWorkflow && outer.guardResult?.approval?.approved);
  if (workflow) return approveStep(tool, workflow, claims);

  const own = [call, ...enclosing].find(({ options }) => options.approve)?.options.approve;
  const partOf = (enclosing.at(-1) ?? call.fallbackFor)?.name;
  for (const [by, approver] of [["call", own] as const, ["toolset", call.toolset.approve] as const]) {
    if (!approver) continue;
    const ask = () => approver(approvalRequest(tool, request, claims, partOf));
    const answer = await waitForPerson(call, () => call.askHost(ask, guardFailed));
    if (answer === "toolset" && by === "call") continue;
    return decision(by, answer === true);
  }
  const because = claims[0] ? `Nothing vouches for ${claims[0].argument}, so this` : "This";
  throw denied(`${because} call needs approval, and nobody is set up to give it. Tell the user.`);
}

const declined = () => denied("The call was not approved. Do not repeat it; ask the user how to go on.");

export function decision(by: "call" | "toolset" | "parent", approved: boolean, cause = declined): GuardResult {
  return { approval: { by, approved }, refusal: approved ? undefined : { guard: "approval", cause: cause() } };
}

/** A workflow's approval covers its steps, but of their unvouched values only those that the person saw. */
function approveStep(tool: ToolDescriptor, workflow: Call, claims: Claim[]): GuardResult {
  const values: unknown[] = claims.length > 0 && tool.findLinks ? linksIn(tool, workflow.input).flat() : [];
  mapJson(workflow.input, (leaf) => values.push(leaf));
  const seen = keysOfAll(values);
  const unseen = claims.find(({ parts }) => !parts.every((part) => isAmong(part, seen)));
  return unseen ? decision("parent", false, () => unvouchedFailure(unseen)) : decision("parent", true);
}
