import { throughLists, undeclaredIn } from "../spec/schema.js";
import type { Schema, Variant } from "../spec/types.js";
import { nonEmpty } from "./compact.js";
import { memoisedByObject } from "./memoised.js";
import type { Tree } from "./paths.js";

/** The schemas of a key: those that declare it, or else those of any further key. */
export function fieldSchemas(variants: readonly Variant[], key: string): Schema[] | undefined {
  const declared = variants.map(({ properties }) => properties.get(key)).filter((field) => field !== undefined);
  return nonEmpty(declared) ?? nonEmpty(variants.map(undeclaredIn).filter((field) => field !== undefined));
}

/** The fields that are declared beside a map's keys. A name that is only `required` is one of those keys. */
export const fieldsBesideKeys = (schemas: Schema[]) => [
  ...new Set(
    throughLists(schemas).flatMap(({ properties, additional }) =>
      [...properties].filter(([, field]) => field !== additional).map(([key]) => key),
    ),
  ),
];

const keysOf = memoisedByObject(
  (variants: readonly Variant[]) => new Set(variants.flatMap(({ properties }) => [...properties.keys()])),
);

/** The spec's fields, through lists and unions. Free-form maps have every key. */
export const specTree: Tree<Schema[]> = {
  step(schemas, key) {
    return fieldSchemas(throughLists(schemas), key);
  },
  keys: (schemas) => keysOf(throughLists(schemas)),
};
