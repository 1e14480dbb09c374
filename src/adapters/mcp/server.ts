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
import { isSelfContained } from "../../runtime/pipeline/core.js";
import type { CallOptions, ToolCaller, ToolResult } from "../../runtime/types.js";
import { type Attachment, jsonData, modelContent, PDF_NAME } from "../attachment.js";
import { withSearch } from "../search/index.js";
import type { ClientApprovals } from "./approval.js";
import { type CallerFor, type ListedTool, RUN_META, runNamed, type ServedTools } from "./runs.js";
import type { McpOptions } from "./types.js";

/** What a transport gives the server. */
interface Connection {
  era: "legacy" | "modern";
  callerFor: CallerFor;
  approvals: ClientApprovals;
  /** The run that an HTTP header names. */
  run?: string | undefined;
}

type Meta = Record<string, unknown> | undefined;

/** The SDK's low-level server: it takes JSON Schema as it is, and leaves validation to the runtime. */
export function createServer({ era, callerFor, approvals, run }: Connection, options: McpOptions): Server {
  const { name = "toolmint", version = manifest.version, instructions, context, search } = options;
  const server = new Server({ name, version }, { capabilities: { tools: {} }, instructions });
  const toolsFor = (meta: Meta) => callerFor(runNamed(meta?.[RUN_META], run));
  const listed = (tools: ServedTools): ServedTools =>
    search ? withSearch(tools as ToolCaller, search === true ? {} : search) : tools;

  const capabilitiesOf = ({ mcpReq }: ServerContext) =>
    era === "legacy"
      ? server.getClientCapabilities()
      : (mcpReq.envelope as Record<string, ClientCapabilities> | undefined)?.[CLIENT_CAPABILITIES_META_KEY];

  server.setRequestHandler("tools/list", ({ params }) => ({
    tools: listed(toolsFor(params?._meta)).tools.map(listing),
  }));
  server.setRequestHandler("tools/call", async ({ params }, request) => {
    const { id, signal, inputResponses: answers, requestState } = request.mcpReq;
    const tools = toolsFor(params._meta);
    const caller = listed(tools);
    const start = (more: CallOptions) =>
      caller
        .call(params.name, params.arguments ?? {}, {
          context,
          callId: String(id),
          traceContext: traceContextIn(params._meta),
          ...more,
        })
        .catch(failureOf);
    const canAsk = () => showsForms(capabilitiesOf(request));
    const tool = caller.tools.find(({ name }) => name === params.name);
    const reply = await (options.approver === "toolset"
      ? start({ signal })
      : approvals.call(
          { answers, state: requestState(), signal, canAsk, isSelfContained: isSelfContained(tool) },
          start,
        ));

    if ("resultType" in reply) return reply;
    if (reply.ok || tool || tools.tools.some(({ name }) => name === params.name)) {
      return toMcpResult(reply, options);
    }
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, reply.text);
  });
  return server;
}

/** Under `onFailure: "throw"` too, a failure is an answer for the model. */
function failureOf(error: unknown): ToolResult {
  if (error instanceof ToolCallError) return error.result;
  throw error;
}

/** Baggage is left out: it is the caller's own data. */
function traceContextIn({ traceparent, tracestate }: Meta = {}): Record<string, string> | undefined {
  if (typeof traceparent !== "string") return undefined;
  return typeof tracestate === "string" ? { traceparent, tracestate } : { traceparent };
}

/** For a write, `destructiveHint: false` promises that it only adds. No method does: a POST can cancel or merge. */
const ANNOTATIONS = {
  read: { readOnlyHint: true, destructiveHint: false },
  write: { readOnlyHint: false },
  destructive: { readOnlyHint: false, destructiveHint: true },
};

function listing({ name, description, inputSchema, effect }: ListedTool): McpTool {
  return { name, description, inputSchema: inputSchema as McpTool["inputSchema"], annotations: ANNOTATIONS[effect] };
}

/** A client that names no mode predates modes, and shows forms. */
function showsForms(capabilities: ClientCapabilities | undefined): boolean {
  const modes = capabilities?.elicitation;
  return modes !== undefined && (modes.form !== undefined || modes.url === undefined);
}

/** One text block comes first, since some clients read no other. What is not for the model travels in `_meta`. */
function toMcpResult(result: ToolResult, { structuredContent }: McpOptions): CallToolResult {
  const { text, file } = modelContent(result);
  const content: CallToolResult["content"] = [{ type: "text", text }];
  if (!result.ok) return { content, isError: true, _meta: { "toolmint/error": result.error } };
  if (file) content.push(fileBlock(file));
  const answered: CallToolResult = { content };
  if (structuredContent) {
    const { data, headers } = result;
    answered.structuredContent = { data: jsonData(data) ?? null, ...(headers && { headers }) };
  }
  if (result.display) answered._meta = { "toolmint/display": result.display };
  return answered;
}

function fileBlock({ kind, mediaType: mimeType, base64 }: Attachment): CallToolResult["content"][number] {
  if (kind === "image") return { type: "image", mimeType, data: base64 };
  return { type: "resource", resource: { uri: `toolmint:${PDF_NAME}`, mimeType, blob: base64 } };
}
