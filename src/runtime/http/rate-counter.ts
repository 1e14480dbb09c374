// Rate limits, counted by rate-limiter-flexible. This is loaded by the first call that has one.
import RateLimiterMemory from "rate-limiter-flexible/lib/RateLimiterMemory.js";
import { getOrInsert } from "../maps.js";
import type { RateCounter } from "../types.js";

type Consume = (key: string) => Promise<unknown>;

/** `open` makes the limiter for one rate. */
export function rateCounter(open: (rate: { points: number; duration: number }) => Consume): RateCounter {
  const limiters = new Map<string, Consume>();
  return {
    take(key, { calls, perMs }) {
      const consume = getOrInsert(limiters, `${calls}/${perMs}`, () => open({ points: calls, duration: perMs / 1000 }));
      return consume(key).then(() => 0, waitAfter);
    },
  };
}

/** A limiter rejects with the time to wait, or with an error of its store. */
function waitAfter(refusal: { msBeforeNext?: number }): number {
  if (refusal.msBeforeNext === undefined) throw refusal;
  return Math.max(1, refusal.msBeforeNext);
}

export const memoryRateCounter = () =>
  rateCounter((rate) => {
    const limiter = new RateLimiterMemory(rate);
    return (key) => limiter.consume(key);
  });
