// What a response's status and headers say of its outcome.
import type { ErrorKind } from "../types.js";
import { headerOf, type ResponseHeaders } from "./transport.js";

const KIND_OF_STATUS: Record<number, ErrorKind> = {
  401: "unauthorized",
  403: "unauthorized",
  404: "not_found",
  408: "unavailable",
  409: "conflict",
  410: "not_found",
  412: "conflict",
  425: "unavailable",
  429: "rate_limited",
};

/** The kind of a failed response. A 3xx that the spec declares is no failure, and is not asked about. */
export function kindOfStatus(status: number, isWrite: boolean, headers: ResponseHeaders = {}): ErrorKind {
  // A proxy that lost its upstream halfway says 503 too. Only Retry-After shows that the request was turned away.
  if (status === 503 && hasRetryAfter(headers)) return "unavailable";
  if (status >= 500) return isWrite ? "outcome_unknown" : "unavailable";
  if (status >= 300 && status < 400) return isWrite ? "outcome_unknown" : "bad_response";
  if (status === 403 && (hasRetryAfter(headers) || isAllowanceSpent(headers))) return "rate_limited";
  return KIND_OF_STATUS[status] ?? "rejected";
}

const TRANSIENT_STATUSES = [408, 425, 429, 502, 503, 504];

/** Whether the same request may fare better shortly. */
export function isTransient(status: number, headers: ResponseHeaders): boolean {
  return TRANSIENT_STATUSES.includes(status) || (status === 403 && hasRetryAfter(headers));
}

const hasRetryAfter = (headers: ResponseHeaders) => retryAfterSeconds(headers) !== undefined;

/** `X-RateLimit-Remaining: 0` in its many spellings, or the IETF's `RateLimit` with `r=0`. */
function isAllowanceSpent(headers: ResponseHeaders): boolean {
  return Object.keys(headers).some((name) => {
    const value = headerOf(headers, name) ?? "";
    if (name === "ratelimit") return /(^|[;,]) *(r|remaining)=0 *($|[;,])/.test(value);
    return /rate-?limit.*-remaining/.test(name) && /(^|,) *0(\.0+)? *($|[;,])/.test(value);
  });
}

/** Retry-After is a number of seconds or an HTTP date. */
export function retryAfterSeconds(headers: ResponseHeaders): number | undefined {
  const value = headerOf(headers, "retry-after")?.trim() ?? "";
  if (/^\d{1,9}(\.\d+)?$/.test(value)) return Number(value);
  if (!/^[A-Z][a-z]+,? .*\d:\d\d/.test(value)) return undefined;
  // The asctime form names no zone, and would be read as local time.
  const date = Date.parse(/([A-Z]|[+-]\d{4})$/.test(value) ? value : `${value} GMT`);
  return Number.isNaN(date) ? undefined : Math.max(0, (date - Date.now()) / 1000);
}
