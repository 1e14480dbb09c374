// What a seed stands for: the parts of a project, a model's turns, and perhaps an edit.
import fc from "fast-check";
import { FAULTS, OUTAGE } from "./faults.js";
import { OPENING, VALUES } from "./model.js";
import { optionCounts } from "./project.js";
import { STORE_FAULTS } from "./stores.js";

const COUNTS = optionCounts();

/** Tools that meet, so that a few calls go far. The first is called first, and can vouch for the rest. */
const CASTS = [
  ["list_orders"],
  ["list_orders", "list_archive"],
  ["get_order"],
  ["get_order", "peek", "lookup"],
  ["get_order", "replace_order"],
  ["replace_order"],
  ["list_orders", "patch_order", "cancel_order"],
  ["list_orders", "refund"],
  ["list_orders", "cancel_order"],
  ["list_orders", "get_order", "refund"],
  ["refund"],
  ["get_order", "settle", "refund"],
  ["get_file", "patch_order"],
  ["index_orders", "patch_order", "cancel_order"],
  ["index_orders", "get_order", "settle"],
];

const oneOf = (values) => fc.constantFrom(...values);
const upTo = (maxLength, item, minLength = 0) => fc.array(item, { minLength, maxLength, size: "max" });

const anyNumber = fc.nat(839);

/** The parts that most others meet are drawn more often. */
const CENTRAL =
  /\.(scope|bind|cache|cacheStore|runStore|maxCalls|parcels|fallback|paginate|paging|target|id|unless|maxTotal|idempotencyKey|envelope|tenant|login|address|position|amount|text)$/;

function partOf(owners) {
  const parts = owners.flatMap((owner) => (COUNTS[owner] ?? []).map(([part, count]) => [`${owner}.${part}`, count]));
  return oneOf(parts.flatMap((part) => Array(CENTRAL.test(part[0]) ? 4 : 1).fill(part)));
}

/** Each is `[owner.part, option]`. */
const picksOf = (most, owners) =>
  upTo(
    most,
    fc.tuple(partOf(owners), anyNumber).map(([[part, count], any]) => [part, any % count]),
  );

/** Two different options of a part, of which one may be to have none. */
const editOf = (owners) =>
  fc.tuple(partOf(owners), anyNumber, anyNumber).map(([[part, count], first, step]) => ({
    part,
    options: [first, first + 1 + (step % count)].map((option) => option % (count + 1)),
  }));

function callOf(tool) {
  const values = Object.entries(VALUES[tool]).map(([name, all]) => [
    name,
    fc.option(oneOf(all), { freq: 2, nil: undefined }),
  ]);
  const faults = upTo(2, oneOf([...Object.keys(FAULTS), ...Array(4).fill(null)]), 1);
  return fc.record({
    tool: fc.constant(tool),
    caller: fc.constantFrom(0, 0, 0, 0, 1),
    values: fc.record(Object.fromEntries(values)).map((all) => JSON.parse(JSON.stringify(all))),
    rogue: fc.nat(19).map((draw) => draw === 19),
    answer: fc.constantFrom("approves", "approves", "approves", "declines", "pauses"),
    faults: fc.oneof({ weight: 6, arbitrary: fc.constant([]) }, { weight: 5, arbitrary: faults }, fc.constant(OUTAGE)),
  });
}

const LONG_OUTAGE = 30;
const storeFault = oneOf(Object.keys(STORE_FAULTS));

/** One for each use of a store in a turn: none fails, some do, or all do from some moment on. */
const storeFaults = fc.oneof(
  { weight: 5, arbitrary: fc.constant([]) },
  { weight: 2, arbitrary: upTo(10, fc.option(storeFault, { freq: 2 }), 1) },
  fc
    .tuple(fc.nat(4), storeFault)
    .map(([calm, fault]) => [...Array(calm).fill(null), ...Array(LONG_OUTAGE).fill(fault)]),
);

/** A turn in which the stores go down stands between two like reads, of which the second could be stale. */
function withReadsAround(turns, [tool]) {
  const read = { calls: OPENING.filter((call) => call.tool === tool).slice(0, 1), storeFaults: [] };
  return turns.flatMap((turn) => (turn.storeFaults.length >= LONG_OUTAGE ? [read, turn, read] : turn));
}

function scenariosWith(cast) {
  const call = fc.oneof(...cast.map(callOf));
  const turn = fc.record({
    style: fc.constantFrom("plain", "plain", "plain", "plain", "resumed", "repeated"),
    calls: fc.oneof({ weight: 5, arbitrary: upTo(1, call, 1) }, upTo(3, call, 2)),
    storeFaults,
  });
  const owners = new Set([...cast, ...(cast.includes("list_orders") ? ["list_archive"] : [])]);
  const ofTools = [...owners].filter((tool) => tool in COUNTS).map((tool) => picksOf(10, [tool]));
  return fc.record({
    picks: fc
      .tuple(picksOf(10, ["traits", "host", "claims"]), picksOf(4, ["api"]), ...ofTools)
      .map((lists) => Object.fromEntries(lists.flat())),
    opens: fc.constantFrom(false, true, true, true, true),
    turns: upTo(50, turn).map((turns) => withReadsAround(turns, cast)),
    edit: fc.option(editOf(["claims", "api", ...cast]), { freq: 2, nil: undefined }),
    later: upTo(10, turn),
  });
}

const SCENARIOS = CASTS.map(scenariosWith);

export const castOf = (seed) => CASTS[seed % CASTS.length];
export const scenarioOf = (seed) => fc.sample(SCENARIOS[seed % CASTS.length], { seed, numRuns: 1, unbiased: true })[0];
