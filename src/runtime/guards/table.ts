// The guards that a tool can have, and how each is enforced. guards.ts takes a call through them.
import type { Call, Input, ValidInput } from "../call.js";
import type { GuardKey, ToolDescriptor, Voucher, WriteTarget } from "../descriptor.js";
import { CallFailure, denied } from "../failure.js";
import { deepFreeze } from "../json.js";
import { getOrInsert } from "../maps.js";
import type { Context } from "../types.js";
import { guardFailed, isUnlessMet } from "./approval.js";
import { watchedForHook } from "./context.js";
import { finished } from "./facts.js";
import type { Grant } from "./grant.js";
import type { History } from "./history.js";
import { type Charge, callCharges, maxTotalCharges, type Totals, totalsOf, unlessCharges } from "./limits.js";
import type { RunState } from "./run.js";
import { type GuardReads, readTargets, type TargetRecord, targetOf } from "./target.js";
import { checkTimeBounds } from "./time-bounds.js";
import { type Claim, linkClaims, rowClaims, valueClaims } from "./vouching.js";

/** A call that is made, or only asked about. */
export interface Proposal {
  readonly tool: ToolDescriptor;
  readonly valid: ValidInput;
  readonly context: Context;
  readonly grant: Grant | undefined;
  readonly run: RunState | undefined;
  /** In a replay, when the call was made. */
  readonly now?: number | undefined;
  /** Where its guards read. */
  readonly openReads: ((call: Call) => GuardReads) | undefined;
}

/** What the guards that make requests have and find, in one pass over them. */
export interface Findings {
  readonly reads: GuardReads | undefined;
  records?: TargetRecord[];
}

/** The ways to enforce a guard, in the order in which a call meets them. Each may throw to refuse it. */
interface Enforcement {
  /** Runs the host's code or makes a request. */
  perform(proposal: Proposal, call: Call, findings: Findings): Promise<void>;
  /** Judges by the arguments, the time and the run's history alone. */
  check(proposal: Proposal): void;
  /** The values that something must vouch for. */
  claims(tool: ToolDescriptor, input: Input): Claim[];
  /** What the call adds to its run's counts, with their caps. */
  charges(tool: ToolDescriptor, input: Input, history: History): Charge[];
  /** Whether a person must approve. `totals` are the run's sums with this call in them, if they are known. */
  asks(proposal: Proposal, unvouched: Claim[], totals: Totals | undefined): boolean;
}

interface Needs {
  /** Whether it reads a run's history, and whether the tool is then denied outside a run. */
  history(tool: ToolDescriptor): "needed" | "optional" | "unused";
  /** The facts of that history which `check` reads, and a `runStore` must first be asked for. */
  facts?(tool: ToolDescriptor): string[];
  /** Whether it can be planned only together with the other tools. */
  linksTools: boolean;
}

type AtLeastOne<Ways> = Partial<Ways> & { [Way in keyof Ways]: Pick<Ways, Way> }[keyof Ways];

export type Guard = Needs & AtLeastOne<Enforcement>;

const unused = () => "unused" as const;
const neededIf = (isNeeded: unknown) => (isNeeded ? "needed" : "unused");
const historyFor = (sources: Voucher[] | undefined) => neededIf(sources?.some((source) => !("context" in source)));

/** Of two guards that are enforced in the same way, the earlier one refuses first. */
export const GUARDS: Record<GuardKey, Guard> = {
  timeBounds: {
    check: ({ tool, valid, now }) => checkTimeBounds(tool.timeBounds ?? [], valid.input, now),
    history: unused,
    linksTools: false,
  },
  target: { perform: findTargets, history: unused, linksTools: true },
  validate: { perform: runValidate, history: unused, linksTools: false },
  requires: {
    check: checkRequires,
    history: ({ requires }) => neededIf(requires?.length),
    facts: ({ requires = [] }) => requires.map(finished),
    linksTools: true,
  },
  from: { claims: valueClaims, history: ({ from }) => historyFor(from), linksTools: true },
  linksFrom: { claims: linkClaims, history: ({ linksFrom }) => historyFor(linksFrom), linksTools: true },
  sameRow: { claims: rowClaims, history: ({ sameRow }) => neededIf(sameRow?.length), linksTools: true },
  unvouched: { asks: (_, unvouched) => unvouched.length > 0, history: unused, linksTools: false },
  maxCalls: { charges: callCharges, history: () => "needed", linksTools: false },
  maxTotal: { charges: maxTotalCharges, history: ({ maxTotal }) => neededIf(maxTotal?.length), linksTools: false },
  approval: {
    charges: unlessCharges,
    asks: ({ tool, valid }, _, totals) => !isUnlessMet(tool, valid.input, totals),
    history: (tool) => (totalsOf(tool).length > 0 ? "optional" : "unused"),
    linksTools: false,
  },
};

const GUARD_KEYS = Object.keys(GUARDS) as GuardKey[];

export const LINKING_GUARDS = GUARD_KEYS.filter((key) => GUARDS[key].linksTools);

/** Remembered, since a call asks several times. */
const keysByTool = new WeakMap<ToolDescriptor, GuardKey[]>();
const keysIn = (tool: ToolDescriptor) => GUARD_KEYS.filter((key) => tool[key] !== undefined);

export const guardsOf = (tool: ToolDescriptor) => getOrInsert(keysByTool, tool, keysIn);

export const needsRun = (tool: ToolDescriptor) => guardsOf(tool).some((key) => GUARDS[key].history(tool) === "needed");

export const readsHistory = (tool: ToolDescriptor) =>
  guardsOf(tool).some((key) => GUARDS[key].history(tool) !== "unused");

export const canAsk = (tool: ToolDescriptor) => guardsOf(tool).some((key) => GUARDS[key].asks);

/** Whether a guard might refuse a call that it has let through before, with the same input and context. */
export const mayJudgeAnew = (tool: ToolDescriptor) =>
  canAsk(tool) || needsRun(tool) || guardsOf(tool).some((key) => GUARDS[key].perform ?? GUARDS[key].check);

async function findTargets({ tool, valid, now }: Proposal, call: Call, findings: Findings): Promise<void> {
  findings.records = await readTargets(
    tool.target as WriteTarget,
    valid.input,
    call,
    findings.reads as GuardReads,
    now,
  );
}

async function runValidate({ tool, valid, context }: Proposal, call: Call, { reads, records }: Findings) {
  const tools = Object.fromEntries(tool.validateUses?.map((name) => [name, reads?.tools[name]]) ?? []);
  const given = { target: tool.target && targetOf(tool.target, records ?? []), tools };
  const seen = call.toolset.onRecord ? watchedForHook(context, call) : context;
  const problem = await call.askHost(() => tool.validate?.(deepFreeze(valid.input), seen, given), guardFailed);
  if (typeof problem === "string") throw new CallFailure("invalid_input", problem || "The arguments are not valid.");
  if (problem != null && problem !== true) throw guardFailed();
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
