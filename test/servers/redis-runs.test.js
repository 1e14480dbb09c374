// `redisStore` on a real Redis. Each toolset has a connection of its own, and shares nothing else.
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "redis";
import { createClient as createLowestClient } from "redis-lowest";
import { redisStore } from "toolmint/redis";
import { createToolset, defineTool } from "toolmint/runtime";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { bins, held, outcome, reset, write } from "../support/calls.js";
import { depot } from "../support/depot.js";
import { connectTo, startRedis } from "./redis-server.js";

const tool = (name, more) =>
  defineTool({ name, description: "Works.", input: z.looseObject({}), execute: (input) => input.data, ...more });
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));
const successes = (results) => results.filter(({ ok }) => ok).length;

async function replicas(tools, { connect, store: storeOptions, ...options } = {}) {
  const { server, url } = await startRedis();
  const clients = await times(2, () => connectTo(url, connect));
  const toolsets = clients.map((client) => {
    const store = redisStore(client, storeOptions);
    return createToolset(tools, { runStore: store, cacheStore: store, cacheStoreTimeoutMs: 1000, ...options });
  });
  const run = (at, more) => toolsets[at % 2].startRun({ id: "r1", caller: "ann", ...more });
  return { server, client: clients[0], toolsets, run };
}

test.each([
  ["newest", createClient],
  ["lowest", createLowestClient],
])("with the %s client, a run, a rate limit and the cache are shared", async (_, connect) => {
  const tools = {
    t: { output: ["id"], cache: { ttl: "1m" } },
    write: { ...write, input: { bin: { from: ["t.id", "$user"], required: true } }, requires: ["t"], maxCalls: 3 },
    archive: { operation: "GET /archive", rateLimit: "2/m" },
  };
  const { api, generated } = await depot({ spec: bins, tools });
  const { run } = await replicas(generated.tools, { connect });
  api.reply({ json: [{ id: "b1" }] });
  await run(0, { userText: "Use bin é9." }).call("t");
  expect((await run(1).call("t")).cached).toBe(true);
  expect(outcome(await run(1).call("write", { bin: "b2" }))).toBe("denied");
  expect(outcome(await run(1, { caller: "bo" }).call("write", { bin: "b1" }))).toBe("denied");
  expect(outcome(await run(1).call("write", { bin: "é9" }))).toBe("ok");
  expect((await run(0).call("t")).cached).toBe(false);
  expect(successes(await times(200, (at) => run(at).call("write", { bin: "b1" })))).toBe(2);
  expect(api.requests.filter(({ method }) => method === "POST")).toHaveLength(3);
  const limited = await times(5, (at) => run(at).call("archive"));
  expect(limited.map(outcome).sort()).toEqual(["ok", "ok", "rate_limited", "rate_limited", "rate_limited"]);
});

test("totals are exact in decimals, past what a double holds", async () => {
  const pay = tool("pay", { maxTotal: [{ path: ["amount"], max: 1e20 }] });
  const tip = tool("tip", { maxTotal: [{ path: ["amount"], max: 3.3 }] });
  const { run } = await replicas([pay, tip]);
  expect(successes(await times(200, (at) => run(at).call("tip", { amount: at % 3 ? 0.1 : "-0.10" })))).toBe(33);
  expect(outcome(await run(0).call("pay", { amount: "99999999999999999999.999999" }))).toBe("ok");
  expect((await run(1).call("pay", { amount: 0.000002 })).text).toContain("0.000001 is left");
  expect(outcome(await run(1).call("pay", { amount: 0.000001 }))).toBe("ok");
  const { counts } = await run(0).snapshot();
  expect(Object.values(counts).sort()).toEqual(["100000000000000000000", "3.3"]);
});

test("only calls that fit are asked about, and a declined one gives its place back", async () => {
  let asked = 0;
  const pay = tool("pay", { maxCalls: 3, maxTotal: [{ path: ["amount"], max: 100 }], approval: true });
  const { run } = await replicas([pay], { approve: () => sleep(20, ++asked > 2) });
  expect(successes(await times(200, () => run(0).call("pay", { amount: 9.95 })))).toBe(3);
  expect(asked).toBe(5);
  expect(Object.values((await run(1).snapshot()).counts).sort()).toEqual(["29.85", "3"]);
});

test("pendingApproval knows what another process has seen, and needsApproval errs towards asking", async () => {
  const send = tool("send", { from: [{ arg: ["to"], tool: "list", path: [] }], unvouched: "ask" });
  const { run } = await replicas([tool("list"), send]);
  await run(0).call("list", { data: ["bo"] });
  expect(run(1).needsApproval("send", { to: "bo" })).toBe(true);
  expect(await run(1).pendingApproval("send", { to: "bo" })).toBeUndefined();
  expect((await run(1).pendingApproval("send", { to: "al" })).unvouched).toMatchObject([{ value: "al" }]);
});

test("a snapshot moves into the store and lowers no count, and a run expires", async () => {
  const pay = tool("pay", { maxCalls: 2 });
  const local = createToolset([pay]).startRun();
  await local.call("pay");
  const restore = await local.snapshot();
  const { run, client } = await replicas([pay], { store: { prefix: "shop:", runTtlMs: 60_000 } });
  expect(outcome(await run(0, { restore }).call("pay"))).toBe("ok");
  expect(outcome(await run(1, { restore }).call("pay"))).toBe("denied");
  const keys = await client.keys("*:run:*");
  expect(keys).toEqual(Array(2).fill(expect.stringMatching(/^shop:toolmint:run:/)));
  for (const key of keys) expect(await client.pTTL(key)).toSatisfy((ms) => ms > 0 && ms <= 60_000);
});

test.each(["SIGSTOP", "SIGKILL"])("after %s to Redis, a guarded call is denied and others go on", async (signal) => {
  const { server, run } = await replicas([tool("pay", { maxCalls: 5 }), tool("look")], { runStoreTimeoutMs: 300 });
  expect(outcome(await run(0).call("pay"))).toBe("ok");
  server.kill(signal);
  expect([outcome(await run(0).call("pay")), outcome(await run(0).call("look"))]).toEqual(["denied", "ok"]);
  if (signal === "SIGKILL") return;
  server.kill("SIGCONT");
  await expect.poll(async () => outcome(await run(0).call("pay"))).toBe("ok");
  expect(Object.values((await run(1).snapshot()).counts)).toEqual(["2"]);
});

test("no key holds a secret base URL, or lacks an expiry", async () => {
  const tools = {
    t: { output: ["id"], cache: { ttl: "1m" }, rateLimit: "9/m" },
    write: { ...write, input: { bin: { from: ["t.id", "$user"], required: true } }, maxCalls: 9, approval: true },
  };
  const settings = { baseUrl: { context: "url" }, rateLimit: "99/m" };
  const { api, generated } = await depot({ spec: bins, api: settings, tools });
  const { run, client } = await replicas(generated.tools, { approve: ({ input }) => input.bin === "b1" });
  const ours = run(0, { context: { url: `${api.origin}/hooks/HIDDEN` }, userText: "Use b9." });
  const last = held({ json: {} });
  api.reply({ json: [{ id: "b1" }] }, { json: {} }, reset, last.reply);
  const results = [await ours.call("t")];
  for (const bin of ["b9", "b1", "b1"]) results.push(await ours.call("write", { bin }));
  expect(results.map(outcome)).toEqual(["ok", "denied", "ok", "outcome_unknown"]);
  const inFlight = ours.call("write", { bin: "b1" });
  await last.arrived;
  await redisStore(client).set("toolmint:entry:untimed", "text");

  const keys = await client.keys("*");
  expect(keys.filter((key) => /HIDDEN|127\.0/.test(key))).toEqual([]);
  for (const key of keys) expect(await client.pTTL(key), key).toBeGreaterThan(0);
  const kinds = new Set(keys.map((key) => key.replace(/^toolmint:|:\{?(\w{64}|untimed)\}?/g, "")));
  expect([...kinds].sort().join(" ")).toBe(
    "entry group:generation group:held group:writing requests run:counts run:facts run:text",
  );
  last.release();
  await inFlight;
});

describe("a run's caps hold", () => {
  const tools = [tool("pay", { maxCalls: 1 }), tool("look"), tool("ask", { approval: true })];
  const repeat = async (call) => {
    for (let count = 0; count < 15; count++) await call().then(() => sleep(100));
  };

  test.each([
    ["calls that no guard judges", (run) => repeat(() => run.call("look"))],
    ["calls that fail", (run) => repeat(() => run.call("pay", "no object"))],
    ["one long wait for approval", (run) => run.call("ask", {}, { approve: () => sleep(1500, false) })],
  ])("past its expiry, through %s", async (_, use) => {
    const { run } = await replicas(tools, { store: { runTtlMs: 1000 } });
    const first = run(0);
    await first.call("pay");
    await use(first);
    expect((await run(1).call("pay")).text).toContain("has reached its limit");
  });

  test("when Redis has lost it and a process has not", async () => {
    const { run, client } = await replicas(tools);
    const first = run(0);
    await first.call("pay");
    await client.flushAll();
    for (const each of [first, run(1)]) expect((await each.call("pay")).text).toContain("has reached its limit");
  });
});

test.each([
  ["newest", createClient],
  ["lowest", createLowestClient],
])("with the %s client, a run takes 200,000 vouched values, and any text", async (_, connect) => {
  const from = [{ tool: "list", path: [] }, { user: true }].map((source) => ({ arg: ["ids"], ...source }));
  const ids = Array.from({ length: 200_000 }, (_, at) => `b${at}`);
  const list = tool("list", { execute: () => [...ids, "\ud800\0😀"] });
  const { run } = await replicas([list, tool("send", { from })], { connect });
  await run(0, { userText: "Half \ud800 of a pair, \0 and 😀é9" }).call("list");
  expect(outcome(await run(1).call("send", { ids: [...ids.slice(-90_000), "\ud800\0😀", "😀é9"] }))).toBe("ok");
  expect(outcome(await run(1).call("send", { ids: ["b200000"] }))).toBe("denied");
  const restore = await run(1).snapshot();
  expect(outcome(await run(0, { id: "r2", restore }).call("send", { ids: ["b0"] }))).toBe("ok");
  expect(outcome(await run(1, { id: "r2" }).call("send", { ids: ["b199999"] }))).toBe("ok");
});

test("a workflow's clock runs while its steps wait for Redis", async () => {
  const flow = { description: "Fills bins.", uses: ["write"], run: "./flow.ts#flow", timeout: "300ms" };
  const { api, generated } = await depot({
    spec: bins,
    tools: { write: { ...write, maxCalls: 1000 } },
    top: { workflows: { flow } },
    files: {
      "flow.ts": `export const flow = async (_, { tools }) => {
        await Promise.all(Array.from({ length: 4 }, async () => { while ((await tools.write({})).ok); }));
      };`,
    },
  });
  // Each step waits 20 ms or more for its cap, so the time allows about 60 writes. A clock that stopped allows hundreds.
  const connect = (options) => {
    const client = createClient(options);
    const send = client.eval.bind(client);
    return Object.assign(client, { eval: (...args) => sleep(20).then(() => send(...args)) });
  };
  const { run } = await replicas(generated.tools, { connect });
  expect((await run(0).call("flow")).text).toContain("timed out");
  expect(api.requests.length).toBeLessThan(80);
});

test("while Redis is frozen, calls under a rate limit keep no other tool out", async () => {
  const tools = { t: { timeout: "3s" }, limited: { rateLimit: "99/s", timeout: "1m" } };
  const { api, generated } = await depot({ spec: bins, api: { concurrency: 2 }, tools });
  const { server, toolsets } = await replicas(generated.tools, { runStoreTimeoutMs: 4000 });
  server.kill("SIGSTOP");
  const limited = times(200, () => toolsets[0].call("limited"));
  await sleep(10);
  expect(outcome(await toolsets[0].call("t"))).toBe("ok");
  expect(new Set((await limited).map(outcome))).toEqual(new Set(["unavailable"]));
  expect(api.requests).toHaveLength(1);
});

test.each([
  [2000, 5100, undefined],
  // A slow machine needs more than ten times the usual limit to work off this many.
  [12_000, 0, 5000],
])("%i runs at once, in a process that is then blocked for %i ms, are not denied", async (count, blockedMs, limit) => {
  const errors = new Set();
  const pay = tool("pay", { effect: "read", maxCalls: 1, timeout: 60_000 });
  const { run } = await replicas([pay], { runStoreTimeoutMs: limit, onError: (error) => errors.add(String(error)) });
  const pending = times(count, (at) => run(0, { id: `r${at}` }).call("pay"));
  await new Promise((resolve) => setImmediate(resolve));
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, blockedMs);
  expect([successes(await pending), ...errors]).toEqual([count]);
});

test("a rate limit holds over any span of its length", async () => {
  const store = redisStore(await connectTo((await startRedis()).url));
  const granted = [];
  async function take() {
    const asked = performance.now();
    const waitMs = await store.take("key", { calls: 5, perMs: 1000 });
    if (waitMs === 0) granted.push({ asked, answered: performance.now() });
    expect(waitMs).toBeLessThanOrEqual(1001);
  }
  await take();
  await sleep(800);
  while (granted.length < 10) await take();
  for (const [at, { answered }] of granted.slice(5).entries())
    expect(answered - granted[at].asked).toBeGreaterThan(999);
});

test("a call that its API's limit holds back spends none of its tool's", async () => {
  const tools = { t: {}, rare: { rateLimit: "1/h" } };
  const { generated } = await depot({ spec: bins, api: { rateLimit: "1/m" }, tools });
  const { run } = await replicas(generated.tools);
  await run(0).call("t");
  for (let count = 0; count < 2; count++) expect((await run(0).call("rare")).text).toContain("1 requests in 60 s");
});
