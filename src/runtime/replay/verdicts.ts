// The verdicts of a replay, and the one that a call had when it was recorded.
import type { GuardName } from "../types.js";
import type { CallEntry } from "./events.js";
import type { Doubt } from "./gaps.js";

export type ReplayVerdict = "ok" | "asks" | "refused" | "unknown";

export interface Judgement {
  verdict: ReplayVerdict;
  /** Null where none stops it. */
  guard: GuardName | null;
  message: string;
}

export const PASSES: Judgement = { verdict: "ok", guard: null, message: "No guard stops it." };

export const unknownFor = ({ guard, reason }: Doubt): Judgement => ({
  verdict: "unknown",
  guard,
  message: `It depends on ${reason}, which is not recorded.`,
});

const GRAVITY: ReplayVerdict[] = ["ok", "asks", "unknown", "refused"];

export const isGraver = (a: ReplayVerdict, b: ReplayVerdict) => GRAVITY.indexOf(a) > GRAVITY.indexOf(b);

/** A step that its workflow's approval covers asks nobody. */
export function wasAsked({ approval, refusedBy, stoppedAt }: CallEntry): boolean {
  return approval ? approval.by !== "parent" : (refusedBy ?? stoppedAt) === "approval";
}

export const wasDeclined = (entry: CallEntry) => wasAsked(entry) && !entry.approval?.approved;

export function recordedVerdict(entry: CallEntry, reads: CallEntry[]): ReplayVerdict {
  if (entry.refusedBy && !wasDeclined(entry)) return "refused";
  return wasAsked(entry) || reads.some(wasAsked) ? "asks" : "ok";
}

/** Whether its verdict stays as it was: no whitelist has a say in the host's own rules, its store or a cancellation. */
export function isSettled({ refusedBy, stoppedAt, lockDigest, role }: CallEntry, reads: CallEntry[] = []): boolean {
  // A name that was no tool has no digest, and a step is refused by its workflow's `uses`.
  if (refusedBy === "allow") return lockDigest !== undefined && role === undefined;
  if (refusedBy === "target") return reads.some((read) => isSettled(read));
  return stoppedAt !== undefined || ["constraints", "beforeCall", "runStore"].includes(refusedBy ?? "");
}
