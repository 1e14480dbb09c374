// Puts an entry or an API into a whitelist's text, and leaves every other character as it is.

import fs from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { isMap, isScalar, type Node } from "yaml";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { writeFiles } from "../project/files.js";
import { parseYaml, WhitelistDocument } from "../whitelist/document.js";
import { parseWhitelist, type Whitelist } from "../whitelist/load.js";
import { type Draft, entryLines } from "./entry.js";
import { indented, inline } from "./yaml-lines.js";

function endOfLine(text: string, from: number): number {
  const length = text.slice(from).search(/\r?\n/);
  return length === -1 ? text.length : from + length;
}

/** Where a block ends: after its last line, and after the comments that are indented as part of it. */
export function endOfBlock(text: string, contentEnd: number, indent: number): number {
  const lastLine = endOfLine(text, text.slice(0, contentEnd).trimEnd().length);
  const comments = new RegExp(`^((\\r?\\n[ \\t]*)*?\\r?\\n {${indent},}#[^\\r\\n]*)*`).exec(text.slice(lastLine));
  return lastLine + (comments?.[0].length ?? 0);
}

export function insertEntry(file: string, text: string, api: string, draft: Draft): string {
  const document = new WhitelistDocument(file, text);
  const at = ["apis", api, "tools"];
  const place = document.placeOf(at);
  const [settings, tools] = [
    document.yaml.getIn(at.slice(0, 2), true),
    document.yaml.getIn(at, true) as Node | undefined,
  ];
  if (!isMap(settings) || !(isMap(tools) || isScalar(tools)) || tools.anchor || !tools.range) {
    throw new DiagnosticError(`The tools of ${api} are shared through an anchor, so \`add\` cannot extend them.`, {
      place,
    });
  }
  const [start, end] = tools.range;
  const last = isMap(tools) ? tools.items.at(-1) : undefined;
  const contentEnd = ((last?.value ?? last?.key) as Node | undefined)?.range?.[1] ?? end;

  if (settings.flow || (last && isMap(tools) && tools.flow)) {
    const added = `${JSON.stringify(draft.name)}: ${inline(JSON.parse(JSON.stringify(draft.entry)))}`;
    if (last) return `${text.slice(0, contentEnd)}, ${added}${text.slice(contentEnd)}`;
    return `${text.slice(0, start).trimEnd()} { ${added} }${text.slice(end)}`;
  }

  const step = place.column - document.placeOf(at.slice(0, 2)).column;
  const indent = last ? start - text.lastIndexOf("\n", start) - 1 : place.column - 1 + step;
  const lines = ["", ...(last ? [""] : []), ...indented(entryLines(draft, step), indent)];
  // An empty `tools` may be spelled {} or null.
  const base = last || start === end ? text : text.slice(0, start).trimEnd() + text.slice(end);
  const cut = endOfBlock(base, last ? contentEnd : Math.min(start, text.slice(0, start).trimEnd().length), indent);
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  return base.slice(0, cut) + lines.join(eol) + (base.slice(cut) || eol);
}

/** After the last API and the comments that are indented under it. */
function withLines(file: string, text: string, lines: string[]): string | undefined {
  const apis = parseYaml(file, text).yaml.get("apis", true);
  if (!isMap(apis) || apis.flow || !apis.range) return undefined;
  const [start] = apis.range;
  const lineStart = text.lastIndexOf("\n", start) + 1;
  const rest = text.slice(lineStart);
  const next = rest.search(/^[^\s#]/m);
  const block = (next === -1 ? rest : rest.slice(0, next)).replace(/(\r?\n(#.*|[ \t]*))+$/, "");
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const end = lineStart + block.length;
  return text.slice(0, end) + ["", "", ...indented(lines, start - lineStart)].join(eol) + (text.slice(end) || eol);
}

/** The edit is made on text, so it is read back before it is trusted. */
export function insertApi(before: Whitelist, text: string, api: string, lines: string[]): string {
  const edited = withLines(before.file, text, lines);
  const { data } = parseWhitelist(before.file, edited ?? text);
  const { [api]: added, ...apis } = data.apis;
  if (edited !== undefined && added && isDeepStrictEqual({ ...data, apis }, before.data)) return edited;
  const hint = `Add this under apis yourself:\n${lines.join("\n")}`;
  throw new DiagnosticError("The whitelist's layout leaves no safe place for another API.", { hint });
}

/** The text was read without the file's byte order mark, which stays. */
export function writeWhitelist(file: string, text: string): void {
  const byteOrderMark = fs.readFileSync(file, "utf8").startsWith("\uFEFF") ? "\uFEFF" : "";
  writeFiles([{ file, action: "change", content: byteOrderMark + text }]);
}
