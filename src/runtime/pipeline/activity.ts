import type { Call } from "../call.js";
import type { WaitForPerson } from "../guards/approval.js";

/** What a toolset has in hand, so that it can close without leaving anything half done. */
export class Activity {
  isClosing = false;
  #count = 0;
  #onIdle: (() => void) | undefined;
  #closed: Promise<void> | undefined;
  readonly #waiting = new Set<Call>();

  begin(): void {
    this.#count++;
  }

  end(): void {
    if (--this.#count === 0) this.#onIdle?.();
  }

  /** A person may never answer, and nothing has been sent, so closing cancels such a wait. */
  readonly waitForPerson: WaitForPerson = async (call, wait) => {
    this.#waiting.add(call);
    if (this.isClosing) call.deadline.cancel();
    try {
      return await call.untimed(wait);
    } finally {
      this.#waiting.delete(call);
    }
  };

  /** Resolves when nothing is left in hand. */
  close(): Promise<void> {
    this.isClosing = true;
    for (const call of this.#waiting) call.deadline.cancel();
    this.#closed ??= new Promise((resolve) => {
      this.#onIdle = resolve;
      if (this.#count === 0) resolve();
    });
    return this.#closed;
  }
}
