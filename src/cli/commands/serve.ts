import { Console } from "node:console";
import { once } from "node:events";
import module from "node:module";
import { deferredCaller } from "../../adapters/mcp/deferred.js";
import type { McpOptions } from "../../adapters/mcp/types.js";
import { DiagnosticError } from "../../diagnostics/diagnostic.js";
import { reasonOf } from "../../diagnostics/failure.js";
import { counted, printable } from "../../diagnostics/render.js";
import { loadTools } from "../../project/load-tools.js";
import { outlineTools } from "../../project/outline-tools.js";
import type { AnyTool, ToolCaller, Toolset } from "../../runtime/types.js";
import type { CommonOptions } from "../options.js";
import { EXIT, printDiagnostics, printNote } from "../terminal.js";

interface ServeOptions extends CommonOptions {
  context?: Record<string, string>;
  search?: boolean;
  structuredContent?: boolean;
  http?: number;
  host?: string;
  tokenEnv?: string;
  allowHost?: string[];
  allowOrigin?: string[];
}

export async function run(options: ServeOptions) {
  const { config, context, search, structuredContent, http, host, tokenEnv, allowHost, allowOrigin } = options;
  if (http === undefined && (host ?? tokenEnv ?? allowHost ?? allowOrigin) !== undefined) {
    const message = "--host, --token-env, --allow-host and --allow-origin apply only with --http.";
    printDiagnostics([{ severity: "error", message }]);
    return EXIT.usage;
  }
  // Clients start their servers often. From Node 22, the compiled code of the tools and the SDK is kept on disk.
  (module as { enableCompileCache?(): unknown }).enableCompileCache?.();

  const shared: McpOptions = { context, search, structuredContent, onError: (error) => report("MCP", error) };
  await (http === undefined ? overStdio(config, shared) : overHttp(shared, { ...options, http }));
  return EXIT.ok;
}

const report = (subject: string, error: unknown) => printNote(printable(`${subject}: ${reasonOf(error)}`));

async function toolsetOf(tools: AnyTool[]): Promise<Toolset> {
  const { createToolset } = await import("../../runtime/toolset.js");
  return createToolset(tools, { onError: (error, { tool }) => report(tool, error) });
}

/** A client waits for the list as it starts, so the tools themselves load at the first call, or after a second. */
async function overStdio(config: string | undefined, shared: McpOptions) {
  // Standard output carries the protocol, so what a hook logs goes to standard error.
  globalThis.console = new Console(process.stderr);
  const [{ outlines, load }, { connectionOf, serveStdio }] = await Promise.all([
    outlineTools(config),
    import("../../adapters/mcp/stdio.js"),
  ]);

  let toolset: Promise<Toolset> | undefined;
  let connection: Promise<ToolCaller> | undefined;
  function connect() {
    if (connection) return connection;
    toolset = load().then(toolsetOf);
    connection = toolset.then((loaded) => connectionOf(loaded, shared.context));
    connection.catch(() => server.close());
    return connection;
  }
  const server = serveStdio(deferredCaller(outlines, connect), shared);
  const idle = setTimeout(connect, 1000);
  printNote(`Serving ${counted(outlines.length, "tool")} on standard input and output.`);
  await server.closed;
  clearTimeout(idle);
  // If the tools failed to load, this throws the reason.
  await (await toolset)?.close();
}

async function overHttp(shared: McpOptions, options: ServeOptions & { http: number }) {
  const toolset = await toolsetOf(await loadTools(options.config));
  const server = await listen(toolset, shared, options).catch((error) => {
    throw error instanceof DiagnosticError ? error : new DiagnosticError(`Cannot serve: ${error.message}`);
  });
  const leftOut = toolset.tools.filter(({ needsRun }) => needsRun).map(({ name }) => name);
  if (leftOut.length > 0) {
    const reason = "`requires`, `from` and `maxCalls` need a run, and stateless HTTP has none";
    printNote(`Not serving ${leftOut.join(", ")}: ${reason}. Over stdio, the connection is the run.`);
  }
  printNote(`Serving ${counted(toolset.tools.length - leftOut.length, "tool")} at ${server.url}`);
  await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  await server.close();
  await toolset.close();
}

async function listen(toolset: Toolset, shared: McpOptions, options: ServeOptions & { http: number }) {
  const { firstNonLoopback, serveHttp } = await import("../../adapters/mcp/http-server.js");
  const { sharedToken } = await import("../../adapters/mcp/shared-token.js");
  const { http: port, host, tokenEnv, allowHost: allowedHosts, allowOrigin: allowedOrigins } = options;
  const reach = { host, allowedHosts, allowedOrigins };

  const exposed = tokenEnv === undefined && firstNonLoopback(reach);
  if (exposed) {
    throw new DiagnosticError(`Serving ${exposed} needs authentication, since it reaches beyond this machine.`, {
      hint: "Add --token-env NAME to require the bearer token in that environment variable.",
    });
  }
  if (tokenEnv !== undefined && !process.env[tokenEnv]) {
    // The name is not repeated, in case the token itself was typed in its place.
    throw new DiagnosticError("The environment variable that --token-env names is not set.");
  }
  const authenticate = tokenEnv === undefined ? undefined : sharedToken(process.env[tokenEnv]);
  return serveHttp(toolset, { ...shared, ...reach, port, authenticate });
}
