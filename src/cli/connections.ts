// What `call` and `serve` connect through: the environment's proxy, and the Redis of `--redis-env`.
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

/** It fails at once if Redis cannot be reached. A connection that is lost later is made again. */
export async function connectRedis(url: string, onError: (error: unknown) => void) {
  const { createClient } = await import("redis").catch(() => {
    throw new DiagnosticError("--redis-env needs the redis package.", { hint: "Run `npm install redis`." });
  });
  const { redisStore } = await import("../adapters/redis.js");
  let state: "starting" | "up" | "down" = "starting";
  try {
    const client = createClient({
      url,
      // While Redis is down a guarded call is denied, and must not be counted when it comes back.
      disableOfflineQueue: true,
      socket: { reconnectStrategy: (_, cause) => (state === "starting" ? cause : RETRY_MS) },
    });
    client.on("ready", () => {
      state = "up";
    });
    client.on("error", (error) => {
      if (state !== "up") return;
      state = "down";
      onError(error);
    });
    await client.connect();
    return { store: redisStore(client), close: () => client.destroy() };
  } catch (error) {
    // The URL is not repeated, since it may hold a password.
    throw new DiagnosticError(`Cannot connect to the Redis that --redis-env names: ${reasonOf(error)}`, {
      hint: "The variable holds a URL such as redis://127.0.0.1:6379.",
    });
  }
}
