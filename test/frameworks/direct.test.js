// Tools that a program calls by itself, outside any agent loop.
import { RequestContext } from "@mastra/core/request-context";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { RunContext } from "@openai/agents";
import { toAiSdkTools } from "toolmint/ai-sdk";
import { toLangChainTools } from "toolmint/langchain";
import { toMastraTools } from "toolmint/mastra";
import { toAgentsTools } from "toolmint/openai-agents";
import { createToolset, defineTool } from "toolmint/runtime";
import { expect, test } from "vitest";
import { z } from "zod";
import { context, depot, PROJECTED } from "./support/depot.js";
import { office, SCAN } from "./support/office.js";

const named = (tools, name) => tools.find((tool) => tool.name === name);
const args = { id: "a" };

test.each(
  Object.entries({
    aiSdk: async (toolset) =>
      (await toAiSdkTools(toolset).delete_item.execute(args, { toolCallId: "1", messages: [] })).text,
    langChain: (toolset) => named(toLangChainTools(toolset), "delete_item").invoke(args),
    openaiAgents: (toolset) =>
      named(toAgentsTools(toolset), "delete_item").invoke(new RunContext(), JSON.stringify(args), {
        toolCall: { callId: "1" },
      }),
    mastra: async (toolset) => (await toMastraTools(toolset).delete_item.execute(args)).text,
  }),
)("%s: a direct call is not an approved one", async (_, call) => {
  const { toolset, sent } = await depot();
  expect(await call(toolset)).toMatch(/^Error:.*approv/is);
  expect(sent()).toEqual([]);
});

test("LangChain's callbacks see a tool start and end", async () => {
  const { toolset } = await depot();
  const seen = [];
  const callbacks = [{ handleToolStart: (...call) => seen.push(call[6]), handleToolEnd: (text) => seen.push(text) }];
  const text = await named(toLangChainTools(toolset), "find_items").invoke({ name: "bolt" }, { context, callbacks });
  await expect.poll(() => seen).toEqual(["find_items", text]);
  expect(text).toContain("41");
});

test("a Mastra tool is a workflow step", async () => {
  const { toolset } = await depot();
  const workflow = createWorkflow({ id: "stock", inputSchema: z.object({ name: z.string() }), outputSchema: z.any() })
    .then(createStep(toMastraTools(toolset).find_items))
    .commit();
  const requestContext = new RequestContext(Object.entries(context));
  const { result } = await (await workflow.createRun()).start({ inputData: { name: "bolt" }, requestContext });
  expect(result.data).toEqual(PROJECTED);
});

test("the AI SDK finds an attachment in a result that has been stored as JSON", async () => {
  const { api, toolset } = await office();
  api.reply(SCAN.as("image/png"));
  const output = JSON.parse(JSON.stringify(await toolset.call("get_scan")));
  expect(toAiSdkTools(toolset).get_scan.toModelOutput({ output }).value[1].data).toBe(SCAN.base64("image/png"));
});

test("a misspelt `approval` is refused", async () => {
  const { toolset } = await depot();
  expect(() => toAiSdkTools(toolset, { approval: "toolSet" })).toThrow("approval must be");
});

test("openaiAgents: a hand-written tool's data need not be JSON", async () => {
  const execute = () => ({ total: 9007199254740993n });
  const [count] = toAgentsTools(
    createToolset([defineTool({ name: "count", description: "Count.", input: z.object({}), execute })]),
  );
  const [runContext, toolCall] = [new RunContext(), { callId: "1" }];
  await count.invoke(runContext, "{}", { toolCall });
  expect(count.customDataExtractor({ runContext, toolCall }).result.data).toEqual({ total: "9007199254740993" });
});
