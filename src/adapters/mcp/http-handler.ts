import {
  createMcpHandler,
  DEFAULT_MAX_REQUEST_BODY_SIZE,
  getOAuthProtectedResourceMetadataUrl,
  isJsonContentType,
  localhostAllowedHostnames,
  originValidationResponse,
  ProtocolErrorCode,
  readRequestBody,
  validateHostHeader,
} from "@modelcontextprotocol/server";
import { approvingOf, OneTimeKeys } from "../../runtime/guards/one-time-keys.js";
import { isObject } from "../../runtime/json.js";
import type { Toolset } from "../../runtime/types.js";
import { ClientApprovals } from "./approval.js";
import { parseMessages } from "./messages.js";
import { nodeHandler } from "./node-handler.js";
import { httpCallers, httpIdentity, RUN_HEADER } from "./runs.js";
import { createServer } from "./server.js";
import type { Caller, HttpHandler, HttpHandlerOptions } from "./types.js";

/** Stateless Streamable HTTP, to mount in a server of the host's. With a `runStore`, replicas can share requests. */
export function createHttpHandler(toolset: Toolset, options: HttpHandlerOptions): HttpHandler {
  const { authenticate, resourceMetadata, maxBodyBytes = DEFAULT_MAX_REQUEST_BODY_SIZE, onError: onerror } = options;
  if (typeof authenticate !== "function") {
    throw new TypeError("createHttpHandler needs `authenticate`, since it cannot tell who is able to reach it.");
  }
  const approvals = new ClientApprovals(approvingOf(toolset)?.keys ?? new OneTimeKeys(), options);
  const hosts = withLoopback(options.allowedHosts);
  const origins = withLoopback(options.allowedOrigins);
  const metadataUrl = resourceMetadata && getOAuthProtectedResourceMetadataUrl(new URL(resourceMetadata.resource));
  const challenge = metadataUrl ? `Bearer resource_metadata="${metadataUrl}"` : "Bearer";

  const mcp = createMcpHandler(
    ({ era, authInfo, requestInfo }) => {
      const headers = requestInfo?.headers ?? new Headers();
      const caller = authInfo?.extra?.caller as Caller;
      const callerFor = httpCallers(toolset, caller, headers, options.context);
      const identity = () => httpIdentity(caller, headers);
      const run = headers.get(RUN_HEADER) ?? undefined;
      return createServer({ era, callerFor, approvals, run, identity }, { ...options, context: undefined });
    },
    { maxRequestBodySize: maxBodyBytes, onerror },
  );

  async function respond(request: Request, parsedByHost: unknown): Promise<Response> {
    // HTTP/2 has no Host header.
    const host = validateHostHeader(request.headers.get("host") ?? new URL(request.url).host, hosts);
    const refused = host.ok ? originValidationResponse(request, origins) : refusal(403, host.message);
    if (refused) return refused;
    if (metadataUrl && request.method === "GET" && new URL(request.url).pathname === new URL(metadataUrl).pathname) {
      return Response.json(resourceMetadata);
    }
    const caller = await authenticate(request);
    if (caller instanceof Response) return caller;
    if (!isObject(caller)) {
      return refusal(401, "This server needs a valid bearer token.", { headers: { "www-authenticate": challenge } });
    }
    checkCaller(caller);
    const hasBody = request.method === "POST" && isJsonContentType(request.headers.get("content-type"));
    const parsedBody = parsedByHost ?? (hasBody ? await readMessages(request, maxBodyBytes) : undefined);
    if (parsedBody instanceof Response) return parsedBody;
    // `authInfo` only carries the caller to the factory above. The caller's token goes no further than here.
    return mcp.fetch(request, { parsedBody, authInfo: { token: "", clientId: "", scopes: [], extra: { caller } } });
  }

  const fetch = (request: Request, parsedBody?: unknown) =>
    respond(request, parsedBody).catch((error) => {
      onerror?.(error);
      return refusal(500, "The server could not handle this request.");
    });
  return {
    fetch: (request) => fetch(request),
    node: nodeHandler(fetch),
    close() {
      approvals.close();
      return mcp.close();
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

function refusal(status: number, message: string, { code = -32000, headers = {} } = {}): Response {
  return Response.json({ jsonrpc: "2.0", error: { code, message }, id: null }, { status, headers });
}
