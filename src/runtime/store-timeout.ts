/** Limits the waits for one of the host's stores. One that has stalled is tried only now and then, so no work piles up. */
export class StoreTimeout {
  readonly #name: string;
  readonly #retryMs: number;
  #skippedUntil: number | undefined;

  constructor(name: string, retryMs: number) {
    this.#name = name;
    this.#retryMs = retryMs;
  }

  /** Rejects after `limitMs`. `late` gets an answer that comes after that. */
  within<T>(limitMs: number, work: () => T | Promise<T>, late?: (answer: T) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#skippedUntil !== undefined) {
        if (performance.now() < this.#skippedUntil)
          throw new Error(`${this.#name} has not answered an earlier command.`);
        this.#skippedUntil = performance.now() + this.#retryMs;
      }
      const answer = Promise.resolve(work());
      let isLate = false;
      const timer = setTimeout(() => {
        isLate = true;
        this.#skippedUntil = performance.now() + this.#retryMs;
        reject(new Error(`${this.#name} took over ${limitMs} ms.`));
      }, limitMs);
      answer
        .finally(() => {
          clearTimeout(timer);
          this.#skippedUntil = undefined;
        })
        .then((value) => (isLate ? late?.(value) : resolve(value)))
        .catch(reject);
    });
  }
}
