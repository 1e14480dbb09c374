// Keeps the history of a run with very many answers small.
import { isValueFact } from "../guards/facts.js";
import { claimsOf } from "../guards/guards.js";
import type { RunState } from "../guards/run.js";
import { guardsOf } from "../guards/table.js";
import type { CallScope } from "../pipeline/scope.js";
import type { RecordedRun } from "./events.js";

const FACTS_BETWEEN_SWEEPS = 100_000;

/** Gives a function that drops the values which no call of the run will ask about. A first pass finds those. */
export function factSweeper(recorded: RecordedRun, { tools }: CallScope, run: RunState): () => void {
  const { facts } = run.history;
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
