import { once } from "node:events";
import type { McpOptions } from "../../adapters/mcp/types.js";
import { DiagnosticError } from "../../diagnostics/diagnostic.js";
import { reasonOf } from "../../diagnostics/failure.js";
import { escapeInvisible } from "../../diagnostics/invisible.js";
import { counted } from "../../diagnostics/render.js";
import { loadTools } from "../../project/load-tools.js";
import { checkingOptions, withOwnOptions } from "../../project/setup.js";
import { createToolset } from "../../runtime/toolset.js";
import type { Toolset, ToolsetOptions } from "../../runtime/types.js";
import { auditLog, recordingLog } from "../audit-log.js";
import { connectRedis, followEnvProxy } from "../connections.js";
import { missingContext } from "../missing-context.js";
import type { CommonOptions } from "../options.js";
import { withSetup } from "../setup.js";
import { type SignInFlags, signInFault, signInOf } from "../sign-in.js";
import { EXIT, logToStderr, printDiagnostics, printNote } from "../terminal.js";

interface ServeOptions extends CommonOptions, SignInFlags {
  context?: Record<string, string>;
  search?: boolean;
  structuredContent?: boolean;
  http?: number;
  host?: string;
  tokenEnv?: string;
  allowHost?: string[];
  allowOrigin?: string[];
  redisEnv?: string;
  audit?: string;
  record?: string;
  setup?: string;
}

export async function run(options: ServeOptions) {
  const { http, host, tokenEnv, allowHost, allowOrigin } = options;
  if (http === undefined && (host ?? tokenEnv ?? allowHost ?? allowOrigin) !== undefined) {
    const message = "--host, --token-env, --allow-host and --allow-origin apply only with --http.";
    printDiagnostics([{ severity: "error", message }]);
    return EXIT.usage;
  }
  const fault = signInFault(options);
  if (fault) {
    printDiagnostics([{ severity: "error", message: fault }]);
    return EXIT.usage;
  }

  // A client that has gone takes its pipes along. That must not end the process during a write.
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error").on("error", () => {});
  // Over stdio, standard output carries the protocol.
  if (http === undefined) logToStderr();

  await followEnvProxy();
  return withSetup(options.setup, (setup) => serve(options, setup));
}

async function serve(options: ServeOptions, setup: ToolsetOptions) {
  const { context, search, structuredContent, http } = options;
  if (options.redisEnv !== undefined && (setup.runStore ?? setup.cacheStore)) {
    throw new DiagnosticError("Both --redis-env and the setup name a store.", { hint: "Keep one of them." });
  }
  const onAudit = options.audit === undefined ? undefined : auditLog(options.audit);
  const onRecord = options.record === undefined ? undefined : recordingLog(options.record);
  const redisUrl = options.redisEnv === undefined ? undefined : variableOf("--redis-env", options.redisEnv);
  const redis = redisUrl ? await connectRedis(redisUrl, (error) => report("Redis", error)) : undefined;
  const settings: ToolsetOptions = {
    onAudit,
    onRecord,
    runStore: redis?.store,
    cacheStore: redis?.store,
    onError: (error, { tool }) => report(tool, error),
  };
  const shared: McpOptions = { context, search, structuredContent, onError: (error) => report("MCP", error) };
  // A client must not be able to approve what the operator's own approver would refuse.
  if (setup.approve) shared.approver = "toolset";
  try {
    const tools = await loadTools(options.config);
    printDiagnostics(missingContext(tools, Object.keys({ ...context, ...options.claim }), setup), { verbose: true });
    const toolset = checkingOptions(() => createToolset(tools, withOwnOptions(setup, settings)));
    await (http === undefined ? overStdio(toolset, shared) : overHttp(toolset, shared, { ...options, http }));
    await toolset.close();
  } finally {
    redis?.close();
  }
  return EXIT.ok;
}

const report = (subject: string, error: unknown) => printNote(escapeInvisible(`${subject}: ${reasonOf(error)}`));

/** After the first signal, a second ends the process at once. */
async function stopSignal(): Promise<void> {
  const heard = new AbortController();
  await Promise.race(["SIGINT", "SIGTERM"].map((name) => once(process, name, { signal: heard.signal })));
  heard.abort();
}

function variableOf(flag: string, name: string): string {
  const value = process.env[name]?.trim();
  // The name is not repeated, in case the secret itself was typed in its place.
  if (!value) throw new DiagnosticError(`The environment variable that ${flag} names is not set.`);
  return value;
}

async function overStdio(toolset: Toolset, shared: McpOptions) {
  const { serveStdio } = await import("../../adapters/mcp/stdio.js");
  const server = serveStdio(toolset, shared);
  stopSignal().then(server.close);
  printNote(`Serving ${counted(toolset.tools.length, "tool")} on standard input and output.`);
  await server.closed;
  // Standard input may still be open, after a signal.
  process.stdin.destroy();
}

async function overHttp(toolset: Toolset, shared: McpOptions, options: ServeOptions & { http: number }) {
  const server = await listen(toolset, shared, options).catch((error) => {
    throw error instanceof DiagnosticError ? error : new DiagnosticError(`Cannot serve: ${error.message}`);
  });
  const stopped = stopSignal();
  printNote(`Serving ${counted(toolset.tools.length, "tool")} at ${server.url}`);
  await stopped;
  await server.close();
}

async function listen(toolset: Toolset, shared: McpOptions, options: ServeOptions & { http: number }) {
  const { firstNonLoopback, serveHttp, sharedToken } = await import("../../adapters/mcp/http-server.js");
  const { http: port, host, tokenEnv, allowHost = [], allowOrigin: allowedOrigins } = options;
  const signIn = await signInOf(options);
  const reach = { host, allowedHosts: [...allowHost, ...(signIn?.allowedHosts ?? [])], allowedOrigins };

  const exposed = tokenEnv === undefined && !signIn && firstNonLoopback(reach);
  if (exposed) {
    throw new DiagnosticError(`Serving ${exposed} needs authentication, since it reaches beyond this machine.`, {
      hint: "Add --token-env NAME to require the bearer token in that environment variable, or --issuer for OAuth.",
    });
  }
  const authenticate = tokenEnv === undefined ? undefined : sharedToken(variableOf("--token-env", tokenEnv));
  return serveHttp(toolset, { ...shared, port, authenticate, ...signIn, ...reach });
}
