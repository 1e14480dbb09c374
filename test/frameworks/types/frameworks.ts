// Compiled, never run: each framework accepts its adapter's result, and names, arguments and data keep their types.
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { Agent as MastraAgent } from "@mastra/core/agent";
import type { InferToolInput, InferToolOutput } from "@mastra/core/tools";
import { Agent, toolSearchTool } from "@openai/agents";
import * as ai7 from "ai";
import * as ai6 from "ai6";
import { createAgent } from "langchain";
import { toAiSdkTools } from "toolmint/ai-sdk";
import { toLangChainTools } from "toolmint/langchain";
import { toMastraTools } from "toolmint/mastra";
import { toAgentsTools } from "toolmint/openai-agents";
import { createToolset, type ToolResult, type Toolset } from "toolmint/runtime";
import { expectTypeOf } from "vitest";
import { tools } from "../fixture/generated/index.js";

type Names = "delete_item" | "find_items" | "order_stock" | "update_item";
const toolset = createToolset(tools);
const run = toolset.startRun({ context: { site: "north" } });
const request = { model: "a/b", prompt: "Go." } as const;

export async function aiSdk7() {
  const tools = toAiSdkTools(toolset);
  expectTypeOf<keyof typeof tools>().toEqualTypeOf<Names>();
  const result = await ai7.generateText({ ...request, tools, toolsContext: { find_items: { site: "north" } } });
  for (const { toolName, input, output } of result.staticToolResults) {
    if (toolName === "order_stock") expectTypeOf(input.count).toEqualTypeOf<number>();
    if (toolName === "find_items" && output.ok)
      expectTypeOf(output.data.items[0]?.stock).toEqualTypeOf<number | undefined>();
    // @ts-expect-error: the whitelist withholds this field
    if (toolName === "find_items" && output.ok) output.data.items[0]?.supplierCost;
  }
  // @ts-expect-error: the context has no such key
  ai7.streamText({ ...request, tools, toolsContext: { find_items: { sight: "north" } } });
  new ai7.ToolLoopAgent({ model: request.model, tools: toAiSdkTools(run) });
  // @ts-expect-error: no such tool
  toAiSdkTools(run, { deferLoading: ["drop_tables"] });
}

export async function aiSdk6() {
  const result = await ai6.generateText({ ...request, tools: toAiSdkTools(run) });
  for (const { toolName, input, output } of result.staticToolResults) {
    if (toolName === "order_stock") expectTypeOf(input.count).toEqualTypeOf<number>();
    if (toolName === "find_items" && output.ok)
      expectTypeOf(output.data.items[0]?.stock).toEqualTypeOf<number | undefined>();
  }
}

export async function langChain() {
  const tools = toLangChainTools(run);
  createAgent({ model: request.model, tools });
  new ToolNode(tools);
  expectTypeOf<(typeof tools)[number]["name"]>().toEqualTypeOf<Names>();
  for (const tool of tools) {
    if (tool.name !== "find_items") continue;
    const { artifact } = await tool.invoke({ type: "tool_call", id: "1", name: tool.name, args: { name: "bolt" } });
    if (artifact.ok) expectTypeOf(artifact.data.items[0]?.stock).toEqualTypeOf<number | undefined>();
  }
}

export function openaiAgents() {
  const tools = toAgentsTools(run);
  new Agent({ name: "Depot", tools });
  new Agent<{ site: string }>({ name: "Depot", tools: [...tools, toolSearchTool()] });
  expectTypeOf<(typeof tools)[number]["name"]>().toEqualTypeOf<Names>();
  type Found = NonNullable<ReturnType<Extract<(typeof tools)[number], { name: "find_items" }>["customDataExtractor"]>>;
  expectTypeOf<Found["result"]>().toExtend<ToolResult<{ items: { stock: number }[] }>>();
}

export function mastra() {
  const tools = toMastraTools(run);
  new MastraAgent({ id: "depot", name: "Depot", instructions: "Help.", model: "a/b", tools });
  expectTypeOf<keyof typeof tools>().toEqualTypeOf<Names>();
  expectTypeOf<InferToolInput<typeof tools.order_stock>["count"]>().toEqualTypeOf<number>();
  type Data = Extract<InferToolOutput<typeof tools.find_items>, { ok: true }>["data"];
  expectTypeOf<Data["items"][number]["stock"]>().toEqualTypeOf<number>();
}

export function toolsOfUnknownType(toolset: Toolset) {
  ai7.generateText({ ...request, tools: toAiSdkTools(toolset) });
  ai6.generateText({ ...request, tools: toAiSdkTools(toolset) });
  createAgent({ model: request.model, tools: toLangChainTools(toolset) });
  new Agent({ name: "Depot", tools: toAgentsTools(toolset) });
  new MastraAgent({ id: "depot", name: "Depot", instructions: "Help.", model: "a/b", tools: toMastraTools(toolset) });
}
