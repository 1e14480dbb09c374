// `where` and `window`: arguments and sources that are never sent, and choose among what comes back.

import type { FieldPath, Match, RowFilter, Source } from "../../runtime/descriptor.js";
import { msFromNow } from "../../runtime/duration.js";
import { isObject } from "../../runtime/json.js";
import { apiRows, EACH_KEY, formatPath, mapsOn, overlaps, shownPath, startsWith } from "../../runtime/paths.js";
import { MATCH_WORDS } from "../../runtime/text/conditions.js";
import { throughLists, variantsOf } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import type { ToolEntry } from "../../whitelist/schema.js";
import { defined, nonEmpty } from "../compact.js";
import { identifierOf } from "../inputs/arguments.js";
import { type Keys, listNames, type Reporter } from "../reporter.js";
import { originOf } from "../scope.js";
import { fieldsBesideKeys, specTree } from "../spec-tree.js";
import type { LatePlanning } from "../tool.js";
import type { Reach, ValueSchema } from "../types.js";
import { fieldsAt, leavesOf, unionOf } from "../values/alternatives.js";
import { PAGING, roleOf } from "../vocabulary.js";
import type { PlannedOutput } from "./index.js";
import { isList } from "./rows.js";
import { type FoundOutput, findThroughMaps, schemasAt } from "./selection.js";

export interface PlannedFilters extends Pick<Reach, "where" | "window" | "input"> {
  context: [key: string, ValueSchema][];
}

type FilterEntry = NonNullable<NonNullable<ToolEntry["where"]>[string]>;

const SKIP: ValueSchema = {
  type: "integer",
  minimum: 0,
  description: "Only to continue a cut answer.",
};
const ID: ValueSchema = { anyOf: [{ type: "string" }, { type: "number" }, { type: "boolean" }] };
export const ONE_OR_MORE: ValueSchema = { anyOf: [...(ID.anyOf ?? []), { type: "array", items: ID }] };

export function planFilters(planning: LatePlanning): PlannedFilters {
  const { entry, inputs, output, report } = planning;
  const isRead = planning.effect === "read";
  const properties = { ...inputs.input.properties };
  const required = [...(inputs.input.required ?? [])];
  const where: RowFilter[] = [];
  const context: PlannedFilters["context"] = [];
  if (!entry.where && !entry.window) return { input: inputs.input, context };
  const key = entry.where ? "where" : "window";
  if (!isRead)
    report.error([key], `Only a read can have ${key}.`, "Set effect: read if the operation changes nothing.");
  else if (output.output === "none") report.error([key], `The output is none, so there is nothing for ${key}.`);
  const addArgument = (name: string, schema: ValueSchema, keys: Keys) => {
    if (Object.hasOwn(properties, name))
      report.error(keys, `Two arguments would be named ${name}.`, "Give one of them another name, with as.");
    properties[name] = schema;
  };

  for (const [name, given] of Object.entries(isRead && output.output !== "none" ? (entry.where ?? {}) : {})) {
    const keys = ["where", name];
    const rules = given ?? {};
    const { match = "equals", as, description, required: isRequired, ...source } = rules;
    const steps = findThroughMaps(name, output.roots, keys, report);
    if (!steps) continue;
    const path = steps.map((step) => step.key);
    if (!checkMaps(path, output, keys, report)) continue;
    const isBound = checkSource(name, rules, keys, report);
    const leaves = isBound
      ? throughLists(steps.at(-1)?.node ?? []).map(({ type, constraints }) =>
          defined({ type, format: constraints.format }),
        )
      : shownLeaves(path, planning, keys);
    const schema = leaves && operandOf(name, leaves, match, keys, report);
    if (!schema) continue;
    const holders = [output.roots, ...steps.map(({ node }) => node)];
    // A field beside a map's keys would pass for an entry that lacks what the spec requires.
    const mixed = mapsOn(path).find((map) => fieldsBesideKeys(holders[map.length] ?? []).length > 0);
    const sure = path.slice(0, mixed?.length).filter((key, at) => key === EACH_KEY || requires(holders[at] ?? [], key));
    const test = { path, match, required: nonEmpty(sure) };

    if (isBound) {
      checkTimes(name, rules, leaves, keys, report);
      where.push(defined({ ...test, rows: filteredRows(path, planning), ...(source as Source) }));
      if (source.context) context.push([source.context, ONE_OR_MORE]);
      continue;
    }
    const shown = shownPath(path, output.outputRules);
    const arg = as ?? identifierOf(shown.at(-1) as string);
    addArgument(
      arg,
      { ...schema, description: description ?? describe(shown.slice(output.rows?.length), match) },
      keys,
    );
    if (isRequired) required.push(arg);
    where.push(defined({ ...test, arg }));
  }
  refuseBeside(where, planning);
  if (entry.window) addArgument("skip", SKIP, ["window"]);
  const input = defined({ ...inputs.input, properties, required: nonEmpty(required) });
  return { input, where: nonEmpty(where), window: entry.window || undefined, context };
}

/** A filter takes every key of a map for an entry. So a field beside those must be neither shown, nor able to pass. */
function checkMaps(path: FieldPath, output: PlannedOutput, keys: Keys, report: Reporter): boolean {
  const name = formatPath(path);
  const fail = (message: string, hint: string) => report.error(keys, message, hint) ?? false;
  if (path.at(-1) === EACH_KEY) return fail(`${name} is a whole object, and a filter needs a scalar.`, "Name a field.");
  for (const map of mapsOn(path)) {
    for (const key of fieldsBesideKeys(schemasAt(output.roots, map))) {
      const [field, twin] = [[...map, key], path.with(map.length, key)];
      if (schemasAt(output.roots, twin).length > 0) {
        const hint = "Filter by a field that only the map's entries have.";
        return fail(`${name} cannot be told from ${formatPath(twin)}, which is no entry of the map.`, hint);
      }
      const shows = (each: FoundOutput) =>
        overlaps(each.path, field) &&
        (each.isSubtree || each.path.length > map.length) &&
        each.path[map.length] !== EACH_KEY;
      if (output.named?.some(shows) ?? true) {
        const hint = `Leave it out of output, and write ${formatPath([...map, EACH_KEY])}.* to show whole entries.`;
        return fail(`${formatPath(field)} stands among the entries that ${name} filters, so it cannot be shown.`, hint);
      }
    }
  }
  return true;
}

function requires(holders: Schema[], key: string): boolean {
  const objects = throughLists(holders).filter(({ type }) => type !== "null");
  return objects.length > 0 && objects.every(({ required }) => required.includes(key));
}

/** Whether the host gives the value. */
export function checkSource(name: string, rules: FilterEntry, keys: Keys, report: Reporter): boolean {
  const given = (names: (keyof FilterEntry)[]) => names.filter((key) => rules[key] !== undefined);
  const [source, second] = given(["value", "env", "context"]);
  const [stray] = given(
    source
      ? ["as", "description", "required", ...(source === "env" ? [] : (["default"] as const))]
      : ["prefix", "secret", "default"],
  );
  if (second) report.error([...keys, second], `${name} has both ${source} and ${second}, but can only have one value.`);
  else if (stray)
    report.error(
      [...keys, stray],
      `${name} gets its value from ${source ?? "the model"}, so ${stray} cannot apply to it.`,
    );
  else if (source === "value" && [rules.value].flat().some((value) => isObject(value) || Array.isArray(value))) {
    report.error([...keys, "value"], `The value of ${name} must be a scalar, or a list of them.`);
  }
  return source !== undefined;
}

/** A time from now that is misspelt, or is compared with no time, would match nothing. */
export function checkTimes(
  name: string,
  { value, match }: FilterEntry,
  leaves: ValueSchema[],
  keys: Keys,
  report: Reporter,
) {
  const isTime = leaves.some(({ format }) => format?.startsWith("date"));
  for (const time of [value].flat().filter((each) => typeof each === "string" && /^now\b/i.test(each))) {
    const fail = (message: string, hint: string) => report.error([...keys, "value"], message, hint);
    if (!match?.startsWith("at")) {
      if (isTime || msFromNow(time)) fail(`${name} is never exactly ${time}.`, "Add match: atLeast or atMost.");
    } else if (msFromNow(time) === undefined)
      fail(`${time} is not a time.`, "Write now, now-30d or now+4h. The units are s, m, h and d.");
    else if (!leaves.some(({ type = "string" }) => type === "string"))
      fail(
        `${name} is a number here, so it cannot be compared with ${time}.`,
        "A target's conditions see it after convert.",
      );
  }
}

/** A filter on a withheld field would give it away, one guess at a time. */
function shownLeaves(path: FieldPath, { output, shared, report }: LatePlanning, keys: Keys): ValueSchema[] | undefined {
  const name = formatPath(path);
  const isNamed = output.named?.some(
    (each) => startsWith(path, each.path) && (each.isSubtree || each.path.length === path.length),
  );
  if (isNamed === false) {
    return report.error(
      keys,
      `${name} is not in output, so the model cannot filter on it.`,
      "Add it to output, or give the filter a value, env or context.",
    );
  }
  const shown = shownPath(path, output.outputRules);
  const at = (keys: FieldPath) => fieldsAt([output.data ?? {}], keys, shared);
  const isInList = shown.some((key, depth) => key === EACH_KEY || isList(at(shown.slice(0, depth)), shared));
  if (!isInList && output.response?.type) {
    return report.error(keys, `${name} is not a field of a list's rows, so the model has nothing to filter.`);
  }
  return leavesOf(at(shown), shared).filter(({ unlabelled }) => !unlabelled);
}

/** What such a field can be compared with. */
export function operandOf(
  name: string,
  all: ValueSchema[],
  match: Match,
  keys: Keys,
  report: Reporter,
): ValueSchema | undefined {
  const leaves = all
    .filter(({ type }) => type !== "null")
    .flatMap((leaf) => (leaf.type || leaf.enum ? [leaf] : (ID.anyOf ?? [])));
  const scalars = leaves
    .filter(({ type }) => type !== "object")
    .map(({ type, enum: members, format }) => defined({ type, enum: members, format }));
  const has = (...types: string[]) => scalars.some(({ type = "" }) => types.includes(type));
  if (match === "equals" && scalars.length > 0) return unionOf(scalars);
  if (match === "contains" && has("string")) return { type: "string", minLength: 1 };
  if (match === "atLeast" || match === "atMost") {
    // A string that the spec says no more about may hold a decimal or a date.
    const operands: ValueSchema[] = has("integer", "number") ? [{ type: "number" }] : [];
    if (scalars.some(({ type, enum: members }) => type === "string" && !members)) {
      const format = scalars.find((scalar) => scalar.format?.startsWith("date"))?.format;
      if (!format && operands.length === 0) operands.push({ type: "number" });
      operands.unshift({ type: "string", format: format === "date" ? format : "date-time" });
    }
    if (operands.length > 0) return unionOf(operands);
  }
  const types = listNames(leaves.map(({ type }) => String(type)));
  return report.error([...keys, "match"], `${name} is of type ${types}, so match: ${match} cannot apply to it.`);
}

const describe = (field: FieldPath, match: Match) =>
  `Only ${field.includes(EACH_KEY) ? "entries" : "rows"} whose ${formatPath(field)} ${MATCH_WORDS[match]} this${match === "contains" ? ", in any case" : ""}.`;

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

const holdersOf = (field: FieldPath) => field.map((_, depth) => field.slice(0, depth));
const typesAt = ({ roots }: PlannedOutput, path: FieldPath) =>
  variantsOf(schemasAt(roots, path)).map(({ type }) => type);
const isShown = (output: PlannedOutput, path: FieldPath) =>
  shownPaths(output, path).some((shown) => startsWith(shown, path));

/** The outermost map, or list that the spec declares, on the way to a field. */
const listAround = (output: PlannedOutput, field: FieldPath) =>
  holdersOf(field).find((path) => field[path.length] === EACH_KEY || typesAt(output, path).includes("array"));

/** The path of the rows that a filter on this field drops, or undefined if the answer is one record. */
function filteredRows(field: FieldPath, { entry, operation, output }: LatePlanning): FieldPath | undefined {
  if (output.response?.type === "list") return [];
  const declared = listAround(output, field);
  // Where the spec does not say, the innermost holder of a shown field may be a list.
  const list =
    declared ?? holdersOf(field).findLast((path) => !typesAt(output, path).some(Boolean) && isShown(output, path));
  const rows = apiRows(output);
  if (!list || list.length === 0 || ((entry.rows || entry.paginate) && rows && startsWith(rows, list))) return list;

  const beside = besideOf(output, list);
  const hasId = [...specTree.keys(output.roots), ...beside.map((path) => formatPath(path))].includes("id");
  const isAddressed = hasId && (operation.path.endsWith("}") || !declared);
  const onlyTestsIt = !isShown(output, list) && !rows && !beside.every((path) => path.some(mayTellOfRows));
  return isAddressed || onlyTestsIt ? undefined : list;
}

/**
 * A total, a cursor, a header or another list may tell of the rows that a filter has dropped. Beside a page's rows,
 * anything may. A record keeps its other fields, such as its title.
 */
function refuseBeside(where: RowFilter[], { entry, output, report }: LatePlanning): void {
  const listOf = ({ rows, path }: RowFilter) => rows ?? listAround(output, path);
  for (const filter of where.filter((each) => !("arg" in each))) {
    const list = listOf(filter);
    if (!list || (!filter.rows && !isShown(output, list))) continue;
    const alike = where.filter((other) => originOf(other) === originOf(filter)).map(listOf);
    const beside = besideOf(output, list)
      .filter((path) => !alike.some((other) => other && startsWith(path, other)))
      .filter((path) => filter.rows || path.some(mayTellOfRows) || listAround(output, [...path, "*"]));
    const why = `the rows that the filter on ${formatPath(filter.path)} drops`;
    if (beside.length > 0) {
      report.error(
        ["output"],
        `${listNames(beside.map((path) => formatPath(path)))} would be shown unfiltered, and may tell of ${why}.`,
        `Leave ${beside.length > 1 ? "them" : "it"} out of output. To show whole rows, write ${formatPath(list)}.*.`,
      );
    }
    const headers = (entry.outputHeaders ?? []).filter((name) => filter.rows || mayTellOfRows(name));
    if (headers.length > 0) {
      report.error(["outputHeaders"], `${listNames(headers)} may tell of ${why}.`, "Remove it from outputHeaders.");
    }
  }
}
