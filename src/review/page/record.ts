// What is printed, whichever view is open: the whole review, with nothing folded, filtered or left for a later page.

import { codeRecord } from "./code-view.js";
import { agent, agents, allFindings, changes, fleetSummary, isFleet, openAgent } from "./data.js";
import { breakable, type Content, card, code, counted, el, heading, number, row, sentence } from "./elements.js";
import { agentRow } from "./fleet-view.js";
import { policiesCard } from "./policy-view.js";
import { callRows, changeRow, definitionRows, findingRow, pathList, stepRows, toolLead } from "./rows.js";
import type { PageTool } from "./types.js";
import { coverageRow, uncheckedView } from "./views.js";

const toolRecord = (tool: PageTool) =>
  el(
    "section.card.tool",
    el("h2", el("span", breakable(tool.name)), toolLead(tool)),
    definitionRows(tool),
    callRows(tool),
    stepRows(tool),
    tool.operation && row("Shown", tool.shown.length > 0 ? pathList(tool.shown) : "Nothing."),
    tool.withheld.length > 0 && row("Withheld", pathList(tool.withheld)),
  );

function agentRecord(): Content {
  if (agent.unchecked) return uncheckedView();
  const { whitelist, revision, diff } = agent;
  const commit = revision && [code(revision.commit), revision.modified && ", with changes that are not committed"];
  const findings = allFindings.map((finding) => findingRow(finding));
  return [
    heading(isFleet ? whitelist : "Agent permissions", sentence(agent.summary)),
    el("section.card", row("Whitelist", code(revision?.path ?? whitelist)), row("Commit", commit ?? "Not known.")),
    card("APIs", "operations allowed, of those in the spec", agent.apis.map(coverageRow)),
    diff && card(sentence(diff.verdict), "", changes.map(changeRow)),
    card("Findings", `${number(agent.findings.length)} open and ${number(agent.waived.length)} waived`, findings),
    policiesCard(),
    el("h1", counted(agent.tools.length, "tool")),
    agent.tools.map(toolRecord),
    codeRecord(),
  ];
}

export function auditRecord(): Content {
  const open = agent;
  const records = agents.map((each) => {
    openAgent(each);
    return agentRecord();
  });
  if (open) openAgent(open);
  return [
    isFleet && [heading("Agent permissions", sentence(fleetSummary ?? "")), card("Agents", "", agents.map(agentRow))],
    records,
  ];
}
