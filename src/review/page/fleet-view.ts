// The view of every agent: how each stands, and which of them reach a field or an operation.
import { offered } from "../facts.js";
import { agents, fleetSummary, isWider, routeOf } from "./data.js";
import {
  anchor,
  type Content,
  card,
  code,
  counted,
  el,
  foreign,
  heading,
  joined,
  number,
  row,
  sentence,
  tag,
} from "./elements.js";
import { keepValues, paged, searchControls, wordsIn } from "./lists.js";
import { kindTags } from "./rows.js";
import { QUESTIONS } from "./search.js";
import type { AgentData } from "./types.js";

const agentLink = (agent: AgentData) => anchor(routeOf(agent, "overview"), el("b", foreign("span", agent.whitelist)));

export function agentRow(agent: AgentData) {
  const { unchecked, findings, diff, summary, tools } = agent;
  const widenings = diff?.changes.filter(isWider).length ?? 0;
  return row(
    unchecked ? tag("error", "not checked") : counted(offered(tools).length, "tool"),
    el(
      "p.line",
      agentLink(agent),
      widenings > 0 && tag("wider", `${number(widenings)} wider`),
      findings[0] && tag(findings[0].severity, counted(findings.length, "finding")),
    ),
    el("p.soft", sentence(summary)),
  );
}

/** One row for each agent with a tool of which the question holds for every word. */
function answers(words: string[], chosen: string | undefined) {
  const questions = Object.entries(QUESTIONS).filter(([label]) => !chosen || label === chosen);
  return agents.flatMap((agent) => {
    const tools = new Map(agent.tools.map((tool) => [tool.name, tool]));
    const lines = agent.tools.flatMap((tool) => {
      const reasons = questions
        .map(([, question]) => words.map((word) => question(tool, word, tools)))
        .filter((each): each is string[] => each.every(Boolean));
      return reasons.length > 0 ? { tool, reasons: [...new Set(reasons.flat())] } : [];
    });
    return lines.length > 0 ? { agent, lines } : [];
  });
}

function answerRow({ agent, lines }: ReturnType<typeof answers>[number]) {
  const toolLine = ({ tool, reasons }: (typeof lines)[number]) =>
    el(
      "p.line",
      anchor(routeOf(agent, `tool/${tool.name}`), code(tool.name)),
      kindTags(tool),
      el("small", joined(reasons.map(sentence), "; ")),
    );
  return row(counted(lines.length, "tool"), el("p", agentLink(agent)), lines.map(toolLine));
}

function whoCard() {
  const prompt = "A field, an input or an operation";
  const { input, menu, count } = searchControls(prompt, "Question", ["See, set or call", ...Object.keys(QUESTIONS)]);
  Object.assign(input, { id: "who", placeholder: `${prompt}  ( / )` });
  menu.id = "question";
  const results = Object.assign(el("div"), { id: "answers" });
  const unchecked = agents.filter((agent) => agent.unchecked).length;

  function update() {
    const words = wordsIn(input.value);
    const found = words.length > 0 ? answers(words, menu.selectedIndex > 0 ? menu.value : undefined) : undefined;
    const doubt = unchecked > 0 ? `; ${number(unchecked)} not checked` : "";
    count.textContent = found ? `${number(found.length)} of ${counted(agents.length, "agent")}${doubt}` : "";
    results.replaceChildren(...(found ? [paged("answers", found, answerRow)] : []));
  }
  keepValues([input, menu], update);
  update();
  return card(
    "Which agents can…",
    "by the API's own names, and through all and .*",
    el("div.line.padded", menu, input, count),
    results,
  );
}

export const fleetView = (): Content => [
  heading("What the agents can do", sentence(fleetSummary ?? "")),
  whoCard(),
  card("Agents", "", paged("agents", agents, agentRow)),
];
