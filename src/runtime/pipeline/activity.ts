import type { Call } from "../call.js";
import type { WaitForPerson } from "../guards/approval.js";

/** Counts a toolset's unfinished calls and audit records, so that it can close without leaving anything half done. */
export class Activity {
  isClosing = false;
  isClosed = false;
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

  /** Resolves when they have all ended. */
  close(): Promise<void> {
    this.isClosing = true;
    for (const call of this.#waiting) call.deadline.cancel();
    this.#closed ??= new Promise((resolve) => {
      this.#onIdle = () => {
        this.isClosed = true;
        resolve();
      };
      if (this.#count === 0) this.#onIdle();
    });
    return this.#closed;
  }
}
