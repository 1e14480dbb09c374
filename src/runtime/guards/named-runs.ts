// The runs that a host has named, where there is no store. Memory is bounded, and yet no count is dropped before its
// run has expired, since that would open its caps again.
import { LRUCache } from "lru-cache";
import { sha256 } from "#platform";
import { atMost } from "../maps.js";
import { History } from "./history.js";

export const RUN_TTL_MS = 24 * 3_600_000;
const MAX_WHOLE = 10_000;
const MAX_SET_ASIDE = 250_000;

const isLive = ({ usedAt }: { usedAt: number }) => Date.now() - usedAt < RUN_TTL_MS;

export class NamedRuns {
  readonly #whole = new LRUCache<string, { history: History; usedAt: number }>({
    max: MAX_WHOLE,
    dispose: ({ history, usedAt }, key, reason) => {
      if (reason !== "evict" || history.counted.length === 0) return;
      this.#setAside.set(sha256(key), { counts: JSON.stringify(history.counts), usedAt });
      this.#dropExpired();
    },
  });
  /** The counts of the runs that more recent ones have pushed out. `hasRoomFor` bounds it. */
  readonly #setAside = new LRUCache<string, { counts: string; usedAt: number }>(atMost(Number.MAX_SAFE_INTEGER));

  /** The run's history. `held` is the one that the asker had last, which is put back if there is no other. */
  use(key: string, held: History | undefined): History {
    const known = this.#whole.get(key);
    if (known && (known.history === held || isLive(known))) {
      known.usedAt = Date.now();
      return known.history;
    }
    const history = held ?? new History();
    const digest = sha256(key);
    const aside = this.#setAside.peek(digest);
    if (aside && isLive(aside)) history.setCounts(JSON.parse(aside.counts));
    this.#setAside.delete(digest);
    this.#whole.set(key, { history, usedAt: Date.now() });
    return history;
  }

  /** Whether its counts could be kept. */
  hasRoomFor(history: History): boolean {
    if (this.#setAside.size >= MAX_SET_ASIDE) this.#dropExpired();
    return this.#setAside.size < MAX_SET_ASIDE || history.counted.length > 0;
  }

  #dropExpired(): void {
    for (;;) {
      const [oldest] = this.#setAside.rvalues();
      if (!oldest || isLive(oldest)) return;
      this.#setAside.pop();
    }
  }
}
