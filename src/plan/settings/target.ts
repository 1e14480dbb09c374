// `target`: the read that fetches the record which a write acts on, and the conditions on that record.

import { isDeepStrictEqual } from "node:util";
import type { FieldPath, RowFilter, Source, TargetCondition, WriteTarget } from "../../runtime/descriptor.js";
import { getOwn } from "../../runtime/json.js";
import { apiPath, EACH_KEY, formatPath, isAt, isSamePath, shownPath, startsWith } from "../../runtime/paths.js";
import type { TargetEntry } from "../../whitelist/schema.js";
import { defined, nonEmpty } from "../compact.js";
import { checkSource, checkTimes, ONE_OR_MORE, operandOf } from "../outputs/filters.js";
import { isList } from "../outputs/rows.js";
import { type Keys, listNames, type Reporter } from "../reporter.js";
import type { Reach, SharedSchemas, ToolPlan, ValueSchema } from "../types.js";
import { fieldsAt, leavesOf, unionOf } from "../values/alternatives.js";
import { violationOf } from "../values/violation.js";
import { ARGUMENTS, findScalar, findTool, type KnownTools } from "./names.js";

export interface TargetPlanning {
  name: string;
  reach: Pick<Reach, "effect" | "input" | "inputRules"> & Partial<Pick<Reach, "request">>;
  /** The keys that the reads and the conditions need are added to it. */
  context: Record<string, ValueSchema>;
  shared: SharedSchemas;
  report: Reporter;
}

type Written = Exclude<TargetEntry, string>;

/** A tool that a guard reads with. Undefined if it is none, or is not planned here. */
export function findRead(name: string, keys: Keys, planning: TargetPlanning, tools: KnownTools): ToolPlan | undefined {
  const { report, context } = planning;
  const found = findTool(name, tools, keys, report);
  if (!found) return undefined;
  if (found.reach.uses) return report.error(keys, `${name} is a workflow, and a guard can only use a read.`);
  const read = found as ToolPlan;
  if (read.reach.effect !== "read") {
    const hint = "Name a tool that only reads, or give that one effect: read if it changes nothing.";
    return report.error(keys, `${name} is not a read, so a guard cannot use it.`, hint);
  }
  if (read.reach.approval || read.reach.unvouched) {
    const hint = "Allow its operation once more, as an internal tool that never asks.";
    report.warn(keys, `${name} can need approval, which each read for ${planning.name} would then ask for.`, hint);
  }
  for (const [key, schema] of Object.entries(read.context)) if (!Object.hasOwn(context, key)) context[key] = schema;
  return read;
}

/** `record` is the schema of what a hook and a message get. */
export function planTarget(entry: TargetEntry, planning: TargetPlanning, tools: KnownTools) {
  const { reach, shared, report } = planning;
  const written: Written = typeof entry === "string" ? { tool: entry } : entry;
  if (reach.effect === "read")
    return report.error(["target"], "Only a write can have a target.", "To keep a read to some records, use where.");
  const read = findRead(written.tool, typeof entry === "string" ? ["target"] : ["target", "tool"], planning, tools);
  if (!read) return undefined;

  const { data, rows, listing, where = [], outputRules } = read.reach;
  const listed = rows && startsWith(listing?.about ?? [], rows) ? rows : undefined;
  const records = leavesOf(fieldsAt(data ? [data] : [], listed ?? [], shared), shared);
  const record = unionOf(records.filter(({ type = "object" }) => type === "object"));
  if (record.anyOf?.length === 0)
    return report.error(["target"], `${read.name} shows no record.`, "Name the record's fields under its output.");

  const args = planArguments(written, read, planning);
  const each = args && listOf(args, planning);
  if (!args || each === false) return undefined;
  const conditions = Object.entries(written.where ?? {}).flatMap(
    ([name, rules]) => planCondition(name, rules, { record, listed, read }, planning) ?? [],
  );
  // A filter on rows inside the record leaves it there, emptied, when none passes.
  const judgesRecord = (filter: RowFilter) =>
    !filter.rows || (listed !== undefined && isSamePath(shownPath(filter.rows, outputRules), listed));
  const target = defined<WriteTarget>({
    tool: read.name,
    args,
    each,
    rows: listed,
    isFiltered: where.some((filter) => !("arg" in filter) && judgesRecord(filter)) || undefined,
    where: nonEmpty(conditions),
  });
  return { target, record: each ? ({ type: "array", items: record } satisfies ValueSchema) : record };
}

const conversionOf = ({ inputRules }: TargetPlanning["reach"], arg: FieldPath) =>
  inputRules?.find((rule) => isSamePath(rule.arg, arg))?.convert;

/** Each argument that fills a variable of the path, with the segment before it, as `orders` is in `/orders/{id}`. */
function collectionsOf({ request }: TargetPlanning["reach"]): Map<unknown, string> {
  const pairs = request?.inputs?.flatMap((each): [unknown, string][] => {
    if (each.to[0] !== "path" || !("arg" in each)) return [];
    const segments = request.path.split("/");
    const before = segments[segments.findIndex((segment) => segment.includes(`{${each.to[1]}}`)) - 1];
    return before && !before.includes("{") ? [[each.arg, before]] : [];
  });
  return new Map(pairs);
}

/** Whether the write's path shows that its argument of this name is not the one that the read's path takes. */
function mayNameAnother(name: string, write: TargetPlanning["reach"], read: Reach): boolean {
  const [own, wanted] = [collectionsOf(write), collectionsOf(read).get(name)];
  if (wanted === undefined) return false;
  return own.has(name) ? own.get(name) !== wanted : [...own.values()].includes(wanted);
}

function planArguments({ args: given }: Written, read: ToolPlan, planning: TargetPlanning) {
  const { reach, shared, report } = planning;
  const { properties = {}, required = [] } = read.reach.input;
  const own = reach.input.properties ?? {};
  // An optional argument that shares a name, such as `status`, is more likely a filter than the record's key.
  const isInPath = (name: string) =>
    reach.request?.inputs?.some((each) => getOwn(each, "arg") === name && each.to[0] === "path");
  const isKey = (name: string) => required.includes(name) || (!given && (isInPath(name) || required.length === 0));
  const agreeing = Object.keys(properties).filter((name) => Object.hasOwn(own, name) && isKey(name));
  const pairs = Object.entries({ ...Object.fromEntries(agreeing.map((name) => [name, formatPath([name])])), ...given });
  const missing = required.filter((name) => !pairs.some(([other]) => other === name));
  if (missing.length > 0) {
    const hint = `Say which argument gives it: target: { tool: ${read.name}, args: { ${missing[0]}: … } }.`;
    return report.error(
      ["target"],
      `${read.name} needs ${listNames(missing)}, which this tool has no argument for.`,
      hint,
    );
  }

  const args = pairs.flatMap(([name, path]) => {
    const keys = given && Object.hasOwn(given, name) ? ["target", "args", name] : ["target"];
    const fail = (message: string, hint?: string) => report.error(keys, message, hint) ?? [];
    const schema = getOwn(properties, name) as ValueSchema | undefined;
    if (!schema) return fail(`${read.name} has no argument ${name}.`, `It has ${listNames(Object.keys(properties))}.`);
    if (isList([schema], shared)) return fail(`${read.name} takes a list as ${name}, and a target is one record.`);
    const from = findScalar(path, reach.input, ARGUMENTS, shared, keys, report)?.path;
    if (!from) return [];
    if (!getOwn(given, name) && mayNameAnother(name, reach, read.reach))
      return fail(
        `This tool's ${name} and ${read.name}'s stand at different places in their paths, so they may name different records.`,
        `Say which argument gives it: target: { tool: ${read.name}, args: { ${name}: … } }.`,
      );
    if (reach.request && !isDeepStrictEqual(conversionOf(reach, from), conversionOf(read.reach, [name])))
      return fail(
        `${path} and ${read.name}'s ${name} are converted differently, so they could name different records.`,
      );
    const asText = leavesOf([schema], shared).every(({ type }) => type === "string" || type === "null");
    return defined({ name, from, asText: asText || undefined });
  });
  return args.length === pairs.length ? args.sort((a, b) => (a.name < b.name ? -1 : 1)) : undefined;
}

/** The list whose items each have a target. False if there are several. */
function listOf(args: WriteTarget["args"], { reach, shared, report }: TargetPlanning): FieldPath | undefined | false {
  const starts = args.flatMap(({ from }) => from.map((_, at) => from.slice(0, at + 1)));
  const [list, ...others] = starts.filter((path) => isList(fieldsAt([reach.input], path, shared), shared));
  const other = others.find((path) => !isSamePath(path, list as FieldPath));
  if (!other) return list;
  const message = `A target's arguments can come from one list, and these come from ${formatPath(list as FieldPath)} and ${formatPath(other)}.`;
  return report.error(["target", "args"], message, "Check the others in a validate hook.") ?? false;
}

function planCondition(
  name: string,
  rules: NonNullable<Written["where"]>[string],
  { record, listed, read }: { record: ValueSchema; listed: FieldPath | undefined; read: ToolPlan },
  { reach, context, shared, report }: TargetPlanning,
): TargetCondition | undefined {
  const keys = ["target", "where", name];
  const { match = "equals", input, ...source } = rules;
  // As in the read's own `where`, a row's field may be written from the top.
  const top = listed?.length ? `${formatPath(listed)}.` : "";
  const field = findScalar(
    name.startsWith(top) ? name.slice(top.length) : name,
    record,
    `the outputs of ${read.name}`,
    shared,
    keys,
    report,
  );
  if (field?.path.at(-1) === EACH_KEY)
    return report.error(keys, `${name} is a whole object, and a condition needs a scalar.`, "Name a field.");
  const operand = field && operandOf(name, field.leaves, match, keys, report);
  if (!field || !operand) return undefined;
  const { path } = field;

  if (checkSource(name, source, keys, report) === (input !== undefined))
    return report.error(keys, `The condition on ${name} needs exactly one of value, env, context and input.`);
  if (input !== undefined) {
    const found = findScalar(input, reach.input, ARGUMENTS, shared, [...keys, "input"], report);
    if (!found) return undefined;
    const inRead = apiPath([...(listed ?? []), ...path], read.reach.outputRules);
    const ofField = read.reach.outputRules?.find((rule) => isAt(inRead, rule.path))?.convert;
    // One API may well take cents and answer in euros, so this cannot be an error.
    if (reach.request && getOwn(ofField, "decimals") !== getOwn(conversionOf(reach, found.path), "decimals"))
      report.warn(
        keys,
        `${input} and ${read.name}'s ${name} are converted differently, so they may be in different units.`,
        "The condition compares what the model writes with what the read shows.",
      );
    return { path, match, input: found.path };
  }
  checkTimes(name, rules, field.leaves, keys, report);
  if (source.context && !Object.hasOwn(context, source.context)) context[source.context] = ONE_OR_MORE;
  // Where a spec lists a field's values, a slip would refuse every call.
  const isListed = match === "equals" && field.leaves.every((leaf) => leaf.enum || leaf.type === "null");
  for (const value of isListed && source.value !== undefined && !source.prefix ? [source.value].flat() : []) {
    const reason = violationOf(value, unionOf(field.leaves), shared);
    if (reason)
      report.warn(
        [...keys, "value"],
        `The spec says that ${name} ${reason}, so ${JSON.stringify(value)} may never match.`,
      );
  }
  return { path, match, ...(source as Source) };
}
