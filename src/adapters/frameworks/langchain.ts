// toolmint/langchain: tools for LangChain.js agents and LangGraph's ToolNode.

import { ToolMessage } from "@langchain/core/messages";
import { DynamicStructuredTool, type StructuredToolInterface } from "@langchain/core/tools";
import { isObject } from "../../runtime/json.js";
import type { AnyTool, DataOf, ToolCaller, ToolResult } from "../../runtime/types.js";
import { type AttachmentOptions, modelContent, PDF_NAME, responsesParts } from "../attachment.js";
import {
  type FrameworkOptions,
  type FrameworkTool,
  frameworkTools,
  type InputOf,
  type PendingApproval,
} from "./framework-tools.js";

export type { FrameworkOptions };

/** The model reads `content`; `artifact` is the whole result. */
export type ResultMessage<Data = unknown> = Omit<ToolMessage, "artifact"> & { artifact: ToolResult<Data> };

export type LangChainTool<Name extends string = string, Args = unknown, Data = unknown> = {
  name: Name;
  invoke(
    call: { type: "tool_call"; id: string; name: string; args: Args },
    config?: object,
  ): Promise<ResultMessage<Data>>;
} & StructuredToolInterface;

export type LangChainTools<T extends AnyTool> = (T extends AnyTool
  ? LangChainTool<T["name"], InputOf<T>, DataOf<T>>
  : never)[];

export function toLangChainTools<T extends AnyTool>(
  caller: ToolCaller<T>,
  options: FrameworkOptions<T> = {},
): LangChainTools<T> {
  return frameworkTools(caller, options).map((tool) => langChainTool(tool, options)) as unknown as LangChainTools<T>;
}

function langChainTool(tool: FrameworkTool, options: AttachmentOptions) {
  async function func(args: unknown, _runManager: unknown, config: GraphConfig = {}) {
    const callId = config.toolCall?.id;
    const call = (approved?: boolean, approvalId?: string) =>
      tool.call(args, { context: config.context, signal: config.signal, callId, approved, approvalId });
    const result = await callInGraph(tool, args, config, call);
    if (!callId) return result.text;
    const status = result.ok ? "success" : "error";
    const content = contentOf(result, config, options);
    return new ToolMessage({ name: tool.name, tool_call_id: callId, content, artifact: result, status });
  }
  const fields = {
    name: tool.name,
    description: tool.description,
    extras: { ...(tool.deferred && { defer_loading: true }), ...(tool.strict && { strict: true }) },
    func,
  };
  // LangChain validates against the schema that it shows, and would answer a bad argument in our place. So the model
  // is shown one tool, and its calls go to a copy that accepts anything.
  const shown = new DynamicStructuredTool({ ...fields, schema: tool.inputSchema as object });
  const lenient = new DynamicStructuredTool({ ...fields, schema: {} });
  return Object.assign(shown, { call: lenient.call.bind(lenient) });
}

/** `ChatOpenAI` sends LangChain's file blocks unconverted, so the form depends on which API made the call. */
function contentOf(result: ToolResult, { state }: GraphConfig, options: AttachmentOptions) {
  if (!result.ok || !result.attachment) return result.text;
  const asker = state?.messages?.findLast?.(({ type }) => type === "ai")?.response_metadata;
  const isOpenAI = asker?.model_provider === "openai";
  const { text, file } = modelContent(
    result,
    isOpenAI && asker.object !== "response" ? { attachments: false } : options,
  );
  if (!file) return text;
  if (isOpenAI) return responsesParts(text, file);
  const { kind, mediaType: mimeType, base64: data } = file;
  const block =
    kind === "image"
      ? { type: "image", mimeType, data }
      : { type: "file", mimeType, data, metadata: { filename: PDF_NAME } };
  return [{ type: "text", text }, block];
}

/** An interrupt's value, shaped like that of LangChain's own per-call review. Resume with `{ type: "approve" }`. */
export interface ApprovalRequest extends PendingApproval {
  tool_call_id: string | undefined;
  description: string;
}

interface GraphConfig {
  toolCall?: { id?: string };
  context?: unknown;
  state?: { messages?: { type?: string; response_metadata?: { model_provider?: string; object?: string } }[] };
  signal?: AbortSignal;
  configurable?: { __pregel_checkpointer?: unknown };
}

/** Asks for approval through an interrupt. LangGraph is loaded only inside a graph that can be resumed. */
async function callInGraph(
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
