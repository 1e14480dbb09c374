// Try "Note on Harbour Ceramics that they asked about pallets": add_note pauses the graph for your approval.
import { createInterface } from "node:readline/promises";
import {
  Command,
  INTERRUPT,
  isInterrupted,
  MemorySaver,
  MessagesAnnotation,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { type ApprovalRequest, toLangChainTools } from "toolmint/langchain";
import { question, run } from "../assistant.js";

const tools = toLangChainTools(run);
const model = new ChatOpenAI({ model: "gpt-5.4", supportsStrictToolCalling: false }).bindTools(tools);
const graph = new StateGraph(MessagesAnnotation)
  .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addNode("tools", new ToolNode(tools))
  .addEdge(START, "model")
  .addConditionalEdges("model", toolsCondition)
  .addEdge("tools", "model")
  .compile({ checkpointer: new MemorySaver() });

async function decide(request: ApprovalRequest | undefined) {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`${request?.prompt}\n[y/N] `);
  terminal.close();
  return { type: answer === "y" ? "approve" : "reject" };
}

const thread = { configurable: { thread_id: "1" } };
let state = await graph.invoke({ messages: [{ role: "user", content: question }] }, thread);
while (isInterrupted<ApprovalRequest>(state)) {
  const decisions = [];
  for (const { id, value } of state[INTERRUPT]) decisions.push([id, await decide(value)]);
  state = await graph.invoke(new Command({ resume: Object.fromEntries(decisions) }), thread);
}
console.log(state.messages.at(-1)?.text);
