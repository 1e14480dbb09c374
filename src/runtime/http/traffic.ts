// When a request may leave: `concurrency`, `rateLimit`, and the pause that an API asks for.
import { sha256 } from "#platform";
import type { Call } from "../call.js";
import { DEFAULT_CONCURRENCY, type OperationDescriptor, type RateLimit } from "../descriptor.js";
import { CallFailure } from "../failure.js";
import { getOrInsert } from "../maps.js";
import type { RateCounter } from "../types.js";
import type { Access } from "./access.js";
import { Gate, LEAST_ATTEMPT_MS } from "./gate.js";
import { kindOfStatus, waitSeconds } from "./status.js";
import type { Fault, HttpResponse, Send } from "./transport.js";

/** So that one wrong header cannot shut an API for good. */
const LONGEST_PAUSE_MS = 3_600_000;
const FIRST_SWEEP_SIZE = 1000;

/** Drops its spent entries whenever it has doubled, since base URLs and credentials may differ for every user. */
class SweptMap<Value> extends Map<string, Value> {
  readonly #isSpent: (value: Value) => boolean;
  #sweepAt = FIRST_SWEEP_SIZE;

  constructor(isSpent: (value: Value) => boolean) {
    super();
    this.#isSpent = isSpent;
  }

  override set(key: string, value: Value): this {
    if (this.size >= this.#sweepAt) {
      for (const [old, kept] of this) if (this.#isSpent(kept)) this.delete(old);
      this.#sweepAt = Math.max(FIRST_SWEEP_SIZE, this.size * 2);
    }
    return super.set(key, value);
  }
}

type Limited = Pick<OperationDescriptor, "name" | "concurrency" | "apiRateLimit" | "rateLimit">;
type Destination = Pick<Access, "destination" | "credential">;

/** One request that wants to leave. */
interface PendingRequest {
  call: Call;
  tool: Limited;
  /** The API's name and base URL. */
  api: string;
  credential: string;
  /** The gate in which it holds a place. */
  inside: Gate | undefined;
}

/** The traffic of one toolset. */
export class Traffic {
  readonly #inFlight = new SweptMap<Gate>((gate) => gate.isEmpty);
  /** Those who wait for a rate limit stand in line, so that only the first asks the counter. */
  readonly #lines = new SweptMap<{ gate: Gate; opensAt: number }>(({ gate }) => gate.isEmpty);
  readonly #pausedUntil = new SweptMap<number>((time) => time <= performance.now());
  #counter: RateCounter | undefined;

  /** Waits inside the deadline for the request's turn. It throws only if nothing was sent. */
  async send(call: Call, tool: Limited, to: Destination, send: Send): Promise<HttpResponse | Fault> {
    const request: PendingRequest = { call, tool, api: to.destination, credential: to.credential, inside: undefined };
    try {
      const isFree = !tool.rateLimit && !tool.apiRateLimit && this.#pauseLeftMs(request) <= 0;
      if (!isFree || !this.#tryEnter(request)) await this.#admit(request);
      const outcome = await send();
      if ("status" in outcome && outcome.status >= 400) this.#notePause(request, outcome);
      return outcome;
    } finally {
      leave(request);
    }
  }

  /**
   * The allowance is taken with a place in hand, or requests would bunch up behind the gate and leave faster than the
   * rate. No place is held during a wait, which would keep other tools and users out.
   */
  async #admit(request: PendingRequest): Promise<void> {
    const { call, tool, api } = request;
    for (;;) {
      const pauseMs = this.#pauseLeftMs(request);
      if (pauseMs > 0) {
        leave(request);
        await waitFor(call, pauseMs, "The API has asked for a pause");
      } else if (!request.inside) await this.#enter(request);
      else {
        if (tool.rateLimit) await this.#take(request, `${api} ${tool.name}`, tool.rateLimit);
        if (tool.apiRateLimit) await this.#take(request, api, tool.apiRateLimit);
        if (this.#pauseLeftMs(request) <= 0) return;
      }
    }
  }

  #gateOf({ api }: PendingRequest): Gate {
    return getOrInsert(this.#inFlight, api, () => new Gate());
  }

  #tryEnter(request: PendingRequest): boolean {
    const gate = this.#gateOf(request);
    if (gate.tryEnter(request.tool.concurrency ?? DEFAULT_CONCURRENCY, request.call.deadline)) request.inside = gate;
    return request.inside !== undefined;
  }

  async #enter(request: PendingRequest): Promise<void> {
    if (this.#tryEnter(request)) return;
    const gate = this.#gateOf(request);
    await gate.queue(userKeysOf(request), request.call.deadline);
    request.inside = gate;
  }

  /** Takes one request from an allowance. The request has a place before and after. */
  async #take(request: PendingRequest, name: string, limit: RateLimit): Promise<void> {
    const { call } = request;
    const key = `${name} ${limit.perMs}`;
    const isQueueing = this.#lines.get(key)?.gate.isEmpty === false;
    let waitMs = isQueueing ? undefined : await this.#count(call, key, limit);
    if (waitMs === 0) return;

    leave(request);
    const line = getOrInsert(this.#lines, key, () => ({ gate: new Gate(), opensAt: 0 }));
    const leftMs = () => line.opensAt - performance.now();
    const cause = `The limit of ${limit.calls} requests in ${limit.perMs / 1000} s is reached`;
    if (waitMs) line.opensAt = performance.now() + waitMs;
    checkWait(call, leftMs(), cause);
    if (!line.gate.tryEnter(1, call.deadline)) {
      await line.gate.queue(userKeysOf(request), call.deadline).catch((reason) => {
        throw reason.kind === "timeout" ? rateLimited(cause, leftMs()) : reason;
      });
    }
    try {
      for (;;) {
        if (leftMs() > 0) await waitFor(call, leftMs(), cause);
        await this.#enter(request);
        waitMs = await this.#count(call, key, limit);
        if (waitMs === 0) return;
        line.opensAt = performance.now() + waitMs;
        leave(request);
      }
    } finally {
      line.gate.leave(call.deadline);
    }
  }

  async #count(call: Call, key: string, limit: RateLimit): Promise<number> {
    const store = call.toolset.runStore;
    if (!store) return (this.#counter ?? (await call.untimed(() => this.#openCounter()))).take(key, limit);
    const take = async () => {
      // A base URL can be a secret, and a store's keys are not.
      const waitMs = await store.take(sha256(key), limit);
      if (!(waitMs >= 0)) throw new TypeError("The store's take must give a number of milliseconds.");
      return waitMs;
    };
    const message = "The rate limit could not be checked, so the request was not sent. Try again later.";
    return call.askHost(take, () => new CallFailure("unavailable", message));
  }

  async #openCounter(): Promise<RateCounter> {
    const { memoryRateCounter } = await import("./rate-counter.js");
    this.#counter ??= memoryRateCounter();
    return this.#counter;
  }

  #pauseLeftMs(request: PendingRequest): number {
    if (this.#pausedUntil.size === 0) return 0;
    const key = pauseKeyOf(request);
    const leftMs = (this.#pausedUntil.get(key) ?? 0) - performance.now();
    if (leftMs <= 0) this.#pausedUntil.delete(key);
    return leftMs;
  }

  #notePause(request: PendingRequest, { status, headers }: HttpResponse): void {
    const seconds = kindOfStatus(status, false, headers) === "rate_limited" && waitSeconds(status, headers);
    const pauseMs = Math.min((seconds || 0) * 1000, LONGEST_PAUSE_MS);
    if (pauseMs > Math.max(0, this.#pauseLeftMs(request)))
      this.#pausedUntil.set(pauseKeyOf(request), performance.now() + pauseMs);
  }
}

const pauseKeyOf = ({ api, credential }: PendingRequest) => `${api} ${credential}`;

function leave(request: PendingRequest): void {
  request.inside?.leave(request.call.deadline);
  request.inside = undefined;
}

/** Users differ by their credential or, where they share one, by their context. */
function userKeysOf({ credential, call }: PendingRequest): string[] {
  const plainValues = (value: unknown, depth: number): unknown => {
    if (typeof value !== "object" || value === null) return typeof value === "function" ? "" : String(value);
    return depth > 0 ? Object.values(value).map((part) => plainValues(part, depth - 1)) : "";
  };
  return [credential, JSON.stringify(plainValues(call.context, 2))];
}

function rateLimited(cause: string, waitMs: number): CallFailure {
  const seconds = Math.max(1, Math.ceil(waitMs / 1000));
  return new CallFailure("rate_limited", `${cause}, so the request was not sent. Retry after ${seconds} seconds.`);
}

function checkWait({ deadline }: Call, waitMs: number, cause: string): void {
  if (waitMs + LEAST_ATTEMPT_MS >= deadline.leftMs) throw rateLimited(cause, waitMs);
}

function waitFor(call: Call, waitMs: number, cause: string): Promise<void> {
  checkWait(call, waitMs, cause);
  return call.deadline.sleep(Math.ceil(waitMs));
}
