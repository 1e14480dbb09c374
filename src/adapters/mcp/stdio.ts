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
import { OpenRequests } from "./open-requests.js";
import { connectionCallers } from "./runs.js";
import { createServer } from "./server.js";
import type { StdioOptions, StdioServer } from "./types.js";

/** Serves one client on standard input and output. Given a toolset, the connection is a run, and a call may name another. */
export function serveStdio(tools: ToolCaller | Toolset, options: StdioOptions = {}): StdioServer {
  const approvals = new ClientApprovals(new OneTimeKeys(), options);
  const sender = { callerFor: "startRun" in tools ? connectionCallers(tools, options.context) : () => tools };
  const { stdin = process.stdin, stdout = process.stdout, onError: onerror } = options;
  const transport = new StdioTransport(stdin, stdout);
  serve(({ era }) => createServer({ era, approvals, senderOf: () => sender }, options), { transport, onerror });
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
  readonly #open = new OpenRequests();
  #state: "reading" | "finishing" | "closed" = "reading";
  #partLine = "";
  /** How a line starts that is too long to keep. `#partLine` then has only its end. */
  #longLine: string | undefined;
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
    this.#open.sent(message);
    this.#write(message);
  }

  #write(message: object): void {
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
    for (const line of lines) {
      if (this.#longLine === undefined && line.length <= LONGEST_LINE) this.#receive(line);
      else this.#refuseLong(this.#longLine ?? line.slice(0, EDGE), line.slice(-EDGE));
    }
    if (this.#partLine.length <= LONGEST_LINE) return;
    this.#longLine ??= this.#partLine.slice(0, EDGE);
    this.#partLine = this.#partLine.slice(-EDGE);
  };

  #refuseLong(start: string, end: string): void {
    this.#longLine = undefined;
    const message = `A message may have at most ${LONGEST_LINE} characters.`;
    this.#write({
      jsonrpc: "2.0",
      id: requestIdAt(start, end),
      error: { code: ProtocolErrorCode.InvalidRequest, message },
    });
    this.onerror?.(new Error(message));
  }

  #receive(line: string): void {
    try {
      const message = parseJSONRPCMessage(parseMessages(line));
      this.#open.received(message);
      this.onmessage?.(message);
    } catch (error) {
      if (!(error instanceof SyntaxError)) this.onerror?.(error as Error);
    }
  }

  #flush(): void {
    if (this.#batch !== "" && this.#stdout.writable) this.#stdout.write(this.#batch);
    this.#batch = "";
    if (this.#state !== "finishing") return;
    for (const failure of this.#open.abandonQuestions()) this.onmessage?.(failure);
    if (this.#open.isIdle) void this.close();
  }
}

/** How much is kept of each end of a line that is too long. */
const EDGE = 500;
const ID = String.raw`"id":\s*(-?\d{1,15}|"[\w .:-]*")\s*`;
const PLAIN_MEMBER = String.raw`\s*"\w+":\s*"[^"\\]*"\s*`;
const ID_AT_START = new RegExp(String.raw`^\s*\{(?:${PLAIN_MEMBER},)*\s*${ID},`);
const ID_AT_END = new RegExp(String.raw`,\s*${ID}(?:,${PLAIN_MEMBER})*\}\s*$`);

/** Without its id in the error, a client would go on waiting. Clients write it before the parameters or after them. */
function requestIdAt(start: string, end: string): string | number | null {
  const [, id] = ID_AT_START.exec(start) ?? ID_AT_END.exec(end) ?? [];
  if (id === undefined || !`${start}${end}`.includes('"method"')) return null;
  return id.startsWith('"') ? id.slice(1, -1) : Number(id);
}
