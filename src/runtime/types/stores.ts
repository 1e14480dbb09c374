// What a host implements to share caches, runs and rate limits between processes.
import type { RateLimit } from "../descriptor.js";

export interface RunHistory {
  /** Which tools have succeeded, and the values that they returned for `from`. */
  facts: string[];
  /** Calls and sums, as decimals. */
  counts: Record<string, string>;
  userText: string[];
}

/** A run's history, as plain JSON. */
export interface RunSnapshot extends RunHistory {
  version: 1;
}

/** The part of Keyv that the cache uses. */
export interface CacheStore {
  get(key: string): unknown;
  set(key: string, value: string, ttlMs?: number): unknown;
  /**
   * The value at `key` is a JSON map of times, in milliseconds since 1970. In one atomic step, this sets that of `name`,
   * drops those that have passed, and lets the key expire at the latest. Without it, that is done by `get` and `set`.
   */
  mark?(key: string, name: string, until: number): unknown;
}

/** Counts requests against rate limits, in this process or across several. */
export interface RateCounter {
  /** Takes one request from the allowance of `key`. Gives 0, or the milliseconds until there is room. */
  take(key: string, limit: RateLimit): Promise<number>;
  /** Undoes the latest `take`, whose request another limit has held back. Without it, that request keeps its allowance. */
  giveBack?(key: string): Promise<void>;
}

/** An amount to add to one of a run's counts. Both numbers are decimals of any length, and never negative. */
export interface RunCharge {
  name: string;
  amount: string;
  max?: string | undefined;
}

/** Keeps runs and rate limits for several processes. Each method is atomic, and a run that it lacks is empty. */
export interface RunStore extends RateCounter {
  /** How long it keeps a run after any method has used it. Default: 24 hours or more. */
  readonly runTtlMs?: number | undefined;
  /** With `facts`, it gives only those of them that the run has. */
  readRun(run: string, facts?: readonly string[]): Promise<RunHistory>;
  /** Adds the facts and texts that are new, and raises each count that is lower. */
  mergeRun(run: string, history: RunHistory): Promise<void>;
  /** Adds every amount, or none if a count would pass its `max`. Gives the counts afterwards. */
  chargeRun(run: string, charges: readonly RunCharge[]): Promise<{ charged: boolean; counts: RunHistory["counts"] }>;
  /** Takes the amounts off again, down to zero at most. */
  refundRun(run: string, charges: readonly RunCharge[]): Promise<void>;
}
