// What the model is told of a failure.

import { DEFAULT_MAX_CHARS, type OperationDescriptor, type Template } from "../descriptor.js";
import { clip, quote } from "../escape.js";
import { CallFailure, CHECK_BEFORE_REPEATING, CHECK_IDENTIFIERS } from "../failure.js";
import type { Secrets } from "../secrets.js";
import type { ErrorKind } from "../types.js";
import { fill } from "./custom.js";

export interface FailedResponse {
  kind: ErrorKind;
  /** A 2xx has a body that says no. */
  status: number;
  input: unknown;
  /** From `errorDetail`. It is not shown for a 3xx or 5xx. */
  detail?: string | undefined;
  retryAfterSeconds?: number | undefined;
  /** In place of the kind's own words. */
  happened?: string | undefined;
}

const WORDING: Partial<Record<ErrorKind, [happened: string, next: string]>> = {
  unauthorized: ["The API refused access", "Repeating the call will not help. Tell the user."],
  not_found: ["Not found", CHECK_IDENTIFIERS],
  conflict: ["The request conflicts with the current state", "Read that state before you try again."],
  rate_limited: ["Too many requests", "Wait before you try again."],
  rejected: ["The API rejected the request", "Do not repeat it unchanged."],
  unavailable: ["The API is unavailable", "Try again later."],
  outcome_unknown: ["The API did not confirm the request", CHECK_BEFORE_REPEATING],
  bad_response: ["The API answered with a redirect, which is not followed", "Tell the user."],
};

/** The failure for a status, in the words of the tool's `errors` or else the default ones. */
export function statusFailure(
  tool: Pick<OperationDescriptor, "errors">,
  { kind, status, input, detail = "", retryAfterSeconds, ...words }: FailedResponse,
): CallFailure {
  const family = Math.floor(status / 100);
  if (family !== 2 && family !== 4) detail = "";
  const [happened, next] = WORDING[kind] ?? [];
  const template = tool.errors?.[status] ?? tool.errors?.[`${family}xx`];

  let text = `${words.happened ?? happened}${family === 2 ? "" : ` (HTTP ${status})`}. ${next}`;
  let advice = retryAfterSeconds === undefined ? "" : ` Retry after ${Math.ceil(retryAfterSeconds)} seconds.`;
  if (template === undefined) {
    if (detail) text += ` The API said: ${quote(detail)}`;
  } else {
    text = customText(template, { input, status, detail }) || text;
    if (kind === "outcome_unknown" && !text.includes(CHECK_BEFORE_REPEATING)) advice += ` ${CHECK_BEFORE_REPEATING}`;
  }
  return new CallFailure(kind, text + advice, status);
}

const MAX_PLACES = 20;

/** What has happened to a batch. `failed` are places in the API's list of results. */
export function partlyFailed(results?: { failed: number[]; count: number }): string {
  if (!results) return "The API reported an error, but may have done a part of the work";
  const { failed, count } = results;
  const places = `${failed.slice(0, MAX_PLACES).join(", ")}${failed.length > MAX_PLACES ? ", …" : ""}`;
  return `Only a part of the request failed: ${failed.length} of the API's ${count} results (number ${places})`;
}

/** What is left of a cause when the advice after it fills `maxChars` by itself. */
const LEAST_CAUSE = 40;

/** The failure as the model gets it: masked, and cut to fit. What keeps a write from being repeated is never cut. */
export function shownFailure(
  { kind, message, status, notice }: CallFailure,
  secrets: Secrets | undefined,
  maxChars = DEFAULT_MAX_CHARS,
): CallFailure {
  const cause = secrets?.mask(message) ?? message;
  const room = maxChars - "Error: ".length - notice.length;
  if (cause.length <= room) return new CallFailure(kind, cause, status, notice);
  let advice = / Retry after \d{1,10} seconds\.$/.exec(cause)?.[0] ?? "";
  if (kind === "outcome_unknown") advice = ` ${CHECK_BEFORE_REPEATING}`;
  if (kind === "bad_response" && status === 202) advice = " Do not repeat it.";
  const start = clip(cause.replace(advice, ""), room > advice.length ? room - advice.length : LEAST_CAUSE);
  return new CallFailure(kind, start + advice, status, notice);
}

/** A broken template gives "", since it must not hide the outcome. */
function customText(template: string | Template, values: object): string {
  try {
    return fill(template, values)
      .replace(/^Error:\s*/, "")
      .trim();
  } catch {
    return "";
  }
}
