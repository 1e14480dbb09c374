// Every tool's reach, and what a reviewer should look at.
import type { Place } from "../diagnostics/diagnostic.js";
import type { OperationSummary, Plan, ToolPlan } from "../plan/types.js";
import type { WhitelistData } from "../whitelist/schema.js";
import { offered, operationText } from "./facts.js";
import { checkApi, checkOperation } from "./findings/access.js";
import { DEFAULT_BUDGETS, type RawFinding, type ReviewPolicy } from "./findings/catalogue.js";
import { checkInputs } from "./findings/inputs.js";
import { checkListBound, checkOutputs } from "./findings/outputs.js";
import { checkCharacters, checkDescription, descriptionKey } from "./findings/texts.js";
import { applyWaivers, type Finding, type WaivedFinding, type WaiverScope } from "./findings/waivers.js";
import { groupBy } from "./group-by.js";
import { summarise, type ToolReview } from "./summary.js";
import type { TokenCounter } from "./tokens.js";
import { valueReader } from "./values.js";

export interface ApiReview {
  name: string;
  title?: string;
  /** Counts of the spec's operations. */
  allowed: number;
  available: number;
}

export interface Review {
  apis: ApiReview[];
  tools: ToolReview[];
  tokens: number;
  /** The gravest first. */
  findings: Finding[];
  waived: WaivedFinding[];
  /** The rules that the whitelist has switched off. */
  off: string[];
}

export interface ReviewConfig {
  settings: WhitelistData["review"];
  /** The outermost first. */
  policies?: ReviewPolicy[];
  breaches?: (Pick<RawFinding, "subject" | "message" | "fix" | "place"> & { tool: string })[];
  /** A place in the whitelist, from its root. */
  placeOf(...keys: string[]): Place;
}

export interface OperationReview extends OperationSummary {
  /** The tools that allow it. */
  tools: string[];
}

/** Each API's operations. */
export const operationsOf = ({ apis, tools }: Plan): OperationReview[][] => {
  const allowing = groupBy(tools, ({ reach, operation }) => `${reach.api} ${operationText(operation)}`);
  return apis.map((api) =>
    api.operations().map((operation) => ({
      ...operation,
      tools: allowing.get(`${api.name} ${operationText(operation)}`)?.map(({ name }) => name) ?? [],
    })),
  );
};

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

export function reviewPlan(plan: Plan, config: ReviewConfig, countTokens: TokenCounter): Review {
  const read = valueReader(plan.schemas);
  const summaries = new Map(plan.tools.map((tool) => [tool, summarise(tool, read, countTokens)]));
  const tools = [...summaries.values()];
  const tokens = offered(tools).reduce((sum, tool) => sum + tool.tokens, 0);
  const keyOf = ({ reach }: ToolPlan) => descriptionKey(reach.description);
  const byDescription = groupBy(plan.tools, keyOf);

  const breaches = groupBy(config.breaches ?? [], ({ tool }) => tool);
  const breachesOf = (name: string) =>
    breaches.get(name)?.map((each): RawFinding => ({ ...each, rule: "policy-breach" })) ?? [];

  const root: WaiverScope = {
    waive: config.settings?.waive,
    placeOf: (...keys) => config.placeOf("review", ...keys),
    found: [...checkBudgets(offered(tools).length, tokens, config)],
  };
  const scopes = plan.apis.flatMap((api) => {
    const own = [...summaries].filter(([{ reach }]) => reach.api === api.name);
    const found = [
      ...checkApi(
        api,
        own.map(([tool]) => tool),
      ),
    ];
    const parent: WaiverScope = { parent: root, waive: api.settings.waive, placeOf: api.placeOf, found };
    const toolScopes = own.map(([tool, summary]) => ({
      parent,
      tool: tool.name,
      waive: tool.entry.waive,
      placeOf: tool.placeOf,
      found: [
        ...breachesOf(tool.name),
        ...checkOperation(tool),
        ...checkInputs(tool, read),
        ...checkOutputs(tool, read),
        ...checkListBound(tool, read),
        ...checkDescription(tool, byDescription.get(keyOf(tool))?.map(({ name }) => name) ?? []),
        ...checkCharacters(tool, summary),
      ],
    }));
    return [parent, ...toolScopes];
  });

  const operations = operationsOf(plan);
  const apis = plan.apis.map(({ name, title }, index) => {
    const all = operations[index] ?? [];
    return { name, title, allowed: all.filter((each) => each.tools.length > 0).length, available: all.length };
  });
  return { apis, tools, tokens, ...applyWaivers([root, ...scopes], config.settings?.rules, config.policies) };
}
