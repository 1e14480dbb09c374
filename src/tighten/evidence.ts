// What good runs have done with each tool. It is kept as counts and extremes, which do not grow with the runs.
import type { Judged } from "../review/findings/judged.js";
import type { ToolDescriptor } from "../runtime/descriptor.js";
import { sourceKeys } from "../runtime/guards/facts.js";
import { History } from "../runtime/guards/history.js";
import { type Claim, linkClaims, unvouchedOf, valueClaims } from "../runtime/guards/vouching.js";
import { isObject } from "../runtime/json.js";
import { findLinks } from "../runtime/links.js";
import { getOrInsert } from "../runtime/maps.js";
import { type CallEntry, type RecordedRun, WRITTEN, wasLetThrough, withWritten } from "../runtime/replay/events.js";
import { MASK } from "../runtime/secrets.js";
import { wordsOf } from "../runtime/sensitive.js";
import type { Subjects } from "./subjects.js";

export const USER = "$user";
/** More than any proposal asks for. */
const MOST_DISTINCT = 100;

/** Of an argument's numbers, or the lengths of its lists. */
export interface Sizes {
  count: number;
  least: number;
  most: number;
  /** The largest sum of their absolute values in one run. */
  mostInRun: number;
  distinct: Set<number>;
}

export interface Usage {
  /** A call outside any run counts as one. */
  runs: number;
  calls: number;
  mostInRun: number;
  isCalledOutsideRun: boolean;
  /** The arguments that were ever given. */
  given: Set<string>;
  sizes: Map<string, Sizes>;
  /** By steerable input: a JSON list of sources → how many values just those could have vouched for. */
  origins: Map<string, Map<string, number>>;
}

const newUsage = (): Usage => ({
  runs: 0,
  calls: 0,
  mostInRun: 0,
  isCalledOutsideRun: false,
  given: new Set(),
  sizes: new Map(),
  origins: new Map(),
});

const newSizes = (): Sizes => ({ count: 0, least: Infinity, most: -Infinity, mostInRun: 0, distinct: new Set() });

function addSizes(sum: Sizes, more: Sizes): void {
  sum.count += more.count;
  sum.least = Math.min(sum.least, more.least);
  sum.most = Math.max(sum.most, more.most);
  sum.mostInRun = Math.max(sum.mostInRun, more.mostInRun);
  for (const size of more.distinct) if (sum.distinct.size < MOST_DISTINCT) sum.distinct.add(size);
}

function addOrigins({ origins }: Usage, input: string, sources: string, count: number): void {
  const counts = getOrInsert(origins, input, () => new Map<string, number>());
  counts.set(sources, (counts.get(sources) ?? 0) + count);
}

export class Evidence {
  runs = 0;
  /** Some run has its answers, which an audit file lacks. */
  hasAnswers = false;
  hasUserText = false;
  hasRuns = false;
  readonly tools = new Map<string, Usage>();

  usageOf(tool: string): Usage {
    return getOrInsert(this.tools, tool, newUsage);
  }

  /** Adds that of other runs. */
  add(other: Evidence): this {
    this.runs += other.runs;
    this.hasAnswers ||= other.hasAnswers;
    this.hasUserText ||= other.hasUserText;
    this.hasRuns ||= other.hasRuns;
    for (const [tool, more] of other.tools) {
      const sum = this.usageOf(tool);
      sum.runs += more.runs;
      sum.calls += more.calls;
      sum.mostInRun = Math.max(sum.mostInRun, more.mostInRun);
      sum.isCalledOutsideRun ||= more.isCalledOutsideRun;
      for (const name of more.given) sum.given.add(name);
      for (const [name, sizes] of more.sizes) addSizes(getOrInsert(sum.sizes, name, newSizes), sizes);
      for (const [input, counts] of more.origins) for (const [key, count] of counts) addOrigins(sum, input, key, count);
    }
    return this;
  }
}

/** Gathers the evidence of one run at a time. */
export class Observer {
  readonly #subjects: Subjects;
  /** Each tool as if `$user` vouched for its steerable inputs, so that the runtime's code finds their values. */
  readonly #probes = new Map<string, ToolDescriptor>();

  constructor(subjects: Subjects) {
    this.#subjects = subjects;
    for (const [name, inputs] of subjects.steerable) {
      const under = (key: string) =>
        inputs.filter(({ rule }) => rule === key).map(({ path }) => ({ arg: path, user: true as const }));
      const { plan, reach } = subjects.judged.get(name) as Judged;
      const { api, description, effect, timeout } = reach;
      const rules = { from: under("from"), linksFrom: under("linksFrom"), findLinks };
      this.#probes.set(name, { name, api, description, effect, timeout, inputSchema: plan.inputSchema, ...rules });
    }
  }

  observe(run: RecordedRun): Evidence {
    const evidence = new Evidence();
    const isRun = run.id !== undefined;
    const sought = new Set<string>();
    for (const event of run.events()) {
      evidence.hasUserText ||= event.type === "user";
      if (event.type !== "begin") continue;
      if (event.call.parentId === undefined) evidence.runs = isRun ? 1 : evidence.runs + 1;
      for (const call of [event.call, ...event.reads]) {
        evidence.hasRuns ||= isRun;
        evidence.hasAnswers ||= isRun && call.recording !== undefined;
        if (wasLetThrough(call) && this.#subjects.judged.has(call.tool))
          countCall(evidence.usageOf(call.tool), call, isRun);
        if (isRun) for (const claim of this.#claimsOf(call)) for (const key of keysOf(claim)) sought.add(key);
      }
    }
    if (sought.size > 0) this.#trace(run, sought, evidence);
    return evidence;
  }

  /** A call that was declined, or that the API refused, does not show a good value. */
  #claimsOf(call: CallEntry): Claim[] {
    const { tool, input, outcome, recording, userWrote = {} } = call;
    const probe = this.#probes.get(tool);
    if (!probe || !input || outcome !== "ok" || recording === undefined) return [];
    const claims = [...valueClaims(probe, withWritten(call, input)), ...linkClaims(probe, input)];
    return claims.filter(({ argument, value }) => Object.hasOwn(userWrote, argument) || !String(value).includes(MASK));
  }

  /** Finds where each value stood before the model sent it. Only the `sought` keys are remembered. */
  #trace(run: RecordedRun, sought: Set<string>, evidence: Evidence): void {
    let lacksStart: boolean | undefined;
    const history = new History();
    history.userWords.add(WRITTEN);
    const sourcesByKey = new Map<string, Set<string>>();
    for (const event of run.events()) {
      lacksStart ??= event.type === "restore";
      if (event.type === "user") history.userWords.add(event.text);
      else if (event.type === "begin") {
        for (const call of [event.call, ...event.reads]) {
          for (const claim of this.#claimsOf(call)) {
            const sources = new Set(keysOf(claim).flatMap((key) => [...(sourcesByKey.get(key) ?? [])]));
            if (unvouchedOf([claim], history, {}).length === 0) sources.add(USER);
            // Its source may lie before the snapshot.
            if (lacksStart && sources.size === 0) continue;
            addOrigins(evidence.usageOf(call.tool), claim.argument, JSON.stringify([...sources].sort()), 1);
          }
        }
      } else if (event.type === "end" && !event.call.fallback) {
        const { tool, input, data } = event.call;
        this.#subjects.eachSourceIn(tool, data, (value, source) => {
          for (const key of sourceKeys(value)) {
            if (!sought.has(key) || repeats(input, value, source)) continue;
            getOrInsert(sourcesByKey, key, () => new Set<string>()).add(source);
          }
        });
      }
    }
  }
}

const keysOf = ({ parts }: Claim) => parts[0]?.keys ?? [];

export const lastWord = (name: string) => wordsOf(name).split(" ").at(-1);

/** An answer that repeats an argument is not where the value came from. A `limit` of 10 beside an id of 10 is chance. */
function repeats(sent: unknown, value: string | number, field: string, name = ""): boolean {
  if (Array.isArray(sent)) return sent.some((item) => repeats(item, value, field, name));
  if (isObject(sent)) return Object.keys(sent).some((key) => repeats(sent[key], value, field, key));
  return String(sent) === String(value) && (typeof value === "string" || lastWord(name) === lastWord(field));
}

/** `usage` is that of the call's run so far. */
function countCall(usage: Usage, { input = {} }: CallEntry, isRun: boolean): void {
  usage.calls++;
  usage.runs = isRun ? 1 : usage.calls;
  usage.mostInRun = isRun ? usage.calls : 1;
  usage.isCalledOutsideRun ||= !isRun;
  for (const name of Object.keys(input)) {
    usage.given.add(name);
    const value = input[name];
    // An integer past 2^53 is recorded as digits, and one that is masked as text. No bound is known to hold those.
    const size = Array.isArray(value) ? value.length : typeof value === "string" ? Infinity : value;
    if (typeof size !== "number") continue;
    const sizes = getOrInsert(usage.sizes, name, newSizes);
    const mostInRun = (isRun ? sizes.mostInRun : 0) + Math.abs(size);
    addSizes(sizes, { count: 1, least: size, most: size, mostInRun, distinct: new Set([size]) });
  }
}
