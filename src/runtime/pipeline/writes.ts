// What a failure must say about the writes that a call's steps have made.
import type { Call, Step } from "../call.js";
import { CallFailure } from "../failure.js";

const NOTICE = /\n\[Before it failed, [^\n]*\]$/;

/** The writes that happened or may have. One that is made of other writes is told as those. */
function writesOf(call: Call): { tool: string; isMade: boolean }[] {
  return [...(call.steps ?? [])].flatMap((step) => {
    const inner = writesOf(step.call);
    if (inner.length > 0 || !step.isWrite || step.call.isWorkflow) return inner;
    const isMade = wasMade(step);
    return isMade === false ? [] : { tool: step.call.name, isMade: isMade === true };
  });
}

/** Undefined where that is not known. */
function wasMade({ call, result }: Step): boolean | undefined {
  if (!call.passedGuards) return false;
  if (!result) return undefined;
  if (result.ok || call.onlyRead) return result.ok;
  // For a write, `bad_response` says that it succeeded.
  return result.error.kind === "outcome_unknown" ? undefined : result.error.kind === "bad_response";
}

function counted(writes: { tool: string }[]): string {
  const counts = new Map<string, number>();
  for (const { tool } of writes) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  return [...counts].map(([tool, count]) => (count > 1 ? `${tool} (${count} times)` : tool)).join(", ");
}

/** After a write, no failure invites a repeat. */
export function withWrites(call: Call, failure: CallFailure): CallFailure {
  const writes = writesOf(call);
  if (writes.length === 0) return failure;
  const made = counted(writes.filter(({ isMade }) => isMade));
  const inDoubt = counted(writes.filter(({ isMade }) => !isMade));
  const told = [made && `these writes were made: ${made}`, inDoubt && `these may have been made: ${inDoubt}`];
  // A step's failure that is handed on has a notice of its own, which this one covers.
  const cause = failure.message.replace(NOTICE, "");
  const message = `${cause}\n[Before it failed, ${told.filter(Boolean).join("; ")}. Do not simply repeat the call.]`;
  return Object.assign(new CallFailure(inDoubt ? "outcome_unknown" : failure.kind, message, failure.status), {
    afterWrites: true,
  });
}
