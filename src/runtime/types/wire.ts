// What `onWire` gets. It is for the operator, since it holds the fields that the model is not shown.

/** Text, or bytes where they are no text. */
export type WireBody = string | Uint8Array;

/** One attempt at a request, with secrets masked. It has either a `response` or a `fault`. */
export interface WireRecord {
  tool: string;
  /** As in events. */
  id: number;
  callId: string | undefined;
  /** `token`: the OAuth server. */
  to: "api" | "token";
  request: { method: string; url: string; headers: Record<string, string>; body: WireBody | undefined };
  response?: {
    status: number;
    headers: Record<string, string | string[]>;
    /** Decompressed. */
    body: WireBody;
    /** Why the body is missing, as in "was cut short". */
    unreadable?: string;
  };
  /** No whole response came. `sent`: some of the request may have arrived. */
  fault?: { message: string; sent: boolean };
  durationMs: number;
}
