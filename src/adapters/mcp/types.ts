// The public types of toolmint/mcp. None names a type of the MCP SDK, which is bundled and so not installed.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Readable, Writable } from "node:stream";
import type { Context, Run } from "../../runtime/types.js";
import type { SearchOptions } from "../search/index.js";

export interface McpOptions {
  /** What clients call this server. Default: `toolmint`. */
  name?: string | undefined;
  version?: string | undefined;
  /** Advice on these tools, which a client may add to the model's prompt. */
  instructions?: string | undefined;
  /** The context of every call. Over HTTP, a caller's own keys win. */
  context?: Context | undefined;
  /** Who approves a call: the client's user, through elicitation (the default), or the toolset's own `approve`. */
  approver?: "client" | "toolset" | undefined;
  /** Also sends `data`. Some clients then show it to the model in place of `text`. */
  structuredContent?: boolean | undefined;
  /** Lists a search tool and a call tool in place of every definition. */
  search?: boolean | SearchOptions | undefined;
  /** Gets protocol faults, and whatever `authenticate` throws. */
  onError?: ((error: Error) => void) | undefined;
}

export interface StdioOptions extends McpOptions {
  stdin?: Readable | undefined;
  stdout?: Writable | undefined;
}

export interface StdioServer {
  /** Resolves when the input has ended, or after `close`, and the calls in flight have been answered. */
  readonly closed: Promise<void>;
  close(): Promise<void>;
}

/** What a verified caller may do: either a context and a choice of tools, or a run that the host keeps for it. */
export type Caller =
  | {
      /** Who this is, for audit records and as the owner of runs and sessions. Without it, only a named run is kept. */
      id?: string | undefined;
      context?: Context | undefined;
      allow?: readonly string[] | undefined;
      run?: undefined;
    }
  | { run: Run; id?: undefined; context?: undefined; allow?: undefined };

/** Nothing refuses the request with a 401. A `Response` is sent as it is. */
export type Authenticate = (request: Request) => Verified | Promise<Verified>;
type Verified = Caller | Response | null | undefined;

/** OAuth 2.0 Protected Resource Metadata (RFC 9728). */
export interface ResourceMetadata {
  /** This server's public URL. */
  resource: string;
  authorization_servers: string[];
  /** Also named in each 401. */
  scopes_supported?: string[] | undefined;
  [key: string]: unknown;
}

export interface AccessTokenOptions {
  /** The URL of the authorization server, as in its tokens' `iss`. */
  issuer: string;
  /** The URL at which clients reach the MCP endpoint. */
  publicUrl: string;
  /** What a token's `aud` must hold. Default: `publicUrl`. */
  audience?: string | undefined;
  /** What clients are told to ask for. A token must have them all. */
  scopes?: readonly string[] | undefined;
  /** Context key → the claim that fills it, or `$token` for the token itself, which only `subjectToken` can use. */
  claims?: Record<string, string> | undefined;
}

/** Options for `serveHttp` or `createHttpHandler`. */
export interface SignIn {
  authenticate(request: Request): Promise<{ id: string; context: Context } | Response>;
  resourceMetadata: ResourceMetadata;
  /** The public URL's host. */
  allowedHosts: string[];
}

export interface HttpHandlerOptions extends McpOptions {
  authenticate: Authenticate;
  /** Host names that requests may be addressed to, besides loopback's. */
  allowedHosts?: readonly string[] | undefined;
  /** Host names of the web pages that may send requests, besides loopback's. */
  allowedOrigins?: readonly string[] | undefined;
  /** Default: 4 MiB. */
  maxBodyBytes?: number | undefined;
  /**
   * How many clients of a 2025 revision may have a session, without which they cannot be asked for approval. A session
   * lives in one process. At 0, a request that names no run is in one only if the toolset has a `runStore`.
   * Default: 10,000 for `serveHttp`, and 0 for `createHttpHandler`.
   */
  maxSessions?: number | undefined;
  /** Published at its well-known path and named in each 401, so that clients can find where to sign in. */
  resourceMetadata?: ResourceMetadata | undefined;
}

export interface HttpHandler {
  /** For Hono, Next.js and other hosts of web-standard handlers. */
  fetch(request: Request): Promise<Response>;
  /** For node:http and Express. Pass `parsedBody` if a middleware has already read the body. */
  node(request: IncomingMessage, response: ServerResponse, parsedBody?: unknown): Promise<void>;
  close(): Promise<void>;
}

export interface HttpServerOptions extends Omit<HttpHandlerOptions, "authenticate"> {
  /** 0 picks a free port. */
  port: number;
  /** Default: 127.0.0.1. */
  host?: string | undefined;
  /** Required unless only this machine can reach the server. */
  authenticate?: Authenticate | undefined;
}

export interface HttpServer {
  readonly url: string;
  /** Stops listening, and resolves when the calls in flight have been answered. */
  close(): Promise<void>;
}
