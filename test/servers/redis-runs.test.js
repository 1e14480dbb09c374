// `redisStore` on a real Redis. Each toolset has a connection of its own, and shares nothing else.
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "redis";
import { createClient as createLowestClient } from "redis-lowest";
import { redisStore } from "toolmint/redis";
import { createToolset, defineTool } from "toolmint/runtime";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { bins, outcome, write } from "../support/calls.js";
import { depot } from "../support/depot.js";
import { startRedis } from "./redis-server.js";

const tool = (name, more) =>
  defineTool({ name, description: "Works.", input: z.looseObject({}), execute: (input) => input.data, ...more });
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));
const successes = (results) => results.filter(({ ok }) => ok).length;

async function replicas(tools, { connect = createClient, store: storeOptions, ...options } = {}) {
  const { server, url } = await startRedis();
  const clients = await times(2, () =>
    connect({ url })
      .on("error", () => {})
      .connect(),
  );
  onTestFinished(() => clients.map((client) => client.destroy()));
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
