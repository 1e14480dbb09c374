import { setTimeout as sleep } from "node:timers/promises";
import Keyv from "keyv";
import { createToolset } from "toolmint/runtime";
import { Agent } from "undici";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { bearer, bins, held, outcome, reset, secured, stall, write } from "../support/calls.js";
import { depot, integer, listOf, object } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";

const cached = (cache) => ({ spec: bins, tools: { t: { cache: { ttl: "1m", ...cache } }, write } });

describe.each([
  ["in memory", () => ({})],
  ["in a store", () => ({ cacheStore: new Keyv(), cacheStoreTimeoutMs: 5000 })],
])("%s", (_, options) => {
  test("a hit is a copy, bytes included, and expires", async () => {
    const { api, call } = await depot(
      { spec: bins, tool: { operation: "GET /archive", cache: { ttl: "1s" } } },
      options(),
    );
    api.reply({ headers: { "content-type": "image/png" }, body: Buffer.from([1, 2]) });
    (await call()).data.fill(0);
    (await call()).data.fill(0);
    expect(await call()).toMatchObject({ cached: true, data: new Uint8Array([1, 2]) });
    await sleep(1100);
    expect((await call()).cached).toBe(false);
  });

  test("identical reads in flight share a request, and a failure is not kept", async () => {
    const { api, call } = await depot(cached(), options());
    api.reply({ status: 404 }, { json: [1] });
    expect((await Promise.all([call(), call()])).map(outcome)).toEqual(["not_found", "not_found"]);
    const [one, other] = await Promise.all([call(), call()]);
    expect(one.data).toEqual(other.data);
    expect(one.data).not.toBe(other.data);
    expect(api.requests).toHaveLength(2);
  });

  test("cancelling the call that leads does not cancel those that wait", async () => {
    const { api, call } = await depot(cached(), options());
    const controller = new AbortController();
    api.reply(() => controller.abort(), { json: [1] });
    expect((await Promise.all([call({}, { signal: controller.signal }), call()])).map(outcome)).toEqual([
      "cancelled",
      "ok",
    ]);
  });

  test("a read from before or during a write is neither shared nor kept after it", async () => {
    const { api, call, toolset } = await depot(cached(), options());
    const [read, change] = [held({ json: ["before"] }), held({ json: {} })];
    api.reply(read.reply, change.reply, { json: ["during"] }, { json: ["after"] });
    const early = call();
    await read.arrived;
    const writing = toolset.call("write", {});
    await change.arrived;
    expect((await call()).data).toEqual(["during"]);
    change.release();
    await writing;
    read.release();
    await early;
    expect((await call()).data).toEqual(["after"]);
  });

  test("guards run before a hit, and nonEmpty keeps only rows", async () => {
    const beforeCall = ({ context }) => (context.banned ? { deny: "Banned." } : undefined);
    const { api, call } = await depot(cached({ when: "nonEmpty" }), { ...options(), beforeCall });
    api.reply({ json: [] }, { json: [1] });
    expect([await call(), await call(), await call()].map((result) => result.cached)).toEqual([false, false, true]);
    expect(outcome(await call({}, { context: { banned: true } }))).toBe("denied");
  });
});

test("a write outside the toolset clears its memory", async () => {
  const { call, generated } = await depot(cached());
  await call();
  await generated.write.call({});
  expect((await call()).cached).toBe(false);
});

test("a store's entries belong to one definition and one credential, and hold no secret", async () => {
  const backend = new Map();
  const options = { cacheStore: new Keyv(backend), apis: { depot: { credentials: ({ token }) => token } } };
  const { api, call } = await depot({ ...cached(), spec: secured({ bearer }) }, options);
  api.reply({ json: [{ id: "b1", state: "HIDDEN" }] });
  const tool = { cache: { ttl: "1m" }, output: ["id"] };
  const narrower = await depot({ spec: secured({ bearer }), api: { baseUrl: api.origin }, tool }, options);
  const as = (token) => ({ context: { token } });
  await call({}, as("token-of-a"));
  expect((await call({}, as("token-of-a"))).cached).toBe(true);
  expect((await call({}, as("token-of-b"))).cached).toBe(false);
  expect((await narrower.call({}, as("token-of-a"))).data).toEqual([{ id: "b1" }]);
  expect(JSON.stringify([...backend])).not.toContain("token-of");
});

test.each([
  ["down", () => Promise.reject(new Error("down"))],
  ["slow", () => new Promise(stall)],
  ["corrupt", () => "not an entry"],
])("a store that is %s makes a miss", async (_, use) => {
  const { call, toolset } = await depot(cached(), { cacheStore: { get: use, set: use }, cacheStoreTimeoutMs: 20 });
  expect([await call(), await toolset.call("write", {}), await call()]).toMatchObject(
    Array(3).fill({ ok: true, cached: false }),
  );
});

test("a store that missed a write is cleared before it is trusted again", async () => {
  const backend = new Map();
  let isUp = true;
  const cacheStore = { get: (key) => backend.get(key), set: (key, value) => isUp && backend.set(key, value) };
  const { generated } = await depot(cached());
  const toolset = createToolset(generated.tools, { cacheStore });
  await toolset.call("t");
  isUp = false;
  await toolset.call("write", {});
  isUp = true;
  expect([await toolset.call("t"), await toolset.call("t")].map((result) => result.cached)).toEqual([false, true]);
});

const counted = object({ rows: listOf(object({ id: integer })), total: integer });

test.each([
  ["a list that is left out", counted, ["rows.id", "total"], { total: 0 }, false, "total: 0"],
  ["an undescribed empty list", undefined, ["page.rows.id"], { page: { rows: [] } }, false, "None."],
  ["an envelope under output: all", undefined, "all", { rows: [], total: 0 }, false, "None."],
  ["a record with no tags", undefined, "all", { name: "b1", tags: [] }, true, "name: b1\ntags: []"],
])("nonEmpty and empty read %s", async (_, returns, output, json, cached, text) => {
  const tool = { output, empty: "None.", cache: { ttl: "1m", when: "nonEmpty" } };
  const { api, call } = await depot({ spec: { paths: { "/bins": { get: { returns } } } }, tool });
  api.reply({ json });
  await call();
  expect(await call()).toMatchObject({ cached, text });
});

test.each([
  ["in doubt", reset],
  ["that was only accepted", { status: 202, json: {} }],
])("after a write %s, its API's reads are not cached for a minute, in any process", async (_, reply) => {
  const cacheStore = new Keyv();
  const { api, call, toolset, project } = await depot(cached(), { cacheStore });
  api.reply(reply, { json: [] });
  await toolset.call("write", {});
  const hits = async () => [(await call()).cached, (await call()).cached];
  expect(await hits()).toEqual([false, false]);

  // A bundle with its own copy of the runtime shares only the store, as another process would.
  project.write(
    "other.ts",
    'export { tools } from "./generated/index.js"; export { createToolset } from "toolmint/runtime";',
  );
  const other = await project.load("other.ts", { packages: "bundle", external: ["undici"] });
  const elsewhere = other.createToolset(other.tools, { cacheStore, fetch });
  expect([(await elsewhere.call("t")).cached, (await elsewhere.call("t")).cached]).toEqual([false, false]);

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000 });
  onTestFinished(() => vi.useRealTimers());
  expect(await hits()).toEqual([false, true]);
});

test("a store that restarts from an older snapshot revives no cleared entry", async () => {
  let backend = new Map();
  const cacheStore = { get: (key) => backend.get(key), set: (key, value) => backend.set(key, value) };
  const { api, call, toolset } = await depot(cached(), { cacheStore });
  api.reply({ json: [{ id: "old" }] }, { json: {} }, { json: [{ id: "new" }] });
  await call();
  const snapshot = new Map(backend);
  await toolset.call("write", {});
  backend = snapshot;
  expect((await call()).data).toEqual([{ id: "new" }]);
});

test("a frozen store is not given more and more commands, and is used again once it answers", async () => {
  const waiting = [];
  const backend = new Map();
  let isFrozen = true;
  const slowly = (use) => (isFrozen ? new Promise((resolve) => waiting.push(resolve)) : use());
  const cacheStore = {
    get: (key) => slowly(() => backend.get(key)),
    set: (key, value) => slowly(() => backend.set(key, value)),
  };
  const { call } = await depot(cached(), { cacheStore, cacheStoreTimeoutMs: 20 });
  for (let count = 0; count < 100; count++) expect((await call()).ok).toBe(true);
  expect(waiting.length).toBeLessThan(100);
  isFrozen = false;
  for (const resolve of waiting) resolve();
  await sleep(0);
  expect([(await call()).cached, (await call()).cached]).toEqual([false, true]);
});

test("entries belong to one dispatcher, which may hold a client certificate", async () => {
  const cacheStore = new Keyv();
  const { generated } = await depot(cached());
  const [one, other] = [new Agent(), new Agent()].map((dispatcher) => {
    onTestFinished(() => dispatcher.close());
    return createToolset(generated.tools, { cacheStore, apis: { depot: { dispatcher } } });
  });
  const results = [await one.call("t"), await one.call("t"), await other.call("t")];
  expect(results.map((result) => result.cached)).toEqual([false, true, false]);
});

test("a write clears the API at its own base URL, and no other of that name", async () => {
  const [here, there] = [await depot(cached()), await depot(cached())];
  await Promise.all([here.call(), there.call()]);
  await here.toolset.call("write", {});
  expect([(await here.call()).cached, (await there.call()).cached]).toEqual([false, true]);
});

test("a write to an operation with a server of its own clears the rest of its API", async () => {
  const uploads = await mockApi();
  const { call, toolset } = await depot((origin) => ({
    spec: { servers: [{ url: origin }], paths: { "/bins": { get: {}, post: { servers: [{ url: uploads.origin }] } } } },
    api: { baseUrl: null },
    tools: { t: { cache: { ttl: "1m" } }, write },
  }));
  await call();
  await toolset.call("write", {});
  expect([(await call()).cached, uploads.requests.length]).toEqual([false, 1]);
});

test("an entry belongs to its caller, however that is named", async () => {
  const { api, toolset } = await depot(cached());
  api.reply({ json: [] });
  const results = [
    await toolset.startRun({ caller: "ann" }).call("t"),
    await toolset.forCaller({ caller: "ann" }).call("t"),
    await toolset.call("t", {}, { caller: "ann" }),
    await toolset.forCaller({ caller: "bo" }).call("t"),
    await toolset.call("t"),
  ];
  expect(results.map(({ cached }) => cached)).toEqual([false, true, true, false, false]);
});
