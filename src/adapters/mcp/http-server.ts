// A server of its own for the HTTP handler, and the simplest way to guard it.
import type { ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { sha256 } from "#platform";
import type { Toolset } from "../../runtime/types.js";
import { hostNameOf, httpHandler } from "./http-handler.js";
import { bearerTokenOf, isLoopback } from "./http-messages.js";
import { soleCaller } from "./runs.js";
import type { Authenticate, HttpServer, HttpServerOptions } from "./types.js";

const DEFAULT_HOST = "127.0.0.1";
const DEFAULT_MAX_SESSIONS = 10_000;
const ENDPOINT = "/mcp";
const METADATA = "/.well-known/oauth-protected-resource";
/** How long a client may take to read its answer, once the server is closing. */
const READING_MS = 2000;

/** Listens for Streamable HTTP at `/mcp`. */
export async function serveHttp(toolset: Toolset, options: HttpServerOptions): Promise<HttpServer> {
  const everyone = soleCaller(null);
  const { port, host = DEFAULT_HOST, authenticate = () => everyone, maxSessions = DEFAULT_MAX_SESSIONS } = options;
  const exposed = options.authenticate ? undefined : firstNonLoopback(options);
  if (exposed) throw new Error(`Serving ${exposed} needs \`authenticate\`, since it reaches beyond this machine.`);

  const hostName = hostNameOf(bracketed(host));
  const allowedHosts = [hostName, ...(options.allowedHosts ?? [])];
  const handler = httpHandler(toolset, { ...options, authenticate, allowedHosts, maxSessions });
  // Not imported, so that a bundle for the edge can hold `createHttpHandler`.
  const { createServer } = process.getBuiltinModule("node:http");
  const { once } = process.getBuiltinModule("node:events");
  const answering = new Map<ServerResponse, Promise<void>>();
  const server = createServer((request, response) => {
    // A connection that was busy when closing began must not bring new work for ever.
    if (!server.listening) return void response.writeHead(503, { connection: "close" }).end();
    const path = request.url?.replace(/\/?(\?.*)?$/, "");
    if (path !== ENDPOINT && !(options.resourceMetadata && path?.startsWith(METADATA))) {
      return void response.writeHead(404, { "content-type": "text/plain" }).end(`The MCP endpoint is ${ENDPOINT}.\n`);
    }
    const answered = handler.node(request, response);
    // A subscription never ends by itself, so `close` does not wait for one.
    if (request.headers["mcp-method"] !== "subscriptions/listen") answering.set(response, answered);
    response.on("close", () => answering.delete(response));
  });
  await once(server.listen(port, host), "listening");

  async function finish([response, answered]: [ServerResponse, Promise<void>]) {
    // A request that has not arrived in full has started nothing, and its client may never send the rest.
    if (!response.req.complete) return void response.destroy();
    await answered;
    if (answering.has(response)) await once(response, "close", { signal: AbortSignal.timeout(READING_MS) });
  }

  return {
    url: `http://${hostName}:${(server.address() as AddressInfo).port}${ENDPOINT}`,
    async close() {
      server.close();
      handler.stopAsking();
      await Promise.allSettled([...answering].map(finish));
      await handler.close();
      server.closeAllConnections();
    },
  };
}

/** An allowed host or origin counts as much as the address: it lets a proxy or a web page bring strangers in. */
export function firstNonLoopback(options: Omit<HttpServerOptions, "port">): string | undefined {
  const { host = DEFAULT_HOST, allowedHosts = [], allowedOrigins = [] } = options;
  return [bracketed(host), ...allowedHosts, ...allowedOrigins].find((address) => !isLoopback(hostNameOf(address)));
}

const bracketed = (host: string) => (/^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(host) ? `[${host}]` : host);

const SHORTEST = 16;

/** Admits the requests that carry this bearer token, all as the same caller. */
export function sharedToken(token: string | undefined): Authenticate {
  const trimmed = token?.trim() ?? "";
  if (trimmed.length < SHORTEST) throw new Error(`A shared token needs at least ${SHORTEST} characters.`);
  const expected = sha256(trimmed);
  const everyone = soleCaller(`Bearer ${trimmed}`);
  return (request) => {
    const given = bearerTokenOf(request);
    // Digests are compared, so the time that it takes says nothing of the token.
    return given !== undefined && sha256(given) === expected ? everyone : undefined;
  };
}
