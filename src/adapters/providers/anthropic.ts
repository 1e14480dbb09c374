// toolmint/anthropic: the Messages API.
import type { InputJsonSchema } from "../../runtime/descriptor.js";
import type { AnyTool, ToolCaller } from "../../runtime/types.js";
import { type Attachment, type ImageType, modelContent } from "../attachment.js";
import { type DefinitionOptions, defineForModel } from "../definitions.js";
import { ANTHROPIC } from "../file-limits.js";
import { type Provider, provider, stopOf } from "./respond.js";

export type { CallResult, RespondOptions } from "./respond.js";

const TOOL_SEARCH = { type: "tool_search_tool_bm25_20251119", name: "tool_search_tool_bm25" } as const;
const STOP_REASONS = { calls: ["tool_use"], cutOff: ["max_tokens", "model_context_window_exceeded"] };

type Definition =
  | { name: string; description: string; input_schema: InputJsonSchema; strict?: true; defer_loading?: true }
  | typeof TOOL_SEARCH;
type ToolUse = { type: "tool_use"; id: string; name: string; input: unknown };
type Turn = { content: readonly { type: string }[]; stop_reason?: string | null };
type Source<MediaType> = { type: "base64"; media_type: MediaType; data: string };
type Block =
  | { type: "text"; text: string }
  | { type: "image"; source: Source<ImageType> }
  | { type: "document"; source: Source<"application/pdf"> };
type ResultBlock = { type: "tool_result"; tool_use_id: string; content: string | Block[]; is_error?: true };
type Message = { role: "user"; content: ResultBlock[] };

/** `respond` takes the assistant's message. */
export function forAnthropic<T extends AnyTool>(
  caller: ToolCaller<T>,
  options: DefinitionOptions<T, "anthropic-strict"> = {},
): Provider<T, Definition[], Turn, Message> {
  const defined = defineForModel(caller, options);
  const definitions = defined.definitions.map(
    ({ name, description, inputSchema, strict, deferred }): Definition => ({
      name,
      description,
      input_schema: inputSchema,
      ...(strict && { strict }),
      ...(deferred && { defer_loading: true }),
    }),
  );
  if (defined.definitions.some((tool) => tool.deferred)) definitions.push({ ...TOOL_SEARCH });
  return provider(defined, {
    tools: definitions,
    stop: (turn: Turn) => stopOf(turn.stop_reason, STOP_REASONS),
    callsIn: ({ content }: Turn) =>
      content
        .filter((block): block is ToolUse => block.type === "tool_use")
        .map(({ id, name, input }) => ({ id, name, args: input })),
    messagesFor: (calls): Message[] => [
      {
        role: "user",
        content: calls.map(({ id, result }): ResultBlock => {
          const { text, file } = modelContent(result, options, ANTHROPIC);
          return {
            type: "tool_result",
            tool_use_id: id,
            content: file ? [{ type: "text", text }, fileBlock(file)] : text,
            ...(!result.ok && { is_error: true }),
          };
        }),
      },
    ],
  });
}

function fileBlock({ kind, mediaType, base64: data }: Attachment): Block {
  return kind === "image"
    ? { type: "image", source: { type: "base64", media_type: mediaType, data } }
    : { type: "document", source: { type: "base64", media_type: mediaType, data } };
}
