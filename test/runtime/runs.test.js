// Caps and totals, runs that are resumed, audit records and closing.
import { setTimeout as sleep } from "node:timers/promises";
import { createToolset, defineTool } from "toolmint/runtime";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { bearer, bins, held, outcome, secured, stall, write } from "../support/calls.js";
import { depot, listOf, object, string } from "../support/depot.js";
import { memoryStore } from "../support/run-store.js";

const tool = (name, more) =>
  defineTool({ name, description: "Works.", input: z.looseObject({}), execute: (input) => input.data, ...more });
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));
const successes = (results) => results.filter(({ ok }) => ok).length;
const inTurn = async (run, name, calls) => {
  const outcomes = [];
  for (const args of calls) outcomes.push(outcome(await run.call(name, args)));
  return outcomes;
};
const guarded = {
  t: { output: ["id"] },
  write: { ...write, input: { bin: { from: ["t.id", "$user"], required: true } }, requires: ["t"], maxCalls: 2 },
};

describe("caps", () => {
  test.each([
    [0, 3],
    [5, 8],
  ])("200 parallel calls under maxCalls: 3, of which %i are declined, ask %i times", async (declined, expected) => {
    let asked = 0;
    const approve = () => sleep(1, ++asked > declined);
    const run = createToolset([tool("pay", { maxCalls: 3, approval: true })], { approve }).startRun();
    expect(successes(await times(200, () => run.call("pay")))).toBe(3);
    expect(asked).toBe(expected);
  });

  test("maxTotal adds absolute values exactly, over lists and decimal strings", async () => {
    const body = object({ lines: listOf(object({ amount: { type: ["number", "string"] } })) });
    const { api, toolset } = await depot({
      spec: { paths: { "/pay": { post: { body } } } },
      tool: { maxTotal: { "lines.amount": 0.6 } },
    });
    const lines = (...amounts) => ({ lines: amounts.map((amount) => ({ amount })) });
    const run = toolset.startRun();
    const uncountable = [{}, lines(), lines(0.1, undefined), lines("1e-1")];
    expect(await inTurn(run, "t", uncountable)).toEqual(Array(4).fill("denied"));
    expect(outcome(await run.call("t", lines(0.1, "-0.2")))).toBe("ok");
    expect((await run.call("t", lines(0.31))).text).toContain("0.3 is left, and this call needs 0.31");
    const resumed = toolset.startRun({ restore: await run.snapshot() });
    expect(successes(await times(50, () => resumed.call("t", lines(0.1))))).toBe(3);
    expect(api.requests).toHaveLength(4);
    expect((await toolset.call("t", lines(0.1))).text).toContain("only inside a run");
  });

  test("past a total every call asks, and outside a run too", async () => {
    const approval = { unless: { "lines.count": { maximum: 9, total: 20 } } };
    let asked = 0;
    const { toolset } = await depot({ spec: bins, tool: { ...write, approval } }, { approve: () => ++asked < 0 });
    const lines = (length) => ({ lines: Array(length).fill({ count: 9 }) });
    const run = toolset.startRun();
    expect([1, 500].map((length) => run.needsApproval("t", lines(length)))).toEqual([false, true]);
    expect(outcome(await run.call("t", lines(500)))).toBe("denied");
    expect(successes(await times(5, () => run.call("t", lines(1))))).toBe(2);
    expect(asked).toBe(4);
    expect(toolset.needsApproval("t", lines(1))).toBe(true);
  });

  test.each([
    [{ maximum: 20 }, [20, -20, "-19.99"], [-1e6, "-20.01", 21, [1, -21]]],
    [{ exclusiveMaximum: 20 }, [-19], [-20, 20]],
    [{ maximum: 20, minimum: -50 }, [-50], [-51]],
    [{ maximum: 20, exclusiveMinimum: -50 }, [-49], [-50]],
    [{ maximum: -5 }, [], [-5, 0]],
  ])("unless %j exempts %j, and not %j", (bounds, exempt, asking) => {
    const toolset = createToolset([tool("pay", { approval: { unless: [{ path: ["amount"], ...bounds }] } })]);
    const asks = (amount) => toolset.needsApproval("pay", { amount });
    expect([...exempt, ...asking].filter(asks)).toEqual(asking);
  });

  test("a 202 vouches for its id, and opens no requires", async () => {
    const { api, toolset } = await depot({
      spec: bins,
      tools: { ...guarded, poll: { input: { zone: { from: "t.id", required: true } } } },
    });
    const run = toolset.startRun();
    api.reply({ status: 202, json: [{ id: "b1" }] });
    await run.call("t");
    expect((await run.call("write", { bin: "b1" })).text).toContain("only accepted");
    expect(outcome(await run.call("poll", { zone: "b1" }))).toBe("ok");
  });
});

describe("a resumed run", () => {
  test("keeps its history, and none of the host's values", async () => {
    const spec = secured({ bearer });
    const { api, generated, toolset } = await depot({
      spec,
      api: { auth: { bearer: { context: "token" } } },
      tools: guarded,
    });
    const context = { token: "token-HIDDEN" };
    const first = toolset.startRun({ context, userText: "Use b9." });
    api.reply({ json: [{ id: "b1" }] }, { json: {} });
    await first.call("t", { zone: "HIDDEN" });
    await first.call("write", { bin: "b1" });
    const saved = JSON.stringify(await first.snapshot());
    expect(saved).not.toContain("HIDDEN");
    for (const bin of ["b1", "b9"]) {
      const run = createToolset(generated.tools).startRun({ context, restore: JSON.parse(saved) });
      expect(run.checkUsed(["t", "write"]).ok).toBe(true);
      expect(await inTurn(run, "write", [{ bin: "b2" }, { bin }, { bin }])).toEqual(["denied", "ok", "denied"]);
    }
  });

  describe.each(["a snapshot", "a store"])("from %s", (kept) => {
    /** Each call starts a toolset of these tools, and goes on with the one run. */
    function deployments() {
      const runStore = kept === "a store" ? memoryStore() : undefined;
      let run;
      return async (...tools) => {
        const resume = runStore ? { id: "r1" } : { restore: await run?.snapshot() };
        run = createToolset(tools, { runStore }).startRun(resume);
        return run;
      };
    }

    test.each([
      ["maxTotal", (key, max) => ({ path: [key], max }), (maxTotal) => ({ maxTotal })],
      ["total", (key, total) => ({ path: [key], total }), (unless) => ({ approval: { unless } })],
    ])("keeps a %s through any renames of its argument", async (_, limit, settings) => {
      const deploy = deployments();
      for (const [at, name] of ["amount", "sum", "value", "amount", "sum"].entries()) {
        const run = await deploy(tool("pay", settings([limit(name, 100)])));
        const calls = [101 - 20 * at, 20].map((amount) => ({ [name]: amount }));
        expect(await inTurn(run, "pay", calls)).toEqual(["denied", "ok"]);
      }
    });

    test("charges a renamed argument's sum to no other", async () => {
      const deploy = deployments();
      const pay = (name) =>
        tool("pay", {
          maxTotal: [
            { path: [name], max: 100 },
            { path: ["fee"], max: 5 },
          ],
        });
      await (await deploy(pay("amount"))).call("pay", { amount: 90, fee: 1 });
      const run = await deploy(pay("sum"));
      expect((await run.call("pay", { sum: 11, fee: 1 })).text).toContain("up to 100 per run in pay: 10 is left");
      expect(successes(await times(20, () => run.call("pay", { sum: 5, fee: 2 })))).toBe(2);
    });

    test("does not count a call that waited for approval as the snapshot was taken", async () => {
      const pay = tool("pay", { maxCalls: 2, maxTotal: [{ path: ["amount"], max: 20 }], approval: true });
      const runStore = kept === "a store" ? memoryStore() : undefined;
      const start = (restore) => createToolset([pay], { runStore }).startRun({ id: "r1", restore });
      const yes = { approve: () => true };
      const first = start();
      await first.call("pay", { amount: 10 }, yes);
      let saved;
      const approve = async ({ run }) => {
        saved = await run.snapshot();
        return false;
      };
      await first.call("pay", { amount: 10 }, { approve });
      expect(saved.counts).toEqual({ "calls pay": "1", "total pay amount": "10" });
      const resumed = start(saved);
      expect(successes(await times(3, () => resumed.call("pay", { amount: 10 }, yes)))).toBe(1);
    });
  });

  test("counts a call from the moment that it is approved, and one that another's refusal overlaps", async () => {
    const snapshots = [];
    const pay = tool("pay", { maxCalls: 5, approval: true, execute: () => snapshots.push(run.snapshot()) });
    const run = createToolset([pay], { runStore: memoryStore() }).startRun({ id: "r1" });
    await run.call("pay", {}, { approve: () => true });
    const declined = run.call("pay", {}, { approve: () => false });
    for (let turn = 0; turn < 200; turn++) await snapshots.push(run.snapshot());
    await declined;
    expect((await Promise.all(snapshots)).filter(({ counts }) => !(counts["calls pay"] >= 1))).toEqual([]);
  });

  test("is refused if its snapshot is damaged", async () => {
    const toolset = createToolset([]);
    const good = await toolset.startRun().snapshot();
    const changes = [{ version: 2 }, { facts: [1] }, { userText: "a" }, { counts: { a: "-1" } }, { counts: undefined }];
    for (const restore of [
      null,
      {},
      JSON.stringify(good),
      Promise.resolve(good),
      ...changes.map((change) => ({ ...good, ...change })),
    ]) {
      expect(() => toolset.startRun({ restore })).toThrow(/restore is not what/);
    }
  });

  test("grows with its distinct values alone, and keeps only the latest calls", async () => {
    const pick = tool("pick", { from: [{ arg: ["id"], tool: "list", path: [] }] });
    const run = createToolset([tool("list", { effect: "read" }), pick]).startRun();
    const sizes = [];
    for (const first of [10_000, 15_000, 15_000]) {
      for (let id = first; id < first + 5000; id++) await run.call("list", { data: id });
      sizes.push(JSON.stringify(await run.snapshot()).length);
    }
    expect(sizes[1]).toBeLessThanOrEqual(2 * sizes[0]);
    expect(sizes[2]).toBe(sizes[1]);
    expect(run.calls).toHaveLength(1000);
    expect(run.calls.filter(({ input }) => input)).toHaveLength(100);
    expect(run.calls.at(-1).input).toEqual({ data: 19_999 });
    expect(outcome(await run.call("pick", { id: 10_000 }))).toBe("ok");
  });

  test("is found by its id and caller, and an old snapshot opens no cap", async () => {
    const toolset = createToolset([tool("pay", { maxCalls: 1 })]);
    const pay = async (options) => outcome(await toolset.startRun(options).call("pay"));
    const ann = { id: "r1", caller: "ann" };
    const restore = await toolset.startRun(ann).snapshot();
    expect([await pay(ann), await pay(ann), await pay({ ...ann, restore })]).toEqual(["ok", "denied", "denied"]);
    expect([await pay({ ...ann, caller: "bo" }), await pay({ ...ann, id: "r2" })]).toEqual(["ok", "ok"]);
  });

  test.each([
    ["fails", () => Promise.reject(new Error("HIDDEN"))],
    ["stalls", () => new Promise(stall)],
  ])("denies a guarded call, and no other, when its store %s", async (_, broken) => {
    const runStore = { readRun: broken, mergeRun: broken, chargeRun: broken, refundRun: broken };
    const errors = [];
    const tools = [tool("pay", { maxCalls: 1 }), tool("look")];
    const run = createToolset(tools, { runStore, runStoreTimeoutMs: 20, onError: (e) => errors.push(e) }).startRun({
      id: "r1",
    });
    expect(outcome(await run.call("look"))).toBe("ok");
    expect((await run.call("pay")).error).toMatchObject({
      kind: "denied",
      message: expect.stringContaining("could not be reached"),
    });
    expect(errors).toHaveLength(2);
    await expect(run.snapshot()).rejects.toThrow();
  });
});

describe("a caller without a run", () => {
  test("has its context and allow, and no tool that needs a run, even as a step", async () => {
    const pay = tool("pay", { maxCalls: 1 });
    const wrap = tool("wrap", { execute: (input, options) => pay.call(input, options) });
    const who = tool("who", { execute: (_, { context }) => context.user });
    const caller = createToolset([pay, wrap, who, tool("other")]).forCaller({
      context: { user: "ann" },
      allow: ["wrap", "who"],
    });
    expect(caller.tools.map(({ name }) => name)).toEqual(["wrap", "who"]);
    expect((await caller.call("who", {}, { context: { user: "bo" } })).data).toBe("ann");
    expect(outcome(await caller.call("other"))).toBe("denied");
    expect((await caller.call("wrap")).text).toContain("only inside a run");
  });
});

test("an internal tool is hidden from the model, and works for everything else", async () => {
  const tools = { t: { fallback: "archive" }, archive: { operation: "GET /archive", internal: true } };
  const { api, generated } = await depot({ spec: bins, api: { retry: 0 }, tools });
  const wrap = tool("wrap", { execute: (_, options) => generated.archive.call({}, options) });
  const toolset = createToolset([...generated.tools, wrap]);
  for (const caller of [
    toolset,
    toolset.startRun({ allow: ["t", "wrap"] }),
    toolset.startRun({ allow: ["t", "wrap", "archive"] }),
  ]) {
    expect([...caller.tools, ...caller.definitions()].map(({ name }) => name)).toEqual(["t", "wrap", "t", "wrap"]);
    expect((await caller.call("archive")).text).toMatch(/No tool named "archive" is available.*: t, wrap\.$/);
    api.reply({ status: 503 }, { json: [] });
    expect((await caller.call("t")).fallback).toBe("archive");
    expect(outcome(await caller.call("wrap"))).toBe("ok");
  }
  expect(outcome(await generated.archive.call({}))).toBe("ok");
});

describe("onAudit", () => {
  test("has one record for each call, with what decided it, and no secret or answer", async () => {
    const records = [];
    const body = object({ bin: string, note: string, password: string });
    const spec = { ...secured({ bearer }), paths: { "/bins": { ...bins.paths["/bins"], post: { body } } } };
    const tools = {
      ...guarded,
      write: {
        ...guarded.write,
        input: { ...guarded.write.input, note: {}, password: {} },
        maxCalls: 1,
        approval: true,
      },
    };
    const options = { onAudit: (record) => records.push(record), approve: ({ input }) => input.note !== "no" };
    const { api, toolset } = await depot({ spec, api: { auth: { bearer: { context: "token" } } }, tools }, options);
    const run = toolset.startRun({ id: "r1", caller: "ann", context: { token: "token-HIDDEN" } });
    api.reply({ json: [{ id: "b1" }, { id: "HIDDEN" }] });
    await run.call("write", { bin: "b1" });
    await run.call("t", {}, { callId: "c1" });
    const secrets = { note: "It is token-HIDDEN.", password: "HIDDEN" };
    const calls = [
      { other: 1 },
      { bin: "b2", ...secrets },
      { bin: "b1", note: "no" },
      { bin: "b1", ...secrets },
      { bin: "b1" },
    ];
    await inTurn(run, "write", calls);
    await toolset.call("lost", {}, { caller: "bo" });

    const refusals = ["requires", undefined, "input", "from", "approval", undefined, "maxCalls", "allow"];
    expect(records.map(({ refusedBy }) => refusedBy)).toEqual(refusals);
    expect(records[1]).toMatchObject({ caller: "ann", run: "r1", tool: "t", callId: "c1", outcome: "ok", status: 200 });
    expect(records[1].lockDigest).toMatch(/\w{12}/);
    expect(Date.now() - Date.parse(records[1].time)).toBeLessThan(60_000);
    expect(records[4].approval).toEqual({ by: "toolset", approved: false });
    expect(records[5].input).toEqual({ bin: "b1", note: "It is [redacted].", password: "[redacted]" });
    expect(records[7]).toMatchObject({ caller: "bo", run: undefined, outcome: "denied" });
    expect(JSON.stringify(records)).not.toContain("HIDDEN");
  });

  test("masks an input that the spec marks as a secret, or that was named like one before `as`", async () => {
    const records = [];
    const marked = { type: "string", format: "password" };
    const body = object({ word: marked, password: string, door: object({ pin: marked, bay: string }) });
    const input = { word: {}, password: { as: "phrase" }, door: {} };
    const { call } = await depot(
      { spec: { paths: { "/doors": { post: { body } } } }, tool: { operation: "POST /doors", input, output: "none" } },
      { onAudit: (record) => records.push(record) },
    );
    await call({ word: "HIDDEN", phrase: "HIDDEN", door: { pin: "HIDDEN", bay: "a" } });
    expect(records[0].input.door.bay).toBe("a");
    expect(JSON.stringify(records)).not.toContain("HIDDEN");
  });

  test("ties a step to its call, and fails no call", async () => {
    const [records, errors] = [[], []];
    const onAudit = async (record) => records.push(record) && Promise.reject(new Error("Full."));
    const wrap = tool("wrap", { execute: (input, options) => tool("step").call(input, options) });
    const toolset = createToolset([wrap], { onAudit, onError: (error) => errors.push(error) });
    expect(outcome(await toolset.call("wrap", {}, { caller: "ann" }))).toBe("ok");
    await toolset.close();
    expect(records).toMatchObject([{ tool: "step", caller: "ann", parentId: records[1].id }, { tool: "wrap" }]);
    expect(errors).toHaveLength(2);
  });
});

describe("close", () => {
  test("waits for a call's retries and its audit record, and refuses new calls", async () => {
    const audited = [];
    const onAudit = async ({ outcome }) => audited.push(await sleep(20, outcome));
    const { api, call, toolset } = await depot({ spec: bins, tool: { ...write, idempotencyKey: "Key" } }, { onAudit });
    const first = held({ status: 429, headers: { "retry-after": "0.05" } });
    api.reply(first.reply, { json: {} });
    const early = call({});
    await first.arrived;
    const closed = toolset.close();
    expect(outcome(await call({}))).toBe("unavailable");
    first.release();
    await closed;
    expect(audited).toEqual(["unavailable", "ok"]);
    expect(outcome(await early)).toBe("ok");
    expect(api.requests).toHaveLength(2);
  });

  test("lets a tool finish its steps, and cancels a wait for approval", async () => {
    const wrap = tool("wrap", { execute: (input, options) => sleep(20).then(() => tool("step").call(input, options)) });
    const toolset = createToolset([wrap, tool("pay", { approval: true })], { approve: () => new Promise(stall) });
    const calls = [toolset.call("wrap"), toolset.call("pay")];
    await toolset.close();
    expect((await Promise.all(calls)).map(outcome)).toEqual(["ok", "cancelled"]);
  });
});

test("a caller's trace goes to the tracer, or without one to the API if it is well formed", async () => {
  const traceContext = { traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01` };
  const { api, call, generated } = await depot({ spec: bins });
  await call({}, { traceContext });
  await call({}, { traceContext: { traceparent: "anything" } });
  expect(api.requests.map(({ headers }) => headers.traceparent)).toEqual([traceContext.traceparent, undefined]);
  const seen = [];
  const tracing = (traced, proceed) => seen.push(traced.traceContext) && proceed();
  await createToolset(generated.tools, { tracing }).call("t", {}, { traceContext });
  expect(seen).toEqual([traceContext]);
});
