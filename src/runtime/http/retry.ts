// Sends a request again while its failure may pass.
import type { Call } from "../call.js";
import type { ToolSettings } from "../descriptor.js";
import { LEAST_ATTEMPT_MS } from "./gate.js";
import { isTransient, retryAfterSeconds } from "./status.js";
import { type Fault, type HttpResponse, refusalOf, type Send } from "./transport.js";

const DEFAULT_RETRIES = 2;
const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 5000;

/** Gives the last outcome. `onRetry` hears of each one that is followed by another attempt, and says if a write is in doubt. */
export async function withRetries(
  call: Call,
  tool: Pick<ToolSettings, "effect" | "idempotencyKey" | "retry">,
  send: Send,
  onRetry: (outcome: HttpResponse | Fault) => boolean,
): Promise<HttpResponse | Fault> {
  // A write is repeated only under an idempotency key.
  const extraAttempts = tool.effect === "read" || tool.idempotencyKey ? (tool.retry ?? DEFAULT_RETRIES) : 0;
  const { deadline } = call;
  let inDoubt = false;
  for (let attempt = 1; ; attempt++) {
    const outcome = await send();
    if (!mayPass(outcome, inDoubt) || attempt > extraAttempts || deadline.reason) return outcome;

    const response = "fault" in outcome ? undefined : outcome;
    const delayMs = retryDelayMs(attempt, response && retryAfterSeconds(response.headers));
    if (delayMs + LEAST_ATTEMPT_MS >= deadline.leftMs) return outcome;
    inDoubt = onRetry(outcome);
    call.emit({ type: "retry", attempt, delayMs, status: response?.status });
    await deadline.sleep(delayMs);
  }
}

function mayPass(outcome: HttpResponse | Fault, inDoubt: boolean): boolean {
  if ("fault" in outcome) return !refusalOf(outcome);
  // An API answers 409 to a key whose first request it is still working on.
  return isTransient(outcome.status, outcome.headers) || (inDoubt && outcome.status === 409);
}

/** Doubles with each attempt, and is never less than the API asked for. Jitter keeps callers from returning together. */
function retryDelayMs(attempt: number, askedSeconds: number | undefined): number {
  const jitter = Math.random() / 2;
  if (askedSeconds) return Math.ceil(askedSeconds * 1000 + FIRST_DELAY_MS * jitter);
  return Math.ceil(Math.min(FIRST_DELAY_MS * 2 ** (attempt - 1), LONGEST_DELAY_MS) * (0.5 + jitter));
}
