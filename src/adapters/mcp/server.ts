import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { sha256 } from "#platform";
import manifest from "../../../package.json" with { type: "json" };
import { canonicalJson } from "../../runtime/constraints.js";
import { ToolCallError } from "../../runtime/failure.js";
import { getOrInsert } from "../../runtime/maps.js";
import { isSelfContained } from "../../runtime/pipeline/core.js";
import type { AnyTool, ToolCaller, ToolResult } from "../../runtime/types.js";
import { withSearch } from "../search/index.js";
import type { ClientApprovals, Start } from "./approval.js";
import { toMcpResult, toMcpTool } from "./messages.js";
import { addUserTexts, RUN_META, runNamed, type Sender, type ServedTools, USER_META } from "./runs.js";
import type { McpOptions } from "./types.js";

/** What a transport gives the server. */
interface Connection {
  era: "legacy" | "modern";
  approvals: ClientApprovals;
  senderOf(request: ServerContext): Sender;
}

type Meta = Record<string, unknown> | undefined;

/** The SDK's low-level server: it takes JSON Schema as it is, and leaves validation to the runtime. */
export function createServer({ era, approvals, senderOf }: Connection, options: McpOptions): Server {
  const { name = "toolmint", version = manifest.version, instructions, context, search } = options;
  const server = new Server({ name, version }, { capabilities: { tools: {} }, instructions });
  const toolsFor = ({ callerFor, run }: Sender, meta: Meta) => callerFor(runNamed(meta?.[RUN_META], run));
  const searches = new WeakMap<ServedTools, ServedTools>();
  const searchOver = (tools: ServedTools) => withSearch(tools as ToolCaller, typeof search === "object" ? search : {});
  const listed = (tools: ServedTools) => (search ? getOrInsert(searches, tools, searchOver) : tools);

  const capabilitiesOf = ({ mcpReq }: ServerContext) =>
    era === "legacy"
      ? server.getClientCapabilities()
      : (mcpReq.envelope as Record<string, ClientCapabilities> | undefined)?.[CLIENT_CAPABILITIES_META_KEY];

  server.setRequestHandler("tools/list", ({ params }, request) => ({
    tools: listed(toolsFor(senderOf(request), params?._meta)).tools.map(toMcpTool),
  }));
  server.setRequestHandler("tools/call", async ({ params }, request) => {
    const { id, signal, inputResponses: answers, requestState } = request.mcpReq;
    const sender = senderOf(request);
    const tools = toolsFor(sender, params._meta);
    addUserTexts(params._meta?.[USER_META], tools, options);
    const caller = listed(tools);
    const traceContext = traceContextIn(params._meta);
    const start: Start = ({ signal, approve, declined }) =>
      caller
        .call(params.name, params.arguments ?? {}, {
          context,
          callId: String(id),
          traceContext,
          signal,
          approve,
          declined,
        })
        .catch(failureOf);
    const canAsk = () => showsForms(capabilitiesOf(request));
    const subject = () => {
      const run = params._meta?.[RUN_META] ?? sender.run ?? null;
      const call = [sender.identity?.() ?? null, run, params.name, params.arguments ?? {}];
      return sha256(canonicalJson(call)).slice(0, 32);
    };
    const tool = toolNamed(params.name, caller);
    const reply = await (options.approver === "toolset"
      ? start({ signal })
      : approvals.call(
          { answers, state: requestState(), subject, signal, canAsk, isSelfContained: isSelfContained(tool) },
          start,
        ));

    if ("resultType" in reply) return reply;
    if (reply.ok || tool || toolNamed(params.name, tools)) return toMcpResult(reply, options);
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, reply.text);
  });
  return server;
}

const toolsByName = new WeakMap<readonly AnyTool[], Map<string, AnyTool>>();

const toolNamed = (name: string, { tools }: ServedTools) =>
  getOrInsert(toolsByName, tools, () => new Map(tools.map((tool) => [tool.name, tool]))).get(name);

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

/** A client that names no mode predates modes, and shows forms. */
export function showsForms(capabilities: ClientCapabilities | undefined): boolean {
  const modes = capabilities?.elicitation;
  return modes !== undefined && (modes.form !== undefined || modes.url === undefined);
}
