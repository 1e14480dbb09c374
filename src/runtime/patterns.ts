// Runs a spec's patterns, which must not stall the process on a model's input.
import { meter, withinLimit } from "#platform";
import { inOlderSyntax } from "./modifiers.js";

const TIME_LIMIT_MS = 500;
/** Steps of matching that take a few milliseconds. */
const HARMLESS_STEPS = 1e7;

/** Syntax that JavaScript would accept without the `u` flag, and read as something else. */
const MISREAD_WITHOUT_UNICODE = /\\[pPQEhHRXGK]|\\x\{|\[:\w+:\]|&&/;

function tryRegExp(source: string, flags: string): RegExp | undefined {
  try {
    return new RegExp(inOlderSyntax(source, flags), flags);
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

/** Undefined if the work was stopped. Off Node that needs its help: see `stoppable`. */
export const withinTimeLimit = <T>(work: () => T) => withinLimit(TIME_LIMIT_MS, work);

/** The same pattern, with a `test` that `withinTimeLimit` can stop on any platform. */
export function stoppable(pattern: RegExp): RegExp {
  if (!meter) return pattern;
  const { countSteps, countingTest, isLimited } = meter;
  const { factor, degree } = costOf(pattern.source);
  const isLinear = degree <= 1 && factor <= 16;
  let counting: ((text: string) => boolean) | undefined;
  const copy = new RegExp(pattern);
  copy.test = (text) => {
    // The engine reads some ten characters in the time of a step.
    countSteps(text.length / 10);
    if (isLinear || !isLimited()) return RegExp.prototype.test.call(copy, text);
    counting ??= countingTest(pattern);
    return counting(text);
  };
  return copy;
}

/** Tests `length` characters with `stoppable` patterns, under the time limit if need be. Undefined if it was stopped. */
export function testSafely(test: () => boolean, cost: PatternCost, length: number): boolean | undefined {
  return mayStall(cost, length) ? withinTimeLimit(test) : test();
}

/** A pattern that does not compile, or takes too long, matches nothing. */
export function matches(text: string, source: string): boolean {
  const pattern = compilePattern(source);
  return pattern !== undefined && testSafely(() => stoppable(pattern).test(text), costOf(source), text.length) === true;
}
