// An API's `bind`: a scope that holds in every tool, and never lapses silently.
import { didYouMean } from "../../diagnostics/suggest.js";
import { intendedVariants } from "../../spec/schema.js";
import { namedRules } from "../../whitelist/named-rules.js";
import type { Reporter } from "../reporter.js";
import { originOf } from "../scope.js";
import { specTree } from "../spec-tree.js";
import type { ToolPlanning } from "../tool.js";
import type { SharedSchemas } from "../types.js";
import { schemasWithin } from "../values/alternatives.js";
import type { Draft, DraftPlacement } from "./draft.js";
import { labelOf, type NamedInput } from "./names.js";
import { isNamed, type Offer, sameName } from "./offer.js";
import { nodeAt, type RuleTree } from "./rule-tree.js";

/** Lays the API's sources over a tool's own rules, and returns the names that it binds here. */
export function applyBind({ settings: { bind }, entry, report }: ToolPlanning, offer: Offer, tree: RuleTree): string[] {
  const { unbound = [], input, where } = entry;
  const names = Object.keys(bind ?? {});
  for (const [index, name] of unbound.entries()) {
    if (!names.includes(name))
      report.error(["unbound", index], `The API's bind has no ${name}.`, didYouMean(name, names));
  }
  const bound = names.filter((name) => !unbound.includes(name));
  const taken = [...namedRules(input).map(({ rules }) => rules), ...Object.values(where ?? {})].map(originOf);
  for (const name of bound) {
    const inputs = inputsNamed(offer, name);
    // A target may hold the scope. `checkBoundWrite` judges that, once its read is planned.
    if (inputs.length === 0 && !taken.includes(originOf(bind?.[name])) && !entry.target)
      reportAbsent(offer, name, report);
    for (const input of inputs) {
      const node = nodeAt(tree, input, []);
      if (node.children.size > 0 || Object.keys(node.rules ?? {}).length > 0) {
        const hint = `To set it here instead, write unbound: [${name}].`;
        report.error(node.keys, `The API binds ${name}, so this tool cannot give it rules.`, hint);
      }
      Object.assign(node, { rules: bind?.[name], children: new Map() });
    }
  }
  return bound;
}

function inputsNamed({ parameters, body }: Offer, name: string): Pick<NamedInput, "slot" | "steps">[] {
  const inParameters = parameters.filter((slot) => isNamed(slot, name)).map((slot) => ({ slot, steps: [] }));
  const fields = body ? intendedVariants(body.schema).flatMap(({ properties }) => properties.get(name) ?? []) : [];
  const isWritable = fields.some((field) => !field.readOnly);
  return body && isWritable ? [...inParameters, { slot: body, steps: [{ key: name, node: fields }] }] : inParameters;
}

function reportAbsent({ parameters, body }: Offer, name: string, report: Reporter): void {
  const similar = didYouMean(name, [
    ...parameters.map((slot) => slot.name),
    ...specTree.keys(body ? [body.schema] : []),
  ]);
  report.error(
    [],
    `The API binds ${name}, but this tool's operation has no such parameter or top-level body field.`,
    `${similar ? `${similar} ` : ""}Give the same source to another input, to a read's where, or to the read of a write's target. If it needs no such scope, write unbound: [${name}].`,
  );
}

/** A bound name must not be the model's to set anywhere. Many servers ignore its case. */
export function checkBoundNames({ boundNames, placements, shared, report }: Draft): void {
  for (const name of boundNames) {
    for (const placement of placements) {
      const found = namesSetBy(placement, shared).find((other) => sameName(other, name));
      if (found === undefined) continue;
      const what = found === name ? "a deeper field of that name" : `${found}, which differs only in case`;
      report.error(
        ["input"],
        `The API binds ${name}, but this tool lets the model set ${what}, in ${labelOf(placement.to)}.`,
        `Bind that field under input, or leave it unnamed. If it means something else, write unbound: [${name}].`,
      );
    }
  }
}

function namesSetBy(placement: DraftPlacement, shared: SharedSchemas): string[] {
  if ("supplied" in placement) return [];
  const inside = "argument" in placement ? [...schemasWithin(placement.argument.schema, shared)] : [];
  const names = [...placement.to.slice(1), ...inside.flatMap(({ properties = {} }) => Object.keys(properties))];
  // `filter[tenant]` and `filter.tenant` spell a deeper field too. In `tenant.kind`, the field is `kind`.
  return names.flatMap((name) => [name, ...name.split(/[[\].]/).slice(1)]);
}
