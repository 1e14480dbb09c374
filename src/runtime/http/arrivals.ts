// Hands on together the responses that arrive in one turn of the event loop.
import { SMALL_BODY_BYTES } from "./body-budget.js";

/**
 * Calls that go on one by one, each between two reads of a socket, take far more CPU than those that pass through
 * the same code side by side. No response waits for any other to arrive.
 */
export class Arrivals {
  #waiting: (() => void)[] = [];
  #bytes = 0;
  /** Its `yield` is a `setImmediate` that the fake timers of a host's tests leave alone, whenever they are installed. */
  readonly #scheduler = process.getBuiltinModule("node:timers/promises").scheduler;

  add(bytes: number, handOn: () => void): void {
    this.#waiting.push(handOn);
    this.#bytes += bytes;
    // Their parsed bodies are all in memory at once.
    if (this.#bytes > SMALL_BODY_BYTES) this.#flush();
    else if (this.#waiting.length === 1) this.#scheduler.yield().then(this.#flush);
  }

  readonly #flush = () => {
    this.#bytes = 0;
    for (const handOn of this.#waiting.splice(0)) handOn();
  };
}
