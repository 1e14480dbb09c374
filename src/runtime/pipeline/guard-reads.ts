// The reads of a `target` and of a `validate` hook, as steps of the call that they guard.

import type { Call } from "../call.js";
import type { ToolDescriptor } from "../descriptor.js";
import type { GuardReads } from "../guards/target.js";
import { recipeOf } from "../text/hand-written.js";
import type { AnyTool } from "../types.js";
import { callTool } from "./call-tool.js";
import { coreOf } from "./core.js";
import type { CallScope, ToolCore } from "./scope.js";
import { Steps } from "./steps.js";

/** The part of a tool's core that comes from the tools that its guards read. */
export function readingCore({ reads: tools }: ToolDescriptor): Pick<ToolCore, "steps" | "openReads"> {
  if (!tools) return {};
  const cores = new Map(Object.entries(tools).map(([name, tool]) => [name, coreOf(tool as AnyTool)]));
  return { steps: [...cores.values()], openReads: (call, scope) => openReads(cores, call, scope) };
}

function openReads(cores: Map<string, ToolCore>, call: Call, scope: CallScope): GuardReads {
  const context = { ...call.context };
  const steps = new Steps(call, { ...scope, forGuard: true }, context, [...cores.values()]);
  const read = (name: string, core: ToolCore) => (args?: unknown) => {
    const step = steps.place(core, { context });
    return callTool(step.scope, name, step.core, args, step.options);
  };
  return {
    tools: Object.fromEntries([...cores].map(([name, core]) => [name, read(name, core)])),
    isOpen(name) {
      const { internal, text } = (cores.get(name) as ToolCore).descriptor;
      return !internal && text === undefined && (scope.grant?.allows(name) ?? true);
    },
    isPartial(result) {
      if (!result.ok || !result.truncated) return false;
      // Its text alone may have been cut. Only the recipe tells.
      const recipe = recipeOf(result, steps.recipes);
      return !recipe || recipe.answer.more !== undefined;
    },
    end: () => void steps.end(),
  };
}
