// Hand-written tools that call others, with the cache, fallbacks and `close`.
import { createToolset, defineTool } from "toolmint/runtime";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { bins, outcome, write } from "../support/calls.js";
import { depot, inQuery, integer, listOf, object, string } from "../support/depot.js";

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
