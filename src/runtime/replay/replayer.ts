// Plays recorded runs through today's tools. A run goes on as it was recorded: only its history is today's.
import type { Call } from "../call.js";
import { RunState } from "../guards/run.js";
import { GUARDS, guardsOf, readsHistory } from "../guards/table.js";
import { type CallScope, type ToolCore, withSteps } from "../pipeline/scope.js";
import type { AnyTool, GuardName, RunHistory, ToolSuccess } from "../types.js";
import { type CallEntry, type CallStart, type RecordedRun, WRITTEN, wasLetThrough, withMask } from "./events.js";
import { HistoryGaps } from "./gaps.js";
import { factSweeper } from "./large-runs.js";
import { standInScope } from "./stand-ins.js";
import { Trial } from "./trial.js";
import {
  isGraver,
  isSettled,
  type Judgement,
  PASSES,
  type ReplayVerdict,
  recordedVerdict,
  unknownFor,
} from "./verdicts.js";

export type { ReplayVerdict };

export interface VerdictChange {
  /** Null for a call outside any run. */
  run: string | null;
  caller?: string;
  /** Counts the model's own calls in that run, from 0. */
  call: number;
  tool: string;
  /** The step or fallback whose verdict it is, if not the tool's own. */
  step?: string;
  was: ReplayVerdict;
  now: ReplayVerdict;
  /** Null where none stops it now. */
  guard: GuardName | null;
  /** It may quote recorded values. */
  message: string;
}

/** A call of the model's has the gravest verdict among its own and its steps'. */
interface ModelCall {
  index: number;
  was: ReplayVerdict;
  now: Judgement & { step?: string };
}

/** A call between its beginning and its end. */
interface OpenCall {
  /** Absent for a step whose call is not in the recording. */
  root: ModelCall | undefined;
  call: Call;
  core: ToolCore | undefined;
  /** Whether it would be made today. */
  isMade: boolean;
}

/** The run that is being played. */
interface Play {
  readonly scope: CallScope;
  readonly gaps: HistoryGaps;
  /** Each call so far has met the tool that it was recorded with, and has kept its verdict. */
  isUnchanged: boolean;
}

export class Replayer {
  /** Called by the model, written by hand, and not among the tools. Their verdicts stay as recorded. */
  readonly unjudged = new Set<string>();
  readonly #scope: CallScope;
  #trial: Trial | undefined;

  constructor(tools: readonly AnyTool[]) {
    this.#scope = standInScope(tools, () => this.#trial as Trial);
  }

  /** Gives the number of the model's calls. One run at a time. */
  async play(recorded: RecordedRun, onChange: (change: VerdictChange) => void): Promise<number> {
    const run = recorded.id === undefined ? undefined : new RunState(this.#scope.runs, {}, () => {});
    run?.history.userWords.add(WRITTEN);
    const scope = { ...this.#scope, run };
    const play: Play = { scope, gaps: new HistoryGaps(scope), isUnchanged: true };
    const sweepFacts = run && recorded.isLarge ? factSweeper(recorded, scope, run) : undefined;
    const open = new Map<number, OpenCall>();
    let [calls, isFirst] = [0, true];

    for (const event of recorded.events()) {
      if (event.type === "user") void run?.addUserText([event.text]);
      else if (event.type === "restore") {
        // Where the calls before a snapshot are recorded, today's history of them stands.
        if (isFirst) {
          play.gaps.start = event;
          run?.history.merge({ ...event, userText: [] });
        }
      } else if (event.type === "begin") {
        const { parentId, parentOrder, order } = event.call;
        const parent = parentOrder === undefined ? undefined : open.get(parentOrder);
        const root = parentId === undefined ? { index: calls++, was: "ok" as const, now: PASSES } : parent?.root;
        open.set(order, await this.#begin(event, root, parent, play));
      } else {
        const entry = event.call;
        const ended = open.get(entry.order);
        open.delete(entry.order);
        if (ended?.isMade) learn(entry, ended, play);
        sweepFacts?.();
        const root = entry.parentId === undefined ? ended?.root : undefined;
        if (root && root.was !== root.now.verdict) onChange(changeOf(recorded, entry, root));
      }
      isFirst = false;
    }
    return calls;
  }

  async #begin(
    start: CallStart,
    root: ModelCall | undefined,
    parent: OpenCall | undefined,
    play: Play,
  ): Promise<OpenCall> {
    const { call: entry, reads } = start;
    const isFallback = entry.role === "fallback";
    const scope = parent ? { ...play.scope, parent: isFallback ? parent.call.parent : parent.call } : play.scope;
    const core = (entry.parentId === undefined ? scope.visible : scope.tools).get(entry.tool);
    const trial = new Trial(start, core, scope, play.gaps, isFallback ? parent?.call : undefined);
    const was = recordedVerdict(entry, reads);
    const isForeign = !scope.tools.has(entry.tool) && entry.lockDigest === undefined && entry.refusedBy !== "allow";
    if (isForeign) this.unjudged.add(entry.tool);
    play.isUnchanged &&= [entry, ...reads].every(
      ({ tool, lockDigest }) => lockDigest === scope.tools.get(tool)?.descriptor.lockDigest,
    );

    const isReached = !parent || (parent.isMade && (!isFallback || parent.core?.descriptor.fallback === entry.tool));
    const isKept = isForeign || isSettled(entry, reads);
    const counts = scope.run?.history.counts;
    let now: Judgement;
    if (!isReached) now = PASSES;
    else if (isKept) now = { ...PASSES, verdict: was };
    else if (parent?.core?.isWorkflow && !parent.core.steps?.includes(core as ToolCore) && was !== "refused") {
      now = { verdict: "unknown", guard: "allow", message: `The workflow no longer uses ${entry.tool}.` };
    } else {
      this.#trial = trial;
      now = await trial.judge();
      if (play.isUnchanged && core) now = withUnseenHistory(now, start, core);
      if (trial.call.passedGuards && !wasLetThrough(entry)) now = withUnplayedSteps(now, core, parent?.core);
    }
    const { call } = trial;
    call.deadline.end();

    const goesAsRecorded = isReached && (isKept || now.verdict === "unknown");
    if (goesAsRecorded) countAsRecorded(start, counts, scope);
    else play.isUnchanged &&= now.verdict === was;
    if (root && isGraver(was, root.was)) root.was = was;
    if (root && isGraver(now.verdict, root.now.verdict)) root.now = parent ? { ...now, step: entry.tool } : now;
    return { root, call, core, isMade: call.passedGuards || (goesAsRecorded && wasLetThrough(entry)) };
  }
}

const READ_HISTORY: (GuardName | null)[] = [
  "requires",
  "from",
  "linksFrom",
  "sameRow",
  "maxCalls",
  "maxTotal",
  "approval",
];

/**
 * For a run in which nothing has changed. A guard that now decides otherwise had another history then: parallel calls
 * overtook each other, a store's failure left a place taken, or some of the run's lines are in none of the files.
 */
function withUnseenHistory(now: Judgement, { call: entry, reads }: CallStart, { descriptor }: ToolCore): Judgement {
  const was = recordedVerdict(entry, reads);
  if (now.verdict === was || now.verdict === "unknown" || !readsHistory(descriptor)) return now;
  const guard = isGraver(now.verdict, was) ? now.guard : (entry.refusedBy ?? "approval");
  return guard && READ_HISTORY.includes(guard) ? unknownFor({ guard, reason: "a part of the run's history" }) : now;
}

/** For a call that was stopped then and is made now. A workflow would go on from there, to steps that may be refused. */
function withUnplayedSteps(now: Judgement, core: ToolCore | undefined, parent: ToolCore | undefined): Judgement {
  const workflow = [core, parent].find((each) => each?.isWorkflow);
  if (!workflow || now.verdict === "unknown") return now;
  const [guard = "input"] = withSteps(workflow.steps ?? []).flatMap(({ descriptor }) => guardsOf(descriptor));
  return unknownFor({ guard: guard as GuardName, reason: "how the workflow would go on" });
}

/** Counts the call and its guards' reads just if they were made then. `before` are the run's counts without them. */
function countAsRecorded(
  { call, reads }: CallStart,
  before: RunHistory["counts"] = {},
  { run, tools }: CallScope,
): void {
  if (!run) return;
  run.history.setCounts(before);
  for (const { tool: name, input = {} } of [...reads, call].filter(wasLetThrough)) {
    const tool = tools.get(name)?.descriptor;
    if (!tool) continue;
    for (const key of guardsOf(tool)) {
      try {
        run.history.charge(GUARDS[key].charges?.(tool, input, run.history) ?? []);
      } catch {
        // An amount that is masked adds nothing.
      }
    }
  }
}

function learn(entry: CallEntry, { call, core }: OpenCall, { scope, gaps }: Play): void {
  if (!wasLetThrough(entry)) {
    const tools = core?.isWorkflow ? withSteps([core]).map(({ descriptor }) => descriptor.name) : [entry.tool];
    for (const tool of tools) gaps.addUnanswered(tool);
  } else if (entry.outcome === "ok") {
    const { data, status = 200, fallback } = entry;
    scope.run?.record(call, { ok: true, data, status, fallback, durationMs: 0 } as ToolSuccess, true);
    if (core && !fallback) gaps.addAnswered(entry, core.descriptor);
  }
}

function changeOf({ id, caller }: RecordedRun, { tool }: CallEntry, { index, was, now }: ModelCall): VerdictChange {
  const { verdict, guard, message, step } = now;
  const where = { run: id ?? null, ...(caller !== undefined && { caller }), call: index };
  return { ...where, tool, ...(step && { step }), was, now: verdict, guard, message: withMask(message) };
}
