import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { shownPath } from "../diagnostics/render.js";
import { checkTypes } from "./check-types.js";
import type { FileChange } from "./files.js";
import { type ProjectOptions, type ProjectResult, withoutContent, withProject } from "./prepare.js";

const STATES = { add: "is missing", change: "is out of date", remove: "belongs to no tool any more" };

function staleFile({ file, action }: FileChange, index: number, all: FileChange[]): Diagnostic {
  const hint = index === all.length - 1 && { hint: "Run `toolmint generate`, and commit what it writes." };
  return { severity: "error", message: `${shownPath(file)} ${STATES[action]}.`, ...hint };
}

/** Fails if `generate` would touch a file, or if a hook does not type-check. It writes nothing. */
export function check(options: ProjectOptions = {}): Promise<ProjectResult> {
  return withProject(options, async (prepared, result) => {
    options.onProgress?.("Checking types");
    result.changes = withoutContent(prepared.writes);
    const stale = result.changes.map(staleFile);
    result.diagnostics = result.diagnostics.concat(stale, prepared.wideningErrors, ...checkTypes([prepared]));
  });
}
