// HTTP through `fetch`: the host's, or the platform's.

import type { Dispatcher } from "undici";
import { loadUndici } from "#platform";
import { concatBytes } from "../bytes.js";
import type { Call } from "../call.js";
import type { Deadline } from "../deadline.js";
import type { ToolsetOptions } from "../types.js";
import { BodyBudget, hasUnknownCoding, unpack } from "./body.js";
import {
  codeOf,
  DEFAULT_HEADERS,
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

export class FetchTransport implements Transport {
  readonly #fetch: ToolsetOptions["fetch"];
  readonly #budget = new BodyBudget();

  constructor(fetch: ToolsetOptions["fetch"]) {
    this.#fetch = fetch;
  }

  async send(request: HttpRequest, { deadline }: Call): Promise<HttpResponse | Fault> {
    if (deadline.reason) return { fault: deadline.reason, sent: false };
    const { origin, path, method, body, maxBytes, dispatcher } = request;
    // Bun accepts a compressed body that ends early, but can be told to leave it packed. A host's function may read it.
    const staysPacked = !this.#fetch && "Bun" in globalThis;
    // Otherwise the platform asks for the codings that it can undo.
    const headers = { ...request.headers };
    if (!staysPacked && headers["accept-encoding"] === DEFAULT_HEADERS["accept-encoding"])
      delete headers["accept-encoding"];
    const refusal = whyUnsendable({ ...request, headers });
    if (refusal) return { fault: new Error(refusal), sent: false, refusal };

    const controller = new AbortController();
    const watch = loadUndici && watchFetch(dispatcher, maxBytes);
    const init = {
      method,
      headers,
      body,
      redirect: "manual",
      signal: controller.signal,
      ...(watch && { dispatcher: watch.dispatcher }),
      ...(staysPacked && { decompress: false }),
      ...(request.isWrite && onlyOnce(request)),
    };
    // Looked up now, since frameworks replace it, and not called as a method, which workerd refuses.
    const send = this.#fetch ?? fetch;
    let head: ResponseHead = { status: 0, headers: {} };
    try {
      const response = await deadline.race(send(origin + path, init as RequestInit));
      head = headOf(response);
      if (watch) head.status = watch.statusOf(head.status);
      const limit = head.status >= 300 ? MAX_ERROR_BYTES : maxBytes;
      const bytes = await this.#read(response, limit, deadline);
      if (bytes) return await unpacked({ ...head, body: bytes }, staysPacked, watch?.received() ?? [], limit, deadline);
      controller.abort();
      return tooLarge(head, limit);
    } catch (error) {
      controller.abort();
      const fault = causeOf(error);
      if (head.status === 0) return { fault, sent: !isUnconnected(fault) };
      return isDamaged(fault) ? undecodable(head) : interrupted(head, { fault, sent: true }, deadline);
    }
  }

  /** The connections are the platform's. */
  async close(): Promise<void> {}

  /** Undefined as soon as the body passes `maxBytes`. */
  async #read({ body }: Response, maxBytes: number, deadline: Deadline): Promise<Uint8Array | undefined> {
    if (!body) return new Uint8Array();
    const stream = body.getReader();
    const reader = { held: 0 };
    const chunks: Uint8Array[] = [];
    let size = 0;
    try {
      for (;;) {
        const { done, value } = await deadline.race(stream.read());
        if (done) return concatBytes(chunks);
        chunks.push(value);
        size += value.length;
        if (size > maxBytes) return undefined;
        const turn = this.#budget.hold(reader, size);
        if (turn) await deadline.race(turn);
      }
    } finally {
      this.#budget.release(reader);
      // A host's function may not pass the signal on.
      stream.cancel().catch(() => {});
    }
  }
}

/** Finishes what `fetch` has made of a compressed body. `received` came over the wire, and is empty if that is not known. */
async function unpacked(
  given: HttpResponse,
  isPacked: boolean,
  received: Uint8Array[],
  limit: number,
  deadline: Deadline,
) {
  const encoding = headerOf(given.headers, "content-encoding");
  if (!encoding) return given;
  const isGzip = given.body[0] === 0x1f && given.body[1] === 0x8b;
  // Of `gzip, identity`, Node's and Deno's undo nothing, and another `fetch` may undo all.
  isPacked ||= hasUnknownCoding(encoding) && (received.length > 0 || isGzip);
  try {
    if (isPacked && given.body.length > 0) {
      const body = await unpack(given.body, encoding, limit, deadline);
      return body ? { ...given, body } : tooLarge(given, limit);
    }
    // This throws if the body ends early.
    if (received.length > 0) await unpack(concatBytes(received), encoding, limit, deadline);
    return given;
  } catch {
    return undecodable(given);
  }
}

type Deno = { createHttpClient?(options: object): unknown };
let unpooledClient: unknown;

/** Bun, Deno and workerd silently send a request again if a connection that they have used before is lost. */
function onlyOnce({ method, body }: HttpRequest) {
  if ((globalThis as { navigator?: { userAgent?: string } }).navigator?.userAgent === "Cloudflare-Workers") {
    // It has no switch, but repeats neither a POST nor a PATCH, nor a request whose body is a stream.
    const mayRepeat = !body?.length && !/^(POST|PATCH|GET|HEAD)$/.test(method);
    return mayRepeat ? { body: new ReadableStream({ start: (stream) => stream.close() }) } : {};
  }
  unpooledClient ??= (globalThis as { Deno?: Deno }).Deno?.createHttpClient?.({ poolMaxIdlePerHost: 0 });
  return unpooledClient ? { client: unpooledClient } : { keepalive: false };
}

/** An escape of a character that needs none changes nothing. */
const unescaped = (text: string) => text.replace(/%(22|27|3C|3E|5E|60|7B|7C|7D)/gi, decodeURIComponent);

/** Why `fetch` would not send this as it is. It mends or drops some things silently, and rejects the rest as it does a lost connection. */
function whyUnsendable({ origin, path, method, headers, body, dispatcher }: HttpRequest): string | undefined {
  if (dispatcher && !loadUndici) return "a dispatcher works only on Node";
  let probe: Request;
  try {
    probe = new Request(origin + path, { method, headers, body: body === undefined ? null : "" });
  } catch {
    return `fetch cannot send this ${method} request${body === undefined ? "" : " with its body"}`;
  }
  if (probe.method !== method) return `fetch would change the method ${method}`;
  const { pathname, search } = new URL(probe.url);
  if (unescaped(pathname + search) !== unescaped(path)) return "fetch would change the request's path";
  const dropped = Object.keys(headers).find((name) => name === "host" || !probe.headers.has(name));
  return dropped && `fetch cannot send the header ${dropped}`;
}

function headOf({ status, headers, type, redirected }: Response): ResponseHead {
  // A browser hides a redirect, and a host's function may follow one. Its own status is lost, so 300 stands for it.
  if (type === "opaqueredirect" || redirected) return { status: 300, headers: {} };
  const entries: [string, string][] = [];
  headers.forEach((value, name) => void entries.push([name, headers.get(name) ?? value]));
  return { status, headers: Object.fromEntries(entries) };
}

/** Node wraps the error that has the code. */
const causeOf = (error: unknown) =>
  error instanceof Error && !codeOf(error) && codeOf(error.cause) ? error.cause : error;

/** Node's and Bun's codes for a name that is not found, a connection that is not made, and a certificate that is refused. */
const UNCONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ConnectionRefused|FailedToOpenSocket|UNABLE_TO_(VERIFY_LEAF_SIGNATURE|GET_ISSUER_CERT\w*)|CERT_\w+|\w*SELF_SIGNED_CERT\w*|ERR_TLS_CERT_ALTNAME_INVALID)$/;

/** `fetch` does not say whether a request left, so it may have, unless the error is known to come before that. */
function isUnconnected(fault: unknown): boolean {
  const { code, syscall, message, cause } = Object(fault);
  const isDenos = [message, cause?.message].some((text) => /\bclient error \(Connect\)/.test(text));
  return UNCONNECTED.test(code) || syscall === "connect" || isDenos;
}

/** zlib's and brotli's codes. */
const isDamaged = (fault: unknown) => /^(Z_|ERR__ERROR_|Zlib|Brotli)/.test(Object(fault).code);

// Node's `fetch` sends a request again after a 421, turns a 407 into a network error (both by the Fetch standard's
// HTTP-network-or-cache fetch), and accepts a compressed body that ends early. No setting stops that, so a dispatcher
// stands between it and the real one.

const INTERCEPTED = [407, 421];
/** What `fetch` is told in their place. */
const STAND_IN = 400;

type Callbacks = Record<string, ((...args: unknown[]) => unknown) | undefined>;

/** A handler's callbacks up to undici 7 and from 8 on, where a controller comes first and the global dispatcher is another. */
const LEGACY = { onHead: "onHeaders", onData: "onData", at: 0, global: Symbol.for("undici.globalDispatcher.1") };
const CURRENT = {
  onHead: "onResponseStart",
  onData: "onResponseData",
  at: 1,
  global: Symbol.for("undici.globalDispatcher.2"),
};

/** Watches one request. It sees nothing if the host's function does not hand `dispatcher` on to Node's `fetch`. */
function watchFetch(own: Dispatcher | undefined, maxBytes: number) {
  const realOf = ({ global }: typeof LEGACY | typeof CURRENT) => own ?? (Reflect.get(globalThis, global) as Dispatcher);
  let status = 0;
  let chunks: Uint8Array[] = [];
  let size = 0;

  const dispatcher = {
    // `fetch` hands a MockAgent the body in another form.
    get isMockActive() {
      return [LEGACY, CURRENT].some((style) => Object(realOf(style)).isMockActive);
    },
    dispatch(options: Dispatcher.DispatchOptions, handler: Callbacks) {
      const style = handler[CURRENT.onHead] ? CURRENT : LEGACY;
      const { onHead, onData, at } = style;
      return realOf(style).dispatch(options, {
        ...handler,
        [onHead](...args: unknown[]) {
          [status, chunks, size] = [args[at] as number, [], 0];
          return handler[onHead]?.apply(this, INTERCEPTED.includes(status) ? args.with(at, STAND_IN) : args);
        },
        [onData](...args: unknown[]) {
          const chunk = args[at] as Uint8Array;
          size += chunk.length;
          if (size <= maxBytes) chunks.push(chunk);
          return handler[onData]?.apply(this, args);
        },
      });
    },
  };
  return {
    dispatcher,
    /** The API's own status, for the one that `fetch` gave. */
    statusOf: (given: number) => (given === STAND_IN && INTERCEPTED.includes(status) ? status : given),
    /** The body as it came over the wire, unless that is over the limit. */
    received: () => (size <= maxBytes ? chunks : []),
  };
}
