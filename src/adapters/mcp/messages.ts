// Reads MCP's messages, and writes a tool and a result as MCP does.

import type { CallToolResult, Tool as McpTool } from "@modelcontextprotocol/server";
import { parseJsonText } from "../../runtime/input/arguments.js";
import { getOwn, isObject, MAYBE_INEXACT } from "../../runtime/json.js";
import { wordsOf } from "../../runtime/sensitive.js";
import type { AnyTool, ToolResult } from "../../runtime/types.js";
import { type Attachment, jsonData, modelContent, PDF_NAME } from "../attachment.js";
import type { McpOptions } from "./types.js";

/** Parses one JSON-RPC message or a batch. The numbers in a call's arguments reach the runtime with all their digits. */
export function parseMessages(text: string): unknown {
  const parsed: unknown = JSON.parse(text);
  if (!MAYBE_INEXACT.test(text)) return parsed;
  const exact = [parseJsonText(text)].flat();
  for (const [index, message] of [parsed].flat().entries()) {
    const params = getOwn(message, "params");
    if (getOwn(message, "method") === "tools/call" && isObject(params) && isObject(params.arguments)) {
      params.arguments = getOwn(getOwn(exact[index], "params"), "arguments");
    }
  }
  return parsed;
}

/** For a write, `destructiveHint: false` promises that it only adds. No method does: a POST can cancel or merge. */
const ANNOTATIONS = {
  read: { readOnlyHint: true, destructiveHint: false },
  write: { readOnlyHint: false },
  destructive: { readOnlyHint: false, destructiveHint: true },
};

export function toMcpTool({ name, description, inputSchema, effect }: AnyTool): McpTool {
  // Made from the name, so that it says nothing that the lock does not.
  const title = wordsOf(name).replace(/^./, (first) => first.toUpperCase()) || name;
  return {
    name,
    title,
    description,
    inputSchema: inputSchema as McpTool["inputSchema"],
    annotations: ANNOTATIONS[effect],
  };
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
