// Compares the guards that speak of arguments, and those that judge an answer.
import type { Reach } from "../../plan/types.js";
import type { FieldPath } from "../../runtime/descriptor.js";
import { groupBy } from "../../runtime/maps.js";
import { formatPath } from "../../runtime/paths.js";
import { missingFrom, pairedBy, sideBySide } from "../sets.js";
import { oneLineJson } from "../stable-json.js";
import { pathsText, voucherText } from "../wording.js";
import { type Compare, cap, type Diff, feature } from "./comparisons.js";
import { isNowBound } from "./request.js";

/** A guard that comes or goes with its argument is no change of its own. */
export const isOnBothSides = (path: FieldPath, { old, now, readOld, readNew }: Diff) =>
  readOld.at([old.input], path).length > 0 && readNew.at([now.input], path).length > 0;

export const VOUCHED = { from: "The value of", linksFrom: "A link in" };

/** Any one source vouches for a value, so each further one is wider. */
export const compareVouchers =
  (key: keyof typeof VOUCHED): Compare<Reach["from"]> =>
  (old, now, diff) => {
    const byArgument = (all: Reach["from"] = []) =>
      Object.fromEntries(
        groupBy(
          all.filter(({ arg }) => isOnBothSides(arg, diff)),
          ({ arg }) => formatPath(arg),
        ),
      );
    const what = { words: VOUCHED[key] };
    for (const [subject, was, is] of sideBySide(byArgument(old), byArgument(now))) {
      const [before, after] = [was?.map(voucherText), is?.map(voucherText)];
      if (!before || !after) {
        diff.report(after ? "gate-added" : "gate-removed", {
          subject: `${subject} ${key}: ${(after ?? before)?.join(", ")}`,
        });
        continue;
      }
      const [added, removed] = [missingFrom(before, after), missingFrom(after, before)];
      if (added.length > 0) diff.report("source-added", { subject, what, after: added });
      if (removed.length > 0) diff.report("source-removed", { subject, what, before: removed });
    }
  };

export const compareUnvouched: Compare<Reach["unvouched"]> = (old, now, diff) => {
  const vouches = ({ from, linksFrom }: Reach) => from ?? linksFrom;
  if (!vouches(diff.old) || !vouches(diff.now)) return;
  feature<true>("asks about a value that nothing vouches for, in place of denying it")(old && true, now && true, diff);
};

export const compareSameRow: Compare<Reach["sameRow"]> = (old, now, diff) => {
  const tied = (paths: FieldPath[] = []) => {
    const kept = paths.filter((path) => isOnBothSides(path, diff) || isNowBound(diff.old, diff.now, path));
    return kept.length > 1 ? kept : [];
  };
  const [was, is] = [tied(old), tied(now)];
  if (missingFrom(is, was).length > 0) diff.report("gate-removed", { subject: `sameRow: ${pathsText(was)}` });
  if (missingFrom(was, is).length > 0) diff.report("gate-added", { subject: `sameRow: ${pathsText(is)}` });
};

/** A cap counts even where it goes with its argument, since to many APIs no amount means all of it. */
export const compareTotals: Compare<Reach["maxTotal"]> = (old, now, diff) => {
  for (const [name, was, is] of pairedBy(old, now, ({ path }) => formatPath(path))) {
    cap(Number.POSITIVE_INFINITY)(was?.max, is?.max, { ...diff, subject: `maxTotal.${name}` });
  }
};

export const compareOkWhen: Compare<Reach["okWhen"]> = (old, now, { report }) => {
  for (const [field, was, is] of pairedBy(old, now, ({ path }) => formatPath(path))) {
    const [before, after] = [was?.values.map(oneLineJson), is?.values.map(oneLineJson)];
    if (!before || !after) {
      report(after ? "gate-added" : "gate-removed", {
        subject: `okWhen: ${field} = ${(after ?? before)?.join(" or ")}`,
      });
      continue;
    }
    const [subject, added, removed] = [`okWhen.${field}`, missingFrom(before, after), missingFrom(after, before)];
    if (added.length > 0) report("gate-loosened", { subject, after: added });
    if (removed.length > 0) report("gate-tightened", { subject, before: removed });
  }
};
