// The public face of a tool.

import type { ToolDescriptor } from "../descriptor.js";
import { canAsk } from "../guards/table.js";
import { createTransport } from "../http/create-transport.js";
import type { AnyTool, CallOptions, ToolResult } from "../types.js";
import { callTool } from "./call-tool.js";
import { CORE } from "./core.js";
import { coreNeedsRun, createScope, type Scope, type ToolCore, withSteps } from "./scope.js";
import { Steps } from "./steps.js";

/** The APIs of all the tools that have been loaded, any of which a hand-written tool may call. */
const apisSeen = new Set<string>();
export const loadedApis: ReadonlySet<string> = apisSeen;

let standalone: Scope | undefined;

/** A call of the tool itself is a step, or else belongs to no toolset. */
function callDirectly(tool: ToolCore, args: unknown, given: CallOptions | undefined): Promise<ToolResult> {
  const { name } = tool.descriptor;
  const step = Steps.of(given)?.place(tool, given ?? {});
  if (step) return callTool(step.scope, name, step.core, args, step.options);
  standalone ??= createScope(createTransport(), new Map(), {});
  return callTool(standalone, name, tool, args, given);
}

export function toolOf(core: ToolCore): AnyTool {
  const { name, description, effect, internal, inputSchema } = core.descriptor;
  apisSeen.add(core.descriptor.api);
  const tool = {
    name,
    apis: [...new Set(withSteps([core]).map(({ descriptor }) => descriptor.api))].filter(Boolean),
    internal: Boolean(internal),
    description,
    effect,
    approval: approvalOf(core.descriptor),
    needsRun: coreNeedsRun(core),
    inputSchema,
    call: (args: unknown, options?: CallOptions) => callDirectly(core, args, options),
    [CORE]: core,
  } as const;
  return tool;
}

function approvalOf(descriptor: ToolDescriptor): AnyTool["approval"] {
  if (descriptor.approval === true) return "always";
  return canAsk(descriptor) ? "conditional" : "never";
}
