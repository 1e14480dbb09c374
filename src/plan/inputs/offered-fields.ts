// Every input that the spec offers, and what the whitelist made of it.

import { type FieldVisit, fieldTree } from "../field-tree.js";
import type { SpecField, ToolPlan } from "../types.js";
import { type Offer, slotsOf } from "./offer.js";
import { isExposed, isSupplied, isWhole, type RuleNode, type RuleTree } from "./rule-tree.js";

export interface InputChoice {
  state: SpecField["state"];
  rule: RuleNode | undefined;
  isAll: boolean;
}

export function choiceOf(rule: RuleNode | undefined, isRequiredBySpec: boolean, parent?: InputChoice): InputChoice {
  if (parent && parent.state !== "exposed") return { state: parent.state, rule: undefined, isAll: false };
  const parentIsWhole = parent?.isAll ?? false;
  const isAll = isWhole(rule, parentIsWhole);
  if (isSupplied(rule?.rules)) return { state: "bound", rule, isAll };
  return { state: isExposed({ rule, parentIsWhole, isRequiredBySpec }) ? "exposed" : "hidden", rule, isAll };
}

const inputVisit: FieldVisit<InputChoice> = {
  stateOf: ({ state }) => state,
  namedIn: ({ rule }) => rule?.children.keys() ?? [],
  enter: (parent, name, schemas, isRequired) =>
    schemas.every((schema) => schema.readOnly)
      ? undefined
      : choiceOf(parent.rule?.children.get(name), isRequired, parent),
};

export function offeredFields(offer: Offer, tree: RuleTree): ReturnType<ToolPlan["inputFields"]> {
  return slotsOf(offer).flatMap((slot) => {
    const field = fieldTree(
      slot.name,
      [slot.schema],
      choiceOf(tree.get(slot), slot.required),
      inputVisit,
      slot.description,
    );
    const isObjectBody = slot === offer.body && field.type.startsWith("object") && field.fields;
    return (isObjectBody ? (field.fields ?? []) : [field]).map((part) => ({ ...part, in: slot.location }));
  });
}
