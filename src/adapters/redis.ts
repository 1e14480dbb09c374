// toolmint/redis: runs, rate limits and the cache in Redis, for several processes.

import RateLimiterRedis from "rate-limiter-flexible/lib/RateLimiterRedis.js";
import { sha256 } from "#platform";
import { RUN_TTL_MS } from "../runtime/guards/run.js";
import { rateCounter } from "../runtime/http/rate-counter.js";
import type { CacheStore, RunCharge, RunStore } from "../runtime/types.js";
import { CHARGE, MERGE, READ, REFUND } from "./redis-scripts.js";

/** The part of a client of the `redis` package that is used. */
export interface RedisClient {
  readonly isReady?: boolean;
  eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown>;
  get(key: string): Promise<unknown>;
  set(key: string, value: string, options?: { PX: number }): Promise<unknown>;
}

export interface RedisStoreOptions {
  /** Goes before every key, to keep apart deployments that share a database. */
  prefix?: string | undefined;
  /** How long a run is kept after its last use. Default: 24 hours. */
  runTtlMs?: number | undefined;
}

/** A server that has stalled would otherwise have commands queue up without end. */
const MAX_UNANSWERED = 10_000;

/** Give it to `createToolset` as `runStore`, as `cacheStore`, or as both. The host connects and closes the client. */
export function redisStore(client: RedisClient, options: RedisStoreOptions = {}): RunStore & CacheStore {
  const { prefix = "", runTtlMs = RUN_TTL_MS } = options;
  if (typeof client?.eval !== "function") throw new TypeError('redisStore needs a client from the "redis" package.');
  if (!Number.isSafeInteger(runTtlMs) || runTtlMs < 1) throw new TypeError("runTtlMs must be a whole number above 0.");

  let unanswered = 0;
  /** The client would hold a command until it has reconnected, and send it long after its call has ended. */
  async function send<T>(command: () => Promise<T>): Promise<T> {
    if (client.isReady === false) throw new Error("The Redis client is not connected.");
    if (unanswered >= MAX_UNANSWERED) throw new Error("Redis is not answering.");
    unanswered++;
    return command().finally(() => unanswered--);
  }

  function script<Reply>(source: string, run: string, args: string[]): Promise<Reply> {
    // The braces put a run's keys in one slot of a cluster.
    const stem = `${prefix}toolmint:run:{${sha256(run)}}`;
    const keys = [`${stem}:facts`, `${stem}:counts`, `${stem}:text`];
    return send(() => client.eval(source, { keys, arguments: [String(runTtlMs), ...args] })) as Promise<Reply>;
  }

  return {
    async readRun(run, wanted) {
      const args = wanted ? ["some", ...wanted] : ["all"];
      const [facts, counts, userText] = await script<[string[], string[], string[]]>(READ, run, args);
      return { facts, counts: countsOf(counts), userText };
    },
    async mergeRun(run, { facts, counts, userText }) {
      const sizes = [facts.length, userText.length].map(String);
      await script(MERGE, run, [...sizes, ...facts, ...userText, ...Object.entries(counts).flat()]);
    },
    async chargeRun(run, charges) {
      const [charged, counts] = await script<[number, string[]]>(CHARGE, run, charges.flatMap(argumentsOf));
      return { charged: charged === 1, counts: countsOf(counts) };
    },
    async refundRun(run, charges) {
      await script(REFUND, run, charges.flatMap(argumentsOf));
    },

    ...rateCounter((rate) => {
      const settings = { ...rate, keyPrefix: `${prefix}toolmint:rate`, storeClient: client, useRedisPackage: true };
      const limiter = new RateLimiterRedis(settings);
      return (key) => send(() => limiter.consume(key));
    }),

    get: async (key) => (await send(() => client.get(prefix + key))) ?? undefined,
    set: (key, value, ttlMs) =>
      send(() => client.set(prefix + key, value, ttlMs ? { PX: Math.ceil(ttlMs) } : undefined)),
  };
}

const argumentsOf = ({ name, amount, max = "" }: RunCharge) => [name, amount, max];

function countsOf(pairs: string[]): Record<string, string> {
  return Object.fromEntries(pairs.flatMap((name, at) => (at % 2 === 0 ? [[name, pairs[at + 1] as string]] : [])));
}
