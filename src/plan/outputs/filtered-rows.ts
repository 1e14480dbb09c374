// What a bound `where` filters: a list of rows, beside which nothing may be shown, or one record.
import type { FieldPath, RowFilter } from "../../runtime/descriptor.js";
import { apiRows, formatPath, startsWith } from "../../runtime/paths.js";
import { variantsOf } from "../../spec/schema.js";
import type { ToolEntry } from "../../whitelist/schema.js";
import { listNames, type Reporter } from "../reporter.js";
import { originOf } from "../scope.js";
import { specTree } from "../spec-tree.js";
import { PAGING, roleOf } from "../vocabulary.js";
import type { PlannedOutput } from "./index.js";
import { schemasAt } from "./selection.js";

export interface Filtered {
  entry: ToolEntry;
  /** The operation's path. */
  route: string;
  output: PlannedOutput;
}

/** The paths that are shown. Where an object on the way to `list` is shown whole, they are its declared fields. */
function shownPaths({ named, roots }: PlannedOutput, list: FieldPath): FieldPath[] {
  const opened = (path: FieldPath): FieldPath[] => {
    if (path.length >= list.length || !startsWith(list, path)) return [path];
    const keys = new Set([...specTree.keys(schemasAt(roots, path)), list[path.length] as string]);
    return [...keys].flatMap((key) => opened([...path, key]));
  };
  return named?.flatMap(({ path, isSubtree }) => (isSubtree ? opened(path) : [path])) ?? opened([]);
}

const besideOf = (output: PlannedOutput, list: FieldPath) =>
  shownPaths(output, list).filter((path) => !startsWith(path, list));

const mayTellOfRows = (key: string) => [...PAGING, "tally", "group"].includes(roleOf(key));

/** The path of the rows that a filter on this field drops, or undefined if the answer is one record. */
export function filteredRows(field: FieldPath, { entry, route, output }: Filtered): FieldPath | undefined {
  if (output.response?.type === "list") return [];
  const holders = field.map((_, depth) => field.slice(0, depth));
  const typesAt = (path: FieldPath) => variantsOf(schemasAt(output.roots, path)).map(({ type }) => type);
  const declared = holders.find((path) => typesAt(path).includes("array"));
  // Where the spec does not say, the innermost holder of a shown field may be a list.
  const isShown = (path: FieldPath) => shownPaths(output, path).some((shown) => startsWith(shown, path));
  const list = declared ?? holders.findLast((path) => !typesAt(path).some(Boolean) && isShown(path));
  const rows = apiRows(output);
  if (!list || list.length === 0 || ((entry.rows || entry.paginate) && rows && startsWith(rows, list))) return list;

  const beside = besideOf(output, list);
  const hasId = [...specTree.keys(output.roots), ...beside.map((path) => formatPath(path))].includes("id");
  const isAddressed = hasId && (route.endsWith("}") || !declared);
  const onlyTestsIt = !isShown(list) && !rows && !beside.every((path) => path.some(mayTellOfRows));
  return isAddressed || onlyTestsIt ? undefined : list;
}

/** A total, a cursor, a header or another list may tell of the rows that a filter has dropped. */
export function refuseBeside(where: RowFilter[], { entry, output }: Filtered, report: Reporter): void {
  for (const { rows, ...filter } of where) {
    if (!rows) continue;
    const alike = where.flatMap((other) => (other.rows && originOf(other) === originOf(filter) ? [other.rows] : []));
    const beside = besideOf(output, rows).filter((path) => !alike.some((list) => startsWith(path, list)));
    const why = `the rows that the filter on ${formatPath(filter.path)} drops`;
    if (beside.length > 0) {
      report.error(
        ["output"],
        `${listNames(beside.map((path) => formatPath(path)))} would be shown unfiltered, and may tell of ${why}.`,
        `Name only fields of ${formatPath(rows)} under output.`,
      );
    }
    if (entry.outputHeaders?.length && (rows.length > 0 || output.response?.type !== "object")) {
      report.error(["outputHeaders"], `${listNames(entry.outputHeaders)} may tell of ${why}.`, "Remove outputHeaders.");
    }
  }
}
