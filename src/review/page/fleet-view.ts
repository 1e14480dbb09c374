// The view of every agent: how each stands, and which of them reach a field or an operation.
import { changesData, offered } from "../facts.js";
import { agents, fleetSummary, hrefOf, isWider } from "./data.js";
import {
  anchor,
  type Content,
  card,
  code,
  counted,
  el,
  heading,
  joined,
  number,
  row,
  sentence,
  tag,
} from "./elements.js";
import { keepValues, menuOf, paged, searchControls } from "./lists.js";
import { fleetRulesCard } from "./policy-view.js";
import { agentLink, effectTags, kindTags, uncheckedTag } from "./rows.js";
import { type Found, QUESTIONS, searchTools } from "./search.js";
import { filtered, TOOL_FILTERS } from "./tool-filters.js";
import type { AgentData } from "./types.js";

export function agentRow(agent: AgentData) {
  const { findings, diff, summary, tools } = agent;
  const widenings = diff?.changes.filter(isWider).length ?? 0;
  return row(
    uncheckedTag(agent) ?? counted(offered(tools).length, "tool"),
    el(
      "p.line",
      agentLink(agent),
      widenings > 0 && tag("wider", `${number(widenings)} wider`),
      findings[0] && tag(findings[0].severity, counted(findings.length, "finding")),
    ),
    el("p.soft", sentence(summary)),
  );
}

/** The agents that have a matching tool, by their best one. */
function answers(query: string, question: string, filter: string) {
  const all = agents.map((agent) => ({
    agent,
    found: filtered(searchTools(agent, query, QUESTIONS[question]), agent, filter),
  }));
  const bestRank = ({ found }: (typeof all)[number]) => found[0]?.rank ?? 0;
  return all.filter(({ found }) => found.length > 0).sort((a, b) => bestRank(a) - bestRank(b));
}

function answerRow({ agent, found }: ReturnType<typeof answers>[number]) {
  const toolLine = ({ tool, reasons }: Found) =>
    el(
      "p.line",
      anchor(hrefOf(agent, `tool/${tool.name}`), code(tool.name)),
      kindTags(tool),
      changesData(tool) && effectTags(tool),
      el("small", joined(reasons.map(sentence), "; ")),
    );
  return row(counted(found.length, "tool"), el("p", agentLink(agent)), found.map(toolLine));
}

function whoCard() {
  const prompt = "A field, an input or an operation";
  const { input, menu, count } = searchControls(prompt, "Question", ["See, set or call", ...Object.keys(QUESTIONS)]);
  const filter = menuOf("Filter every agent's tools", Object.keys(TOOL_FILTERS));
  Object.assign(input, { id: "who", placeholder: `${prompt}  ( / )` });
  menu.id = "question";
  const results = Object.assign(el("div"), { id: "answers" });
  const unchecked = agents.filter((agent) => agent.unchecked).length;

  function update() {
    // A page that was made anew may lack the choice that was saved.
    filter.selectedIndex = Math.max(filter.selectedIndex, 0);
    const isAsked = input.value.trim() !== "" || filter.selectedIndex > 0;
    const found = isAsked ? answers(input.value, menu.value, filter.value) : undefined;
    const doubt = unchecked > 0 ? `; ${number(unchecked)} not checked` : "";
    count.textContent = found ? `${number(found.length)} of ${counted(agents.length, "agent")}${doubt}` : "";
    results.replaceChildren(...(found ? [paged("answers", found, answerRow)] : []));
  }
  keepValues([input, menu, filter], update);
  update();
  return card(
    "Which agents can…",
    "by a word, or by a glob as in a policy",
    el("div.line.padded", menu, input, filter, count),
    results,
  );
}

export const fleetView = (): Content => [
  heading("What the agents can do", sentence(fleetSummary ?? "")),
  whoCard(),
  card("Agents", "", paged("agents", agents, agentRow)),
  fleetRulesCard(),
];
