// What each part of a rule matches in one agent's specs and tools. Reviews list it, and the diff goes by it.

import type { Plan, ToolPlan } from "../plan/types.js";
import type { Breach } from "../review/findings/catalogue.js";
import { type FieldSide, fieldGlob, fieldSteps } from "../review/matching/fields.js";
import { type Called, methodAndRoute, operationGlob } from "../review/matching/operations.js";
import { reachReader } from "../review/matching/reached.js";
import type { RuleReview, RuleTerm } from "../review/policy-rules.js";
import { codeSpan, suggestion } from "../review/wording.js";
import { operationText } from "../runtime/descriptor.js";
import { toolsUnder } from "./breaches.js";
import type { Policy } from "./load.js";
import { requirementsIn, requirementText } from "./requirements.js";
import type { PolicyRule } from "./schema.js";

export type Matcher = ReturnType<typeof matcherFor>;

export function matcherFor(plan: Plan) {
  const reader = reachReader(plan);
  let listed: Called[] | undefined;
  const everyOperation = () => {
    listed ??= reader.operations();
    return listed;
  };
  const fieldsOf = (tool: ToolPlan, side: FieldSide) => [...reader.fields(tool, side), ...reader.declared(tool, side)];
  return {
    plan,
    everyOperation,
    toolsUnder: (rule: PolicyRule, policy: Policy) => toolsUnder(rule, policy, plan.tools, reader),
    /** Of the specs, whether or not a tool calls them. */
    operations: (glob: string) => [...new Set(everyOperation().filter(operationGlob(glob)).map(operationText))],
    /** Of these tools' operations, whether or not the tools use them. */
    fields(side: FieldSide, glob: string, tools: ToolPlan[]) {
      const find = fieldGlob(glob, reader.read);
      return [...new Set(tools.flatMap((tool) => find(fieldsOf(tool, side)).map(({ field }) => field)))];
    },
    fieldNames: (side: FieldSide, tools: ToolPlan[]) =>
      new Set(tools.flatMap((tool) => fieldsOf(tool, side).flatMap(({ keys }) => keys))),
  };
}

/** What an operation glob that matches nothing may have been meant to say. */
export function operationHint(glob: string, matchers: Matcher[]): string | undefined {
  const tool = matchers.flatMap(({ plan }) => plan.tools).find(({ name }) => name === glob);
  if (tool)
    return `That is a tool's name, which a whitelist can change. Write ${codeSpan(operationText(tool.operation))}.`;
  const operations = matchers.flatMap(({ everyOperation }) => everyOperation());
  const { method, route } = methodAndRoute(glob);
  if (route === undefined) return suggestion(glob, new Set(operations.flatMap(({ id }) => id ?? [])));

  // As routers and API docs write a variable.
  const path = route.replace(/(?<=\/)(?::|\$|<)(\w+)>?(?=\/|$)/g, "{$1}");
  const named = (each: Pick<Called, "method" | "path">) => (method === "*" ? each.path : operationText(each));
  const respelt = named({ method, path });
  if (operations.some(operationGlob(respelt))) return `Did you mean ${codeSpan(respelt)}?`;
  const ofMethod = operations.filter(operationGlob(`${method} /**`));
  return suggestion(respelt, new Set(ofMethod.map(named))) ?? suggestion(respelt, new Set(operations.map(named)));
}

function fieldHint(glob: string, names: Set<string>): string | undefined {
  const unknown = fieldSteps(glob).findLast((step) => !step.includes("*") && !names.has(step));
  return unknown && suggestion(unknown, names);
}

function termsOf({ operations, deny = {}, require = [] }: PolicyRule, tools: ToolPlan[], matcher: Matcher): RuleTerm[] {
  const term = (text: string, matches: string[], hintOf: () => string | undefined): RuleTerm => {
    const hint = matches.length === 0 ? hintOf() : undefined;
    return { text, matches, ...(hint && { hint }) };
  };
  const ofOperations = (verb: string, globs: string[] = []) =>
    globs.map((glob) =>
      term(`${verb} ${codeSpan(glob)}`, matcher.operations(glob), () => operationHint(glob, [matcher])),
    );
  const ofFields = (side: FieldSide, noun: string) =>
    (deny[side] ?? []).map((glob) =>
      term(`denies the ${noun} ${codeSpan(glob)}`, matcher.fields(side, glob, tools), () =>
        fieldHint(glob, matcher.fieldNames(side, tools)),
      ),
    );
  return [
    ...ofOperations("holds on", operations),
    ...(deny.effects ?? []).map((effect) => ({ text: `denies the effect ${codeSpan(effect)}` })),
    ...ofOperations("denies the operation", deny.operations),
    ...ofFields("outputs", "output"),
    ...ofFields("inputs", "input"),
    ...require.flatMap(requirementsIn).map((each) => ({ text: `requires ${requirementText(each)}` })),
  ];
}

/** Every rule of the policies over an agent, even one whose `for` leaves it out. */
export function ruleReviews(plan: Plan, policies: Policy[], breaches: Breach[]): RuleReview[] {
  const matcher = matcherFor(plan);
  return policies.flatMap((policy) =>
    policy.allRules.map(([name, rule]): RuleReview => {
      const applies = policy.rules.some(([covering]) => covering === name);
      const tools = applies ? matcher.toolsUnder(rule, policy) : [];
      const own = breaches.filter((breach) => breach.policy === policy.name && breach.subject === name);
      const effects = rule.effects?.map(codeSpan).join(" or ");
      const scope = effects ? [{ text: `holds where the effect is ${effects}` }] : [];
      return {
        name,
        policy: policy.name,
        line: policy.placeOf("rules", name).line,
        ...(rule.description && { description: rule.description }),
        applies,
        tools: tools.map((tool) => tool.name),
        brokenBy: [...new Set(own.map(({ tool }) => tool))],
        terms: applies ? [...scope, ...termsOf(rule, tools, matcher)] : [],
      };
    }),
  );
}
