// Compares how fields are shown, and how arguments are converted.

import type { Reach } from "../../plan/types.js";
import type { FieldPath, InputRule } from "../../runtime/descriptor.js";
import { formatPath, isSamePath } from "../../runtime/paths.js";
import { bodyPath, writtenIn } from "../api-names.js";
import { labelsOf } from "../labels.js";
import { keyedBy, missingFrom, ownValue, sideBySide } from "../sets.js";
import { isKept } from "../unnamed-outputs.js";
import { conversionText } from "../wording.js";
import { type Compare, cap, changed, reworded } from "./comparisons.js";

export const compareOutputRules: Compare<Reach["outputRules"]> = (_old, _now, diff) => {
  // The rules of a field that comes or goes are no change of their own.
  const staysShown = (path: FieldPath) => isKept(diff.old, path) && isKept(diff.now, path);
  const rulesOf = (side: Reach) =>
    keyedBy(
      side.outputRules?.filter(({ path }) => staysShown(bodyPath(side, path))),
      ({ path }) => formatPath(writtenIn(diff.now, side, path)),
    );
  for (const [field, was, is] of sideBySide(rulesOf(diff.old), rulesOf(diff.now))) {
    const about = (what: string) => ({ ...diff, subject: `${field}: ${what}` });
    changed("setting-changed")(was?.as, is?.as, about("as"));
    cap(Number.POSITIVE_INFINITY)(was?.maxChars, is?.maxChars, about("maxChars"));
    const [before, after] = [was?.convert, is?.convert];
    // A hook is code, which may show or hide anything. Without `html`, comments and scripts are shown too.
    const mayShowMore = [before, after].some((each) => typeof each === "object" && "hook" in each) || before === "html";
    const compare = changed<typeof before>(mayShowMore ? "behaviour-changed" : "setting-changed", conversionText);
    compare(before, after, about("convert"));
  }
};

/** Whether a guard judges the argument by what the model writes. */
function isGuardedByValue({ approval, from = [], validate }: Reach, arg: FieldPath): boolean {
  const conditions = typeof approval === "object" ? approval.unless : [];
  const paths = [...conditions.map(({ path }) => path), ...from.map((each) => each.arg)];
  return validate !== undefined || paths.some((path) => isSamePath(path, arg));
}

/** Whether a word that the model could write before, or that a guard passes, may now stand for another code. */
function relabels(was: InputRule | undefined, is: InputRule | undefined, isGuarded: boolean): boolean {
  const [before, after] = [labelsOf(was), labelsOf(is)];
  if (isGuarded) return after ? missingFrom(before, after).length > 0 : before !== undefined;
  const oldCodes = new Map(before?.map(([code, label]) => [label, code]));
  return after?.some(([code, label]) => oldCodes.has(label) && oldCodes.get(label) !== code) ?? false;
}

/** Limits and approvals speak of the model's values, so to convert the same values otherwise is to lift them. */
export const compareInputRules: Compare<Reach["inputRules"]> = (old, now, diff) => {
  const byArgument = (rules: Reach["inputRules"]) => keyedBy(rules, ({ arg }) => formatPath(arg));
  for (const [name, was, is] of sideBySide(byArgument(old), byArgument(now))) {
    const arg = (is ?? was)?.arg ?? [];
    if (![diff.old, diff.now].every(({ input }) => ownValue(input.properties, arg[0] ?? ""))) continue;
    const [before, after] = [was && conversionText(was.convert), is && conversionText(is.convert)];
    const converts = [was, is].some((rule) => rule && !labelsOf(rule));
    const isGuarded = [diff.old, diff.now].every((side) => isGuardedByValue(side, arg));
    if (converts || relabels(was, is, isGuarded)) {
      changed("behaviour-changed")(before, after, { ...diff, subject: `${name}: convert` });
    } else reworded(before, after, { ...diff, subject: `${name}: labels` });
  }
};
