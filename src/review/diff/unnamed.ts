// Compares what reaches the model although `output` does not name it.

import type { Reach } from "../../plan/types.js";
import type { FieldPath } from "../../runtime/descriptor.js";
import { startsWith } from "../../runtime/paths.js";
import { bodyPath, unwrappedPath } from "../api-names.js";
import { dataAt, wholePaths } from "../projection.js";
import { missingFrom } from "../sets.js";
import { cursorsOf, isKept, type UnnamedField, unnamedText, WAYS, type Way } from "../unnamed-outputs.js";
import type { Compare, Diff } from "./comparisons.js";

/** What a failure of `to` can quote, and one of `from` could not. */
function newlyQuoted(from: Reach, to: Reach): UnnamedField[] {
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
  return [...shown, ...released.map((key) => [key])].map((path) => ({ path }));
}

function reportUnnamed({ now, report }: Diff, way: Way, added: UnnamedField[], removed: UnnamedField[]): void {
  const about = (field: UnnamedField) => ({ subject: unnamedText(now, field), way: { words: WAYS[way].words } });
  for (const field of added) report("unnamed-output-added", about(field));
  for (const field of removed) report("unnamed-output-removed", about(field));
}

export const compareFailures: Compare<unknown> = (_old, _now, diff) => {
  const [added, lost] = [newlyQuoted(diff.old, diff.now), newlyQuoted(diff.now, diff.old)];
  const removed = lost.filter((field) => !added.some(({ path }) => path[0] === field.path[0]));
  reportUnnamed(diff, "failure", added, removed);
};

export function compareCursors(diff: Diff): void {
  const [was, is] = [cursorsOf(diff.old), cursorsOf(diff.now)];
  reportUnnamed(diff, "cursor", missingFrom(was, is), missingFrom(is, was));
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
