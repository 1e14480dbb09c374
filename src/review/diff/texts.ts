// Compares `text`, `empty` and `errors`. Their wording is neutral, and what they reveal is not.

import { type Read, readsOf } from "../../plan/template-reads.js";
import type { Reach } from "../../plan/types.js";
import type { FieldPath } from "../../runtime/descriptor.js";
import { apiRows, liesIn, startsWith } from "../../runtime/paths.js";
import { bodyPath, bodyProjection, keptPaths } from "../projection.js";
import { sideBySide } from "../sets.js";
import { newlyRevealed, revealedBy } from "../texts.js";
import { unnamedText } from "../unnamed-outputs.js";
import { type Compare, changed, type Diff, feature, reworded } from "./comparisons.js";

/** Of the fields that both sides keep. The others are reported as outputs. */
function compareRevealed(diff: Diff, wordsOf: (side: Reach) => Reach["text"], isAtStake = (_: FieldPath) => true) {
  const { old, now, readOld, readNew, subject, report } = diff;
  const kept = [old, now].map((side) => keptPaths(bodyProjection(side)).map(({ path }) => path));
  const isCommon = (path: FieldPath) => kept.every((all) => all.some((each) => liesIn(path, each)));
  const fields = kept.flat().filter((path) => isCommon(path) && isAtStake(path));
  const [was, is] = [revealedBy(wordsOf(old), old, readOld), revealedBy(wordsOf(now), now, readNew)];
  const names = (reads: Read[]) => [...new Set(reads.map(({ path }) => unnamedText(now, { path })))].sort();
  const [gained, lost] = [names(newlyRevealed(was, is, fields)), names(newlyRevealed(is, was, fields))];
  if (gained.length > 0) report("text-widened", { subject, fields: gained });
  else if (lost.length > 0) report("text-narrowed", { subject, fields: lost });
}

export const compareText: Compare<Reach["text"]> = (old, now, diff) => {
  // A hook is code, which may show or hide anything.
  if (typeof old === "object" || typeof now === "object") return changed("behaviour-changed")(old, now, diff);
  reworded(old, now, diff);
  if (old !== undefined || now !== undefined) compareRevealed(diff, ({ text }) => text);
};

/** With no rows, only the fields beside them can be revealed. */
export const compareEmpty: Compare<Reach["empty"]> = (old, now, diff) => {
  reworded(old, now, diff);
  if (old === undefined && now === undefined) return;
  const rows = apiRows(diff.now);
  compareRevealed(
    diff,
    ({ empty, text }) => empty ?? text,
    (field) => !rows || !startsWith(field, bodyPath(diff.now, rows)),
  );
};

/** The table has every field, whatever `text` leaves out. */
export const compareDisplay: Compare<Reach["display"]> = (old, now, diff) => {
  const hasText = diff.old.text !== undefined && diff.now.text !== undefined;
  const compare = hasText ? feature<"table">("shows the user all fields of every row") : changed("setting-changed");
  compare(old, now, diff);
};

export const compareErrors: Compare<Reach["errors"]> = (old, now, diff) => {
  const readsOn = (errors: Reach["errors"], status: string) =>
    readsOf(errors?.[status] ?? errors?.["4xx"] ?? "{{detail}}");
  for (const [status, before, after] of sideBySide(old, now)) {
    reworded(before, after, { ...diff, subject: `errors.${status}` });
    if (status.startsWith("4") && newlyRevealed(readsOn(old, status), readsOn(now, status), [["detail"]]).length > 0) {
      diff.report("error-detail-shown", { subject: status });
    }
  }
};
