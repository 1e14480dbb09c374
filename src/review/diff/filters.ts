// Compares `where`: which rows of an answer are kept.

import type { Reach } from "../../plan/types.js";
import type { FieldPath, RowFilter } from "../../runtime/descriptor.js";
import { apiRows, EACH_KEY, formatPath, isSamePath } from "../../runtime/paths.js";
import { bodyPath, dataAt, writtenIn } from "../projection.js";
import { pairedBy, sideBySide } from "../sets.js";
import type { ValueReader } from "../values.js";
import { filterText, rowsText } from "../wording.js";
import { type Compare, checks, type Diff } from "./comparisons.js";
import { changeOf, type MessageValues, type Report, type RuleId } from "./rules.js";

/** A filter that must be given is what keeps the model from listing every row. */
const isRequired = ({ input }: Reach, name: string) => input.required?.includes(name) === true;

/** Whether this argument can only drop rows that the model could see by leaving it out. */
export function onlyDropsShownRows(side: Reach, name: string): boolean {
  const { where = [], text, maxChars, outputRules = [], paginate, fallback, internal, approval } = side;
  if (!where.some((each) => "arg" in each && each.arg === name)) return false;
  const sparesApproval = typeof approval === "object" && approval.unless.some(({ path }) => path[0] === name);
  if (isRequired(side, name) || internal || sparesApproval) return false;
  // It could test what the model does not read, lead on to further pages, or be sent by a fallback.
  const isCut = maxChars !== undefined || outputRules.some((rule) => rule.maxChars !== undefined);
  return text === undefined && !isCut && !paginate && !fallback;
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
    if (!before || !after) continue;
    const values = { subject: `the filter ${name}`, before: filterText(before), after: filterText(after) };
    if (values.before === values.after) continue;
    if (!isRequired(diff.old, name) && onlyDropsShownRows(diff.now, name))
      reportHarmlessFilter(diff.report, name, "setting-changed", values);
    else diff.report("behaviour-changed", values);
  }
};

/** Says in neutral words what this rule would have said of the filter. */
export function reportHarmlessFilter(report: Report, name: string, rule: RuleId, values: MessageValues) {
  report("filter-changed", { subject: name, why: { words: changeOf(null, rule, values).message } });
}
