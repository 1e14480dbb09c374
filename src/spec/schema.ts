// Questions about a schema in the normal form.
import { getOrInsert } from "../runtime/maps.js";
import type { Schema, Variant } from "./types.js";

export const ANY_VARIANT: Variant = { constraints: {}, properties: new Map(), required: [] };

export const ANY_SCHEMA: Schema = {
  node: undefined,
  variants: [ANY_VARIANT],
  description: undefined,
  default: undefined,
  example: undefined,
  enumNames: new Map(),
  readOnly: false,
  writeOnly: false,
  sensitive: false,
};

/** The variants without those that a schema admits only because it names no type. */
export const intendedVariants = ({ variants }: Schema) =>
  variants.length > 1 ? variants.filter((variant) => !variant.implied) : variants;

/** Those of several schemas, each once. */
export const variantsOf = (schemas: readonly Schema[]): Variant[] =>
  schemas.length === 1 ? intendedVariants(schemas[0] as Schema) : [...new Set(schemas.flatMap(intendedVariants))];

/** Cached, since every step of every field path asks this, mostly of the same few schemas. */
const itemVariantsCache = new WeakMap<Schema, readonly Variant[]>();

const itemVariants = (schema: Schema) => getOrInsert(itemVariantsCache, schema, findItemVariants);

function findItemVariants(schema: Schema): readonly Variant[] {
  const found = new Set(intendedVariants(schema));
  for (const { items, prefixItems = [] } of found) {
    for (const variant of (items ? [...prefixItems, items] : []).flatMap(intendedVariants)) found.add(variant);
  }
  return [...found].filter(({ type }) => type !== "array");
}

/** The variants with each list replaced by its items, since a field path steps through lists. */
export function throughLists(schemas: readonly Schema[]): readonly Variant[] {
  return schemas.length === 1 ? itemVariants(schemas[0] as Schema) : [...new Set(schemas.flatMap(itemVariants))];
}

/** The schema of a key that the variant does not declare. */
export const undeclaredIn = (variant: Variant) => (variant.type ? variant.additional : ANY_SCHEMA);

export const declares = (schemas: Schema[], key: string) =>
  throughLists(schemas).some(({ properties }) => properties.has(key));

/** A path steps into a list only where the value cannot be an object. */
export function isListOnly(schemas: Schema[]): boolean {
  const types = variantsOf(schemas).map(({ type }) => type);
  return types.includes("array") && !types.includes("object");
}

export const isBytes = ({ constraints }: Variant) => constraints.format === "binary";

/** A file, or a list of files. */
export const isFile = (schema: Schema) => throughLists([schema]).some(isBytes);

/** A schema that stands nowhere in the spec. */
export const schemaOf = (...variants: Variant[]): Schema => ({ ...ANY_SCHEMA, variants });
