// Compares what fills each place of the request, how it is written, which values are refused, and what `merge` adds.

import { canReach } from "../../plan/other-paths.js";
import type { Reach, ValueSchema } from "../../plan/types.js";
import { brokenKeyword } from "../../runtime/constraints.js";
import {
  type FieldPath,
  type Json,
  type Merge,
  operationText,
  type Placement,
  type RequestDescriptor,
  type RowFilter,
  type Target,
} from "../../runtime/descriptor.js";
import { formatPath, startsWith } from "../../runtime/paths.js";
import { secretSourcesOf } from "../../runtime/secrets.js";
import { sourcesOf } from "../../runtime/sources.js";
import {
  argumentPathAt,
  inputWithCodes,
  labelsOf,
  modelSchemasAt,
  placementsByTarget,
  placementsOf,
  targetOfArgument,
  withoutLists,
} from "../arguments.js";
import { freeKeysOf } from "../free-keys.js";
import { bodyPath } from "../projection.js";
import { keyedBy, missingFrom, ownValue, pairedBy, sideBySide } from "../sets.js";
import { oneLineJson, sameJson } from "../stable-json.js";
import { kindOf, type ValueReader } from "../values.js";
import { mergeText, originText, sourceText } from "../wording.js";
import type { AnyReach } from "../workflows.js";
import { type Compare, changed, checks, type Diff, members } from "./comparisons.js";

const hasArgument = ({ input }: Reach, name: string) => ownValue(input.properties, name) !== undefined;
const isBound = (placement: Placement) => !("arg" in placement || "template" in placement);

/** Old name → new name, for each argument that fills the same place under another name. */
export function renamedArguments(old: Reach, now: Reach): Map<string, string> {
  const renames = new Map<string, string>();
  const placesOf = (reach: Reach): Record<string, Placement | RowFilter> => ({
    ...placementsByTarget(reach),
    ...keyedBy(reach.where, ({ path }) => `where ${formatPath(bodyPath(reach, path))}`),
  });
  for (const [, before, after] of sideBySide(placesOf(old), placesOf(now))) {
    if (!before || !after || !("arg" in before) || !("arg" in after)) continue;
    const isFree = !hasArgument(now, before.arg) && !hasArgument(old, after.arg);
    if (isFree && ![...renames.values()].includes(after.arg)) renames.set(before.arg, after.arg);
  }
  return renames;
}

export const renameInRequest = (request: RequestDescriptor, renamed: (path: FieldPath) => FieldPath) => ({
  ...request,
  inputs: request.inputs?.map((each) => ("arg" in each ? { ...each, arg: renamed([each.arg]).join() } : each)),
});

/** Whether the host now fills the place that this path of the old arguments filled. */
export function isNowBound(old: Reach, now: Reach, path: FieldPath): boolean {
  const target = targetOfArgument(old, path);
  return placementsOf(now).some((each) => isBound(each) && sameJson(withoutLists(each.to), target));
}

/** Whether more than its schema decides which of the model's values reach this place. */
function isJudgedFurther(reach: Reach, target: Target): boolean {
  const { from = [], linksFrom = [], inputRules = [], validate } = reach;
  const path = argumentPathAt(reach, target) ?? [];
  const rules = [...from, ...linksFrom, ...inputRules.filter((rule) => !labelsOf(rule))];
  return validate !== undefined || rules.some(({ arg }) => startsWith(path, arg) || startsWith(arg, path));
}

/** Whether the model could have chosen what this placement sends. A value from `env` or `context` is taken to fit. */
function couldChoose(reach: Reach, read: ValueReader, placement: Placement): boolean {
  if (reach.internal || !isBound(placement) || "sameAs" in placement) return false;
  const schemas = modelSchemasAt({ ...reach, input: inputWithCodes(reach) }, read, placement.to);
  const alternatives = read.alternatives(schemas);
  if (!("value" in placement)) return alternatives.length > 0;
  const value = placement.prefix ? `${placement.prefix}${placement.value}` : placement.value;
  return !isJudgedFurther(reach, placement.to) && alternatives.some((alternative) => surelyAccepts(alternative, value));
}

/** In doubt, no: the binding is then reported as wider. Lists, objects and strings with a format are in doubt. */
function surelyAccepts(schema: ValueSchema, value: Json): boolean {
  if (kindOf(schema) === "any") return true;
  if (typeof value === "object" || (typeof value === "string" && schema.format !== undefined)) return false;
  const hasType = kindOf(schema) === typeof value && (schema.type !== "integer" || Number.isInteger(value));
  return (hasType || schema.enum !== undefined) && !brokenKeyword(value, schema);
}

function comparePlacements({ old, now, readOld, readNew, report }: Diff) {
  for (const [subject, was, is] of sideBySide(placementsByTarget(old), placementsByTarget(now))) {
    const [before, after] = [was && originText(was), is && originText(is)];
    if (was && is && before === after) {
      const isRequired = ({ input }: Reach) => "arg" in is && input.required?.includes(is.arg) === true;
      if (was.required === is.required || isRequired(old) !== isRequired(now)) continue;
      report(is.required ? "gate-added" : "gate-removed", { subject: `${subject} is not empty` });
    } else if (is && couldChoose(old, readOld, is)) report("input-bound", { subject, after });
    else if (was && isBound(was) && modelSchemasAt(now, readNew, was.to).length > 0) {
      report("input-unbound", { subject, before });
    } else {
      // An argument that comes or goes with its place is reported as an input.
      if (!was && is && "arg" in is && !hasArgument(old, is.arg)) continue;
      if (!is && was && "arg" in was && !hasArgument(now, was.arg)) continue;
      const nothing = { words: "nothing" };
      report("binding-changed", { subject, before: before ?? nothing, after: after ?? nothing });
    }
  }
}

function compareEncodings({ old, now, report }: Diff) {
  const fills = (reach: Reach, ...place: string[]) =>
    placementsOf(reach).some(({ to }) => place.every((key, index) => index >= to.length || to[index] === key));
  const compare = (place: string[], was: object | undefined, is: object | undefined) => {
    if (sameJson(was ?? {}, is ?? {}) || !fills(old, ...place) || !fills(now, ...place)) return;
    const text = (encoding = {}) => (sameJson(encoding, {}) ? { words: "is usual" } : oneLineJson(encoding));
    report("encoding-changed", { subject: formatPath(place), before: text(was), after: text(is) });
  };

  const parameters = ({ request }: Reach) => keyedBy(request.parameters, (each) => formatPath([each.in, each.name]));
  for (const [subject, was, is] of sideBySide(parameters(old), parameters(now))) {
    const parameter = is ?? was;
    if (!parameter) continue;
    if (was?.slashes !== is?.slashes) report(is?.slashes ? "slashes-allowed" : "slashes-refused", { subject });
    const style = (each = parameter) => ({ ...each, in: undefined, name: undefined, slashes: undefined });
    compare([parameter.in, parameter.name], was && style(was), is && style(is));
  }

  const [was, is] = [old.request.body, now.request.body];
  compare(
    ["body"],
    was && { [was.kind]: was.mediaType, otherTypes: was.otherTypes, perItem: was.perItem },
    is && { [is.kind]: is.mediaType, otherTypes: is.otherTypes, perItem: is.perItem },
  );
  for (const [name, before, after] of sideBySide(was?.fields, is?.fields)) compare(["body", name], before, after);
  if (was?.required !== is?.required) {
    const text = (required?: true) => (required ? "sent" : "not sent");
    report("setting-changed", { subject: "an empty body", before: text(was?.required), after: text(is?.required) });
  }
}

/** Of the host's values that both sides send, wherever they go. */
function compareMasking({ old, now, report }: Diff) {
  const [was, is] = [old, now].map((side) => secretSourcesOf(side).map(sourceText));
  const reportIfSent = (rule: "mask-added" | "mask-removed", texts: string[], other: Reach) => {
    for (const subject of texts) if (sourcesOf(other).map(sourceText).includes(subject)) report(rule, { subject });
  };
  reportIfSent("mask-removed", missingFrom(is, was), now);
  reportIfSent("mask-added", missingFrom(was, is), old);
}

export const compareRequest: Compare<RequestDescriptor> = (old, now, diff) => {
  const [before, after] = [operationText(old), operationText(now)];
  if (before !== after) diff.report("operation-changed", { before, after });
  if (old.accept !== now.accept) {
    // Under `output: all` the body is shown as it came, so another media type is other content.
    const rule = diff.old.output === "all" && diff.now.output === "all" ? "header-changed" : "setting-changed";
    diff.report(rule, { subject: "Accept", before: old.accept, after: now.accept });
  }
  compareMasking(diff);
  comparePlacements(diff);
  compareEncodings(diff);
  compareRefusals(old, now, diff);
};

/** A default is the API's choice for a place that nothing fills. One that the spec has begun to state is taken as it was. */
export const compareHiddenDefaults: Compare<Reach["hiddenDefaults"]> = (old, now, diff) => {
  for (const [subject, was, is] of pairedBy(old, now, ({ to }) => formatPath(to))) {
    if (!was || sameJson(was.value, is?.value)) continue;
    const isFilled =
      modelSchemasAt(diff.now, diff.readNew, was.to).length > 0 ||
      placementsOf(diff.now).some((each) => isBound(each) && startsWith(was.to, each.to));
    if (is || !isFilled) {
      diff.report("hidden-default-changed", {
        subject,
        before: oneLineJson(was.value),
        after: is && oneLineJson(is.value),
      });
    }
  }
};

type RequestSide = { request: RequestDescriptor; reach: AnyReach; read: ValueReader };

const spanning = ({ request }: RequestSide) =>
  request.parameters?.filter(({ slashes }) => slashes).map(({ name }) => name);

/** What `from` refuses, and `to` can send. A refusal that goes with the means to send it is no change. */
function freed(from: RequestSide, to: RequestSide) {
  const { request, reach, read } = to;
  // A value that begins to span segments is reported as such.
  const isComparable = from.request.path === request.path && missingFrom(spanning(from), spanning(to)).length === 0;
  const filling = { request, input: reach.input, shared: read.shared };
  const paths = isComparable ? from.request.otherPaths?.filter((pattern) => canReach(filling, pattern)) : [];
  const names = Object.entries(from.request.reserved ?? {}).flatMap(([location, reserved]) => {
    const lost = missingFrom(request.reserved?.[location as "query"], reserved);
    return lost.filter(freeKeysOf(request, reach, read, location)).map((name) => `${location}.${name}`);
  });
  return { paths: paths ?? [], names };
}

/** The values that are refused because the spec gives them another meaning: other routes, and declared names. */
const compareRefusals: Compare<RequestDescriptor> = (before, after, { old, now, readOld, readNew, report }) => {
  const [was, is] = [
    { request: before, reach: old, read: readOld },
    { request: after, reach: now, read: readNew },
  ];
  const [lost, gained] = [freed(was, is), freed(is, was)];
  if (lost.paths.length > 0) report("route-freed", { subject: after.path, routes: lost.paths });
  if (gained.paths.length > 0) report("route-refused", { subject: after.path, routes: gained.paths });
  for (const subject of lost.names) report("name-freed", { subject });
  for (const subject of gained.names) report("name-refused", { subject });
};

/** Each shape once, at the shortest path to it. */
function shapesOf({ shapes = [] }: Merge) {
  const paths = new Map<number, FieldPath>(shapes.length > 0 ? [[0, []]] : []);
  for (const [index, path] of paths) {
    const { fields = {}, others } = shapes[index] ?? {};
    for (const [key, inner] of [...Object.entries(fields), ["*", others] as const]) {
      if (typeof inner === "number" && !paths.has(inner)) paths.set(inner, [...path, key]);
    }
  }
  return [...paths].map(([index, path]) => ({
    ...shapes[index],
    path,
    at: (key: string) => formatPath([...path, key]),
  }));
}

const protections = (merge: Merge) => [
  ...(merge.readOnly ?? []).map((path) => `merge does not send ${formatPath(path)} back`),
  ...shapesOf(merge).flatMap(({ path, partial, needs = [], at }) => [
    ...(partial && path.length > 0 ? [`merge never replaces ${formatPath(path)} whole`] : []),
    ...needs.map((key) => `merge needs ${at(key)} in each call`),
  ]),
];

/** The API may erase what a PUT leaves out. */
const omissions = (merge: Merge) =>
  shapesOf(merge).flatMap(({ path, fields = {}, others, unlessMasked = [], at }) => [
    ...Object.keys(fields).flatMap((key) => (fields[key] === false ? at(key) : [])),
    ...unlessMasked.map((key) => `${at(key)}, if masked`),
    ...(others === false ? [`the undeclared fields of ${formatPath(path) || "the body"}`] : []),
  ]);

/** What a merge reads, and what of that it sends back. */
export const compareMerge: Compare<Reach["merge"]> = (old, now, diff) => {
  changed("behaviour-changed")(old && mergeText(old), now && mergeText(now), diff);
  if (!old || !now) return;
  compareRefusals(old.request, now.request, diff);
  checks(protections)(old, now, diff);
  members("omission-added", omissions)(old, now, diff);
};
