// What a failure must say about the writes that a call's steps have made.
import type { Call } from "../call.js";
import { CallFailure } from "../failure.js";
import type { ToolFailure, ToolResult } from "../types.js";

/** A step that writes. It has no result while it is in flight. */
export interface Write {
  call: Call;
  result?: ToolResult;
}

/** Bounded, since no limit cuts a notice, and a message may repeat an API's words. */
const NOTICE = /\n\[Before it failed, [^\n]{1,1000}\]$/;

/** Undefined where that is not known. */
function wasMade({ call, result }: Write): boolean | undefined {
  if (!call.passedGuards) return false;
  if (!result) return undefined;
  if (result.ok || call.onlyRead) return result.ok;
  // For a write, `bad_response` says that it succeeded.
  return result.error.kind === "outcome_unknown" ? undefined : result.error.kind === "bad_response";
}

function counted(writes: Write[]): string {
  const counts = new Map<string, number>();
  for (const { call } of writes) counts.set(call.name, (counts.get(call.name) ?? 0) + 1);
  return [...counts].map(([tool, count]) => (count > 1 ? `${tool} (${count} times)` : tool)).join(", ");
}

/** After a write, no failure invites a repeat. The notice covers any that a step's failure came with. */
export function withWrites(failure: CallFailure, all: Write[]): CallFailure {
  const possible = all.filter((write) => wasMade(write) !== false);
  // One that is made of other writes is told as those.
  const composed = new Set(possible.flatMap(({ call }) => call.enclosing));
  const writes = possible.filter(({ call }) => !composed.has(call));
  if (writes.length === 0) return failure;
  const made = counted(writes.filter(wasMade));
  const inDoubt = counted(writes.filter((write) => !wasMade(write)));
  const told = [made && `these writes were made: ${made}`, inDoubt && `these may have been made: ${inDoubt}`];
  const notice = `\n[Before it failed, ${told.filter(Boolean).join("; ")}. Do not simply repeat the call.]`;
  return new CallFailure(inDoubt ? "outcome_unknown" : failure.kind, failure.message, failure.status, notice);
}

/** A result's failure, with its notice apart from its cause again. */
export function failureFrom({ kind, message, status, retryable }: ToolFailure["error"]): CallFailure {
  const [notice = ""] = (!retryable && NOTICE.exec(message)) || [];
  return new CallFailure(kind, message.slice(0, message.length - notice.length), status, notice);
}
