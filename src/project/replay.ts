// Judges recorded calls by what the whitelist and its specs give now.
import { type Diagnostic, hasErrors } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import { listNames } from "../plan/reporter.js";
import { RecordedRuns } from "../recording/runs.js";
import { ReplayTally, type ReplayTotals } from "../review/replayed.js";
import type { RecordedRun } from "../runtime/replay/events.js";
import { Replayer, type VerdictChange } from "../runtime/replay/replayer.js";
import type { AnyTool } from "../runtime/types.js";
import { locateWhitelist } from "../whitelist/locate.js";
import { type Loaded, loadEach, type Project } from "./load.js";
import { plannedTools } from "./planned-tools.js";
import type { ProjectOptions } from "./prepare.js";

export interface RecordingOptions extends ProjectOptions {
  /** Recordings or audit files, in any order. */
  files: string[];
}

export interface ReplayOptions extends RecordingOptions {
  /** Hand-written tools, to be judged beside the whitelist's. */
  tools?: readonly AnyTool[] | undefined;
  /** Gets each change as it is found. `changes` then stays empty, so that memory does not grow with them. */
  onChange?: ((change: VerdictChange) => void) | undefined;
}

export interface ReplayResult extends ReplayTotals {
  /** Whether the replay could be made, whatever it found. */
  ok: boolean;
  diagnostics: Diagnostic[];
  changes: VerdictChange[];
}

/** Warnings about the files are added to `diagnostics`. */
export const openRuns = ({ files, onProgress }: RecordingOptions, diagnostics: Diagnostic[]) =>
  new RecordedRuns(files, { onProgress, onWarning: (warning) => diagnostics.push(warning) });

/** The whitelist's errors are added to `diagnostics`. Its warnings are for `generate` to tell. */
export async function openProject({ config, onProgress }: ProjectOptions, diagnostics: Diagnostic[]) {
  const [loaded] = (await loadEach([locateWhitelist(config)], onProgress)) as [Loaded];
  if (!loaded.project) diagnostics.push(...loaded.diagnostics);
  return loaded.project;
}

export async function replayRuns(
  project: Project,
  runs: Iterable<RecordedRun>,
  { tools = [], onChange }: Pick<ReplayOptions, "tools" | "onChange"> = {},
  diagnostics: Diagnostic[] = [],
): Promise<ReplayTotals> {
  const replayer = new Replayer([...tools, ...(await plannedTools(project))]);
  const tally = new ReplayTally();
  const note = (change: VerdictChange) => {
    tally.addChange(change);
    onChange?.(change);
  };
  for (const run of runs) tally.addRun(run.id, await replayer.play(run, note));
  if (replayer.unjudged.size > 0) {
    const message = `The whitelist does not have the hand-written ${listNames(replayer.unjudged)}, whose own calls stay as recorded.`;
    diagnostics.push({ severity: "warning", message, hint: "The library's replay takes them as `tools`." });
  }
  return tally.totals;
}

/** Lists the recorded calls whose verdict would now be another. It sends and writes nothing. */
export async function replay(options: ReplayOptions): Promise<ReplayResult> {
  const diagnostics: Diagnostic[] = [];
  const changes: VerdictChange[] = [];
  const { tools, onChange = (change: VerdictChange) => changes.push(change) } = options;
  let { totals } = new ReplayTally();
  try {
    const project = await openProject(options, diagnostics);
    const runs = project && openRuns(options, diagnostics).each("Replaying");
    if (project && runs) totals = await replayRuns(project, runs, { tools, onChange }, diagnostics);
  } catch (error) {
    diagnostics.push(diagnosticOf(error));
  }
  return { ok: !hasErrors(diagnostics), diagnostics, ...totals, changes };
}
