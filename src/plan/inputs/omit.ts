// A PUT replaces its resource, so a field that a tool never sends may be erased.

import { didYouMean } from "../../diagnostics/suggest.js";
import { formatPath } from "../../runtime/paths.js";
import { isListOnly, throughLists } from "../../spec/schema.js";
import type { Schema, Variant } from "../../spec/types.js";
import type { ToolEntry } from "../../whitelist/schema.js";
import { joinTokens, tokenize } from "../paths.js";
import { listNames, type Reporter } from "../reporter.js";
import type { Offer } from "./offer.js";
import { choiceOf, type InputChoice } from "./offered-fields.js";
import type { RuleTree } from "./rule-tree.js";

export function checkOmit(
  method: string,
  { body }: Offer,
  tree: RuleTree,
  { omit, merge }: ToolEntry,
  report: Reporter,
): void {
  if (method !== "PUT" && omit) report.error(["omit"], `omit is for a PUT, and this operation is a ${method}.`);
  if (method !== "PUT" || omit === "all") return;
  const hidden = [
    ...new Set(body ? hiddenIn(body.schema, choiceOf(tree.get(body), body.required), [], [], Boolean(merge)) : []),
  ];
  const listed = omit ?? [];
  // Beside `merge` it can name more, and `planShapes` checks it.
  for (const [index, path] of merge ? [] : listed.entries()) {
    if (!hidden.some((name) => covers(path, name)))
      report.error(["omit", index], `${path} is not a hidden field of the body.`, didYouMean(path, hidden));
  }
  const erased = hidden.filter((name) => !listed.some((path) => covers(path, name)));
  if (erased.length === 0) return;
  const complete = [...listed.filter((path) => hidden.some((name) => covers(path, name))), ...erased];
  report.error(
    omit ? ["omit"] : [],
    `${merge ? "A merge replaces a list whole" : "A PUT replaces its resource"}, so hiding ${listNames(erased)} may erase what is there.`,
    `${merge ? "Expose" : "To change only the named fields, write merge: true. Or expose"} or bind them. If they may be left out, write omit: [${listNames(complete)}], or omit: all.`,
  );
}

/** Whether a path in `omit` names this field, or an object that holds it. */
export function covers(listed: string, hidden: string): boolean {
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
