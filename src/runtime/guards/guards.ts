// What a call must pass before anything is sent. A guard that fails denies.
import type { Call, Input, ValidInput } from "../call.js";
import type { ToolDescriptor } from "../descriptor.js";
import { CallFailure, denied } from "../failure.js";
import { deepFreeze } from "../json.js";
import type { ApprovalRequest, Context, GuardName, GuardRequest } from "../types.js";
import { approvalRequest, approve, canAsk, decide, guardFailed, isUnlessMet, type WaitForPerson } from "./approval.js";
import { checkConstraint } from "./constraints.js";
import { finished } from "./facts.js";
import type { Grant } from "./grant.js";
import { type Charge, chargesOf, limitFailure, sumsOf, totalsOf } from "./limits.js";
import type { Charged, RunState } from "./run.js";
import { type Claim, claimsOf, unvouchedFailure, unvouchedOf } from "./vouching.js";

/** A call that is made, or only asked about. */
export interface Proposal {
  tool: ToolDescriptor;
  valid: ValidInput;
  context: Context;
  grant: Grant | undefined;
  run: RunState | undefined;
  /** The guard that is deciding. */
  guard?: GuardName;
  // What earlier guards have worked out.
  claims?: Claim[];
  unvouched?: Claim[];
  charges?: Charge[];
}

interface GuardedCall extends Proposal {
  call: Call;
  waitForPerson: WaitForPerson;
  totals?: Extract<Charged, { totals: unknown }>["totals"];
  /** Tells the calls that wait for a cap that this one has been approved or declined. */
  release?: (() => void) | undefined;
}

/** It throws to refuse, and gives nothing to wait for where it does not apply. */
type Guard = (guarded: GuardedCall) => unknown;

/** In order. The first refusal ends the call. Nobody is asked about a call that another guard would refuse. */
const GUARDS: [GuardName, Guard][] = [
  ["approval", ({ call }) => call.options.declined && decide(call, "call", false)],
  ["validate", (guarded) => guarded.tool.validate && validateHook(guarded)],
  ["runStore", (guarded) => guarded.run?.stored && readsHistory(guarded.tool) && fromStore(guarded, readStore)],
  ["requires", checkRequires],
  ["from", checkVouching],
  ["maxCalls", checkLimits],
  ["constraints", (guarded) => hasConstraint(guarded) && guarded.call.deadline.race(checkConstraints(guarded))],
  ["beforeCall", (guarded) => guarded.call.toolset.beforeCall && beforeCall(guarded)],
  ["maxCalls", (guarded) => guarded.run && guarded.charges?.length && reserve(guarded, guarded.run, guarded.charges)],
  ["approval", (guarded) => asks(guarded, guarded.totals) && approval(guarded)],
];

export async function passGuards(guarded: GuardedCall): Promise<void> {
  const { call, run } = guarded;
  try {
    for (const [name, guard] of GUARDS) {
      guarded.guard = name;
      const pending = guard(guarded);
      if (pending) await pending;
    }
    call.deadline.check();
  } catch (error) {
    call.guard = guarded.guard;
    if (guarded.totals) await run?.refund(guarded.charges ?? []);
    throw error;
  } finally {
    guarded.release?.();
  }
}

export function needsRun(tool: ToolDescriptor): boolean {
  const { requires, from, linksFrom, maxCalls, maxTotal } = tool;
  const needsHistory = (source: object) => !("context" in source);
  const isLimited = maxCalls !== undefined || Boolean(maxTotal?.length);
  return isLimited || Boolean(requires?.length || from?.some(needsHistory) || linksFrom?.some(needsHistory));
}

const readsHistory = (tool: ToolDescriptor) => needsRun(tool) || totalsOf(tool).length > 0;

/** Whether the call would reach the approver, as far as can be told without waiting. It may throw a refusal. */
export function wouldAsk(proposal: Proposal): boolean {
  if (!proposal.run?.stored) return checkHistory(proposal);
  // The copy may lack what another process has added, so it can show that a value is vouched for, and no more.
  if (proposal.tool.unvouched) checkVouching(proposal);
  return asks(proposal, undefined);
}

/** What the approver would be given. It runs none of the host's hooks, and may throw a refusal. */
export async function foreseeApproval(proposal: Proposal): Promise<ApprovalRequest | undefined> {
  if (readsHistory(proposal.tool)) await readStore(proposal);
  if (!checkHistory(proposal)) return undefined;
  if (hasConstraint(proposal)) await checkConstraints(proposal);
  return approvalRequest(proposal.tool, requestOf(proposal), proposal.unvouched ?? []);
}

/** Runs the guards that read the history, and says whether the call would then ask. */
function checkHistory(proposal: Proposal): boolean {
  for (const check of [checkRequires, checkVouching, checkLimits]) check(proposal);
  const { run, charges } = proposal;
  return asks(proposal, run && charges && sumsOf(charges, ({ name, amount }) => run.history.count(name).plus(amount)));
}

const asks = ({ tool, valid, unvouched }: Proposal, totals: GuardedCall["totals"]) =>
  Boolean(unvouched?.length) || !isUnlessMet(tool, valid.input, totals);

function requestOf({ tool, valid, context, run }: Proposal): GuardRequest {
  return Object.freeze({ tool: tool.name, input: deepFreeze<Input>(valid.input), context, run: run?.handle });
}

async function validateHook(guarded: GuardedCall): Promise<void> {
  const { call, tool } = guarded;
  const problem = await call.askHost(() => tool.validate?.(requestOf(guarded).input, call.context), guardFailed);
  if (typeof problem === "string") throw new CallFailure("invalid_input", problem || "The arguments are not valid.");
  if (problem != null && problem !== true) throw guardFailed();
}

/** The store has its own time limit. A charge is never abandoned, or its place could not be given back. */
async function fromStore<T>(guarded: GuardedCall, use: (proposal: Proposal) => T): Promise<Awaited<T>> {
  try {
    return await guarded.call.untimed(async () => await use(guarded));
  } catch (error) {
    guarded.guard = "runStore";
    guarded.call.report(error);
    throw denied("This run's history could not be reached, so the call was not made. Try again later.");
  }
}

function readStore(proposal: Proposal): Promise<void> | undefined {
  const { tool, valid, run } = proposal;
  proposal.claims = claimsOf(tool, valid.input);
  return run?.stored?.read([...(tool.requires ?? []).map(finished), ...proposal.claims.flatMap(({ facts }) => facts)]);
}

function checkRequires({ tool, run }: Proposal): void {
  const missing = tool.requires?.filter((name) => !run?.history.facts.has(finished(name)));
  if (!missing?.length) return;
  const accepted = missing.filter((name) => run?.checkUsed([name], "all").ok).join(" and ");
  const advice = accepted
    ? `${accepted} was only accepted, and its work may not have finished. Tell the user.`
    : "Make it, then try again.";
  throw denied(`${tool.name} needs a successful call of ${missing.join(" and ")} first. ${advice}`);
}

function checkVouching(proposal: Proposal): void {
  const { tool, valid, run, context } = proposal;
  if (!tool.from && !tool.linksFrom) return;
  proposal.unvouched = unvouchedOf(proposal.claims ?? claimsOf(tool, valid.input), run?.history, context);
  const [first] = proposal.unvouched;
  if (!first || tool.unvouched === "ask") return;
  proposal.guard = first.rule;
  throw unvouchedFailure(first);
}

/** Refuses early what cannot fit, so that no hook hears of it. `reserve` has the last word. */
function checkLimits(proposal: Proposal): void {
  const { tool, valid, run } = proposal;
  if (!run || (tool.maxCalls === undefined && !tool.maxTotal && !tool.approval)) return;
  proposal.guard = "maxTotal";
  proposal.charges = chargesOf(tool, valid.input, run.history);
  const excess = run.history.excess(proposal.charges);
  if (excess && !run.undecided(tool.name)) throw overLimit(proposal, run, excess);
}

function overLimit(proposal: Proposal, run: RunState, excess: Charge): CallFailure {
  proposal.guard = excess.argument === undefined ? "maxCalls" : "maxTotal";
  return limitFailure(proposal.tool.name, excess, run.history);
}

/** Counts the call before anyone is asked. Where calls that may yet be declined fill the cap, it waits for them. */
async function reserve(guarded: GuardedCall, run: RunState, charges: Charge[]): Promise<void> {
  const { call, tool, waitForPerson } = guarded;
  for (;;) {
    const charged = (run.stored ? await fromStore(guarded, () => run.charge(charges)) : run.charge(charges)) as Charged;
    if ("totals" in charged) {
      guarded.totals = charged.totals;
      if (canAsk(tool)) guarded.release = run.hold(tool.name, charges);
      return;
    }
    const undecided = run.undecided(tool.name);
    if (!undecided) throw overLimit(guarded, run, charged.excess);
    const decided = Promise.race(undecided);
    await waitForPerson(call, () => call.deadline.race(decided));
  }
}

const hasConstraint = ({ grant, tool }: Proposal) => grant?.constraints.get(tool.name) !== undefined;

const checkConstraints = ({ grant, tool, valid }: Proposal) =>
  checkConstraint(grant?.constraints.get(tool.name) as object, valid);

async function beforeCall(guarded: GuardedCall): Promise<void> {
  const { call } = guarded;
  const verdict = await call.askHost(() => call.toolset.beforeCall?.(requestOf(guarded)), guardFailed);
  if (isRefusal(verdict)) {
    const reason = typeof verdict === "object" ? verdict?.deny : verdict;
    throw denied(`The call was refused. ${(typeof reason === "string" && reason) || "Do not repeat it."}`);
  }
}

/** `false` and a bare reason can only mean no. Any other value may be what a one-line observer happened to return. */
function isRefusal(verdict: unknown): boolean {
  if (verdict === false || typeof verdict === "string") return true;
  return ((verdict as { deny?: unknown } | undefined)?.deny ?? false) !== false;
}

function approval(guarded: GuardedCall): Promise<void> {
  const { call, tool, waitForPerson, unvouched = [] } = guarded;
  return approve(call, tool, requestOf(guarded), unvouched, waitForPerson);
}
