// Finds what a setting names: an operation, another tool, or a path in arguments or data.

import { didYouMean } from "../../diagnostics/suggest.js";
import { CHECKED_FORMATS, decimalOf } from "../../runtime/constraints.js";
import { type Json, operationText } from "../../runtime/descriptor.js";
import { EACH_KEY, formatPath, mapsOn } from "../../runtime/paths.js";
import type { ListedOperation } from "../../spec/listing.js";
import type { Spec } from "../../spec/spec.js";
import { followPath, suggestPath, tokenizeThroughMaps } from "../paths.js";
import { type Keys, listNames, type Reporter } from "../reporter.js";
import type { SharedSchemas, ValueSchema } from "../types.js";
import { fieldsAt, leavesOf, unionOf, valueTree } from "../values/alternatives.js";
import { violationOf } from "../values/violation.js";

/** The one operation that an entry's `key` names. */
export function findOperation(
  spec: Spec,
  selector: string,
  key: string,
  report: Reporter,
): ListedOperation | undefined {
  const found = spec.find(selector);
  if (found.length === 1) return found[0];
  if (found.length > 1)
    return report.error(
      [key],
      `Several operations have the id ${selector}.`,
      `Write one of ${listNames(found.map(operationText))}.`,
    );
  const known = spec.operations().flatMap((listed) => [...(listed.id ? [listed.id] : []), operationText(listed)]);
  const samePath = known.filter((other) => other.endsWith(` ${selector.replace(/^\S+\s+/, "")}`));
  const hint =
    samePath.length > 0
      ? `Did you mean ${samePath.join(" or ")}?`
      : (didYouMean(selector, known) ?? "toolmint list shows its operations.");
  return report.error([key], `The spec has no operation ${selector}.`, hint);
}

export interface KnownTool {
  reach: { requires?: string[]; data?: ValueSchema; uses?: string[] };
  operation?: { id?: string };
}

/** Every tool and workflow that the whitelist names. One that could not be planned has been reported. */
export type KnownTools = ReadonlyMap<string, KnownTool | undefined>;

/** `written` is the text that starts with the name. An operationId may hold dots. */
export function findTool(name: string, tools: KnownTools, keys: Keys, report: Reporter, written = name) {
  if (tools.has(name)) return tools.get(name);
  for (const [tool, known] of tools) {
    const id = known?.operation?.id;
    if (!id || !`${written}.`.startsWith(`${id}.`)) continue;
    const hint = `Use the name of the tool that allows it: ${tool}${written.slice(id.length)}.`;
    return report.error(keys, `${id} is an operationId, and the whitelist has no tool of that name.`, hint);
  }
  const hint = didYouMean(name, tools.keys()) ?? `It has ${listNames(tools.keys())}.`;
  return report.error(keys, `The whitelist has no tool ${name}.`, hint);
}

export const ARGUMENTS = "this tool's arguments";

/** Follows a path in a tool's arguments or data. In data, `*` is every key of a map. */
export function findPath(
  path: string,
  root: ValueSchema | undefined,
  where: string,
  shared: SharedSchemas,
  keys: Keys,
  report: Reporter,
) {
  const [tokens, tree, from] = [tokenizeThroughMaps(path), valueTree(shared), root ? [root] : []];
  const steps = followPath(tokens, from, tree);
  if (!steps) return report.error(keys, `${path} is not among ${where}.`, suggestPath(tokens, from, tree));
  const found = steps.map(({ key }) => key);
  if (where === ARGUMENTS && found.includes(EACH_KEY))
    return report.error(keys, `${path} has *, which a path in arguments cannot.`, "Name each key.");
  // The runtime takes every key that is shown, so no field beside a map's keys may have the rest of the path.
  const twin = mapsOn(found)
    .flatMap((map) => [...tree.keys(fieldsAt(from, map, shared))].map((key) => found.with(map.length, key)))
    .find((other) => fieldsAt(from, other, shared).length > 0);
  if (twin) {
    const hint = "Leave that out of output, or name each key.";
    return report.error(keys, `${path} cannot be told from ${formatPath(twin)}, which is shown beside it.`, hint);
  }
  const schemas = steps.at(-1)?.node ?? [];
  return { path: found, schemas, leaves: leavesOf(schemas, shared) };
}

/** The same, to a scalar. */
export const findScalar: typeof findPath = (path, root, where, shared, keys, report) => {
  const found = findPath(path, root, where, shared, keys, report);
  const types = found?.leaves.map(({ type }) => type) ?? [];
  const isObject = types.includes("object") && types.every((type) => type === "object" || type === "null");
  return isObject ? report.error(keys, `${path} is an object, and this needs a scalar.`) : found;
};

/** For a condition that compares a field with these values. A spec may be wrong, so this is no error. */
export function warnOfImpossibleValues(
  name: string,
  values: Json[],
  leaves: ValueSchema[],
  shared: SharedSchemas,
  keys: Keys,
  report: Reporter,
): void {
  for (const value of values) {
    const reason = violationOf(value, unionOf(leaves), shared);
    if (reason) report.warn(keys, `The spec says that ${name} ${reason}, so ${JSON.stringify(value)} may never match.`);
  }
}

/** Many APIs write amounts as strings, and few of their specs say so. */
export function mayHoldNumber({ type, format = "", enum: members }: ValueSchema): boolean {
  if (members) return members.some(decimalOf);
  return !type || type === "number" || type === "integer" || (type === "string" && !CHECKED_FORMATS.includes(format));
}
