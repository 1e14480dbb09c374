// toolmint/openai-agents: function tools for the OpenAI Agents SDK, which reads plain objects.

import { isObject, isUnsafe } from "../../runtime/json.js";
import type { AnyTool, DataOf, ToolCaller, ToolResult } from "../../runtime/types.js";
import { type Attachment, dataUrl, modelContent, PDF_NAME, withBase64 } from "../attachment.js";
import { type FrameworkOptions, type FrameworkTool, frameworkTools, type PendingApproval } from "./framework-tools.js";

export type { FrameworkOptions, PendingApproval };

interface RunContext {
  context: unknown;
  isToolApproved(approval: { toolName: string; callId: string }): boolean | undefined;
}

interface CallDetails {
  toolCall?: { callId: string; namespace?: string | undefined } | undefined;
  signal?: AbortSignal | undefined;
}

type OutputPart =
  | { type: "text"; text: string }
  | { type: "image"; image: string }
  | { type: "file"; file: { data: string; mediaType: string; filename: string } };

export interface AgentsTool<Name extends string = string, Data = unknown> {
  type: "function";
  name: Name;
  description: string;
  parameters: {
    type: "object";
    properties: Record<string, Record<string, unknown>>;
    required: string[];
    additionalProperties: false;
  };
  strict: boolean;
  deferLoading: boolean;
  isEnabled(): Promise<boolean>;
  needsApproval(runContext: RunContext, input: unknown, callId?: string): Promise<boolean>;
  /** What to show for an interruption, given its `arguments`. */
  pendingApproval(input: unknown, context?: unknown): Promise<PendingApproval | undefined>;
  invoke(runContext: RunContext, input: string, details?: CallDetails): Promise<string | OutputPart[]>;
  /** Puts the whole result on the run's output item, as `customData.result`. */
  customDataExtractor(call: {
    runContext: RunContext;
    toolCall: { callId: string };
  }): { result: ToolResult<Data> } | undefined;
}

export type AgentsTools<T extends AnyTool> = (T extends AnyTool ? AgentsTool<T["name"], DataOf<T>> : never)[];

export function toAgentsTools<T extends AnyTool>(
  caller: ToolCaller<T>,
  options: FrameworkOptions<T> = {},
): AgentsTools<T> {
  return frameworkTools(caller, options).map((tool): AgentsTool => {
    // Results wait here between `invoke` and the extractor. Call ids are unique only within a run.
    const finished = new WeakMap<RunContext, Map<string, ToolResult>>();
    return {
      type: "function",
      name: tool.name,
      description: tool.description,
      parameters: { required: [], ...tool.inputSchema } as unknown as AgentsTool["parameters"],
      strict: tool.strict,
      deferLoading: tool.deferred,
      isEnabled: async () => true,
      async needsApproval(runContext, input, callId) {
        // The SDK has parsed these arguments. Only `invoke` gets the digits of a long integer, so such a call pauses.
        const pauses =
          tool.mayPause &&
          (hasRoundedInteger(input) || (await tool.pendingApproval(input, runContext.context)) !== undefined);
        // A question has no id but its call's, which some models use again.
        if (pauses && callId !== undefined && !runContext.isToolApproved({ toolName: approvalKey(tool), callId }))
          await tool.renew(input, { callId, approvalId: callId });
        return pauses;
      },
      pendingApproval: tool.pendingApproval,
      async invoke(runContext, input, { toolCall, signal } = {}) {
        const [callId, context] = [toolCall?.callId, runContext.context];
        const toolName = approvalKey(tool, toolCall?.namespace);
        const approved = callId === undefined ? undefined : runContext.isToolApproved({ toolName, callId });
        const result = await tool.call(input, { context, signal, callId, approved, approvalId: callId });
        if (callId !== undefined) finished.set(runContext, (finished.get(runContext) ?? new Map()).set(callId, result));
        const { text, file } = modelContent(result, options);
        return file ? [{ type: "text", text }, filePart(file)] : text;
      },
      customDataExtractor({ runContext, toolCall }) {
        const result = finished.get(runContext)?.get(toolCall.callId);
        finished.get(runContext)?.delete(toolCall.callId);
        // The SDK refuses anything but JSON here, such as a key that holds undefined.
        return result && { result: JSON.parse(JSON.stringify(withBase64(result))) };
      },
    };
  }) as AgentsTools<T>;
}

function hasRoundedInteger(value: unknown): boolean {
  return isObject(value) || Array.isArray(value) ? Object.values(value).some(hasRoundedInteger) : isUnsafe(value);
}

function filePart(file: Attachment): OutputPart {
  return file.kind === "image"
    ? { type: "image", image: dataUrl(file) }
    : { type: "file", file: { data: file.base64, mediaType: file.mediaType, filename: PDF_NAME } };
}

/** The name under which the SDK files a decision. It differs for a deferred tool, and for one in a namespace. */
function approvalKey({ name, deferred }: FrameworkTool, namespace = name): string {
  if (namespace !== name) return JSON.stringify(["namespaced", namespace, name]);
  return deferred ? JSON.stringify(["deferred_top_level", name]) : name;
}
