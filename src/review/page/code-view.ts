// The source of hooks and workflows.
import { groupBy } from "../../runtime/maps.js";
import { agent, sources } from "./data.js";
import { card, code, counted, el, joined } from "./elements.js";
import { fold } from "./lists.js";
import type { PageHook, PageTool, SourceFile } from "./types.js";

/** A longer file starts folded. */
const MOST_LINES_OPEN = 80;

const linesOf = (text: string) => text.replace(/\n$/, "").split("\n");

/** The style sheet numbers the lines, so that copying them leaves the numbers behind. */
function listing({ text, fault }: SourceFile) {
  if (text === undefined) return el("p.padded.unmatched", `Its source is not shown: ${fault}.`);
  const lines = linesOf(text).map((line) => el("span", `${line}\n`));
  return el("pre.source", lines);
}

/** Each file once, with the hooks that it defines. */
function filesOf(hooks: PageHook[]) {
  const own = groupBy(hooks, ({ files }) => files[0]);
  return [...new Set(hooks.flatMap(({ files }) => files))].flatMap((index) => {
    const source = sources[index];
    return source ? { source, defined: own.get(index) ?? [] } : [];
  });
}

function fileFold({ source, defined }: ReturnType<typeof filesOf>[number]) {
  const { length } = linesOf(source.text ?? "");
  const names = defined.map(({ key, exportName }) => [`${key}: `, code(exportName)]);
  const notes = joined(
    [...(names.length > 0 ? names : ["imported"]), source.text !== undefined && counted(length, "line")],
    " · ",
  );
  const summary = el("summary", el("b", code(source.path)), " ", el("small", notes));
  return el(
    "div.fold",
    fold(`code ${source.path}`, summary, () => listing(source), length <= MOST_LINES_OPEN),
  );
}

const NOTE = "with the project's files that it imports; it is not sandboxed";

export const codeCard = ({ hooks }: PageTool) => hooks.length > 0 && card("Code", NOTE, filesOf(hooks).map(fileFold));

/** For the printed record, where no file is folded or repeated. */
export const codeRecord = () =>
  filesOf(agent.tools.flatMap(({ hooks }) => hooks)).map(({ source }) => card(code(source.path), "", listing(source)));
