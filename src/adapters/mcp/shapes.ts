// A tool and a result, as MCP writes them.
import type { CallToolResult, Tool as McpTool } from "@modelcontextprotocol/server";
import type { AnyTool, ToolResult } from "../../runtime/types.js";
import { type Attachment, jsonData, modelContent, PDF_NAME } from "../attachment.js";
import type { McpOptions } from "./types.js";

/** For a write, `destructiveHint: false` promises that it only adds. No method does: a POST can cancel or merge. */
const ANNOTATIONS = {
  read: { readOnlyHint: true, destructiveHint: false },
  write: { readOnlyHint: false },
  destructive: { readOnlyHint: false, destructiveHint: true },
};

export function toMcpTool({ name, description, inputSchema, effect }: AnyTool): McpTool {
  return { name, description, inputSchema: inputSchema as McpTool["inputSchema"], annotations: ANNOTATIONS[effect] };
}

/** One text block comes first, since some clients read no other. What is not for the model travels in `_meta`. */
export function toMcpResult(result: ToolResult, { structuredContent }: McpOptions): CallToolResult {
  const { text, file } = modelContent(result);
  const content: CallToolResult["content"] = [{ type: "text", text }];
  if (!result.ok) return { content, isError: true, _meta: { "toolmint/error": result.error } };
  if (file) content.push(fileBlock(file));
  const answered: CallToolResult = { content };
  if (structuredContent) {
    const { data, headers } = result;
    answered.structuredContent = { data: jsonData(data), ...(headers && { headers }) };
  }
  if (result.display) answered._meta = { "toolmint/display": result.display };
  return answered;
}

function fileBlock({ kind, mediaType: mimeType, base64 }: Attachment): CallToolResult["content"][number] {
  if (kind === "image") return { type: "image", mimeType, data: base64 };
  return { type: "resource", resource: { uri: `toolmint:${PDF_NAME}`, mimeType, blob: base64 } };
}
