import { Agent, RunState, run } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { toAgentsTools } from "toolmint/openai-agents";

export const openaiAgents = {
  flagsErrors: false,
  scripted(turns) {
    const steps = turns.map((calls) =>
      calls.map(({ id, name, args, namespace }) => functionCall(name, args, { callId: id, namespace })),
    );
    const model = new ScriptedModel([...steps, [assistantMessage("That is all.")]]);
    const seen = () =>
      model.lastCall.request.input
        .filter(({ type }) => type === "function_call_result")
        .map(({ output }) => ({ text: output.text, flagged: false }));
    return { model, seen };
  },
  async start({ model, caller, options, context, signal, extraTools = [], said = "Go.", group = (tools) => tools }) {
    const tools = toAgentsTools(caller, options);
    const agent = new Agent({ name: "Depot", model, tools: [...group(tools), ...extraTools] });
    const show = (item) =>
      tools.find(({ name }) => name === item.rawItem.name).pendingApproval(item.arguments, context);
    async function advance(input) {
      const result = await run(agent, input, { context, signal });
      return {
        results: result.newItems.flatMap((item) => item.customData?.result ?? []),
        offered: tools.map(({ name }) => name),
        shown: await Promise.all(result.interruptions.map(show)),
        pending: result.interruptions.map((item) => JSON.parse(item.arguments)),
        async resume(decide) {
          const state = await RunState.fromString(agent, result.state.toString());
          for (const item of state.getInterruptions())
            state[decide(JSON.parse(item.arguments)) ? "approve" : "reject"](item);
          return advance(state);
        },
      };
    }
    return advance(said);
  },
};
