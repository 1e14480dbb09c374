// One request of a serverless agent, as a process of its own. It has only what the last one left in a file.
import fs from "node:fs";
import v8 from "node:v8";
import { loadTools } from "toolmint";
import { createToolset } from "toolmint/runtime";

const [framework, file, baseUrl, history] = process.argv.slice(2);
const saved = fs.existsSync(file) ? v8.deserialize(fs.readFileSync(file)) : undefined;
const toolset = createToolset(await loadTools("fixture/office/toolmint.yaml"), { apis: { office: { baseUrl } } });
const run = toolset.startRun({ restore: history === "lost" ? undefined : saved?.snapshot });

const archive = (id) => [{ id: `archive_${id}`, name: "archive_account", args: { id } }];
const turns = saved ? [archive(8)] : [[{ id: "list", name: "list_contacts", args: {} }], archive(7)];

const FRAMEWORKS = {
  async aiSdk() {
    const { generateText, stepCountIs } = await import("ai");
    const { toAiSdkTools } = await import("toolmint/ai-sdk");
    const { model, seen } = (await import("../drivers/ai-sdk.js")).scriptedAiModel(turns);
    const approval = { type: "tool-approval-response", approvalId: saved?.state.approvalId, approved: true };
    const messages = saved
      ? [...saved.state.messages, { role: "tool", content: [approval] }]
      : [{ role: "user", content: "Go." }];
    const result = await generateText({ model, messages, tools: toAiSdkTools(run), stopWhen: stepCountIs(9) });
    const { approvalId } = result.content.find(({ type }) => type === "tool-approval-request") ?? {};
    return { seen, state: { approvalId, messages: [...messages, ...result.responseMessages] } };
  },
  async langGraph() {
    const { Command, MemorySaver } = await import("@langchain/langgraph");
    const { toLangChainTools } = await import("toolmint/langchain");
    const { scripted, toolGraph } = await import("../drivers/langchain.js");
    const { model, seen } = scripted(turns);
    const checkpointer = Object.assign(new MemorySaver(), saved?.state.checkpoints);
    const input = saved
      ? new Command({ resume: { [saved.state.interruptId]: { type: "approve" } } })
      : { messages: [{ role: "user", content: "Go." }] };
    const graph = toolGraph(model, toLangChainTools(run), { checkpointer });
    const state = await graph.invoke(input, { configurable: { thread_id: "1" } });
    const { storage, writes } = checkpointer;
    return { seen, state: { interruptId: state.__interrupt__?.[0].id, checkpoints: { storage, writes } } };
  },
};

const { seen, state } = await FRAMEWORKS[framework]();
fs.writeFileSync(file, v8.serialize({ state, snapshot: JSON.parse(JSON.stringify(await run.snapshot())) }));
console.log(JSON.stringify(seen().map(({ text }) => text)));
await toolset.close();
