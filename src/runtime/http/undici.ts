// HTTP through undici's `dispatch`, its cheapest entry. undici is loaded by the first request.
import type { Agent, Dispatcher } from "undici";
import type { Call } from "../call.js";
import type { Deadline } from "../deadline.js";
import {
  type Fault,
  type HttpRequest,
  type HttpResponse,
  headerOf,
  type ResponseHeaders,
  type Transport,
} from "./transport.js";

const MAX_ERROR_BYTES = 64 * 1024;

export class UndiciTransport implements Transport {
  #agent: Agent | undefined;
  #active = 0;
  readonly #whenIdle: (() => void)[] = [];

  async send(request: HttpRequest, call: Call): Promise<HttpResponse | Fault> {
    this.#active++;
    try {
      const dispatcher = request.dispatcher ?? this.#agent ?? (await call.untimed(() => this.#open()));
      if (call.deadline.reason) return { fault: call.deadline.reason, sent: false };
      const { origin, path, method, headers, body, maxBytes } = request;
      // undici's own timeouts are off: the deadline covers both, and may be longer.
      const options = { origin, path, method, headers, body, headersTimeout: 0, bodyTimeout: 0 };
      return await new Promise((resolve) =>
        receive((handler) => dispatcher.dispatch(options, handler), maxBytes, call.deadline, resolve),
      );
    } finally {
      if (--this.#active === 0) for (const wake of this.#whenIdle.splice(0)) wake();
    }
  }

  async close(): Promise<void> {
    while (this.#active > 0) await new Promise<void>((wake) => this.#whenIdle.push(wake));
    const agent = this.#agent;
    this.#agent = undefined;
    await agent?.destroy();
  }

  async #open(): Promise<Agent> {
    const { Agent } = await import("undici");
    this.#agent ??= new Agent();
    return this.#agent;
  }
}

/** Dispatches one request and gathers its response, under the size limit and the call's deadline. */
function receive(
  dispatch: (handler: Dispatcher.DispatchHandler) => void,
  maxBytes: number,
  deadline: Deadline,
  resolve: (outcome: HttpResponse | Fault) => void,
): void {
  const chunks: Buffer[] = [];
  let connection: Dispatcher.DispatchController | undefined;
  let headers: ResponseHeaders = {};
  let status = 0;
  let size = 0;
  let sent = false;
  let done = false;

  const hangUp = () => connection?.abort(new Error("The call has ended."));
  const tooLarge = () => `is over the size limit of ${maxBytes} bytes`;
  const finishWith = (body: Uint8Array) => finish({ status, headers, body });
  const finishUnread = (cause: string) =>
    finish({ status, headers, body: new Uint8Array(), unreadable: `The API's response ${cause}.` });

  function finish(outcome: HttpResponse | Fault): void {
    if (done) return;
    done = true;
    deadline.listener = undefined;
    chunks.length = 0;
    resolve(outcome);
  }

  function fail(fault: unknown): void {
    // An error status says what happened, even if its body never arrives.
    if (status >= 300 && deadline.reason?.kind !== "cancelled") finishUnread("was cut short");
    else finish({ fault, sent });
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
    onResponseStart(_, code, received) {
      if (code < 200) return;
      status = code;
      headers = received;
      if (code >= 300) maxBytes = MAX_ERROR_BYTES;
    },
    onResponseData(_, chunk) {
      if (done) return;
      chunks.push(chunk);
      size += chunk.length;
      if (size <= maxBytes) return;
      finishUnread(tooLarge());
      hangUp();
    },
    onResponseEnd() {
      if (done) return;
      connection = undefined;
      const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks, size);
      const encoding = headerOf(headers, "content-encoding");
      if (!encoding || size === 0) return finishWith(body);
      decompress(body, encoding, maxBytes).then(finishWith, ({ code }) =>
        finishUnread(code === "ERR_BUFFER_TOO_LARGE" ? tooLarge() : "could not be decompressed"),
      );
    },
    onResponseError: (_, fault) => fail(fault),
  };

  try {
    dispatch(handler);
  } catch (error) {
    fail(error);
  }
}

const METHODS = new Map<string, "gunzip" | "inflate" | "brotliDecompress">([
  ["gzip", "gunzip"],
  ["x-gzip", "gunzip"],
  ["deflate", "inflate"],
  ["br", "brotliDecompress"],
]);

/** Undoes each coding of a Content-Encoding, last first. zlib stops as soon as its output passes `maxBytes`. */
async function decompress(body: Uint8Array, contentEncoding: string, maxBytes: number): Promise<Uint8Array> {
  const zlib = process.getBuiltinModule("node:zlib");
  let bytes = body;
  for (const coding of contentEncoding.toLowerCase().split(",").reverse()) {
    if (coding.trim() === "identity") continue;
    const method = METHODS.get(coding.trim());
    if (!method) throw new Error("Unknown content coding.");
    const decode = zlib[method] as typeof zlib.gunzip;
    bytes = await new Promise((resolve, reject) =>
      decode(bytes, { maxOutputLength: maxBytes }, (error, plain) => (error ? reject(error) : resolve(plain))),
    );
  }
  return bytes;
}
