// What the provider adapters do by themselves. test/frameworks runs them with the real SDKs.
import { forAnthropic } from "toolmint/anthropic";
import { forBedrock } from "toolmint/bedrock";
import { forGemini } from "toolmint/gemini";
import { forOpenAIChat, forOpenAIResponses } from "toolmint/openai";
import { expect, test } from "vitest";
import { depot, object, string } from "../support/depot.js";

const spec = { paths: { "/item": { get: {}, patch: { body: object({ note: string }) }, delete: {} } } };
const tools = {
  read: { operation: "GET /item" },
  write: { operation: "PATCH /item" },
  erase: { operation: "DELETE /item" },
};
const uses = (...names) => names.map((name, index) => ({ type: "tool_use", id: `${index}`, name, input: {} }));

test("reads run side by side, and a write keeps its place among them", async () => {
  const { api, toolset } = await depot({ spec, tools });
  const log = [];
  let releaseFirst;
  const reply =
    (wait) =>
    async ({ method }) => {
      log.push(method);
      await wait?.();
      log.push("done");
      return { json: {} };
    };
  const first = () => new Promise((resolve) => (releaseFirst = resolve));
  api.reply(
    reply(first),
    reply(() => releaseFirst()),
    reply(),
  );
  await forAnthropic(toolset).respond({ content: uses("read", "read", "write", "read") });
  expect(log).toEqual(["GET", "GET", "done", "done", "PATCH", "done", "GET", "done"]);
});

test("calls run only under the stop reasons that ask for them", async () => {
  const { api, toolset } = await depot({ spec, tools });
  const toolUse = { toolUseId: "1", name: "write", input: {} };
  const tool_calls = [{ id: "1", function: { name: "write", arguments: "{}" } }];
  const item = { type: "function_call", call_id: "1", name: "write", arguments: "{}" };
  const functionCall = { name: "write", args: {} };
  // Each adapter's turn, then what makes it run its call, answer that it was cut off, and end.
  const providers = [
    [
      forAnthropic,
      (stop_reason) => ({ content: uses("write"), stop_reason }),
      ["tool_use"],
      ["max_tokens", "model_context_window_exceeded"],
      ["refusal", "schema_enforcement_failed", "pause_turn", "end_turn", "stop_sequence", "some_new_reason", null],
    ],
    [
      forBedrock,
      (stopReason) => ({ output: { message: { content: [{ toolUse }] } }, stopReason }),
      ["tool_use"],
      ["max_tokens"],
      ["guardrail_intervened", "content_filtered", "malformed_tool_use", "malformed_model_output"],
    ],
    [
      forOpenAIChat,
      (finish_reason) => ({ message: { tool_calls }, finish_reason }),
      ["tool_calls", "stop"],
      ["length"],
      ["content_filter", null],
    ],
    [forOpenAIChat, (refusal) => ({ tool_calls, refusal }), [null], [], ["I cannot help with that."]],
    [
      forOpenAIResponses,
      (more) => ({ output: [item], status: "incomplete", ...more }),
      [{ status: "completed", incomplete_details: null }],
      [
        { incomplete_details: { reason: "max_output_tokens" } },
        { status: "completed", output: [{ ...item, status: "incomplete" }] },
      ],
      [{}, { incomplete_details: { reason: "content_filter" } }, { status: "failed" }, { status: "in_progress" }],
    ],
    [
      forGemini,
      (finishReason) => ({ functionCalls: [functionCall], candidates: [{ finishReason }] }),
      ["STOP", undefined],
      ["MAX_TOKENS"],
      ["SAFETY", "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "CONTINUATION"],
    ],
    [
      forGemini,
      (more) => ({ functionCalls: [{ ...functionCall, ...more }] }),
      [{ willContinue: false }],
      [],
      [{ willContinue: true }, { partialArgs: [] }],
    ],
  ];
  for (const [adapt, turn, runs, cutOff, ends] of providers) {
    for (const reason of [...runs, ...cutOff, ...ends]) {
      const { messages, results } = await adapt(toolset).respond(turn(reason));
      const ran = runs.includes(reason);
      expect([api.requests.splice(0).length, results[0].result.ok, messages.length], JSON.stringify(reason)).toEqual([
        Number(ran),
        ran,
        Number(!ends.includes(reason)),
      ]);
    }
  }
});

test("Bedrock flags a failure only on request", async () => {
  const { toolset } = await depot({ spec, tools });
  const content = [{ toolUse: { toolUseId: "1", name: "erase", input: {} } }];
  const { messages } = await forBedrock(toolset).respond({ output: { message: { content } } });
  expect(messages[0].content[0].toolResult).toEqual({ toolUseId: "1", content: [{ text: expect.any(String) }] });
});

test("a turn takes its own approver", async () => {
  const { api, toolset } = await depot({ spec, tools });
  await forAnthropic(toolset).respond({ content: uses("erase") }, { approve: ({ tool }) => tool === "erase" });
  expect(api.last.line).toBe("DELETE /item");
});

test("malformed arguments are answered, not thrown", async () => {
  const { toolset } = await depot({ spec, tools });
  const tool_calls = [{ id: "1", function: { name: "write", arguments: '{"note":' } }];
  const { messages } = await forOpenAIChat(toolset, { dialect: "openai-strict" }).respond({ tool_calls });
  expect(messages).toEqual([{ role: "tool", tool_call_id: "1", content: expect.stringMatching(/^Error:.*JSON/s) }]);
});

test("more tools than a provider takes are refused before any request", async () => {
  const many = Object.fromEntries(Array.from({ length: 129 }, (_, index) => [`read_${index}`, {}]));
  const { toolset } = await depot({ spec, tools: many });
  expect(() => forOpenAIChat(toolset)).toThrow("at most 128 tools, and this toolset has 129");
  expect(forOpenAIChat(toolset.startRun({ allow: Object.keys(many).slice(1) })).tools).toHaveLength(128);
});

test("bare tools are refused with the way out", async () => {
  const { generated } = await depot({ spec, tools });
  expect(() => forAnthropic(generated.tools)).toThrow("createToolset()");
});
