// `replay` gives each recorded call the verdict that the runtime gives it under that whitelist, or says `unknown`.
import { isDeepStrictEqual } from "node:util";
import { replay } from "toolmint";

/** What became of a model's call, as its host saw it. `entries` are its recording's. */
function verdictOf({ id, prompts }, entries) {
  const own = entries.filter(({ callId, parentId }) => callId === String(id) && parentId === undefined);
  for (const { id: parent } of own) {
    own.push(...entries.filter(({ parentId, role }) => parentId === parent && role !== "guard"));
  }
  const wasDeclined = ({ refusedBy, approval }) => refusedBy === "approval" && approval?.by === "call";
  if (own.some((entry) => entry.refusedBy && !wasDeclined(entry))) return "refused";
  return prompts.length > 0 ? "asks" : "ok";
}

/** The calls of `made`, each with its verdict, and the entries that they left. */
export const recordingOf = (made, entries) => ({
  calls: made.map((call) => ({ ...call, verdict: verdictOf(call, entries) })),
  entries,
});

/** Replays the recordings against a project, and gives a way to find a call's change. */
async function changesUnder({ project, tools }, recordings) {
  const entries = recordings.flatMap((recording) => recording.entries);
  project.write("runs.jsonl", entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  const { ok, diagnostics, changes } = await replay({
    config: project.config,
    files: [project.at("runs.jsonl")],
    tools: tools.filter(({ name }) => name === "lookup"),
  });
  if (!ok) throw new Error(diagnostics.map(({ message }) => message).join(" "));

  const roots = entries.filter(({ type, parentId }) => type === "call" && parentId === undefined);
  roots.sort((a, b) => a.order - b.order);
  const idOf = ({ run, call }) => Number(roots.filter((entry) => entry.run === run)[call].callId);
  return new Map(changes.map((change) => [idOf(change), change]));
}

function* checkCall({ tool, args, verdict: recorded }, change, expected, rule) {
  const { was = recorded, now = recorded, guard, message = "It lists no change." } = change ?? {};
  const about = `${tool} ${JSON.stringify(args)}`;
  if (was !== recorded) yield ["replay misreads a recorded verdict", `${about}: ${was} for ${recorded}`];
  else if (now !== expected && now !== "unknown") yield [rule, `${about}: ${now} for ${expected}. ${guard} ${message}`];
}

/**
 * `own` was recorded under this whitelist. Each of `pairs` has the same calls recorded twice: `before` an edit that
 * leads to this whitelist, and `after` it. They are compared up to the first call that goes another way.
 */
export async function checkReplay(built, own, pairs, tally) {
  const recordings = [own, ...new Set(pairs.map(({ before }) => before))];
  if (recordings.every(({ calls }) => calls.length === 0)) return [];
  const changes = await changesUnder(built, recordings);
  const violations = [];
  let hasStoreFailed = false;
  for (const call of own.calls) {
    const change = changes.get(call.id);
    violations.push(...checkCall(call, change, call.verdict, "replay disagrees with the runtime"));
    // No recording tells which of two parallel calls reached a guard first, or what a store did as it failed.
    hasStoreFailed ||= call.failedStores.includes("runStore");
    const isUnknown = change?.now === "unknown";
    if (isUnknown && !call.isParallel && !hasStoreFailed)
      violations.push(["replay gives up on a call that is recorded whole", `${call.tool}: ${change.message}`]);
    tally.replayed[isUnknown ? "unknown" : call.verdict]++;
  }
  for (const { before, after } of pairs) {
    for (const [at, call] of before.calls.entries()) {
      const [change, later] = [changes.get(call.id), after.calls[at]];
      if (!isDeepStrictEqual(call.args, later.args) || change?.now === "unknown") break;
      violations.push(...checkCall(call, change, later.verdict, "replay misjudges an edit"));
      if (call.verdict === later.verdict) continue;
      tally.foreseen++;
      break;
    }
  }
  return violations;
}
