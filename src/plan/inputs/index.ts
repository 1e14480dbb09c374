import type { FieldPath, InputRule, Placement, TimeBound } from "../../runtime/descriptor.js";
import { uniqueBy } from "../../runtime/maps.js";
import { tryRead } from "../../spec/node.js";
import { defined, nonEmpty } from "../compact.js";
import { listNames } from "../reporter.js";
import type { ToolPlanning } from "../tool.js";
import type { ValueSchema } from "../types.js";
import { type ArgumentPath, nameArguments } from "./arguments.js";
import { applyBind, checkBoundNames } from "./bind.js";
import type { Draft, DraftPlacement, InputField, NamedVoucher } from "./draft.js";
import { exposeField } from "./expose.js";
import { checkOmit } from "./hidden.js";
import { type Offer, offerOf, slotsOf } from "./offer.js";
import { buildRuleTree, type RuleTree } from "./rule-tree.js";
import { settleCopies } from "./supplied.js";

export interface PlannedInputs {
  offer: Offer;
  rules: RuleTree;
  /** The names that the API binds in this tool. */
  boundNames: string[];
  input: ValueSchema;
  placements: Placement[];
  from: ({ arg: FieldPath } & NamedVoucher)[];
  inputRules: InputRule[];
  timeBounds: TimeBound[];
  context: Map<string, ValueSchema>;
}

export function planInputs(planning: ToolPlanning): PlannedInputs {
  const { entry, report } = planning;
  const offer = offerOf(planning, entry.contentType);
  const rules = buildRuleTree(offer, entry.input, report);
  const boundNames = applyBind(planning, offer, rules);
  const draft: Draft = {
    ...planning,
    offer,
    boundNames,
    arguments: [],
    placements: [],
    together: [],
    copies: [],
    from: [],
    timeBounds: [],
    conversions: [],
    context: new Map(),
  };
  for (const slot of slotsOf(offer)) {
    const field: InputField = {
      ...slot,
      rule: rules.get(slot),
      isRequiredBySpec: slot.required,
      parentIsWhole: false,
      parentIsSent: true,
      holder: undefined,
    };
    for (const argument of exposeField(draft, field).needs) argument.required = true;
  }
  nameArguments(draft.arguments, report);
  checkBoundNames(draft);
  settleCopies(draft);
  warnOfUnsentBody(draft);
  checkOmit(draft, rules);

  const pathOf = ({ argument, fields }: ArgumentPath) => [argument.name, ...fields];
  const input = defined<ValueSchema>({
    type: "object",
    properties: Object.fromEntries(draft.arguments.map(({ name, schema }) => [name, schema])),
    required: nonEmpty(draft.arguments.filter(({ required }) => required).map(({ name }) => name)),
    together: nonEmpty(
      draft.together.map(({ given, needs }) => ({ given: given.map(pathOf), needs: needs.map(pathOf) })),
    ),
  });
  // Each member of a union plans the fields that it shares with the others.
  const placements = uniqueBy(draft.placements.map(settled)).sort(
    (a, b) => Number("sameAs" in a) - Number("sameAs" in b),
  );
  const from = uniqueBy(draft.from.map(({ at, ...named }) => ({ arg: pathOf(at), ...named })));
  const inputRules = uniqueBy(draft.conversions.map(({ at, ...rule }) => defined({ arg: pathOf(at), ...rule })));
  const timeBounds = uniqueBy(draft.timeBounds.map(({ at, ...bound }) => ({ path: pathOf(at), ...bound })));
  return { timeBounds, inputRules, offer, rules, boundNames, input, placements, from, context: draft.context };
}

function settled(placement: DraftPlacement): Placement {
  const { to, required } = placement;
  if ("argument" in placement) return defined({ to, arg: placement.argument.name, required });
  if ("supplied" in placement) return { to, ...placement.supplied } as Placement;
  return { to, template: placement.parts.map((part) => (typeof part === "string" ? part : { arg: part.name })) };
}

/** Specs often forget to mark a body as required, and a tool that sends none then fails on every call. */
function warnOfUnsentBody({ operation: { method }, offer: { body }, placements, report }: Draft): void {
  if (!body || body.required || !/^(POST|PUT|PATCH)$/.test(method) || placements.some(({ to }) => to[0] === "body"))
    return;
  const required = tryRead(() => body.schema.variants.flatMap((variant) => variant.required)) ?? [];
  if (required.length === 0) return;
  const hint = `If the operation needs one, name ${listNames(required)} under input.`;
  report.warn([], "The spec marks the body as optional and no field of it is named, so none is sent.", hint);
}
