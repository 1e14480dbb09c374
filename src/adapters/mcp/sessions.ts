// Sessions, for the clients of a 2025 revision that can be asked: their answer comes in a request of its own, which
// must find the call that waits for it. No other client gets one, since many connect anew for each call.
import {
  type HandleRequestOptions,
  isInitializeRequest,
  isJSONRPCRequest,
  isLegacyRequest,
  type JSONRPCMessage,
  ProtocolErrorCode,
  type RequestId,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { refusal } from "./http-messages.js";
import { cancelledBy, OpenRequests } from "./open-requests.js";
import { isSoleCaller, lastingName, type SessionRun } from "./runs.js";
import { showsForms } from "./server.js";
import type { Caller, HttpHandlerOptions } from "./types.js";

const SESSION_HEADER = "mcp-session-id";
const NOT_FOUND = -32001;
/** Of all the sessions, what one of several callers may have. */
const CALLERS_SHARE = 0.1;

export class Sessions {
  /** The least recently used come first. */
  readonly #all = new Map<string, Session>();
  readonly #createServer: () => Server;
  readonly #idleMs: number;
  readonly #max: number;
  readonly #onError: HttpHandlerOptions["onError"];
  #isOpen = true;

  constructor(createServer: () => Server, runTtlMs: number, { maxSessions = 0, onError }: HttpHandlerOptions) {
    if (!Number.isInteger(maxSessions) || maxSessions < 0) throw new TypeError("maxSessions must be a whole number.");
    this.#createServer = createServer;
    // It ends well before its run could expire under it, which would give fresh limits with no sign.
    this.#idleMs = runTtlMs / 2;
    this.#max = maxSessions;
    this.#onError = onError;
  }

  /** The session that a request is in or opens, the response that refuses it, or nothing if it needs none. */
  async of(request: Request, body: unknown, caller: Caller): Promise<Session | Response | undefined> {
    const id = request.headers.get(SESSION_HEADER);
    const isFirst = isInitializeRequest(body);
    const isWanted = isFirst ? showsForms(body.params.capabilities) : id !== null;
    if (this.#max === 0 || !isWanted || !(await isLegacyRequest(request, body))) return undefined;
    const owner = lastingName(caller);
    if (isFirst) return owner === undefined ? undefined : this.#open(owner, isSoleCaller(caller) ? 1 : CALLERS_SHARE);

    const session = this.#all.get(id as string);
    if (session && session.owner === owner && !this.#hasExpired(session)) {
      this.#all.delete(session.id);
      this.#all.set(session.id, session);
      return session;
    }
    // Going on in any other run would open this one's limits again.
    const message = "The session has ended, is another caller's, or lives on another replica.";
    this.#onError?.(new Error(`${message} A new one has a new run.`));
    return refusal(404, message, { code: NOT_FOUND });
  }

  stopAsking(): void {
    this.#isOpen = false;
    for (const session of this.#all.values()) session.stopAsking();
  }

  async close(): Promise<void> {
    this.#isOpen = false;
    await Promise.all([...this.#all.values()].map((session) => session.close()));
  }

  async #open(owner: string, share: number): Promise<Session | undefined> {
    if (!this.#isOpen) return undefined;
    const own = [...this.#all.values()].filter((session) => session.owner === owner);
    const hasRoom =
      (own.length < Math.ceil(this.#max * share) || this.#endOneOf(own)) &&
      (this.#all.size < this.#max || this.#endOneOf([...this.#all.values()]));
    if (!hasRoom) {
      this.#onError?.(new Error("Too many sessions are open. A client got none, and cannot be asked for approval."));
      return undefined;
    }
    const session = new Session(owner);
    this.#all.set(session.id, session);
    const server = this.#createServer();
    server.onclose = () => this.#all.delete(session.id);
    await session.connect(server);
    return session;
  }

  /** A live session whose run has been used is spared: its client would open another, with fresh limits. */
  #endOneOf(sessions: Session[]): boolean {
    const ended =
      sessions.find((session) => this.#hasExpired(session)) ??
      sessions.find(({ isIdle, hasUsedRun }) => isIdle && !hasUsedRun);
    void ended?.close();
    return ended !== undefined;
  }

  #hasExpired({ isIdle, usedAt }: Session): boolean {
    return isIdle && Date.now() - usedAt >= this.#idleMs;
  }
}

class Session extends WebStandardStreamableHTTPServerTransport implements SessionRun {
  readonly id: string;
  readonly owner: string;
  /** Audit records show it, so it is not the session's id. */
  readonly runId = `session-${crypto.randomUUID()}`;
  usedAt = Date.now();
  hasUsedRun = false;
  readonly #open = new OpenRequests();
  #mayAsk = true;

  constructor(owner: string) {
    const id = crypto.randomUUID();
    super({ sessionIdGenerator: () => id });
    this.id = id;
    this.owner = owner;
  }

  get isIdle(): boolean {
    return this.sessionId !== undefined && this.#open.isIdle;
  }

  connect(server: Server): Promise<void> {
    // The server calls this before its own handler.
    this.onmessage = (message) => {
      this.#open.received(message);
      // A cancelled request gets no answer, which is what would end its stream.
      const cancelled = cancelledBy(message);
      if (cancelled !== undefined) this.closeSSEStream(cancelled);
    };
    return server.connect(this);
  }

  noteCall(): void {
    this.hasUsedRun = true;
    this.usedAt = Date.now();
  }

  async fetch(request: Request, options: HandleRequestOptions): Promise<Response> {
    // The server sends nothing outside a call, so it offers no stream for that.
    if (request.method === "GET") return refusal(405, "Method not allowed.", { headers: { allow: "POST, DELETE" } });
    // Answers find their streams by id, so the first stream would never end.
    if ([options.parsedBody].flat().some((message) => isJSONRPCRequest(message) && this.#open.has(message.id))) {
      return refusal(400, "A request with this id is still open.", { code: ProtocolErrorCode.InvalidRequest });
    }
    // Only a call keeps a run alive, so a ping must not keep its session.
    if (!this.hasUsedRun) this.usedAt = Date.now();
    const response = await this.handleRequest(request, options);
    if (this.sessionId === undefined) await this.close();
    return response;
  }

  override async send(message: JSONRPCMessage, options?: { relatedRequestId?: RequestId }): Promise<void> {
    this.#open.sent(message);
    await super.send(message, options);
    if (!this.#mayAsk) this.stopAsking();
  }

  stopAsking(): void {
    this.#mayAsk = false;
    for (const failure of this.#open.abandonQuestions()) this.onmessage?.(failure);
  }
}
