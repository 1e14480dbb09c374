// The ways in which a call fails.
import type { ErrorKind, ToolFailure, ToolResult } from "./types.js";

/** Ends a call. Its message is the text for the model, without the leading "Error: ". */
export class CallFailure extends Error {
  readonly kind: ErrorKind;
  readonly status: number | undefined;
  /** A last line that names the writes of the call's steps. With one, it is not retryable, whatever its kind. */
  readonly notice: string;

  constructor(kind: ErrorKind, message: string, status?: number, notice = "") {
    super(message);
    this.kind = kind;
    this.status = status;
    this.notice = notice;
  }
}

/** Its `cause` is the bare fact, for a reader who is no model. */
export function misconfigured(fact: string): CallFailure {
  const message = `This tool is misconfigured: ${fact}. Nothing was sent. Tell the user.`;
  return Object.assign(new CallFailure("misconfigured", message), { cause: fact });
}

export function invalidInput(...faults: string[]): CallFailure {
  return new CallFailure("invalid_input", `Invalid arguments. Correct them and call again.\n- ${faults.join("\n- ")}`);
}

export const denied = (message: string) => new CallFailure("denied", message);

export const failedUnexpectedly = () => new CallFailure("bad_response", "The tool failed unexpectedly. Tell the user.");

export const CHECK_IDENTIFIERS = "Check the identifiers, or search for the right ones.";
export const CHECK_BEFORE_REPEATING = "It may have taken effect: check before you repeat it.";

/** For a write that may or may not have happened. */
export function outcomeUnknown(cause: string, status?: number): CallFailure {
  return new CallFailure("outcome_unknown", `${cause} ${CHECK_BEFORE_REPEATING}`, status);
}

const SUCCEEDED_UNREAD = "The change succeeded and must not be repeated, but its answer could not be read.";

/** For a write that has happened, whatever went wrong afterwards. */
export const succeededUnread = (status?: number) => new CallFailure("bad_response", SUCCEEDED_UNREAD, status);

/** Whether a write's `bad_response` says that it was made or accepted. A hand-written tool may pass on a read's. */
export const saysSucceeded = ({ message, status }: ToolFailure["error"]) =>
  message.startsWith(SUCCEEDED_UNREAD) || status === 202;

const RETRYABLE: ErrorKind[] = ["rate_limited", "timeout", "unavailable"];

export function failedResult({ kind, message: cause, status, notice }: CallFailure, durationMs: number): ToolFailure {
  const retryable = !notice && RETRYABLE.includes(kind);
  const message = cause + notice;
  const error = { kind, message, retryable, ...(status !== undefined && { status }) };
  return { ok: false, error, text: `Error: ${message}`, durationMs };
}

export const outcomeOf = (result: ToolResult) => (result.ok ? "ok" : result.error.kind);

export const statusOf = (result: ToolResult) => (result.ok ? result.status : result.error.status);

/** What a call rejects with under `onFailure: "throw"`. */
export class ToolCallError extends Error {
  override readonly name = "ToolCallError";
  readonly tool: string;
  readonly kind: ErrorKind;
  readonly result: ToolFailure;

  constructor(tool: string, result: ToolFailure) {
    super(result.error.message);
    this.tool = tool;
    this.kind = result.error.kind;
    this.result = result;
  }
}
