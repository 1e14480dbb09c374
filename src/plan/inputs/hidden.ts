// Which inputs a whitelist leaves hidden, and what the API then does: it may erase them, or fill in its defaults.

import { didYouMean } from "../../diagnostics/suggest.js";
import type { Json, Target } from "../../runtime/descriptor.js";
import { formatPath, startsWith } from "../../runtime/paths.js";
import { tryRead } from "../../spec/node.js";
import { intendedVariants, isListOnly, throughLists } from "../../spec/schema.js";
import type { Schema, Variant } from "../../spec/types.js";
import { nonEmpty } from "../compact.js";
import { type FieldVisit, fieldTree } from "../field-tree.js";
import { joinTokens, tokenize } from "../paths.js";
import { listNames } from "../reporter.js";
import type { Reach, SpecField, ToolPlan } from "../types.js";
import type { Draft } from "./draft.js";
import type { PlannedInputs } from "./index.js";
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

/** Every input that the spec offers, and what the whitelist made of it. */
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

/** A PUT replaces its resource, so a field that a tool never sends may be erased. */
export function checkOmit({ operation: { method }, offer: { body }, entry, report }: Draft, tree: RuleTree): void {
  const { omit, merge } = entry;
  if (method !== "PUT" && omit) report.error(["omit"], `omit is for a PUT, and this operation is a ${method}.`);
  if (method !== "PUT" || omit === "all") return;
  const hidden = [
    ...new Set(body ? hiddenIn(body.schema, choiceOf(tree.get(body), body.required), [], [], Boolean(merge)) : []),
  ];
  const listed = omit ?? [];
  // Beside `merge` it can name more, and `planShapes` checks it.
  for (const [index, path] of merge ? [] : listed.entries()) {
    if (!hidden.some((name) => omitCovers(path, name)))
      report.error(["omit", index], `${path} is not a hidden field of the body.`, didYouMean(path, hidden));
  }
  const erased = hidden.filter((name) => !listed.some((path) => omitCovers(path, name)));
  if (erased.length === 0) return;
  const complete = [...listed.filter((path) => hidden.some((name) => omitCovers(path, name))), ...erased];
  report.error(
    omit ? ["omit"] : [],
    `${merge ? "A merge replaces a list whole" : "A PUT replaces its resource"}, so hiding ${listNames(erased)} may erase what is there.`,
    `${merge ? "Expose" : "To change only the named fields, write merge: true. Or expose"} or bind them. If they may be left out, write omit: [${listNames(complete)}], or omit: all.`,
  );
}

/** Whether a path in `omit` names this field, or an object that holds it. */
export function omitCovers(listed: string, hidden: string): boolean {
  const [start, path] = [listed, hidden].map((text) => `${joinTokens(tokenize(text))}.`) as [string, string];
  return path.startsWith(start) || `body.${path}`.startsWith(start);
}

/** Whether the model can set only a part of this value. */
export function hidesFields(schemas: Schema[], parent: InputChoice): boolean {
  if (parent.state !== "exposed" || parent.isAll) return parent.state === "hidden";
  return throughLists(schemas).some(({ type, properties, required, additional }) => {
    if (!parent.rule) return type === "object";
    const hides = ([name, field]: [string, Schema]) =>
      !field.readOnly &&
      hidesFields([field], choiceOf(parent.rule?.children.get(name), required.includes(name), parent));
    return !type || additional !== undefined || [...properties].some(hides);
  });
}

/** The writable fields that are never sent. `labels.*` stands for the other keys of a map. */
function hiddenIn(schema: Schema, parent: InputChoice, around: Variant[], path: string[], isMerged: boolean): string[] {
  if (parent.state === "bound" || (parent.isAll && !parent.rule?.children.size)) return [];
  // A merge keeps what is hidden, but in the items of a list that it replaces.
  const isKept = isMerged && !isListOnly([schema]);
  const variants = throughLists([schema]).filter((variant) => parent.rule || !around.includes(variant));
  return variants.flatMap((variant) => {
    const isMap = variant.additional && variant.properties.size === 0;
    if (isMap && !parent.isAll) return isKept ? [] : [`${formatPath(path) || "body"}.*`];
    return [...variant.properties].flatMap(([name, field]) => {
      if (field.readOnly) return [];
      const choice = choiceOf(parent.rule?.children.get(name), variant.required.includes(name), parent);
      const inner = [...path, name];
      if (choice.state === "hidden") return isKept ? [] : [formatPath(inner)];
      return hiddenIn(field, choice, [...around, variant], inner, isKept);
    });
  });
}

const MAX_DEPTH = 3;

/**
 * The API fills in what a tool never sends, so a change of such a default changes what the tool does. `moving` are the
 * inputs that paging sends.
 */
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
