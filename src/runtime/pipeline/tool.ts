// The public face of a tool.

import type { ToolDescriptor } from "../descriptor.js";
import { canAsk } from "../guards/approval.js";
import { createTransport } from "../http/create-transport.js";
import type { AnyTool, CallOptions } from "../types.js";
import { callTool } from "./call-tool.js";
import { CORE } from "./core.js";
import { coreNeedsRun, createScope, type Scope, type ToolCore, withSteps } from "./scope.js";

/** By the signal and context given to a hand-written tool. A call that passes either on is made in that scope. */
export const innerScopes = new WeakMap<object, Scope>();

/** The APIs of all the tools that have been loaded, any of which a hand-written tool may call. */
export const loadedApis = new Set<string>();

let standalone: Scope | undefined;

function scopeOf(options: CallOptions | undefined): Scope {
  const inner = innerScopes.get(options?.signal as object) ?? innerScopes.get(options?.context as object);
  if (inner) return inner;
  standalone ??= createScope(createTransport(), new Map(), {});
  return standalone;
}

export function toolOf(core: ToolCore): AnyTool {
  const { name, description, effect, internal, inputSchema } = core.descriptor;
  loadedApis.add(core.descriptor.api);
  const tool = {
    name,
    apis: [...new Set(withSteps([core]).map(({ descriptor }) => descriptor.api))].filter(Boolean),
    internal: Boolean(internal),
    description,
    effect,
    approval: approvalOf(core.descriptor),
    needsRun: coreNeedsRun(core),
    inputSchema,
    call: (args: unknown, options?: CallOptions) => callTool(scopeOf(options), name, core, args, options),
    [CORE]: core,
  } as const;
  return tool;
}

function approvalOf(descriptor: ToolDescriptor): AnyTool["approval"] {
  if (descriptor.approval === true) return "always";
  return canAsk(descriptor) ? "conditional" : "never";
}
