// The seam between calls and the network.
import type { Dispatcher } from "undici";
import type { Call } from "../call.js";

export const DEFAULT_HEADERS = { "user-agent": "toolmint", "accept-encoding": "gzip, deflate, br" };

export interface HttpRequest {
  origin: string;
  /** With its query. */
  path: string;
  method: string;
  headers: Record<string, string>;
  body: string | Uint8Array | undefined;
  maxBytes: number;
  dispatcher: Dispatcher | undefined;
}

export type ResponseHeaders = Record<string, string | string[] | undefined>;

export interface HttpResponse {
  status: number;
  headers: ResponseHeaders;
  /** Decompressed. Empty for an error status whose body was lost or too large. */
  body: Uint8Array;
  /** Why a 2xx has no body. */
  unreadable?: string;
}

/** No whole response came, because of the network, the deadline or the host's signal. */
export interface Fault {
  fault: unknown;
  /** Whether any of the request may have reached the server. */
  sent: boolean;
}

/** One attempt at a request. */
export type Send = () => Promise<HttpResponse | Fault>;

export interface Transport {
  /** Sends once and follows no redirect. It resolves by the call's deadline. */
  send(request: HttpRequest, call: Call): Promise<HttpResponse | Fault>;
  /** Lets requests in flight finish, and closes the connections. A later request connects anew. */
  close(): Promise<void>;
}

export function headerOf(headers: ResponseHeaders, name: string): string | undefined {
  const value = Object.hasOwn(headers, name) ? headers[name] : undefined;
  return Array.isArray(value) ? value.join(", ") : value;
}

/** undici refused to send it, as it would again. */
export function isInvalidRequest({ fault, sent }: Fault): boolean {
  return !sent && /^UND_ERR_(INVALID_ARG|NOT_SUPPORTED)$/.test(codeOf(fault));
}

export function codeOf(fault: unknown): string {
  const code = (fault as { code?: unknown } | undefined)?.code;
  return typeof code === "string" && /^[A-Z_\d]{1,50}$/.test(code) ? code : "";
}
