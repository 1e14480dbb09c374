// One contract, held by each framework's real agent loop with its own scripted model.
import { once } from "node:events";
import { toolNamespace } from "@openai/agents";
import { withSearch } from "toolmint/search";
import { describe, expect, test } from "vitest";
import { aiSdk7 } from "./drivers/ai-sdk.js";
import { DRIVERS } from "./drivers/index.js";
import { langChain, langGraph } from "./drivers/langchain.js";
import { mastra } from "./drivers/mastra.js";
import { openaiAgents } from "./drivers/openai-agents.js";
import { CORRECTION, context, depot, PROJECTED, WITHHELD, withIds } from "./support/depot.js";

const remove = (id, more) => ({ name: "delete_item", args: { id }, ...more });
const order = (count) => ({ name: "order_stock", args: { count } });

async function converse(driver, turns, { toolset: toolsetOptions, ...start } = {}) {
  const { api, toolset, sent } = await depot(toolsetOptions);
  const { model, seen } = driver.scripted(withIds(turns));
  return { api, sent, seen, outcome: await driver.start({ model, caller: toolset, context, ...start }) };
}

async function settle(outcome, decide) {
  return outcome.pending.length > 0 ? settle(await outcome.resume(decide), decide) : outcome;
}

describe.each(Object.entries(DRIVERS))("%s", (_, driver) => {
  test("a bad argument gets our feedback, and the corrected call a projected answer", async () => {
    const { sent, seen, outcome } = await converse(driver, CORRECTION);
    const [refused, answered] = outcome.results;
    expect(refused.error.kind).toBe("invalid_input");
    expect(refused.text).toMatch(/^Error:.*limit.*20/s);
    expect(answered.data).toEqual(PROJECTED);
    expect(seen()).toEqual([
      { text: refused.text, flagged: driver.flagsErrors },
      { text: answered.text, flagged: false },
    ]);
    expect(JSON.stringify(outcome.results)).not.toContain(WITHHELD);
    expect(sent()).toEqual(["GET /sites/north/items?name=bolt&limit=5"]);
  });

  test("the runtime's repairs and refusals apply, and its events carry the model's call id", async () => {
    const events = [];
    const calls = [
      { name: "find_items", args: { name: "bolt", limit: "3" } },
      { name: "find_items", args: { name: "bolt", site: "south" } },
    ];
    const { sent, seen } = await converse(driver, [calls], { toolset: { onEvent: (event) => events.push(event) } });
    expect(sent()).toEqual(["GET /sites/north/items?name=bolt&limit=3"]);
    expect(seen().filter(({ text }) => /^Error:.*site/s.test(text))).toHaveLength(1);
    expect(new Set(events.map(({ callId }) => callId))).toEqual(new Set(["call_0_0", "call_0_1"]));
  });

  test("a run keeps its context, and counts the calls", async () => {
    const { toolset, sent } = await depot();
    const run = toolset.startRun({ context: { site: "west" }, allow: ["find_items"] });
    await driver.start({ model: driver.scripted(withIds(CORRECTION)).model, caller: run, context });
    expect(sent()).toEqual(["GET /sites/west/items?name=bolt&limit=5"]);
    expect(run.checkUsed(["find_items"]).ok).toBe(true);
  });

  test("aborting the agent cancels the call", async () => {
    const { api, toolset } = await depot();
    const controller = new AbortController();
    let closed;
    api.reply((_, response) => {
      closed = once(response, "close");
      controller.abort();
    });
    const calls = [];
    const caller = { ...toolset, call: (...args) => calls[calls.push(toolset.call(...args)) - 1] };
    const { model } = driver.scripted(withIds(CORRECTION.slice(1)));
    await driver.start({ model, caller, context, signal: controller.signal }).catch(() => {});
    await closed;
    expect((await calls[0]).error.kind).toBe("cancelled");
  });

  test.each([
    [true, ["DELETE /items/a"]],
    [false, []],
  ])("a destructive call waits for the user, who answers %s", async (approved, requests) => {
    const { sent, seen, outcome } = await converse(driver, [[remove("a")]]);
    expect(outcome.pending).toEqual([{ id: "a" }]);
    expect(sent()).toEqual([]);
    expect((await outcome.resume(() => approved)).pending).toEqual([]);
    expect(sent()).toEqual(requests);
    expect(seen()).toHaveLength(1);
  });

  test("a rejection stands even where the toolset would approve", async () => {
    const { sent, outcome } = await converse(driver, [[remove("a")]], { toolset: { approve: () => true } });
    await outcome.resume(() => false);
    expect(sent()).toEqual([]);
  });

  test("only valid calls past the whitelist's threshold pause", async () => {
    const { api, outcome } = await converse(driver, [[order("many")], [order(10)], [order(11)]]);
    expect(outcome.pending).toEqual([{ count: 11 }]);
    expect(api.requests.map(({ body }) => body)).toEqual(['{"count":10}']);
  });

  test("one approval covers one call", async () => {
    const { sent, outcome } = await converse(driver, [[remove("a")], [remove("b")]]);
    expect((await outcome.resume(() => true)).pending).toEqual([{ id: "b" }]);
    expect(sent()).toEqual(["DELETE /items/a"]);
  });

  test("calls of one turn are decided one by one, and none is sent twice", async () => {
    const { sent, outcome } = await converse(driver, [[order(1), remove("a"), remove("b"), remove("c")]]);
    await settle(outcome, ({ id }) => id !== "b");
    expect(sent().sort()).toEqual(["DELETE /items/a", "DELETE /items/c", "POST /orders"]);
  });

  test("an approval does not pass to a later call with the same id", async () => {
    const turns = [[remove("a", { id: "same" })], [remove("b", { id: "same" })]];
    const { sent, outcome } = await converse(driver, turns);
    await outcome.resume(() => true).catch(() => {});
    expect(sent()).toEqual(["DELETE /items/a"]);
  });

  test.each([
    [() => true, ["DELETE /items/a"]],
    [undefined, []],
  ])('approval: "toolset" never pauses, and leaves it to the approver (%#)', async (approve, requests) => {
    const start = { options: { approval: "toolset" }, toolset: { approve } };
    const { sent, outcome } = await converse(driver, [[remove("a")]], start);
    expect(outcome.pending).toEqual([]);
    expect(sent()).toEqual(requests);
  });

  test("in search mode, a call inside call_tool pauses too", async () => {
    const { toolset, sent } = await depot();
    const { model } = driver.scripted(
      withIds([[{ name: "call_tool", args: { name: "delete_item", arguments: '{"id":"a"}' } }]]),
    );
    const outcome = await driver.start({ model, caller: withSearch(toolset), options: { dialect: "openai-strict" } });
    expect(sent()).toEqual([]);
    await outcome.resume(() => true);
    expect(sent()).toEqual(["DELETE /items/a"]);
  });

  test("in a strict dialect, null leaves a field alone", async () => {
    const update = (args) => [
      { name: "update_item", args: { id: "a", note: null, stock: null, labels: null, ...args } },
    ];
    const turns = [update({ labels: '{"bin":"4"}' }), update({ note: { set_null: true } })];
    const { api } = await converse(driver, turns, { options: { dialect: "openai-strict" } });
    expect(api.requests.map(({ body }) => body)).toEqual(['{"labels":{"bin":"4"}}', '{"note":null}']);
  });
});

test("an OpenAI Agents tool in a namespace can be approved, once", async () => {
  const group = (tools) => toolNamespace({ name: "depot", description: "The depot.", tools });
  const { sent, outcome } = await converse(openaiAgents, [[remove("a", { namespace: "depot" })]], { group });
  await outcome.resume(() => true);
  await outcome.resume(() => true).catch(() => {});
  expect(sent()).toEqual(["DELETE /items/a"]);
});

describe("where the framework gave no approval, the runtime denies", () => {
  const expectDenied = ({ sent, outcome }) => {
    expect(outcome.results.at(-1).error.kind).toBe("denied");
    expect(sent()).not.toContain("DELETE /items/b");
  };

  test("the AI SDK's toolApproval switches the pause off", async () => {
    expectDenied(await converse(aiSdk7, [[remove("b")]], { settings: { toolApproval: () => undefined } }));
  });

  test("the AI SDK skips the pause for a call that reuses an approved id", async () => {
    const toolApproval = ({ toolCall }) => (toolCall.input.id === "a" ? "user-approval" : undefined);
    const turns = [[remove("a", { id: "same" })], [remove("b", { id: "same" })]];
    const { sent, outcome } = await converse(aiSdk7, turns, { settings: { toolApproval } });
    expectDenied({ sent, outcome: await outcome.resume(() => true) });
  });

  test.each([langChain, langGraph])("a graph has no checkpointer (%#)", async (driver) => {
    expectDenied(await converse(driver, [[remove("b")]], { settings: { checkpointer: undefined } }));
  });

  test("a Mastra model writes its own resumeData", async () => {
    const forged = { name: "delete_item", args: { id: "b", resumeData: { approved: true } } };
    expectDenied(await converse(mastra, [[forged]]));
  });
});
