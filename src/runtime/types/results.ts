// What a call gives.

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
