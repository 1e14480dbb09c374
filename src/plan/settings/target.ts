// `target`: the read that fetches the record which a write acts on, and the conditions on that record.

import type { FieldPath, RowFilter, Source, TargetCondition, WriteTarget } from "../../runtime/descriptor.js";
import { getOwn } from "../../runtime/json.js";
import { apiPath, EACH_KEY, formatPath, isAt, isSamePath, shownPath, startsWith } from "../../runtime/paths.js";
import type { TargetEntry } from "../../whitelist/schema.js";
import { defined, nonEmpty } from "../compact.js";
import { checkSource, checkTimes, ONE_OR_MORE, operandOf } from "../outputs/filters.js";
import type { Keys, Reporter } from "../reporter.js";
import type { Reach, SharedSchemas, ToolPlan, ValueSchema } from "../types.js";
import { fieldsAt, leavesOf, unionOf } from "../values/alternatives.js";
import { ARGUMENTS, findScalar, findTool, type KnownTools, warnOfImpossibleValues } from "./names.js";
import { conversionOf, listOfTargets, planTargetArguments, wrongRecordFault } from "./target-arguments.js";

export interface TargetPlanning {
  name: string;
  reach: Pick<Reach, "effect" | "input" | "inputRules"> & Partial<Pick<Reach, "api" | "request">>;
  /** The keys that the reads and the conditions need are added to it. */
  context: Record<string, ValueSchema>;
  shared: SharedSchemas;
  report: Reporter;
}

export type WrittenTarget = Exclude<TargetEntry, string>;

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
  const written: WrittenTarget = typeof entry === "string" ? { tool: entry } : entry;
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

  const args = planTargetArguments(written, read, planning);
  const each = args && listOfTargets(args, planning);
  if (!args || each === false) return undefined;
  const conditions = Object.entries(written.where ?? {}).flatMap(
    ([name, rules]) => planCondition(name, rules, { record, listed, read }, planning) ?? [],
  );
  // A filter on rows inside the record leaves it there, emptied, when none passes.
  const judgesRecord = (filter: RowFilter) =>
    !filter.rows || (listed !== undefined && isSamePath(shownPath(filter.rows, outputRules), listed));
  const bound = where.filter((filter) => !("arg" in filter));
  const target = defined<WriteTarget>({
    tool: read.name,
    args,
    each,
    rows: listed,
    isFiltered: (bound.length > 0 && bound.every(judgesRecord)) || undefined,
    where: nonEmpty(conditions),
  });
  const fault = wrongRecordFault(target, written, read, planning);
  if (fault) return report.error(["target"], ...fault);
  return { target, record: each ? ({ type: "array", items: record } satisfies ValueSchema) : record };
}

function planCondition(
  name: string,
  rules: NonNullable<WrittenTarget["where"]>[string],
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
  if (isListed && source.value !== undefined && !source.prefix)
    warnOfImpossibleValues(name, [source.value].flat(), field.leaves, shared, [...keys, "value"], report);
  return { path, match, ...(source as Source) };
}
