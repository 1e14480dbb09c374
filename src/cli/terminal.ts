// Results go to stdout. Diagnostics and progress go to stderr, so that a pipe gets only the result.
import { Console } from "node:console";
import { type Diagnostic, hasErrors } from "../diagnostics/diagnostic.js";
import { escapeInvisible } from "../diagnostics/invisible.js";
import { counted, renderDiagnostics } from "../diagnostics/render.js";

export const EXIT = { ok: 0, failed: 1, usage: 2 } as const;

const WARNINGS_SHOWN = 5;

export function usesColor(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR ? !["0", "false"].includes(FORCE_COLOR) : Boolean(stream.isTTY) && TERM !== "dumb";
}

let showsProgress = false;

/** One line on a terminal, which the next output replaces. Without `text`, it clears the line. */
export function progress(text = "") {
  if (!process.stderr.isTTY || process.env.TERM === "dumb" || !(text || showsProgress)) return;
  process.stderr.write(`\r\x1b[K${escapeInvisible(text).slice(0, (process.stderr.columns || 80) - 1)}`);
  showsProgress = text !== "";
}

function writeLine(stream: NodeJS.WriteStream, text: string) {
  progress();
  stream.write(text.endsWith("\n") ? text : `${text}\n`);
}

export const print = (text: string) => writeLine(process.stdout, text);
export const printNote = (text: string) => writeLine(process.stderr, text);

/** For a command that runs the project's code, whose logs must not mix with the result. */
export function logToStderr() {
  globalThis.console = new Console(process.stderr);
}

/** JSON escapes only the first 32 control characters, and a terminal obeys some of the others. */
export function jsonText(value: unknown, indent = 2): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escaped);
}

export const printJson = (value: unknown) => print(jsonText(value));

/** By file and line. Those with no place keep their order, and come first. */
const byPlace = ({ place: a }: Diagnostic, { place: b }: Diagnostic) =>
  (a?.file ?? "").localeCompare(b?.file ?? "") || (a && b ? a.line - b.line || a.column - b.column : 0);

/** Errors come last, where the eye is. Many warnings are summarised, unless `verbose`. */
export function printDiagnostics(diagnostics: readonly Diagnostic[], { verbose = false }: { verbose?: boolean } = {}) {
  const errors = diagnostics.filter(({ severity }) => severity === "error").sort(byPlace);
  const warnings = diagnostics.filter(({ severity }) => severity === "warning");
  const shown = verbose ? warnings : warnings.slice(0, hasErrors(diagnostics) ? 0 : WARNINGS_SHOWN);
  const text = renderDiagnostics([...shown, ...errors], { color: usesColor(process.stderr) });
  if (text) printNote(`${text}\n\n`);
  const hidden = warnings.length - shown.length;
  if (hidden > 0) printNote(`${counted(hidden, "warning")} not shown; \`toolmint generate --verbose\` shows all.`);
}
