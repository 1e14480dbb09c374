import { serveStdio as serve } from "@modelcontextprotocol/server/stdio";
import { OneTimeKeys } from "../../runtime/guards/one-time-keys.js";
import type { ToolCaller, Toolset } from "../../runtime/types.js";
import { ClientApprovals, checkApprover } from "./approval.js";
import { type CallerFor, connectionCallers, type ListedTool } from "./runs.js";
import { createServer } from "./server.js";
import { StdioTransport } from "./stdio-transport.js";
import type { StdioOptions, StdioServer } from "./types.js";

export { connectionCallers };

/** Serves one client on standard input and output. Given a toolset, the connection is a run, and a call may name another. */
export function serveStdio(tools: ToolCaller | Toolset, options: StdioOptions = {}): StdioServer {
  return serveCallers("startRun" in tools ? connectionCallers(tools, options.context) : () => tools, options);
}

export function serveCallers(callerFor: CallerFor, options: StdioOptions): StdioServer {
  checkApprover(options);
  const { stdin = process.stdin, stdout = process.stdout, onError: onerror } = options;
  const transport = new StdioTransport(stdin, stdout);
  const approvals = new ClientApprovals(new OneTimeKeys(), options);
  serve(({ era }) => createServer({ era, callerFor, approvals }, options), { transport, onerror });
  const closed = transport.closed.then(() => approvals.close());
  return {
    closed,
    close() {
      transport.stopReading();
      return closed;
    },
  };
}

/** Lists tools from their outlines, and waits for the real ones only to call them. */
export function lazyCallers(outlines: readonly ListedTool[], load: () => Promise<CallerFor>): CallerFor {
  let loaded: CallerFor | undefined;
  const waiting: CallerFor = (run) => ({
    tools: outlines,
    async call(name, args, options) {
      loaded = await load();
      return loaded(run).call(name, args, options);
    },
  });
  return (run) => (loaded ?? waiting)(run);
}
