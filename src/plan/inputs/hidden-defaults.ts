// The API fills in what a tool never sends, so a change of such a default changes what the tool does.

import type { Json, Target } from "../../runtime/descriptor.js";
import { formatPath, startsWith } from "../../runtime/paths.js";
import { tryRead } from "../../spec/node.js";
import { intendedVariants } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import { nonEmpty } from "../compact.js";
import type { Reach } from "../types.js";
import type { PlannedInputs } from "./index.js";
import { slotsOf } from "./offer.js";
import { isSupplied, isWhole, type RuleNode } from "./rule-tree.js";

const MAX_DEPTH = 3;

/** `moving` are the inputs that paging sends. */
export function hiddenDefaults(
  { offer, placements, rules }: PlannedInputs,
  moving: { to: Target }[],
): Reach["hiddenDefaults"] {
  const sent = [...placements, ...moving].map(({ to }) => to);
  const chosen = placements.filter((placement) => "arg" in placement).map(({ to }) => to);
  const found = new Map<string, { to: Target; value: Json }>();

  function visit(to: Target, schema: Schema, rule: RuleNode | undefined, isInWhole: boolean): void {
    if (schema.readOnly || isSupplied(rule?.rules)) return;
    const isSet = sent.some((target) => startsWith(target, to)) || rule !== undefined || isInWhole;
    if (!isSet && schema.default !== undefined) found.set(formatPath(to), { to, value: schema.default });
    // The fields of an object that is not sent at all take no defaults, unless they are parameters of their own.
    const isWholly = isWhole(rule, isInWhole);
    if (to.length > MAX_DEPTH || (to[0] === "body" && to.length > 1 && !isSet) || (isWholly && !rule?.children.size))
      return;
    for (const { properties, required } of intendedVariants(schema)) {
      for (const [key, field] of properties) {
        const isArgument = required.includes(key) && chosen.some((target) => startsWith(to, target));
        if (!isArgument) visit([...to, key], field, rule?.children.get(key), isWholly);
      }
    }
  }
  for (const slot of slotsOf(offer)) tryRead(() => visit(slot.target, slot.schema, rules.get(slot), false));
  return nonEmpty([...found].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, each]) => each));
}
