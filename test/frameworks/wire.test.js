// Frameworks with their real provider packages: what a provider is really sent. Mock models hide schema faults.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { tools as anthropicTools, ChatAnthropic } from "@langchain/anthropic";
import { ChatOpenAI, tools as openaiTools } from "@langchain/openai";
import { OpenAIChatCompletionsModel, OpenAIResponsesModel, toolSearchTool } from "@openai/agents";
import { createAnthropic as createAnthropic6 } from "ai6-anthropic";
import { createOpenAI as createOpenAI6 } from "ai6-openai";
import OpenAI from "openai";
import { withDialect } from "toolmint/dialects";
import { describe, expect, test } from "vitest";
import { aiSdk6, aiSdk7 } from "./drivers/ai-sdk.js";
import { langChain, langGraph } from "./drivers/langchain.js";
import { mastra } from "./drivers/mastra.js";
import { openaiAgents } from "./drivers/openai-agents.js";
import { CORRECTION, context, depot, withIds } from "./support/depot.js";
import { CHECKS } from "./support/dialect-checks.js";
import { filesIn, office, SCAN } from "./support/office.js";
import { scriptedProvider } from "./support/scripted-provider.js";

const [GPT, CLAUDE] = ["gpt-5.4", "claude-sonnet-4-5"];
const STRICT = { chat: "openai-strict", responses: "openai-strict", anthropic: "anthropic-strict" };

// The AI SDK 7 flags an error for OpenAI by wrapping it in JSON.
const unwrapped = (text) => (text.startsWith('{"error":') ? JSON.parse(text).error : text);

const aiModels = (openai, anthropic) => ({
  chat: { model: (client) => openai(client).chat(GPT) },
  responses: { model: (client) => openai(client)(GPT), search: () => ({ search: openai().tools.toolSearch() }) },
  anthropic: {
    model: (client) => anthropic(client)(CLAUDE),
    search: () => ({ search: anthropic().tools.toolSearchBm25_20251119() }),
  },
});
const chatOpenAI = (useResponsesApi) => (configuration) =>
  new ChatOpenAI({ model: GPT, apiKey: configuration.apiKey, configuration, useResponsesApi });

const PAIRS = [
  [
    "aiSdk7",
    aiSdk7,
    {
      ...aiModels(createOpenAI, createAnthropic),
      gemini: { model: (client) => createGoogleGenerativeAI(client)("gemini-2.5-flash") },
    },
  ],
  ["aiSdk6", aiSdk6, aiModels(createOpenAI6, createAnthropic6)],
  ["mastra", mastra, aiModels(createOpenAI, createAnthropic)],
  [
    "openaiAgents",
    openaiAgents,
    {
      chat: { model: (client) => new OpenAIChatCompletionsModel(new OpenAI(client), GPT) },
      responses: {
        model: (client) => new OpenAIResponsesModel(new OpenAI(client), GPT),
        search: () => [toolSearchTool()],
      },
    },
  ],
  ["langGraph", langGraph, { responses: { model: chatOpenAI(true) } }],
  [
    "langChain",
    langChain,
    {
      chat: { model: chatOpenAI(false) },
      responses: { model: chatOpenAI(true), search: () => [openaiTools.toolSearch()] },
      anthropic: {
        model: ({ apiKey, baseURL }) => new ChatAnthropic({ model: CLAUDE, apiKey, anthropicApiUrl: baseURL }),
        search: () => [anthropicTools.toolSearchBM25_20251119()],
      },
    },
  ],
].flatMap(([name, driver, models]) =>
  Object.entries(models).map(([protocol, pair]) => ({ name, driver, protocol, ...pair })),
);

describe.each(PAIRS)("$name on $protocol", ({ name, driver, protocol, model, search }) => {
  async function converse(start, turns = CORRECTION) {
    const { api, toolset } = await depot();
    const provider = await scriptedProvider(protocol, withIds(turns));
    const client = { baseURL: provider.origin, apiKey: "dummy" };
    const outcome = await driver.start({ model: model(client), caller: toolset, context, ...start });
    return { api, toolset, provider, outcome };
  }
  const schemasOf = (tools) => Object.fromEntries(tools.map((tool) => [tool.name, tool.schema ?? tool.inputSchema]));

  test("the provider gets our definitions unchanged, and our text", async () => {
    const { toolset, provider, outcome } = await converse();
    expect(schemasOf(provider.tools())).toEqual(schemasOf(toolset.definitions()));
    expect(provider.results().map(({ text }) => unwrapped(text))).toEqual(outcome.results.map(({ text }) => text));
    expect(outcome.results.map(({ ok }) => ok)).toEqual([false, true]);
    // LangChain keeps `strict` on the model, and its Anthropic package drops a tool message's status.
    if (name.startsWith("lang")) return;
    if (protocol === "responses")
      expect(provider.tools().map(({ strict }) => strict)).toEqual([false, false, false, false]);
    if (protocol === "anthropic") expect(provider.results().map(({ flagged }) => flagged)).toEqual([true, false]);
  });

  if (STRICT[protocol])
    test("a strict dialect arrives as written", async () => {
      const options = { dialect: STRICT[protocol] };
      const { toolset, provider } = await converse({ options });
      const [sent, written] = [provider.tools(), withDialect(toolset, options).definitions()].map(schemasOf);
      // Mastra moves a strict schema's bounds into descriptions.
      if (name === "mastra") for (const tool of provider.tools()) CHECKS[options.dialect]({ inputSchema: tool.schema });
      else expect(sent).toEqual(written);
      if (!name.startsWith("lang") || protocol === "anthropic")
        expect(provider.tools().every(({ strict }) => strict)).toBe(true);
    });

  if (STRICT[protocol])
    test("a strict call can leave a field alone, or clear it", async () => {
      const isOpenAI = protocol !== "anthropic";
      const update = (args) => [
        { name: "update_item", args: { id: "a", ...(isOpenAI && { note: null, stock: null, labels: null }), ...args } },
      ];
      const turns = [update({ labels: '{"bin":"4"}' }), update({ note: isOpenAI ? { set_null: true } : null })];
      const { api } = await converse({ options: { dialect: STRICT[protocol] } }, turns);
      expect(api.requests.map(({ body }) => body)).toEqual(['{"labels":{"bin":"4"}}', '{"note":null}']);
    });

  test.each(["image/png", "application/pdf"])("%s is sent as a file, where the API takes one", async (type) => {
    const { api, toolset } = await office();
    api.reply(SCAN.as(type));
    const provider = await scriptedProvider(protocol, withIds([[{ name: "get_scan", args: {} }]]));
    // Only LangChain tells a tool which API has called it.
    const options = protocol === "chat" && !name.startsWith("lang") ? { attachments: false } : {};
    await driver.start({ model: model({ baseURL: provider.origin, apiKey: "dummy" }), caller: toolset, options });
    if (protocol !== "chat") return expect(filesIn(provider.requests[1])).toEqual([type]);
    expect(JSON.stringify(provider.requests[1])).not.toContain(SCAN.base64(type));
    expect(provider.results()[0].text).toContain("cannot be shown");
  });

  if (search)
    test("deferred tools are marked, and can be approved once they are found", async () => {
      const start = { options: { deferLoading: ["delete_item"] }, extraTools: search() };
      const { api, provider, outcome } = await converse(start, [
        [{ name: "delete_item", args: { id: "a" }, searched: true }],
      ]);
      expect(provider.tools().flatMap((tool) => (tool.defer_loading ? tool.name : []))).toEqual(["delete_item"]);
      await outcome.resume(() => true);
      expect(api.requests.map(({ line }) => line)).toEqual(["DELETE /items/a"]);
    });
});
