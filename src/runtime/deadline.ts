// The limits on waiting: a call's deadline, and the time that a host's store may take.
import { CallFailure } from "./failure.js";
import { getOrInsert } from "./maps.js";
import type { RunStore } from "./types.js";

type Listener = (reason: CallFailure) => void;

// One listener per host signal: Node warns of a leak past ten, and a turn's parallel calls share a signal.
const followers = new WeakMap<AbortSignal, Set<Deadline>>();

function follow(signal: AbortSignal): Set<Deadline> {
  const deadlines = new Set<Deadline>();
  signal.addEventListener("abort", () => {
    for (const deadline of deadlines) deadline.cancel();
  });
  return deadlines;
}

/** A call's time limit and the host's signal in one. It is a plain timer, which costs far less than an AbortSignal. */
export class Deadline {
  /** Why the call must stop, once it must. */
  reason: CallFailure | undefined;
  /** A call waits for one thing at a time, and that thing listens here. */
  listener: Listener | undefined;
  #controller: AbortController | undefined;
  readonly #limitMs: number;
  readonly #siblings: Set<Deadline> | undefined;
  #leftMs: number;
  #runningSince = 0;
  #pauses = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(limitMs: number, signal: AbortSignal | undefined) {
    this.#limitMs = this.#leftMs = limitMs;
    if (signal?.aborted) this.cancel();
    else if (signal) this.#siblings = getOrInsert(followers, signal, follow).add(this);
    this.#start();
  }

  get leftMs(): number {
    return this.#pauses > 0 ? this.#leftMs : this.#leftMs - (performance.now() - this.#runningSince);
  }

  /** The deadline as a signal, for code that takes one. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.reason) this.#controller.abort(this.reason);
    return this.#controller.signal;
  }

  check(): void {
    if (this.reason) throw this.reason;
  }

  /** Settles as `work` does, or rejects as soon as the call must stop. */
  race<T>(work: T): Promise<Awaited<T>> {
    return new Promise((resolve, reject) => {
      Promise.resolve(work).then(resolve, reject);
      if (this.reason) reject(this.reason);
      else this.listener = reject;
    });
  }

  async sleep(ms: number): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const slept = new Promise((resolve) => {
      timer = setTimeout(resolve, ms);
    });
    await this.race(slept).finally(() => clearTimeout(timer));
  }

  /** Waits with this clock stopped, and no other. The host's signal still cancels. */
  async stoppedFor<T>(wait: () => T): Promise<Awaited<T>> {
    this.#leftMs = this.leftMs;
    this.#pauses++;
    clearTimeout(this.#timer);
    try {
      return await wait();
    } finally {
      if (--this.#pauses === 0) {
        // Pauses that follow each other closely would put off the timer for ever.
        if (this.#leftMs <= 0) this.#expire();
        this.#start();
      }
    }
  }

  cancel(): void {
    this.#stop(new CallFailure("cancelled", "The call was cancelled. Do not repeat it unless asked to."));
  }

  end(): void {
    this.#pauses = Number.POSITIVE_INFINITY;
    clearTimeout(this.#timer);
    this.#siblings?.delete(this);
  }

  #start(): void {
    this.#runningSince = performance.now();
    this.#timer = setTimeout(() => this.#expire(), Math.max(1, Math.ceil(this.#leftMs)));
  }

  #expire(): void {
    this.#stop(
      new CallFailure("timeout", `The call timed out after ${this.#limitMs / 1000} s. Try again, or ask for less.`),
    );
  }

  #stop(reason: CallFailure): void {
    if (this.reason) return;
    this.reason = reason;
    this.listener?.(reason);
    this.#controller?.abort(reason);
  }
}

const SLICES = 10;

/**
 * Calls back after `ms` in which the process could have read its sockets, and gives a function that cancels that. The
 * time is counted in slices, so a process that was kept busy, however long, has used up only one.
 */
export function afterListening(ms: number, then: () => void): () => void {
  let left = SLICES;
  const tick = () => {
    if (--left === 0) then();
    else timer = setTimeout(tick, ms / SLICES);
  };
  let timer = setTimeout(tick, ms / SLICES);
  return () => clearTimeout(timer);
}

/** How many times its limit a command may wait, for as long as the store answers others. */
const MAX_ROUNDS = 10;

/** By store, since its runs, rate limits and cache may all queue on one connection. */
const answerCounts = new WeakMap<object, { count: number }>();

/** Limits the waits for one of the host's stores. One that has stalled is tried only now and then, so no work piles up. */
export class StoreTimeout {
  readonly #name: string;
  readonly #answers: { count: number };
  readonly #retryMs: number;
  #skippedUntil: number | undefined;

  constructor(name: string, store: object, retryMs: number) {
    this.#name = name;
    this.#answers = getOrInsert(answerCounts, store, () => ({ count: 0 }));
    this.#retryMs = retryMs;
  }

  /** Rejects once the store has been silent for `limitMs`. `late` gets an answer that comes after that. */
  within<T>(limitMs: number, work: () => T | Promise<T>, late?: (answer: T) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#skippedUntil !== undefined) {
        if (performance.now() < this.#skippedUntil)
          throw new Error(`${this.#name} has not answered an earlier command.`);
        this.#skippedUntil = performance.now() + this.#retryMs;
      }
      const answer = Promise.resolve(work());
      let isLate = false;
      let cancel = () => {};
      const listen = (round: number) => {
        const heard = this.#answers.count;
        cancel = afterListening(limitMs, () => {
          if (this.#answers.count > heard && round < MAX_ROUNDS) return listen(round + 1);
          isLate = true;
          this.#skippedUntil = performance.now() + this.#retryMs;
          reject(new Error(`${this.#name} took over ${limitMs * round} ms.`));
        });
      };
      listen(1);
      answer
        .finally(() => {
          cancel();
          this.#skippedUntil = undefined;
        })
        .then((value) => {
          this.#answers.count++;
          return isLate ? late?.(value) : resolve(value);
        })
        .catch(reject);
    });
  }
}

const RUN_STORE_TIMEOUT_MS = 1000;

/** Uses the store under its time limit. `late` gets an answer that came after the time was up. */
export type UseStore = <T>(work: (store: RunStore) => Promise<T>, late?: (answer: T) => void) => Promise<T>;

export function timedStore(store: RunStore, limitMs = RUN_STORE_TIMEOUT_MS): UseStore {
  const timeout = new StoreTimeout("The run store", store, limitMs);
  return (work, late) => timeout.within(limitMs, () => work(store), late);
}
