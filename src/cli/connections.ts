// What `call` and `serve` connect through: the environment's proxy, and the Redis of `--redis-env`.
import type { RedisClient } from "../adapters/redis.js";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { useEnvProxy } from "../runtime/http/dispatchers.js";

/** Sends this process's requests as HTTP_PROXY, HTTPS_PROXY and NO_PROXY say. */
export function followEnvProxy(): Promise<void> {
  return useEnvProxy().catch((error) => {
    throw new DiagnosticError(reasonOf(error));
  });
}

const RETRY_MS = 500;
/** Runs that lie all over a cluster's slots. */
const PROBES = 256;

/** It fails at once if Redis cannot be reached or used. A connection that is lost later is made again. */
export async function connectRedis(url: string, onError: (error: unknown) => void) {
  const { redisStore } = await import("../adapters/redis.js");
  const client = await connectToPrimary(url, onError);
  const store = redisStore(client);
  try {
    // A refund of nothing is a write that leaves no key.
    await Promise.all(Array.from({ length: PROBES }, (_, at) => store.refundRun(`probe ${at}`, [])));
  } catch (error) {
    client.close();
    throw new DiagnosticError(`Cannot use the Redis that --redis-env names: ${reasonOf(error)}`, {
      hint: "It must be a primary that runs scripts and holds every key, and so no replica or node of a sharded cluster.",
    });
  }
  return { store, close: client.close };
}

/** After a failover the old primary stays connected, as a replica, while its address leads to the new one. */
async function connectToPrimary(url: string, onError: (error: unknown) => void) {
  const { createClient } = await import("redis").catch(() => {
    throw new DiagnosticError("--redis-env needs the redis package.", { hint: "Run `npm install redis`." });
  });
  let state: "starting" | "up" | "down" | "closed" = "starting";
  let reopening: NodeJS.Timeout | undefined;
  let client: ReturnType<typeof open>;

  function open() {
    const opened = createClient({
      url,
      // While Redis is down a guarded call is denied, and must not be counted when it comes back.
      disableOfflineQueue: true,
      // As `redisStore` sets it on a client that it is given whole.
      commandOptions: { timeout: 0 },
      socket: { reconnectStrategy: (_, cause) => (state === "starting" ? cause : RETRY_MS) },
    });
    opened.on("ready", () => {
      if (state !== "closed") state = "up";
    });
    opened.on("error", (error) => {
      if (state !== "up") return;
      state = "down";
      onError(error);
    });
    return opened;
  }

  function reopen(): void {
    reopening = undefined;
    client.destroy();
    client = open();
    // It tries until it is closed, and reports as it goes.
    client.connect().catch(() => {});
  }

  function noteDemotion(error: unknown): never {
    if (state === "up" && /\b(READONLY|MASTERDOWN)\b/.test(reasonOf(error))) reopening ??= setTimeout(reopen, RETRY_MS);
    throw error;
  }

  try {
    client = open();
    await client.connect();
  } catch (error) {
    // The URL is not repeated, since it may hold a password.
    throw new DiagnosticError(`Cannot connect to the Redis that --redis-env names: ${reasonOf(error)}`, {
      hint: "The variable holds a URL such as redis://127.0.0.1:6379.",
    });
  }
  return {
    get isReady() {
      return client.isReady;
    },
    eval: (script, options) => client.eval(script, options).catch(noteDemotion),
    get: (key) => client.get(key).catch(noteDemotion),
    set: (key, value, options) => client.set(key, value, options).catch(noteDemotion),
    close() {
      state = "closed";
      clearTimeout(reopening);
      client.destroy();
    },
  } satisfies RedisClient & { close(): void };
}
