// The seam between calls and the network.
import type { Dispatcher } from "undici";
import type { Call } from "../call.js";
import type { Deadline } from "../deadline.js";

export const DEFAULT_HEADERS = { "user-agent": "toolmint", "accept-encoding": "gzip, deflate, br" };

export const MAX_ERROR_BYTES = 64 * 1024;

export interface HttpRequest {
  origin: string;
  /** With its query. */
  path: string;
  method: string;
  headers: Record<string, string>;
  body: string | Uint8Array | undefined;
  maxBytes: number;
  dispatcher: Dispatcher | undefined;
  isWrite?: boolean;
}

export type ResponseHeaders = Record<string, string | string[] | undefined>;

export interface ResponseHead {
  status: number;
  headers: ResponseHeaders;
}

export interface HttpResponse extends ResponseHead {
  /** Decompressed. Empty for an error status whose body was lost or too large. */
  body: Uint8Array;
  /** Why a 2xx has no body, as in "was cut short". */
  unreadable?: string;
}

/** No whole response came, because of the network, the deadline or the host's signal. */
export interface Fault {
  fault: unknown;
  /** Whether any of the request may have reached the server. */
  sent: boolean;
  /** Why the transport will never send this request. */
  refusal?: string;
}

/** One attempt at a request. */
export type Send = () => Promise<HttpResponse | Fault>;

export interface Transport {
  /** Sends once and follows no redirect. It resolves by the call's deadline. */
  send(request: HttpRequest, call: Call): Promise<HttpResponse | Fault>;
  /** Closes the connections, once no request is in flight. A later request connects anew. */
  close(): Promise<void>;
}

export function headerOf(headers: ResponseHeaders, name: string): string | undefined {
  const value = Object.hasOwn(headers, name) ? headers[name] : undefined;
  return Array.isArray(value) ? value.join(", ") : value;
}

const unread = (head: ResponseHead, cause: string): HttpResponse => ({
  ...head,
  body: new Uint8Array(),
  unreadable: cause,
});

export const tooLarge = (head: ResponseHead, maxBytes: number) =>
  unread(head, `is over the size limit of ${maxBytes} bytes`);

export const undecodable = (head: ResponseHead) => unread(head, "could not be decompressed");

/** An error status says what happened, even if its body never arrives. */
export const interrupted = (head: ResponseHead, fault: Fault, { reason }: Deadline) =>
  head.status >= 300 && reason?.kind !== "cancelled" ? unread(head, "was cut short") : fault;

/** Why the request could not be sent, if another attempt would fare the same. */
export function refusalOf({ fault, sent, refusal }: Fault): string | undefined {
  const isInvalid = !sent && /^UND_ERR_(INVALID_ARG|NOT_SUPPORTED)$/.test(codeOf(fault));
  return isInvalid ? "its request has a method or header that cannot be sent" : refusal;
}

export function codeOf(fault: unknown): string {
  const code = (fault as { code?: unknown } | undefined)?.code;
  return typeof code === "string" && /^[A-Z_\d]{1,50}$/.test(code) ? code : "";
}
