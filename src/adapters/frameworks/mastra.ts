// toolmint/mastra: tools for Mastra agents and workflows.
import { createTool, type Tool } from "@mastra/core/tools";
import { isObject } from "../../runtime/json.js";
import type { AnyTool, DataOf, ToolCaller, ToolResult } from "../../runtime/types.js";
import { deferredAtProviders, modelOutput, passThrough } from "./ai-sdk-shapes.js";
import { type FrameworkOptions, frameworkTools, type InputOf, type PendingApproval } from "./framework-tools.js";

export type { FrameworkOptions };

/** What a paused call carries in `suspendPayload`. */
export interface ApprovalRequest extends PendingApproval {
  /** The question's own id. Its answer is good once. */
  id: string;
}

interface Execution {
  requestContext?: { entries(): Iterable<[string, unknown]> };
  abortSignal?: AbortSignal;
  agent?: {
    toolCallId: string;
    suspend?(payload: ApprovalRequest): Promise<unknown>;
    suspendPayload?: unknown;
    resumeData?: unknown;
  };
}

export type MastraTools<T extends AnyTool> = {
  [Each in T as Each["name"]]: Tool<InputOf<Each>, ToolResult<DataOf<Each>>>;
};

export function toMastraTools<T extends AnyTool>(
  caller: ToolCaller<T>,
  options: FrameworkOptions<T> = {},
): MastraTools<T> {
  const entries = frameworkTools(caller, options).map((tool) => {
    // The tool suspends itself: with `requireApproval`, Mastra never tells `execute` that anyone approved.
    async function execute(args: unknown, { requestContext, abortSignal, agent }: Execution) {
      const context = Object.fromEntries(requestContext?.entries() ?? []);
      const pending = agent?.suspend && agent.resumeData == null && (await tool.pendingApproval(args, context));
      if (pending) {
        await agent.suspend?.({ ...pending, id: crypto.randomUUID() });
        return undefined;
      }
      return tool.call(args, { context, signal: abortSignal, callId: agent?.toolCallId, ...decisionIn(agent) });
    }
    const made = createTool({
      id: tool.name,
      description: tool.description,
      inputSchema: passThrough(tool.inputSchema),
      // A workflow step must have this one.
      outputSchema: passThrough({ type: "object" }),
      // This one tells Mastra to run a turn's calls one by one, so that each can be resumed.
      ...(tool.mayPause && { suspendSchema: passThrough({ type: "object" }) }),
      strict: tool.strict,
      ...deferredAtProviders(tool),
      execute,
      toModelOutput: (output: unknown) =>
        output === undefined ? undefined : modelOutput(output as ToolResult, options),
    });
    return [tool.name, made];
  });
  return Object.fromEntries(entries);
}

/**
 * Mastra lets a model put `resumeData` in its arguments. Only a call that really was suspended has a payload, and
 * one that came with `resumeData` of its own is never suspended.
 */
function decisionIn(agent: Execution["agent"]): { approved: boolean; approvalId: string } | undefined {
  if (!isObject(agent?.suspendPayload) || agent.suspendPayload.type !== "tool_approval") return undefined;
  const approved = isObject(agent.resumeData) && agent.resumeData.approved === true;
  return { approved, approvalId: String(agent.suspendPayload.id) };
}
