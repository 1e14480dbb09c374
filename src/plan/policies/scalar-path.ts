// Finds what a guard names.
import { CHECKED_FORMATS, decimalOf } from "../../runtime/constraints.js";
import { followPath, suggestPath, tokenize } from "../paths.js";
import type { Keys, Reporter } from "../reporter.js";
import type { SharedSchemas, ValueSchema } from "../types.js";
import { leavesOf, valueTree } from "../values/alternatives.js";

export const ARGUMENTS = "this tool's arguments";

/** Follows a path in a tool's arguments or data. */
export function findPath(
  path: string,
  root: ValueSchema | undefined,
  where: string,
  shared: SharedSchemas,
  keys: Keys,
  report: Reporter,
) {
  const [tokens, tree, from] = [tokenize(path), valueTree(shared), root ? [root] : []];
  const steps = followPath(tokens, from, tree);
  if (!steps) return report.error(keys, `${path} is not among ${where}.`, suggestPath(tokens, from, tree));
  const schemas = steps.at(-1)?.node ?? [];
  return { path: steps.map(({ key }) => key), schemas, leaves: leavesOf(schemas, shared) };
}

/** The same, to a scalar. */
export const findScalar: typeof findPath = (path, root, where, shared, keys, report) => {
  const found = findPath(path, root, where, shared, keys, report);
  const types = found?.leaves.map(({ type }) => type) ?? [];
  const isObject = types.includes("object") && types.every((type) => type === "object" || type === "null");
  return isObject ? report.error(keys, `${path} is an object, and this needs a scalar.`) : found;
};

/** Many APIs write amounts as strings, and few of their specs say so. */
export function mayHoldNumber({ type, format = "", enum: members }: ValueSchema): boolean {
  if (members) return members.some(decimalOf);
  return !type || type === "number" || type === "integer" || (type === "string" && !CHECKED_FORMATS.includes(format));
}
