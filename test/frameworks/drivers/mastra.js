import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { RequestContext } from "@mastra/core/request-context";
import { InMemoryStore } from "@mastra/core/storage";
import { toMastraTools } from "toolmint/mastra";
import { scriptedAiModel } from "./ai-sdk.js";

export const mastra = {
  flagsErrors: true,
  scripted: scriptedAiModel,
  async start({ model, caller, options, context = {}, signal, extraTools, said = "Go." }) {
    const tools = { ...toMastraTools(caller, options), ...extraTools };
    const depot = new Agent({ id: "depot", name: "Depot", instructions: "Help.", model, tools });
    const agent = new Mastra({ agents: { depot }, storage: new InMemoryStore(), logger: false }).getAgent("depot");
    const settings = { requestContext: new RequestContext(Object.entries(context)), abortSignal: signal, maxSteps: 9 };
    function outcome({ toolResults, finishReason, suspendPayload: paused, runId }) {
      return {
        results: toolResults.map(({ payload }) => payload.result),
        offered: Object.keys(tools),
        shown: finishReason === "suspended" ? [paused.suspendPayload] : [],
        pending: finishReason === "suspended" ? [paused.suspendPayload.args] : [],
        async resume(decide) {
          const method = decide(paused.args) ? "approveToolCallGenerate" : "declineToolCallGenerate";
          return outcome(await agent[method]({ ...settings, runId, toolCallId: paused.toolCallId }));
        },
      };
    }
    return outcome(await agent.generate(said, settings));
  },
};
