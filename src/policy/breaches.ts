// Judges a plan by its policies.
import type { Place } from "../diagnostics/diagnostic.js";
import type { Plan, ToolPlan } from "../plan/types.js";
import type { Breach } from "../review/findings/catalogue.js";
import { WAYS } from "../review/unnamed-outputs.js";
import { codeSpan, codeSpans } from "../review/wording.js";
import { stepsOf } from "../review/workflows.js";
import { operationText } from "../runtime/descriptor.js";
import { type FieldMatch, type FieldSide, fieldGlobs } from "./fields.js";
import type { Policy } from "./load.js";
import { type Called, effectsOf, operationGlob, operationReader } from "./operations.js";
import { type PolicyRule, REQUIREMENTS } from "./schema.js";

/** What one tool does against one demand of a rule, and under which of its keys. */
type RuleCheck = (tool: ToolPlan) => { violation: string; fix: string; key?: string | undefined } | undefined;

interface Judging {
  fieldGlob: ReturnType<typeof fieldGlobs>;
  calledBy(tool: ToolPlan): Called[];
  /** The tools that its guards read. */
  readsOf(tool: ToolPlan): ToolPlan[];
  listsAsRead(tool: ToolPlan): boolean;
}

function effectCheck(effect: string, denied: string[], { listsAsRead }: Judging): RuleCheck {
  return (tool) => {
    const effects = effectsOf(tool, listsAsRead(tool));
    if (effects.find((each) => denied.includes(each)) !== effect) return undefined;
    const violation = `calls ${codeSpan(operationText(tool.operation))}, which counts as ${effects[0]}`;
    if (listsAsRead(tool) && effect !== "read")
      return { violation, fix: "Give the tool `effect: read`, as the policy allows." };
    const isClaim = tool.reach.effect === "read" && effect !== "read";
    const fix = isClaim ? "A policy goes by the method, unless its `reads` lists the operation." : "Remove the tool.";
    return { violation, fix, key: "operation" };
  };
}

function operationCheck(glob: string, { calledBy, readsOf }: Judging): RuleCheck {
  const matches = operationGlob(glob);
  return (tool) => {
    const called = calledBy(tool).find((operation) => matches(operation, tool));
    if (!called) {
      const read = readsOf(tool).find((each) => matches(each.operation, each));
      const key = read?.name === tool.reach.target?.tool ? "target" : "validate";
      const violation = read && `calls ${codeSpan(operationText(read.operation))} for ${codeSpan(key)}`;
      return violation ? { violation, fix: "Read with another operation.", key } : undefined;
    }
    const violation = `calls ${codeSpan(operationText(called))}`;
    if (called === tool.operation) return { violation, fix: "Remove the tool.", key: "operation" };
    return { violation: `${violation} for \`merge\``, fix: "Remove `merge`.", key: "merge" };
  };
}

const FIELD_WORDS = {
  outputs: { key: "output", verb: "shows", fix: "Name the fields that the model needs in `output`, and no others." },
  inputs: { key: "input", verb: "lets the model set", fix: "Leave it out of `input`, or bind it to a value." },
};

function fieldCheck(side: FieldSide, glob: string, { fieldGlob }: Judging): RuleCheck {
  const find = fieldGlob(side, glob);
  const { key, verb, fix } = FIELD_WORDS[side];
  const listed = (matches: FieldMatch[]) => codeSpans(matches.map(({ field }) => field));
  return (tool) => {
    const matches = find(tool);
    const sure = matches.filter(({ open }) => !open);
    const named = sure.filter(({ way }) => !way);
    if (named.length > 0) return { violation: `${verb} ${listed(named)}`, fix, key };
    const way = sure[0]?.way;
    if (way) {
      const violation = `${verb} ${listed(sure.filter((match) => match.way === way))} ${WAYS[way].words}`;
      return { violation, fix: WAYS[way].fix, key: way === "cursor" ? "paginate" : key };
    }
    if (matches.length === 0) return undefined;
    const violation = `${verb} ${listed(matches)}, where the spec leaves room for ${codeSpan(glob)}`;
    return { violation, fix: `Name the fields one by one in ${codeSpan(key)}, or describe them in an overlay.`, key };
  };
}

/** Each demand of a rule, with its keys in that rule. */
function checksOf({ deny = {}, require = [] }: PolicyRule, judging: Judging): [keys: (string | number)[], RuleCheck][] {
  const each = <Item>(keys: string[], items: Item[] | undefined, check: (item: Item) => RuleCheck) =>
    (items ?? []).map((item, index): [(string | number)[], RuleCheck] => [[...keys, index], check(item)]);
  return [
    ...each(["deny", "effects"], deny.effects, (effect) => effectCheck(effect, deny.effects ?? [], judging)),
    ...each(["deny", "operations"], deny.operations, (glob) => operationCheck(glob, judging)),
    ...each(["deny", "outputs"], deny.outputs, (glob) => fieldCheck("outputs", glob, judging)),
    ...each(["deny", "inputs"], deny.inputs, (glob) => fieldCheck("inputs", glob, judging)),
    ...each(["require"], require, (guard) => (tool) => {
      const violation = `calls ${codeSpan(operationText(tool.operation))} without ${codeSpan(guard)}`;
      const wanted = guard === "approval.always" ? "approval: true" : guard;
      return REQUIREMENTS.get(guard)?.(tool.reach)
        ? undefined
        : { violation, fix: `Give the tool ${codeSpan(wanted)}.` };
    }),
  ];
}

/** An inherited tool is this agent's breach, so it is placed where the whitelist names it. */
function placeIn(tool: ToolPlan, key: string | undefined): Place {
  const [entry, exact] = [tool.placeOf(), tool.placeOf(...(key ? [key] : []))];
  return exact.file === entry.file ? exact : entry;
}

function* toolBreaches(policy: Policy, tools: ToolPlan[], judging: Judging): Iterable<Breach> {
  for (const [name, rule] of policy.rules) {
    const { operations, effects } = rule;
    const globs = operations?.map(operationGlob);
    const covered = tools.filter(
      (tool) =>
        (!globs || judging.calledBy(tool).some((called) => globs.some((matches) => matches(called, tool)))) &&
        (!effects || effectsOf(tool, policy.listsAsRead(tool)).some((effect) => effects.includes(effect))),
    );
    const reason = rule.description ? ` The policy says: ${codeSpan(rule.description)}` : "";
    for (const [keys, check] of checksOf(rule, judging)) {
      for (const tool of covered) {
        const found = check(tool);
        if (!found) continue;
        const { line, column } = policy.placeOf("rules", name, ...keys);
        const source = `the rule ${codeSpan(name)} at ${codeSpan(`${policy.name}:${line}:${column}`)}`;
        const message = `${codeSpan(tool.name)} ${found.violation}, against ${source}.`;
        yield { tool: tool.name, subject: name, message, fix: found.fix + reason, place: placeIn(tool, found.key) };
      }
    }
  }
}

/** Internal tools are judged like any other, which also judges every workflow: it reaches only what they do. */
export function breachesOf(plan: Plan, policies: Policy[]): Breach[] {
  const tools = new Map(plan.tools.map((tool) => [tool.name, tool]));
  const reaches = new Map(plan.tools.map(({ name, reach }) => [name, reach]));
  const readsOf = ({ reach }: ToolPlan) => stepsOf(reach, reaches).flatMap(([name]) => tools.get(name) ?? []);
  const shared = { fieldGlob: fieldGlobs(plan.schemas), calledBy: operationReader(plan), readsOf };
  return policies.flatMap((policy) => [
    ...toolBreaches(policy, plan.tools, { ...shared, listsAsRead: policy.listsAsRead }),
  ]);
}
