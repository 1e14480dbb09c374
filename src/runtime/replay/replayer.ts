// Plays recorded runs through today's tools. A run goes on as it was recorded: only its history is today's.
import type { Call } from "../call.js";
import { isValueFact } from "../guards/facts.js";
import { claimsOf } from "../guards/guards.js";
import { RunState } from "../guards/run.js";
import { GUARDS, guardsOf } from "../guards/table.js";
import { type CallScope, type ToolCore, withSteps } from "../pipeline/scope.js";
import type { AnyTool, GuardName, ToolSuccess } from "../types.js";
import { type CallEntry, type RecordedRun, type RunEvent, WRITTEN, wasLetThrough, withMask } from "./events.js";
import { HistoryGaps } from "./gaps.js";
import { standInScope } from "./stand-ins.js";
import { type Judgement, PASSES, type ReplayVerdict, recordedVerdict, Trial } from "./trial.js";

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
const GRAVITY: ReplayVerdict[] = ["ok", "asks", "unknown", "refused"];
const isGraver = (a: ReplayVerdict, b: ReplayVerdict) => GRAVITY.indexOf(a) > GRAVITY.indexOf(b);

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

/** The host's own rules are in no whitelist, so what they refused stays refused. */
function isSettled({ refusedBy, stoppedAt, lockDigest, role }: CallEntry): boolean {
  if (refusedBy === "allow") return lockDigest !== undefined && role === undefined;
  return stoppedAt !== undefined || ["constraints", "beforeCall", "runStore"].includes(refusedBy ?? "");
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
    const gaps = new HistoryGaps(scope);
    const forget = run && recorded.isLarge ? forgetter(recorded, scope, run) : undefined;
    const open = new Map<number, OpenCall>();
    let [calls, isFirst] = [0, true];

    for (const event of recorded.events()) {
      if (event.type === "user") void run?.addUserText([event.text]);
      else if (event.type === "restore") {
        // Where the calls before it are recorded, today's history of them stands.
        if (isFirst) gaps.start = event;
        if (isFirst) run?.history.merge({ ...event, userText: [] });
      } else if (event.type === "begin") {
        const { parentId, parentOrder, order } = event.call;
        const parent = parentOrder === undefined ? undefined : open.get(parentOrder);
        const root = parentId === undefined ? { index: calls++, was: "ok" as const, now: PASSES } : parent?.root;
        open.set(order, await this.#begin(event, root, parent, scope, gaps));
      } else {
        const entry = event.call;
        const ended = open.get(entry.order);
        open.delete(entry.order);
        if (ended?.isMade) learn(entry, ended, scope, gaps);
        forget?.();
        const root = entry.parentId === undefined ? ended?.root : undefined;
        if (root && root.was !== root.now.verdict) onChange(changeOf(recorded, entry, root));
      }
      isFirst = false;
    }
    return calls;
  }

  async #begin(
    event: Extract<RunEvent, { type: "begin" }>,
    root: ModelCall | undefined,
    parent: OpenCall | undefined,
    inRun: CallScope,
    gaps: HistoryGaps,
  ): Promise<OpenCall> {
    const { call: entry, reads } = event;
    const isFallback = entry.role === "fallback";
    const scope = parent ? { ...inRun, parent: isFallback ? parent.call.parent : parent.call } : inRun;
    const core = (entry.parentId === undefined ? scope.visible : scope.tools).get(entry.tool);
    const trial = new Trial(event, core, scope, gaps, isFallback ? parent?.call : undefined);
    const was = recordedVerdict(entry, reads);
    const isForeign = !scope.tools.has(entry.tool) && entry.lockDigest === undefined && entry.refusedBy !== "allow";
    if (isForeign) this.unjudged.add(entry.tool);

    const isReached = !parent || (parent.isMade && (!isFallback || parent.core?.descriptor.fallback === entry.tool));
    const isKept = isForeign || isSettled(entry);
    let now: Judgement = isReached ? { ...PASSES, verdict: was } : PASSES;
    if (!isReached || isKept) trial.call.deadline.end();
    else if (parent?.core?.isWorkflow && !parent.core.steps?.includes(core as ToolCore) && was !== "refused") {
      trial.call.deadline.end();
      now = { verdict: "unknown", guard: "allow", message: `The workflow no longer uses ${entry.tool}.` };
    } else {
      this.#trial = trial;
      now = withUnplayedSteps(await trial.judge(), entry, core);
    }

    const { call } = trial;
    const isAsRecorded = isKept || now.verdict === "unknown";
    const isMade = isReached && (call.passedGuards || (isAsRecorded && wasLetThrough(entry)));
    if (isMade && !call.passedGuards && core) charge(core, entry, scope);
    if (root && isGraver(was, root.was)) root.was = was;
    if (root && isGraver(now.verdict, root.now.verdict)) root.now = parent ? { ...now, step: entry.tool } : now;
    return { root, call, core, isMade };
  }
}

/** A workflow that was stopped then made no steps, whose own guards would now have their say. */
function withUnplayedSteps(now: Judgement, entry: CallEntry, core: ToolCore | undefined): Judgement {
  if (!core?.isWorkflow || now.verdict === "refused" || recordedVerdict(entry, []) !== "refused") return now;
  const guarded = withSteps(core.steps ?? []).find(({ descriptor }) => guardsOf(descriptor).length > 0);
  const [guard = null] = guarded ? (guardsOf(guarded.descriptor) as GuardName[]) : [];
  return guarded ? { verdict: "unknown", guard, message: "It depends on its steps, which are not recorded." } : now;
}

/** For a call that goes on as recorded, though its guards could not be passed here. */
function charge({ descriptor: tool }: ToolCore, { input = {} }: CallEntry, { run }: CallScope): void {
  for (const key of guardsOf(tool)) {
    try {
      run?.history.charge(GUARDS[key].charges?.(tool, input, run.history) ?? []);
    } catch {
      // An amount that is masked adds nothing.
    }
  }
}

function learn(entry: CallEntry, { call, core }: OpenCall, { run }: CallScope, gaps: HistoryGaps): void {
  if (!wasLetThrough(entry)) {
    const tools = core?.isWorkflow ? withSteps([core]).map(({ descriptor }) => descriptor.name) : [entry.tool];
    for (const tool of tools) gaps.addUnanswered(tool);
  } else if (entry.outcome === "ok") {
    const { data, status = 200, fallback } = entry;
    run?.record(call, { ok: true, data, status, fallback, durationMs: 0 } as ToolSuccess, true);
    if (core && !fallback) gaps.addAnswered(entry, core.descriptor);
  }
}

const FACTS_BETWEEN_SWEEPS = 100_000;

/** Drops the values of a large run that none of its calls will ask about, which a first pass finds. */
function forgetter(recorded: RecordedRun, { tools }: CallScope, { history: { facts } }: RunState): () => void {
  const sought = new Set<string>();
  for (const event of recorded.events()) {
    if (event.type !== "begin") continue;
    for (const { tool: name, input, args } of [event.call, ...event.reads]) {
      const tool = tools.get(name)?.descriptor;
      if (!tool?.from && !tool?.linksFrom) continue;
      const given = input ?? args ?? {};
      const claims = claimsOf({ tool, valid: { input: given, wireInput: given } }, guardsOf(tool));
      for (const claim of claims) for (const fact of claim.facts) sought.add(fact);
    }
  }
  let kept = 0;
  return () => {
    if (facts.size < 2 * kept + FACTS_BETWEEN_SWEEPS) return;
    for (const fact of facts) if (isValueFact(fact) && !sought.has(fact)) facts.delete(fact);
    kept = facts.size;
  };
}

function changeOf({ id, caller }: RecordedRun, { tool }: CallEntry, { index, was, now }: ModelCall): VerdictChange {
  const { verdict, guard, message, step } = now;
  const where = { run: id ?? null, ...(caller !== undefined && { caller }), call: index };
  return { ...where, tool, ...(step && { step }), was, now: verdict, guard, message: withMask(message) };
}
