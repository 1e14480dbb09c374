// Compares a write's target, and the bounds that are times from now.

import type { Reach } from "../../plan/types.js";
import type { TargetCondition, TimeBound, WriteTarget } from "../../runtime/descriptor.js";
import { msFromNow } from "../../runtime/duration.js";
import { groupBy } from "../../runtime/maps.js";
import { formatPath } from "../../runtime/paths.js";
import { isTimeFromNow, testOf } from "../../runtime/response/filter.js";
import { missingFrom, pairedBy, sideBySide } from "../sets.js";
import { oneLineJson } from "../stable-json.js";
import { rowsText, targetConditionText, targetReadText } from "../wording.js";
import { type Compare, changed, checks, type Diff } from "./comparisons.js";

export const compareTarget: Compare<Reach["target"]> = (old, now, diff) => {
  checks<Reach["target"]>((target) => [`target: ${targetReadText(target)}`])(old, now, diff);
  if (old && old.tool === now?.tool) {
    const recordOf = ({ rows }: WriteTarget) => (rows ? `the one row of ${rowsText(rows)}` : "the whole answer");
    changed("behaviour-changed")(recordOf(old), recordOf(now), { ...diff, subject: "the target's record" });
  }
  const byField = (all: TargetCondition[] = []) =>
    Object.fromEntries(groupBy(all, ({ path, match }) => `${formatPath(path)} ${match}`));
  for (const [, was = [], is = []] of sideBySide(byField(old?.where), byField(now?.where))) {
    const [before, after] = [was, is].map((all) =>
      all.length === 1 ? valuesOf(all[0] as TargetCondition) : undefined,
    );
    if (before && after) compareValues(is[0] as TargetCondition, before, after, diff);
    else
      checks<TargetCondition[]>((all) => all.map((each) => `target.where: ${targetConditionText(each)}`))(
        was,
        is,
        diff,
      );
  }
};

const valuesOf = (condition: TargetCondition) =>
  "value" in condition && !condition.prefix ? [condition.value].flat() : undefined;

/** A value is new unless a record that has just that value met the other side's too. */
function compareValues({ path, match }: TargetCondition, was: unknown[], is: unknown[], { report }: Diff): void {
  const amountOf = (value: unknown) => (isTimeFromNow(value, match) ? msFromNow(value) : value);
  // A fixed time and one from now change places as time goes on, and a date stands for its whole day.
  const formOf = (value: unknown) =>
    isTimeFromNow(value, match) ? "from now" : match.startsWith("at") && /^\d{4}-\d\d-\d\d$/.test(String(value));
  const isWithin = (value: unknown, others: unknown[]) => {
    const alike = others.filter((other) => formOf(other) === formOf(value));
    return testOf({ match, wanted: alike.map(amountOf), isLiteral: true })(amountOf(value));
  };
  const beyond = (values: unknown[], others: unknown[]) =>
    missingFrom(others, values)
      .filter((value) => !isWithin(value, others))
      .map(oneLineJson);
  const [subject, after, before] = [`target.where.${formatPath(path)}`, beyond(is, was), beyond(was, is)];
  if (after.length > 0) report("gate-loosened", { subject, after });
  if (before.length > 0) report("gate-tightened", { subject, before });
}

export const compareTimeBounds: Compare<Reach["timeBounds"]> = (old, now, diff) => {
  const isOnBothSides = ({ path }: TimeBound) =>
    diff.readOld.at([diff.old.input], path).length > 0 && diff.readNew.at([diff.now.input], path).length > 0;
  const [was, is] = [old, now].map((bounds) => bounds?.filter(isOnBothSides));
  for (const [name, from, to] of pairedBy(was, is, ({ path }) => formatPath(path))) {
    for (const [key, outwards] of [
      ["minimum", -1],
      ["maximum", 1],
    ] as const) {
      const [before, after] = [from?.[key], to?.[key]];
      const extent = (bound: string | undefined) => (bound ? outwards * (msFromNow(bound) as number) : Infinity);
      if (extent(before) === extent(after)) continue;
      const shown = (bound: string | undefined) => bound ?? { words: "unlimited" };
      const rule = extent(after) > extent(before) ? "cap-raised" : "cap-lowered";
      diff.report(rule, { subject: `the ${key} of ${name}`, before: shown(before), after: shown(after) });
    }
  }
};
