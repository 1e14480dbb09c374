// What the rules about inputs and about outputs both ask of a field.

import type { Place } from "../../diagnostics/diagnostic.js";
import type { SpecField, ToolPlan, WorkflowPlan } from "../../plan/types.js";
import { namedRules } from "../../whitelist/named-rules.js";
import { targetOfArgument } from "../arguments.js";
import type { AnyReach } from "../workflows.js";

export interface ShownField extends SpecField {
  /** In the API's names, inside `unwrap`. */
  path: string[];
}

function shownIn(fields: SpecField[] = [], parent: string[] = []): ShownField[] {
  return fields.flatMap((field) => {
    const path = [...parent, field.name];
    return field.state === "shown" ? [{ ...field, path }, ...shownIn(field.fields, path)] : [];
  });
}

/** The fields that a tool shows, as the spec describes them. */
export const shownFields = (tool: ToolPlan) => shownIn(tool.outputFields("shown"));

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

/** Whether this path is in an argument that only filters rows, and is never sent. */
export const isFilterArgument = ({ where = [] }: AnyReach, [name]: string[]) =>
  where.some((each) => "arg" in each && each.arg === name);
