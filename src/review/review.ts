// Every tool's reach, and what a reviewer should look at.

import type { Place } from "../diagnostics/diagnostic.js";
import type { ApiPlan, OperationSummary, Plan, ToolPlan } from "../plan/types.js";
import { operationText } from "../runtime/descriptor.js";
import { groupBy } from "../runtime/maps.js";
import type { WhitelistData } from "../whitelist/schema.js";
import { offered } from "./facts.js";
import { checkApi, checkOperation, checkSecrets } from "./findings/access.js";
import { type Breach, DEFAULT_BUDGETS, type RawFinding, type ReviewPolicy } from "./findings/catalogue.js";
import { checkEffect, checkExemptions } from "./findings/effects.js";
import { freeTextIn } from "./findings/free-text.js";
import { checkInputs, checkListBound } from "./findings/inputs.js";
import { isTool, type Judged, surroundingsOf } from "./findings/judged.js";
import { checkEnvelopes, checkOutputs } from "./findings/outputs.js";
import { checkSources, checkSteering } from "./findings/steering.js";
import { checkCharacters, descriptionChecker } from "./findings/texts.js";
import { twinChecker } from "./findings/twins.js";
import { applyWaivers, type Finding, type WaivedFinding, type WaiverScope } from "./findings/waivers.js";
import type { RuleReview } from "./policy-rules.js";
import { summarise, type ToolReview } from "./summary.js";
import type { TokenCounter } from "./tokens.js";

export interface ApiReview {
  name: string;
  title?: string;
  /** Counts of the spec's operations. */
  allowed: number;
  available: number;
  /** The OAuth scopes that its tools need by the spec, and those that the whitelist asks for. */
  scopes?: { needed: string[]; configured: string[] };
}

export interface Review {
  apis: ApiReview[];
  /** Workflows too. */
  tools: ToolReview[];
  /** Of the definitions that the model is offered. */
  tokens: number;
  /** The gravest first. */
  findings: Finding[];
  waived: WaivedFinding[];
  /** The rules that the whitelist has switched off. */
  off: string[];
  /** Those of every policy over the whitelist, outermost first. */
  policyRules: RuleReview[];
}

export interface ReviewConfig {
  settings: WhitelistData["review"];
  /** The outermost first. */
  policies?: ReviewPolicy[];
  breaches?: Breach[];
  policyRules?: RuleReview[];
  /** A place in the whitelist, from its root. */
  placeOf(...keys: string[]): Place;
}

export interface OperationReview extends OperationSummary {
  /** The tools that call it, also as the read of a `merge`. */
  tools: string[];
}

export function operationsOf(api: ApiPlan, tools: ToolPlan[]): OperationReview[] {
  const calls = tools.flatMap(({ name, reach, operation }) =>
    reach.api === api.name ? [operation, reach.merge?.request ?? []].flat().map((called) => ({ name, called })) : [],
  );
  const allowing = groupBy(calls, ({ called }) => operationText(called));
  return api.operations().map((operation) => ({
    ...operation,
    tools: allowing.get(operationText(operation))?.map(({ name }) => name) ?? [],
  }));
}

function* checkBudgets(tools: number, tokens: number, { settings, placeOf }: ReviewConfig): Iterable<RawFinding> {
  const { maxTools = DEFAULT_BUDGETS.maxTools, maxTokens = DEFAULT_BUDGETS.maxTokens } = settings ?? {};
  const place = (key: string) => (settings && key in settings ? placeOf("review", key) : placeOf("apis"));
  if (tools > maxTools) {
    yield {
      rule: "too-many-tools",
      place: place("maxTools"),
      message: `There are ${tools} tools, and the budget is ${maxTools}.`,
      fix: "Split the whitelist by agent, or raise `review.maxTools`.",
    };
  }
  if (tokens > maxTokens) {
    yield {
      rule: "too-many-tokens",
      place: place("maxTokens"),
      message: `The definitions cost ${tokens} tokens on every request, and the budget is ${maxTokens}.`,
      fix: "Hide inputs, shorten descriptions, or raise `review.maxTokens`.",
    };
  }
}

function scopesOf(plans: ToolPlan[]): ApiReview["scopes"] {
  const sorted = (scopes: string[]) => [...new Set(scopes)].sort();
  const credentials = plans.flatMap(({ reach }) => reach.auth ?? []);
  const needed = sorted(plans.flatMap(({ reach }) => reach.scopes ?? []));
  const configured = sorted(credentials.flatMap((each) => (each.type === "oauth" && each.scopes) || []));
  return needed.length + configured.length > 0 ? { needed, configured } : undefined;
}

export function reviewPlan(plan: Plan, config: ReviewConfig, countTokens: TokenCounter): Review {
  const { settings, policies = [] } = config;
  const scope = surroundingsOf(plan, policies);
  const summaries = new Map(scope.all.map((judged) => [judged, summarise(judged, scope, countTokens)]));
  const tools = [...summaries.values()];
  const tokens = offered(tools).reduce((sum, tool) => sum + tool.tokens, 0);

  const breaches = groupBy(config.breaches ?? [], ({ tool }) => tool);
  const breachesOf = (tool: string) =>
    breaches.get(tool)?.map(({ policy: _, ...breach }): RawFinding => ({ ...breach, rule: "policy-breach" })) ?? [];
  const freeText = freeTextIn(scope);
  const checks = [checkSecrets, checkInputs, checkExemptions, checkSteering, checkSources, descriptionChecker(scope)];
  const toolChecks = [checkEffect, checkOperation, checkOutputs, checkListBound, twinChecker(plan)];
  const findingsIn = (judged: Judged, summary: ToolReview) => [
    ...breachesOf(judged.plan.name),
    ...(isTool(judged) ? toolChecks.flatMap((check) => [...check(judged, scope)]) : []),
    ...checks.flatMap((check) => [...check(judged, scope, freeText)]),
    ...checkCharacters(judged, summary),
  ];

  const root: WaiverScope = {
    waive: settings?.waive,
    placeOf: (...keys) => config.placeOf("review", ...keys),
    found: [...checkBudgets(offered(tools).length, tokens, config)],
  };
  const byApi = groupBy(plan.tools, ({ reach }) => reach.api);
  const apiScopes = new Map(
    plan.apis.map((api): [string, WaiverScope] => {
      const own = byApi.get(api.name) ?? [];
      const found = [...checkApi(api, own), ...checkEnvelopes(api, own)];
      return [api.name, { parent: root, waive: api.settings.waive, placeOf: api.placeOf, found }];
    }),
  );
  const toolScopes = Array.from(summaries, ([judged, summary]) => ({
    parent: apiScopes.get(judged.reach.api) ?? root,
    tool: judged.plan.name,
    waive: judged.plan.entry.waive,
    placeOf: judged.plan.placeOf,
    found: findingsIn(judged, summary),
  }));

  const apis = plan.apis.map((api) => {
    const { name, title } = api;
    const listed = operationsOf(api, plan.tools);
    const allowed = listed.filter((each) => each.tools.length > 0).length;
    const scopes = scopesOf(byApi.get(name) ?? []);
    return { name, title, allowed, available: listed.length, ...(scopes && { scopes }) };
  });
  const judgements = applyWaivers([root, ...apiScopes.values(), ...toolScopes], settings?.rules, policies);
  return { apis, tools, tokens, ...judgements, policyRules: config.policyRules ?? [] };
}
