// The public face of a tool.

import { createTransport } from "../http/create-transport.js";
import type { AnyTool, CallOptions } from "../types.js";
import { callTool } from "./call-tool.js";
import { coreNeedsRun, createScope, type Scope, type ToolCore, withSteps } from "./scope.js";

/** Registered, so that tools still work where a bundler has made two copies of the runtime. */
const CORE = Symbol.for("toolmint.core");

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
  const { name, description, effect, approval, unvouched, internal, inputSchema } = core.descriptor;
  loadedApis.add(core.descriptor.api);
  const tool = {
    name,
    apis: [...new Set(withSteps([core]).map(({ descriptor }) => descriptor.api))].filter(Boolean),
    internal: Boolean(internal),
    description,
    effect,
    approval: approval === true ? "always" : approval || unvouched ? "conditional" : "never",
    needsRun: coreNeedsRun(core),
    inputSchema,
    call: (args: unknown, options?: CallOptions) => callTool(scopeOf(options), name, core, args, options),
    [CORE]: core,
  } as const;
  return tool;
}

export function coreOf(tool: AnyTool): ToolCore {
  const core = (tool as { [CORE]?: ToolCore } | undefined)?.[CORE];
  if (!core) throw new TypeError("Expected a generated tool, or one made by defineTool.");
  return core;
}
