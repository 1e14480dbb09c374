// Hand-written tools that call others: which calls are steps, what they show, and the cache, fallbacks and `close`.
import { createToolset, defineTool, toolFailure } from "toolmint/runtime";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { bins, outcome, write } from "../support/calls.js";
import { depot, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { root, run } from "../support/project.js";

/** A read whose one step is `step`. */
const composed = (step, more) =>
  defineTool({
    name: "mine",
    description: "Lists bins.",
    input: z.object({}),
    effect: "read",
    uses: [step],
    execute: (_, call) => step.call({}, call),
    ...more,
  });

test("a cached answer ends with a write to the API of a tool in `uses`", async () => {
  const { api, generated } = await depot({ spec: bins, tools: { t: {}, add: write } });
  const toolset = createToolset([composed(generated.t, { cache: { ttl: "1m" } }), generated.add]);
  onTestFinished(() => toolset.close());
  api.reply({ json: [] });
  const isCached = async () => (await toolset.call("mine")).cached;
  expect([await isCached(), await isCached()]).toEqual([false, true]);
  await toolset.call("add", {});
  expect(await isCached()).toBe(false);
});

const cache = { ttl: "1m" };

describe.each([
  ["in `uses`", (step) => composed(step, { cache })],
  ["that is not in `uses`", (step) => composed(step, { cache, uses: undefined })],
  ["of a step", (step) => composed(composed(step, { name: "inner", cache, uses: undefined }), { cache })],
])("the cache gets no call past the guards of a step %s", (_, cachedOver) => {
  async function guarded(guard, answers) {
    const { api, generated } = await depot({ spec: bins, tools: { t: guard, other: {} } });
    const tools = [cachedOver(generated.t), generated.t, generated.other];
    const toolset = createToolset(tools, { approve: () => answers.shift() });
    onTestFinished(() => toolset.close());
    api.reply({ json: [] });
    return toolset;
  }
  const narrow = { constraints: { t: { required: ["zone"] } } };

  test.each([
    ["approval", { approval: true }, {}],
    ["requires", { requires: ["other"] }, {}],
    ["a run's constraints", {}, narrow],
  ])("%s", async (_, guard, secondRun) => {
    const toolset = await guarded(guard, [true, false]);
    const first = toolset.startRun();
    await first.call("other");
    expect(outcome(await first.call("mine"))).toBe("ok");
    expect(outcome(await toolset.startRun(secondRun).call("mine"))).toBe("denied");
  });

  test.each([
    [{}, narrow, ["ok", "denied"]],
    [narrow, {}, ["denied", "ok"]],
  ])("when its first two calls come at once (%#)", async (first, second, expected) => {
    const toolset = await guarded({}, []);
    const results = await Promise.all([first, second].map((options) => toolset.startRun(options).call("mine")));
    expect(results.map(outcome)).toEqual(expected);
  });
});

test("a step's result that is handed on still says that a fallback gave it", async () => {
  const { api, generated } = await depot({ spec: bins, tools: { t: { fallback: "other", retry: 0 }, other: {} } });
  const toolset = createToolset([composed(generated.t), generated.other]);
  onTestFinished(() => toolset.close());
  api.reply({ status: 503 }, { json: [{ id: "b1" }] });
  expect(await toolset.call("mine")).toMatchObject({
    fallback: "other",
    text: expect.stringContaining("comes from its fallback, other"),
  });
});

test("close waits for later pages and steps, and then refuses a step that comes late", async () => {
  const { api, generated } = await depot({
    spec: {
      paths: { "/bins": { get: { parameters: [inQuery("page", integer)], returns: listOf(object({ id: string })) } } },
    },
    tool: { paginate: { style: "page", param: "page", max: 2 } },
  });
  let step;
  const execute = async (_, call) => {
    step = () => generated.t.call({}, call);
    await step();
    return step();
  };
  const toolset = createToolset([composed(generated.t, { execute })]);
  api.reply(({ url }) => ({ json: [{ id: url }] }));
  const pending = toolset.call("mine");
  await toolset.close();
  expect(api.requests).toHaveLength(4);
  expect((await pending).data).toHaveLength(2);
  expect(outcome(await step())).toBe("unavailable");
  expect(api.requests).toHaveLength(4);
});

describe("a step's result keeps the step's text", () => {
  const person = { paths: { "/me": { get: { returns: object({ name: string, card: string }) } } } };
  const kim = { json: { name: "Kim", card: "4000-1234-5678-9000" } };
  const worded = { output: ["name", "card"], text: "It is {{data.name}}." };
  const changing = (step, change, more) =>
    composed(step, { execute: async (_, call) => change(await step.call({}, call)), ...more });

  test.each([
    ["`text`", worded],
    ["a field's `maxChars`", { output: { name: null, card: { maxChars: 10 } } }],
  ])("under %s, when it is nested, cached, copied or inside data", async (_, tool) => {
    const { api, generated, toolset } = await depot({ spec: person, tool });
    api.reply(kim);
    const { text, truncated, data } = await generated.t.call({});
    expect(text).not.toContain("9000");
    const inner = composed(generated.t, { name: "inner", cache });
    for (const mine of [
      composed(generated.t),
      composed(generated.t, { execute: () => toolset.call("t") }),
      changing(generated.t, structuredClone),
      composed(inner, { cache }),
    ]) {
      for (const _ of ["miss", "hit"]) expect(await mine.call({})).toMatchObject({ text, truncated, data });
    }
    expect((await composed(generated.t, { text: () => "" }).call({})).text).toBe("The call succeeded.");
    const many = await changing(inner, (result) => ({ all: [result, result] })).call({});
    expect([many.text.includes("Kim"), many.text.includes("9000"), many.truncated]).toEqual([true, false, truncated]);
    expect(many.data.all[1].data).toEqual(data);
  });

  test("data that was changed is written by the step's rules, after a hit too, and no store sees them", async () => {
    const { api, generated } = await depot({ spec: person, tool: worded });
    api.reply(kim);
    const inner = composed(generated.t, { name: "inner", cache });
    const cacheStore = new Map();
    for (const change of [
      (result) => Object.assign(result.data, { name: "Bo" }) && result,
      (result) => ({ ...result, data: { ...result.data, name: "Bo" } }),
    ]) {
      expect((await createToolset([changing(inner, change)], { cacheStore }).call("mine")).text).toBe("It is Bo.");
    }
    expect(api.requests).toHaveLength(1);
    expect(JSON.stringify([...cacheStore])).toContain("Kim");
    expect(JSON.stringify([...cacheStore])).not.toContain("data.name");
  });

  test("the tool's own words, or the bare data, take its place", async () => {
    const { api, generated } = await depot({ spec: person, tool: worded });
    api.reply(kim);
    const textOf = async (mine) => (await mine.call({})).text;
    expect(await textOf(composed(generated.t, { text: (_, { card }) => card.slice(-4) }))).toBe("9000");
    expect(await textOf(changing(generated.t, (result) => ({ ...result, text: "Found." })))).toBe("Found.");
    expect(await textOf(changing(generated.t, ({ data }) => data))).toContain("9000");
  });

  test("a fallback's is that of the tool that answered", async () => {
    const tools = { t: { output: ["name", "card"], fallback: "other", retry: 0 }, other: worded };
    const { api, generated } = await depot({ spec: person, tools });
    api.reply({ status: 503 }, kim);
    const mine = changing(generated.t, (result) => ({ ...result, data: { ...result.data, name: "Bo" } }));
    const { text } = await createToolset([mine, generated.other]).call("mine");
    expect(text).toMatch(/^It is Bo\.\n\[[^\]]*its fallback, other\.\]$/);
  });

  test("`empty`, lone fields and a window's notice hold, within the smaller `maxChars`", async () => {
    const returns = listOf(object({ id: string, tags: listOf(object({ name: string })) }));
    const tool = { output: ["id", "tags.name"], empty: "No bins.", window: true, maxChars: 400 };
    const { api, generated } = await depot({ spec: { paths: { "/bins": { get: { returns } } } }, tool });
    api.reply({ json: [] }, { json: Array.from({ length: 90 }, (_, at) => ({ id: `b${at}`, tags: [{ name: "a" }] })) });
    expect((await composed(generated.t).call({})).text).toBe("No bins.");
    const own = await generated.t.call({});
    expect(own.text).toMatch(/tags\.name.*skip: \d+/s);
    expect(await composed(generated.t).call({})).toMatchObject({ text: own.text, truncated: true });

    const { text } = await composed(generated.t, { maxChars: 200 }).call({});
    expect(text.length).toBeLessThanOrEqual(200);
    expect(text).toContain(`skip: ${text.match(/^b\d+/gm).length}.`);
    // The window's numbers would be wrong for these rows.
    const fewer = await changing(generated.t, (result) => ({ ...result, data: result.data.slice(5) })).call({});
    expect(fewer.text).toMatch(/\[\d+ of 85 rows shown\.\]$/);
  });
});

describe("`maxChars` cuts a failure", () => {
  const long = "no ".repeat(5000);
  const failing = (execute, more) => composed(undefined, { uses: undefined, maxChars: 200, execute, ...more });

  test("of any tool, whatever its cause", async () => {
    const files = { "hooks.ts": `export const check = () => "${long}";` };
    const tools = { t: { retry: 0 }, checked: { validate: "./hooks.ts#check", maxChars: 100 } };
    const { api, generated } = await depot({ spec: bins, tools, files });
    api.reply({ status: 429, headers: { "retry-after": "900" }, json: { message: long } });
    const texts = [
      await generated.checked.call({}),
      await failing(() => toolFailure(long)).call({}),
      await failing(() => toolFailure(long), { maxChars: undefined }).call({}),
      await failing(() => 1, { maxChars: 100 }).call({ [long]: 1 }),
      await composed(generated.t, { maxChars: 200 }).call({}),
    ].map(({ text }) => text);
    expect(texts.map(({ length }) => length)).toEqual([100, 200, 8000, 100, 200]);
    expect(texts.at(-1)).toMatch(/… Retry after 900 seconds\.$/);
  });

  test("but not what it says of writes", async () => {
    const { api, generated } = await depot({ spec: bins, tool: { ...write, errors: { "5xx": long } } });
    const writing = (end) => failing(async () => end(await generated.t.call({})));
    api.reply({ json: {} }, { status: 500 });
    const made = await writing(() => toolFailure(long, { retryable: true })).call({});
    expect(made.text).toMatch(/^Error: no no.*…\n\[Before it failed, these writes were made: t\. .*\]$/);
    const doubt = await writing((result) => result).call({});
    expect(doubt.text).toMatch(/… It may have taken effect: check before you repeat it\.\n\[.*may have been made: t\./);
    expect([made.text.length, doubt.text.length, made.error.retryable]).toEqual([200, 200, false]);
    expect((await failing(() => made, { maxChars: 120 }).call({})).error).toMatchObject({
      retryable: false,
      message: expect.stringMatching(/^no .*…\n.*were made: t\./),
    });
  });
});

test("a step's unreadable answer is told as a write only if it says that the write succeeded", async () => {
  const { api, generated } = await depot({ spec: bins, tool: { output: ["id"] } });
  api.reply({ body: "<html></html>", headers: { "content-type": "text/html" } });
  const told = async (more) => {
    const { text } = await composed(composed(generated.t, { name: "inner", effect: "write", ...more })).call({});
    return /Before it failed, (.*?)\./.exec(text)[1];
  };
  const broken = () => {
    throw new Error("No text.");
  };
  expect(await told()).toBe("these may have been made: inner");
  expect(await told({ execute: () => 1, text: broken })).toBe("these writes were made: inner");
});

test("steps get idempotency keys that follow from the call's key and their own request", async () => {
  const { api, generated } = await depot({ spec: bins, tool: { ...write, idempotencyKey: "Idempotency-Key" } });
  api.reply({ json: {} });
  let counts;
  const inner = composed(generated.t, {
    name: "inner",
    effect: "write",
    execute: (_, call) => Promise.all(counts.map((count) => generated.t.call({ count }, call))),
  });
  const mine = composed(inner, { effect: "write", execute: () => inner.call({}).then(() => inner.call({})) });
  async function keysOf(idempotencyKey, given) {
    counts = given;
    await mine.call({}, { idempotencyKey });
    const sent = api.requests.splice(0).map(({ headers, body }) => `${headers["idempotency-key"]} ${body}`);
    return sent.sort();
  }
  const keyOf = (sent) => sent.split(" ")[0];
  const first = await keysOf("k1", [1, 1, 2]);
  expect(new Set(first.map(keyOf)).size).toBe(6);
  for (const sent of first) expect(z.uuidv4().safeParse(keyOf(sent)).success).toBe(true);
  expect(await keysOf("k1", [2, 1, 1])).toEqual(first);
  const others = [await keysOf("k1", [3]), await keysOf("k2", [1]), await keysOf(undefined, [1])];
  const all = [first, ...others, await keysOf(undefined, [1])].flat().map(keyOf);
  expect(new Set(all).size).toBe(14);
});

describe("a call that is given neither `signal` nor `context`", () => {
  const tenanted = { spec: bins, tools: { t: { input: { zone: { context: "tenant" } } }, other: {} } };
  const zones = ({ requests }) => requests.map(({ url }) => url.split("=")[1]);

  test("is a step, with the toolset's guards, the run and the audit", async () => {
    const { api, generated } = await depot({ spec: bins, tool: { maxCalls: 1 } });
    api.reply({ json: [] });
    const execute = async () => {
      await new Promise((resolve) => setTimeout(resolve));
      return generated.t.call({});
    };
    const [seen, records] = [[], []];
    const options = { beforeCall: ({ tool }) => void seen.push(tool), onAudit: (record) => records.push(record) };
    const run = createToolset([composed(generated.t, { execute })], options).startRun({ caller: "ann" });
    expect([outcome(await run.call("mine")), outcome(await run.call("mine"))]).toEqual(["ok", "denied"]);
    expect(seen).toEqual(["mine", "t", "mine"]);
    expect(records[0]).toMatchObject({ tool: "t", caller: "ann", parentId: records[1].id });
  });

  test("is none if the host's callbacks make it, or if the caller does afterwards", async () => {
    const { api, generated } = await depot({ spec: bins, tools: { t: { approval: true }, other: {} } });
    api.reply({ json: [] });
    const [heard, made] = [[], []];
    const aside = ({ tool, context }) => tool === "t" && made.push(generated.other.call({}, { context })) > 0;
    const onAudit = (record) => heard.push(record.tool) && aside(record);
    const options = { approve: aside, beforeCall: (request) => void aside(request), onAudit };
    const toolset = createToolset([composed(generated.t)], options);
    const second = createToolset([generated.t], options);
    expect(outcome(await toolset.call("mine"))).toBe("ok");
    expect(outcome(await composed(generated.t, { execute: () => second.call("t") }).call({}))).toBe("ok");
    made.push(generated.other.call({}));
    expect((await Promise.all(made)).map(outcome)).toEqual(Array(7).fill("ok"));
    expect(heard).toEqual(["t", "mine", "t"]);
  });

  test("never runs as the user whose call started a shared queue", async () => {
    const { api, generated } = await depot(tenanted);
    api.reply({ json: [] });
    async function batched(optionsOf) {
      const jobs = [];
      const execute = (_, call) =>
        new Promise((resolve) => {
          if (jobs.push(() => resolve(generated.t.call({}, optionsOf(call)))) > 1) return;
          setTimeout(() => {
            for (const job of jobs) job();
          });
        });
      const toolset = createToolset([composed(generated.t, { execute })]);
      const calls = ["ann", "bo"].map((tenant) => toolset.startRun({ context: { tenant } }).call("mine"));
      const outcomes = (await Promise.all(calls)).map(outcome);
      return [...outcomes, ...zones({ requests: api.requests.splice(0) }).sort()];
    }
    expect(await batched(() => undefined)).toEqual(["misconfigured", "misconfigured"]);
    expect(await batched(({ context }) => ({ context: { ...context } }))).toEqual(["ok", "misconfigured", "ann"]);
    expect(await batched(({ signal }) => ({ signal }))).toEqual(["ok", "ok", "ann", "bo"]);
  });

  test("is refused once its tool has ended, and the host is told what to do", async () => {
    const { api, generated } = await depot(tenanted);
    let late;
    const execute = () => {
      late = new Promise((resolve) => setTimeout(() => resolve(generated.other.call({}))));
    };
    const errors = [];
    await createToolset([composed(generated.t, { execute })], { onError: (error) => errors.push(error) }).call("mine");
    expect([outcome(await late), api.requests]).toEqual(["cancelled", []]);
    expect(errors).toMatchObject([{ message: expect.stringMatching(/other was called after mine.*signal/) }]);
  });
});

test("async context is on only while a hand-written tool, or work that one started, could use it", async () => {
  const program = `import { AsyncLocalStorage } from "node:async_hooks";
    import { setTimeout as sleep } from "node:timers/promises";
    import { defineTool } from "toolmint/runtime";
    import { z } from "zod";
    const told = [];
    const { disable } = AsyncLocalStorage.prototype;
    AsyncLocalStorage.prototype.disable = function () { told.push("off"); disable.call(this); };
    const over = (execute) => defineTool({ name: "mine", description: "Waits.", input: z.object({}), execute });
    const collect = async () => { for (let round = 0; round < 5; round++) { await sleep(1); gc(); } await sleep(1); };
    for (const _ of [1, 2]) {
      const gate = {};
      const opened = new Promise((open) => { gate.open = open; });
      await over(() => void opened.then(() => over(() => 1).call({})).then(({ error }) => told.push(error?.kind))).call({});
      await collect();
      gate.open();
      await collect();
    }
    console.log(told.join());`;
  const { output } = await run(process.execPath, ["--expose-gc", "--input-type=module", "-e", program], { cwd: root });
  expect(output).toBe("cancelled,off,cancelled,off\n");
});

test("the cache gets no step past `beforeCall`", async () => {
  const { api, generated } = await depot({ spec: bins });
  api.reply({ json: [] });
  const verdicts = [true, false];
  const beforeCall = ({ tool }) => tool !== "t" || verdicts.shift();
  const toolset = createToolset([composed(generated.t, { cache })], { beforeCall });
  expect([outcome(await toolset.call("mine")), outcome(await toolset.call("mine"))]).toEqual(["ok", "denied"]);
});
