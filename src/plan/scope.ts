// What keeps a tool to its caller's records, where the keys that bind and filter meet the others.
import type { FieldPath, Match, Placement, Source, Voucher, WriteTarget } from "../runtime/descriptor.js";
import { getOwn } from "../runtime/json.js";
import { isSamePath } from "../runtime/paths.js";
import { isSecretPlacement, wordsOf } from "../runtime/sensitive.js";
import { hostOriginOf, isSource } from "../runtime/sources.js";
import type { ApiSettings } from "../whitelist/schema.js";
import { listNames, type Reporter } from "./reporter.js";
import type { Reach, ToolPlan } from "./types.js";

/** Where a source's value comes from, in words that are equal for equal origins. Undefined for anything else. */
export function originOf(source: unknown): string | undefined {
  if (!isSource(source)) return undefined;
  return "value" in source ? `the value ${JSON.stringify(source.value)}` : hostOriginOf(source);
}

/** The names that the API binds in this tool, with their sources. */
const bindingsOf = ({ entry }: ToolPlan, { bind }: ApiSettings) =>
  Object.entries(bind ?? {}).filter(([name]) => !entry.unbound?.includes(name));

/** The reach of a tool by its name. Undefined for one that is not planned here. */
type ReachOf = (tool: string) => Reach | undefined;

/** The origins that keep `other` to some records. A header that `tool` sends too was not enough to keep a scope there. */
function scopesOf(other: Reach, tool: Reach): (string | undefined)[] {
  const accessOf = ({ headers = {}, baseUrl }: Reach) => [...Object.values(headers), baseUrl].map(originOf);
  return [
    ...[...(other.request.inputs ?? []), ...(other.where ?? [])].map(originOf),
    ...accessOf(other).filter((origin) => !accessOf(tool).includes(origin)),
  ];
}

/** Whether each source of an argument's `from` gives only records of this scope. A user can type anyone's id. */
function isVouchedWithin(origin: string | undefined, name: string, reach: Reach, reachOf: ReachOf): boolean {
  const sources = reach.from?.filter(({ arg }) => arg[0] === name) ?? [];
  const isWithin = (source: Voucher) => {
    if (!("tool" in source)) return "context" in source;
    const other = reachOf(source.tool);
    return !other || scopesOf(other, reach).includes(origin);
  };
  return sources.length > 0 && sources.every(isWithin);
}

/**
 * A body field sets a record's tenant, and selects no record. So the model's choice of record needs another bound, as
 * it does where the write has no input for the tenant.
 */
export function checkBoundWrite(plan: ToolPlan, settings: ApiSettings, reachOf: ReachOf, report: Reporter): void {
  const { reach } = plan;
  if (reach.effect === "read") return;
  const {
    target,
    request: { inputs = [] },
  } = reach;
  const read = target && reachOf(target.tool);
  const chosen = inputs
    .flatMap((placement) => (selects(placement, reach) ? argumentsOf(placement, inputs) : []))
    .filter((arg) => !reach.input.properties?.[arg]?.enum);
  // A merge writes only a record that its read has found.
  const outsideBody = [...inputs, ...(reach.merge?.request.inputs ?? [])].filter(({ to }) => to[0] !== "body");

  for (const [name, source] of bindingsOf(plan, settings)) {
    const origin = originOf(source);
    const isBoundIn = (placements: Placement[]) => placements.map(originOf).includes(origin);
    const isScoped = (arg: FieldPath) => targetScopes(target, read, arg).map(originOf).includes(origin);
    const open = chosen.filter((arg) => !isScoped([arg]) && !isVouchedWithin(origin, arg, reach, reachOf));
    if (isBoundIn(inputs)) {
      if (isBoundIn(outsideBody) || open.length === 0) continue;
      report.error(
        [],
        `${name} is bound only in the body, which selects no record, so the model could write to any ${listNames(open)}.`,
        `Give the tool a target, or ${listNames(open)} a from, that names only reads with the same scope. If the API checks ${name} against the record, write unbound: [${name}] and bind it under input.`,
      );
    } else if (target) {
      // No input of a POST says that it selects the record, so what the target reads by is taken to.
      const isKeyed = target.args.every(({ from }) => isScoped(from));
      if (open.length === 0 && isKeyed && argumentsJudgedBy(target).some(isScoped)) continue;
      report.error(
        ["target"],
        `The API binds ${name}, which this tool does not send, and its target does not keep ${listNames(open) || "it"} to that scope.`,
        `Name a read that finds the record by that key, and is bound or filtered by the same source. If it needs no such scope, write unbound: [${name}].`,
      );
    }
  }
}

const isExact = ({ match }: { match: Match }) => match === "equals";

/** The arguments that a target reads by, or compares with the record. */
export const argumentsJudgedBy = (target: WriteTarget | undefined): FieldPath[] => [
  ...(target?.args.map(({ from }) => from) ?? []),
  ...(target?.where?.flatMap((each) => ("input" in each ? [each.input] : [])) ?? []),
];

/** Whether this argument is the very key that `read` finds the record by, or must equal a field of that record. */
export function isTargetKey(target: WriteTarget, read: Reach | undefined, arg: FieldPath): boolean {
  const isKey = ({ to }: Placement) =>
    to[0] === "path" || /(^| )(id|key|pk|uid|uuid|guid)$/.test(wordsOf(to.at(-1) ?? ""));
  const findsBy = (name: string) =>
    read?.request.inputs?.some((each) => getOwn(each, "arg") === name && isKey(each)) ||
    read?.where?.some((each) => getOwn(each, "arg") === name && isExact(each));
  return (
    target.args.some(({ name, from }) => isSamePath(from, arg) && findsBy(name)) ||
    (target.where ?? []).some((each) => isExact(each) && "input" in each && isSamePath(each.input, arg))
  );
}

/**
 * The sources that a target keeps this argument's record to. It keeps it to none unless the argument is its key: a
 * search would find an own record for a stranger's id.
 */
export function targetScopes(target: WriteTarget | undefined, read: Reach | undefined, arg: FieldPath): Source[] {
  if (!target || !read || !isTargetKey(target, read, arg)) return [];
  const sources: unknown[] = [
    ...(read.request.inputs ?? []).filter((each) => !isSecretPlacement(each)),
    ...[...(read.where ?? []), ...(target.where ?? [])].filter(isExact),
  ];
  return sources.filter(isSource);
}

/** Whether an input says which record is written. A POST's `id` may name a new one. */
const selects = ({ to }: Placement, { request }: Reach) =>
  to[0] === "path" || (request.method !== "POST" && to.length === 2 && to[1] === "id");

/** The arguments whose values a placement sends. */
export function argumentsOf(placement: Placement, all: Placement[]): string[] {
  if ("sameAs" in placement) {
    const copied = all.filter(({ to }) => to.every((key, at) => key === placement.sameAs[at]));
    return copied.flatMap((each) => argumentsOf(each, []));
  }
  const parts = "template" in placement ? placement.template : [placement];
  return parts.flatMap((part) => (getOwn(part, "arg") as string | undefined) ?? []);
}

/** A fallback answers in its primary's place, so it must be kept to the same records. */
export function checkFallbackScope(plan: ToolPlan, settings: ApiSettings, fallback: ToolPlan, report: Reporter): void {
  const { request, where = [] } = plan.reach;
  const scopes: object[] = [
    ...(request.inputs ?? []).filter((placement) => "context" in placement && !isSecretPlacement(placement)),
    ...[...where, ...bindingsOf(plan, settings).map(([, source]) => source)].filter((source) => !("value" in source)),
  ];
  const taken = scopesOf(fallback.reach, plan.reach);
  const lost = scopes.flatMap((source) => originOf(source) ?? []).filter((origin) => !taken.includes(origin));
  if (lost.length === 0) return;
  report.error(
    ["fallback"],
    `${fallback.name} does not take ${listNames(lost)}, so it would answer outside the scope of ${plan.name}.`,
    `Bind an input of ${fallback.name} to it, or filter by it with where.`,
  );
}
