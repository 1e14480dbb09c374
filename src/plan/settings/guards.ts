// The guards that tools and workflows share: approval, vouched values and totals.

import { meets } from "../../runtime/constraints.js";
import type { CommonSettings, FieldPath, Voucher } from "../../runtime/descriptor.js";
import { MAX_ROW_ARGUMENTS, rowSourcesOf } from "../../runtime/guards/same-row.js";
import { formatPath, isSamePath } from "../../runtime/paths.js";
import { compilePattern } from "../../runtime/patterns.js";
import type { ToolEntry } from "../../whitelist/schema.js";
import { defined, nonEmpty } from "../compact.js";
import type { PlannedInputs } from "../inputs/index.js";
import { appliesTo } from "../inputs/narrow.js";
import { type Keys, listNames, type Reporter } from "../reporter.js";
import type { ToolPlanning } from "../tool.js";
import type { EveryKey, Reach, SharedSchemas, ValueSchema } from "../types.js";
import { alternativesOf } from "../values/alternatives.js";
import { ARGUMENTS, findPath, findScalar, findTool, type KnownTools, mayHoldNumber } from "./names.js";
import { planTarget, type TargetPlanning } from "./target.js";
import { checkTemplate } from "./texts.js";

type ApprovalPlanning = Pick<ToolPlanning, "effect" | "shared" | "report"> & { entry: Pick<ToolEntry, "approval"> };

function fits(keyword: string, schema: ValueSchema): boolean {
  if (keyword === "total" || appliesTo(keyword, "number")) return mayHoldNumber(schema);
  return !schema.type || appliesTo(keyword, schema.type);
}

export function planApproval(
  { entry, effect, shared, report }: ApprovalPlanning,
  input: ValueSchema,
): Reach["approval"] {
  const approval = entry.approval ?? effect === "destructive";
  if (typeof approval === "boolean") return approval || undefined;
  if (!approval.unless && approval.message !== undefined) return true;
  const conditions = Object.entries(approval.unless ?? {});
  if (conditions.length === 0)
    report.error(
      ["approval"],
      "unless has no conditions, so no call would need approval.",
      "Write approval: false if that is meant.",
    );
  const unless = conditions.flatMap(([name, { const: only, ...rules }]) => {
    const keys = ["approval", "unless", name];
    const found = findScalar(name, input, ARGUMENTS, shared, keys, report);
    const constraints = defined({ ...rules, enum: only === undefined ? rules.enum : [only] });
    const members = [
      ...(found?.leaves ?? []),
      ...(found?.schemas ?? []).flatMap((schema) => alternativesOf(schema, shared)),
    ];
    if (Object.keys(constraints).length === 0)
      report.error(keys, `The condition on ${name} is empty.`, "Give it a limit, such as maximum or enum.");
    for (const keyword of Object.keys(constraints).filter((key) => key !== "enum")) {
      if (found && !members.some((member) => fits(keyword, member)))
        report.error([...keys, keyword], `${keyword} cannot apply to the type of ${name}.`);
    }
    const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = constraints;
    const upper = defined({ maximum, exclusiveMaximum });
    if ((minimum ?? exclusiveMinimum) === undefined && !meets(0, upper))
      report.warn(
        keys,
        `With no minimum, the absolute value of ${name} is bounded, so every call asks.`,
        "Add a minimum.",
      );
    if (rules.pattern && !compilePattern(rules.pattern))
      report.error([...keys, "pattern"], `The pattern of ${name} is not a JavaScript regular expression.`);
    return found ? [{ path: found.path, ...constraints }] : [];
  });
  return { unless };
}

/** What `planGuards` sets, once every tool is known. */
export type LinkedGuard = "from" | "linksFrom" | "sameRow" | "unvouched" | "maxTotal" | "target" | "approvalMessage";

export interface GuardPlanning extends TargetPlanning {
  entry: Pick<ToolEntry, "approval" | "maxTotal" | "sameRow" | "unvouched" | "target">;
  /** The guards are set on it. Its `unvouched` may be the API's. */
  reach: Partial<CommonSettings> & TargetPlanning["reach"];
  from: PlannedInputs["from"];
}

const ID: ValueSchema[] = [{ type: "string" }, { type: "number" }];
const ID_OR_LIST: ValueSchema = { anyOf: [...ID, { type: "array", items: { anyOf: ID } }] };

/** Gives the schema of its target's record. */
export function planGuards(planning: GuardPlanning, tools: KnownTools): ValueSchema | undefined {
  const { entry, reach, shared, report } = planning;
  const sources = (rule: "from" | "linksFrom") =>
    planning.from
      .filter((named) => named.rule === rule && fitsRule(named, planning))
      .flatMap((named) => {
        const voucher = voucherOf(named, tools, shared, report);
        if (voucher && "context" in voucher && !Object.hasOwn(planning.context, voucher.context)) {
          planning.context[voucher.context] = ID_OR_LIST;
        }
        return voucher ? { arg: named.arg, ...voucher } : [];
      });
  const from = sources("from");
  const message = typeof entry.approval === "object" ? entry.approval.message : undefined;
  const { target, record } = (entry.target && planTarget(entry.target, planning, tools)) || {};
  const values = { input: reach.input, ...(entry.target && { target: record ?? {} }) };
  if (message !== undefined) checkTemplate(message, values, shared, ["approval", "message"], report);

  const vouches = planning.from.length > 0;
  const asks = vouches && (entry.unvouched ?? reach.unvouched) === "ask";
  if (entry.unvouched && !vouches) {
    report.warn(["unvouched"], "unvouched does nothing here, since no input has from or linksFrom.");
  }
  delete reach.unvouched;
  Object.assign(
    reach,
    defined<EveryKey<Pick<CommonSettings, LinkedGuard>>>({
      from: nonEmpty(from),
      linksFrom: nonEmpty(sources("linksFrom")),
      sameRow: planSameRow(planning, from),
      unvouched: asks ? "ask" : undefined,
      maxTotal: nonEmpty(planMaxTotal(planning)),
      target,
      approvalMessage: message,
    }),
  );
  return record;
}

type Named = PlannedInputs["from"][number];

function fitsRule({ rule, arg, keys }: Named, { reach, shared, report }: GuardPlanning): boolean {
  const name = formatPath(arg);
  const found = (rule === "from" ? findScalar : findPath)(name, reach.input, ARGUMENTS, shared, keys, report);
  if (!found || rule === "from") return found !== undefined;
  if (found.leaves.some(({ file }) => file)) report.error(keys, `${name} is a file, whose links cannot be found.`);
  else if (found.leaves.some(({ type }) => !type || type === "string" || type === "object")) return true;
  else report.error(keys, `${name} holds no text, so linksFrom cannot apply to it.`);
  return false;
}

function voucherOf(named: Named, tools: KnownTools, shared: SharedSchemas, report: Reporter): Voucher | undefined {
  const { rule, source, keys } = named;
  if (typeof source !== "string") return { context: source.context };
  if (source === "$user") return { user: true };
  if (source.startsWith("$") || (/^user$/i.test(source) && !tools.has(source))) {
    return report.error(keys, `${source} is not a source.`, "Write $user, tool.output.path or { context: key }.");
  }
  const [, name = source, path] = /^([^.]+)\.(.+)$/s.exec(source) ?? [];
  const tool = findTool(name, tools, keys, report, source);
  if (!tools.has(name)) return undefined;
  if (path === undefined) return report.error(keys, `${rule} needs a tool and an output path, such as ${name}.id.`);
  if (tool?.reach.uses) {
    const hint = "Name the tool that it gets the value from.";
    return report.error(keys, `${name} is a workflow, whose answer has no declared fields.`, hint);
  }
  const found = tool && findScalar(path, tool.reach.data, `the outputs of ${name}`, shared, keys, report);
  return found && { tool: name, path: found.path };
}

function planSameRow(planning: GuardPlanning, from: NonNullable<CommonSettings["from"]>) {
  const { entry, reach, shared, report } = planning;
  if (!entry.sameRow) return undefined;
  const fail = (message: string, hint?: string) => report.error(["sameRow"], message, hint);
  if (entry.sameRow.length > MAX_ROW_ARGUMENTS) return fail(`sameRow takes at most ${MAX_ROW_ARGUMENTS} arguments.`);
  const sameRow: FieldPath[] = [];
  for (const [index, name] of entry.sameRow.entries()) {
    const keys: Keys = ["sameRow", index];
    const path = findScalar(name, reach.input, ARGUMENTS, shared, keys, report)?.path;
    if (!path) continue;
    if (sameRow.some((other) => isSamePath(other, path))) report.error(keys, `sameRow names ${name} twice.`);
    else if (planning.from.some(({ rule, arg }) => rule === "from" && isSamePath(arg, path))) sameRow.push(path);
    else report.error(keys, `${name} has no from, so it has no row.`, "Give it a from that names a tool's field.");
  }
  // A source that could not be planned has been reported.
  const isPlanned = from.length === planning.from.filter(({ rule }) => rule === "from").length;
  if (sameRow.length < entry.sameRow.length || !isPlanned) return undefined;
  if (rowSourcesOf({ sameRow, from }).some(({ args }) => args.length === sameRow.length)) return sameRow;
  return fail(`No one tool is a source of all of ${listNames(entry.sameRow)}.`, "Name one tool in the from of each.");
}

function planMaxTotal({ entry, reach, shared, report }: GuardPlanning) {
  return Object.entries(entry.maxTotal ?? {}).flatMap(([name, max]) => {
    const keys = ["maxTotal", name];
    const found = findScalar(name, reach.input, ARGUMENTS, shared, keys, report);
    if (!found) return [];
    if (found.leaves.some(mayHoldNumber)) return { path: found.path, max };
    return report.error(keys, `${name} is not a number, so it has no total.`) ?? [];
  });
}
