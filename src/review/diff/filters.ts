// Compares `where`: which rows of an answer are kept.

import type { Reach } from "../../plan/types.js";
import type { FieldPath, RowFilter } from "../../runtime/descriptor.js";
import { apiRows, EACH_KEY, formatPath, isSamePath } from "../../runtime/paths.js";
import { bodyPath, dataAt, writtenIn } from "../projection.js";
import { pairedBy, sideBySide } from "../sets.js";
import type { ValueReader } from "../values.js";
import { filterText, rowsText } from "../wording.js";
import { type Compare, changed, checks, type Diff } from "./comparisons.js";

/** A filter that must be given is what keeps the model from listing every row. */
const isRequired = ({ input }: Reach, name: string) => input.required?.includes(name) === true;

/**
 * Whether this argument can only drop rows that the same call without it would show. Under `text` or `maxChars` it
 * could test what the model does not read, under `paginate` lead on to further pages, and a fallback might send it.
 */
export function onlyDropsShownRows(side: Reach, name: string): boolean {
  const { where = [], text, maxChars, outputRules = [], paginate, fallback } = side;
  const isFilter = where.some((each) => "arg" in each && each.arg === name);
  const isCut = maxChars !== undefined || outputRules.some((rule) => rule.maxChars !== undefined);
  return isFilter && !isRequired(side, name) && text === undefined && !isCut && !paginate && !fallback;
}

/** The list that an argument drops rows from: `rows` if the field is theirs, or else the first list or map on its path. */
function filteredList(side: Reach, read: ValueReader, path: FieldPath): FieldPath | undefined {
  const parents = path.map((_, length) => path.slice(0, length));
  const rows = apiRows(side);
  const isList = (parent: FieldPath) =>
    path[parent.length] === EACH_KEY ||
    read.alternatives(dataAt(side, read, parent)).some(({ type }) => type === "array");
  return parents.find((parent) => rows && isSamePath(parent, rows)) ?? parents.find(isList);
}

/** The same filter on another list keeps other data. */
function compareFilteredLists({ old, now, readOld, readNew, report }: Diff) {
  const listsOf = (side: Reach, read: ValueReader) => {
    const listOf = (filter: RowFilter) => {
      const list = "arg" in filter ? filteredList(side, read, filter.path) : filter.rows;
      return list ? rowsText(bodyPath(side, list)) : "one record";
    };
    const enforced = side.where?.filter((each) => !("arg" in each) || isRequired(side, each.arg)) ?? [];
    return Object.fromEntries(enforced.map((each) => [formatPath(bodyPath(side, each.path)), listOf(each)]));
  };
  for (const [field, before, after] of sideBySide(listsOf(old, readOld), listsOf(now, readNew))) {
    if (before && after && before !== after)
      report("behaviour-changed", { subject: `the list filtered by ${field}`, before, after });
  }
}

/** A source's filter keeps rows from the model. Its own filters only sort out what it may see, and are inputs. */
export const compareWhere: Compare<Reach["where"]> = (_old, _now, diff) => {
  const filtersOf = (side: Reach) =>
    side.where?.map((each) => ({ ...each, path: writtenIn(diff.now, side, each.path) })) ?? [];
  const [was, is] = [filtersOf(diff.old), filtersOf(diff.now)];
  const bySource = (all: RowFilter[]) => all.flatMap((each) => ("arg" in each ? [] : `where: ${filterText(each)}`));
  checks(bySource)(was, is, diff);
  compareFilteredLists(diff);
  const ofModel = (all: RowFilter[]) => all.filter((each) => "arg" in each);
  for (const [name, before, after] of pairedBy(ofModel(was), ofModel(is), ({ arg }) => arg)) {
    const isHarmless = !isRequired(diff.old, name) && onlyDropsShownRows(diff.now, name);
    const rule = isHarmless ? "setting-changed" : "behaviour-changed";
    if (before && after) changed(rule, filterText)(before, after, { ...diff, subject: `the filter ${name}` });
  }
};
