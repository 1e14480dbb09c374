// Bounds the bytes of the answers that are being read at once.

/** An answer up to this size never waits. */
export const SMALL_BODY_BYTES = 2 ** 20;
const BUDGET_BYTES = 16 * 2 ** 20;

/** Stands for one answer. */
type Reader = { held: number };

/**
 * Large answers wait while they hold more than the budget. One, the leader, is read to its end outside the budget, so
 * that one can always finish, and a single slow download keeps nobody waiting.
 */
export class BodyBudget {
  #held = 0;
  #leader: Reader | undefined;
  readonly #waiting = new Map<Reader, () => void>();

  /** Notes how many bytes a reader holds, or is about to. If it gets a promise, it reads on only after that. */
  hold(reader: Reader, bytes: number): Promise<void> | undefined {
    if (bytes <= SMALL_BODY_BYTES) return undefined;
    this.#held += bytes - reader.held;
    reader.held = bytes;
    if (!this.#isSpent()) return undefined;
    this.#leader ??= reader;
    return this.#leader === reader ? undefined : new Promise((wake) => this.#waiting.set(reader, wake));
  }

  release(reader: Reader): void {
    if (reader.held === 0) return;
    this.#held -= reader.held;
    reader.held = 0;
    this.#waiting.delete(reader);
    if (this.#leader === reader) this.#leader = undefined;
    for (const [next, wake] of this.#waiting) {
      if (this.#isSpent()) {
        if (this.#leader) return;
        this.#leader = next;
      }
      this.#waiting.delete(next);
      wake();
    }
  }

  #isSpent(): boolean {
    return this.#held - (this.#leader?.held ?? 0) > BUDGET_BYTES;
  }
}
