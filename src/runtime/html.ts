// toolmint/runtime/html: `convert: html`.
import { Parser } from "htmlparser2";

const UNSEEN = new Set(["script", "style", "head", "title", "template", "noscript", "svg", "iframe", "object"]);
const BLOCK =
  /^(p|div|br|hr|h[1-6]|li|[uod]l|d[td]|tr|table|pre|blockquote|section|article|header|footer|figure|details|summary)$/;
/** The parser takes time in proportion to the depth at every tag. */
const MAX_DEPTH = 500;
const HIDDEN_STYLE = /display\s*:\s*none|visibility\s*:\s*hidden/i;

/** The text that a person would read: one line for each block, and each link's address after its words. */
export function htmlToText(html: unknown): string | undefined {
  if (typeof html !== "string") return undefined;
  const lines: string[] = [];
  const open: { isUnseen: boolean; isVerbatim: boolean; href?: string | undefined; start: number }[] = [];
  let line = "";
  const endLine = () => {
    if (line.trim() && line !== "- ")
      lines.push(open.at(-1)?.isVerbatim ? line.trimEnd() : line.replace(/ +/g, " ").trim());
    if (line !== "- ") line = "";
  };

  const parser = new Parser({
    onopentag(name, { hidden, style = "", href, alt }) {
      if (open.length >= MAX_DEPTH) throw new RangeError("The HTML nests too deep.");
      const parent = open.at(-1);
      const isUnseen = parent?.isUnseen || UNSEEN.has(name) || hidden !== undefined || HIDDEN_STYLE.test(style);
      if (!isUnseen) {
        if (BLOCK.test(name)) endLine();
        if (name === "li") line = "- ";
        else if (name === "img" && alt) line += alt;
        else if ((name === "td" || name === "th") && line.trim()) line += " | ";
      }
      open.push({
        isUnseen,
        isVerbatim: parent?.isVerbatim || name === "pre",
        href: name === "a" ? href : undefined,
        start: line.length,
      });
    },
    ontext(text) {
      const { isUnseen, isVerbatim } = open.at(-1) ?? {};
      if (!isUnseen) line += isVerbatim ? text : text.replace(/\s+/g, " ");
    },
    onclosetag(name) {
      const { isUnseen, href = "", start = 0 } = open.at(-1) ?? {};
      if (!isUnseen && /^(https?:|mailto:)/i.test(href) && !href.endsWith(line.slice(start).trim()))
        line += ` (${href})`;
      if (!isUnseen && BLOCK.test(name)) endLine();
      open.pop();
    },
  });
  try {
    parser.end(html);
  } catch {
    return undefined;
  }
  endLine();
  return lines.join("\n");
}
