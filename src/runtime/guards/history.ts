// What a run remembers, here and in a `runStore`. Facts and the user's words only ever grow, so two histories of one
// run can be merged.
import Big from "big.js";
import type { UseStore } from "../deadline.js";
import { isObject } from "../json.js";
import type { RunCharge, RunHistory, RunSnapshot } from "../types.js";
import { UserWords } from "./user-words.js";

const ZERO = new Big(0);

export class History {
  readonly facts = new Set<string>();
  readonly userWords = new UserWords();
  readonly #counts = new Map<string, Big>();

  count(name: string): Big {
    return this.#counts.get(name) ?? ZERO;
  }

  get counted(): string[] {
    return [...this.#counts.keys()];
  }

  get counts(): RunHistory["counts"] {
    return Object.fromEntries([...this.#counts].map(([name, count]) => [name, count.toFixed()]));
  }

  /** The first charge that would pass its cap. */
  excess<Charge extends RunCharge>(charges: readonly Charge[]): Charge | undefined {
    return charges.find(({ name, amount, max }) => max !== undefined && this.count(name).plus(amount).gt(max));
  }

  charge(charges: readonly RunCharge[]): void {
    for (const { name, amount } of charges) this.#counts.set(name, this.count(name).plus(amount));
  }

  refund(charges: readonly RunCharge[]): void {
    for (const { name, amount } of charges) {
      const left = this.count(name).minus(amount);
      this.#counts.set(name, left.lt(0) ? ZERO : left);
    }
  }

  /** Takes a store's counts in place of its own. */
  setCounts(counts: RunHistory["counts"]): void {
    this.#counts.clear();
    for (const [name, count] of Object.entries(counts)) this.#counts.set(name, new Big(count));
  }

  merge({ facts, counts, userText }: RunHistory): void {
    for (const fact of facts) this.facts.add(fact);
    for (const text of userText) this.userWords.add(text);
    for (const [name, count] of Object.entries(counts)) {
      if (this.count(name).lt(count)) this.#counts.set(name, new Big(count));
    }
  }

  /** Less these charges, whose calls have not been made. */
  snapshot(without: readonly RunCharge[]): RunSnapshot {
    const made = new History();
    for (const [name, count] of this.#counts) made.#counts.set(name, count);
    made.refund(without);
    return { version: 1, facts: [...this.facts], counts: made.counts, userText: [...this.userWords.texts] };
  }
}

/** A damaged snapshot must not pass for an empty run, whose caps would all be open. */
export function checkSnapshot(snapshot: unknown): RunHistory {
  const fail = (fault: string) => new TypeError(`restore is not what run.snapshot() gave: ${fault}.`);
  if (typeof snapshot === "string") throw fail("it is text, which needs JSON.parse");
  if (snapshot instanceof Promise) throw fail("it is a promise, which needs await");
  if (!isObject(snapshot)) throw fail("it is not an object");
  const { version, facts, counts, userText } = snapshot;
  if (version !== 1) throw fail("its version is not 1");
  if (!isTexts(facts)) throw fail("facts is not a list of strings");
  if (!isTexts(userText)) throw fail("userText is not a list of strings");
  if (!isObject(counts) || !Object.values(counts).every(isCount)) throw fail("counts is not a map of decimals");
  return { facts, userText, counts: counts as RunHistory["counts"] };
}

export const isTexts = (list: unknown): list is string[] =>
  Array.isArray(list) && list.every((item) => typeof item === "string");

export const isCount = (count: unknown) => typeof count === "string" && /^\d{1,400}(\.\d{1,400})?$/.test(count);

/** In one command, which must neither outlast the store's time limit nor keep other runs waiting. */
const MAX_FACTS = 5000;

/** At least one, which may be empty. */
function partsOf(facts: string[]): string[][] {
  const parts = [facts.slice(0, MAX_FACTS)];
  for (let at = MAX_FACTS; at < facts.length; at += MAX_FACTS) parts.push(facts.slice(at, at + MAX_FACTS));
  return parts;
}

/** A run in a `runStore`. Its history here is a copy, which is brought up to date before any guard reads it. */
export class StoredRun {
  readonly #useStore: UseStore;
  readonly #key: string;
  readonly #history: History;
  #unsaved: RunHistory[] = [];
  #saved: Promise<unknown> = Promise.resolve();
  #usedAt = Number.NEGATIVE_INFINITY;

  constructor(useStore: UseStore, key: string, history: History) {
    this.#useStore = (work, late) => {
      this.#usedAt = performance.now();
      return useStore(work, late);
    };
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
    for (const part of unknown ? partsOf(unknown) : [undefined]) await this.#read(part);
  }

  async #read(facts: string[] | undefined): Promise<void> {
    const spent = this.#history.counted.filter((name) => this.#history.count(name).gt(0));
    const stored = await this.#useStore((store) => store.readRun(this.#key, facts));
    this.#history.merge(stored);
    if (spent.every((name) => Object.hasOwn(stored.counts, name))) return this.#history.setCounts(stored.counts);
    // The store has lost the run, whose caps would be open again.
    await this.add(this.#history.snapshot([]));
  }

  /** Keeps the run from expiring, unless the store was used in the last `idleMs`. Guards report a store that fails. */
  touch(idleMs: number): void {
    if (performance.now() - this.#usedAt < idleMs) return;
    this.#useStore((store) => store.readRun(this.#key, [])).catch(() => {});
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
    const saving = this.#send(batch);
    const saved = Promise.all([earlier, saving]);
    this.#saved = saved;
    try {
      await saved;
    } finally {
      if (this.#saved === saved) this.#saved = Promise.resolve();
    }
  }

  /** What is left when the store fails is unsaved again. */
  async #send(batch: RunHistory[]): Promise<void> {
    const first = {
      userText: batch.flatMap(({ userText }) => userText),
      counts: Object.fromEntries(batch.flatMap(({ counts }) => Object.entries(counts))),
    };
    const parts = partsOf(batch.flatMap(({ facts }) => facts)).map(
      (facts, at): RunHistory => (at === 0 ? { ...first, facts } : { facts, userText: [], counts: {} }),
    );
    for (const [at, part] of parts.entries()) {
      try {
        await this.#useStore((store) => store.mergeRun(this.#key, part));
      } catch (error) {
        this.#unsaved = this.#unsaved.concat(parts.slice(at));
        throw error;
      }
    }
  }
}
