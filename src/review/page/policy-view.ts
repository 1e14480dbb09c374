// The rules of the policies in force, kept or broken, and what each one matches.
import { groupBy } from "../../runtime/maps.js";
import { agent, agents, link } from "./data.js";
import { type Content, card, code, counted, el, foreign, heading, joined, row, sentence, tag } from "./elements.js";
import { agentLink, toolLink } from "./rows.js";
import type { AgentData, PageRule, PageTool } from "./types.js";

export const rulesInForce = ({ policyRules }: AgentData) => policyRules.filter(({ applies }) => applies);

const STATES = {
  broken: "error",
  kept: "allowed",
  "no match": "warning",
  "no tool": "quiet",
  "no agent": "warning",
  "left out": "quiet",
};

const stateTag = (state: keyof typeof STATES) => tag(STATES[state], state);

/** `uses` are one rule, as each agent under it has it. */
const unmatchedTerms = (uses: PageRule[]) =>
  uses[0]?.terms.filter((_, at) => uses.every(({ terms }) => terms[at]?.isUnmatched)) ?? [];

/** A rule that has nothing to hold on to is not called kept. */
function stateOf(uses: PageRule[]): keyof typeof STATES {
  if (uses.length === 0) return "no agent";
  if (uses.some(({ brokenBy }) => brokenBy.length > 0)) return "broken";
  if (unmatchedTerms(uses).length > 0) return "no match";
  return uses.some(({ tools }) => tools.length > 0) ? "kept" : "no tool";
}

const termLine = ({ text, isUnmatched }: PageRule["terms"][number]) =>
  el(isUnmatched ? "p.unmatched" : "p", sentence(text));

const ruleLead = ({ name, policy, line, description }: PageRule) => [
  el("p", el("b", code(name)), " ", el("small", `line ${line} of `, foreign("span", policy))),
  foreign("p.soft", description),
];

const MOST_TOOLS_NAMED = 12;

function coveredTools(tools: string[]): Content {
  if (tools.length === 0) return "no tool";
  if (tools.length <= MOST_TOOLS_NAMED) return joined(tools.map(toolLink), ", ");
  return counted(tools.length, "tool");
}

function ruleRow(rule: PageRule) {
  if (!rule.applies)
    return row(stateTag("left out"), ruleLead(rule), el("p", sentence("Its `for` leaves this agent out.")));
  return row(
    stateTag(stateOf([rule])),
    ruleLead(rule),
    el("p", "It covers ", coveredTools(rule.tools), "."),
    rule.terms.map(termLine),
  );
}

const policyFiles = () => joined(agent.policies.map(code), ", ");

export const policiesCard = () =>
  agent.policies.length > 0
    ? card("Policies", policyFiles(), agent.policyRules.map(ruleRow))
    : card("Policies", "", el("p.padded.soft", "No policy is in force."));

export const policiesView = (): Content => [
  heading(
    "Policies",
    "Globs are matched against this agent's specs, and the operations of the tools that a rule covers.",
  ),
  policiesCard(),
];

/** The rules that cover one tool. */
export function toolRulesRow({ name }: PageTool) {
  const lines = agent.policyRules
    .filter(({ tools }) => tools.includes(name))
    .map((rule) => el("p.line", link("policies", code(rule.name)), rule.brokenBy.includes(name) && stateTag("broken")));
  return lines.length > 0 && row("Policy rules", lines);
}

/** Each rule once, with the agents under it. */
export function fleetRulesCard() {
  const all = agents.flatMap((owner) => owner.policyRules.map((rule) => ({ rule, owner })));
  const rows = [...groupBy(all, ({ rule }) => `${rule.policy}:${rule.name}`).values()].map((group) => {
    const uses = group.filter(({ rule }) => rule.applies);
    const lines = uses.map(({ rule, owner }) =>
      el(
        "p.line",
        agentLink(owner, "policies"),
        el("small", counted(rule.tools.length, "tool")),
        rule.brokenBy.length > 0 && stateTag("broken"),
      ),
    );
    const rules = uses.map(({ rule }) => rule);
    return row(
      stateTag(stateOf(rules)),
      group[0] && ruleLead(group[0].rule),
      unmatchedTerms(rules).map(termLine),
      lines,
    );
  });
  const note = agents.some(({ unchecked }) => unchecked) && "for the agents that were checked";
  return card("Policies", note, rows.length > 0 ? rows : el("p.padded.soft", "No policy has a rule."));
}
