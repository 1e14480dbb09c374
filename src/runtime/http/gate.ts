// Lets so many calls through at once, and the rest by turns.

import type { Deadline } from "../deadline.js";
import { getOrInsert } from "../maps.js";

/** With less time than this left, a request would only turn a clear failure into a timeout, or a write into a doubt. */
export const LEAST_ATTEMPT_MS = 50;

/** When a worker's request is dropped, its calls stop where they are, and never give back what they hold. */
export const isAbandoned = (deadline: Deadline) => deadline.leftMs < -LEAST_ATTEMPT_MS;

interface Waiter {
  deadline: Deadline;
  admit: () => void;
}

/** Its lanes take turns, and so do the lanes within each. A waiter is a lane of its own. */
type Lanes = Map<unknown, Lanes | Waiter>;

function takeTurn(lanes: Lanes): Waiter | undefined {
  for (const [key, lane] of lanes) {
    lanes.delete(key);
    if (!(lane instanceof Map)) return lane;
    const waiter = takeTurn(lane);
    if (lane.size > 0) lanes.set(key, lane);
    return waiter;
  }
  return undefined;
}

export class Gate {
  /** A call is known by its deadline. */
  readonly #inside = new Set<Deadline>();
  readonly #lanes: Lanes = new Map();

  get isEmpty(): boolean {
    return this.#inside.size === 0;
  }

  /** Enters if there is room. */
  tryEnter(capacity: number, deadline: Deadline): boolean {
    if (this.#inside.size >= capacity) {
      for (const oldest of this.#inside) {
        if (!isAbandoned(oldest)) break;
        this.leave(oldest);
      }
      if (this.#inside.size >= capacity) return false;
    }
    this.#inside.add(deadline);
    return true;
  }

  /** Enters in the place of one who leaves, or rejects when the call must stop. `lane` goes from wide to narrow. */
  queue(lane: string[], deadline: Deadline): Promise<void> {
    deadline.check();
    let lanes = this.#lanes;
    for (const key of lane) lanes = getOrInsert(lanes, key, (): Lanes => new Map()) as Lanes;
    return new Promise((admit, reject) => {
      lanes.set(admit, { deadline, admit });
      deadline.listener = reject;
    });
  }

  leave(deadline: Deadline): void {
    if (!this.#inside.delete(deadline)) return;
    for (let next = takeTurn(this.#lanes); next; next = takeTurn(this.#lanes)) {
      // One that is passed over is ended by its deadline.
      if (next.deadline.reason || next.deadline.leftMs < LEAST_ATTEMPT_MS) continue;
      this.#inside.add(next.deadline);
      next.admit();
      return;
    }
  }
}
