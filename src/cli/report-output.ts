// What `diff` and `review` share: where a report goes, and how it names files.
import fs from "node:fs";
import path from "node:path";
import { type Diagnostic, hasErrors } from "../diagnostics/diagnostic.js";
import { escapeInvisible } from "../diagnostics/invisible.js";
import { displayPath } from "../diagnostics/render.js";
import { repositoryPath } from "../whitelist/locate.js";
import { type AgentOptions, isFleet } from "./agents.js";
import { print, printDiagnostics, printJson, printNote, usesColor } from "./terminal.js";

export interface OutputOptions {
  output?: string;
}

/** Text as it is, and anything else as JSON. */
export function deliver(report: string | object, { output }: OutputOptions) {
  if (output === undefined) return typeof report === "string" ? print(report) : printJson(report);
  fs.mkdirSync(path.dirname(output), { recursive: true });
  fs.writeFileSync(output, typeof report === "string" ? report : `${JSON.stringify(report, null, 2)}\n`);
  printNote(`Wrote ${escapeInvisible(displayPath(path.resolve(output)))}.`);
}

export const reportOptions = (options: AgentOptions & OutputOptions) => ({
  pathOf: options.format === "text" ? displayPath : repositoryPath,
  color: options.output === undefined && usesColor(process.stdout),
  fleet: isFleet(options),
});

/** Prints any errors. With several agents there is a report all the same, which says whom it could not cover. */
export function hasReport(result: { diagnostics: Diagnostic[]; agents?: unknown[] }, options: AgentOptions): boolean {
  const failed = hasErrors(result.diagnostics);
  if (failed) printDiagnostics(result.diagnostics);
  return isFleet(options) ? Boolean(result.agents?.length) : !failed;
}
