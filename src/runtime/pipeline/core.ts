// The way from a tool to its inside. It imports no code, so that a server can list tools without loading the runtime.
import type { AnyTool } from "../types.js";
import type { ToolCore } from "./scope.js";

/** Registered, so that tools still work where a bundler has made two copies of the runtime. */
export const CORE = Symbol.for("toolmint.core");
type WithCore = { [CORE]?: ToolCore } | undefined;

/** Whether it is known to make no other tool's call, as a step or a fallback. */
export function isSelfContained(tool: object | undefined): boolean {
  const descriptor = (tool as WithCore)?.[CORE]?.descriptor;
  return descriptor !== undefined && makesNoCall(descriptor);
}

export const makesNoCall = (tool: ToolCore["descriptor"]) => "request" in tool && !tool.fallback && !tool.reads;

export function coreOf(tool: AnyTool): ToolCore {
  const core = (tool as WithCore)?.[CORE];
  if (!core) throw new TypeError("Expected a generated tool, or one made by defineTool.");
  return core;
}
