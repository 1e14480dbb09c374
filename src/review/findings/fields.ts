// What several rules ask of a name: what the API calls it, and where the whitelist has it.

import type { Place } from "../../diagnostics/diagnostic.js";
import type { ToolPlan, WorkflowPlan } from "../../plan/types.js";
import { namedRules } from "../../whitelist/named-rules.js";
import { targetOfArgument } from "../arguments.js";
import { formatPattern } from "../values.js";
import type { AnyReach } from "../workflows.js";
import type { Judged } from "./scope.js";

/** `as` can give an input a harmless name, so this is its place in the request, where it has one. */
export function wirePath(reach: AnyReach, path: string[]): string[] {
  const [, ...place] = targetOfArgument(reach, path.slice(0, 1)) ?? [];
  return place.length > 0 ? [...place, ...path.slice(1)] : path;
}

/** The line that names an input or an output, or else the key that lets it in. */
export function placeOfName(tool: ToolPlan | WorkflowPlan, key: "input" | "output", ...names: string[]): Place {
  if (!("operation" in tool)) return tool.placeOf("args", names[0] ?? "");
  const written = namedRules<object>(tool.entry[key]);
  const isNamed = (text: string) => names.some((name) => text === name || text.endsWith(`.${name}`));
  const found = written.find(({ name }) => name === names[0]) ?? written.find(({ name }) => isNamed(name));
  return tool.placeOf(key, ...(found?.keys ?? []));
}

export const placeOfInput = ({ plan, reach }: Judged, path: string[]) =>
  placeOfName(plan, "input", formatPattern(path), wirePath(reach, path).at(-1) ?? "");

/** Whether this path is in an argument that only filters rows, and is never sent. */
export const isFilterArgument = ({ where = [] }: AnyReach, [name]: string[]) =>
  where.some((each) => "arg" in each && each.arg === name);
