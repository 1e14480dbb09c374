// Rules that contradict each other, or the kind of input that they are on.

import { didYouMean } from "../../diagnostics/suggest.js";
import { EACH_ITEM } from "../../runtime/descriptor.js";
import { CONSTRAINT_KEYS, type InputRules } from "../../whitelist/schema.js";
import { specTree } from "../spec-tree.js";
import { type NamedInput, targetOf } from "./names.js";

export const SUPPLIERS = ["value", "env", "context", "sameAs", "template"] as const;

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

interface Fault {
  /** The rule at fault, unless it is the name itself. */
  key?: string;
  message: string;
  hint?: string;
}

export const ruleFaults = (name: string, rules: InputRules, input: NamedInput): Fault[] => [
  ...contradictions(name, rules),
  ...misplacements(name, rules, input),
];

function* contradictions(name: string, rules: InputRules): Generator<Fault> {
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

function* misplacements(name: string, rules: InputRules, input: NamedInput): Generator<Fault> {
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
  const needsType = last && input.isUndeclared && !rules.type && SUPPLIERS.every((key) => rules[key] === undefined);
  if (needsType && last.node.every(({ variants }) => variants.some(({ type }) => !type))) {
    const similar = didYouMean(last.key, specTree.keys(steps.at(-2)?.node ?? [slot.schema]));
    yield {
      message: `The spec does not describe ${name}, so it needs a type.`,
      hint: similar ?? "Add a rule such as type: string.",
    };
  }
}
