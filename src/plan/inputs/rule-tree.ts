// The whitelist's names and rules, laid over the operation's inputs as a tree.

import { isListOnly } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import { namedRules } from "../../whitelist/named-rules.js";
import type { InputRules, ToolEntry } from "../../whitelist/schema.js";
import type { Keys, Reporter } from "../reporter.js";
import { findInput, type NamedInput } from "./names.js";
import { type Offer, type Slot, slotsOf } from "./offer.js";
import { ruleFaults, SUPPLIERS } from "./rule-faults.js";

export interface RuleNode {
  /** Present where the whitelist names this very input. */
  rules?: InputRules;
  /** Where it, or the first field inside it, is named. */
  keys: Keys;
  /** Its children are fields of a list's items. */
  isList: boolean;
  children: Map<string, RuleNode>;
}

export type RuleTree = Map<Slot, RuleNode>;

/** The host or another input supplies it, so it is no argument. */
export const isSupplied = (rules: InputRules | undefined) => SUPPLIERS.some((key) => rules?.[key] !== undefined);

export const isExposed = (field: { rule: RuleNode | undefined; parentIsWhole: boolean; isRequiredBySpec: boolean }) =>
  field.rule !== undefined || field.parentIsWhole || field.isRequiredBySpec;

/** Naming an object exposes all of it, unless the whitelist picks arguments among its fields. */
export function isWhole(node: RuleNode | undefined, parentIsWhole: boolean): boolean {
  const onlySupplies = (child: RuleNode): boolean =>
    child.rules ? isSupplied(child.rules) : [...child.children.values()].every(onlySupplies);
  return node
    ? (parentIsWhole || node.rules !== undefined) && [...node.children.values()].every(onlySupplies)
    : parentIsWhole;
}

/** It is in every request, whatever the model sends. */
export function isAlwaysSent(node: RuleNode | undefined): boolean {
  if (!node) return false;
  const { rules } = node;
  if (rules?.template !== undefined) return rules.required !== false;
  return isSupplied(rules) || rules?.default !== undefined || rules?.required === true || hasAlwaysSentField(node);
}

export const hasAlwaysSentField = (node: RuleNode | undefined) =>
  !!node && !node.isList && [...node.children.values()].some(isAlwaysSent);

/** The node of an input, which is made if it is new. */
export function nodeAt(tree: RuleTree, { slot, steps }: Pick<NamedInput, "slot" | "steps">, keys: Keys): RuleNode {
  const create = (schemas: Schema[]): RuleNode => ({ keys, isList: isListOnly(schemas), children: new Map() });
  let node = tree.get(slot) ?? create([slot.schema]);
  tree.set(slot, node);
  for (const { key, node: schemas } of steps) {
    const child = node.children.get(key) ?? create(schemas);
    node.children.set(key, child);
    node = child;
  }
  return node;
}

export function buildRuleTree(offer: Offer, input: ToolEntry["input"], report: Reporter): RuleTree {
  const tree: RuleTree = new Map();
  if (input === "all") {
    for (const slot of slotsOf(offer)) nodeAt(tree, { slot, steps: [] }, ["input"]).rules = {};
    return tree;
  }
  for (const { name, rules, keys: inside } of namedRules<InputRules>(input)) {
    const keys = ["input", ...inside];
    const found = findInput(offer, name, keys, report);
    if (!found) continue;
    const faults = ruleFaults(name, rules, found);
    for (const { key, message, hint } of faults) report.error(key ? [...keys, key] : keys, message, hint);
    if (faults.length > 0) continue;
    const node = nodeAt(tree, found, keys);
    if (node.rules) report.error(keys, `The input ${name} is named twice.`);
    else Object.assign(node, { rules, keys });
  }
  return tree;
}
