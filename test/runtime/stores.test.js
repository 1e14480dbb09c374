// What a process keeps for its calls, under pressure: named runs, rate limits, clocks, the cache and the bytes of
// downloads. test/servers has the same on a real Redis.
import { setTimeout as sleep } from "node:timers/promises";
import { createToolset, defineTool } from "toolmint/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { bins, outcome } from "../support/calls.js";
import { depot } from "../support/depot.js";
import { memoryStore } from "../support/run-store.js";

const HOUR = 3_600_000;
const tool = (name, more) =>
  defineTool({ name, description: "Works.", input: z.looseObject({}), execute: (input) => input.data, ...more });
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));

function fakeTime(...toFake) {
  vi.useFakeTimers({ toFake });
  onTestFinished(() => vi.useRealTimers());
}

describe("a named run in memory", () => {
  function runs() {
    const tools = [tool("pay", { maxCalls: 1 }), tool("ask", { approval: true })];
    const toolset = createToolset(tools);
    const start = (id) => toolset.startRun({ id });
    const pay = async (id) => outcome(await start(id).call("pay"));
    return { start, pay };
  }

  test("keeps its counts when others push it out, until it expires", async () => {
    fakeTime("Date");
    const { pay } = runs();
    expect([await pay("a"), await pay("b")]).toEqual(["ok", "ok"]);
    for (let at = 0; at < 10_000; at++) await pay(`other ${at}`);
    vi.advanceTimersByTime(23 * HOUR);
    expect(await pay("a")).toBe("denied");
    vi.advanceTimersByTime(2 * HOUR);
    expect([await pay("a"), await pay("b")]).toEqual(["denied", "ok"]);
  });

  test("does not expire while a call waits for approval", async () => {
    fakeTime("Date", "performance", "setInterval", "clearInterval");
    const { start, pay } = runs();
    await pay("a");
    const approve = async () => {
      vi.advanceTimersByTime(30 * HOUR);
      return (await pay("a")) === "denied";
    };
    expect(outcome(await start("a").call("ask", {}, { approve }))).toBe("ok");
    expect(vi.getTimerCount()).toBe(0);
  });
});

describe("a tool's clock", () => {
  async function stepsWithin(step, options) {
    let count = 0;
    async function execute(_, given) {
      while (count < 20_000 && (await step.call({}, given)).ok) count++;
    }
    const toolset = createToolset([tool("loop", { effect: "read", timeout: 30, execute })], options);
    return outcome(await toolset.startRun({ id: "a" }).call("loop"));
  }

  test("runs while its steps wait for a store", async () => {
    const store = memoryStore();
    const runStore = { ...store, readRun: (key) => sleep(20).then(() => store.readRun(key)) };
    expect(await stepsWithin(tool("step", { maxCalls: 20 }), { runStore })).toBe("timeout");
  });

  test("runs out between approvals that are given at once", async () => {
    expect(await stepsWithin(tool("step", { approval: true }), { approve: () => true })).toBe("timeout");
  });
});

describe("rateLimit", () => {
  test("holds over any span of its length", async () => {
    const { call } = await depot({ spec: bins, api: { rateLimit: "5/m" } });
    fakeTime("Date", "performance");
    const sent = [];
    for (const [afterMs, count] of [
      [0, 1],
      [45_000, 9],
      [16_000, 9],
      [45_000, 9],
    ]) {
      vi.advanceTimersByTime(afterMs);
      sent.push((await times(count, () => call({}))).filter(({ ok }) => ok).length);
    }
    expect(sent).toEqual([1, 4, 1, 4]);
  });

  test("holds for a tool whose calls have waited for their API's", async () => {
    const tools = { t: {}, slow: { operation: "GET /archive", rateLimit: "1/s", timeout: "2m" } };
    const { generated } = await depot({ spec: bins, api: { rateLimit: "4/m" }, tools });
    const seconds = [];
    const fetch = async (url) => Response.json([url.endsWith("archive") && seconds.push(performance.now() / 1000)]);
    fakeTime("Date", "performance", "setTimeout", "clearTimeout");
    const toolset = createToolset(generated.tools, { fetch });
    await times(4, () => toolset.call("t"));
    const pending = times(3, () => toolset.call("slow"));
    await vi.advanceTimersByTimeAsync(70_000);
    expect((await pending).map(outcome)).toEqual(["ok", "ok", "ok"]);
    expect(seconds.map((time) => Math.round(time - seconds[0]))).toEqual([0, 1, 2]);
  });
});

test("a process that has seen its cache store fail trusts no entry from before", async () => {
  const backend = new Map();
  let isUp = true;
  const whileUp = (use) => (isUp ? use() : Promise.reject(new Error("down")));
  const cacheStore = {
    get: (key) => whileUp(() => backend.get(key)),
    set: (key, value) => whileUp(() => backend.set(key, value)),
  };
  const { call } = await depot({ spec: bins, tool: { cache: { ttl: "1m" } } }, { cacheStore });
  await call();
  isUp = false;
  await call();
  isUp = true;
  expect([(await call()).cached, (await call()).cached]).toEqual([false, true]);
});

test.each([
  ["undici", undefined],
  ["fetch", fetch],
])("over %s, downloads that stall starve no healthy one", async (_, fetch) => {
  const { api, call } = await depot({ spec: bins, tool: { output: ["id"], timeout: "1m" } }, { fetch });
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  const stuck = Buffer.alloc(24 * 2 ** 20, " ");
  const stalled = [];
  for (let count = 0; count < 2; count++) {
    const written = new Promise((resolve) => api.reply((_, response) => void response.write(stuck, resolve)));
    stalled.push(call({}, { signal: controller.signal }));
    await Promise.race([written, sleep(1000)]);
  }
  api.reply({ json: [{ state: "x".repeat(20e6), id: "b1" }] });
  expect((await call({}, { signal: AbortSignal.timeout(8000) })).data).toEqual([{ id: "b1" }]);
  controller.abort();
  expect((await Promise.all(stalled)).map(outcome)).toEqual(["cancelled", "cancelled"]);
});
