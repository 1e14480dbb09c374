// A schema as a tree of fields, for people to read.

import { SpecError } from "../spec/node.js";
import { throughLists, variantsOf } from "../spec/schema.js";
import type { Schema, Variant } from "../spec/types.js";
import { defined, nonEmpty } from "./compact.js";
import { inputDescription } from "./descriptions.js";
import { memoisedByObject } from "./memoised.js";
import { specTree } from "./spec-tree.js";
import type { SpecField } from "./types.js";

/** Follows a tool's choices down the tree. `Choice` is whatever it needs to know at a field. */
export interface FieldVisit<Choice> {
  stateOf(choice: Choice): SpecField["state"];
  /** The keys that the whitelist names here, which the spec may not. */
  namedIn(choice: Choice): Iterable<string>;
  enter(parent: Choice, name: string, schemas: Schema[], isRequired: boolean): Choice | undefined;
  /** Such a field is listed, and its schema is not read. */
  isOnlyNamed?(choice: Choice): boolean;
}

/** Past this many fields, only those that the whitelist names are opened. */
const FIELD_BUDGET = 400;

function typeLabel(schemas: Schema[], depth = 0): string {
  const [only, other] = variantsOf(schemas);
  if (only && !other && !only.items) return only.type ?? "any";
  const labels = variantsOf(schemas).map(({ type = "any", items }) =>
    items && depth < 3 ? `list of ${typeLabel([items], depth + 1)}` : type,
  );
  return [...new Set(labels)].sort((a, b) => Number(a === "null") - Number(b === "null")).join(" or ") || "nothing";
}

/** A field's words and marks, which are the same in every tool that reaches it. */
const traitsOf = memoisedByObject((schema: Schema) => ({
  description: inputDescription(schema.description),
  sensitive: schema.sensitive,
}));

export function fieldTree<Choice>(
  name: string,
  schemas: Schema[],
  choice: Choice,
  visit: FieldVisit<Choice>,
  description?: string,
): SpecField {
  const describe = (key: string, parts: Schema[], state: Choice, text?: string): SpecField =>
    defined({
      name: key,
      type: "unreadable",
      description: inputDescription(text) ?? (parts[0] && traitsOf(parts[0]).description),
      sensitive: parts.some((schema) => traitsOf(schema).sensitive) || undefined,
      state: visit.stateOf(state),
    });
  const root = describe(name, schemas, choice, description);
  // Level by level, so that the budget goes to the fields nearest the top.
  const queue = [{ field: root, schemas, choice, around: [] as Variant[] }];
  for (const { field, schemas: parts, choice: parent, around } of queue) {
    try {
      field.type = typeLabel(parts);
      const variants = throughLists(parts);
      const strings = variants.filter(({ type = "string" }) => type === "string").map(({ constraints }) => constraints);
      const format = strings.find((each) => each.format)?.format;
      if (format) field.format = format;
      if (strings.some((each) => !each.enum && !each.patterns?.length && !each.format)) field.freeText = true;
      const named = [...visit.namedIn(parent)];
      if (named.length === 0 && variants.every(({ properties }) => properties.size === 0)) continue;
      const within = [...around, ...variants];
      const keys = new Set([...specTree.keys(parts), ...named]);
      if (
        named.length === 0 &&
        (queue.length > FIELD_BUDGET ||
          variants.some((variant) => variant.properties.size > 0 && around.includes(variant)))
      ) {
        field.more = true;
        continue;
      }
      const fields = [...keys].flatMap((key) => {
        const children = specTree.step(parts, key) ?? [];
        const child = visit.enter(
          parent,
          key,
          children,
          variants.some(({ required }) => required.includes(key)),
        );
        if (child === undefined) return [];
        if (visit.isOnlyNamed?.(child)) return [{ name: key, type: "unread", state: visit.stateOf(child) }];
        const described = describe(key, children, child);
        queue.push({ field: described, schemas: children, choice: child, around: within });
        return [described];
      });
      if (nonEmpty(fields)) field.fields = fields;
    } catch (error) {
      // A field that no tool reaches may be broken.
      if (!(error instanceof SpecError)) throw error;
    }
  }
  return root;
}
