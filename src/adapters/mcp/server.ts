import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type Tool as McpTool,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import manifest from "../../../package.json" with { type: "json" };
import { ToolCallError } from "../../runtime/failure.js";
import type { AnyTool, ToolCaller, ToolResult } from "../../runtime/types.js";
import { withSearch } from "../search/index.js";
import { ClientApproval } from "./approval.js";
import type { McpOptions } from "./types.js";

const CANNOT_ASK = "This MCP client cannot ask its user for approval, so the call cannot be made from here.";

/** The SDK's low-level server: it takes JSON Schema as it is, and leaves validation to the runtime. */
export function createServer(tools: ToolCaller, era: "legacy" | "modern", options: McpOptions): Server {
  const { name = "toolmint", version = manifest.version, instructions, context, search } = options;
  const caller = search ? withSearch(tools, search === true ? {} : search) : tools;
  const isKnown = (tool: string) => [caller, tools].some((one) => one.tools.some((each) => each.name === tool));
  const server = new Server({ name, version }, { capabilities: { tools: {} }, instructions });

  const capabilitiesOf = ({ mcpReq }: ServerContext) =>
    era === "legacy"
      ? server.getClientCapabilities()
      : (mcpReq.envelope as Record<string, ClientCapabilities> | undefined)?.[CLIENT_CAPABILITIES_META_KEY];

  server.setRequestHandler("tools/list", () => ({ tools: caller.tools.map(listing) }));
  server.setRequestHandler("tools/call", async ({ params }, request) => {
    const { id, signal, inputResponses } = request.mcpReq;
    const approval = options.approver === "toolset" ? undefined : new ClientApproval(inputResponses);
    const result = await caller
      .call(params.name, params.arguments ?? {}, {
        context,
        signal,
        callId: String(id),
        approve: approval?.approve,
      })
      .catch(failureOf);
    if (result.ok) return answer(result, options);
    if (!isKnown(params.name)) throw new ProtocolError(ProtocolErrorCode.InvalidParams, result.text);
    if (!approval?.question) return answer(result, options);
    if (showsForms(capabilitiesOf(request))) return approval.question;
    return answer({ ...result, text: `${result.text} ${CANNOT_ASK}` }, options);
  });
  return server;
}

/** Under `onFailure: "throw"` too, a failure is an answer for the model. */
function failureOf(error: unknown): ToolResult {
  if (error instanceof ToolCallError) return error.result;
  throw error;
}

function listing({ name, description, inputSchema, effect }: AnyTool): McpTool {
  const annotations = { readOnlyHint: effect === "read", destructiveHint: effect === "destructive" };
  return { name, description, inputSchema: inputSchema as McpTool["inputSchema"], annotations };
}

/** A client that names no mode predates modes, and shows forms. */
function showsForms(capabilities: ClientCapabilities | undefined): boolean {
  const modes = capabilities?.elicitation;
  return modes !== undefined && (modes.form !== undefined || modes.url === undefined);
}

/** One text block, since some clients read only the first. What is not for the model travels in `_meta`. */
function answer(result: ToolResult, { structuredContent }: McpOptions): CallToolResult {
  const content = [{ type: "text" as const, text: result.text }];
  if (!result.ok) return { content, isError: true, _meta: { "toolmint/error": result.error } };
  const answered: CallToolResult = { content };
  if (structuredContent)
    answered.structuredContent = { data: result.data ?? null, ...(result.headers && { headers: result.headers }) };
  if (result.display) answered._meta = { "toolmint/display": result.display };
  return answered;
}
