// Puts another API into a whitelist's text, and leaves every other character as it is.
import { isDeepStrictEqual } from "node:util";
import { isMap } from "yaml";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { parseYaml } from "../whitelist/document.js";
import { parseWhitelist, type Whitelist } from "../whitelist/load.js";
import { indented } from "./yaml-lines.js";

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
