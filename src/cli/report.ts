// How a command reports on one whitelist or several, and where the report goes.
import fs from "node:fs";
import path from "node:path";
import { type Diagnostic, hasErrors } from "../diagnostics/diagnostic.js";
import { escapeInvisible } from "../diagnostics/invisible.js";
import { counted, displayPath } from "../diagnostics/render.js";
import type { FleetResult } from "../project/fleet.js";
import type { ProjectResult } from "../project/prepare.js";
import { repositoryPath } from "../whitelist/locate.js";
import type { CommonOptions } from "./options.js";
import { EXIT, print, printDiagnostics, printJson, printNote, usesColor } from "./terminal.js";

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

export interface AgentOptions extends Omit<CommonOptions, "config"> {
  config?: string[];
  all?: boolean;
}

export const isFleet = ({ config = [], all }: AgentOptions) => all === true || config.length > 1;

export const loadFleet = () => import("../project/fleet.js");

export const toolCount = ({ agents }: FleetResult<ProjectResult>) =>
  `${counted(agents.flatMap(({ tools }) => tools).length, "tool")} of ${counted(agents.length, "agent")}`;

/** An error may stand in a shared file, so the agents that it stops are named. */
export function failureOf({ agents, diagnostics }: FleetResult<ProjectResult>): string {
  const failed = agents.filter(({ ok }) => !ok).map(({ whitelist }) => escapeInvisible(displayPath(whitelist)));
  const where = `, in ${failed.length} of ${counted(agents.length, "agent")}: ${failed.join(", ")}`;
  return `${errorCount(diagnostics)}${failed.length > 0 ? where : ""}.`;
}

export type ReportOptions = AgentOptions & { output?: string };

/** Text as it is, and anything else as JSON. */
export function deliver(report: string | object, { output }: Pick<ReportOptions, "output">) {
  if (output === undefined) return typeof report === "string" ? print(report) : printJson(report);
  fs.mkdirSync(path.dirname(output), { recursive: true });
  fs.writeFileSync(output, typeof report === "string" ? report : `${JSON.stringify(report, null, 2)}\n`);
  printNote(`Wrote ${escapeInvisible(displayPath(path.resolve(output)))}.`);
}

/**
 * Delivers a result as JSON, or prints any errors and has `write` deliver the report. With several agents there is a
 * report all the same, which says whom it could not cover.
 */
export function deliverResult(
  result: { diagnostics: Diagnostic[]; agents?: unknown[] },
  options: ReportOptions,
  write: (layout: { pathOf(file: string): string; color: boolean; fleet: boolean }) => void,
) {
  if (options.format === "json") return deliver(result, options);
  const failed = hasErrors(result.diagnostics);
  if (failed) printDiagnostics(result.diagnostics);
  const fleet = isFleet(options);
  if (fleet ? !result.agents?.length : failed) return;
  const pathOf = options.format === "text" ? displayPath : repositoryPath;
  write({ pathOf, color: options.output === undefined && usesColor(process.stdout), fleet });
}
