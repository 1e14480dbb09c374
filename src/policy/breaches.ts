// Judges a plan by its policies.
import type { Place } from "../diagnostics/diagnostic.js";
import type { Plan, ToolPlan } from "../plan/types.js";
import type { Breach } from "../review/findings/catalogue.js";
import { type FieldMatch, type FieldSide, fieldGlob } from "../review/matching/fields.js";
import { operationGlob } from "../review/matching/operations.js";
import { ownCall, type ReachReader, reachReader } from "../review/matching/reached.js";
import { WAYS } from "../review/unnamed-outputs.js";
import { codeSpan, codeSpans } from "../review/wording.js";
import { stepsOf } from "../review/workflows.js";
import { type Effect, operationText } from "../runtime/descriptor.js";
import type { Policy } from "./load.js";
import { fixFor, type Requirement, requirementsIn, requirementText } from "./requirements.js";
import type { PolicyRule } from "./schema.js";

/** What one tool does against one demand of a rule, and under which of its keys. */
type RuleCheck = (tool: ToolPlan) => { violation: string; fix: string; key?: string | undefined } | undefined;

interface Judging {
  reader: ReachReader;
  /** The tools that its guards read. */
  readsOf(tool: ToolPlan): ToolPlan[];
  listsAsRead(tool: ToolPlan): boolean;
}

/** The graver of what the method says and what the tool claims. Only an operation in `reads` is taken at its word. */
function effectsOf({ operation: { method }, reach: { effect } }: ToolPlan, isListedRead: boolean): Effect[] {
  if (effect === "read" && (isListedRead || /^(GET|HEAD|QUERY)$/.test(method))) return ["read"];
  return effect === "destructive" || method === "DELETE" ? ["destructive", "write"] : ["write"];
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

function operationCheck(glob: string, { reader, readsOf }: Judging): RuleCheck {
  const matches = operationGlob(glob);
  return (tool) => {
    const calls = reader.calls(tool);
    const called = calls.find(matches);
    if (!called) {
      const read = readsOf(tool).find((each) => matches(ownCall(each)));
      const key = read?.name === tool.reach.target?.tool ? "target" : "validate";
      const violation = read && `calls ${codeSpan(operationText(read.operation))} for ${codeSpan(key)}`;
      return violation ? { violation, fix: "Read with another operation.", key } : undefined;
    }
    const violation = `calls ${codeSpan(operationText(called))}`;
    if (called === calls[0]) return { violation, fix: "Remove the tool.", key: "operation" };
    return { violation: `${violation} for \`merge\``, fix: "Remove `merge`.", key: "merge" };
  };
}

const FIELD_WORDS = {
  outputs: { key: "output", verb: "shows", fix: "Name the fields that the model needs in `output`, and no others." },
  inputs: { key: "input", verb: "lets the model set", fix: "Leave it out of `input`, or bind it to a value." },
};

function fieldCheck(side: FieldSide, glob: string, { reader }: Judging): RuleCheck {
  const find = fieldGlob(glob, reader.read);
  const { key, verb, fix } = FIELD_WORDS[side];
  const listed = (matches: FieldMatch[]) => codeSpans(matches.map(({ field }) => field));
  return (tool) => {
    const matches = find(reader.fields(tool, side));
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

function guardCheck(requirement: Requirement, { reader }: Judging): RuleCheck {
  const isBare = requirement.input === undefined && requirement.max === undefined;
  const wanted = isBare ? codeSpan(requirement.guard) : requirementText(requirement);
  return (tool) => {
    const fix = fixFor(tool, requirement, reader);
    return fix ? { violation: `calls ${codeSpan(operationText(tool.operation))} without ${wanted}`, fix } : undefined;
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
    ...require.flatMap((item, index) =>
      requirementsIn(item).map((one): [(string | number)[], RuleCheck] => [
        ["require", index],
        guardCheck(one, judging),
      ]),
    ),
  ];
}

/** An inherited tool is this agent's breach, so it is placed where the whitelist names it. */
function placeIn(tool: ToolPlan, key: string | undefined): Place {
  const [entry, exact] = [tool.placeOf(), tool.placeOf(...(key ? [key] : []))];
  return exact.file === entry.file ? exact : entry;
}

/** Those that a rule's `operations` and `effects` select. */
export function toolsUnder(
  { operations, effects }: PolicyRule,
  policy: Policy,
  tools: ToolPlan[],
  reader: ReachReader,
) {
  const globs = operations?.map(operationGlob);
  return tools.filter(
    (tool) =>
      (!globs || globs.some((matches) => reader.calls(tool).some(matches))) &&
      (!effects || effectsOf(tool, policy.listsAsRead(tool)).some((effect) => effects.includes(effect))),
  );
}

function* toolBreaches(policy: Policy, tools: ToolPlan[], judging: Judging): Iterable<Breach> {
  for (const [name, rule] of policy.rules) {
    const covered = toolsUnder(rule, policy, tools, judging.reader);
    const reason = rule.description ? ` The policy says: ${codeSpan(rule.description)}` : "";
    for (const [keys, check] of checksOf(rule, judging)) {
      for (const tool of covered) {
        const found = check(tool);
        if (!found) continue;
        const { line, column } = policy.placeOf("rules", name, ...keys);
        const source = `the rule ${codeSpan(name)} at ${codeSpan(`${policy.name}:${line}:${column}`)}`;
        const message = `${codeSpan(tool.name)} ${found.violation}, against ${source}.`;
        yield {
          tool: tool.name,
          policy: policy.name,
          subject: name,
          message,
          fix: found.fix + reason,
          place: placeIn(tool, found.key),
        };
      }
    }
  }
}

/** Internal tools are judged like any other, which also judges every workflow: it reaches only what they do. */
export function breachesOf(plan: Plan, policies: Policy[]): Breach[] {
  const tools = new Map(plan.tools.map((tool) => [tool.name, tool]));
  const reaches = new Map(plan.tools.map(({ name, reach }) => [name, reach]));
  const readsOf = ({ reach }: ToolPlan) => stepsOf(reach, reaches).flatMap(([name]) => tools.get(name) ?? []);
  const shared = { reader: reachReader(plan), readsOf };
  return policies.flatMap((policy) => [
    ...toolBreaches(policy, plan.tools, { ...shared, listsAsRead: policy.listsAsRead }),
  ]);
}
