// Reads a plan's schemas for comparing and describing them. The walking is plan/values/alternatives.ts's.

import type { SharedSchemas, ValueSchema } from "../plan/types.js";
import { alternativesOf, fieldOf, leavesOf } from "../plan/values/alternatives.js";
import { getOrInsert } from "../runtime/maps.js";
import { EACH_KEY } from "../runtime/paths.js";
import { oneLineJson } from "./stable-json.js";

/** A schema, with its references and unions resolved. */
export interface Value extends Pick<ValueSchema, "description" | "default" | "serverDefault" | "sensitive"> {
  /** None is a reference, a union or null. */
  alternatives: ValueSchema[];
  nullable: boolean;
}

export type ValueReader = ReturnType<typeof valueReader>;

const isNotNull = ({ type }: ValueSchema) => type !== "null";

export function valueReader(shared: SharedSchemas) {
  const values = new Map<ValueSchema, Value>();
  const leaves = (schemas: ValueSchema[]) => [...new Set(leavesOf(schemas, shared).filter(isNotNull))];

  function resolve(schema: ValueSchema): Value {
    const all = alternativesOf(schema, shared);
    const alternatives = all.filter(isNotNull);
    const { description, default: preset, serverDefault, sensitive } = { ...(schema.ref && all[0]), ...schema };
    const nullable = alternatives.length < all.length;
    return { alternatives, nullable, description, default: preset, serverDefault, sensitive };
  }

  const value = (schema: ValueSchema) => getOrInsert(values, schema, resolve);

  return {
    shared,
    /** One schema always gives the same objects, so a walk can tell where it has been. */
    value,
    /** The alternatives of all of these schemas. Null is left out. */
    alternatives: (schemas: ValueSchema[]) => schemas.flatMap((schema) => value(schema).alternatives),
    /** The same, stepping through lists. */
    leaves,
    /** The schemas at a path, stepping through lists. */
    at: (schemas: ValueSchema[], path: readonly string[]) =>
      path.reduce((found, key) => leaves(found).flatMap((leaf) => acceptedField(leaf, key) ?? []), schemas),
    /** The keys that a value may have, stepping through lists. */
    keys(schema: ValueSchema) {
      const keys = leaves([schema])
        .filter(({ file }) => !file)
        .flatMap(({ properties = {}, additional }) => [...Object.keys(properties), ...(additional ? [EACH_KEY] : [])]);
      return [...new Set(keys)];
    },
  };
}

/** The schema at one key of an object, unless the object refuses that key as bound, hidden or read-only. */
export function acceptedField(object: ValueSchema, key: string): ValueSchema | undefined {
  const isRefused = object.without?.some((name) => name.toLowerCase() === key.toLowerCase());
  return fieldOf(isRefused ? { ...object, additional: undefined } : object, key);
}

/** Alternatives of one kind can be compared limit by limit. */
export function kindOf({ file, type, enum: members }: ValueSchema): string {
  if (file) return "file";
  if (type) return type === "integer" ? "number" : type;
  if (!members) return "any";
  const types = new Set(members.map((member) => typeof member));
  return types.size === 1 && !types.has("object") ? [...types].join() : "enum";
}

export const isOpenText = (alternative: ValueSchema) =>
  !alternative.enum && ["string", "any"].includes(kindOf(alternative));

/** For people: `string`, `"open"`, `object with id, name`. */
export function alternativeText({ file, type, enum: members, properties = {} }: ValueSchema): string {
  if (members) return members.map(oneLineJson).join(" or ");
  if (file) return "file";
  const names = Object.keys(properties).sort();
  return names.length > 0 ? `object with ${names.join(", ")}` : (type ?? "any value");
}

export const valueText = ({ alternatives, nullable }: Value) =>
  [...new Set(alternatives.map(alternativeText)), ...(nullable ? ["null"] : [])].join(" or ") || "no value";

export interface Field {
  path: string[];
  schemas: ValueSchema[];
}

/** Every field below this one, nearest first. A schema that stands at several paths is entered at the first. */
export function fieldsBelow(read: ValueReader, root: Field): Field[] {
  const seen = new Set<ValueSchema>();
  const fields = [root];
  for (const { path, schemas } of fields) {
    for (const leaf of read.leaves(schemas)) {
      if (seen.has(leaf) || leaf.file) continue;
      seen.add(leaf);
      for (const [key, field] of Object.entries(leaf.properties ?? {})) {
        fields.push({ path: [...path, key], schemas: [field] });
      }
      if (leaf.additional) fields.push({ path: [...path, EACH_KEY], schemas: [leaf.additional] });
    }
  }
  return fields.slice(1);
}
