// Which of a write's arguments its target is read by, and whether the two requests then name one record.

import { isDeepStrictEqual } from "node:util";
import type { FieldPath, Placement, RequestDescriptor, WriteTarget } from "../../runtime/descriptor.js";
import { getOwn } from "../../runtime/json.js";
import { formatPath, isSamePath, startsWith } from "../../runtime/paths.js";
import { isSecretPlacement } from "../../runtime/sensitive.js";
import { isSource } from "../../runtime/sources.js";
import { routeTo } from "../../spec/path-template.js";
import { defined } from "../compact.js";
import { isList } from "../outputs/rows.js";
import { listNames } from "../reporter.js";
import { argumentsJudgedBy, argumentsOf, isTargetKey } from "../scope.js";
import type { Reach, ToolPlan, ValueSchema } from "../types.js";
import { fieldsAt, leavesOf } from "../values/alternatives.js";
import { ARGUMENTS, findScalar } from "./names.js";
import type { TargetPlanning, WrittenTarget } from "./target.js";

const pathInputsOf = (request: RequestDescriptor | undefined) =>
  request?.inputs?.filter(({ to }) => to[0] === "path") ?? [];

/** What fills the same parameter in another request. In the path, that is the variable at the same place. */
function twinOf(placement: Placement, request: RequestDescriptor, other: RequestDescriptor): Placement | undefined {
  if (placement.to[0] === "body") return undefined;
  const placeOf = ({ to }: Placement, { path }: RequestDescriptor) => {
    if (to[0] === "path") return routeTo(path, to[1] as string);
    return to[0] === "header" ? formatPath(to).toLowerCase() : formatPath(to);
  };
  return other.inputs?.find((each) => placeOf(each, other) === placeOf(placement, request));
}

const askForArgs = (read: ToolPlan, name: string) =>
  `Say which argument gives it: target: { tool: ${read.name}, args: { ${name}: … } }.`;

export const conversionOf = ({ inputRules }: TargetPlanning["reach"], arg: FieldPath) =>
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

/** The read's arguments that fill a variable which the two paths share, each with the write's argument there. */
function pairedByPath({ api, request }: TargetPlanning["reach"], read: Reach): [string, string][] {
  if (!request || api !== read.api) return [];
  return pathInputsOf(read.request).flatMap((wanted): [string, string][] => {
    const own = twinOf(wanted, read.request, request);
    return own && "arg" in own && "arg" in wanted ? [[wanted.arg, formatPath([own.arg])]] : [];
  });
}

export function planTargetArguments({ args: given }: WrittenTarget, read: ToolPlan, planning: TargetPlanning) {
  const { reach, shared, report } = planning;
  const { properties = {}, required = [] } = read.reach.input;
  const own = reach.input.properties ?? {};
  const fillsPath = (name: string, { request }: TargetPlanning["reach"]) =>
    pathInputsOf(request).some((each) => getOwn(each, "arg") === name);
  // An optional argument that shares a name, such as `status`, is more likely a filter than the record's key.
  const isKey = (name: string) =>
    required.includes(name) ||
    fillsPath(name, read.reach) ||
    (!given && (fillsPath(name, reach) || required.length === 0));
  const agreeing = Object.keys(properties).filter((name) => Object.hasOwn(own, name) && isKey(name));
  const byName = agreeing.map((name): [string, string] => [name, formatPath([name])]);
  const pairs = Object.entries({ ...Object.fromEntries([...pairedByPath(reach, read.reach), ...byName]), ...given });
  const missing = required.filter((name) => !pairs.some(([other]) => other === name));
  if (missing.length > 0) {
    const message = `${read.name} needs ${listNames(missing)}, which this tool has no argument for.`;
    return report.error(["target"], message, askForArgs(read, missing[0] as string));
  }

  const args = pairs.flatMap(([name, path]) => {
    const keys = given && Object.hasOwn(given, name) ? ["target", "args", name] : ["target"];
    const fail = (message: string, hint?: string) => report.error(keys, message, hint) ?? [];
    const schema = getOwn(properties, name) as ValueSchema | undefined;
    if (!schema) return fail(`${read.name} has no argument ${name}.`, `It has ${listNames(Object.keys(properties))}.`);
    if (isList([schema], shared)) return fail(`${read.name} takes a list as ${name}, and a target is one record.`);
    const from = findScalar(path, reach.input, ARGUMENTS, shared, keys, report)?.path;
    if (!from) return [];
    if (!getOwn(given, name) && agreeing.includes(name) && mayNameAnother(name, reach, read.reach))
      return fail(
        `This tool's ${name} and ${read.name}'s stand at different places in their paths, so they may name different records.`,
        askForArgs(read, name),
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
export function listOfTargets(
  args: WriteTarget["args"],
  { reach, shared, report }: TargetPlanning,
): FieldPath | undefined | false {
  const starts = args.flatMap(({ from }) => from.map((_, at) => from.slice(0, at + 1)));
  const [list, ...others] = starts.filter((path) => isList(fieldsAt([reach.input], path, shared), shared));
  const other = others.find((path) => !isSamePath(path, list as FieldPath));
  if (!other) return list;
  const message = `A target's arguments can come from one list, and these come from ${formatPath(list as FieldPath)} and ${formatPath(other)}.`;
  return report.error(["target", "args"], message, "Check the others in a validate hook.") ?? false;
}

/**
 * Why the target could pass one record while the write goes to another, if it could. What `args` pairs is taken as meant.
 */
export function wrongRecordFault(
  target: WriteTarget,
  { args: given }: WrittenTarget,
  read: ToolPlan,
  { reach: { api, request } }: TargetPlanning,
): [message: string, hint: string] | undefined {
  if (!request) return undefined;
  const chosenIn = (placement: Placement) => argumentsOf(placement, request.inputs ?? []);
  const key = pathInputsOf(request).flatMap(chosenIn).at(-1);
  const [keyOfRead] = Object.keys(read.reach.input.properties ?? {});
  const hasManyRecords = keyOfRead !== undefined || target.rows !== undefined;
  if (key && !given && hasManyRecords && argumentsJudgedBy(target).length === 0) {
    return [
      `Nothing tells ${read.name} which record ${key} names.`,
      `Pair it with the read's key, as in args: { ${keyOfRead ?? "id"}: ${key} }. If the read always gives the right record, write args: {}.`,
    ];
  }

  if (read.reach.api !== api) return undefined;
  const ofRead = read.reach.request;
  const differs = (own: Placement): boolean => {
    const twin = twinOf(own, request, ofRead);
    if (!twin) return false;
    const [written, fetched] = [originalOf(own, request), originalOf(twin, ofRead)];
    if (own.to[0] !== "path" && mayDiffer(written, fetched)) return false;
    const [ownArguments, readArguments] = [chosenIn(own), argumentsOf(twin, ofRead.inputs ?? [])];
    if (readArguments.some((name) => getOwn(given, name))) return false;
    const differIn = (rule: string) => !isDeepStrictEqual(getOwn(written, rule), getOwn(fetched, rule));
    if (ownArguments.length === 0) return ["value", "env", "context", "default", "prefix"].some(differIn);
    const isChecked = (arg: string) =>
      target.args.some(({ name, from }) => readArguments.includes(name) && isSamePath(from, [arg])) ||
      isTargetKey(target, read.reach, [arg]);
    return differIn("template") || !ownArguments.every(isChecked);
  };
  const [location, ...steps] = request.inputs?.find(differs)?.to ?? [];
  if (!location) return undefined;
  const name = steps.join(".");
  const place = location === "path" ? `{${name}}` : `the ${location} parameter ${name}`;
  const otherWay = location === "path" ? "" : " If it selects no record, leave it out of one of them.";
  return [
    `${read.name} fills ${place} differently, so it could read another record than this tool writes.`,
    `Give ${name} the same source in both tools, or make it an argument of both and pair it under args.${otherWay}`,
  ];
}

/** What fills the input that a copy is of, or else the placement itself. */
const originalOf = (placement: Placement, { inputs = [] }: RequestDescriptor) =>
  ("sameAs" in placement && inputs.find(({ to }) => startsWith(placement.sameAs, to))) || placement;

/** Outside the path, two fixed words tell operations apart, as `?action=` does, and two secrets are credentials. */
const mayDiffer = (...both: Placement[]) =>
  both.every((each) => "value" in each) || both.every((each) => isSource(each) && isSecretPlacement(each));
