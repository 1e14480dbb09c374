// The view of one tool.
import { changesOf, findingsOf, waivedOf } from "./data.js";
import { breakable, type Content, card, counted, el, row, sentence, tag } from "./elements.js";
import { tree } from "./field-tree.js";
import { fold, paged } from "./lists.js";
import { callRows, definitionRows, findingRow, pathList, toolLead } from "./rows.js";
import type { PageTool } from "./types.js";

function responseCard({ shown, outputs }: PageTool) {
  return card(
    "Response",
    shown[0] === "*" ? "the model sees all of it" : `the model sees ${counted(shown.length, "path")}`,
    tree("response", outputs, "The spec describes no fields."),
    shown.length > 0 && el("p.padded.more", el("small", "Kept: "), pathList(shown)),
  );
}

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
    card("How it is called", "", callRows(tool)),
    el(
      "div.pair",
      card(
        "Request",
        `the model sets ${counted(tool.arguments.length, "argument")}`,
        tree("request", tool.inputs, "The operation takes no input."),
      ),
      responseCard(tool),
    ),
    card(
      "What the model is told",
      counted(tool.tokens, "token"),
      definitionRows(tool),
      el("div.fold", fold("definition", el("summary", "The exact definition"), exactDefinition, false)),
    ),
  ];
}
