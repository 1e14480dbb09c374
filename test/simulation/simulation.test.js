// Seeded projects, calls and faults, run through the real generator and runtime, and judged by oracle/.
import fs from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { beforeAll, expect, test, vi } from "vitest";
import { keysOf } from "./keys.js";
import { ENVIRONMENT } from "./marks.js";
import { VALUES } from "./model.js";
import { CREDENTIALS, TRAITS } from "./parts.js";
import { setupOf } from "./project.js";
import { castOf, scenarioOf } from "./scenario.js";
import { emptyTally, explain, openBench, simulate } from "./simulate.js";

const FIRST_SEED = Number(process.env.SIMULATION_SEED ?? 0);
const RUNS = Number(process.env.SIMULATION_RUNS ?? 160);
const isUsual = !process.env.SIMULATION_SEED && !process.env.SIMULATION_RUNS;
/** Scenarios spend much of their time in the waits between retries. */
const AT_ONCE = 6;

/** Each key that no scenario has, and why it needs none. */
const NEVER_DRAWN = {
  "top.outDir": "It says where files go.",
  "top.importExtension": "It says how files import each other.",
  "apis.source": "Only `pull` reads it.",
  "apis.extends": "It is resolved as the whitelist is read, so a tool cannot tell it from keys that are written out.",
  "workflows.sameRow": "It is the guard of `tools.sameRow`, and no simulated workflow has two arguments of one row.",
  ...Object.fromEntries(
    ["top.review", "review.rules", "review.maxTools", "review.maxTokens"]
      .concat(["review", "apis", "tools", "workflows"].map((place) => `${place}.waive`))
      .map((key) => [key, "It changes a review, and no call."]),
  ),
};

const tally = emptyTally();

beforeAll(() => {
  for (const [name, value] of Object.entries(ENVIRONMENT)) vi.stubEnv(name, value);
  // Each refusal takes a stack trace, which Vitest makes ten times as deep as Node does.
  Error.stackTraceLimit = 10;
  return vi.unstubAllEnvs;
});

test("the promise holds in every scenario", { timeout: 600_000 + RUNS * 2000 }, async () => {
  const firstSeeds = new Map();
  let next = FIRST_SEED;
  async function work() {
    const bench = await openBench();
    while (next < FIRST_SEED + RUNS) {
      const seed = next++;
      for (const [rule] of await simulate(bench, seed, tally)) {
        firstSeeds.set(rule, Math.min(seed, firstSeeds.get(rule) ?? seed));
      }
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));

  const broken = [...firstSeeds].map(([rule, seed]) => `Seed ${seed}: ${rule}`);
  const [[rule, seed] = []] = firstSeeds;
  expect(broken, rule && (await explain(await openBench(), seed, rule))).toEqual([]);
});

test.runIf(isUsual)("every key of the whitelist is drawn, or has a reason not to be", async () => {
  const bench = await openBench();
  const undrawn = (drawn = keysOf(tally.whitelists)) => [...keysOf()].filter((key) => !drawn.has(key));
  // A rare key may first come with a later seed, which is then run too.
  let missing = undrawn().filter((key) => !(key in NEVER_DRAWN));
  for (let seed = RUNS; missing.length > 0 && seed < 10 * RUNS; seed++) {
    const keys = keysOf([setupOf(scenarioOf(seed).picks, castOf(seed)).whitelist]);
    if (!missing.some((key) => keys.has(key))) continue;
    expect(await simulate(bench, seed, tally), `Seed ${seed}`).toEqual([]);
    missing = undrawn().filter((key) => !(key in NEVER_DRAWN));
  }
  expect(undrawn().sort()).toEqual(Object.keys(NEVER_DRAWN).sort());
});

// A login needs two parts to meet, so the usual seeds miss some.
test.runIf(isUsual)("every kind of login is played", async () => {
  const bench = await openBench();
  for (const [kind, logins] of Object.values(CREDENTIALS).entries()) {
    for (const [at, login] of logins.entries()) {
      const isPlayed = () => tally.whitelists.some(({ apis }) => isDeepStrictEqual(apis.depot.auth, { login }));
      if (!isPlayed()) expect(await simulate(bench, 0, tally, { "traits.login": kind, "api.auth": at })).toEqual([]);
      expect(isPlayed(), JSON.stringify(login)).toBe(true);
    }
  }
});

// So does a whitelist that waits for a link from an API that has none.
test.runIf(isUsual)("paging is played where it cannot go on", async () => {
  const bench = await openBench();
  const byLink = 4;
  for (const [at, { paging }] of TRAITS.paging.entries()) {
    if (paging.links !== "nowhere" || paging.signs === "none") continue;
    const picks = { "traits.paging": at, "traits.lists": undefined, "list_orders.paginate": byLink };
    expect(await simulate(bench, 0, tally, picks)).toEqual([]);
    expect(tally.whitelists.at(-1).apis.depot.tools.list_orders.paginate.style).toBe("link");
  }
});

// Neither a runtime that refuses everything, a diff that always says wider, nor a replay that never knows, may pass.
test.runIf(isUsual)("every tool succeeds and fails, stores fail, and edits go both ways", () => {
  for (const tool of Object.keys(VALUES)) {
    expect(tally.outcomes[`${tool} ok`], tool).toBeGreaterThan(10);
    expect(tally.outcomes[`${tool} denied`], tool).toBeGreaterThan(10);
  }
  for (const store of ["cacheStore", "runStore"]) expect(tally.storeFailures[store], store).toBeGreaterThan(30);
  expect(tally.gains).toBeGreaterThan(30);
  expect(tally.notWider).toBeGreaterThan(30);
  for (const verdict of ["ok", "asks", "refused"]) expect(tally.replayed[verdict], verdict).toBeGreaterThan(500);
  expect(tally.replayed.unknown).toBeLessThan(20);
  expect(tally.foreseen).toBeGreaterThan(50);
});

test("the oracle takes nothing from the product", () => {
  const read = (file) => fs.readFileSync(file, "utf8");
  const folder = new URL("oracle/", import.meta.url);
  const files = new Set(fs.readdirSync(folder).map((name) => new URL(name, folder).href));
  const packages = new Set();
  for (const file of files) {
    for (const [, name] of read(new URL(file)).matchAll(/^import .* from "(.*)";$/gm)) {
      if (name.startsWith(".")) files.add(new URL(name, file).href);
      else packages.add(name);
    }
  }
  expect([...files].filter((file) => !file.includes("/test/simulation/"))).toEqual([]);
  expect([...packages].sort()).toEqual(["ajv", "node:util"]);
});
