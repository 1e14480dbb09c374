// What a call gives, and what a host is told of it: a run's records, audit records, events and traces.
import type { GuardKey } from "../descriptor.js";

export type ErrorKind =
  | "invalid_input"
  | "denied"
  | "misconfigured"
  | "unauthorized"
  | "not_found"
  | "conflict"
  | "rate_limited"
  | "rejected"
  | "unavailable"
  | "timeout"
  | "cancelled"
  | "outcome_unknown"
  | "bad_response";

export interface ToolSuccess<Data = unknown> {
  ok: true;
  /** For the program. */
  data: Data;
  /** For the model. */
  text: string;
  status: number;
  cached: boolean;
  truncated: boolean;
  durationMs: number;
  headers?: Record<string, string>;
  /** For the user. */
  display?: string;
  /** With `attach`: an image or PDF for the model, beside the text. */
  attachment?: { mediaType: string; bytes: Uint8Array };
  /** The tool that answered in this one's place. `data` then has that tool's shape. */
  fallback?: string;
}

export interface ToolFailure {
  ok: false;
  error: { kind: ErrorKind; message: string; retryable: boolean; status?: number };
  text: string;
  durationMs: number;
}

export type ToolResult<Data = unknown> = ToolSuccess<Data> | ToolFailure;

export interface CallRecord {
  tool: string;
  /** Absent if the arguments were never accepted, and in all but the latest 100 records. */
  input: Readonly<Record<string, unknown>> | undefined;
  ok: boolean;
  outcome: "ok" | ErrorKind;
  durationMs: number;
}

/** Runs around each call. `proceed` takes headers to add to the call's requests, and never rejects. */
export type Tracing = (
  call: {
    tool: string;
    description: string | undefined;
    callId: string | undefined;
    /** The call's own option. Absent for a call that another makes, whose parent is that one. */
    traceContext: Record<string, string> | undefined;
  },
  proceed: (headers?: Record<string, string>) => Promise<ToolResult>,
) => Promise<ToolResult>;

/** What can refuse a call: a guard of the tool's, or one of the host's. */
export type GuardName =
  Exclude<GuardKey, "unvouched"> | "allow" | "run" | "input" | "runStore" | "constraints" | "beforeCall";

/** One call, refused or made. It never holds the answer or the context. */
export interface AuditRecord {
  /** When the call began, in ISO 8601. */
  time: string;
  caller: string | undefined;
  /** The run's id, or a random one if it was given none. */
  run: string | undefined;
  tool: string;
  /** As in events. */
  id: number;
  /** The `id` of the call that made this one, or whose fallback it is. */
  parentId: number | undefined;
  callId: string | undefined;
  /** Of the tool's entry in the lock. */
  lockDigest: string | undefined;
  /** Validated, with secrets masked. Absent if the arguments were never accepted. */
  input: Record<string, unknown> | undefined;
  /** The guard that refused the call. */
  refusedBy: GuardName | undefined;
  /** Who decided: the call's `approve`, the toolset's, or the approval of a call that this one is part of. */
  approval: { by: "call" | "toolset" | "parent"; approved: boolean } | undefined;
  outcome: "ok" | ErrorKind;
  status: number | undefined;
  cached: boolean;
  durationMs: number;
}

/** What `onEvent` hears. No event holds context, arguments, data or a host name. */
export type ToolEventDetail =
  | { type: "start" }
  /** `attempt` failed, and the next one follows after `delayMs`. */
  | { type: "retry"; attempt: number; delayMs: number; status: number | undefined }
  /** `shared`: it waits for an identical call in flight. `unavailable`: the store failed or was slow. */
  | { type: "cache"; outcome: "hit" | "miss" | "shared" | "cleared" | "unavailable" }
  /** The response differs from its spec at this output path. */
  | { type: "drift"; path: string; expected: string; received: string }
  | { type: "fallback"; to: string }
  | {
      type: "end";
      ok: boolean;
      outcome: "ok" | ErrorKind;
      status: number | undefined;
      cached: boolean;
      durationMs: number;
    };

export type ToolEvent = ToolEventDetail & {
  tool: string;
  /** Unique in this process, and the same on every event of one call. */
  id: number;
  /** The model's id for the call, if the host passed one. */
  callId: string | undefined;
};
