// A run in a `runStore`. Its history here is a copy, which is brought up to date before any guard reads it.
import { StoreTimeout } from "../store-timeout.js";
import type { RunCharge, RunHistory, RunStore } from "../types.js";
import type { History } from "./history.js";

const DEFAULT_TIMEOUT_MS = 1000;

/** Uses the store under its time limit. `late` gets an answer that came after the time was up. */
export type UseStore = <T>(work: (store: RunStore) => Promise<T>, late?: (answer: T) => void) => Promise<T>;

export function timedStore(store: RunStore, limitMs = DEFAULT_TIMEOUT_MS): UseStore {
  const timeout = new StoreTimeout("The run store", limitMs);
  return (work, late) => timeout.within(limitMs, () => work(store), late);
}

export class StoredRun {
  readonly #useStore: UseStore;
  readonly #key: string;
  readonly #history: History;
  #unsaved: RunHistory[] = [];
  #saved: Promise<unknown> = Promise.resolve();

  constructor(useStore: UseStore, key: string, history: History) {
    this.#useStore = useStore;
    this.#key = key;
    this.#history = history;
  }

  /** What cannot be saved now is tried again before the store is next read. */
  add(more: RunHistory): Promise<void> {
    this.#unsaved.push(more);
    return this.#save();
  }

  /** Without `facts`, it reads them all. */
  async read(facts?: string[]): Promise<void> {
    await this.#save();
    const unknown = facts?.filter((fact) => !this.#history.facts.has(fact));
    const stored = await this.#useStore((store) => store.readRun(this.#key, unknown));
    this.#history.merge(stored);
    this.#history.setCounts(stored.counts);
  }

  /** `settled` is called while the history has the counts as this charge left them. */
  async charge<T>(charges: RunCharge[], settled: (charged: boolean) => T): Promise<T> {
    const bare = charges.map(({ name, amount, max }) => ({ name, amount, max }));
    const { charged, counts } = await this.#useStore(
      (store) => store.chargeRun(this.#key, bare),
      // The call has been denied by then.
      (late) => late.charged && this.refund(bare).catch(() => {}),
    );
    this.#history.setCounts(counts);
    return settled(charged === true);
  }

  refund(charges: RunCharge[]): Promise<void> {
    const bare = charges.map(({ name, amount }) => ({ name, amount }));
    return this.#useStore((store) => store.refundRun(this.#key, bare));
  }

  async #save(): Promise<void> {
    const earlier = this.#saved;
    const batch = this.#unsaved.splice(0);
    if (batch.length === 0) return void (await earlier);
    const all: RunHistory = {
      facts: batch.flatMap(({ facts }) => facts),
      userText: batch.flatMap(({ userText }) => userText),
      counts: Object.assign({}, ...batch.map(({ counts }) => counts)),
    };
    const saving = this.#useStore((store) => store.mergeRun(this.#key, all));
    const saved = Promise.all([earlier, saving]);
    this.#saved = saved;
    saving.catch(() => this.#unsaved.push(all));
    try {
      await saved;
    } finally {
      if (this.#saved === saved) this.#saved = Promise.resolve();
    }
  }
}
