// Runs in memory, at sizes that take too long for `npm test`.
import { createToolset, defineTool } from "toolmint/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { bins, write } from "../support/calls.js";
import { depot } from "../support/depot.js";

test("a named run is denied its first count while there is no room to keep it", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const errors = [];
  const tool = defineTool({ name: "pay", description: "Pays.", input: z.object({}), execute() {}, maxCalls: 1 });
  const toolset = createToolset([tool], { onError: (error) => errors.push(error.message) });
  const pay = (id) => toolset.startRun({ id }).call("pay");
  const restore = { version: 1, facts: [], userText: [], counts: { "calls pay": "1" } };
  for (let at = 0; at < 260_000; at++) toolset.startRun({ id: `r${at}`, restore });

  expect((await pay("new")).text).toContain("Too many runs");
  expect(errors).toEqual([expect.stringContaining("runStore")]);
  expect((await pay("r0")).text).toContain("has reached its limit");
  vi.advanceTimersByTime(25 * 3_600_000);
  expect((await pay("new")).ok).toBe(true);
});

test("an approver is shown 140,000 values that nothing vouches for", async () => {
  const tool = { ...write, input: { bin: { linksFrom: "$user" } }, unvouched: "ask" };
  const { toolset } = await depot({ spec: bins, tool });
  const bin = Array.from({ length: 140_000 }, (_, at) => `https://h.test/${at}`).join("\n");
  expect((await toolset.startRun().pendingApproval("t", { bin }))?.unvouched.length).toBe(140_000);
});
