// A toolset's runs: what each remembers, and where that is kept.

import type Big from "big.js";
import { LRUCache } from "lru-cache";
import type { Call } from "../call.js";
import type { ToolDescriptor } from "../descriptor.js";
import { outcomeOf } from "../failure.js";
import { deepFreeze } from "../json.js";
import type { CallRecord, Run, RunHistory, RunOptions, RunSnapshot, ToolResult, ToolsetOptions } from "../types.js";
import { called, type Fields, finished, watchedFields } from "./facts.js";
import { checkSnapshot, History } from "./history.js";
import type { Charge } from "./limits.js";
import { StoredRun, timedStore, type UseStore } from "./stored-run.js";

export const RUN_TTL_MS = 24 * 3_600_000;
const MAX_NAMED_RUNS = 10_000;
const MAX_RECORDS = 1000;
const MAX_INPUTS = 100;

/** What the runs of one toolset share. */
export class Runs {
  readonly watched: Map<string, Fields[]>;
  /** The user's words are kept only if some rule reads them. */
  readonly needsUserText: boolean;
  readonly store: UseStore | undefined;
  /** By run and tool, the calls that have been counted and may yet be declined. */
  readonly undecided = new Map<string, Set<Promise<void>>>();
  #named: LRUCache<string, History> | undefined;

  constructor(tools: ToolDescriptor[], { runStore, runStoreTimeoutMs }: ToolsetOptions) {
    this.watched = watchedFields(tools);
    const sources = tools.flatMap(({ from = [], linksFrom = [] }) => [...from, ...linksFrom]);
    this.needsUserText = sources.some((source) => "user" in source);
    this.store = runStore && timedStore(runStore, runStoreTimeoutMs);
  }

  /** The history of a named run, where there is no store. */
  named(key: string): History {
    this.#named ??= new LRUCache({ max: MAX_NAMED_RUNS, ttl: RUN_TTL_MS });
    const history = this.#named.get(key) ?? new History();
    this.#named.set(key, history);
    return history;
  }
}

/** What came of a charge: the one that would pass its cap, or else the counts with them all. */
export type Charged = { excess: Charge } | { totals: Map<string, Big> };

/** One agent turn or conversation, as this process has it. */
export class RunState {
  /** The run as the host sees it. */
  handle: Run | undefined;
  readonly stored: StoredRun | undefined;
  readonly #runs: Runs;
  readonly #own: History | undefined;
  readonly #key: string | undefined;
  readonly #report: (error: unknown) => void;
  readonly #records: CallRecord[] = [];
  #id: string | undefined;

  constructor(runs: Runs, { id, caller, restore, userText = [] }: RunOptions, report: (error: unknown) => void) {
    if (id !== undefined && (typeof id !== "string" || !id))
      throw new TypeError("A run's id must be a non-empty string.");
    const restored = restore === undefined ? undefined : checkSnapshot(restore);
    this.#runs = runs;
    this.#id = id;
    this.#report = report;
    this.#key = id === undefined ? undefined : JSON.stringify([caller ?? null, id]);
    this.#own = this.#key === undefined || runs.store ? new History() : undefined;
    if (this.#key !== undefined && runs.store) this.stored = new StoredRun(runs.store, this.#key, this.history);
    if (restored) {
      this.history.merge(restored);
      void this.#save(restored);
    }
    void this.addUserText([userText].flat());
  }

  /** A named one is looked up on each use, so that all its handles keep sharing it, and keep it alive. */
  get history(): History {
    return this.#own ?? this.#runs.named(this.#key as string);
  }

  /** A run that the host did not name has one too, which tells its audit records from another's. */
  get id(): string {
    this.#id ??= crypto.randomUUID();
    return this.#id;
  }

  get calls(): CallRecord[] {
    return this.#records.slice(-MAX_RECORDS).map((record) => ({ ...record }));
  }

  addUserText(texts: string[]): Promise<void> {
    if (texts.some((text) => typeof text !== "string")) throw new TypeError("The user's text must be a string.");
    const userText = texts.filter((text) => this.#runs.needsUserText && this.history.userWords.add(text));
    const saving = userText.length > 0 ? this.#save({ facts: [], counts: {}, userText }) : undefined;
    return saving ?? Promise.resolve();
  }

  async snapshot(): Promise<RunSnapshot> {
    await this.stored?.read();
    return this.history.snapshot();
  }

  /** Checks the caps and counts the call in one step, which keeps them exact under parallel calls. */
  charge(charges: Charge[]): Charged | Promise<Charged> {
    const { history } = this;
    const totals = () => ({ totals: new Map(charges.map(({ name }) => [name, history.count(name)])) });
    if (this.stored) {
      return this.stored.charge(charges, (charged) =>
        charged ? totals() : { excess: (history.excess(charges) ?? charges[0]) as Charge },
      );
    }
    const excess = history.excess(charges);
    if (excess) return { excess };
    history.charge(charges);
    return totals();
  }

  /** If the store fails, the place stays taken. */
  async refund(charges: Charge[]): Promise<void> {
    if (this.stored) await this.stored.refund(charges).catch(this.#report);
    else this.history.refund(charges);
  }

  /** Marks a counted call of the tool as undecided, until the function that it returns is called. */
  hold(tool: string): () => void {
    const { undecided } = this.#runs;
    const key = this.#holdKey(tool);
    const holds = undecided.get(key) ?? new Set();
    let release = () => {};
    const held = new Promise<void>((resolve) => {
      release = resolve;
    });
    undecided.set(key, holds.add(held));
    return () => {
      holds.delete(held);
      if (holds.size === 0) undecided.delete(key);
      release();
    };
  }

  /** The calls of the tool that may yet give their place back. */
  undecided(tool: string): Set<Promise<void>> | undefined {
    return this.#runs.undecided.get(this.#holdKey(tool));
  }

  /** With a store, it gives the saving of what is new. That never rejects. */
  record({ name, input }: Call, result: ToolResult): Promise<void> | undefined {
    const outcome = outcomeOf(result);
    this.#keep({ tool: name, input: deepFreeze(input), ok: result.ok, outcome, durationMs: result.durationMs });
    if (!result.ok) return undefined;

    const { facts: known } = this.history;
    const facts: string[] = [];
    const learn = (fact: string | undefined) => {
      if (fact === undefined || known.has(fact)) return;
      known.add(fact);
      facts.push(fact);
    };
    learn(called(name));
    if (result.status !== 202) learn(finished(name));
    for (const fields of this.#runs.watched.get(name) ?? []) fields.factsIn(result.data).forEach(learn);
    return facts.length > 0 ? this.#save({ facts, counts: {}, userText: [] }) : undefined;
  }

  checkUsed(names: readonly string[], mode: "all" | "any"): ReturnType<Run["checkUsed"]> {
    const missing = names.filter((name) => !this.history.facts.has(called(name)));
    if (missing.length === 0 || (mode === "any" && missing.length < names.length)) {
      return { ok: true, missing: [], text: "The required tools were used." };
    }
    const list = missing.join(mode === "any" ? " or " : " and ");
    return { ok: false, missing, text: `Before you answer, make a successful call of ${list}.` };
  }

  #holdKey(tool: string): string {
    return `${tool} ${this.#key ?? this.id}`;
  }

  #save(more: RunHistory): Promise<void> | undefined {
    return this.stored?.add(more).catch(this.#report);
  }

  #keep(record: CallRecord): void {
    const records = this.#records;
    records.push(record);
    // Only the latest records keep their arguments, which may be large.
    const aged = records.at(-1 - MAX_INPUTS);
    if (aged) aged.input = undefined;
    if (records.length >= 2 * MAX_RECORDS) records.splice(0, MAX_RECORDS);
  }
}
