import {
  createMcpHandler,
  DEFAULT_MAX_REQUEST_BODY_SIZE,
  isJsonContentType,
  localhostAllowedHostnames,
  originValidationResponse,
  ProtocolErrorCode,
  readRequestBody,
  type ServerContext,
  validateHostHeader,
} from "@modelcontextprotocol/server";
import { RUN_TTL_MS } from "../../runtime/guards/named-runs.js";
import { approvingOf, OneTimeKeys } from "../../runtime/guards/one-time-keys.js";
import { isObject } from "../../runtime/json.js";
import type { Toolset } from "../../runtime/types.js";
import { ClientApprovals } from "./approval.js";
import { challenge, metadataUrlOf, refusal } from "./http-messages.js";
import { parseMessages } from "./messages.js";
import { nodeHandler } from "./node-handler.js";
import { httpSenders, type Sender } from "./runs.js";
import { createServer } from "./server.js";
import { Sessions } from "./sessions.js";
import type { Caller, HttpHandler, HttpHandlerOptions } from "./types.js";

/** Streamable HTTP, to mount in a server of the host's. With a `runStore`, replicas can share requests. */
export function createHttpHandler(toolset: Toolset, options: HttpHandlerOptions): HttpHandler {
  const { fetch, node, close } = httpHandler(toolset, options);
  return { fetch, node, close };
}

/** With what a server needs to drain it: after `stopAsking`, no call waits for a session's answer. */
export function httpHandler(toolset: Toolset, options: HttpHandlerOptions): HttpHandler & { stopAsking(): void } {
  const { authenticate, resourceMetadata, maxBodyBytes = DEFAULT_MAX_REQUEST_BODY_SIZE, onError: onerror } = options;
  if (typeof authenticate !== "function") {
    throw new TypeError("createHttpHandler needs `authenticate`, since it cannot tell who is able to reach it.");
  }
  const { keys = new OneTimeKeys(), runTtlMs = RUN_TTL_MS } = approvingOf(toolset) ?? {};
  const approvals = new ClientApprovals(keys, options);
  const hosts = withLoopback(options.allowedHosts);
  const origins = withLoopback(options.allowedOrigins);
  const metadataPath = resourceMetadata && new URL(metadataUrlOf(resourceMetadata)).pathname;

  const senderFor = httpSenders(toolset, options);
  const senderOf = ({ http }: ServerContext) => http?.authInfo?.extra?.sender as Sender;
  const serverFor = (era: "legacy" | "modern") =>
    createServer({ era, approvals, senderOf }, { ...options, context: undefined });
  const stateless = createMcpHandler(({ era }) => serverFor(era), { maxRequestBodySize: maxBodyBytes, onerror });
  const sessions = new Sessions(() => serverFor("legacy"), runTtlMs, options);

  async function respond(request: Request, parsedByHost: unknown): Promise<Response> {
    // HTTP/2 has no Host header.
    const host = validateHostHeader(request.headers.get("host") ?? new URL(request.url).host, hosts);
    const refused = host.ok ? originValidationResponse(request, origins) : refusal(403, host.message);
    if (refused) return refused;
    if (metadataPath && request.method === "GET" && new URL(request.url).pathname === metadataPath) {
      return Response.json(resourceMetadata);
    }
    const caller = await authenticate(request);
    if (caller instanceof Response) return caller;
    if (!isObject(caller)) return challenge(401, "This server needs a valid bearer token.", resourceMetadata);
    checkCaller(caller);
    const hasBody = request.method === "POST" && isJsonContentType(request.headers.get("content-type"));
    const parsedBody = parsedByHost ?? (hasBody ? await readMessages(request, maxBodyBytes) : undefined);
    if (parsedBody instanceof Response) return parsedBody;
    const session = await sessions.of(request, parsedBody, caller);
    if (session instanceof Response) return session;
    // `authInfo` only carries the sender to `senderOf`. The caller's token goes no further than here.
    const extra = { sender: senderFor(caller, request.headers, session) };
    const authInfo = { token: "", clientId: "", scopes: [], extra };
    return (session ?? stateless).fetch(request, { parsedBody, authInfo });
  }

  const fetch = (request: Request, parsedBody?: unknown) =>
    respond(request, parsedBody).catch((error) => {
      onerror?.(error);
      return refusal(500, "The server could not handle this request.");
    });
  return {
    fetch: (request) => fetch(request),
    node: nodeHandler(fetch),
    stopAsking: () => sessions.stopAsking(),
    async close() {
      approvals.close();
      await Promise.all([sessions.close(), stateless.close()]);
    },
  };
}

/** An error, another library's `Response`, a bare run or a misspelt `allow` would otherwise get every tool. */
function checkCaller(caller: Caller): void {
  const known = caller.run ? ["run"] : ["id", "context", "allow"];
  const [unknown] = Object.entries(caller).find(([key, value]) => value !== undefined && !known.includes(key)) ?? [];
  const kind = Object.prototype.toString.call(caller);
  if (unknown === undefined && kind === "[object Object]") return;
  const given = unknown === undefined ? kind : `the key "${unknown}"`;
  throw new TypeError(`authenticate returned ${given}. A caller is { id, context, allow } or { run }.`);
}

/** The parsed body, or the response that refuses it. */
async function readMessages(request: Request, maxBytes: number): Promise<unknown> {
  try {
    const body = await readRequestBody(request, maxBytes);
    return body.tooLarge
      ? refusal(413, `A request's body may have at most ${maxBytes} bytes.`)
      : parseMessages(body.text);
  } catch {
    return refusal(400, "The request's body could not be read as JSON.", { code: ProtocolErrorCode.ParseError });
  }
}

/** People write `https://tools.example.com:8443` as readily as a bare name; only the name is compared. */
export function hostNameOf(address: string): string {
  const url = address.includes("://") ? address : `http://${address}`;
  if (address.includes("*") || !URL.canParse(url))
    throw new TypeError(`${JSON.stringify(address)} is not a host name.`);
  return new URL(url).hostname;
}

function withLoopback(addresses: readonly string[] = []): string[] {
  return [...localhostAllowedHostnames(), ...addresses.map(hostNameOf)];
}
