import { setTimeout as sleep } from "node:timers/promises";
import { createToolset, ToolCallError } from "toolmint/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { bins, outcome, stall, write } from "../support/calls.js";
import { depot, inQuery, object } from "../support/depot.js";

const broken = () => {
  throw new Error("HIDDEN");
};

describe("guards", () => {
  test("only true approves, and a guard that fails denies", async () => {
    const { api, generated } = await depot({ spec: bins, tool: { ...write, approval: true } });
    const approve = () => true;
    const refusing = [{}, { approve: () => "yes" }, { approve: broken }, { approve, beforeCall: broken }];
    for (const options of [
      ...refusing,
      { approve, beforeCall: () => false },
      { approve, beforeCall: () => ({ deny: "" }) },
    ]) {
      const result = await createToolset(generated.tools, options).call("t", {});
      expect(outcome(result)).toBe("denied");
      expect(result.text).not.toContain("HIDDEN");
    }
    const { text } = await createToolset(generated.tools, { beforeCall: () => ({ deny: "Stocktake." }) }).call("t", {});
    expect(text).toContain("Stocktake.");
    expect(api.requests).toEqual([]);
  });

  test("a beforeCall that only observes lets the call through", async () => {
    const seen = [];
    const { call } = await depot({ spec: bins }, { beforeCall: (request) => seen.push(request) });
    expect(outcome(await call({ zone: "n" }, { context: { user: "a" } }))).toBe("ok");
    expect(seen).toEqual([{ tool: "t", input: { zone: "n" }, context: { user: "a" }, run: undefined }]);
  });

  test("what was approved is what is sent, however long that took", async () => {
    const args = { count: "3", lines: [{ count: 1 }] };
    const approve = async ({ input }) => {
      args.lines[0].count = 99;
      await sleep(1200);
      return input.count === 3 && Object.isFrozen(input.lines[0]);
    };
    const { api, call } = await depot({ spec: bins, tool: { ...write, approval: true, timeout: "1s" } }, { approve });
    expect(outcome(await call(args))).toBe("ok");
    expect(JSON.parse(api.last.body)).toEqual({ count: 3, lines: [{ count: 1 }] });
  });

  test("the signal ends a wait for approval", async () => {
    const { call } = await depot(
      { spec: bins, tool: { ...write, approval: true } },
      { approve: () => new Promise(stall) },
    );
    expect(outcome(await call({}, { signal: AbortSignal.timeout(20) }))).toBe("cancelled");
  });

  test("unless needs its argument present and within bounds, in every item", async () => {
    const approval = { unless: { "lines.count": { maximum: 5 } } };
    const { toolset } = await depot({ spec: bins, tool: { ...write, approval } });
    const needs = (lines) => toolset.needsApproval("t", { lines });
    expect(needs([{ count: 5 }, { count: 1 }])).toBe(false);
    expect([undefined, [], [{ count: 1 }, {}], [{ count: 1 }, { count: 6 }]].map(needs)).toEqual(Array(4).fill(true));
  });

  test("a validate hook's string is invalid input", async () => {
    const files = {
      "hooks.ts": "export const check = (i: any, c: any) => (i.zone === c.zone ? undefined : 'Wrong zone.');",
    };
    const { call } = await depot({ spec: bins, files, tool: { validate: "./hooks.ts#check" } });
    const context = { zone: "n" };
    expect((await call({ zone: "s" }, { context })).error).toMatchObject({
      kind: "invalid_input",
      message: "Wrong zone.",
    });
    expect(outcome(await call({ zone: "n" }, { context }))).toBe("ok");
  });
});

describe("runs", () => {
  test("allow filters definitions and calls, and the context cannot be overridden", async () => {
    const tools = { t: { input: { zone: { context: "zone" } } }, write };
    const { api, toolset } = await depot({ spec: bins, tools });
    const run = toolset.startRun({ context: { zone: "n" }, allow: ["t"] });
    expect(run.definitions().map(({ name }) => name)).toEqual(["t"]);
    expect(outcome(await run.call("write", {}))).toBe("denied");
    await run.call("t", {}, { context: { zone: "s" } });
    expect(api.requests.map(({ url }) => url)).toEqual(["/bins?zone=n"]);
    expect(run.calls).toMatchObject([
      { tool: "write", outcome: "denied" },
      { tool: "t", ok: true, input: {} },
    ]);
    expect(run.checkUsed(["t", "write"], "all")).toMatchObject({ ok: false, missing: ["write"] });
    expect(run.checkUsed(["t", "write"], "any").ok).toBe(true);
    expect(() => toolset.startRun({ constraints: { wirte: {} } })).toThrow(/wirte/);
  });

  test("maxCalls is exact under parallel calls, and counts only those that pass their guards", async () => {
    const approve = async ({ input }) => sleep(5, input.count > 0);
    const { api, call, toolset } = await depot(
      { spec: bins, tool: { ...write, maxCalls: 2, approval: true } },
      { approve },
    );
    api.reply({ status: 409 });
    const run = toolset.startRun();
    const results = await Promise.all([0, 1, 2, 3, 4].map((count) => run.call("t", { count })));
    expect(results.map(outcome)).toEqual(["denied", "conflict", "conflict", "denied", "denied"]);
    expect((await call({ count: 1 })).text).toMatch(/only inside a run/);
  });

  test("from accepts only what this run was given", async () => {
    const tools = { t: { output: ["id"] }, write: { ...write, input: { bin: { from: "t.id", required: true } } } };
    const { api, toolset } = await depot({ spec: bins, tools });
    api.reply({ json: [{ id: "b1", state: "b2" }, { id: 7 }] });
    const [run, other] = [toolset.startRun(), toolset.startRun()];
    (await run.call("t")).data.push({ id: "b3" });
    const results = await Promise.all(["b1", "7", "b2", "b3"].map((bin) => run.call("write", { bin })));
    expect(results.map(outcome)).toEqual(["ok", "ok", "denied", "denied"]);
    expect(outcome(await other.call("write", { bin: "b1" }))).toBe("denied");
  });

  test.each([
    ["zod", z.object({ count: z.number().max(5) })],
    ["JSON Schema", { properties: { count: { maximum: 5 } } }],
  ])("a constraint in %s narrows a tool for one run", async (_, schema) => {
    const body = object({ count: { type: "integer", format: "int64" } });
    const { toolset } = await depot({ spec: { paths: { "/bins": { post: { body } } } } });
    const run = toolset.startRun({ constraints: { t: schema } });
    const results = await Promise.all([5, 6, "6", "9007199254740993"].map((count) => run.call("t", { count })));
    expect(results.map(outcome)).toEqual(["ok", "denied", "denied", "denied"]);
    expect(results[1].text).toMatch(/count: .*5/);
  });
});

describe("fallback", () => {
  const paths = { ...bins.paths, "/last": { get: { parameters: [inQuery("zone")] } } };
  const tools = { t: { fallback: "archive" }, archive: { operation: "GET /archive" } };
  const setup = { spec: { paths }, api: { retry: 0, timeout: "300ms" }, tools };

  test("answers after a timeout, and says so", async () => {
    const { api, call } = await depot(setup);
    api.reply(stall, { json: [1] });
    expect(await call({ zone: "n" })).toMatchObject({
      data: [1],
      fallback: "archive",
      text: expect.stringContaining("archive"),
    });
    expect(api.last.url).toBe("/archive?zone=n");
  });

  test("obeys the run, and leaves the first failure standing", async () => {
    const { api, toolset } = await depot(setup);
    api.reply({ status: 503 });
    expect(outcome(await toolset.startRun({ allow: ["t"] }).call("t"))).toBe("unavailable");
    expect(api.requests).toHaveLength(1);
  });
});

describe("a toolset", () => {
  test("refuses two tools of one name, and denies any name that it lacks", async () => {
    const { generated, toolset } = await depot({ spec: bins });
    expect(() => createToolset([generated.t, generated.t])).toThrow(/Two tools are named t/);
    for (const name of ["__proto__", "constructor", undefined])
      expect(outcome(await toolset.call(name))).toBe("denied");
  });

  test("can warn of a failure, or throw it", async () => {
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    expect(outcome(await createToolset([], { onFailure: "warn" }).call("t"))).toBe("denied");
    expect(warn).toHaveBeenCalledOnce();
    await expect(createToolset([], { onFailure: "throw" }).call("t")).rejects.toBeInstanceOf(ToolCallError);
  });

  test("reports drift, and survives its listeners", async () => {
    const events = [];
    const onEvent = async (event) => events.push(event) && broken();
    const { api, call } = await depot(
      { spec: bins, tool: { output: ["id"] } },
      { onEvent, tracing: broken, onError: broken },
    );
    api.reply({ json: [{ id: 7 }] });
    expect((await call({}, { callId: "c1" })).data).toEqual([{ id: 7 }]);
    expect(events).toMatchObject([
      { type: "start", tool: "t", callId: "c1" },
      { type: "drift", path: "id", expected: "string", received: "number" },
      { type: "end", outcome: "ok", status: 200, id: events[0].id },
    ]);
  });
});
