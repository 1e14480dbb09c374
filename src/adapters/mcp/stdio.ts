import { serveStdio as serve } from "@modelcontextprotocol/server/stdio";
import { OneTimeKeys } from "../../runtime/guards/one-time-keys.js";
import type { ToolCaller, Toolset } from "../../runtime/types.js";
import { ClientApprovals, checkApprover } from "./approval.js";
import { connectionCallers } from "./runs.js";
import { createServer } from "./server.js";
import { StdioTransport } from "./stdio-transport.js";
import type { StdioOptions, StdioServer } from "./types.js";

/** Serves one client on standard input and output. Given a toolset, the connection is a run, and a call may name another. */
export function serveStdio(tools: ToolCaller | Toolset, options: StdioOptions = {}): StdioServer {
  checkApprover(options);
  const callerFor = "startRun" in tools ? connectionCallers(tools, options.context) : () => tools;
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
