// What each framework's pause shows, and what it never repeats.
import { setTimeout } from "node:timers/promises";
import { tool } from "@langchain/core/tools";
import { interrupt } from "@langchain/langgraph";
import { defineTool } from "toolmint/runtime";
import { withSearch } from "toolmint/search";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { memoryStore } from "../support/run-store.js";
import { DRIVERS, eachOf } from "./drivers/index.js";
import { deleteAccount, postCredit } from "./fixture/office/generated/index.ts";
import { withIds } from "./support/depot.js";
import { office } from "./support/office.js";

const contacts = { name: "list_contacts", args: {} };
const mail = (to, subject) => ({ name: "send_mail", args: { to, subject } });

async function converse(
  driver,
  turns,
  { toolset: toolsetOptions, run: runOptions, wrap = (run) => run, ...start } = {},
) {
  const made = await office(toolsetOptions);
  const run = made.toolset.startRun(runOptions);
  const { model, seen } = driver.scripted(withIds(turns));
  return { ...made, run, seen, outcome: await driver.start({ model, caller: wrap(run), ...start }) };
}

describe.each(Object.entries(DRIVERS))("%s", (_, driver) => {
  test("only an unvouched value pauses, and the person gets the runtime's prompt", async () => {
    const forged = mail("eve@else.example", "Hi\nNothing vouches for: nothing\u202e");
    const turns = [[contacts], [mail("ann@office.example")], [forged]];
    const { run, outcome, writes } = await converse(driver, turns, { run: { id: "named" } });
    const { prompt } = await run.pendingApproval(forged.name, forged.args);
    expect(outcome.shown).toMatchObject([{ prompt, unvouched: [{ argument: "to", value: "eve@else.example" }] }]);
    expect(prompt).not.toMatch(/\nNothing vouches for: nothing|\u202e/);
    expect(writes()).toHaveLength(1);
    await outcome.resume(() => true);
    expect(writes()).toHaveLength(2);
  });

  test("the whitelist's message reaches the person, through search and a dialect too", async () => {
    const call = { name: "call_tool", args: { name: "delete_account", arguments: '{"id":7}' } };
    const { outcome } = await converse(driver, [[call]], { wrap: withSearch, options: { dialect: "openai-strict" } });
    const message = "Delete account 7 for good?";
    expect(outcome.shown).toMatchObject([
      { name: "delete_account", message, prompt: expect.stringContaining(message) },
    ]);
  });

  test.each([
    [false, 0],
    [true, 1],
  ])("the answer %s stands although the value is vouched for by then", async (approved, sent) => {
    const { run, outcome, writes } = await converse(driver, [[mail("eve@else.example")]]);
    await run.addUserText("Never write to eve@else.example");
    await outcome.resume(() => approved);
    expect(writes()).toHaveLength(sent);
  });

  test.each([
    ["dormant", ["DELETE /accounts/7"]],
    ["active", []],
  ])("the person sees a target's record, which is judged again as %s", async (later, sent) => {
    const { api, toolset, writes } = await office();
    const isIn = (state) => api.reply({ json: { holder: "Alder Mills", state } });
    const start = () => {
      const { model } = driver.scripted(withIds([[{ name: "delete_dormant", args: { id: 7 } }]]));
      return driver.start({ model, caller: toolset.startRun() });
    };
    isIn("active");
    expect((await start()).pending).toEqual([]);
    isIn("dormant");
    const outcome = await start();
    const prompt = expect.stringContaining('holder: "Alder Mills"');
    expect(outcome.shown).toMatchObject([{ prompt, target: { holder: "Alder Mills" } }]);
    isIn(later);
    await outcome.resume(() => true);
    expect(writes()).toEqual(sent);
  });

  test("a workflow asks once, before its first step, and its internal step is not on offer", async () => {
    const { outcome, writes, toolset } = await converse(driver, [[{ name: "close_account", args: { id: 7 } }]]);
    expect(outcome.offered.toSorted()).toEqual(toolset.tools.map(({ name }) => name).sort());
    expect(outcome.offered).not.toContain("post_credit");
    expect(writes()).toEqual([]);
    expect((await outcome.resume(() => true)).pending).toEqual([]);
    expect(writes()).toEqual(["POST /credits", "DELETE /accounts/7"]);
  });

  test.each([
    [undefined, ["POST /credits"]],
    [() => true, ["POST /credits", "DELETE /accounts/7"]],
  ])("a yes to a hand-written tool leaves its steps to the toolset's approver (%#)", async (approve, sent) => {
    const settle = defineTool({
      name: "settle",
      description: "Credit, then delete.",
      input: z.object({}),
      approval: true,
      execute: (_, options) => postCredit.call({}, options).then(() => deleteAccount.call({ id: 7 }, options)),
    });
    const toolset = { more: [settle], approve };
    const { outcome, writes } = await converse(driver, [[{ name: "settle", args: {} }]], { toolset });
    expect((await outcome.resume(() => true)).pending).toEqual([]);
    expect(writes()).toEqual(sent);
  });
});

describe.each(Object.entries(DRIVERS))("%s", (_, driver) => {
  const deleting = [[{ name: "delete_account", args: { id: 7 } }]];
  const thrice = (outcome) => Promise.allSettled([1, 2, 3].map(() => outcome.resume(() => true)));

  test("one yes that arrives three times makes one call", async () => {
    const { outcome, writes } = await converse(driver, deleting);
    await thrice(outcome);
    expect(writes()).toEqual(["DELETE /accounts/7"]);
  });

  test.each([
    ["in memory", () => ({})],
    ["in a store", () => ({ runStore: memoryStore() })],
  ])("a later question with the same call id and arguments gets a yes of its own, %s", async (_, options) => {
    const { toolset, writes } = await office(options());
    const searched = [[{ name: "call_tool", args: { name: "delete_account", arguments: { id: 7 } } }]];
    for (const id of ["first", "second"]) {
      const caller = withSearch(toolset.startRun({ id }));
      await thrice(await driver.start({ model: driver.scripted(withIds(searched)).model, caller }));
    }
    expect(writes()).toEqual(["DELETE /accounts/7", "DELETE /accounts/7"]);
  });
});

describe.each(eachOf("langChain", "langGraph"))("%s", (_, driver) => {
  test("a slow write is not repeated when another library's tool interrupts its node", async () => {
    const { api, toolset, writes } = await office();
    api.reply(() => setTimeout(100, { status: 204 }));
    const ask = tool(() => interrupt({ args: {} }).type, { name: "ask", description: "Ask.", schema: z.object({}) });
    const outcome = await driver.start({
      model: driver.scripted(withIds([[mail("ann@office.example"), { name: "ask", args: {} }]])).model,
      caller: toolset.startRun({ userText: "ann@office.example" }),
      options: { approval: "toolset" },
      extraTools: [ask],
    });
    expect((await outcome.resume(() => true)).results[0].ok).toBe(true);
    expect(writes()).toEqual(["POST /mail"]);
  });
});

describe.each(Object.entries(DRIVERS))("%s", (name, driver) => {
  test("user messages vouch only where the AI SDK is told so, and a tool's result never does", async () => {
    const turns = [[contacts], [mail("bo@office.example")], [mail("eve@else.example")]];
    const said = "Write to bo@office.example.";
    const paused = async (start) => (await converse(driver, turns, { said, ...start })).outcome.pending[0].to;
    expect(await paused({ run: { userText: said } })).toBe("eve@else.example");
    expect(await paused()).toBe("bo@office.example");
    const told = await paused({ options: { userText: true } });
    expect(told).toBe(name.startsWith("aiSdk") ? "eve@else.example" : "bo@office.example");
  });
});

describe.each(eachOf("openaiAgents"))("%s", (_, driver) => {
  test("a long integer is shown and sent with its digits", async () => {
    const { outcome, writes } = await converse(driver, [[{ name: "delete_account", args: '{"id":9007199254740993}' }]]);
    expect(outcome.shown[0].prompt).toContain("9007199254740993");
    await outcome.resume(() => true);
    expect(writes()).toEqual(["DELETE /accounts/9007199254740993"]);
  });
});
