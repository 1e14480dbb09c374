// What a response's status and headers say of its outcome.
import type { ErrorKind } from "../types.js";
import { headerOf, type ResponseHeaders } from "./transport.js";

const KIND_OF_STATUS: Record<number, ErrorKind> = {
  401: "unauthorized",
  403: "unauthorized",
  404: "not_found",
  409: "conflict",
  410: "not_found",
  429: "rate_limited",
};

export function kindOfStatus(status: number, isWrite: boolean): ErrorKind {
  if (status >= 500) return isWrite && status !== 503 ? "outcome_unknown" : "unavailable";
  if (status >= 300 && status < 400) return isWrite ? "outcome_unknown" : "bad_response";
  return KIND_OF_STATUS[status] ?? "rejected";
}

/** Retry-After is a number of seconds or an HTTP date. */
export function retryAfterSeconds(headers: ResponseHeaders): number | undefined {
  const value = headerOf(headers, "retry-after")?.trim() ?? "";
  if (/^\d{1,9}(\.\d+)?$/.test(value)) return Number(value);
  const seconds = /^[A-Z][a-z]+,? /.test(value) ? (Date.parse(value) - Date.now()) / 1000 : Number.NaN;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}
