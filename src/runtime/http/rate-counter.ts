// Rate limits in this process. The time of each request is kept, so that a limit holds over any span of its length.
import type { RateLimit } from "../descriptor.js";
import { getOrInsert, SweptMap } from "../maps.js";
import type { RateCounter } from "../types.js";

/** When each request stops counting, earliest first. Those before `first` have. */
interface Log {
  ends: number[];
  first: number;
}

export class MemoryRateCounter implements RateCounter {
  readonly #logs = new SweptMap<Log>(({ ends }) => (ends.at(-1) ?? 0) <= performance.now());

  async take(key: string, { calls, perMs }: RateLimit): Promise<number> {
    const now = performance.now();
    const log = getOrInsert(this.#logs, key, (): Log => ({ ends: [], first: 0 }));
    const waitMs = (log.ends.at(-calls) ?? now) - now;
    if (waitMs > 0) return waitMs;
    log.ends.push(now + perMs);
    while ((log.ends[log.first] as number) <= now) log.first++;
    // In bulk, since each removal moves all the rest.
    if (log.first > log.ends.length / 2) {
      log.ends.splice(0, log.first);
      log.first = 0;
    }
    return 0;
  }

  async giveBack(key: string): Promise<void> {
    const log = this.#logs.get(key);
    if (log && log.ends.length > log.first) log.ends.pop();
  }
}
