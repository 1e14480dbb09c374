// HTTP through undici's `dispatch`, its cheapest entry. undici is loaded by the first request.
import type { Agent, Dispatcher } from "undici";
import type { Call } from "../call.js";
import type { Deadline } from "../deadline.js";
import { BodyBudget, SMALL_BODY_BYTES, unpack } from "./body.js";
import { forAnyUndici, globalDispatcher } from "./dispatchers.js";
import {
  type Fault,
  type HttpRequest,
  type HttpResponse,
  headerOf,
  interrupted,
  MAX_ERROR_BYTES,
  type ResponseHead,
  type Transport,
  tooLarge,
  undecodable,
} from "./transport.js";

type Load = () => Promise<{ Agent: typeof Agent }>;

export class UndiciTransport implements Transport {
  readonly #load: Load;
  readonly #budget = new BodyBudget();
  readonly #arrivals = new Arrivals();
  #agent: Agent | undefined;

  constructor(load: Load) {
    this.#load = load;
  }

  async send(request: HttpRequest, call: Call): Promise<HttpResponse | Fault> {
    const hosts = request.dispatcher ?? globalDispatcher();
    const dispatcher = hosts ?? this.#agent ?? (await call.untimed(() => this.#open()));
    if (call.deadline.reason) return { fault: call.deadline.reason, sent: false };
    const { origin, path, method, headers, body, maxBytes } = request;
    // undici's own timeouts are off: the deadline covers both, and may be longer. A host's dispatcher may be set to
    // follow redirects.
    const options = { origin, path, method, headers, body, headersTimeout: 0, bodyTimeout: 0, maxRedirections: 0 };
    const dispatch: Dispatch = (handler) => dispatcher.dispatch(options, hosts ? forAnyUndici(handler) : handler);
    return await new Promise((resolve) =>
      receive(dispatch, maxBytes, this.#budget, call.deadline, (outcome) =>
        this.#arrivals.add("body" in outcome ? outcome.body.length : 0, () => resolve(outcome)),
      ),
    );
  }

  async close(): Promise<void> {
    const agent = this.#agent;
    this.#agent = undefined;
    await agent?.destroy();
  }

  async #open(): Promise<Agent> {
    const { Agent } = await this.#load();
    this.#agent ??= new Agent();
    return this.#agent;
  }
}

type Dispatch = (handler: Dispatcher.DispatchHandler) => void;

/** Dispatches one request and gathers its response, under the size limit and the call's deadline. */
function receive(
  dispatch: Dispatch,
  maxBytes: number,
  budget: BodyBudget,
  deadline: Deadline,
  resolve: (outcome: HttpResponse | Fault) => void,
): void {
  const chunks: Buffer[] = [];
  const reader = { held: 0 };
  let connection: Dispatcher.DispatchController | undefined;
  let head: ResponseHead = { status: 0, headers: {} };
  let size = 0;
  let sent = false;
  let done = false;

  const hangUp = () => connection?.abort(new Error("The call has ended."));
  const fail = (fault: unknown) => finish(interrupted(head, { fault, sent }, deadline));
  const finishWith = (body: Uint8Array | undefined) =>
    finish(body ? { status: head.status, headers: head.headers, body } : tooLarge(head, maxBytes));

  function finish(outcome: HttpResponse | Fault): void {
    if (done) return;
    done = true;
    deadline.listener = undefined;
    chunks.length = 0;
    resolve(outcome);
    budget.release(reader);
  }

  deadline.listener = (reason) => {
    fail(reason);
    hangUp();
  };

  const handler: Dispatcher.DispatchHandler = {
    // undici calls this once it is connected, just before it writes.
    onRequestStart(controller) {
      connection = controller;
      if (done) hangUp();
      else sent = true;
    },
    onResponseStart(_, status, headers) {
      if (status < 200) return;
      head = { status, headers };
      if (status >= 300) maxBytes = MAX_ERROR_BYTES;
    },
    onResponseData(controller, chunk) {
      if (done) return;
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) {
        finishWith(undefined);
        return hangUp();
      }
      const turn = budget.hold(reader, size);
      if (!turn) return;
      controller.pause();
      turn.then(() => connection?.resume());
    },
    onResponseEnd() {
      if (done) return;
      connection = undefined;
      const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks, size);
      const encoding = headerOf(head.headers, "content-encoding");
      if (!encoding || size === 0) return finishWith(body);
      chunks.length = 0;
      unpack(body, encoding, maxBytes, deadline).then(finishWith, () => finish(undecodable(head)));
    },
    onResponseError: (_, fault) => fail(fault),
  };

  try {
    dispatch(handler);
  } catch (error) {
    fail(error);
  }
}

/**
 * Hands on together the responses that arrive in one turn of the event loop. Calls that go on one by one, each between
 * two reads of a socket, take far more CPU than those that pass through the same code side by side. No response waits
 * for any other to arrive.
 */
class Arrivals {
  #waiting: (() => void)[] = [];
  #bytes = 0;
  /** Its `yield` is a `setImmediate` that the fake timers of a host's tests leave alone, whenever they are installed. */
  readonly #scheduler = process.getBuiltinModule("node:timers/promises").scheduler;

  add(bytes: number, handOn: () => void): void {
    this.#waiting.push(handOn);
    this.#bytes += bytes;
    // Their parsed bodies are all in memory at once.
    if (this.#bytes > SMALL_BODY_BYTES) this.#flush();
    else if (this.#waiting.length === 1) this.#scheduler.yield().then(this.#flush);
  }

  readonly #flush = () => {
    this.#bytes = 0;
    for (const handOn of this.#waiting.splice(0)) handOn();
  };
}
