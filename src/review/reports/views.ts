// What the terminal's and Markdown's templates are given.
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { counted } from "../../diagnostics/render.js";
import { operationText } from "../../runtime/descriptor.js";
import { groupBy } from "../../runtime/maps.js";
import { type Change, DIRECTIONS } from "../diff/rules.js";
import { FACT_LISTS, type FactList, isDestructive, offered, whenApproved } from "../facts.js";
import { SEVERITIES } from "../findings/catalogue.js";
import type { ApiReview, Review } from "../review.js";
import type { ToolReview } from "../summary.js";
import { codeSpan, codeSpans, shownText } from "../wording.js";

export interface Comparison {
  base: string;
  /** If not, every tool is new. */
  baseHasLock: boolean;
  /** Policies apply, and the base is a lock file, which holds none to compare them with. */
  skipsPolicies?: true | undefined;
  /** The widenings first. */
  changes: Change[];
}

/** One whitelist's result. */
export interface Agent {
  /** Absolute. Absent if there was no such file. */
  whitelist?: string | undefined;
  diagnostics?: Diagnostic[];
  /** The base had it, and it has since been deleted. */
  removed?: boolean | undefined;
}

export type AgentDiff = Agent & Comparison;
export type AgentReview = Agent & Review & Partial<Comparison>;

export interface ReportOptions {
  /** How a file is named. A finding may stand in a file that several whitelists share. */
  pathOf(file: string): string;
  color?: boolean;
  /** The report is of a whole repository, however few agents that has. */
  fleet?: boolean | undefined;
}

export const isFleet = (agents: Agent[], { fleet }: ReportOptions) => fleet || agents.length !== 1;

export const nameOf = ({ whitelist }: Agent, { pathOf }: ReportOptions) =>
  whitelist ? pathOf(whitelist) : "whitelist";

/** Why an agent has no result. An empty result must never read as a clean one. */
export function uncheckedReason({ diagnostics = [] }: Agent): string | undefined {
  const error = diagnostics.find(({ severity }) => severity === "error");
  return error && `Not checked: ${codeSpan(error.message)}`;
}

function uncheckedText(agents: Agent[]): string {
  const count = agents.filter(uncheckedReason).length;
  return count > 0 ? ` ${count} could not be checked.` : "";
}

export function fleetVerdict(agents: AgentDiff[]): string {
  const having = (test: (change: Change) => boolean) => agents.filter(({ changes }) => changes.some(test)).length;
  const [wider, changed] = [having(({ direction }) => direction === "wider"), having(() => true)];
  const [all, base] = [counted(agents.length, "agent"), codeSpan(agents[0]?.base ?? "")];
  if (changed === 0 && !agents.some(uncheckedReason)) return `No change since ${base} in ${all}.`;
  const none = agents.some(uncheckedReason) ? "none that was checked" : "none";
  const verdict =
    wider > 0
      ? `${wider} of ${all} can do more than at ${base}.`
      : `${changed} of ${all} changed since ${base}, and ${none} is wider.`;
  return verdict + uncheckedText(agents);
}

export function fleetSummary(agents: AgentReview[]): string {
  const tools = counted(offered(agents.flatMap((agent) => agent.tools)).length, "tool");
  const found = findingsText(
    agents.flatMap(({ findings }) => findings),
    agents.flatMap(({ waived }) => waived),
    agents.some(uncheckedReason) ? "No findings in those that were checked" : undefined,
  );
  return `${counted(agents.filter(({ removed }) => !removed).length, "agent")} with ${tools}. ${found}${uncheckedText(agents)}`;
}

/** The verdict first, where the review has a base. */
export function fleetTotal(agents: AgentReview[]): string {
  const compared = agents.flatMap((agent) => comparisonIn(agent) ?? []);
  const verdict = compared.length > 0 && !agents.some(uncheckedReason) ? `${fleetVerdict(compared)} ` : "";
  return verdict + fleetSummary(agents);
}

export const comparisonIn = ({ base, baseHasLock = false, skipsPolicies, changes = [] }: Partial<Comparison>) =>
  base === undefined ? undefined : { base, baseHasLock, skipsPolicies, changes };

/** Each tool says so itself too. */
const MOST_TOOLS_NAMED = 50;

const HEADINGS = { wider: "Wider", narrower: "Narrower", neutral: "Neutral" };

export const verdictOf = (comparison: Comparison) =>
  changesText(comparison) +
  (comparison.skipsPolicies ? " Policies were not compared: that needs a git ref as the base." : "");

function changesText({ base, baseHasLock, changes }: Comparison): string {
  if (changes.length === 0) return `No change since ${codeSpan(base)}.`;
  const byDirection = groupBy(changes, ({ direction }) => direction);
  const counts = DIRECTIONS.flatMap((key) => (byDirection.has(key) ? `${byDirection.get(key)?.length} ${key}` : []));
  const answer = byDirection.has("wider") ? "The agent can do more than at" : "The agent can do nothing new since";
  if (!baseHasLock) {
    const added = changes.filter(({ rule }) => rule === "tool-added" || rule === "workflow-added");
    return `${codeSpan(base)} has no lock, so everything is new: ${counted(added.length, "tool")}.`;
  }
  return `${answer} ${codeSpan(base)}: ${counts.join(", ")}.`;
}

/** By direction, then by tool. */
export const sectionsOf = (changes: Change[]) =>
  [...groupBy(changes, ({ direction }) => direction)].map(([direction, own]) => ({
    direction,
    heading: HEADINGS[direction],
    tools: [...groupBy(own, ({ tool }) => tool)].map(([name, each]) => ({
      name: name === null ? "The whitelist" : codeSpan(name),
      messages: each.map(({ message }) => message),
    })),
  }));

function findingsText(findings: Review["findings"], waived: Review["waived"], none = "No findings"): string {
  const bySeverity = groupBy(findings, ({ severity }) => severity);
  const counts = SEVERITIES.flatMap((key) =>
    bySeverity.has(key) ? counted(bySeverity.get(key)?.length ?? 0, key) : [],
  );
  return `${counts.join(", ") || none}${waived.length > 0 ? `; ${waived.length} waived` : ""}.`;
}

export const offText = ({ off }: Pick<Review, "off">) => (off.length > 0 ? `Switched off: ${off.join(", ")}.` : "");

export function cutText({ tools }: Pick<Review, "tools">): string {
  const names = tools.filter(({ cut }) => cut).map(({ name }) => name);
  return names.length > 0 ? `Tools with a description that was cut: ${codeSpans(names, MOST_TOOLS_NAMED)}.` : "";
}

export function reviewSummary({ apis, tools, tokens, findings, waived, off, removed }: Review & Agent): string {
  if (removed) return "The whitelist has been deleted.";
  const sum = (key: "allowed" | "available") => apis.reduce((total, api) => total + api[key], 0);
  const { length } = offered(tools);
  const internal = tools.length > length ? ` and ${tools.length - length} internal` : "";
  const reach = `${counted(length, "tool")}${internal} on ${sum("allowed")} of ${counted(sum("available"), "operation")}`;
  const unbound = tools.filter((tool) => tool.unbound).map(({ name }) => name);
  const notes = [findingsText(findings, waived), offText({ off }), cutText({ tools })];
  if (unbound.length > 0) notes.push(`Tools that are unbound: ${codeSpans(unbound, MOST_TOOLS_NAMED)}.`);
  return [`${reach}, ${counted(tokens, "token")} of definitions.`, ...notes.filter(Boolean)].join(" ");
}

const all = (items: string[]) => codeSpans(items, Number.POSITIVE_INFINITY);

/** For each API that has OAuth scopes: those that its tools need, beside those configured. */
export const scopeTexts = ({ apis }: Review) =>
  apis.flatMap(({ name, scopes }) => (scopes ? `OAuth scopes of ${codeSpan(name)}: ${scopesText(scopes)}` : []));

export function scopesText({ needed, configured }: NonNullable<ApiReview["scopes"]>): string {
  const spare = configured.filter((scope) => !needed.includes(scope));
  const missing = configured.length > 0 ? needed.filter((scope) => !configured.includes(scope)) : [];
  return [
    `by the spec, the tools need ${all(needed)}. The whitelist asks for ${all(configured)}.`,
    ...(spare.length > 0 ? [`No tool needs ${all(spare)}.`] : []),
    ...(missing.length > 0 ? [`It lacks ${all(missing)}.`] : []),
  ].join(" ");
}

export function toolView(tool: ToolReview) {
  const takes = tool.arguments.map(({ name, required, sentAs, limits, fields }) => {
    const notes = [...(required ? ["required"] : []), ...limits.map(codeSpan)];
    const renamed = sentAs.filter((target) => target !== name && !target.endsWith(`.${name}`));
    if (renamed.length > 0) notes.push(`sent as ${all(renamed)}`);
    if (fields.length > 0) notes.push(`with ${codeSpans(fields)}`);
    return codeSpan(name) + (notes.length > 0 ? ` (${notes.join(", ")})` : "");
  });
  const bound = (places: ToolReview["bound"]) =>
    places.map(({ target, source }) => `${codeSpan(target)} ← ${codeSpan(source)}`).join(", ");
  const lists = Object.keys(FACT_LISTS) as FactList[];
  const facts = {
    approval: whenApproved(tool),
    destructive: isDestructive(tool) && tool.effect !== "destructive" && "it can send a DELETE",
    sets: takes.join(", ") || "nothing",
    fills: bound(tool.bound.filter((each) => each.arguments)),
    bound: bound(tool.bound.filter((each) => !each.arguments)),
    scoped: tool.scoped && all(tool.scoped),
    unbound: tool.unbound && all(tool.unbound),
    sees: tool.operation ? shownText(tool.shown) : "whatever its code makes of what its steps show",
    withheld: tool.withheld.length > 0 && codeSpans(tool.withheld),
    callers: tool.calledBy ? all(tool.calledBy) : tool.internal && "only your own code",
    cut: tool.cut && codeSpans(tool.cut),
    cache: tool.cache && codeSpan(tool.cache),
    scopes: tool.scopes && all(tool.scopes),
    url: tool.baseUrl && codeSpan(tool.baseUrl),
    ...Object.fromEntries(lists.map((list) => [list, tool[list].map(codeSpan).join("; ")])),
    texts: Object.entries(tool.texts)
      .map(([key, text]) => codeSpan(`${key}: ${text}`))
      .join(", "),
  };
  return {
    name: codeSpan(tool.name),
    operation: tool.operation ? codeSpan(operationText(tool.operation)) : "workflow",
    effect: tool.effect,
    tokens: counted(tool.tokens, "token"),
    facts: [
      ...Object.entries(facts).flatMap(([label, text]) => (text ? [{ label, text }] : [])),
      ...(tool.steps ?? []).map(({ name, operation, effect, arguments: taken, shown }) => ({
        label: "step",
        text: `${codeSpan(name)}: ${codeSpan(operation)}, ${effect}, sets ${all(taken)}, sees ${shownText(shown)}`,
      })),
    ],
  };
}
