// Runs the scenario of one seed, and shrinks it if it breaks the promise.
import { isDeepStrictEqual } from "node:util";
import { Agent } from "undici";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { mockApi } from "../support/mock-api.js";
import { scratchProject } from "../support/project.js";
import { checkEdit } from "./edits.js";
import { OPENING, VALUES } from "./model.js";
import { play } from "./play.js";
import { build, namedIn } from "./project.js";
import { checkReplay } from "./replays.js";
import { scenarioOf } from "./scenario.js";
import { shrink } from "./shrink.js";

/** What one scenario at a time runs in. */
export async function openBench() {
  const dispatcher = new Agent();
  onTestFinished(() => dispatcher.destroy());
  return { mock: await mockApi(), dispatcher, projects: [scratchProject(), scratchProject()] };
}

export const emptyTally = () => ({
  whitelists: [],
  outcomes: {},
  storeFailures: {},
  gains: 0,
  notWider: 0,
  replayed: { ok: 0, asks: 0, refused: 0, unknown: 0 },
  foreseen: 0,
});

/** An edit can change what the reads before a probe did, and a replay goes on from what was recorded. */
const hasSameStart = ({ before, after }) => isDeepStrictEqual(before.start, after.start);

async function run(bench, { picks, opens, turns, edit, later }, tally = emptyTally()) {
  const owner = edit?.part.split(".")[0];
  const isOfTool = owner in VALUES;
  const called = [...turns, ...(edit ? later : [])].flatMap(({ calls }) => calls.map(({ tool }) => tool));
  const offered = [...new Set([...called, ...(isOfTool ? [owner] : [])])];

  // Under a limit on bytes, any edit that shrinks an answer would seem to show more.
  const isKept = ([part]) => !edit || !part.endsWith(".maxResponseBytes") || edit.part.endsWith(".maxResponseBytes");
  const kept = Object.fromEntries(Object.entries(picks).filter(isKept));

  const versions = [];
  for (const [at, edited] of (edit?.options.map((option) => ({ [edit.part]: option })) ?? [{}]).entries()) {
    versions.push(await build(bench.projects[at], { ...kept, ...edited }, offered));
  }
  const { apis, workflows } = versions[0].whitelist;
  const opening = OPENING.filter(({ tool }) => opens && tool in apis.depot.tools).map((call) => ({ calls: [call] }));
  // Drawn calls seldom race for one record.
  const races = Object.entries(apis.depot.tools)
    .filter(([, { target }]) => target)
    .map(([tool]) => ({ calls: Array(2).fill({ tool, caller: 0, values: {} }) }));
  const stages = versions.map((built, at) => [built, at ? later : [...opening, ...turns, ...races]]);
  const { violations, made, recordings } = await play(bench.mock, stages);
  let probes = [[], []];
  if (edit) {
    const names = (tool) => namedIn(apis.depot.tools[tool] ?? workflows[tool] ?? {}).some(([other]) => other === owner);
    // A hand-written tool is outside the lock.
    const touched = offered.filter((tool) => tool !== "lookup" && (!isOfTool || tool === owner || names(tool)));
    const edited = await checkEdit(bench, versions, { part: edit.part, tools: touched }, tally);
    violations.push(...edited.violations);
    probes = edited.probes;
  }
  for (const [at, built] of versions.entries()) {
    const pairs = probes[at].map((after, index) => ({ before: probes[1 - at][index], after }));
    violations.push(...(await checkReplay(built, recordings[at], pairs.filter(hasSameStart), tally)));
  }

  tally.whitelists.push(...versions.map(({ whitelist }) => whitelist));
  for (const { tool, result, failedStores } of made) {
    const outcome = `${tool} ${result.ok ? "ok" : result.error.kind}`;
    tally.outcomes[outcome] = (tally.outcomes[outcome] ?? 0) + 1;
    for (const store of new Set(failedStores)) tally.storeFailures[store] = (tally.storeFailures[store] ?? 0) + 1;
  }
  return { violations, made, versions };
}

/** The rules that the seed's scenario breaks. `picks` take the place of its own. */
export async function simulate(bench, seed, tally, picks = {}) {
  const scenario = scenarioOf(seed);
  const { violations } = await run(bench, { ...scenario, picks: { ...scenario.picks, ...picks } }, tally).catch(
    (cause) => {
      throw new Error(`Seed ${seed} could not be run.`, { cause });
    },
  );
  return violations;
}

/** The smallest scenario that still breaks the rule, in words. */
export async function explain(bench, seed, rule) {
  const brokenIn = ({ violations }) => violations.find(([broken]) => broken === rule);
  const scenario = await shrink(scenarioOf(seed), async (smaller) => brokenIn(await run(bench, smaller)));
  const { versions, made, violations } = await run(bench, scenario);
  const [, evidence = "not when it was run again"] = brokenIn({ violations }) ?? [];
  const [{ traits, claims, host, whitelist }, edited] = versions;
  const calls = made.map(({ tool, caller, args, faults, storeFaults = [], prompts, answer, result }) => {
    const asides = [
      ...faults.map((fault) => `the API ${fault ?? "is honest"}`),
      ...storeFaults.slice(0, 12).map((fault) => `a store ${fault ?? "works"}`),
      ...prompts.map(() => `the person ${answer}`),
    ];
    return `- caller ${caller}: ${[`${tool} ${JSON.stringify(args)}`, ...asides].join("; ")}\n  ${JSON.stringify(result.text)}`;
  });
  return [
    `Seed ${seed}: ${rule}: ${evidence}`,
    `Run it again with SIMULATION_SEED=${seed} SIMULATION_RUNS=1 npm run simulate`,
    `With ${JSON.stringify({ ...traits, ...claims, ...host })}`,
    stringify(whitelist, { aliasDuplicateObjects: false }),
    ...(edited
      ? [
          `Edited in ${scenario.edit.part}, with ${JSON.stringify(edited.claims)}`,
          stringify(edited.whitelist, { aliasDuplicateObjects: false }),
        ]
      : []),
    ...calls,
  ].join("\n");
}
