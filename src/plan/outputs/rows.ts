// The list that `empty`, `nonEmpty`, `paginate` and `display` mean.

import type { FieldPath } from "../../runtime/descriptor.js";
import { apiRows, EACH_KEY, formatPath } from "../../runtime/paths.js";
import type { ToolEntry } from "../../whitelist/schema.js";
import { followPath, isStar, suggestPath, tokenize } from "../paths.js";
import { listNames, type Reporter } from "../reporter.js";
import type { ToolPlanning } from "../tool.js";
import type { Reach, SharedSchemas, ValueSchema } from "../types.js";
import { alternativesOf, isAnyValue, leavesOf, valueTree } from "../values/alternatives.js";
import type { FoundOutput, Selection } from "./selection.js";

const MAX_SEARCH_DEPTH = 4;

export const isList = (schemas: ValueSchema[], shared: SharedSchemas) =>
  schemas.flatMap((schema) => alternativesOf(schema, shared)).some(({ type }) => type === "array");

/** A tool's rows from the top of the body, in the API's names. */
export const rowsInBody = (tool: Pick<Reach, "unwrap"> & Parameters<typeof apiRows>[0]) => [
  ...(tool.unwrap ?? []),
  ...(apiRows(tool) ?? []),
];

/** The first key of the entry that is about rows. */
function userOfRows(entry: ToolEntry): string | undefined {
  const key = (["rows", "paginate", "display", "empty"] as const).find((name) => entry[name] !== undefined);
  return key ?? (entry.cache?.when === "nonEmpty" ? "cache" : undefined);
}

export function planRows({ entry, shared, report }: ToolPlanning, data: ValueSchema): FieldPath | undefined {
  if (entry.rows !== undefined) return namedRows(entry.rows, data, shared, report);
  if (isList([data], shared)) return [];
  // Under `all`, only the top is searched: what lies deeper is a detail of one record.
  const lists = listsOfObjects([data], entry.output === "all" ? 0 : MAX_SEARCH_DEPTH, shared);
  const user = userOfRows(entry);
  if (user && lists.length > 1) {
    const hint = `Set rows to one of ${listNames(lists.map((path) => formatPath(path)))}.`;
    report.error([user], `The output has several lists, so ${user} does not know which one it means.`, hint);
  }
  return lists.length === 1 ? lists[0] : undefined;
}

/** Under `output: none`. There, `empty` is the text of every success, and `paginate` has a check of its own. */
export function refuseRows(entry: ToolEntry, report: Reporter): void {
  const user = userOfRows({ ...entry, empty: undefined, paginate: undefined });
  if (user) report.error([user], `The output is none, so there are no rows for ${user}.`, "Name fields under output.");
}

/** For a tool with no rows. If all that it shows lies in maps, these keys would do nothing. */
export function refuseMapsAsRows(named: FoundOutput[], entry: ToolEntry, report: Reporter): void {
  const user = entry.window ? "window" : userOfRows({ ...entry, rows: undefined, empty: undefined });
  if (user && named.length > 0 && named.every(({ path }) => path.includes(EACH_KEY)))
    report.error([user], `${user} needs a list of rows, and the output has only the entries of a map.`);
}

/** For a response that the spec does not describe, where nothing tells a list from an object. */
export function warnOfUnknownRows({ children }: Selection, entry: ToolEntry, report: Reporter): void {
  const user = userOfRows(entry);
  const [candidate] = [...children].find(([key, child]) => key !== EACH_KEY && child.children.size > 0) ?? [];
  if (!user || user === "rows" || candidate === undefined) return;
  const message = `The spec does not say which field is a list, so ${user} looks for one in each answer.`;
  report.warn([user], message, `If the rows are in ${candidate}, write rows: ${formatPath([candidate])}.`);
}

function namedRows(path: string, data: ValueSchema, shared: SharedSchemas, report: Reporter): FieldPath | undefined {
  const [tokens, tree] = [tokenize(path), valueTree(shared)];
  if (tokens.some(isStar)) return report.error(["rows"], "rows names one list, so its path cannot have *.");
  const steps = followPath(tokens, [data], tree);
  if (!steps) return report.error(["rows"], `The output has no field ${path}.`, suggestPath(tokens, [data], tree));
  const found = steps.at(-1)?.node ?? [];
  // Where the spec has no schema, a list's items look like one object.
  const mayBeList =
    found.some((schema) => isAnyValue(schema) || schema.anyOf) || found.every(({ type }) => type === "object");
  if (!isList(found, shared) && !mayBeList) report.error(["rows"], `${path} is not a list.`);
  return steps.map(({ key }) => key);
}

function listsOfObjects(schemas: ValueSchema[], depthLeft: number, shared: SharedSchemas): FieldPath[] {
  const tree = valueTree(shared);
  return [...new Set(tree.keys(schemas))].flatMap((key) => {
    const field = tree.step(schemas, key) ?? [];
    if (isList(field, shared)) return leavesOf(field, shared).some(({ type }) => type === "object") ? [[key]] : [];
    if (depthLeft === 0 || field.some(({ ref }) => ref)) return [];
    return listsOfObjects(field, depthLeft - 1, shared).map((path) => [key, ...path]);
  });
}
