// Compares a write's target, what the model can learn of its record, and the bounds that are times from now.

import type { Reach } from "../../plan/types.js";
import type { TargetCondition, WriteTarget } from "../../runtime/descriptor.js";
import { msFromNow } from "../../runtime/duration.js";
import { groupBy } from "../../runtime/maps.js";
import { formatPath } from "../../runtime/paths.js";
import { isTimeFromNow, testOf } from "../../runtime/response/filter.js";
import { missingFrom, pairedBy, sideBySide } from "../sets.js";
import { oneLineJson } from "../stable-json.js";
import { rowsText, targetConditionText, targetReadText } from "../wording.js";
import type { AnyReach, Reaches } from "../workflows.js";
import { type Compare, changed, checks, type Diff } from "./comparisons.js";
import { isOnBothSides } from "./guards.js";
import { type Change, changeOf, type RuleId } from "./rules.js";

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
  const [was, is] = [old, now].map((bounds) => bounds?.filter(({ path }) => isOnBothSides(path, diff)));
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

/** Whether the model could not read all of this tool's data for itself. */
const isClosed = (read: AnyReach | undefined) => read?.internal === true || read?.text !== undefined;

/** What the model can learn of a record: from a refusal if the read is open to it, and from a hook if it is not. */
function toldBy({ target, validate }: AnyReach, all: Reaches) {
  const isHidden = isClosed(all.get(target?.tool ?? ""));
  const fields = target?.where?.map(({ path }) => formatPath([target.tool, ...path])) ?? [];
  return { fields, inRefusals: isHidden ? [] : fields, isHidden, toHook: target && validate ? [target.tool] : [] };
}

/** The changes in what a guard can tell the model, which follow from two tools together. */
export function changesInTelling(old: Reaches, now: Reaches): Change[] {
  return [...now].flatMap(([tool, reach]) => {
    const before = old.get(tool);
    if (!before || !(before.target ?? reach.target)) return [];
    const [was, is] = [toldBy(before, old), toldBy(reach, now)];
    const gained = (from: typeof was, to: typeof was, inRefusal: RuleId, toHook: RuleId) => {
      // A new condition on an open read tells nothing that the model could not read.
      const fields = missingFrom(from.inRefusals, to.inRefusals).filter((field) => from.fields.includes(field));
      const records = to.isHidden ? missingFrom(from.toHook, to.toHook) : [];
      return [
        ...[...new Set(fields)].map((subject) =>
          changeOf(tool, inRefusal, { subject, way: { words: "in a refusal" } }),
        ),
        ...records.map((subject) => changeOf(tool, toHook, { subject })),
      ];
    };
    return [
      ...gained(was, is, "unnamed-output-added", "step-added"),
      ...gained(is, was, "unnamed-output-removed", "step-removed"),
    ];
  });
}
