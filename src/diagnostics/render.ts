import path from "node:path";
import { styleText } from "node:util";
import type { Diagnostic, Place } from "./diagnostic.js";
import { escapeInvisible } from "./invisible.js";

type Style = Parameters<typeof styleText>[0];

export const painter = (color: boolean) => (style: Style, text: string) =>
  color ? styleText(style, text, { validateStream: false }) : text;

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A file's name as the user would type it here. */
export const displayPath = (file: string) => path.relative(process.cwd(), file) || ".";

/** Later lines are indented, so that text from a spec cannot pass for a diagnostic of its own. */
const hanging = (text: string) => escapeInvisible(text).replaceAll("\n", "\n  | ");

function excerptLines({ line, excerpt, caret }: Place): [gutter: string, text: string][] {
  const shown = (text: string) => escapeInvisible(text).replaceAll("\t", " ");
  const gutter = `  ${line}`;
  return [
    [gutter, shown(excerpt)],
    [" ".repeat(gutter.length), `${" ".repeat(shown(excerpt.slice(0, caret)).length)}^`],
  ];
}

export function renderDiagnostics(list: readonly Diagnostic[], { color = false }: { color?: boolean } = {}): string {
  const paint = painter(color);
  const render = ({ severity, message, hint, place, tool }: Diagnostic) => {
    const where = place ? `${hanging(displayPath(place.file))}:${place.line}:${place.column}: ` : "";
    const label = paint(severity === "error" ? "red" : "yellow", `${severity}:`);
    const subject =
      tool === undefined || message.split(/\W+/).includes(tool) ? "" : paint("dim", ` (tool ${hanging(tool)})`);
    const excerpt = place?.excerpt.trim() ? excerptLines(place) : [];
    return [
      `${paint("bold", where)}${label} ${hanging(message)}${subject}`,
      ...excerpt.map(([gutter, text]) => `${paint("dim", `${gutter} |`)} ${text}`),
      ...(hint ? [`  ${paint("cyan", "hint:")} ${hanging(hint)}`] : []),
    ].join("\n");
  };
  return list.map(render).join("\n\n");
}
