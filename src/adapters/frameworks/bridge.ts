// What the framework adapters share: options, the call into the runtime, and shapes that several frameworks read.

import { isObject } from "../../runtime/json.js";
import type { AnyTool, Context, ToolCaller, ToolResult } from "../../runtime/types.js";
import { type OfferedTool, type OfferOptions, offer } from "../offer.js";

export interface FrameworkOptions<T extends AnyTool = AnyTool> extends OfferOptions<T> {
  /** Who approves a call: the user, through the framework's pause (the default), or the toolset's `approve`. */
  approval?: "framework" | "toolset" | undefined;
}

interface FrameworkCall {
  context: unknown;
  signal: AbortSignal | undefined;
  callId: string | undefined;
  /** The decision that the framework recorded for this very call. Without one, the toolset's approver is asked. */
  approved: boolean | undefined;
}

export interface BridgedTool extends OfferedTool {
  readOnly: boolean;
  /** Whether the framework should ever pause for this tool. */
  mayPause: boolean;
  pausesFor(args: unknown): boolean;
  /** The arguments to show to whoever approves them. */
  restore(args: unknown): unknown;
  call(args: unknown, call: FrameworkCall): Promise<ToolResult>;
}

export function bridge<T extends AnyTool>(source: ToolCaller<T>, options: FrameworkOptions<T>): BridgedTool[] {
  const { caller, offered } = offer(source, options);
  const pauses = options.approval !== "toolset";
  const toolsByName = new Map(caller.tools.map((tool) => [tool.name, tool]));
  return offered.map((tool) => ({
    ...tool,
    readOnly: toolsByName.get(tool.name)?.effect === "read",
    mayPause: pauses && toolsByName.get(tool.name)?.approval !== "never",
    pausesFor: (args) => pauses && caller.needsApproval(tool.name, args),
    restore: (args) => caller.restore(tool.name, args),
    call: (args, { context, signal, callId, approved }) =>
      caller.call(tool.name, args, {
        ...(isObject(context) && { context: context as Context }),
        signal,
        callId,
        approve: pauses && approved !== undefined ? () => approved : undefined,
      }),
  }));
}

/** A Standard Schema that shows the real schema and accepts anything, so that the model gets the runtime's feedback. */
export interface PassThroughSchema<Args = unknown> {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (value: unknown) => { value: Args };
    readonly jsonSchema: Record<"input" | "output", () => Record<string, unknown>>;
    readonly types?: { input: Args; output: Args };
  };
}

export function passThrough(schema: Record<string, unknown>): PassThroughSchema {
  const copy = () => structuredClone(schema);
  const jsonSchema = { input: copy, output: copy };
  return { "~standard": { version: 1, vendor: "toolmint", validate: (value) => ({ value }), jsonSchema } };
}

/** A result in the words of the AI SDK's models, which Mastra uses too. */
export type ModelOutput = { type: "text" | "error-text"; value: string };

export const modelOutput = ({ ok, text }: ToolResult): ModelOutput => ({
  type: ok ? "text" : "error-text",
  value: text,
});

export function deferredAtProviders({ deferred }: OfferedTool) {
  return deferred ? { providerOptions: { anthropic: { deferLoading: true }, openai: { deferLoading: true } } } : {};
}
