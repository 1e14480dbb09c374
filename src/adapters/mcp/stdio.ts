// MCP over standard input and output.

import type { Readable, Writable } from "node:stream";
import {
  type JSONRPCMessage,
  STDIO_DEFAULT_MAX_BUFFER_SIZE as LONGEST_LINE,
  ProtocolErrorCode,
  parseJSONRPCMessage,
  type Transport,
} from "@modelcontextprotocol/server";
import { serveStdio as serve } from "@modelcontextprotocol/server/stdio";
import { OneTimeKeys } from "../../runtime/guards/one-time-keys.js";
import type { ToolCaller, Toolset } from "../../runtime/types.js";
import { ClientApprovals } from "./approval.js";
import { parseMessages } from "./messages.js";
import { connectionCallers } from "./runs.js";
import { createServer } from "./server.js";
import type { StdioOptions, StdioServer } from "./types.js";

/** Serves one client on standard input and output. Given a toolset, the connection is a run, and a call may name another. */
export function serveStdio(tools: ToolCaller | Toolset, options: StdioOptions = {}): StdioServer {
  const approvals = new ClientApprovals(new OneTimeKeys(), options);
  const callerFor = "startRun" in tools ? connectionCallers(tools, options.context) : () => tools;
  const { stdin = process.stdin, stdout = process.stdout, onError: onerror } = options;
  const transport = new StdioTransport(stdin, stdout);
  serve(({ era }) => createServer({ era, callerFor, approvals }, options), { transport, onerror });
  const closed = transport.closed.then(() => approvals.close());
  return {
    closed,
    close() {
      transport.stopReading();
      return closed;
    },
  };
}

/**
 * JSON-RPC as lines. Unlike the SDK's transport, it rounds no argument, answers the requests that it has read before
 * it closes, and writes the answers of one turn of the event loop in one system call.
 */
class StdioTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onerror?: Transport["onerror"];
  onclose?: Transport["onclose"];

  readonly #stdin: Readable;
  readonly #stdout: Writable;
  readonly #decoder = new TextDecoder();
  /** The ids of the client's requests that have no answer yet, and of ours. */
  readonly #theirs = new Set<unknown>();
  readonly #ours = new Set<string | number>();
  #state: "reading" | "finishing" | "closed" = "reading";
  #partLine = "";
  #batch = "";
  #markClosed = () => {};
  readonly closed = new Promise<void>((resolve) => {
    this.#markClosed = resolve;
  });

  constructor(stdin: Readable, stdout: Writable) {
    this.#stdin = stdin;
    this.#stdout = stdout;
  }

  async start(): Promise<void> {
    this.#stdin.on("data", this.#read).on("end", this.stopReading).on("close", this.stopReading);
    for (const stream of [this.#stdin, this.#stdout]) stream.on("error", this.#fail);
    if (this.#stdin.readableEnded || this.#stdin.destroyed) setImmediate(this.stopReading);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if ("id" in message && message.id !== undefined) {
      if ("method" in message) this.#ours.add(message.id);
      else this.#theirs.delete(message.id);
    }
    if (this.#batch === "") setImmediate(() => this.#flush());
    this.#batch += `${JSON.stringify(message)}\n`;
  }

  /** Closes once the requests in flight are answered, so that no write is left in doubt. */
  readonly stopReading = (): void => {
    if (this.#state !== "reading") return;
    this.#state = "finishing";
    this.#stdin.off("data", this.#read).pause();
    this.#flush();
  };

  async close(): Promise<void> {
    if (this.#state === "closed") return;
    this.#state = "closed";
    this.#stdin.off("data", this.#read).pause();
    this.#flush();
    this.onclose?.();
    this.#markClosed();
  }

  readonly #fail = (error: Error): void => {
    if (this.#state === "reading") this.onerror?.(error);
    this.stopReading();
  };

  readonly #read = (chunk: Uint8Array | string): void => {
    const lines = (typeof chunk === "string" ? chunk : this.#decoder.decode(chunk, { stream: true })).split("\n");
    lines[0] = this.#partLine + lines[0];
    this.#partLine = lines.pop() ?? "";
    for (const line of lines) this.#receive(line);
    if (this.#partLine.length > LONGEST_LINE) this.#fail(new Error(`A message is over ${LONGEST_LINE} characters.`));
  };

  #receive(line: string): void {
    try {
      const message = parseJSONRPCMessage(parseMessages(line));
      if (!("method" in message)) this.#ours.delete(message.id ?? "");
      else if (message.method === "notifications/cancelled") this.#theirs.delete(message.params?.requestId);
      // A subscription never ends by itself.
      else if ("id" in message && message.method !== "subscriptions/listen") this.#theirs.add(message.id);
      this.onmessage?.(message);
    } catch (error) {
      if (!(error instanceof SyntaxError)) this.onerror?.(error as Error);
    }
  }

  #flush(): void {
    if (this.#batch !== "" && this.#stdout.writable) this.#stdout.write(this.#batch);
    this.#batch = "";
    if (this.#state !== "finishing") return;
    // Nobody can answer a question now, and the call that asked it is waiting.
    const error = { code: ProtocolErrorCode.InternalError, message: "The connection is closing." };
    for (const id of this.#ours) this.onmessage?.({ jsonrpc: "2.0", id, error });
    this.#ours.clear();
    if (this.#theirs.size === 0) void this.close();
  }
}
