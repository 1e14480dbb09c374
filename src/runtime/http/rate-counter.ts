// Counts requests in this process. It is loaded by the first call that has a rate limit and no store.
import RateLimiterMemory from "rate-limiter-flexible/lib/RateLimiterMemory.js";
import type { RateCounter } from "../types.js";

export function memoryRateCounter(): RateCounter {
  const limiters = new Map<string, RateLimiterMemory>();
  return {
    take(key, { calls, perMs }) {
      const rate = `${calls}/${perMs}`;
      const limiter = limiters.get(rate) ?? new RateLimiterMemory({ points: calls, duration: perMs / 1000 });
      limiters.set(rate, limiter);
      return limiter.consume(key).then(
        () => 0,
        ({ msBeforeNext }) => Math.max(1, msBeforeNext),
      );
    },
  };
}
