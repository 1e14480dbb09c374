// toolmint/ai-sdk: tools for the Vercel AI SDK 6 and 7. Both read plain objects, so neither is imported.

import type { AnyTool, DataOf, Run, ToolCaller, ToolResult } from "../../runtime/types.js";
import {
  deferredAtProviders,
  type ModelOutput,
  modelOutput,
  type PassThroughSchema,
  passThrough,
} from "./ai-sdk-shapes.js";
import { type FrameworkOptions, frameworkTools, type InputOf, type PendingApproval } from "./framework-tools.js";

export type { FrameworkOptions, PendingApproval };

export interface AiSdkOptions<T extends AnyTool = AnyTool> extends FrameworkOptions<T> {
  /** Adds the text of `user` messages to the run, to vouch for values under `$user`. Only if the user wrote it all. */
  userText?: boolean | undefined;
}

interface Execution<Ctx> {
  toolCallId: string;
  messages: HistoryMessage[];
  abortSignal?: AbortSignal | undefined;
  /** Version 7. */
  context?: Ctx;
  /** Version 6. */
  experimental_context?: unknown;
}

export interface AiSdkTool<Args = unknown, Data = unknown, Ctx = unknown> {
  description: string;
  inputSchema: PassThroughSchema<Args>;
  /** Never set: it tells version 7 the type of this tool's entry in `toolsContext`. */
  contextSchema?: PassThroughSchema<Ctx>;
  strict: boolean;
  needsApproval?: (input: Args, execution: Execution<Ctx>) => Promise<boolean>;
  /** What to show for a `tool-approval-request`, since that has no room for it. */
  pendingApproval: (input: unknown, context?: unknown) => Promise<PendingApproval | undefined>;
  execute: (input: Args, execution: Execution<Ctx>) => Promise<ToolResult<Data>>;
  toModelOutput: (call: { output: ToolResult<Data> }) => ModelOutput;
}

/** Optional, because a run may hold the context already. */
type ContextOf<T extends AnyTool> =
  NonNullable<Parameters<T["call"]>[1]> extends { context?: infer Ctx } ? Ctx | undefined : undefined;

export type AiSdkTools<T extends AnyTool> = {
  [Each in T as Each["name"]]: AiSdkTool<InputOf<Each>, DataOf<Each>, ContextOf<Each>>;
};

export function toAiSdkTools<T extends AnyTool>(caller: ToolCaller<T>, options: AiSdkOptions<T> = {}): AiSdkTools<T> {
  function addUserText({ messages = [] }: Execution<unknown>) {
    if (options.userText !== true) return;
    for (const text of userTextIn(messages)) (caller as Partial<Run>).addUserText?.(text);
  }
  let isVersion7 = false;

  const entries = frameworkTools(caller, options).map((tool): [string, AiSdkTool] => {
    // The SDK closes the free-form objects of a Standard Schema, and leaves one with its own mark alone.
    const marked = { [Symbol.for("vercel.ai.schema")]: true, jsonSchema: tool.inputSchema, validate: undefined };
    const decision = (input: unknown, { messages, toolCallId }: Execution<unknown>) =>
      decisionIn(messages, { toolCallId, toolName: tool.name, input });

    async function needsApproval(input: unknown, execution: Execution<unknown>) {
      addUserText(execution);
      // The SDK asks again as it resumes, and on a no tells the model that the tool needs no approval. So a call that
      // has its answer goes on to the runtime, which makes it or gives the true reason.
      if (decision(input, execution) !== undefined) return true;
      return (await tool.pendingApproval(input, contextOf(execution))) !== undefined;
    }

    function execute(input: unknown, execution: Execution<unknown>) {
      addUserText(execution);
      isVersion7 = "context" in execution;
      const { toolCallId: callId, abortSignal: signal } = execution;
      return tool.call(input, { context: contextOf(execution), signal, callId, ...decision(input, execution) });
    }

    return [
      tool.name,
      {
        description: tool.description,
        inputSchema: { ...passThrough(tool.inputSchema), ...marked },
        strict: tool.strict,
        ...deferredAtProviders(tool),
        ...(tool.mayPause && { needsApproval }),
        pendingApproval: tool.pendingApproval,
        execute,
        toModelOutput: ({ output }) =>
          isVersion7 ? withFileParts(modelOutput(output, options)) : modelOutput(output, options),
      },
    ];
  });
  return Object.fromEntries(entries) as unknown as AiSdkTools<T>;
}

const contextOf = (execution: Execution<unknown>) => execution.context ?? execution.experimental_context;

/** Version 7 still reads the file parts of version 6, but logs a warning for each. */
function withFileParts(output: ModelOutput): ModelOutput {
  if (output.type !== "content") return output;
  const value = output.value.map((part) =>
    part.type === "text" ? part : { ...part, type: "file", data: { type: "data", data: part.data } },
  );
  return { ...output, value } as ModelOutput;
}

interface HistoryMessage {
  role: string;
  content: unknown;
}

interface MessagePart {
  type: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  approvalId?: string;
  approved?: boolean;
}

function userTextIn(messages: HistoryMessage[]): string[] {
  return messages
    .filter(({ role }) => role === "user")
    .flatMap((message) =>
      typeof message.content === "string"
        ? message.content
        : partsOf(message).flatMap(({ type, text }) => (type === "text" && text) || []),
    );
}

const partsOf = (message?: HistoryMessage): MessagePart[] => (Array.isArray(message?.content) ? message.content : []);

/**
 * The answer that resumed this call. Reaching `execute` proves nothing, since `toolApproval` can switch the pause
 * off. Models reuse call ids, so the answer must be the newest message, unspent, and about the same arguments.
 */
function decisionIn(messages: HistoryMessage[] = [], call: Omit<MessagePart, "type">) {
  const last = messages.at(-1);
  if (last?.role !== "tool") return undefined;
  const history = messages.flatMap(partsOf).filter((part) => part.toolCallId === call.toolCallId);
  const [asked, ...since] = history.slice(history.findLastIndex((part) => part.type === "tool-call"));
  if (asked?.toolName !== call.toolName || JSON.stringify(asked?.input) !== JSON.stringify(call.input))
    return undefined;
  if (since.some((part) => part.type === "tool-result")) return undefined;
  const requests = since.filter((part) => part.type === "tool-approval-request").map((part) => part.approvalId);
  const answer = partsOf(last).find(
    (part) => part.type === "tool-approval-response" && requests.includes(part.approvalId),
  );
  return answer && { approved: answer.approved === true, approvalId: answer.approvalId };
}
