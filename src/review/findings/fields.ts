// What the rules about inputs and about outputs both ask of a field.
import type { Place } from "../../diagnostics/diagnostic.js";
import type { ToolPlan, ValueSchema } from "../../plan/types.js";
import { type Sensitivity, sensitivityOf } from "../../runtime/sensitive.js";
import { kindOf, type ValueReader } from "../values.js";

const knownNames = new Map<string, Sensitivity | undefined>();

/** A name is no evidence on a switch, a count, an enum or an object, whose own fields are judged. */
export function sensitivityAt(read: ValueReader, name: string, schemas: ValueSchema[]): Sensitivity | undefined {
  if (!knownNames.has(name)) knownNames.set(name, sensitivityOf(name));
  const byName = knownNames.get(name);
  const isMarked = (schema: ValueSchema) => schema.sensitive || read.value(schema).sensitive;
  if (schemas.some((schema) => isMarked(schema) || read.value(schema).alternatives.some(isMarked)))
    return byName ?? "secret";
  if (!byName) return undefined;
  const holdsIt = (alternative: ValueSchema) =>
    !alternative.enum &&
    (["string", "any"].includes(kindOf(alternative)) ||
      (alternative.type === "object" && !alternative.properties) ||
      (byName === "personal" && alternative.type !== "boolean"));
  const alternatives = read.leaves(schemas);
  // A string that can expand to an object is that object's id.
  if (byName === "secret" && alternatives.some((alternative) => alternative.properties)) return undefined;
  return schemas.length === 0 || alternatives.some(holdsIt) ? byName : undefined;
}

/** The line that names an input or an output, or else the key that lets it in. */
export function placeOfName(tool: ToolPlan, key: "input" | "output", ...names: string[]): Place {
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
