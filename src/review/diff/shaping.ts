// Compares how answers are filtered and shown, and how arguments are converted.

import type { Reach, ValueSchema } from "../../plan/types.js";
import type { FieldPath, Json, RowFilter, Scalar } from "../../runtime/descriptor.js";
import { apiRows, formatPath, startsWith } from "../../runtime/paths.js";
import { bodyPath, bodyProjection, unwrappedPath } from "../api-names.js";
import { dataAt, keptPaths } from "../projection.js";
import { sameJson } from "../stable-json.js";
import type { ValueReader } from "../values.js";
import { conversionText, filterText, rowsText } from "../wording.js";
import { type Compare, cap, changed, checks, type Diff, reworded } from "./comparisons.js";
import { keyedBy, missingFrom, ownValue, sideBySide } from "./sets.js";

/** A path of one side, as the new whitelist would write it. */
function asWritten(side: Reach, { now }: Diff, path: FieldPath): FieldPath {
  const inBody = bodyPath(side, path);
  return unwrappedPath(now, inBody) ?? ["(outside unwrap)", ...inBody];
}

/** The list that a filter drops rows from, in the whole body: `rows` if the field is theirs, or else the first on its path. */
function filteredList(side: Reach, read: ValueReader, path: FieldPath): FieldPath | undefined {
  const parents = path.map((_, length) => path.slice(0, length));
  const rows = apiRows(side);
  const isList = (parent: FieldPath) =>
    dataAt(side, read, parent).some((schema) => read.value(schema).alternatives.some(({ type }) => type === "array"));
  const list = parents.find((parent) => sameJson(parent, rows)) ?? parents.find(isList);
  return list && bodyPath(side, list);
}

/** A row is kept whole if any value in it matches, so the same filter on another list keeps other data. */
function compareFilteredLists({ old, now, readOld, readNew, report }: Diff) {
  const listsOf = (side: Reach, read: ValueReader) => {
    const bound = side.where?.filter((each) => !("arg" in each)) ?? [];
    return Object.fromEntries(
      bound.map(({ path }) => [formatPath(bodyPath(side, path)), filteredList(side, read, path)]),
    );
  };
  for (const [field, before, after] of sideBySide(listsOf(old, readOld), listsOf(now, readNew))) {
    if (!before || !after || sameJson(before, after)) continue;
    report("behaviour-changed", {
      subject: `the list filtered by ${field}`,
      before: rowsText(before),
      after: rowsText(after),
    });
  }
}

/** A source's filter keeps rows from the model. Its own filters only sort out what it may see, and are inputs. */
export const compareWhere: Compare<Reach["where"]> = (_old, _now, diff) => {
  const filtersOf = (side: Reach) =>
    side.where?.map((each) => ({ ...each, path: asWritten(side, diff, each.path) })) ?? [];
  const [was, is] = [filtersOf(diff.old), filtersOf(diff.now)];
  checks<RowFilter[]>((all) => all.flatMap((each) => ("arg" in each ? [] : `where: ${filterText(each)}`)))(
    was,
    is,
    diff,
  );
  compareFilteredLists(diff);
  const byArgument = (all: RowFilter[]) =>
    Object.fromEntries(all.flatMap((each) => ("arg" in each ? [[each.arg, filterText(each)]] : [])));
  for (const [name, before, after] of sideBySide<string>(byArgument(was), byArgument(is))) {
    if (before && after) changed("setting-changed")(before, after, { ...diff, subject: `the filter ${name}` });
  }
};

export const compareOutputRules: Compare<Reach["outputRules"]> = (old, now, diff) => {
  if (!old && !now) return;
  const kept = [diff.old, diff.now].map((side) => keptPaths(bodyProjection(side)));
  // The rules of a field that comes or goes are no change of their own.
  const staysShown = (path: FieldPath) =>
    kept.every((all) => all.some((each) => startsWith(each.path, path) || (each.whole && startsWith(path, each.path))));
  const rulesOf = (side: Reach) =>
    keyedBy(
      side.outputRules?.filter(({ path }) => staysShown(bodyPath(side, path))),
      ({ path }) => formatPath(asWritten(side, diff, path)),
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

type OutputRule = NonNullable<Reach["outputRules"]>[number];
type InputRule = NonNullable<Reach["inputRules"]>[number];

export const labelsOf = ({ convert }: Pick<OutputRule, "convert"> = {}) =>
  typeof convert === "object" && "labels" in convert ? convert.labels : undefined;

/** Whether a guard judges the argument by what the model writes. */
function isGuardedByValue({ approval, from = [], validate }: Reach, arg: FieldPath): boolean {
  const conditions = typeof approval === "object" ? approval.unless : [];
  const paths = [...conditions.map(({ path }) => path), ...from.map((each) => each.arg)];
  return validate !== undefined || paths.some((path) => sameJson(path, arg));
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

function changedAt(schema: ValueSchema, path: FieldPath, change: (leaf: ValueSchema) => ValueSchema): ValueSchema {
  const [key, ...rest] = path;
  if (schema.anyOf) return { ...schema, anyOf: schema.anyOf.map((member) => changedAt(member, path, change)) };
  if (schema.items) return { ...schema, items: changedAt(schema.items, path, change) };
  if (key === undefined) return change(schema);
  const field = ownValue(schema.properties, key);
  return field ? { ...schema, properties: { ...schema.properties, [key]: changedAt(field, rest, change) } } : schema;
}

/** The arguments with codes in place of their labels, since it is the codes that a request may carry. */
export const inputWithCodes = ({ input, inputRules = [] }: Reach) =>
  inputRules.reduce((schema, rule) => {
    const labels = labelsOf(rule);
    if (!labels) return schema;
    const codeOf = (value: Json) => labels.find(([, label]) => sameJson(label, value))?.[0] ?? value;
    return changedAt(schema, rule.arg, ({ type: _text, ...leaf }) => {
      const codes = leaf.enum?.map(codeOf) ?? labels.map(([code]): Scalar => code);
      return { ...leaf, enum: codes, default: leaf.default === undefined ? undefined : codeOf(leaf.default) };
    });
  }, input);
