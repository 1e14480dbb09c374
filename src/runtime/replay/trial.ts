// One recorded call, taken through the path of every call.
import { type Answer, Call, type Input, type ValidInput } from "../call.js";
import type { ToolDescriptor } from "../descriptor.js";
import { CallFailure, denied } from "../failure.js";
import { wasReadByHook } from "../guards/context.js";
import { finished } from "../guards/facts.js";
import { claimsOf } from "../guards/guards.js";
import { guardsOf } from "../guards/table.js";
import { unvouchedFailure, unvouchedOf } from "../guards/vouching.js";
import { sameJson } from "../json.js";
import { isMaskedName, refuserOf } from "../pipeline/audit.js";
import { execute, type Outcome } from "../pipeline/execute.js";
import { outputDigestOf } from "../pipeline/recorder.js";
import type { CallScope, ToolCore } from "../pipeline/scope.js";
import { Steps } from "../pipeline/steps.js";
import type { ApprovalRequest, Context, GuardName } from "../types.js";
import { type CallEntry, type CallStart, withWritten } from "./events.js";
import {
  contextOf,
  type Doubt,
  guardsReading,
  type HistoryGaps,
  isSameTool,
  lacksContext,
  maskedPaths,
  mayLack,
} from "./gaps.js";
import type { Recorded } from "./stand-ins.js";
import { type Judgement, PASSES, unknownFor, wasAsked, wasDeclined } from "./verdicts.js";

const VOUCHING: (GuardName | null)[] = ["from", "linksFrom", "sameRow"];

export class Trial implements Recorded {
  readonly call: Call;
  readonly #entry: CallEntry;
  readonly #core: ToolCore | undefined;
  readonly #scope: CallScope;
  readonly #gaps: HistoryGaps;
  readonly #context: Context;
  readonly #reads: CallEntry[];
  readonly #answered = new Set<CallEntry>();
  /** Each could turn the verdict either way. */
  readonly #doubts: Doubt[] = [];
  #hasAsked = false;
  #valid: ValidInput | undefined;

  /** `core` is absent for a tool that the model no longer has. */
  constructor(
    { call: entry, reads }: CallStart,
    core: ToolCore | undefined,
    scope: CallScope,
    gaps: HistoryGaps,
    fallbackFor?: Call,
  ) {
    this.#entry = entry;
    this.#reads = reads;
    this.#core = core;
    this.#scope = { ...scope, now: Date.parse(entry.time) };
    this.#gaps = gaps;
    this.#context = contextOf([...reads, entry]);
    const askedReads = reads.filter(wasAsked);
    // The person answers as they did then, about the call and about each of its guards' reads.
    const approve = ({ tool }: ApprovalRequest) => {
      this.#hasAsked = true;
      if (tool === entry.tool) return !wasDeclined(entry);
      const at = askedReads.findIndex((read) => read.tool === tool);
      return at < 0 || !askedReads.splice(at, 1).some(wasDeclined);
    };
    this.call = new Call(entry.tool, core, { context: this.#context, approve }, this.#scope, fallbackFor);
  }

  async judge(): Promise<Judgement> {
    const tool = this.#core?.descriptor;
    const given = this.#entry.args ?? this.#entry.input;
    // Arguments that were not kept were no JSON object, which every tool refuses.
    const args = given ? withWritten(this.#entry, given) : [];
    if (tool) this.#doubtArguments(tool);
    const outcome = await execute(this.call, this.#scope, this.#core, args);
    if (tool) this.#doubtContext(tool, outcome);

    const judgement = this.#plainJudgement(outcome);
    const { verdict, guard } = judgement;
    const doubt =
      this.#doubts.find((each) => verdict !== "refused" || each.guard === guard) ??
      (tool && this.#doubtOnHistory(tool, judgement));
    return doubt ? unknownFor(doubt) : judgement;
  }

  validInputOf(tool: ToolDescriptor): ValidInput | undefined {
    return tool === this.#core?.descriptor ? this.#valid : undefined;
  }

  /** A read that is made again, as after an approval, gets the next answer to it, or else the last. */
  answerTo(tool: ToolDescriptor, { input }: ValidInput): Answer {
    const alike = this.#reads.filter(
      (read) => read.tool === tool.name && !read.refusedBy && sameJson(read.input, input),
    );
    const read = alike.find((each) => !this.#answered.has(each)) ?? alike.at(-1);
    const { target, validate } = this.#core?.descriptor ?? {};
    const isTarget = target?.tool === tool.name;
    const doubt = (guard: GuardName) => this.#doubts.push({ guard, reason: `an answer of ${tool.name}` });
    if (!read) {
      if (isTarget) doubt("target");
      if (validate) doubt("validate");
      throw denied("It is not recorded.");
    }
    this.#answered.add(read);
    if (read.outcome !== "ok") throw new CallFailure(read.outcome, "It failed when it was recorded.", read.status);
    const fields = isTarget ? (target.where ?? []).map(({ path }) => [...(target.rows ?? []), ...path]) : [];
    if (fields.some((path) => mayLack(read, tool, path))) doubt("target");
    // Nothing tells which fields a hook reads.
    const isAsShown = read.outputDigest === outputDigestOf(tool) && read.data !== undefined;
    if (validate && (!isAsShown || maskedPaths(read.data).some((path) => path.some(isMaskedName)))) doubt("validate");
    return { data: structuredClone(read.data), status: read.status ?? 200, more: read.partial && "" };
  }

  /** A tool that a hook imports and calls by itself would reach the network. Here it is a step, and is refused. */
  runHook<T>(hook: () => T): T {
    const standIn = (core: ToolCore) => {
      this.#doubts.push({ guard: "validate", reason: `an answer of ${core.descriptor.name}` });
      return core;
    };
    return new Steps(this.call, { ...this.#scope, standIn }, {}, []).run(hook) as T;
  }

  #doubtArguments(tool: ToolDescriptor): void {
    const { args, input, recording } = this.#entry;
    if (recording === undefined && !input) this.#doubts.push({ guard: "input", reason: "its arguments" });
    const masked = maskedPaths(args ?? input);
    if (masked.length === 0) return;
    const isSame = isSameTool(this.#entry, tool);
    const valid = input && isSame && withWritten(this.#entry, input);
    if (valid) this.#valid = { input: valid, wireInput: valid };
    for (const guard of guardsReading(tool, masked, this.#entry.userWrote)) {
      if (guard !== "input" || !isSame) this.#doubts.push({ guard, reason: "an argument that is masked" });
    }
    // Refused then, by the same rules.
    if (!input && isSame) this.#doubts.push({ guard: "input", reason: "an argument that is masked" });
  }

  #doubtContext(tool: ToolDescriptor, { result, stoppedAt }: Outcome): void {
    const [entry, context] = [this.#entry, this.#context];
    const doubt = (guard: GuardName, key: string) => this.#doubts.push({ guard, reason: `the context's ${key}` });
    for (const each of tool.target?.where ?? []) {
      if ("context" in each && lacksContext(entry, context, each.context)) doubt("target", each.context);
    }
    for (const key of Object.keys(context)) {
      if (wasReadByHook(this.call, key) && lacksContext(entry, context, key)) doubt("validate", key);
    }
    if (tool.validate && entry.recording === undefined) this.#doubts.push({ guard: "validate", reason: "the context" });
    if (!result.ok && result.error.kind !== entry.outcome && ["misconfigured", "timeout"].includes(result.error.kind)) {
      this.#doubts.push({ guard: stoppedAt ?? "input", reason: "the host's environment" });
    }
  }

  #plainJudgement(outcome: Outcome): Judgement {
    const { result } = outcome;
    const guard = refuserOf(outcome);
    const isDeclined = guard === "approval" && this.#hasAsked;
    if (guard && !isDeclined && !result.ok) return { verdict: "refused", guard, message: result.error.message };
    if (!this.#hasAsked) return PASSES;
    const [claim] = this.#unvouched();
    if (!claim) return { verdict: "asks", guard: "approval", message: "It needs approval." };
    return { verdict: "asks", guard: claim.rule, message: unvouchedFailure(claim).message };
  }

  #unvouched() {
    const [tool, input] = [this.#core?.descriptor as ToolDescriptor, this.call.input as Input];
    const claims = claimsOf({ tool, valid: { input, wireInput: input } }, guardsOf(tool));
    return unvouchedOf(claims, this.#scope.run?.history, this.#context);
  }

  /** More history could have filled a cap, or else only have let the call through. */
  #doubtOnHistory(tool: ToolDescriptor, { verdict, guard }: Judgement): Doubt | undefined {
    const cap = tool.maxCalls ? "maxCalls" : tool.maxTotal && "maxTotal";
    if (cap && verdict !== "refused" && this.#gaps.lacksCountsOf(tool, this.#entry)) {
      return { guard: cap, reason: "the start of the run" };
    }
    if (guard === "requires") {
      const missing = tool.requires?.filter((name) => !this.#scope.run?.history.facts.has(finished(name))) ?? [];
      const isOpen = missing.every((name) => this.#gaps.mayHaveCalled(name));
      return isOpen ? { guard, reason: `an answer of ${missing[0]}` } : undefined;
    }
    // A workflow's approval does not cover a step's value that nothing vouches for.
    const isByParent = guard === "approval" && verdict === "refused" && this.call.input !== undefined;
    if (!isByParent && (!VOUCHING.includes(guard) || (verdict === "asks" && tool.approval === true))) return undefined;
    const claims = this.#unvouched();
    const reasons = claims.map((claim) => this.#gaps.doubtOn(claim, this.#entry, this.#context));
    return claims[0] && reasons.every(Boolean) ? { guard: claims[0].rule, reason: reasons[0] as string } : undefined;
  }
}
