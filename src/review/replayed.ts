// What a replay found, in counts. Nothing here holds a recorded value, so it may stand in a pull request.
import { counted } from "../diagnostics/render.js";
import { getOrInsert } from "../runtime/maps.js";
import type { ReplayVerdict, VerdictChange } from "../runtime/replay/replayer.js";
import { codeSpan } from "./wording.js";

/** The calls whose verdicts have changed in one way. */
export type ChangeCount = Pick<VerdictChange, "tool" | "step" | "was" | "now" | "guard"> & { count: number };

export interface ReplayTotals {
  runs: number;
  /** The model's own. */
  calls: number;
  /** The runs with a call that is now refused or asks, and did not before. */
  interrupted: number;
  /** The gravest first. */
  counts: ChangeCount[];
}

export interface Replayed {
  replay?: ReplayTotals | undefined;
}

const GRAVEST_FIRST: ReplayVerdict[] = ["refused", "asks", "unknown", "ok"];

export const kindOfChange = ({ tool, step, was, now, guard }: Omit<ChangeCount, "count">) =>
  JSON.stringify([tool, step, was, now, guard]);

/** Whether the user or the model would meet something that they did not then. */
export const interrupts = ({ was, now }: Pick<ChangeCount, "was" | "now">) =>
  now === "refused" || (now === "asks" && was === "ok");

export class ReplayTally {
  readonly #sums = { runs: 0, calls: 0, interrupted: 0 };
  readonly #counts = new Map<string, ChangeCount>();
  #isInterrupted = false;

  addChange(change: VerdictChange): void {
    const { tool, step, was, now, guard } = change;
    const first = () => ({ tool, ...(step && { step }), was, now, guard, count: 0 });
    getOrInsert(this.#counts, kindOfChange(change), first).count++;
    this.#isInterrupted ||= interrupts(change);
  }

  /** After its changes. With no `id`, these calls were in no run. */
  addRun(id: string | undefined, calls: number): void {
    this.#sums.calls += calls;
    if (id !== undefined && calls > 0) this.#sums.runs++;
    if (id !== undefined && this.#isInterrupted) this.#sums.interrupted++;
    this.#isInterrupted = false;
  }

  get totals(): ReplayTotals {
    const rank = ({ now }: ChangeCount) => GRAVEST_FIRST.indexOf(now);
    return { ...this.#sums, counts: [...this.#counts.values()].sort((a, b) => rank(a) - rank(b) || b.count - a.count) };
  }
}

const HAD = { refused: "refused", asks: "asked about", ok: "let through" };

export function replayVerdict({ calls, counts }: ReplayTotals): string {
  const sumOf = (verdict: ReplayVerdict) =>
    counts.reduce((sum, { now, count }) => sum + (now === verdict ? count : 0), 0);
  const all = counted(calls, "past call");
  const changed = Object.entries(HAD).flatMap(([verdict, words]) => {
    const sum = sumOf(verdict as ReplayVerdict);
    return sum > 0 ? `${words} ${sum}` : [];
  });
  const known = `This would have ${changed.length > 0 ? new Intl.ListFormat("en").format(changed) : "changed none"} of ${all}.`;
  return sumOf("unknown") > 0 ? `${known} For ${sumOf("unknown")}, the recordings do not tell.` : known;
}

const NOW = { refused: "refused by", asks: "asked about by", unknown: "unknown to" };

export function changeCountText({ tool, step, was, now, guard, count }: ChangeCount): string {
  const fate = now === "ok" ? "let through" : `${NOW[now]} ${codeSpan(guard ?? "")}`;
  const inStep = step ? ` in its step ${codeSpan(step)}` : "";
  return `${codeSpan(tool)}: ${counted(count, "call")} ${fate}${inStep}${was === "ok" ? "" : ` (${HAD[was as keyof typeof HAD]} before)`}`;
}
