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

/** A fair queue: its queues take turns, and so do those within each. A waiter is a queue of its own. */
type Queues = Map<unknown, Queues | Waiter>;

function nextWaiter(queues: Queues): Waiter | undefined {
  for (const [key, queue] of queues) {
    queues.delete(key);
    if (!(queue instanceof Map)) return queue;
    const waiter = nextWaiter(queue);
    if (queue.size > 0) queues.set(key, queue);
    return waiter;
  }
  return undefined;
}

export class Gate {
  /** A call is known by its deadline. */
  readonly #inside = new Set<Deadline>();
  readonly #queues: Queues = new Map();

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

  /** Enters in the place of one who leaves, or rejects when the call must stop. `keys` go from wide to narrow. */
  queue(keys: string[], deadline: Deadline): Promise<void> {
    deadline.check();
    let queues = this.#queues;
    for (const key of keys) queues = getOrInsert(queues, key, (): Queues => new Map()) as Queues;
    return new Promise((admit, reject) => {
      queues.set(admit, { deadline, admit });
      deadline.listener = reject;
    });
  }

  leave(deadline: Deadline): void {
    if (!this.#inside.delete(deadline)) return;
    for (let next = nextWaiter(this.#queues); next; next = nextWaiter(this.#queues)) {
      // One that is passed over is ended by its deadline.
      if (next.deadline.reason || next.deadline.leftMs < LEAST_ATTEMPT_MS) continue;
      this.#inside.add(next.deadline);
      next.admit();
      return;
    }
  }
}

/** To an API, `AB-01` and `ab01` may be one record. Where they are two, one call only waits for the other. */
const withoutSpelling = (key: string) => key.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** Lets one call at a time have each key. */
export class Turns {
  readonly #gates = new Map<string, Gate>();

  /** Waits for all the keys, and gives the function that lets them go. They are taken in one order, so none deadlocks. */
  async take(keys: string[], deadline: Deadline): Promise<() => void> {
    const held: [string, Gate][] = [];
    const release = () => {
      for (const [key, gate] of held.splice(0)) {
        gate.leave(deadline);
        if (gate.isEmpty) this.#gates.delete(key);
      }
    };
    try {
      for (const key of [...new Set(keys.map(withoutSpelling))].sort()) {
        const gate = getOrInsert(this.#gates, key, () => new Gate());
        if (!gate.tryEnter(1, deadline)) await gate.queue([], deadline);
        held.push([key, gate]);
      }
      return release;
    } catch (error) {
      release();
      throw error;
    }
  }
}
