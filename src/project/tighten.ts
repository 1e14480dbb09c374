// Learns a narrower whitelist from good runs, and tries it on those runs before it is written.
import { writeWhitelist } from "../authoring/insert.js";
import { type Diagnostic, hasErrors } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import { counted } from "../diagnostics/render.js";
import type { RecordedRuns } from "../recording/runs.js";
import type { ChangeCount, ReplayTotals } from "../review/replayed.js";
import type { RecordedRun } from "../runtime/replay/events.js";
import type { SpecCache } from "../spec/load.js";
import { type Draft, Drafter } from "../tighten/draft.js";
import { Evidence, Observer } from "../tighten/evidence.js";
import { type Proposal, propose, RUNS_TO_CAP, RUNS_TO_REMOVE, removesTool } from "../tighten/propose.js";
import { Subjects } from "../tighten/subjects.js";
import { loadWhitelist, readWhitelistText } from "../whitelist/load.js";
import { loadProject, type Project } from "./load.js";
import { openRuns, type RecordingOptions, replayRuns } from "./replay.js";

export type { Proposal };

const FOLDS = 4;

export interface TightenOptions extends RecordingOptions {
  /** Edits the whitelist in place. */
  write?: boolean | undefined;
}

export interface TightenResult {
  ok: boolean;
  diagnostics: Diagnostic[];
  whitelist?: string;
  /** Whether the whitelist was changed. */
  written: boolean;
  proposals: Proposal[];
  /** How many runs it takes to remove a tool or an input, and to cap or bound one. */
  enough: { remove: number; cap: number };
  /** The tools that no run called, and that stay. */
  uncalled: string[];
  /** The runs that it learnt from, and how many of them the narrower whitelist would have interrupted. */
  learnt: { runs: number; interrupted: number };
  /** The same, where each quarter of the runs meets what the other three would have taught. Absent for one run. */
  heldOut?: { runs: number; interrupted: number };
}

/** The calls outside any run are no run to hold out. They have the fold after the last, and are always learnt from. */
function* withFolds(runs: Iterable<RecordedRun>): Generator<[RecordedRun, number]> {
  let count = 0;
  for (const run of runs) yield [run, run.id === undefined ? FOLDS : count++ % FOLDS];
}

function* inFold(runs: Iterable<RecordedRun>, wanted: number): Generator<RecordedRun> {
  for (const [run, fold] of withFolds(runs)) if (fold === wanted) yield run;
}

const sumOf = (parts: Evidence[]) => parts.reduce((sum, part) => sum.add(part), new Evidence());

/** Whether this proposal can be what makes such calls refused. */
function mayCause({ tool, step = tool, guard }: ChangeCount, proposal: Proposal): boolean {
  const { input, rules, keys, remove } = proposal;
  if (proposal.tool !== step || proposal.left) return false;
  return guard === "input" ? Boolean(input && (rules ?? remove)) : (guard ?? "") in { ...rules, ...keys };
}

/** A draft that refuses none of the good calls that today's whitelist lets through. */
async function settle(drafter: Drafter, proposals: Proposal[], today: Project, runs: RecordedRuns) {
  const refusals = ({ counts }: ReplayTotals) => counts.filter(({ now }) => now === "refused");
  const sumLike = (counts: ChangeCount[], { tool, step }: ChangeCount) =>
    counts.reduce((sum, each) => sum + (each.tool === tool && each.step === step ? each.count : 0), 0);
  let before: ChangeCount[] | undefined;
  for (;;) {
    const draft = await drafter.draft(proposals);
    const totals = await replayRuns(draft.project, runs.each("Trying the proposals"));
    const refused = refusals(totals);
    if (refused.length > 0) before ??= refusals(await replayRuns(today, runs.each("Replaying")));
    const added = refused.filter((each) => sumLike(refused, each) > sumLike(before ?? [], each));
    const causes = proposals.filter((proposal) => added.some((each) => mayCause(each, proposal)));
    if (causes.length === 0) return { draft, totals };
    for (const proposal of causes) proposal.left = "The tool would then refuse calls of these very runs.";
  }
}

function warningsOn({ hasAnswers, hasUserText, hasRuns, runs }: Evidence, { steerable }: Subjects): Diagnostic[] {
  const warning = (message: string, hint: string): Diagnostic[] => [{ severity: "warning", message, hint }];
  if (!hasRuns) {
    const message = `The ${counted(runs, "call")} had no run, so no source or cap is proposed: those need one.`;
    return warning(message, "Make the calls through `startRun`, or name a run to the server.");
  }
  if (steerable.size === 0 || hasUserText) return [];
  return hasAnswers
    ? warning("No run has the user's words, so `$user` vouches for nothing.", "Give each run its `userText`.")
    : warning("An audit file has no answers, so no source is proposed.", "Record with `--record` or `onRecord`.");
}

async function learn(options: TightenOptions, result: TightenResult): Promise<void> {
  options.onProgress?.("Reading the whitelist and its specs");
  const specs: SpecCache = new Map();
  const whitelist = loadWhitelist(options.config);
  const today: Draft = { text: readWhitelistText(whitelist.file), project: await loadProject(whitelist, specs) };
  const { plan, policies, diagnostics } = today.project;
  result.whitelist = whitelist.file;
  if (hasErrors(diagnostics)) return void result.diagnostics.push(...diagnostics);

  const runs = openRuns(options, result.diagnostics);
  const subjects = new Subjects(plan, whitelist, policies);
  const observer = new Observer(subjects);
  const folds = Array.from({ length: FOLDS + 1 }, () => new Evidence());
  for (const [run, fold] of withFolds(runs.each("Learning"))) folds[fold]?.add(observer.observe(run));
  const evidence = sumOf(folds);
  if (evidence.tools.size === 0) {
    const message = "No call in the recordings was let through to a tool of this whitelist.";
    return void result.diagnostics.push({ severity: "error", message, hint: "Are they another agent's?" });
  }
  result.diagnostics.push(...warningsOn(evidence, subjects));

  const drafter = new Drafter(today, subjects, specs);
  const proposals = propose(subjects, evidence, whitelist.data);
  const { draft, totals } = await settle(drafter, proposals, today.project, runs);
  const isRemoved = (name: string) => proposals.some((each) => each.tool === name && removesTool(each));
  result.proposals = proposals;
  result.uncalled = [...subjects.judged.keys()].filter((name) => !evidence.tools.get(name)?.calls && !isRemoved(name));
  result.learnt = { runs: totals.runs, interrupted: totals.interrupted };

  if (totals.runs > 1 && draft !== today) {
    const heldOut = { runs: 0, interrupted: 0 };
    for (let fold = 0; fold < Math.min(FOLDS, totals.runs); fold++) {
      const { project } = await drafter.draft(propose(subjects, sumOf(folds.toSpliced(fold, 1)), whitelist.data));
      const held = await replayRuns(project, inFold(runs.each(`Trying on unseen runs, ${fold + 1} of ${FOLDS}`), fold));
      heldOut.runs += held.runs;
      heldOut.interrupted += held.interrupted;
    }
    result.heldOut = heldOut;
  }

  if (!options.write || draft === today) return;
  if (readWhitelistText(whitelist.file) !== today.text) {
    const message = "The whitelist was edited meanwhile, so nothing was written.";
    return void result.diagnostics.push({ severity: "error", message, hint: "Run it again." });
  }
  writeWhitelist(whitelist.file, draft.text);
  result.written = true;
}

/** Proposes a narrower whitelist from runs that are known to be good. It sends nothing. */
export async function tighten(options: TightenOptions): Promise<TightenResult> {
  const result: TightenResult = {
    ok: true,
    diagnostics: [],
    written: false,
    proposals: [],
    enough: { remove: RUNS_TO_REMOVE, cap: RUNS_TO_CAP },
    uncalled: [],
    learnt: { runs: 0, interrupted: 0 },
  };
  await learn(options, result).catch((error) => result.diagnostics.push(diagnosticOf(error)));
  return { ...result, ok: !hasErrors(result.diagnostics) };
}
