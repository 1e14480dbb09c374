// What a response's status and headers say of its outcome.
import { getOrInsert } from "../maps.js";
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
  if (status === 403 && (hasRetryAfter(headers) || limitsIn(headers).some(isSpent))) return "rate_limited";
  return KIND_OF_STATUS[status] ?? "rejected";
}

const TRANSIENT_STATUSES = [408, 425, 429, 502, 503, 504];

/** Whether the same request may fare better shortly. */
export function isTransient(status: number, headers: ResponseHeaders): boolean {
  return TRANSIENT_STATUSES.includes(status) || (status === 403 && waitSeconds(status, headers) !== undefined);
}

const hasRetryAfter = (headers: ResponseHeaders) => retryAfterSeconds(headers) !== undefined;

/** One of an API's rate limits, as its headers state it. */
interface StatedLimit {
  remaining?: string | undefined;
  reset?: string | undefined;
}

/** `X-RateLimit-Remaining` and `-Reset` in their many spellings, and the IETF's `RateLimit`. */
function limitsIn(headers: ResponseHeaders): StatedLimit[] {
  const byName = new Map<string, StatedLimit>();
  const all: StatedLimit[] = [];
  for (const name of Object.keys(headers).filter((each) => /rate-?limit/.test(each))) {
    const value = headerOf(headers, name) ?? "";
    const [, start, part, end] = /^(.*)-(remaining|reset)(?:-after)?(.*)$/.exec(name) ?? [];
    if (part) getOrInsert(byName, `${start}${end}`, (): StatedLimit => ({}))[part as keyof StatedLimit] = value;
    if (name !== "ratelimit") continue;
    // Earlier drafts have one limit, whose parts stand between commas.
    for (const policy of value.includes("remaining=") ? [value] : value.split(",")) {
      const parameter = (names: string) => new RegExp(`(?:^|[;,]) *(?:${names})=([\\d.]+)`).exec(policy)?.[1];
      all.push({ remaining: parameter("r|remaining"), reset: parameter("t|reset") });
    }
  }
  return [...all, ...byName.values()];
}

const isSpent = ({ remaining = "" }: StatedLimit) => /(^|,) *0(\.0+)? *($|[;,])/.test(remaining);

/** How long the API asks its caller to wait. Every response may name a reset, so that counts only where a limit is hit. */
export function waitSeconds(status: number, headers: ResponseHeaders): number | undefined {
  const asked = retryAfterSeconds(headers);
  if (asked !== undefined || (status !== 429 && status !== 403)) return asked;
  const hit = limitsIn(headers).filter((each) => isSpent(each) || (status === 429 && !each.remaining));
  const waits = hit.flatMap(({ reset }) => secondsToReset(reset?.trim() ?? "", headers) ?? []);
  return waits.length > 0 ? Math.max(...waits) : undefined;
}

const SECONDS = /^\d{1,13}(\.\d+)?$/;
const DURATION = /^(?:(\d+)h)?(?:(\d+)m(?!s))?(?:([\d.]+)s)?(?:(\d+)ms)?$/;
/** No limit lasts this long, so a greater number is a time. */
const EPOCH_SECONDS = 1e9;

/** A reset is a number of seconds, a duration such as `1m30s`, a date, or a Unix time in seconds or milliseconds. */
function secondsToReset(value: string, headers: ResponseHeaders): number | undefined {
  if (SECONDS.test(value)) {
    const number = Number(value);
    if (number < EPOCH_SECONDS) return number;
    return secondsUntil(number < 1000 * EPOCH_SECONDS ? number * 1000 : number, headers);
  }
  const [duration, hours = 0, minutes = 0, seconds = 0, ms = 0] = DURATION.exec(value) ?? [];
  return duration ? +hours * 3600 + +minutes * 60 + +seconds + +ms / 1000 : secondsUntil(timeOf(value), headers);
}

/** Retry-After is a number of seconds or an HTTP date. */
function retryAfterSeconds(headers: ResponseHeaders): number | undefined {
  const value = headerOf(headers, "retry-after")?.trim() ?? "";
  return /^\d{1,9}(\.\d+)?$/.test(value) ? Number(value) : secondsUntil(timeOf(value), headers);
}

function timeOf(date = ""): number {
  if (!/^([A-Z][a-z]+,? |\d{4}-).*\d:\d\d/.test(date)) return Number.NaN;
  // The asctime form names no zone, and would be read as local time.
  return Date.parse(/([A-Z]|[+-]\d\d:?\d\d)$/.test(date) ? date : `${date} GMT`);
}

/** By the server's clock, since ours may differ. */
function secondsUntil(time: number, headers: ResponseHeaders): number | undefined {
  return Number.isNaN(time)
    ? undefined
    : Math.max(0, (time - (timeOf(headerOf(headers, "date")) || Date.now())) / 1000);
}
