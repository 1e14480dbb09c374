// A target's condition as the model reads it, in the tool's description and in a refusal.

import type { Match, TargetCondition } from "../descriptor.js";
import { oneLine } from "../escape.js";
import { formatPath } from "../paths.js";
import { isTimeFromNow, wantedOf } from "../response/filter.js";
import { isSecretFilter } from "../sensitive.js";

export const MATCH_WORDS: Record<Match, string> = {
  equals: "is",
  contains: "contains",
  atLeast: "is at least",
  atMost: "is at most",
};

/** It follows "whose". A secret, and what the host gives, is never named. */
export function conditionWords(condition: TargetCondition): string {
  const { path, match } = condition;
  const start = `${oneLine(formatPath(path))} ${MATCH_WORDS[match]}`;
  if ("input" in condition) return `${start} the argument ${formatPath(condition.input)}`;
  if (!("value" in condition) || isSecretFilter(condition)) return `${start} what the host allows`;
  const values = wantedOf(condition, {});
  const written = values.map((value) => (isTimeFromNow(value, match) ? value : oneLine(JSON.stringify(value))));
  return `${start} ${written.join(" or ")}`;
}
