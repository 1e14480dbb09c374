// The plain provider SDKs, each in a hand-written loop against a provider on loopback.
import Anthropic from "@anthropic-ai/sdk";
import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { forAnthropic } from "toolmint/anthropic";
import { forBedrock } from "toolmint/bedrock";
import { forGemini } from "toolmint/gemini";
import { forOpenAIChat, forOpenAIResponses } from "toolmint/openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { CORRECTION, context, depot, PROJECTED, withIds } from "./support/depot.js";
import { filesIn, office, SCAN } from "./support/office.js";
import { scriptedProvider } from "./support/scripted-provider.js";

const apiKey = "dummy";
const model = "scripted";

/** `ask` sends the conversation, and returns the turn and what the turn adds to it. */
const SDKS = {
  chat: {
    adapt: forOpenAIChat,
    dialect: "openai-strict",
    async ask(baseURL, tools, messages) {
      const { choices } = await new OpenAI({ baseURL, apiKey }).chat.completions.create({ model, tools, messages });
      return [choices[0], choices[0].message];
    },
  },
  responses: {
    adapt: forOpenAIResponses,
    dialect: "openai-strict",
    search: "tool_search",
    async ask(baseURL, tools, input) {
      const response = await new OpenAI({ baseURL, apiKey }).responses.create({ model, tools, input });
      return [response, ...response.output];
    },
  },
  anthropic: {
    adapt: forAnthropic,
    dialect: "anthropic-strict",
    search: "tool_search_tool_bm25_20251119",
    flags: true,
    async ask(baseURL, tools, messages) {
      const message = await new Anthropic({ baseURL, apiKey }).messages.create({
        model,
        max_tokens: 99,
        tools,
        messages,
      });
      return [message, { role: "assistant", content: message.content }];
    },
  },
  gemini: {
    adapt: forGemini,
    dialect: "gemini-openapi",
    flags: true,
    prompt: { role: "user", parts: [{ text: "Go." }] },
    async ask(baseUrl, tools, contents) {
      const { models } = new GoogleGenAI({ apiKey, httpOptions: { baseUrl } });
      const response = await models.generateContent({ model, contents, config: { tools } });
      return [response, response.candidates[0].content];
    },
  },
  bedrock: {
    adapt: (caller, options) => forBedrock(caller, { errorStatus: true, ...options }),
    dialect: "anthropic-strict",
    flags: true,
    prompt: { role: "user", content: [{ text: "Go." }] },
    async ask(endpoint, tools, messages) {
      const credentials = { accessKeyId: apiKey, secretAccessKey: apiKey };
      const client = new BedrockRuntimeClient({ endpoint, region: "us-east-1", credentials });
      onTestFinished(() => client.destroy());
      const response = await client.send(new ConverseCommand({ modelId: model, messages, toolConfig: { tools } }));
      return [response, response.output.message];
    },
  },
};

describe.each(Object.entries(SDKS))("%s", (protocol, { adapt, ask, dialect, search, flags, prompt }) => {
  async function converse(turns, options, tooling) {
    const { api, toolset, sent } = tooling ?? (await depot());
    const provider = await scriptedProvider(protocol, withIds(turns));
    const { tools, respond } = adapt(toolset, options);
    const conversation = [prompt ?? { role: "user", content: "Go." }];
    const results = [];
    while (true) {
      const [turn, ...said] = await ask(provider.origin, tools, conversation);
      const reply = await respond(turn, { context });
      if (reply.messages.length === 0) return { api, toolset, sent, provider, results };
      conversation.push(...said, ...reply.messages);
      results.push(...reply.results.map(({ result }) => result));
    }
  }

  test("a bad argument gets our feedback, and the corrected call a projected answer", async () => {
    const { toolset, sent, provider, results } = await converse(CORRECTION);
    expect(
      provider.tools().map(({ name, description, schema }) => ({ name, description, inputSchema: schema })),
    ).toEqual(toolset.definitions());
    expect(results).toMatchObject([{ error: { kind: "invalid_input" } }, { data: PROJECTED }]);
    expect(provider.results()).toEqual([
      { id: "call_0_0", text: results[0].text, flagged: flags && true },
      { id: "call_1_0", text: results[1].text, flagged: flags && false },
    ]);
    expect(sent()).toEqual(["GET /sites/north/items?name=bolt&limit=5"]);
  });

  test("every call of a turn is answered, in order", async () => {
    const calls = [{ name: "drop_tables", args: {} }, { name: "delete_item", args: { id: "a" } }, ...CORRECTION[1]];
    const { provider, results } = await converse([calls]);
    expect(provider.results().map(({ id }) => id)).toEqual(["call_0_0", "call_0_1", "call_0_2"]);
    expect(results.map(({ error }) => error?.kind)).toEqual(["denied", "denied", undefined]);
  });

  test(`${dialect} is sent, and undone`, async () => {
    const call = { name: "update_item", args: { id: "a", labels: '{"bin":"4"}' } };
    const { api, provider } = await converse([[call]], { dialect });
    const { schema, strict = false } = provider.tools().find(({ name }) => name === "update_item");
    expect(String(schema.properties.labels.type)).toMatch(/^string/i);
    expect(strict).toBe(dialect.endsWith("strict"));
    expect(api.last.body).toBe('{"labels":{"bin":"4"}}');
  });

  test("a file is sent as such, or the text says that it is not", async () => {
    const tooling = await office();
    async function sent(type, options) {
      tooling.api.reply(SCAN.as(type));
      const { provider } = await converse([[{ name: "get_scan", args: {} }]], options, tooling);
      return [filesIn(provider.requests[1]), provider.results()[0].text.includes("cannot be shown")];
    }
    for (const type of ["image/png", "application/pdf"]) {
      expect(await sent(type)).toEqual(protocol === "chat" ? [[], true] : [[type], false]);
    }
    expect((await sent("image/tiff"))[0]).toEqual([]);
    expect(await sent("image/png", { attachments: false })).toEqual([[], true]);
  });

  if (search)
    test("deferred tools come with the provider's search tool", async () => {
      const { provider } = await converse([], { deferLoading: true });
      expect(provider.tools().map((tool) => tool.defer_loading ?? tool.type)).toEqual([true, true, true, true, search]);
    });
});
