// The fields and items that a list of plain schemas describe together.
import type { SpecNode } from "../node.js";
import type { References } from "../references.js";
import type { Schema, Variant } from "../types.js";
import type { Alternative } from "./alternatives.js";

type Read = (...nodes: SpecNode[]) => Schema;

export function objectStructure(parts: Alternative, read: Read, references: References): Partial<Variant> {
  const declared = new Map<string, SpecNode[]>();
  const required = new Set(
    parts
      .flatMap((part) => (Array.isArray(part.fields.required) ? part.get("required").children() : []))
      .map((name) => name.asText),
  );
  for (const property of parts.flatMap((part) => references.resolve(part.get("properties")).children())) {
    declared.set(property.key, [...(declared.get(property.key) ?? []), property]);
    if (property.get("required").uncheckedValue === true) required.add(property.key);
  }
  const additional = additionalOf(parts, declared.size > 0, read);
  const properties = new Map([...declared].map(([name, nodes]) => [name, read(...nodes)]));
  // An object is closed to every name that the spec does not mention, so a mention anywhere must count.
  for (const name of [...required, ...(additional ? [] : parts.flatMap(conditionalNames))]) {
    if (!properties.has(name)) properties.set(name, additional ?? read());
  }
  const forbidsOthers = parts.some(
    ({ fields }) => (fields.additionalProperties ?? fields.unevaluatedProperties) === false,
  );
  return { properties, required: [...required], additional, closed: forbidsOthers && !additional };
}

function additionalOf(parts: Alternative, hasProperties: boolean, read: Read): Schema | undefined {
  const patterned = parts.flatMap((part) => part.get("patternProperties").children());
  const stated = parts.map((part) => part.get("additionalProperties")).filter((node) => node.exists);
  const isClosed = stated.some(({ value }) => value === false);
  if (patterned.length > 0) return isClosed && patterned.length === 1 ? read(...patterned) : read();
  if (isClosed) return undefined;
  if (stated.length > 0) return read(...stated);
  // A $dynamicRef is not followed, and may name more fields.
  const mayHaveMore = parts.some(({ fields }) => fields.unevaluatedProperties || fields.$dynamicRef);
  return !hasProperties || mayHaveMore ? read() : undefined;
}

function conditionalNames(part: SpecNode): string[] {
  const { fields } = part;
  if (!(fields.if ?? fields.dependentSchemas ?? fields.dependentRequired ?? fields.anyOf ?? fields.oneOf)) return [];
  const branches = [...["if", "then", "else"].map((key) => part.get(key)), ...part.get("dependentSchemas").children()];
  return [
    ...branches.flatMap((branch) => [...Object.keys(branch.get("properties").fields), ...branch.texts("required")]),
    ...Object.entries(part.get("dependentRequired").fields).flat(2).map(String),
  ];
}

/** Swagger specs often put the enum of a list's items on the list. */
export const hasEnumOfItems = ({ fields }: SpecNode) =>
  fields.type === "array" && Array.isArray(fields.enum) && fields.enum.length > 0 && !fields.enum.some(Array.isArray);

export function listStructure(parts: Alternative, read: Read): Pick<Variant, "items" | "prefixItems"> {
  const prefixes: SpecNode[][] = [];
  const rest = parts.filter(hasEnumOfItems).map((part) => part.readAs({ enum: part.fields.enum }));
  for (const part of parts) {
    const isOldTuple = Array.isArray(part.fields.items);
    const prefix = part.get(isOldTuple ? "items" : "prefixItems").children();
    for (const [index, item] of prefix.entries()) prefixes[index] = [...(prefixes[index] ?? []), item];
    rest.push(part.get(isOldTuple ? "additionalItems" : "items"));
  }
  const prefixItems = prefixes.length > 0 ? prefixes.map((nodes) => read(...nodes)) : undefined;
  return { items: read(...rest), prefixItems };
}
