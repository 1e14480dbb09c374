// Approval through LangGraph's interrupts. LangGraph is loaded only inside a graph that can be resumed.

import { isObject } from "../../runtime/json.js";
import type { ToolResult } from "../../runtime/types.js";
import type { FrameworkTool, PendingApproval } from "./framework-tools.js";

/** An interrupt's value, shaped like that of LangChain's own per-call review. Resume with `{ type: "approve" }`. */
export interface ApprovalRequest extends PendingApproval {
  tool_call_id: string | undefined;
  description: string;
}

export interface GraphConfig {
  toolCall?: { id?: string };
  context?: unknown;
  state?: { messages?: { type?: string; response_metadata?: { model_provider?: string; object?: string } }[] };
  signal?: AbortSignal;
  configurable?: { __pregel_checkpointer?: unknown };
}

export async function callInGraph(
  tool: FrameworkTool,
  args: unknown,
  config: GraphConfig,
  call: (approved?: boolean, approvalId?: string) => Promise<ToolResult>,
): Promise<ToolResult> {
  if (!config.configurable?.__pregel_checkpointer || tool.repeatable) return call();
  const { getCurrentTaskInput, interrupt, task } = await import("@langchain/langgraph");

  async function askAndCall() {
    // A task's result is checkpointed, so a call that has paused reads its answer even if it would no longer ask.
    const ask = async () => ({ pending: await tool.pendingApproval(args, config.context), id: crypto.randomUUID() });
    const { pending, id } = tool.mayPause ? await task(`${tool.name}_approval`, ask)() : {};
    if (!pending) return call();
    const request: ApprovalRequest = { ...pending, tool_call_id: config.toolCall?.id, description: tool.description };
    const decision: unknown = interrupt(request);
    return call(isObject(decision) && decision.type === "approve", id);
  }

  // A node starts over when it is resumed. Where one node holds several calls, each becomes a task, whose result is
  // checkpointed: a write is not repeated because its neighbour paused. `createAgent` gives each call its own node.
  const input: unknown = getCurrentTaskInput();
  const hasOwnNode = isObject(input) && "lg_tool_call" in input;
  return hasOwnNode ? askAndCall() : task(tool.name, askAndCall)();
}
