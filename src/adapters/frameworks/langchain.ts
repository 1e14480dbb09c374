// toolmint/langchain: tools for LangChain.js agents and LangGraph's ToolNode.
import { ToolMessage } from "@langchain/core/messages";
import { DynamicStructuredTool, type StructuredToolInterface } from "@langchain/core/tools";
import type { AnyTool, ArgsOf, DataOf, ToolCaller, ToolResult } from "../../runtime/types.js";
import { type Attachment, type AttachmentOptions, modelContent, PDF_NAME } from "../attachment.js";
import { type BridgedTool, bridge, type FrameworkOptions } from "./bridge.js";
import { callInGraph, type GraphConfig } from "./langgraph.js";

export type { ApprovalRequest } from "./langgraph.js";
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
  ? LangChainTool<T["name"], ArgsOf<T>, DataOf<T>>
  : never)[];

export function toLangChainTools<T extends AnyTool>(
  caller: ToolCaller<T>,
  options: FrameworkOptions<T> = {},
): LangChainTools<T> {
  return bridge(caller, options).map((tool) => langChainTool(tool, options)) as unknown as LangChainTools<T>;
}

function langChainTool(tool: BridgedTool, options: AttachmentOptions) {
  async function func(args: unknown, _runManager: unknown, config: GraphConfig = {}) {
    const callId = config.toolCall?.id;
    const call = (approved?: boolean) =>
      tool.call(args, { context: config.context, signal: config.signal, callId, approved });
    const result = await callInGraph(tool, args, config, call);
    if (!callId) return result.text;
    const status = result.ok ? "success" : "error";
    const { text, file } = modelContent(result, options);
    const content = file ? [{ type: "text", text }, fileBlock(file)] : text;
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

function fileBlock({ kind, mediaType: mimeType, base64: data }: Attachment) {
  return kind === "image"
    ? { type: "image", mimeType, data }
    : { type: "file", mimeType, data, metadata: { filename: PDF_NAME } };
}
