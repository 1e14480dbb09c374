import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import { displayPath } from "../diagnostics/render.js";
import { locateWhitelist, lockFileOf } from "../whitelist/locate.js";
import { checkTypes } from "./check-types.js";
import { checkZod } from "./out-dir.js";
import { type ProjectOptions, type ProjectResult, prepareEach, report, withoutContent } from "./prepare.js";

const STATES = { add: "is missing", change: "is out of date", remove: "belongs to no tool any more" };

function staleFiles({ whitelist, changes }: ProjectResult, editedCode: string[]): Diagnostic[] {
  const cause = `: ${editedCode.join(", ")} ${editedCode.length > 1 ? "have" : "has"} changed`;
  return changes.map(({ file, action }, index) => {
    const why = editedCode.length > 0 && file === lockFileOf(whitelist) ? cause : "";
    const hint = index === changes.length - 1 && { hint: "Run `toolmint generate`, and commit what it writes." };
    return { severity: "error", message: `${displayPath(file)} ${STATES[action]}${why}.`, ...hint };
  });
}

export async function checkEach(
  files: string[],
  options: ProjectOptions,
  allFiles?: string[],
): Promise<ProjectResult[]> {
  const agents = await prepareEach(files, options, allFiles);
  for (const { result, prepared } of agents) if (prepared) report(result, checkZod(prepared.outDir, "error"));
  const ready = agents.flatMap(({ result, prepared }) => (prepared && result.ok ? { result, prepared } : []));
  for (const { result, prepared } of ready) {
    result.changes = withoutContent(prepared.writes);
    report(result, [...staleFiles(result, prepared.editedCode), ...prepared.unaccepted, ...prepared.gaps]);
  }
  options.onProgress?.("Checking types");
  try {
    const typeErrors = checkTypes(ready.map(({ prepared }) => prepared));
    for (const [index, { result }] of ready.entries()) report(result, typeErrors[index] ?? []);
  } catch (error) {
    for (const { result } of ready) report(result, [diagnosticOf(error)]);
  }
  return agents.map(({ result }) => result);
}

/** Fails if `generate` would touch a file, or if a hook does not type-check or escapes the lock. It writes nothing. */
export async function check(options: ProjectOptions = {}): Promise<ProjectResult> {
  return (await checkEach([locateWhitelist(options.config)], options))[0] as ProjectResult;
}
