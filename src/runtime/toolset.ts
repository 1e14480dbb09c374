// Toolsets and runs, as hosts see them.

import { needsApproval, needsRun } from "./guards/guards.js";
import { RunState } from "./guards/run.js";
import type { Transport } from "./http/transport.js";
import { UndiciTransport } from "./http/undici.js";
import { callTool } from "./pipeline/call-tool.js";
import { createScope, isAllowed, type Scope, type ToolCore } from "./pipeline/scope.js";
import { coreOf } from "./pipeline/tool.js";
import type { AnyTool, CallOptions, Run, RunOptions, ToolCaller, Toolset, ToolsetOptions } from "./types.js";

export function createToolset<T extends AnyTool>(tools: readonly T[], options: ToolsetOptions = {}): Toolset<T> {
  return toolsetOver(new UndiciTransport(), tools, options);
}

export function toolsetOver<T extends AnyTool>(
  transport: Transport,
  tools: readonly T[],
  options: ToolsetOptions,
): Toolset<T> {
  const cores = new Map<string, ToolCore>();
  for (const tool of tools) {
    const core = coreOf(tool);
    if (cores.has(tool.name)) throw new Error(`Two tools are named ${tool.name}. Rename one of them.`);
    cores.set(tool.name, core);
  }
  if (![undefined, "return", "warn", "throw"].includes(options.onFailure)) {
    throw new TypeError('onFailure must be "return", "warn" or "throw".');
  }
  const scope = createScope(transport, cores, options);
  const all = Object.freeze([...tools]);
  return {
    ...toolCaller(scope, all),
    startRun: (runOptions: RunOptions<T> = {}) => startRun(scope, all, runOptions),
    close: () => scope.http.close(),
  };
}

function startRun<T extends AnyTool>(scope: Scope, tools: readonly T[], options: RunOptions<T>): Run<T> {
  const run = new RunState(
    [...scope.tools.values()].map(({ descriptor }) => descriptor),
    options,
  );
  const handle: Run<T> = {
    ...toolCaller({ ...scope, run }, options.allow ? tools.filter(({ name }) => run.allows(name)) : tools),
    get calls() {
      return [...run.calls];
    },
    checkUsed: (names, mode = "all") => run.checkUsed(names, mode),
  };
  run.handle = handle;
  return handle;
}

/** What a toolset and a run have in common. */
function toolCaller<T extends AnyTool>(scope: Scope, tools: readonly T[]): ToolCaller<T> {
  const call = (name: unknown, args: unknown, options?: CallOptions) => {
    const text = typeof name === "string" ? name : "";
    return callTool(scope, text, scope.tools.get(text), args, options);
  };
  return {
    tools,
    definitions: () => tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    call: call as ToolCaller<T>["call"],
    needsApproval(name, args) {
      const core = scope.tools.get(name);
      if (!core?.descriptor.approval || !isAllowed(scope, name) || (!scope.run && needsRun(core.descriptor)))
        return false;
      try {
        const { input } = core.validate(args);
        scope.run?.checkHistory(core.descriptor, input);
        return needsApproval(core.descriptor, input);
      } catch {
        return false;
      }
    },
  };
}
