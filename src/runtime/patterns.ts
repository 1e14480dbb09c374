// Runs a spec's patterns, which must not stall the process on a model's input.
import type { Context, Script } from "node:vm";

const TIME_LIMIT_MS = 500;
/** Steps of matching that take a few milliseconds. */
const HARMLESS_STEPS = 1e7;

/** Syntax that JavaScript would accept without the `u` flag, and read as something else. */
const MISREAD_WITHOUT_UNICODE = /\\[pPQEhHRXGK]|\\x\{|\[:\w+:\]|&&/;

function tryRegExp(source: string, flags: string): RegExp | undefined {
  try {
    return new RegExp(source, flags);
  } catch {
    return undefined;
  }
}

/** A spec's pattern as JavaScript runs it, or nothing where JavaScript would not read it as its author did. */
export function compilePattern(source: string): RegExp | undefined {
  return tryRegExp(source, "u") ?? (MISREAD_WITHOUT_UNICODE.test(source) ? undefined : tryRegExp(source, ""));
}

/** An upper bound: matching `n` characters takes at most `factor * n ** degree` steps. */
export interface PatternCost {
  factor: number;
  degree: number;
}

export function costOf(source: string): PatternCost {
  const bare = source
    .replace(/\\[pP]\{[\w=]*\}|\\[^1-9k]|\[(?:\\.|[^\]\\])*\]/gs, "x")
    .replace(/\(\?(?:<?[=!]|:)/g, "(");
  // A repeated group or a back reference can be exponential.
  if (/\)[*+{]|\\/.test(bare)) return { factor: 1, degree: Number.POSITIVE_INFINITY };
  const cost = { factor: 1, degree: bare[0] === "^" && !bare.includes("|") ? 0 : 1 };
  for (const [token, least, most] of bare.matchAll(/[*+?|]|\{(\d+)(?:,(\d*))?\}/g)) {
    if (token === "?" || token === "|") cost.factor *= 2;
    else if (least === undefined || most === "") cost.degree++;
    else if (most) cost.factor *= Number(most) - Number(least) + 1;
  }
  return cost;
}

/** Whether matching could take long, on `total` characters in strings of at most `longest`. */
export function mayStall({ factor, degree }: PatternCost, longest: number, total = longest): boolean {
  return factor * (total + 1) * (longest + 2) ** Math.max(degree - 1, 0) > HARMLESS_STEPS;
}

let runner: { script: Script; context: Context } | undefined;

/** Undefined if the work was stopped. `vm` is the one way to interrupt a regular expression. */
export function withinTimeLimit<T>(work: () => T): T | undefined {
  const vm = process.getBuiltinModule("node:vm");
  runner ??= { script: new vm.Script("work()"), context: vm.createContext() };
  runner.context.work = work;
  try {
    return runner.script.runInContext(runner.context, { timeout: TIME_LIMIT_MS });
  } catch (error) {
    if ((error as { code?: string } | undefined)?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
    throw error;
  } finally {
    runner.context.work = undefined;
  }
}

/** Runs a test of `length` characters, under the time limit if it needs one. Undefined if it was stopped. */
export function testSafely(test: () => boolean, cost: PatternCost, length: number): boolean | undefined {
  return mayStall(cost, length) ? withinTimeLimit(test) : test();
}

/** A pattern that does not compile, or takes too long, matches nothing. */
export function matches(text: string, source: string): boolean {
  return testSafely(() => compilePattern(source)?.test(text) ?? false, costOf(source), text.length) === true;
}
