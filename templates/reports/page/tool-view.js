// The view of one tool.

import { FACT_LISTS } from "../../../src/review/facts.js";
import { changesOf, data, findingsOf, operationOf, waivedOf } from "./data.js";
import { card, counted, el, link, row, sentence, tag } from "./elements.js";
import { fold, tree } from "./field-tree.js";
import { paged } from "./lists.js";
import { findingRow } from "./rows.js";

export function toolView(tool) {
  const { definition, operation } = tool;
  const lines = (label, items) =>
    items.length > 0 &&
    row(
      label,
      items.map((item) => el("p", item)),
    );
  const code = (text) => el("code", text);
  const findings = [...findingsOf(tool), ...waivedOf(tool)];
  const argumentRow = ({ name, type, required, limits }) => [
    el("p", el("b", code(name)), " ", el("small", [type, required ? "required" : "optional", ...limits].join(" · "))),
    el("p.told", definition.inputSchema.properties[name]?.description),
  ];
  const showsAll = tool.shown[0] === "*";
  return [
    el(
      "header",
      el("h1", tool.name),
      el(
        "p.lead.line",
        tag(tool.effect),
        code(operationOf(operation)),
        el("small", `line ${tool.line} of ${data.whitelist}`),
      ),
    ),
    changesOf(tool).length > 0 &&
      card(
        "Changes",
        "",
        paged(changesOf(tool), ({ direction, message }) => row(tag(direction), sentence(message))),
      ),
    findings.length > 0 &&
      card(
        "Findings",
        "",
        paged(findings, (finding) => findingRow({ ...finding, tool: null })),
      ),
    card(
      "How it is called",
      "",
      row("API", link(`api/${tool.api}`, tool.api), tool.baseUrl && [" at ", code(tool.baseUrl)]),
      row(
        "Approval",
        sentence(
          { always: "A person or the host approves every call.", never: "None is needed." }[tool.approval] ??
            `Needed ${tool.approval}.`,
        ),
      ),
      lines(
        "Host sets",
        tool.bound.map(({ target, source }) => [code(target), " ← ", code(source)]),
      ),
      Object.entries(FACT_LISTS).map(([list, label]) => lines(label, tool[list])),
      tool.cache && row("Cache", tool.cache),
    ),
    el(
      "div.pair",
      card(
        "Request",
        `the model sets ${counted(tool.arguments.length, "argument")}`,
        tree(tool.inputs, "The operation takes no input."),
      ),
      card(
        "Response",
        showsAll ? "the model sees all of it" : `the model sees ${counted(tool.shown.length, "path")}`,
        tree(tool.outputs, "The spec describes no fields."),
        !showsAll &&
          tool.shown.length > 0 &&
          el(
            "p.padded.fold.sentence",
            el("small", "Kept: "),
            tool.shown.map((path) => [code(path), " "]),
          ),
      ),
    ),
    card(
      "What the model is told",
      counted(tool.tokens, "token"),
      row("Description", el("p.told", definition.description)),
      tool.arguments.length > 0 && row("Arguments", tool.arguments.map(argumentRow)),
      Object.entries(tool.texts).map(([key, text]) => row(key, el("pre", text))),
      fold(
        "details.fold",
        el("summary", "The exact definition"),
        () => el("pre.padded", JSON.stringify(definition, null, 2)),
        false,
      ),
    ),
  ];
}
