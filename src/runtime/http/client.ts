// One request of a call, from its first attempt to its last.

import { loadUndici, sha256 } from "#platform";
import type { Call } from "../call.js";
import type { OperationDescriptor, ToolSettings } from "../descriptor.js";
import { CallFailure, misconfigured, outcomeUnknown } from "../failure.js";
import type { BuiltRequest } from "../request/build.js";
import type { ToolsetOptions } from "../types.js";
import { type Access, headerValue, httpRequest, type OAuthClient } from "./access.js";
import { Credentials } from "./credentials.js";
import { noteDefaultDispatcher } from "./dispatchers.js";
import { FetchTransport } from "./fetch.js";
import { LEAST_ATTEMPT_MS } from "./gate.js";
import type { OAuthTokens } from "./oauth.js";
import { isTransient, kindOfStatus, waitSeconds } from "./status.js";
import type { Post } from "./token-request.js";
import { Traffic } from "./traffic.js";
import { codeOf, type Fault, type HttpResponse, refusalOf, type Send, type Transport } from "./transport.js";
import { UndiciTransport } from "./undici.js";
import { tellOnWire } from "./wire.js";

/** The host's `fetch` if it gives one; otherwise undici on Node, and the platform's `fetch` elsewhere. */
export function createTransport({ fetch }: Pick<ToolsetOptions, "fetch"> = {}): Transport {
  if (fetch !== undefined && typeof fetch !== "function") throw new TypeError("fetch must be a function.");
  if (loadUndici) noteDefaultDispatcher();
  return fetch || !loadUndici ? new FetchTransport(fetch) : new UndiciTransport(loadUndici);
}

/** What the requests of one toolset share. */
export class HttpClient {
  readonly credentials: Credentials;
  readonly #transport: Transport;
  readonly #traffic = new Traffic();
  #tokens: OAuthTokens | undefined;

  constructor(transport: Transport, tools: Iterable<Pick<ToolSettings, "api" | "auth">>) {
    this.credentials = new Credentials(tools);
    this.#transport = transport;
  }

  /** Gives the API's response, whatever its status, or throws what kept one from coming. */
  async send(call: Call, tool: OperationDescriptor, built: BuiltRequest, access: Access): Promise<HttpResponse> {
    const dispatcher = call.toolset.apis?.[tool.api]?.dispatcher;
    const { deadline } = call;
    const headers = callHeaders(call, tool, built, access);
    const transmit = () => {
      const request = httpRequest(built, access, headers, tool.maxResponseBytes, dispatcher);
      request.isWrite = tool.effect !== "read";
      const pending = this.#transport.send(request, call);
      return call.toolset.onWire ? tellOnWire({ call, tool, access, to: "api" }, request, pending) : pending;
    };
    const sendOnce = () => this.#traffic.send(call, tool, access, transmit);

    // Once a write may have happened, a later attempt's failure cannot say that it did not.
    let inDoubt = false;
    try {
      const send = access.oauth ? await this.#withToken(call, tool, access, access.oauth, sendOnce) : sendOnce;
      // A write is repeated only under an idempotency key.
      const extraAttempts = tool.effect === "read" || tool.idempotencyKey ? (tool.retry ?? DEFAULT_RETRIES) : 0;
      let outcome = await send();
      for (let attempt = 1; attempt <= extraAttempts && mayRetry(outcome, inDoubt) && !deadline.reason; attempt++) {
        const response = "fault" in outcome ? undefined : outcome;
        const delayMs = retryDelayMs(attempt, response && waitSeconds(response.status, response.headers));
        if (delayMs + LEAST_ATTEMPT_MS >= deadline.leftMs) break;
        inDoubt ||= tool.effect !== "read" && mayHaveHappened(outcome);
        call.emit({ type: "retry", attempt, delayMs, status: response?.status });
        await deadline.sleep(delayMs);
        outcome = await send();
      }
      if ("fault" in outcome) throw faultFailure(call, tool, outcome);
      // A 3xx is a success if the spec declares it, and otherwise leaves the write in doubt by itself.
      if (!inDoubt || outcome.status < 400 || mayHaveHappened(outcome)) return outcome;
      throw new CallFailure(kindOfStatus(outcome.status, true, outcome.headers), "", outcome.status);
    } catch (error) {
      if (!inDoubt || !(error instanceof CallFailure) || error.kind === "outcome_unknown") throw error;
      throw outcomeUnknown(`The API did not confirm the request, and a retry failed (${error.kind}).`, error.status);
    }
  }

  async #withToken(call: Call, tool: OperationDescriptor, access: Access, client: OAuthClient, send: Send) {
    const { api, name, concurrency } = tool;
    const dispatcher = call.toolset.apis?.[api]?.dispatcher;
    // Each user may need a token, so these queue too. They are no part of the API's rate.
    const endpoint = { destination: `${api} ${client.tokenUrl.origin} token`, credential: access.credential };
    const post: Post = (given) =>
      this.#traffic.send(call, { name, concurrency }, endpoint, () => {
        const request = { ...given, dispatcher };
        const pending = this.#transport.send(request, call);
        return call.toolset.onWire ? tellOnWire({ call, tool, access, to: "token" }, request, pending) : pending;
      });
    const tokens = this.#tokens ?? (await call.untimed(() => this.#openTokens()));
    return tokens.withToken(call, client, access, dispatcher ? api : "", post, send);
  }

  async #openTokens(): Promise<OAuthTokens> {
    const { OAuthTokens } = await import("./oauth.js");
    this.#tokens ??= new OAuthTokens();
    return this.#tokens;
  }
}

/** One idempotency key goes with all the attempts, which is what lets a write be retried. */
function callHeaders(call: Call, { idempotencyKey }: OperationDescriptor, built: BuiltRequest, access: Access) {
  if (!idempotencyKey) return call.traceHeaders;
  const key = headerValue(idempotencyKeyOf(call, built, access), "the idempotency key");
  return { ...call.traceHeaders, [idempotencyKey.toLowerCase()]: key };
}

/**
 * A step's key comes from its call's, from its request, and from how often that call has made the very same one.
 * So a repeated call sends the same keys in whatever order its steps run, and no key goes with two requests.
 */
function idempotencyKeyOf(call: Call, { body = "", ...head }: BuiltRequest, { basePath }: Access): string {
  const owner = [call.fallbackFor ?? call, ...call.enclosing].find(({ options }) => options.idempotencyKey);
  if (!owner) return crypto.randomUUID();
  const key = owner.options.idempotencyKey as string;
  // The host's key goes with the call's first request. Any other is a next page, or a merge's second try.
  if (owner === call && call.count(key) === 1) return key;
  const request = sha256(JSON.stringify([key, owner.name, call.name, basePath, head, sha256(body)]));
  // In the form of a random key, which some APIs insist on.
  return sha256(`${request} ${owner.count(request)}`).replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}

const mayHaveHappened = (outcome: HttpResponse | Fault) =>
  "fault" in outcome ? outcome.sent : kindOfStatus(outcome.status, true, outcome.headers) === "outcome_unknown";

function faultFailure(call: Call, tool: OperationDescriptor, outcome: Fault): CallFailure {
  const { reason } = call.deadline;
  if (!reason) call.report(outcome.fault);
  if (tool.effect !== "read" && outcome.sent) {
    const stopped = reason?.kind === "timeout" ? "The call timed out" : "The call was cancelled";
    return outcomeUnknown(`${reason ? stopped : "The connection was lost"} after the request was sent.`);
  }
  if (reason) return reason;
  const refusal = refusalOf(outcome);
  if (refusal) return misconfigured(refusal);
  const code = codeOf(outcome.fault);
  const happened = outcome.sent ? "The connection to the API was lost" : "The API could not be reached";
  return new CallFailure("unavailable", `${happened}${code && ` (${code})`}. Try again later.`);
}

const DEFAULT_RETRIES = 2;
const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 5000;

/** Whether the failure may pass, so that another attempt is worth making. */
function mayRetry(outcome: HttpResponse | Fault, inDoubt: boolean): boolean {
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
