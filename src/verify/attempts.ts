// Calls the reads, those that need the fewest arguments first, so that their answers give the others theirs.

import type { Probe } from "../adapters/probe.js";
import type { SharedSchemas } from "../plan/types.js";
import { holdsValue } from "../runtime/guards/target.js";
import { getOwn, type JsonObject } from "../runtime/json.js";
import { getOrInsert, groupBy } from "../runtime/maps.js";
import { hasNoRows, rowsAt } from "../runtime/paths.js";
import { exactValue } from "../runtime/response/decode.js";
import { activeFilters, withinBounds } from "../runtime/response/filter.js";
import type { Context, ErrorKind } from "../runtime/types.js";
import { ArgumentFinder } from "./arguments.js";
import type { Attempt, Read } from "./types.js";

const AT_ONCE = 4;
/** For each read in a round, and in all. A later round has what the reads after it have returned. */
const GUESSES = { perRound: 3, inAll: 6 };
/** So that a wrong password locks no account, and a server that is down is not waited for at every read. */
const FAILURES_BEFORE_GIVING_UP = 5;

/** Other arguments would fare no better. */
const FINAL: ErrorKind[] = ["misconfigured", "rate_limited", "timeout", "unavailable", "bad_response"];

export interface Tried {
  read: Read;
  attempts: Attempt[];
  /** The arguments for which no value was found. */
  lacking: string[];
  /** Too many other reads have been shut out. */
  isGivenUp?: boolean;
}

interface Trying {
  probe: Probe;
  recorded: Map<string, JsonObject[]>;
  shared: SharedSchemas;
  context: Context;
  onProgress?: ((step: string) => void) | undefined;
}

export const isAnswered = ({ result, unconfirmed, stuck, bodies }: Attempt) =>
  result.ok ||
  stuck !== undefined ||
  (result.error.kind === "bad_response" && (unconfirmed ?? bodies[0]) !== undefined);

/** Nothing of it reached the API, or the API took no credential. */
export function isShutOut({ result }: Attempt): boolean {
  if (result.ok) return false;
  const { kind, status } = result.error;
  return kind === "unauthorized" ? status !== 403 : (kind === "unavailable" || kind === "timeout") && !status;
}

/** An answer inside its envelope, without the rows that the host's filters drop. Undefined if they drop it all. */
export const boundedContent = ({ tool }: Read, body: unknown, context: Context) =>
  withinBounds((tool.unwrap ?? []).reduce(getOwn, body), activeFilters(tool, {}, context).bound);

/** A success that gave nothing to check: no rows or, as in a map with no entries, none of the fields that are named. */
export function isEmpty({ tool: { output, rows } }: Read, { result }: Attempt): boolean {
  if (!result.ok || output === "none") return false;
  return hasNoRows(result.data, rows) || (output !== "all" && !holdsValue(result.data));
}

/** A tool's `maxCalls` holds here too. A call that was not valid has sent nothing. */
function callsLeft({ read, attempts }: Tried, most = Number.POSITIVE_INFINITY): number {
  const sent = attempts.filter(({ result }) => result.ok || result.error.kind !== "invalid_input");
  return Math.min(most, read.tool.maxCalls ?? most) - sent.length;
}

function isSettled({ read, attempts }: Tried): boolean {
  const isFinal = (attempt: Attempt) =>
    isShutOut(attempt) || (!attempt.result.ok && (isAnswered(attempt) || FINAL.includes(attempt.result.error.kind)));
  return attempts.some((attempt) => (attempt.result.ok && !isEmpty(read, attempt)) || isFinal(attempt));
}

/** The reads in groups that are tried together: first those with the fewest arguments, and of those the shortest paths. */
function wavesOf(reads: Tried[]): Iterable<Tried[]> {
  const needs = ({ read }: Tried) => read.plan.reach.input.required?.length ?? 0;
  const depth = ({ read }: Tried) => read.tool.request.path.split("/").length;
  const sorted = reads.toSorted((a, b) => needs(a) - needs(b) || depth(a) - depth(b));
  return groupBy(sorted, (tried) => `${needs(tried)} ${depth(tried)}`).values();
}

export async function tryReads(reads: Read[], { probe, recorded, shared, context, onProgress }: Trying) {
  const finder = new ArgumentFinder(shared, context);
  const all = reads.map((read): Tried => ({ read, attempts: [], lacking: [] }));
  /** By API and credential. */
  const standings = new Map<string, { failures: number; wasAnswered: boolean }>();
  let calls = 0;

  async function attempt(tried: Tried, args: JsonObject, isGuess: boolean): Promise<void> {
    const { read, attempts } = tried;
    const key = JSON.stringify([read.tool.api, read.tool.auth]);
    const standing = getOrInsert(standings, key, () => ({ failures: 0, wasAnswered: false }));
    tried.isGivenUp = !standing.wasAnswered && standing.failures >= FAILURES_BEFORE_GIVING_UP;
    const isRepeat = attempts.some((earlier) => JSON.stringify(earlier.args) === JSON.stringify(args));
    if (tried.isGivenUp || isRepeat || callsLeft(tried) <= 0) return;
    onProgress?.(`Call ${++calls}: ${read.tool.name}`);
    const sample = await probe.call(read.tool.name, args);
    const bodies = sample.bodies.map(({ json, isStream }) => ({
      value: exactValue({ kind: "json", value: JSON.parse(json), source: json }),
      isStream,
    }));
    const made = { ...sample, bodies, args, isGuess };
    attempts.push(made);
    if (isShutOut(made)) standing.failures++;
    standing.wasAnswered ||= isAnswered(made);
  }

  async function tryOne(tried: Tried, round: number): Promise<void> {
    const { read, attempts } = tried;
    for (const args of round === 0 ? (recorded.get(read.tool.name) ?? []) : []) {
      if (!attempts.some(isShutOut)) await attempt(tried, args, false);
    }
    const most =
      Math.min(GUESSES.inAll, GUESSES.perRound * (round + 1)) + attempts.filter((each) => !each.isGuess).length;
    const isOpen = () => !isSettled(tried) && callsLeft(tried, most) > 0;
    const { sets = [], lacking = [] } = isOpen() ? finder.guesses(read) : {};
    tried.lacking = lacking;
    for (const args of sets) {
      if (isOpen()) await attempt(tried, args, Object.keys(args).length > 0);
    }
    const paged = withSmallPages(tried);
    if (paged) await attempt(tried, paged, true);
  }

  // Within a wave, no read learns from another, so that the same answers always lead to the same calls.
  for (let round = 0, hasLearnt = true; hasLearnt; round++) {
    hasLearnt = false;
    for (const wave of wavesOf(all.filter((tried) => !isSettled(tried)))) {
      const before = wave.map(({ attempts }) => attempts.length);
      const queue = wave.values();
      const work = async () => {
        for (const tried of queue) await tryOne(tried, round);
      };
      await Promise.all(Array.from({ length: AT_ONCE }, work));
      for (const [at, { read, attempts }] of wave.entries()) {
        for (const { args, result, bodies } of attempts.slice(before[at])) {
          if (!result.ok) continue;
          finder.learn(
            read,
            args,
            bodies.map(({ value }) => boundedContent(read, value, context)),
            result.data,
          );
          hasLearnt = true;
        }
      }
    }
  }
  return all;
}

/** Where a list has fitted on one page, the arguments that spread it over several. */
function withSmallPages({ read, attempts }: Tried): JsonObject | undefined {
  const { tool, plan } = read;
  const arg = tool.paginate && tool.listing?.size?.arg;
  const size = Math.max(1, (arg && plan.reach.input.properties?.[arg]?.minimum) || 1);
  const hasMore = ({ result }: Attempt) => result.ok && (rowsAt(result.data, tool.rows ?? [])?.length ?? 0) > size;
  const whole = attempts.find(hasMore);
  return arg && whole && attempts.every(({ bodies }) => bodies.length <= 2)
    ? { ...whole.args, [arg]: size }
    : undefined;
}
