import * as ai7 from "ai";
import { MockLanguageModelV4 } from "ai/test";
import * as ai6 from "ai6";
import { MockLanguageModelV3 } from "ai6/test";
import { toAiSdkTools } from "toolmint/ai-sdk";

/** A mock model of the AI SDK, which Mastra takes too. */
export function scriptedAiModel(turns, Mock = MockLanguageModelV4) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const model = new Mock({
    async doGenerate() {
      const calls = turns[model.doGenerateCalls.length - 1];
      const content = calls?.map(({ id, name, args }) => ({
        type: "tool-call",
        toolCallId: id,
        toolName: name,
        input: JSON.stringify(args),
      }));
      const finishReason = { unified: calls ? "tool-calls" : "stop" };
      return { content: content ?? [{ type: "text", text: "That is all." }], finishReason, usage, warnings: [] };
    },
  });
  const seen = () =>
    model.doGenerateCalls
      .at(-1)
      .prompt.flatMap(({ role, content }) => (role === "tool" ? content : []))
      .map(({ output }) => ({ text: output.value, flagged: output.type === "error-text" }));
  return { model, seen };
}

const driver = (ai, Mock, contextOptions, generate = ai.generateText) => ({
  flagsErrors: true,
  scripted: (turns) => scriptedAiModel(turns, Mock),
  async start({ model, caller, options, context, signal, extraTools, settings, said = "Go." }) {
    const tools = { ...toAiSdkTools(caller, options), ...extraTools };
    async function advance(messages) {
      const stopWhen = ai.stepCountIs(9);
      const more = { ...contextOptions(tools, context), ...settings };
      const result = await generate({ model, tools, messages, stopWhen, abortSignal: signal, ...more });
      const requests = result.content.filter(({ type }) => type === "tool-approval-request");
      const history = [...messages, ...(result.responseMessages ?? result.response.messages)];
      return {
        results: result.steps.flatMap((step) => step.toolResults.map(({ output }) => output)),
        offered: Object.keys(tools),
        shown: await Promise.all(
          requests.map(({ toolCall }) => tools[toolCall.toolName].pendingApproval(toolCall.input, context)),
        ),
        pending: requests.map(({ toolCall }) => toolCall.input),
        resume(decide) {
          const content = requests.map(({ approvalId, toolCall }) => ({
            type: "tool-approval-response",
            approvalId,
            approved: decide(toolCall.input),
          }));
          return advance(JSON.parse(JSON.stringify([...history, { role: "tool", content }])));
        },
      };
    }
    return advance([{ role: "user", content: said }]);
  },
});

const toolsContext = (tools, context) => ({
  toolsContext: Object.fromEntries(Object.keys(tools).map((name) => [name, context])),
});

async function streamed({ model, ...request }) {
  const result = ai7.streamText({
    ...request,
    model: ai7.wrapLanguageModel({ model, middleware: ai7.simulateStreamingMiddleware() }),
  });
  const [content, steps, responseMessages] = await Promise.all([result.content, result.steps, result.responseMessages]);
  return { content, steps, responseMessages };
}

export const aiSdk7 = driver(ai7, MockLanguageModelV4, toolsContext);
export const aiSdk7Streaming = driver(ai7, MockLanguageModelV4, toolsContext, streamed);
export const aiSdk6 = driver(ai6, MockLanguageModelV3, (_, context) => ({ experimental_context: context }));
