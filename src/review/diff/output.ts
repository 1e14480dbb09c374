// Compares the fields that reach the model: those that `output` keeps, how they are shown, and those that it does
// not name.

import type { Reach, ValueSchema } from "../../plan/types.js";
import { ANY_VALUE } from "../../plan/values/alternatives.js";
import type { FieldPath, Fields, Projection } from "../../runtime/descriptor.js";
import { EACH_KEY, formatPath, isAt, startsWith } from "../../runtime/paths.js";
import {
  bodyPath,
  bodyProjection,
  dataAt,
  keptBy,
  keptPaths,
  keysText,
  outputPaths,
  unwrappedPath,
  wholePaths,
  writtenIn,
} from "../projection.js";
import { missingFrom, sideBySide } from "../sets.js";
import { cursorsOf, isKept, type UnnamedField, unnamedText, WAYS, type Way } from "../unnamed-outputs.js";
import { alternativeText, kindOf, type ValueReader, valueText } from "../values.js";
import { conversionText } from "../wording.js";
import { type Compare, cap, changed, type Diff } from "./comparisons.js";
import type { SchemaRules } from "./schema-graph.js";

/** Those of these alternatives, or of their items, that are objects or may be. */
const structures = (alternatives: ValueSchema[], read: ValueReader) =>
  read
    .leaves(alternatives)
    .filter((alternative) => ["object", "any"].includes(kindOf(alternative)))
    .map(alternativeText);

export const subtreeRules: SchemaRules = {
  value(old, now, { lost, gained }, { report, readOld, readNew }) {
    if (lost.length + gained.length === 0) return;
    const [before, after] = [structures(lost, readOld), structures(gained, readNew)];
    if (after.length > 0) report("subtree-form-added", { after });
    if (before.length > 0) report("subtree-form-removed", { before });
    if (before.length + after.length > 0) return;
    report("output-type-changed", { before: valueText(old), after: valueText(now) });
  },

  alternative(old, now, { report, descend }) {
    const fieldsOf = ({ properties, additional }: ValueSchema) => ({
      ...properties,
      ...(additional && { [EACH_KEY]: additional }),
    });
    for (const [key, before, after] of sideBySide<ValueSchema>(fieldsOf(old), fieldsOf(now))) {
      if (before && after) descend(before, after, key);
      else report(after ? "subtree-field-added" : "subtree-field-removed", {}, key);
    }
    const item = ({ prefixItems, items = ANY_VALUE }: ValueSchema) =>
      prefixItems ? { anyOf: [...prefixItems, items] } : items;
    if (old.type === "array") descend(item(old), item(now));
  },
};

const asOne = (schemas: ValueSchema[]) => (schemas.length > 1 ? { anyOf: schemas } : (schemas[0] ?? ANY_VALUE));

/**
 * What two projections keep and, where both keep a whole subtree, the fields that the spec puts in it. The whole body
 * is compared, so that moving a key into `unwrap` changes nothing.
 */
export const compareOutput: Compare<Reach["output"]> = (_old, _now, diff) => {
  const { readOld, readNew, outputSchemas, report } = diff;
  const asWritten = (path: string[]) => unwrappedPath(diff.now, path) ?? path;
  function schemasAt(reach: Reach, read: ValueReader, path: string[]) {
    const inside = unwrappedPath(reach, path);
    return inside ? dataAt(reach, read, inside) : [];
  }

  function compare(path: string[], before: Projection, after: Projection) {
    const [old, now] = [keptBy(before), keptBy(after)];
    const subject = formatPath(asWritten(path));
    const is = now.whole ? schemasAt(diff.now, readNew, path) : [];
    if (old.whole && now.whole) {
      outputSchemas(asOne(schemasAt(diff.old, readOld, path)), asOne(is), asWritten(path), (rule, values, at) =>
        report(rule, { ...values, subject: formatPath(at) }),
      );
    } else if (now.whole) {
      const names = new Set(readNew.leaves(is).flatMap(({ properties = {} }) => Object.keys(properties)));
      report("output-opened", {
        subject,
        after: names.size > 0 ? [...names].sort() : { words: "whatever it holds" },
      });
    } else if (old.whole) report("output-closed", { subject, after: outputPaths(after, asWritten(path)) });

    if (old.whole || now.whole) return;

    if (old.types.length > 0 && now.types.length > 0) {
      if (old.types.join() !== now.types.join()) {
        report("output-type-changed", { subject, before: old.types.join(" or "), after: now.types.join(" or ") });
      }
    } else if (now.types.length > 0) report("output-added", { subject });
    else if (old.types.length > 0) report("output-removed", { subject });

    const [oldEach, newEach] = [old.fields[EACH_KEY], now.fields[EACH_KEY]];
    if (!oldEach !== !newEach)
      report(newEach ? "output-added" : "output-removed", { subject: keysText(asWritten(path)) });
    // A key that one side does not name has what that side keeps of every key.
    for (const [key, oldField, newField] of sideBySide<Fields[string]>(old.fields, now.fields)) {
      compare([...path, key], oldField ?? oldEach ?? [], newField ?? newEach ?? []);
    }
  }
  compare([], bodyProjection(diff.old), bodyProjection(diff.now));
};

export const compareOutputRules: Compare<Reach["outputRules"]> = (_old, _now, diff) => {
  const sides = [diff.old, diff.now];
  const kept = sides.map((side) => keptPaths(bodyProjection(side)).map(({ path }) => path));
  const ruled = sides.flatMap((side) => side.outputRules?.map(({ path }) => bodyPath(side, path)) ?? []);
  // The rules of a field that comes or goes are no change of their own.
  const staysShown = (path: FieldPath) =>
    sides.every((side, at) => isKept(side, path) || kept[at]?.some((each) => isAt(path, each)));
  // A rule for every key of a map holds for a key that the other side names.
  const fields = [...ruled, ...kept.flat().filter((path) => ruled.some((each) => isAt(path, each)))].filter(staysShown);
  const rulesOf = (side: Reach) =>
    Object.fromEntries(
      fields.map((field) => [
        formatPath(writtenIn(diff.now, {}, field)),
        side.outputRules?.find(({ path }) => isAt(field, bodyPath(side, path))),
      ]),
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

/** What a failure of `to` can quote, and one of `from` could not. */
function newlyQuoted(from: Reach, to: Reach): UnnamedField[] {
  const hasConditions = ({ okWhen, failWhen }: Reach) => Boolean(okWhen ?? failWhen);
  // The first condition, or status field, makes a failure of a 2xx, whose body is the record.
  const isFirst = !hasConditions(from) && (hasConditions(to) || (to.statusFields && !from.statusFields));
  const known = isFirst ? [] : from.shownInFailures;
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
