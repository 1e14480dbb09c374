// Compares what reaches the model although `output` does not name it.

import type { Reach } from "../../plan/types.js";
import type { FieldPath } from "../../runtime/descriptor.js";
import { startsWith } from "../../runtime/paths.js";
import { bodyPath, unwrappedPath } from "../api-names.js";
import { dataAt, wholePaths } from "../projection.js";
import { missingFrom } from "../sets.js";
import { cursorsOf, isKept, unnamedText, WAYS } from "../unnamed-outputs.js";
import type { Compare, Diff } from "./comparisons.js";

/** What a failure of `to` can quote, and one of `from` could not. */
function newlyQuoted(from: Reach, to: Reach): FieldPath[] {
  const judgesSuccess = ({ okWhen, failWhen }: Reach) => okWhen !== undefined || failWhen !== undefined;
  // The first condition makes a failure of a 2xx, whose body is the record.
  const known = judgesSuccess(to) && !judgesSuccess(from) ? [] : from.shownInFailures;
  const wasShown = (path: FieldPath) =>
    isKept(from, path) &&
    !from.withheldInFailures?.includes(path[0] ?? "") &&
    !from.shownInFailures?.some(([key]) => key === path[0]);
  const shown = missingFrom(known, to.shownInFailures).filter((path) => !wasShown(path));
  // A key that the spec stops declaring is taken for an error's own.
  const released = missingFrom(to.withheldInFailures, from.withheldInFailures).filter(
    (key) => !isKept(to, [key]) && !shown.some(([first]) => first === key),
  );
  return [...shown, ...released.map((key) => [key])];
}

export const compareFailures: Compare<unknown> = (_old, _now, { old, now, report }) => {
  const way = { words: WAYS.failure.words };
  const added = newlyQuoted(old, now);
  const removed = newlyQuoted(now, old).filter(([key]) => !added.some(([other]) => other === key));
  for (const path of added) report("unnamed-output-added", { subject: unnamedText(now, { path }), way });
  for (const path of removed) report("unnamed-output-removed", { subject: unnamedText(now, { path }), way });
};

export function compareCursors({ old, now, report }: Diff): void {
  const way = { words: WAYS.cursor.words };
  const [was, is] = [cursorsOf(old), cursorsOf(now)];
  for (const each of missingFrom(was, is)) report("unnamed-output-added", { subject: unnamedText(now, each), way });
  for (const each of missingFrom(is, was)) report("unnamed-output-removed", { subject: unnamedText(now, each), way });
}

/** A field that the spec gains is new, even if an overlay takes it out again. */
export const compareRemoved: Compare<Reach["removedByOverlay"]> = (before, after, { old, now, readOld, report }) => {
  const wholes = wholePaths(old.output).map((path) => bodyPath(old, path));
  for (const path of missingFrom(before, after)) {
    if (!wholes.some((whole) => startsWith(path, whole))) continue;
    const parents = readOld.leaves(dataAt(old, readOld, unwrappedPath(old, path.slice(0, -1)) ?? []));
    const wasDeclared = parents.some(({ properties = {} }) => Object.hasOwn(properties, path.at(-1) ?? ""));
    if (!wasDeclared) report("subtree-field-added", { subject: unnamedText(now, { path }) });
  }
};
