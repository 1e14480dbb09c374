// A format 1 lock was written by a release that recorded less of a spec, and misread some of it. This brings such a
// lock up to date as it is compared, so that upgrading toolmint alone is never a widening. Each step admits only what
// the upgrade can have done, and the rest is compared as ever.
import type { Reach, ValueSchema } from "../../plan/types.js";
import type { Json, Placement, RequestDescriptor } from "../../runtime/descriptor.js";
import { ownValue } from "../sets.js";
import { sameJson } from "../stable-json.js";
import { alternativeText, type ValueReader } from "../values.js";
import { discriminatorsOf, type SchemaRules } from "./schema-graph.js";

/** The JSON type of an operation's errors, which `Accept` now ends in where its successes have none. */
const FOR_ERRORS = /^[^,]*json$|, [^,]*json;q=0\.5$/;

function upgradedRequest(old: RequestDescriptor, now: Reach, read: ValueReader): RequestDescriptor {
  const { method, accept, inputs, parameters, body } = now.request;
  /** A required object whose fields are all optional could not be left empty. */
  function upgradedPlacement(placement: Placement): Placement {
    const current = inputs?.find(({ to }) => sameJson(to, placement.to));
    const schema = current && "arg" in current && ownValue(now.input.properties, current.arg);
    const isObject = schema && read.value(schema).alternatives.some(({ type }) => type === "object");
    return isObject ? { ...placement, required: current.required } : placement;
  }
  const queryString = parameters?.find((each) => each.in === "querystring");
  return {
    ...old,
    method: method.toUpperCase() === old.method ? method : old.method,
    accept: accept?.replace(FOR_ERRORS, "") === (old.accept ?? "") ? accept : old.accept,
    inputs: old.inputs?.map(upgradedPlacement),
    parameters: old.parameters?.map((each) =>
      each.in === "querystring" ? { ...each, fields: queryString?.fields } : each,
    ),
    body: old.body && { ...old.body, perItem: body?.perItem },
  };
}

export function upgradedReach<Old extends Reach>(old: Old, now: Reach, read: ValueReader): Old {
  return { ...old, request: upgradedRequest(old.request, now, read) };
}

/** An event stream was shown whole as text, and is now shown whole as a list, so its events' fields are nothing new. */
export const isUnparsedStream = ({ output, request }: Reach) =>
  output === "all" && request.accept?.startsWith("text/event-stream") === true;

/** YAML's `08` and `1.10` lost their spelling in a string enum, and a long integer its last digits. */
const wasMisread = (old: Json, now: Json) =>
  typeof now === "string" &&
  now.trim() !== "" &&
  (String(Number(now)) === String(old) || (/^(true|false)$/i.test(now) && now.toLowerCase() === old));

/** Wraps the rules that compare two schemas. */
export const upgradedRules = (rules: SchemaRules): SchemaRules => ({
  value(old, now, { lost, gained }, visit) {
    // A partial `mapping` hid the other subtypes. The lock cannot tell those from new ones, so they are still named.
    const keys = old.alternatives.flatMap((each) => Object.keys(discriminatorsOf(each, visit.readOld)));
    const isSubtype = ({ properties }: ValueSchema) => keys.some((key) => ownValue(properties, key));
    const subtypes = gained.filter(isSubtype);
    if (subtypes.length > 0) visit.report("subtypes-recorded", { after: subtypes.map(alternativeText) });
    rules.value(old, now, { lost, gained: gained.filter((each) => !isSubtype(each)) }, visit);
  },

  alternative(old, now, visit) {
    if (!old.enum || !now.enum) return rules.alternative(old, now, visit);
    const [before, after] = [new Set(old.enum), new Set(now.enum)];
    const gained = now.enum.filter((member) => !before.has(member));
    const members = old.enum.flatMap((member) => {
      const spellings = after.has(member) ? [] : gained.filter((each) => wasMisread(member, each));
      return spellings.length > 0 ? spellings : [member];
    });
    rules.alternative({ ...old, enum: members, format: now.format === "int64" ? now.format : old.format }, now, visit);
  },
});
