// `sameAs`: an input that copies another.

import { EACH_ITEM, type Target } from "../../runtime/descriptor.js";
import { startsWith } from "../../runtime/paths.js";
import type { SharedSchemas, ValueSchema } from "../types.js";
import { valueTree } from "../values/alternatives.js";
import type { Draft, DraftPlacement } from "./draft.js";
import { labelOf } from "./names.js";

/** Checks that each copy has something to copy. What a required input copies is required too. */
export function settleCopies({ copies, placements, converter, report }: Draft): void {
  for (const { source, isRequired, keys } of copies) {
    const name = labelOf(source);
    const holder = placements.findLast((placement) => holds(placement, source, converter.shared));
    if (source.includes(EACH_ITEM)) {
      report.error(keys, `${name} is a field of a list's items, so it has no one value to copy.`);
    } else if (!holder) {
      report.error(keys, `${name} is hidden or is a copy itself, so there is nothing to copy.`, "Name it under input.");
    } else if (isRequired && "argument" in holder) {
      const { argument, to } = holder;
      argument.required ||= argument.schema.default === undefined;
      if (!isAlwaysIn(argument.schema, source.slice(to.length)))
        report.error(
          keys,
          `The spec requires this input, but ${name} is optional.`,
          "Give it required: true, or a default.",
        );
    }
  }
}

function holds(placement: DraftPlacement, source: Target, shared: SharedSchemas): boolean {
  if (!startsWith(source, placement.to)) return false;
  if ("supplied" in placement) return !("sameAs" in placement.supplied);
  if ("parts" in placement) return true;
  const tree = valueTree(shared);
  const inner = source.slice(placement.to.length);
  return inner.reduce((node, key) => tree.step(node, key) ?? [], [placement.argument.schema]).length > 0;
}

function isAlwaysIn(schema: ValueSchema, [key, ...rest]: string[]): boolean {
  const field = key === undefined ? undefined : schema.properties?.[key];
  if (key === undefined || !field) return true;
  return (schema.required?.includes(key) || field.default !== undefined) && isAlwaysIn(field, rest);
}
