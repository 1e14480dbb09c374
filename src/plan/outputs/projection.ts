// A selection as the runtime applies it, and as the type of what it leaves.
import type { Fields, Kept, Projection } from "../../runtime/descriptor.js";
import { setOwn } from "../../runtime/json.js";
import { throughLists, variantsOf } from "../../spec/schema.js";
import type { Schema, Variant } from "../../spec/types.js";
import { defined, nonEmpty } from "../compact.js";
import { fieldSchemas, specTree } from "../spec-tree.js";
import type { ValueSchema } from "../types.js";
import { SCALARS, unionOf } from "../values/alternatives.js";
import { constraintsIn, type SchemaConverter } from "../values/convert.js";
import type { Selection } from "./selection.js";

/** A longer enum says more about the spec than about drift. */
const MAX_CHECKED_ENUM = 20;

export function keptFields(selection: Selection, schemas: Schema[]): Fields {
  return Object.fromEntries(
    [...selection.children].map(([key, child]) => [key, projectionOf(child, specTree.step(schemas, key) ?? [])]),
  );
}

function projectionOf(selection: Selection, schemas: Schema[]): Projection {
  const variants = throughLists(schemas);
  const kept = new Set<Kept>();
  // Where the spec does not say that a subtree is an object, it may as well be a scalar, or a list of them.
  if (selection.isSubtree && variants.some(({ type }) => !type)) kept.add("scalar");
  if (selection.isSubtree) kept.add("*");
  else if (selection.children.size > 0) kept.add(keptFields(selection, schemas));
  for (const { type, constraints } of variants) {
    if (type === "null" || (!type && !selection.isLeaf)) kept.add("null");
    else if (!selection.isLeaf || type === "object" || type === "array") continue;
    else if (type !== "string" || !constraints.enum || constraints.enum.length > MAX_CHECKED_ENUM)
      kept.add(type ?? "scalar");
    else for (const value of constraints.enum) kept.add(`=${value}`);
  }
  const alternatives = [...kept];
  return alternatives.length === 1 ? (alternatives[0] as Kept) : alternatives;
}

/** `around` holds the lists that have been entered without a step of the path, which a recursive list would repeat. */
export function projectedSchema(
  selection: Selection,
  schemas: Schema[],
  converter: SchemaConverter,
  around: Variant[] = [],
): ValueSchema {
  const variants = variantsOf(schemas);
  const objects = variants.filter(({ type = "object" }) => type === "object");
  const lists = variants.filter((variant) => variant.type === "array" && !around.includes(variant));
  const members: ValueSchema[] = [];

  for (const variant of variants) {
    if (!variant.type && selection.isLeaf) members.push(...SCALARS);
    else if (variant.type === "null" || (selection.isLeaf && variant.type !== "object" && variant.type !== "array")) {
      members.push({ type: variant.type, ...constraintsIn(variant, "data") });
    }
  }
  if (objects.length > 0 && selection.isSubtree)
    members.push(...objects.map((variant) => converter.convertVariants([variant], "data")));
  else if (objects.length > 0 && selection.children.size > 0)
    members.push(projectedObject(selection, objects, converter));
  if (lists.length > 0) {
    const itemSchemas = lists.flatMap(({ prefixItems = [], items }) => [...prefixItems, items as Schema]);
    members.push({ type: "array", items: projectedSchema(selection, itemSchemas, converter, [...around, ...lists]) });
  }
  const union = unionOf(members);
  return schemas.some((schema) => schema.sensitive) ? { ...union, sensitive: true } : union;
}

/** The members of a union become one object, since a projection may leave nothing that tells them apart. */
function projectedObject(selection: Selection, objects: Variant[], converter: SchemaConverter): ValueSchema {
  const properties: Record<string, ValueSchema> = {};
  const required: string[] = [];
  for (const [key, child] of selection.children) {
    const schemas = fieldSchemas(objects, key);
    if (!schemas) continue;
    setOwn(properties, key, projectedSchema(child, schemas, converter));
    // A field is dropped when it comes in a form that the selection does not keep.
    const isKept = ({ type }: Variant) =>
      type === "null" || (type === "object" ? child.isSubtree || child.children.size > 0 : !!type && child.isLeaf);
    if (objects.every((object) => object.required.includes(key)) && throughLists(schemas).every(isKept))
      required.push(key);
  }
  return defined({ type: "object", properties, required: nonEmpty(required) });
}
