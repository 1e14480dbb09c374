// The view of one tool.
import { changesData, isAlwaysApproved } from "../facts.js";
import { codeCard } from "./code-view.js";
import { changesOf, findingsOf, link, waivedOf } from "./data.js";
import { breakable, type Content, card, code, counted, el, foreign, joined, row, sentence, tag } from "./elements.js";
import { tree } from "./field-tree.js";
import { fold, paged } from "./lists.js";
import { toolRulesRow } from "./policy-view.js";
import { callRows, definitionRows, findingRow, pathList, stepRows, toolLead, userOf } from "./rows.js";
import type { PageTool } from "./types.js";

function responseCard(tool: PageTool) {
  const { shown, outputs } = tool;
  return card(
    "Response",
    `the ${userOf(tool)} sees ${shown[0] === "*" ? "all of it" : counted(shown.length, "path")}`,
    tree("response", outputs, userOf(tool), "The spec describes no fields."),
    shown.length > 0 && el("p.padded.more", el("small", "Kept: "), pathList(shown)),
  );
}

/** Each input, and what stands between it and text that the model has read. */
function vouchingCard(tool: PageTool) {
  const steerable = new Set(
    findingsOf(tool).flatMap(({ rule, subject }) => (rule.startsWith("steerable-") && subject) || []),
  );
  const named = [
    ...tool.arguments.map(({ name }) => name),
    ...tool.vouched.map(({ input }) => input),
    ...(tool.scoped ?? []),
    ...steerable,
  ];
  const rows = [...new Set(named)].sort().map((input) => {
    const vouched = tool.vouched.filter((each) => each.input === input);
    const lines = vouched.map(({ links, sources }) => {
      const drawn = sources.map(({ text, tool: source }) => (source ? link(`tool/${source}`, code(text)) : code(text)));
      return el("p", links ? "Its links ← " : "← ", joined(drawn, " or "));
    });
    const list = tool.arguments.find(({ name }) => name === input)?.limits.find((limit) => limit.startsWith("one of "));
    let state = tag(steerable.has(input) ? "warning" : "quiet", steerable.has(input) ? "steerable" : "free");
    if (list) state = tag("bound", "listed");
    else if (vouched.length > 0) state = tag("allowed", vouched.every(({ links }) => links) ? "links only" : "vouched");
    else if (tool.scoped?.includes(input)) state = tag("allowed", "scoped");
    else if (isAlwaysApproved(tool)) state = tag("bound", "approved");
    const scope =
      tool.scoped?.includes(input) && el("p", "Its target finds only the records that the host's values select.");
    return row(state, el("p", el("b", code(input)), list && [" ", foreign("small", list)]), lines, scope);
  });
  return Object.assign(card("What vouches for each input", "", rows), { id: "vouching" });
}

const requestCard = (tool: PageTool) =>
  card(
    "Request",
    `the ${userOf(tool)} sets ${counted(tool.arguments.length, "argument")}`,
    tree("request", tool.inputs, userOf(tool), "The operation takes no input."),
  );

const stepsNote = ({ operation }: PageTool) =>
  operation ? "what its guards read before each call" : "all that it can call; it may hand on whatever they see";

export function toolView(tool: PageTool): Content {
  const changes = changesOf(tool);
  const findings = [...findingsOf(tool), ...waivedOf(tool)];
  const changeList = paged("changes", changes, ({ direction, message }) => row(tag(direction), sentence(message)));
  const findingList = paged("findings", findings, (finding) => findingRow(finding, { namesTool: false }));
  const exactDefinition = () => el("pre.padded", JSON.stringify(tool.definition, null, 2));
  return [
    el("header", el("h1", breakable(tool.name)), el("p.lead.line", toolLead(tool))),
    changes.length > 0 && card("Changes", "", changeList),
    findings.length > 0 && card("Findings", "", findingList),
    card("How it is called", "", callRows(tool), toolRulesRow(tool)),
    tool.arguments.length > 0 && (changesData(tool) || tool.vouched.length > 0) && vouchingCard(tool),
    tool.operation && el("div.pair", requestCard(tool), responseCard(tool)),
    tool.steps && card("Steps", stepsNote(tool), stepRows(tool)),
    codeCard(tool),
    card(
      tool.internal ? "Its definition, which the model is not shown" : "What the model is told",
      counted(tool.tokens, "token"),
      definitionRows(tool),
      el("div.fold", fold("definition", el("summary", "The exact definition"), exactDefinition, false)),
    ),
  ];
}
