import { throughLists, undeclaredIn } from "../spec/schema.js";
import type { Schema } from "../spec/types.js";
import { nonEmpty } from "./compact.js";
import type { Tree } from "./paths.js";

/** The spec's fields, through lists and unions. Free-form maps have every key. */
export const specTree: Tree<Schema[]> = {
  step(schemas, key) {
    const variants = throughLists(schemas);
    return (
      nonEmpty(variants.flatMap(({ properties }) => properties.get(key) ?? [])) ??
      nonEmpty(variants.flatMap((variant) => undeclaredIn(variant) ?? []))
    );
  },
  keys: (schemas) => new Set(throughLists(schemas).flatMap(({ properties }) => [...properties.keys()])),
};
