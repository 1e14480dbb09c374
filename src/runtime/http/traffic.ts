// When a request may leave: `concurrency`, `rateLimit`, and the pause that an API asks for.
import { sha256 } from "#platform";
import type { Call } from "../call.js";
import { afterListening, timedStore, type UseStore } from "../deadline.js";
import { DEFAULT_CONCURRENCY, type OperationDescriptor, type RateLimit } from "../descriptor.js";
import { CallFailure } from "../failure.js";
import { getOrInsert, SweptMap } from "../maps.js";
import type { Access } from "./access.js";
import { Gate, LEAST_ATTEMPT_MS } from "./gate.js";
import { MemoryRateCounter } from "./rate-counter.js";
import { kindOfStatus, waitSeconds } from "./status.js";
import type { Fault, HttpResponse, Send } from "./transport.js";

/** So that one wrong header cannot shut an API for good. */
const LONGEST_PAUSE_MS = 3_600_000;
/** How long a request keeps its place while the store counts it. */
const PLACE_KEPT_MS = 50;
/** After the store has taken longer, no request keeps its place for this long. */
const SLOW_FOR_MS = 1000;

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

/** One of the rate limits that a request is under. */
interface Allowance {
  key: string;
  limit: RateLimit;
  /** The request has come to the front of this limit's line, and asks the counter whoever else is waiting. */
  hadTurn: boolean;
  isTaken: boolean;
}

/** Those who wait for a rate limit stand in line, so that only the first asks the counter. */
interface Line {
  gate: Gate;
  opensAt: number;
}

/** The traffic of one toolset. */
export class Traffic {
  readonly #inFlight = new SweptMap<Gate>((gate) => gate.isEmpty);
  readonly #lines = new SweptMap<Line>(({ gate }) => gate.isEmpty);
  readonly #pausedUntil = new SweptMap<number>((time) => time <= performance.now());
  readonly #counter = new MemoryRateCounter();
  #useStore: UseStore | undefined;
  #slowUntil = 0;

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
    const { call } = request;
    for (;;) {
      const pauseMs = this.#pauseLeftMs(request);
      if (pauseMs > 0) {
        leave(request);
        await waitFor(call, pauseMs, "The API has asked for a pause");
      } else if (!request.inside) await this.#enter(request);
      else {
        await this.#takeAll(request);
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

  async #enter(request: PendingRequest, queue?: string[]): Promise<void> {
    if (this.#tryEnter(request)) return;
    const gate = this.#gateOf(request);
    await gate.queue(queue ?? userKeysOf(request), request.call.deadline);
    request.inside = gate;
  }

  /** Takes one request from each of its allowances, at one time. The request has a place before and after. */
  async #takeAll(request: PendingRequest): Promise<void> {
    const { call } = request;
    const allowances = allowancesOf(request);
    let leading: Line | undefined;
    try {
      for (;;) {
        const spent = await this.#tryTake(request, allowances);
        if (!spent) return;
        leave(request);
        const line = this.#lineOf(spent);
        const leftMs = () => line.opensAt - performance.now();
        const cause = `The limit of ${spent.limit.calls} requests in ${spent.limit.perMs / 1000} s is reached`;
        if (line !== leading) {
          leading?.gate.leave(call.deadline);
          leading = line;
          checkWait(call, leftMs(), cause);
          if (!line.gate.tryEnter(1, call.deadline)) {
            await line.gate.queue(userKeysOf(request), call.deadline).catch((reason) => {
              throw reason.kind === "timeout" ? rateLimited(cause, leftMs()) : reason;
            });
          }
          spent.hadTurn = true;
        }
        if (leftMs() > 0) await waitFor(call, leftMs(), cause);
        await this.#enter(request);
      }
    } finally {
      leading?.gate.leave(call.deadline);
    }
  }

  #lineOf({ key }: Allowance): Line {
    return getOrInsert(this.#lines, key, () => ({ gate: new Gate(), opensAt: 0 }));
  }

  /** Gives the allowance to wait for, if there is one. The others are then given back, or their requests would bunch up. */
  async #tryTake(request: PendingRequest, allowances: Allowance[]): Promise<Allowance | undefined> {
    const queuedFor = allowances.find(({ key, hadTurn }) => !hadTurn && this.#lines.get(key)?.gate.isEmpty === false);
    if (queuedFor) return queuedFor;
    for (const allowance of allowances) {
      if (allowance.isTaken) continue;
      const waitMs = await this.#count(request, allowance);
      if (waitMs > 0) {
        this.#lineOf(allowance).opensAt = performance.now() + waitMs;
        for (const other of allowances) if (other.isTaken) this.#giveBack(request.call, other);
        return allowance;
      }
      allowance.isTaken = allowance.hadTurn = true;
    }
    // It has had its user's turn, and its allowance is growing old.
    if (!request.inside) await this.#enter(request, []);
    return undefined;
  }

  #count(request: PendingRequest, allowance: Allowance): Promise<number> {
    const { runStore, runStoreTimeoutMs } = request.call.toolset;
    if (!runStore) return this.#counter.take(allowance.key, allowance.limit);
    this.#useStore ??= timedStore(runStore, runStoreTimeoutMs);
    return this.#countInStore(request, allowance, this.#useStore);
  }

  /** A request gives up its place if the store is slow, so that it keeps out no tool that needs none. */
  async #countInStore(request: PendingRequest, { key, limit }: Allowance, useStore: UseStore): Promise<number> {
    const take = async () => {
      const waitMs = await useStore((store) => store.take(storeKeyOf(key), limit));
      if (!(waitMs >= 0)) throw new TypeError("The store's take must give a number of milliseconds.");
      return waitMs;
    };
    if (performance.now() < this.#slowUntil) leave(request);
    const cancel = afterListening(PLACE_KEPT_MS, () => {
      this.#slowUntil = performance.now() + SLOW_FOR_MS;
      leave(request);
    });
    const message = "The rate limit could not be checked, so the request was not sent. Try again later.";
    return request.call.askHost(take, () => new CallFailure("unavailable", message)).finally(cancel);
  }

  #giveBack(call: Call, allowance: Allowance): void {
    const { key } = allowance;
    const { runStore } = call.toolset;
    if (!runStore) void this.#counter.giveBack(key);
    else if (!runStore.giveBack) return;
    else this.#useStore?.(async (store) => store.giveBack?.(storeKeyOf(key))).catch((error) => call.report(error));
    allowance.isTaken = false;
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

function allowancesOf({ api, tool }: PendingRequest): Allowance[] {
  const allowances: Allowance[] = [];
  const add = (name: string, limit: RateLimit) =>
    allowances.push({ key: `${name} ${limit.perMs}`, limit, hadTurn: false, isTaken: false });
  if (tool.rateLimit) add(`${api} ${tool.name}`, tool.rateLimit);
  if (tool.apiRateLimit) add(api, tool.apiRateLimit);
  return allowances;
}

/** A base URL can be a secret, and a store's keys are not. */
const storeKeyOf = (key: string) => sha256(key);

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
