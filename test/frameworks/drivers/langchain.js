import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { createAgent } from "langchain";
import { toLangChainTools } from "toolmint/langchain";

const toolMessages = (messages) => messages.filter((message) => message.type === "tool");

/** Not LangChain's own `fakeModel`, which the lowest version lacks. */
export function scripted(turns) {
  const prompts = [];
  class ScriptedModel extends BaseChatModel {
    _llmType() {
      return "scripted";
    }
    bindTools = () => this;
    async _generate(messages) {
      const calls = turns[prompts.push(messages) - 1];
      const message = new AIMessage({ content: calls ? "" : "That is all.", tool_calls: calls });
      return { generations: [{ text: message.content, message }] };
    }
  }
  const model = new ScriptedModel({});
  const seen = () =>
    toolMessages(prompts.at(-1)).map(({ content, status }) => ({
      text: content,
      flagged: status === "error",
    }));
  return { model, seen };
}

const driver = (build) => ({
  flagsErrors: true,
  scripted,
  async start({ model, caller, options, context, signal, extraTools = [], settings, said = "Go." }) {
    const tools = [...toLangChainTools(caller, options), ...extraTools];
    const compiled = { checkpointer: new MemorySaver(), ...settings };
    const graph = build(model, tools, compiled);
    const configurable = compiled.checkpointer ? { thread_id: "1" } : {};
    async function advance(input) {
      const state = await graph.invoke(input, { configurable, context, signal });
      const interrupts = state.__interrupt__ ?? [];
      return {
        results: toolMessages(state.messages).map(({ artifact }) => artifact),
        offered: tools.map(({ name }) => name),
        shown: interrupts.map(({ value }) => value),
        pending: interrupts.map(({ value }) => value.args),
        resume(decide) {
          const decisions = interrupts.map(({ id, value }) => [
            id,
            { type: decide(value.args) ? "approve" : "reject" },
          ]);
          return advance(new Command({ resume: Object.fromEntries(decisions) }));
        },
      };
    }
    return advance({ messages: [{ role: "user", content: said }] });
  },
});

export const langChain = driver((model, tools, settings) => createAgent({ model, tools, ...settings }));

export const toolGraph = (model, tools, settings) =>
  new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await model.bindTools(tools).invoke(messages)] }))
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model")
    .compile(settings);

export const langGraph = driver(toolGraph);
