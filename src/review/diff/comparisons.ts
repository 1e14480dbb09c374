// The ways to compare a setting's old and new value, from which settings/ picks one for each key.

import type { FieldPath } from "../../runtime/descriptor.js";
import type { AddedFacts } from "../facts.js";
import { missingFrom } from "../sets.js";
import { oneLineJson, sameJson } from "../stable-json.js";
import type { ValueReader } from "../values.js";
import { codeSpan } from "../wording.js";
import type { AnyReach } from "../workflows.js";
import { type Report, RULES, type RuleId } from "./rules.js";
import type { GraphComparer } from "./schema-graph.js";

/** The comparison of one key of one tool. */
export interface Diff {
  /** The key as messages name it. */
  subject: string;
  report: Report;
  /** The whole tool on each side, for keys that cannot be judged alone. */
  old: AnyReach;
  now: AnyReach;
  readOld: ValueReader;
  readNew: ValueReader;
  /** Shared by all tools, so that a schema that they share is compared once. */
  inputSchemas: GraphComparer;
  outputSchemas: GraphComparer;
}

export type Compare<Value> = (old: Value, now: Value, diff: Diff) => void;

/** One key of a reach, as the tables of settings/ hold it. */
export interface Setting<Value> {
  /** Reports what changed, in which direction. The usual ways are below. */
  compare: Compare<Value>;
  /** What every review format says, where the key is set. */
  show(value: NonNullable<Value>, reach: AnyReach, read: ValueReader): AddedFacts;
  /** For a value that names arguments: the same with each path renamed, so that `as` alone changes nothing here. */
  rename?(value: NonNullable<Value>, renamed: (path: FieldPath) => FieldPath): Value;
  /** It bears on which records come back, and so on the values that this tool vouches for. */
  selects?: true;
}

const plainText = (value: unknown) => (typeof value === "string" ? value : oneLineJson(value));

/** Any difference is reported under this rule: `behaviour-changed` is wider, and `setting-changed` is neutral. */
export const changed =
  <Value>(rule: RuleId, text: (value: NonNullable<Value>) => string = plainText): Compare<Value> =>
  (old, now, { report, subject }) => {
    if (sameJson(old, now)) return;
    const [before, after] = [old == null ? undefined : text(old), now == null ? undefined : text(now)];
    // A source's text leaves out whether it is masked, which is compared apart.
    if (before !== after) report(rule, { subject, before, after });
  };

/** Text that the model reads. A change is neutral, and is shown in full. */
export const reworded: Compare<string | undefined> = (before, after, { report, subject }) => {
  const words = subject === "description" ? subject : codeSpan(subject);
  if (before !== after) report("text-changed", { subject, text: { words }, before, after });
};

/** An upper bound, which is `unset` if the key is absent. Raising it is wider. */
export const cap =
  (unset: number, text: (amount: number) => string = String): Compare<number | undefined> =>
  (old = unset, now = unset, { report, subject }) => {
    if (old === now) return;
    const shown = (amount: number) => (Number.isFinite(amount) ? text(amount) : { words: "unlimited" });
    report(now > old ? "cap-raised" : "cap-lowered", { subject, before: shown(old), after: shown(now) });
  };

/** A set, with one text for each member. A new member is reported as `added`, and a lost one as its mirror. */
export const members =
  <Value>(added: RuleId, texts: (value: NonNullable<Value>) => string[]): Compare<Value> =>
  (old, now, { report }) => {
    const [before, after] = [old == null ? [] : texts(old), now == null ? [] : texts(now)];
    for (const subject of missingFrom(before, after)) report(added, { subject });
    for (const subject of missingFrom(after, before)) report(RULES[added].mirror, { subject });
  };

/** Checks that a call must pass, with one text for each. Removing or replacing one is wider. */
export const checks = <Value>(texts: (value: NonNullable<Value>) => string[]) => members<Value>("gate-added", texts);

/**
 * Something more that the tool does, so adding it is wider. `does` ends the sentence "Now …", and `within` compares
 * its settings where both sides have it.
 */
export const feature =
  <Value>(
    does: string,
    within: Compare<Value> = changed("behaviour-changed"),
    text: (value: Value) => string = plainText,
  ): Compare<Value | undefined> =>
  (old, now, diff) => {
    const { report, subject } = diff;
    if (old !== undefined && now !== undefined) within(old, now, diff);
    else if (now !== undefined) {
      const detail = { words: now === true ? "" : `: ${codeSpan(text(now))}` };
      report("ability-added", { subject, ability: { words: does }, detail });
    } else if (old !== undefined) report("ability-removed", { subject, ability: { words: does } });
  };
