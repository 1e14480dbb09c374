// Gives an older lock the facts that its format lacks, so that an upgrade alone is no change, and hides none.

import type { Reach, SharedSchemas, ValueSchema } from "../plan/types.js";
import type { Json, Placement, RequestDescriptor } from "../runtime/descriptor.js";
import { getOwn, isObject } from "../runtime/json.js";
import type { ApiSettings } from "../whitelist/schema.js";
import { renamesBetween } from "./diff/renames.js";
import { discriminatorsOf, type SchemaRules } from "./diff/schema-graph.js";
import { type Lock, type LockedTool, lockedReach } from "./lock.js";
import { orderedReach } from "./lock-order.js";
import { mapValues, ownValue } from "./sets.js";
import { sameJson } from "./stable-json.js";
import { alternativeText, type ValueReader, valueReader } from "./values.js";

/** Format → the paths in a reach that it was the first to record. `*` is each item of a list. */
const NEW_IN_FORMAT = {
  2: ["scopes"],
  3: [
    ...["unbound", "shownInFailures", "withheldInFailures", "removedByOverlay", "unread", "listing"],
    ...["request.otherPaths", "request.reserved", "merge.request.otherPaths", "merge.request.reserved"],
    ...["merge.shapes", "merge.readOnly", "where.*.required", "where.*.rows"],
    ...["statusFields", "paginate.first", "paginate.moreWhen"],
    ...["request.body.otherTypes", "inputRules.*.urlSafe"],
  ],
};

/** Plans a locked entry against the spec that this API has today. Undefined if it does not fit. */
export type Replan = (
  api: string,
  settings: ApiSettings,
  name: string,
  entry: LockedTool["entry"],
) => { reach: Reach; schemas: SharedSchemas; statesSecurity: boolean } | undefined;

/** A lock sorts its entries' keys, so planning one again can give its filters and rules in another order. */
function counterpartOf(item: unknown, others: unknown): unknown {
  const isSame = (other: unknown) => ["path", "arg"].every((key) => sameJson(getOwn(item, key), getOwn(other, key)));
  return Array.isArray(others) ? others.find(isSame) : undefined;
}

/** `value` with what `source` has at this path. Nothing that holds the path is made. */
function withFact(value: unknown, source: unknown, [key, ...rest]: string[]): unknown {
  if (key === undefined) return source;
  if (Array.isArray(value)) return value.map((item) => withFact(item, counterpartOf(item, source), rest));
  return isObject(value) ? { ...value, [key]: withFact(value[key], getOwn(source, key), rest) } : value;
}

/** What is sent since format 3 where a spec is silent: the API's credential, and `Accept` for a success with no schema. */
function assumedSince(old: Reach, { reach, statesSecurity }: NonNullable<ReturnType<Replan>>): string[] {
  const [was, is] = [old.request.accept, reach.request.accept];
  const askedOnlyForFailures = was === undefined || is?.endsWith(`, ${was};q=0.5`);
  return [
    ...(statesSecurity || old.security ? [] : ["auth", "security"]),
    ...(askedOnlyForFailures ? ["request.accept"] : []),
  ];
}

/** The facts are those of the old entry, so an edit shows. What a spec has done to them since cannot be known. */
export function upgradedLock(base: Lock, current: Lock, replan: Replan): Lock {
  const lacking = Object.entries(NEW_IN_FORMAT).flatMap(([format, paths]) => (base.format < +format ? paths : []));
  if (lacking.length === 0) return base;
  const renames = renamesBetween(base, current);
  const tools = mapValues(base.tools, ({ entry, reach }, name) => {
    const settings = ownValue(base.apis, reach.api);
    const again = settings && replan(renames.apis.get(reach.api) ?? reach.api, settings, name, entry);
    const successor = ownValue(current.tools, renames.tools.get(name) ?? name);
    const source = again
      ? orderedReach(lockedReach(again.reach, valueReader(again.schemas)))
      : { ...successor?.reach, unbound: entry.unbound };
    const paths = [...lacking, ...(again ? assumedSince(reach, again) : [])];
    return { entry, reach: paths.reduce((old, path) => withFact(old, source, path.split(".")) as Reach, reach) };
  });
  return { ...base, tools };
}

// A format 1 lock was written by a release that recorded less of a spec, and misread some of it. What follows brings
// such a lock up to date as it is compared, so that upgrading toolmint alone is never a widening. Each step admits only
// what the upgrade can have done, and the rest is compared as ever.

/** The JSON type of an operation's errors, which `Accept` now ends in where its successes have none. */
const FOR_ERRORS = /^[^,]*json$|, [^,]*json;q=0\.5$/;

export function upgradedRequest(old: RequestDescriptor, now: Reach, read: ValueReader): RequestDescriptor {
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
