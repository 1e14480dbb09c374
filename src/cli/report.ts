import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { counted } from "../diagnostics/render.js";
import type { CommonOptions } from "./options.js";
import { EXIT, print, printDiagnostics, printJson, printNote } from "./terminal.js";

export const errorCount = (diagnostics: Diagnostic[]) =>
  counted(diagnostics.filter(({ severity }) => severity === "error").length, "error");

/** Prints a result as JSON, or as its diagnostics and a summary, and gives the exit code. */
export function report<Result extends { ok: boolean; diagnostics: Diagnostic[] }>(
  result: Result,
  options: Omit<CommonOptions, "config">,
  summary: (result: Result) => string,
) {
  if (options.format === "json") printJson(result);
  else {
    printDiagnostics(result.diagnostics, options);
    (result.ok ? print : printNote)(summary(result));
  }
  return result.ok ? EXIT.ok : EXIT.failed;
}
