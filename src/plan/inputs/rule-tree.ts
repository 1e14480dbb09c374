// The whitelist's names and rules, laid over the operation's inputs as a tree.

import { didYouMean } from "../../diagnostics/suggest.js";
import { EACH_ITEM } from "../../runtime/descriptor.js";
import { getOrInsert } from "../../runtime/maps.js";
import { isListOnly } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import { namedRules } from "../../whitelist/named-rules.js";
import { CONSTRAINT_KEYS, type InputRules, type ToolEntry } from "../../whitelist/schema.js";
import type { Keys, Reporter } from "../reporter.js";
import { specTree } from "../spec-tree.js";
import { findInput, type NamedInput, targetOf } from "./names.js";
import { type Offer, type Slot, slotsOf } from "./offer.js";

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

const SUPPLIERS = ["value", "env", "context", "sameAs", "template"] as const;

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
  let node = getOrInsert(tree, slot, () => create([slot.schema]));
  for (const { key, node: schemas } of steps) node = getOrInsert(node.children, key, () => create(schemas));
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
    const faults = [...contradictions(name, rules), ...misplacements(name, rules, found)];
    for (const { key, message, hint } of faults) report.error(key ? [...keys, key] : keys, message, hint);
    if (faults.length > 0) continue;
    const node = nodeAt(tree, found, keys);
    if (node.rules) report.error(keys, `The input ${name} is named twice.`);
    else Object.assign(node, { rules, keys });
  }
  return tree;
}

const ARGUMENT_RULES = [
  "as",
  "description",
  "default",
  "from",
  "linksFrom",
  "labels",
  "convert",
  "required",
  ...CONSTRAINT_KEYS,
] as const;

/** A rule that contradicts another, or the kind of input that it is on. */
interface RuleFault {
  /** The rule at fault, unless it is the name itself. */
  key?: string;
  message: string;
  hint?: string;
}

function* contradictions(name: string, rules: InputRules): Generator<RuleFault> {
  const given = (key: keyof InputRules) => rules[key] !== undefined;
  const [supplier, second] = SUPPLIERS.filter(given);
  if (second)
    yield { key: second, message: `${name} has both ${supplier} and ${second}, but can only have one value.` };

  const suitsSupplier = (key: string) =>
    key === "type" || (key === "required" && supplier === "template") || (key === "default" && supplier === "env");
  const needless = supplier && ARGUMENT_RULES.find((key) => given(key) && !suitsSupplier(key));
  if (needless)
    yield { key: needless, message: `${name} gets its value from ${supplier}, so ${needless} cannot apply to it.` };
  const hasSource = given("value") || given("env") || given("context");
  if (given("prefix") && !hasSource)
    yield { key: "prefix", message: `${name} has a prefix, but no value, env or context.` };
  if (given("secret") && !hasSource)
    yield { key: "secret", message: `${name} has no value, env or context to keep secret.` };
  if (given("args") && !given("template")) yield { key: "args", message: `${name} has args, but no template.` };
  if (rules.required && given("default"))
    yield { key: "default", message: `${name} is required, so its default would never be used.` };
}

function* misplacements(name: string, rules: InputRules, input: NamedInput): Generator<RuleFault> {
  const { slot, steps } = input;
  if (rules.slashes !== undefined && slot.location !== "path")
    yield { key: "slashes", message: `${name} is not in the path, so slashes cannot apply to it.` };
  if (rules.as !== undefined && targetOf(input).includes(EACH_ITEM))
    yield { key: "as", message: `${name} is a field of a list's items, so it cannot become a flat argument.` };
  if (steps.some(({ node }) => node.every((schema) => schema.readOnly)))
    yield { message: `${name} is readOnly in the spec, so it cannot be sent.` };
  if (steps.some(({ key }) => key === EACH_ITEM || key === "*"))
    yield { message: `${name} is not the name of an input.`, hint: "To expose a whole object, name the object." };

  const last = steps.at(-1);
  const needsType = last && input.isUndeclared && !rules.type && !isSupplied(rules);
  if (needsType && last.node.every(({ variants }) => variants.some(({ type }) => !type))) {
    const similar = didYouMean(last.key, specTree.keys(steps.at(-2)?.node ?? [slot.schema]));
    yield {
      message: `The spec does not describe ${name}, so it needs a type.`,
      hint: similar ?? "Add a rule such as type: string.",
    };
  }
}
