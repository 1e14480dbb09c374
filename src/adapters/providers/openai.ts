// toolmint/openai: the Chat Completions and Responses APIs.
import type { InputJsonSchema } from "../../runtime/descriptor.js";
import type { AnyTool, ToolCaller } from "../../runtime/types.js";
import { modelContent, type ResponsesPart, responsesParts } from "../attachment.js";
import { type DefinitionOptions, defineForModel, type ModelDefinition } from "../definitions.js";
import type { DialectOptions } from "../dialects/index.js";
import { OPENAI } from "../file-limits.js";
import { type Provider, provider, stopOf } from "./respond.js";

export type { CallResult, RespondOptions } from "./respond.js";

// A call that `tool_choice` forces ends with "stop".
const FINISH_REASONS = { calls: ["tool_calls", "stop"], cutOff: ["length"] };
const STATUSES = { calls: ["completed"], cutOff: ["max_output_tokens"] };

interface FunctionDefinition {
  name: string;
  description: string;
  parameters: InputJsonSchema;
  strict: boolean;
}

type ChatTool = { type: "function"; function: FunctionDefinition };
type ChatCall = { id: string; function?: { name: string; arguments: string } };
type AssistantMessage = {
  role: "assistant";
  tool_calls?: readonly ChatCall[] | null | undefined;
  refusal?: string | null | undefined;
};
type ChatTurn = { message: AssistantMessage; finish_reason: string | null } | AssistantMessage;
type ChatMessage = { role: "tool"; tool_call_id: string; content: string };

type ResponsesTool = (FunctionDefinition & { type: "function"; defer_loading?: true }) | { type: "tool_search" };
type ResponsesCall = {
  type: "function_call";
  call_id: string;
  name: string;
  arguments: string;
  status?: string | null;
};
type ResponsesTurn = {
  output: readonly { type?: string | null }[];
  status?: string | undefined;
  incomplete_details?: { reason?: string | undefined } | null | undefined;
};
type ResponsesItem = { type: "function_call_output"; call_id: string; output: string | ResponsesPart[] };

// `strict` is always stated, because Responses tries strict mode where it is left out.
const definitionOf = ({ name, description, inputSchema, strict }: ModelDefinition): FunctionDefinition => ({
  name,
  description,
  parameters: inputSchema,
  strict,
});

const messageOf = (turn: ChatTurn) => ("message" in turn ? turn.message : turn);

/** `respond` takes the choice. Its message will do, but does not say why the turn ended. */
export function forOpenAIChat<T extends AnyTool>(
  caller: ToolCaller<T>,
  options: DialectOptions<"openai-strict"> = {},
): Provider<T, ChatTool[], ChatTurn, ChatMessage> {
  const defined = defineForModel(caller, options);
  return provider(defined, {
    tools: defined.definitions.map((tool): ChatTool => ({ type: "function", function: definitionOf(tool) })),
    limit: { tools: 128, provider: "Chat Completions" },
    stop(turn: ChatTurn) {
      if (messageOf(turn).refusal) return "other";
      return "message" in turn ? stopOf(turn.finish_reason, FINISH_REASONS) : "calls";
    },
    callsIn: (turn: ChatTurn) =>
      (messageOf(turn).tool_calls ?? []).flatMap(({ id, function: call }) =>
        call ? [{ id, name: call.name, args: call.arguments }] : [],
      ),
    messagesFor: (calls) =>
      calls.map(({ id, result }): ChatMessage => {
        // A tool message holds only text, and in a user message the API's file would speak as the user.
        return { role: "tool", tool_call_id: id, content: modelContent(result, { attachments: false }).text };
      }),
  });
}

/** `respond` takes the response. */
export function forOpenAIResponses<T extends AnyTool>(
  caller: ToolCaller<T>,
  options: DefinitionOptions<T, "openai-strict"> = {},
): Provider<T, ResponsesTool[], ResponsesTurn, ResponsesItem> {
  const defined = defineForModel(caller, options);
  const definitions = defined.definitions.map(
    (tool): ResponsesTool => ({
      type: "function",
      ...definitionOf(tool),
      ...(tool.deferred && { defer_loading: true }),
    }),
  );
  if (defined.definitions.some((tool) => tool.deferred)) definitions.push({ type: "tool_search" });
  return provider(defined, {
    tools: definitions,
    stop: (turn: ResponsesTurn) => stopOf(turn.incomplete_details?.reason ?? turn.status, STATUSES),
    callsIn: (turn: ResponsesTurn) =>
      turn.output
        .filter((item): item is ResponsesCall => item.type === "function_call")
        .map(({ call_id: id, name, arguments: args, status }) => ({
          id,
          name,
          args,
          unfinished: (status ?? "completed") !== "completed",
        })),
    messagesFor: (calls) =>
      calls.map(({ id, result }): ResponsesItem => {
        const { text, file } = modelContent(result, options, OPENAI);
        return { type: "function_call_output", call_id: id, output: file ? responsesParts(text, file) : text };
      }),
  });
}
