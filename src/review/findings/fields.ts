// What the rules about inputs and about outputs both ask of a field.
import type { Place } from "../../diagnostics/diagnostic.js";
import type { SpecField, ToolPlan, WorkflowPlan } from "../../plan/types.js";
import { placementsOf, withoutLists } from "../arguments.js";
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
export function wirePath(reach: AnyReach, [name, ...keys]: string[]): string[] {
  const placement = placementsOf(reach).find((each) => "arg" in each && each.arg === name);
  const place = placement && withoutLists(placement.to).slice(1);
  return [...(place?.length ? place : [name ?? ""]), ...keys];
}

/** The line that names an input or an output, or else the key that lets it in. */
export function placeOfName(tool: ToolPlan | WorkflowPlan, key: "input" | "output", ...names: string[]): Place {
  if (!("operation" in tool)) return tool.placeOf("args", names[0] ?? "");
  const written = tool.entry[key];
  const isNamed = (text: string) => names.some((name) => text === name || text.endsWith(`.${name}`));
  if (!Array.isArray(written)) {
    const name = typeof written === "object" && written ? Object.keys(written).find(isNamed) : undefined;
    return name === undefined ? tool.placeOf(key) : tool.placeOf(key, name);
  }
  const namesOf = (item: string | object) => (typeof item === "string" ? [item] : Object.keys(item));
  const exact = written.findIndex((item) => namesOf(item).includes(names[0] ?? ""));
  const index = exact === -1 ? written.findIndex((item) => namesOf(item).some(isNamed)) : exact;
  return index === -1 ? tool.placeOf(key) : tool.placeOf(key, index);
}
