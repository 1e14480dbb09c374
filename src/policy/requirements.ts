// What a rule can `require`, and whether a tool meets it.
import Big from "big.js";
import type { Reach, ToolPlan } from "../plan/types.js";
import { argumentsFilling, placementsOf, withoutLists } from "../review/arguments.js";
import { fieldGlob, fieldSteps, LOCATIONS } from "../review/matching/fields.js";
import type { ReachReader } from "../review/matching/reached.js";
import { GUARD_SETTINGS, type GuardSetting } from "../review/settings/guards.js";
import { codeSpan, suggestion } from "../review/wording.js";
import type { FieldPath } from "../runtime/descriptor.js";
import { formatPath, isSamePath, startsWith } from "../runtime/paths.js";
import type { RequiredGuard } from "./schema.js";

type HasGuard = (reach: Reach) => boolean;

const guards = (Object.entries(GUARD_SETTINGS) as [keyof Reach, GuardSetting<unknown>][]).flatMap(
  ([key, { meetsPolicy }]): [string, HasGuard][] =>
    meetsPolicy ? [[key, (reach) => reach[key] !== undefined && meetsPolicy(reach[key])]] : [],
);

/** What a policy can require by name: any guard, and a few settings that are none. */
export const GUARDS: ReadonlyMap<string, HasGuard> = new Map([
  ...guards,
  ["approval.always", ({ approval }) => approval === true],
  ["idempotencyKey", ({ idempotencyKey }) => idempotencyKey !== undefined],
  ["rateLimit", ({ rateLimit, apiRateLimit }) => (rateLimit ?? apiRateLimit) !== undefined],
  ["internal", ({ internal }) => internal === true],
]);

export interface Requirement {
  guard: string;
  /** In the API's names. */
  input?: string;
  max?: number;
}

/** One item of `require` may hold several. */
export function requirementsIn(item: RequiredGuard): Requirement[] {
  if (typeof item === "string") return [{ guard: item }];
  const { from = [], linksFrom = [], maxTotal = {}, maxCalls } = item;
  return [
    ...[from].flat().map((input) => ({ guard: "from", input })),
    ...[linksFrom].flat().map((input) => ({ guard: "linksFrom", input })),
    ...Object.entries(maxTotal).map(([input, max]) => ({ guard: "maxTotal", input, max })),
    ...(maxCalls === undefined ? [] : [{ guard: "maxCalls", max: maxCalls }]),
  ];
}

export function requirementText({ guard, input, max }: Requirement): string {
  const limit = max === undefined ? "" : ` of at most ${max}`;
  if (input !== undefined) return `${codeSpan(guard)}${limit} on ${codeSpan(input)}`;
  return codeSpan(guard) + (["from", "linksFrom", "maxTotal"].includes(guard) ? " on some input" : limit);
}

/** Whether every tool that meets the first meets the second. A bound input meets `{ from: input }` with no `from`. */
export function implies(strong: Requirement, weak: Requirement): boolean {
  if (strong.guard === "approval.always" && weak.guard === "approval") return true;
  const namesAny = weak.input === undefined && strong.guard === "maxTotal";
  const isAsLow = (strong.max ?? Number.POSITIVE_INFINITY) <= (weak.max ?? Number.POSITIVE_INFINITY);
  return strong.guard === weak.guard && (strong.input === weak.input || namesAny) && isAsLow;
}

/** The places of a request that a name may mean. A dot may also be part of a parameter's name. */
function placesNamed(input: string): string[][] {
  const steps = fieldSteps(input);
  const anywhere = LOCATIONS.flatMap((location) => [
    [location, ...steps],
    [location, input],
  ]);
  return steps.length > 1 && LOCATIONS.includes(steps[0] ?? "") ? [steps, ...anywhere] : anywhere;
}

/** The model's say in a place of the request. It is `direct` where the argument is what is sent there. */
interface Say {
  argument: FieldPath;
  direct: boolean;
}

function saysIn(reach: Reach, place: string[], reader: ReachReader): Say[] {
  const placements = placementsOf(reach);
  const around = placements.findLast(({ to }) => startsWith(place, withoutLists(to)));
  const inside = placements.filter((each) => each !== around && startsWith(withoutLists(each.to), place));
  return [around ?? [], inside].flat().flatMap((placement): Say[] => {
    const below = place.slice(withoutLists(placement.to).length);
    if ("sameAs" in placement) return saysIn(reach, [...withoutLists(placement.sameAs), ...below], reader);
    if (!("arg" in placement))
      return argumentsFilling(reach, placement).map((name) => ({ argument: [name], direct: false }));
    const argument = [placement.arg, ...below];
    // An argument that is put in each item of a list is sent many times, and counted once.
    const direct = placement === around && withoutLists(placement.to).length === placement.to.length;
    return reader.read.at([reach.input], argument).length > 0 ? [{ argument, direct }] : [];
  });
}

/** Each of these gives the fix, if the tool falls short. */
function vouchingFix(reach: Reach, guard: "from" | "linksFrom", says: Say[]): string | undefined {
  const unvouched = says.find(({ argument }) => !reach[guard]?.some(({ arg }) => startsWith(argument, arg)));
  return unvouched && `Give ${codeSpan(formatPath(unvouched.argument))} a ${codeSpan(guard)}, or bind it to a value.`;
}

function totalFix({ maxTotal = [], inputRules = [] }: Reach, max: number, says: Say[]): string | undefined {
  const [say, other] = says;
  const conversion = say && inputRules.find(({ arg }) => isSamePath(arg, say.argument))?.convert;
  const decimals = typeof conversion === "object" && "decimals" in conversion ? conversion.decimals : undefined;
  // To many APIs a missing amount means all of it, so one that is not sent is not capped.
  if (!say?.direct || other || (conversion && decimals === undefined))
    return "Let one argument set that input as it is sent, and cap it with `maxTotal`.";
  const highest = new Big(`${new Big(max).toFixed()}e-${decimals ?? 0}`);
  if (maxTotal.some((cap) => isSamePath(cap.path, say.argument) && highest.gte(cap.max))) return undefined;
  return `Give the tool ${codeSpan(`maxTotal: { ${formatPath(say.argument)}: ${highest.toFixed()} }`)}, or a lower cap.`;
}

function inputFix(tool: ToolPlan, { guard, max = 0 }: Requirement, input: string, reader: ReachReader) {
  const { reach } = tool;
  const places = [...new Map(placesNamed(input).map((place) => [formatPath(place), place])).values()];
  const says = places.flatMap((place) => saysIn(reach, place, reader));
  if (says.length === 0) {
    const declared = reader.declared(tool, "inputs");
    const isNamed = ({ location = "", keys }: (typeof declared)[number]) =>
      places.some((place) => isSamePath(place, [location, ...keys]));
    // A slip in the name, or an input that the spec has renamed, must not pass as one that the model cannot set.
    if (!declared.some(isNamed)) {
      const names = declared.map(({ keys }) => formatPath(keys));
      const advice = "A policy names inputs as the API does, and its `operations` must leave out those without it.";
      return `The operation has no input ${codeSpan(input)}. ${suggestion(input, names) ?? advice}`;
    }
    if (fieldGlob(input, reader.read)(reader.fields(tool, "inputs")).length > 0)
      return "The model can set it inside another input. Name the fields one by one in `input`.";
  }
  return guard === "from" || guard === "linksFrom" ? vouchingFix(reach, guard, says) : totalFix(reach, max, says);
}

/** What would make the tool meet the requirement. Undefined if it does. */
export function fixFor(tool: ToolPlan, requirement: Requirement, reader: ReachReader): string | undefined {
  const { guard, input, max } = requirement;
  if (input !== undefined) return inputFix(tool, requirement, input, reader);
  if (max !== undefined) {
    const isMet = (tool.reach.maxCalls ?? Number.POSITIVE_INFINITY) <= max;
    return isMet ? undefined : `Give the tool ${codeSpan(`maxCalls: ${max}`)}, or a lower cap.`;
  }
  const wanted = guard === "approval.always" ? "approval: true" : guard;
  return GUARDS.get(guard)?.(tool.reach) ? undefined : `Give the tool ${codeSpan(wanted)}.`;
}
