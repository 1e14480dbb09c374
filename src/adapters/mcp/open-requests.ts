import { type JSONRPCMessage, ProtocolErrorCode, type RequestId } from "@modelcontextprotocol/server";

/** The requests of one connection that have no answer yet: the client's, and the server's questions. */
export class OpenRequests {
  readonly #theirs = new Set<RequestId>();
  readonly #ours = new Set<RequestId>();

  get isIdle(): boolean {
    return this.#theirs.size === 0;
  }

  has(theirs: RequestId): boolean {
    return this.#theirs.has(theirs);
  }

  received(message: JSONRPCMessage): void {
    note(message, this.#theirs, this.#ours);
  }

  sent(message: JSONRPCMessage): void {
    note(message, this.#ours, this.#theirs);
  }

  /** Errors in place of the answers that nobody can give now, and for which calls are waiting. */
  abandonQuestions(): JSONRPCMessage[] {
    const error = { code: ProtocolErrorCode.InternalError, message: "The connection is closing." };
    const failures = [...this.#ours].map((id) => ({ jsonrpc: "2.0" as const, id, error }));
    this.#ours.clear();
    return failures;
  }
}

/** The request that this message cancels, if any. */
export const cancelledBy = (message: JSONRPCMessage) =>
  "method" in message && message.method === "notifications/cancelled"
    ? (message.params?.requestId as RequestId | undefined)
    : undefined;

function note(message: JSONRPCMessage, ofSender: Set<RequestId>, ofReceiver: Set<RequestId>): void {
  const cancelled = cancelledBy(message);
  if (cancelled !== undefined) ofSender.delete(cancelled);
  else if (!("method" in message)) ofReceiver.delete(message.id ?? "");
  // A subscription never ends by itself.
  else if ("id" in message && message.method !== "subscriptions/listen") ofSender.add(message.id);
}
