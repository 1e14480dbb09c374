// A toolset's runs: what each remembers, and where that is kept.

import type { Call } from "../call.js";
import { timedStore, type UseStore } from "../deadline.js";
import type { ToolDescriptor } from "../descriptor.js";
import { denied, outcomeOf } from "../failure.js";
import { deepFreeze } from "../json.js";
import { getOrInsert } from "../maps.js";
import { isSecretName } from "../sensitive.js";
import type { CallRecord, Run, RunHistory, RunOptions, RunSnapshot, ToolResult, ToolsetOptions } from "../types.js";
import { called, type Fields, finished, watchedFields } from "./facts.js";
import { checkSnapshot, History, StoredRun } from "./history.js";
import { type Charge, sumsOf, type Totals } from "./limits.js";
import { NamedRuns, RUN_TTL_MS } from "./named-runs.js";
import { OneTimeKeys } from "./one-time-keys.js";

const MAX_RECORDS = 1000;
const MAX_INPUTS = 100;
/** A stored run that is in use is touched no more often than this, and so may expire this much early. */
const TOUCH_MS = 1000;

/** A call that has been counted, and may yet be declined. */
interface Hold {
  tool: string;
  /** None once they are being given back. */
  charges: Charge[];
  decided: Promise<void>;
}

/** What the runs of one toolset share. */
export class Runs {
  readonly watched: Map<string, Fields[]>;
  /** The user's words are kept only if some rule reads them, or a recording must say if they hold a masked value. */
  readonly needsUserText: boolean;
  readonly store: UseStore | undefined;
  readonly oneTimeKeys: OneTimeKeys;
  /** By run. */
  readonly holds = new Map<string, Set<Hold>>();
  /** The time in which an unused run expires, and a tenth of it. */
  readonly ttlMs: number;
  readonly renewalMs: number;
  #named: NamedRuns | undefined;

  constructor(tools: ToolDescriptor[], { runStore, runStoreTimeoutMs, onRecord }: ToolsetOptions) {
    this.watched = watchedFields(tools);
    const sources = tools.flatMap(({ from = [], linksFrom = [] }) => [...from, ...linksFrom]);
    const takesSecret = ({ secretNames, inputSchema }: ToolDescriptor) =>
      secretNames ?? Object.keys(inputSchema.properties ?? {}).some(isSecretName);
    this.needsUserText = sources.some((source) => "user" in source) || Boolean(onRecord && tools.some(takesSecret));
    this.store = runStore && timedStore(runStore, runStoreTimeoutMs);
    this.oneTimeKeys = new OneTimeKeys(this.store);
    this.ttlMs = Math.min(runStore?.runTtlMs ?? RUN_TTL_MS, RUN_TTL_MS);
    this.renewalMs = this.ttlMs / 10;
  }

  /** Where there is no store. */
  get named(): NamedRuns {
    this.#named ??= new NamedRuns();
    return this.#named;
  }
}

/** What came of a charge: the one that would pass its cap, or else the sums with them all. */
export type Charged = { excess: Charge } | { totals: Totals };

/** One agent turn or conversation, as this process has it. */
export class RunState {
  /** The run as the host sees it. */
  handle: Run | undefined;
  readonly stored: StoredRun | undefined;
  readonly #runs: Runs;
  readonly #own: History | undefined;
  #shared: History | undefined;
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
    if (this.#own) return this.#own;
    this.#shared = this.#runs.named.use(this.#key as string, this.#shared);
    return this.#shared;
  }

  /** Keeps a named run from expiring during a call, until the function that it returns is called. */
  keepAlive(isAboutToBeRead: boolean): (() => void) | undefined {
    if (this.#key === undefined) return undefined;
    const { renewalMs } = this.#runs;
    const touch = () => (this.stored ? this.stored.touch(Math.min(renewalMs, TOUCH_MS)) : this.history);
    if (!isAboutToBeRead) touch();
    const timer = setInterval(touch, renewalMs);
    timer.unref?.();
    return () => {
      clearInterval(timer);
      touch();
    };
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

  /** A call that waits for its approval has not been made, and is counted when it is repeated. */
  async snapshot(): Promise<RunSnapshot> {
    const before = new Set(this.#holds);
    if (this.stored) await this.stored.read();
    // Only a call that waited all through the read is sure to be in the counts.
    return this.history.snapshot(this.#holds.filter((hold) => before.has(hold)).flatMap(({ charges }) => charges));
  }

  /** Checks the caps and counts the call in one step, which keeps them exact under parallel calls. */
  charge(charges: Charge[]): Charged | Promise<Charged> {
    const { history } = this;
    const totals = () => ({ totals: sumsOf(charges, ({ name }) => history.count(name)) });
    if (this.stored) {
      return this.stored.charge(charges, (charged) =>
        charged ? totals() : { excess: (history.excess(charges) ?? charges[0]) as Charge },
      );
    }
    const excess = history.excess(charges);
    if (excess) return { excess };
    if (!this.#own && !this.#runs.named.hasRoomFor(history)) {
      this.#report(new Error("Too many named runs have counts to keep in memory. Give the toolset a runStore."));
      throw denied("Too many runs are open for this one's limits to be kept, so the call was not made. Tell the user.");
    }
    history.charge(charges);
    return totals();
  }

  /** If the store fails, the place stays taken. */
  async refund(charges: Charge[]): Promise<void> {
    for (const hold of this.#holds) if (hold.charges === charges) hold.charges = [];
    if (this.stored) await this.stored.refund(charges).catch(this.#report);
    else this.history.refund(charges);
  }

  /** Marks a counted call of the tool as undecided, until the function that it returns is called. */
  hold(tool: string, charges: Charge[]): () => void {
    const { holds } = this.#runs;
    const key = this.#key ?? this.id;
    let release = () => {};
    const decided = new Promise<void>((resolve) => {
      release = resolve;
    });
    const hold = { tool, charges, decided };
    const own = getOrInsert(holds, key, () => new Set()).add(hold);
    return () => {
      own.delete(hold);
      if (own.size === 0) holds.delete(key);
      release();
    };
  }

  /** The calls of the tool that may yet give their place back. */
  undecided(tool: string): Promise<void>[] | undefined {
    const held = this.#holds.filter((hold) => hold.tool === tool);
    return held.length > 0 ? held.map(({ decided }) => decided) : undefined;
  }

  /** Notes a call and, if `isLearnt`, its facts. With a store, the promise resolves once those are saved, or cannot be. */
  record({ name, input }: Call, result: ToolResult, isLearnt: boolean): Promise<void> | undefined {
    const outcome = outcomeOf(result);
    this.#keep({ tool: name, input: deepFreeze(input), ok: result.ok, outcome, durationMs: result.durationMs });
    if (!result.ok || !isLearnt) return undefined;

    const { facts: known } = this.history;
    const facts: string[] = [];
    const learn = (fact: string) => {
      if (known.has(fact)) return;
      known.add(fact);
      facts.push(fact);
    };
    learn(called(name));
    if (result.status !== 202) learn(finished(name));
    // What a fallback has returned vouches only in the fallback's name.
    const watched = (result.fallback ?? name) === name ? this.#runs.watched.get(name) : undefined;
    for (const fields of watched ?? []) fields.factsIn(result.data).forEach(learn);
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

  get #holds(): Hold[] {
    return [...(this.#runs.holds.get(this.#key ?? this.id) ?? [])];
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
