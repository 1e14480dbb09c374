// What the framework adapters share: options, the call into the runtime, and shapes that several frameworks read.

import { isObject } from "../../runtime/json.js";
import type {
  AnyTool,
  ApprovalRequest,
  Approver,
  ArgsOf,
  Context,
  ToolCaller,
  ToolResult,
} from "../../runtime/types.js";
import { type AttachmentOptions, modelContent, PDF_NAME } from "../attachment.js";
import { type DefinitionOptions, defineForModel, isPlainRead, type ModelDefinition } from "../definitions.js";

export interface FrameworkOptions<T extends AnyTool = AnyTool> extends DefinitionOptions<T> {
  /** Who approves a call: the user, through the framework's pause (the default), or the toolset's `approve`. */
  approval?: "framework" | "toolset" | undefined;
}

/** A tool of unknown type takes `never`, which no framework accepts as arguments. */
export type InputOf<T extends AnyTool> = [ArgsOf<T>] extends [never] ? unknown : ArgsOf<T>;

/** What the person who approves a call is shown. It is plain JSON, for a framework to store. */
export interface PendingApproval extends Pick<ApprovalRequest, "prompt" | "message" | "unvouched"> {
  type: "tool_approval";
  name: string;
  /** Validated: exactly what is sent. */
  args: unknown;
}

interface FrameworkCall {
  context: unknown;
  signal: AbortSignal | undefined;
  callId: string | undefined;
  /** The decision that the framework recorded for this very call. Without one, the toolset's approver is asked. */
  approved: boolean | undefined;
}

export interface FrameworkTool extends ModelDefinition {
  /** Whether a second call would change nothing, at the API or in the run's counts. */
  repeatable: boolean;
  /** Whether the framework should ever pause for this tool. */
  mayPause: boolean;
  /** Nothing, unless the framework should pause for this call. */
  pendingApproval(args: unknown, context?: unknown): Promise<PendingApproval | undefined>;
  call(args: unknown, call: FrameworkCall): Promise<ToolResult>;
}

export function frameworkTools<T extends AnyTool>(
  source: ToolCaller<T>,
  options: FrameworkOptions<T>,
): FrameworkTool[] {
  const { caller, definitions } = defineForModel(source, options);
  const pauses = options.approval !== "toolset";
  const toolsByName = new Map(caller.tools.map((tool) => [tool.name, tool]));
  return definitions.map((tool) => {
    const original = toolsByName.get(tool.name) as AnyTool;
    const mayPause = pauses && original.approval !== "never";
    return {
      ...tool,
      repeatable: isPlainRead(original),
      mayPause,
      async pendingApproval(args, context) {
        const request = mayPause && (await caller.pendingApproval(tool.name, args, contextOption(context)));
        if (!request) return undefined;
        const { tool: name, input, prompt, message, unvouched } = request;
        return { type: "tool_approval", name, args: input, prompt, message, unvouched };
      },
      call: (args, { context, signal, callId, approved }) =>
        caller.call(tool.name, args, {
          ...contextOption(context),
          signal,
          callId,
          approve: pauses && approved ? approveAsShown : undefined,
          declined: pauses && approved === false,
        }),
    };
  });
}

const contextOption = (context: unknown) => (isObject(context) ? { context: context as Context } : {});

/** The person saw the outermost call, and none of its steps. Those are left to the toolset's approver. */
const approveAsShown: Approver = ({ partOf }) => (partOf === undefined ? true : "toolset");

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
export type ModelOutput =
  | { type: "text" | "error-text"; value: string }
  | { type: "content"; value: ({ type: "text"; text: string } | FilePart)[] };
type FilePart = { type: "image-data" | "file-data"; data: string; mediaType: string; filename?: string };

export function modelOutput(result: ToolResult, options: AttachmentOptions): ModelOutput {
  const { text, file } = modelContent(result, options);
  if (!file) return { type: result.ok ? "text" : "error-text", value: text };
  const { kind, base64: data, mediaType } = file;
  const part: FilePart =
    kind === "image"
      ? { type: "image-data", data, mediaType }
      : { type: "file-data", data, mediaType, filename: PDF_NAME };
  return { type: "content", value: [{ type: "text", text }, part] };
}

export function deferredAtProviders({ deferred }: ModelDefinition) {
  return deferred ? { providerOptions: { anthropic: { deferLoading: true }, openai: { deferLoading: true } } } : {};
}
