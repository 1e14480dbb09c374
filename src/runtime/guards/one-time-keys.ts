// Keys that are good once, such as that of an approval which comes back in a later request.

import type { UseStore } from "../deadline.js";
import type { Grant } from "./grant.js";

const MAX_KEYS = 10_000;

export class OneTimeKeys {
  readonly #useStore: UseStore | undefined;
  readonly #kept = new Map<string, { isIssued: boolean; isSpent: boolean }>();

  /** Without a store, only this object knows its keys. With one, each method rejects if that fails. */
  constructor(useStore?: UseStore) {
    this.#useStore = useStore;
  }

  /** A key that is issued again is good once more. */
  async issue(key: string): Promise<void> {
    if (!this.#useStore) return this.#keep(key, { isIssued: true, isSpent: false });
    await this.#useStore((store) => store.chargeRun(runOf(key), [{ name: "issued", amount: "1" }]));
  }

  /** A key that has been forgotten is no longer `isIssued`, so whoever issues keys never takes one twice. */
  async spend(key: string): Promise<{ isIssued: boolean; isFirst: boolean }> {
    if (this.#useStore) {
      return this.#useStore(async (store) => {
        const { issued = "0" } = (await store.readRun(runOf(key), [])).counts;
        const { charged } = await store.chargeRun(runOf(key), [{ name: `spent ${issued}`, amount: "1", max: "1" }]);
        return { isIssued: Number(issued) > 0, isFirst: charged === true };
      });
    }
    const { isIssued = false, isSpent = false } = this.#kept.get(key) ?? {};
    this.#keep(key, { isIssued, isSpent: true });
    return { isIssued, isFirst: !isSpent };
  }

  #keep(key: string, state: { isIssued: boolean; isSpent: boolean }): void {
    const [oldest = ""] = this.#kept.set(key, state).keys();
    if (this.#kept.size > MAX_KEYS) this.#kept.delete(oldest);
  }
}

/** The key of a real run is a JSON list. */
const runOf = (key: string) => `once ${key}`;

/** Under this key, a toolset, a run and a caller hold what an adapter needs to take an approval once. */
export const APPROVING = Symbol.for("toolmint.approving");

export interface Approving {
  keys: OneTimeKeys;
  grant: Grant | undefined;
  /** A session that asks for approvals must not outlast its run. */
  runTtlMs: number;
  hasRunStore: boolean;
}

export const approvingOf = (caller: object | undefined) => (caller as { [APPROVING]?: Approving })?.[APPROVING];
