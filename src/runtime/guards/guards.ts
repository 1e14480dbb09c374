// What a call must pass before anything is sent. A guard that fails denies.
import type { Call, GuardResult, Input } from "../call.js";
import type { GuardKey } from "../descriptor.js";
import { denied } from "../failure.js";
import { deepFreeze } from "../json.js";
import type { ApprovalRequest, GuardName, GuardRequest } from "../types.js";
import { approvalRequest, approve, decision, guardFailed, type WaitForPerson } from "./approval.js";
import { checkConstraint } from "./grant.js";
import { type Charge, limitFailure, sumsOf, type Totals } from "./limits.js";
import type { Charged, RunState } from "./run.js";
import { canAsk, type Findings, GUARDS, guardsOf, type Proposal, readsHistory } from "./table.js";
import { type TargetRecord, takeTurn } from "./target.js";
import { type Claim, unvouchedFailure, unvouchedOf } from "./vouching.js";

/** Names the guard behind a failure, where the function that throws it serves several. */
class Refusal {
  readonly guard: GuardName;
  readonly cause: unknown;

  constructor(guard: GuardName, cause: unknown) {
    this.guard = guard;
    this.cause = cause;
  }
}

/** A call's place in its run's counts. */
interface Reservation {
  charges: Charge[];
  totals: Totals;
  /** Tells the calls that wait for a cap that this one has been approved or declined. */
  release: (() => void) | undefined;
}

/** It never rejects. The first refusal ends it, so nobody is asked about a call that another guard would refuse. */
export async function passGuards(proposal: Proposal, call: Call, waitForPerson: WaitForPerson): Promise<GuardResult> {
  if (call.options.declined) return decision("call", false);
  const { tool, valid, grant, run } = proposal;
  const keys = guardsOf(tool);
  let guard: GuardName = "input";
  let reservation: Reservation | undefined;
  let result: GuardResult = {};
  let endTurn: (() => void) | undefined;
  let hasWaited = false;
  // A person takes time, in which other calls may act on the record, and anyone may change it.
  const wait: WaitForPerson = (...given) => {
    hasWaited = true;
    endTurn?.();
    return waitForPerson(...given);
  };
  const judgeRecord = async () => {
    guard = "target";
    if (tool.target) endTurn = await takeTurn(tool.target, valid.input, call);
    return performAll(proposal, call, keys);
  };
  try {
    // No request is made for a call that the history or the host's constraints refuse.
    if (tool.validate && !tool.reads) await performAll(proposal, call, keys);
    if (run?.stored && readsHistory(tool)) await fromStore(call, () => readStore(proposal, keys));
    const { unvouched, charges } = checkHistory(proposal, keys);

    guard = "constraints";
    const constraint = grant?.constraints.get(tool.name);
    if (constraint !== undefined) await call.deadline.race(checkConstraint(constraint, valid));
    const records = tool.reads && (await judgeRecord());
    guard = "beforeCall";
    if (call.toolset.beforeCall) await beforeCall(proposal, call);
    guard = "maxCalls";
    if (run && charges.length > 0) reservation = await reserve(proposal, call, run, charges, wait);
    guard = "approval";
    if (asks(proposal, keys, unvouched, reservation?.totals)) {
      const question = { request: requestOf(proposal), claims: unvouched, records };
      result = await approve(call, tool, question, wait);
    }
    if (hasWaited && !result.refusal) {
      gather(keys, (key) => void GUARDS[key].check?.(proposal));
      if (tool.reads) await judgeRecord();
    }
    if (!result.refusal) call.deadline.check();
  } catch (cause) {
    result = { ...result, refusal: cause instanceof Refusal ? cause : { guard, cause } };
  }
  if (reservation && result.refusal) await run?.refund(reservation.charges);
  reservation?.release?.();
  return endTurn ? { ...result, endTurn } : result;
}

/** Runs the guards that read or call the host's code, and gives the records that they have found. */
async function performAll(proposal: Proposal, call: Call, keys: GuardKey[]): Promise<TargetRecord[] | undefined> {
  const findings: Findings = { reads: proposal.openReads?.(call) };
  try {
    for (const key of keys) {
      await GUARDS[key].perform?.(proposal, call, findings).catch((cause) => {
        throw new Refusal(key as GuardName, cause);
      });
    }
    return findings.records;
  } finally {
    findings.reads?.end();
  }
}

/** Whether the call would reach the approver, as far as can be told without waiting. It may throw a refusal. */
export function wouldAsk(proposal: Proposal): boolean {
  const { tool, run, context } = proposal;
  const keys = guardsOf(tool);
  if (!run?.stored) return foresee(proposal, keys) !== undefined;
  // The copy may lack what another process has added, so it can show that a value is vouched for, and no more.
  const unvouched = tool.unvouched ? unvouchedOf(claimsOf(proposal, keys), run.history, context) : [];
  return asks(proposal, keys, unvouched, undefined);
}

/**
 * What the approver would be given. It runs none of the tool's hooks, and may throw a refusal. `asCall` makes the call
 * that a target's read is a step of.
 */
export async function foreseeApproval(proposal: Proposal, asCall: () => Call): Promise<ApprovalRequest | undefined> {
  const { tool, valid, grant } = proposal;
  const keys = guardsOf(tool);
  if (readsHistory(tool)) await readStore(proposal, keys);
  const unvouched = foresee(proposal, keys);
  if (!unvouched) return undefined;
  const constraint = grant?.constraints.get(tool.name);
  if (constraint !== undefined) await checkConstraint(constraint, valid);
  const call = tool.target && asCall();
  const records = call && (await performAll(proposal, call, ["target"]).finally(() => call.deadline.end()));
  return approvalRequest(tool, { request: requestOf(proposal), claims: unvouched, records });
}

/** If the call would ask, with the history as it is now: the values that nothing vouches for. */
function foresee(proposal: Proposal, keys: GuardKey[]): Claim[] | undefined {
  const { run } = proposal;
  const { unvouched, charges } = checkHistory(proposal, keys);
  const totals = run && sumsOf(charges, ({ name, amount }) => run.history.count(name).plus(amount));
  return asks(proposal, keys, unvouched, totals) ? unvouched : undefined;
}

/** Runs the guards that judge by the arguments and the run's history, and gives what is left to decide. */
function checkHistory(proposal: Proposal, keys: GuardKey[]): { unvouched: Claim[]; charges: Charge[] } {
  if (keys.length === 0) return { unvouched: [], charges: [] };
  const { tool, valid, context, run } = proposal;
  gather(keys, (key) => void GUARDS[key].check?.(proposal));

  const unvouched = unvouchedOf(claimsOf(proposal, keys), run?.history, context);
  const [first] = unvouched;
  if (first && tool.unvouched !== "ask") throw new Refusal(first.rule, unvouchedFailure(first));

  // What cannot fit is refused early, so that no hook hears of it. `reserve` has the last word.
  const charges = run ? gather(keys, (key) => GUARDS[key].charges?.(tool, valid.input, run.history)) : [];
  const excess = run?.history.excess(charges);
  if (run && excess && !run.undecided(tool.name)) throw overLimit(tool.name, run, excess);
  return { unvouched, charges };
}

/** What these guards give, in one list. What one throws is a refusal in its name. */
function gather<T>(keys: GuardKey[], partOf: (key: GuardKey) => T[] | undefined): T[] {
  let all: T[] = [];
  for (const key of keys) {
    try {
      const part = partOf(key);
      if (part) all = all.length > 0 ? all.concat(part) : part;
    } catch (cause) {
      throw new Refusal(key as GuardName, cause);
    }
  }
  return all;
}

export const claimsOf = ({ tool, valid }: Pick<Proposal, "tool" | "valid">, keys: GuardKey[]) =>
  gather(keys, (key) => GUARDS[key].claims?.(tool, valid.input));

const asks = (proposal: Proposal, keys: GuardKey[], unvouched: Claim[], totals: Totals | undefined) =>
  keys.some((key) => GUARDS[key].asks?.(proposal, unvouched, totals));

function requestOf({ tool, valid, context, run }: Proposal): GuardRequest {
  return Object.freeze({ tool: tool.name, input: deepFreeze<Input>(valid.input), context, run: run?.handle });
}

function readStore(proposal: Proposal, keys: GuardKey[]): Promise<void> | undefined {
  return proposal.run?.stored?.read([
    ...gather(keys, (key) => GUARDS[key].facts?.(proposal.tool)),
    ...claimsOf(proposal, keys).flatMap(({ facts }) => facts),
  ]);
}

/**
 * The store has its own time limit. A charge is never abandoned, or its place could not be given back. The clock of an
 * enclosing call runs on, or that could make steps without end.
 */
async function fromStore<T>(call: Call, use: () => T): Promise<Awaited<T>> {
  try {
    return await call.deadline.stoppedFor(use);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    call.report(error);
    const message = "This run's history could not be reached, so the call was not made. Try again later.";
    throw new Refusal("runStore", denied(message));
  }
}

const overLimit = (tool: string, run: RunState, excess: Charge) =>
  new Refusal(excess.argument === undefined ? "maxCalls" : "maxTotal", limitFailure(tool, excess, run.history));

/** Counts the call before anyone is asked. Where calls that may yet be declined fill the cap, it waits for them. */
async function reserve(
  { tool }: Proposal,
  call: Call,
  run: RunState,
  charges: Charge[],
  waitForPerson: WaitForPerson,
): Promise<Reservation> {
  for (;;) {
    const charged = (run.stored ? await fromStore(call, () => run.charge(charges)) : run.charge(charges)) as Charged;
    if ("totals" in charged) {
      return { charges, totals: charged.totals, release: canAsk(tool) ? run.hold(tool.name, charges) : undefined };
    }
    const undecided = run.undecided(tool.name);
    if (!undecided) throw overLimit(tool.name, run, charged.excess);
    const decided = Promise.race(undecided);
    await waitForPerson(call, () => call.deadline.race(decided));
  }
}

async function beforeCall(proposal: Proposal, call: Call): Promise<void> {
  const verdict = await call.askHost(() => call.toolset.beforeCall?.(requestOf(proposal)), guardFailed);
  // `false` and a bare reason can only mean no. Any other value may be what a one-line observer happened to return.
  const isBare = verdict === false || typeof verdict === "string";
  const reason = isBare ? verdict : (verdict as { deny?: unknown } | undefined)?.deny;
  if (!isBare && (reason ?? false) === false) return;
  throw denied(`The call was refused. ${(typeof reason === "string" && reason) || "Do not repeat it."}`);
}
