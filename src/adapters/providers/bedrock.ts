// toolmint/bedrock: the Converse API.

import type { Json } from "../../runtime/descriptor.js";
import type { AnyTool, ToolCaller } from "../../runtime/types.js";
import { type Attachment, type AttachmentOptions, modelContent } from "../attachment.js";
import { defineForModel } from "../definitions.js";
import type { DialectOptions } from "../dialects/index.js";
import { BEDROCK } from "../file-limits.js";
import { type Provider, provider, stopOf } from "./respond.js";

export type { CallResult, RespondOptions } from "./respond.js";

export interface BedrockOptions extends DialectOptions<"anthropic-strict" | "openai-strict">, AttachmentOptions {
  /** Flags failures with `status: "error"`. Only Claude and Nova models accept that, so it is off by default. */
  errorStatus?: boolean | undefined;
}

const STOP_REASONS = { calls: ["tool_use"], cutOff: ["max_tokens", "model_context_window_exceeded"] };

type Definition = { toolSpec: { name: string; description: string; inputSchema: { json: Json }; strict?: true } };
type ToolUse = { toolUseId: string | undefined; name: string | undefined; input: unknown; type?: string | undefined };
type Turn = {
  output: { message?: { content: readonly { toolUse?: ToolUse | undefined }[] | undefined } | undefined } | undefined;
  stopReason?: string | undefined;
};
type ImageFormat = "png" | "jpeg" | "gif" | "webp";
type Block =
  | { text: string }
  | { image: { format: ImageFormat; source: { bytes: Uint8Array } } }
  | { document: { format: "pdf"; name: string; source: { bytes: Uint8Array } } };
type ResultBlock = { toolUseId: string | undefined; content: Block[]; status?: "error" };
type Message = { role: "user"; content: { toolResult: ResultBlock }[] };

/** `tools` goes in `toolConfig`, and `respond` takes the response. */
export function forBedrock<T extends AnyTool>(
  caller: ToolCaller<T>,
  options: BedrockOptions = {},
): Provider<T, Definition[], Turn, Message> {
  const defined = defineForModel(caller, options);
  return provider(defined, {
    tools: defined.definitions.map(
      ({ name, description, inputSchema, strict }): Definition => ({
        toolSpec: { name, description, inputSchema: { json: inputSchema as Json }, ...(strict && { strict }) },
      }),
    ),
    stop: (turn: Turn) => stopOf(turn.stopReason, STOP_REASONS),
    callsIn: ({ output }: Turn) =>
      (output?.message?.content ?? []).flatMap(({ toolUse }) => {
        if (!toolUse || toolUse.type === "server_tool_use") return [];
        return [{ id: toolUse.toolUseId, name: toolUse.name ?? "", args: toolUse.input }];
      }),
    messagesFor: (calls): Message[] => [
      {
        role: "user",
        content: calls.map(({ id, result }) => {
          const { text, file } = modelContent(result, options, BEDROCK);
          const toolResult: ResultBlock = { toolUseId: id, content: file ? [{ text }, fileBlock(file)] : [{ text }] };
          if (!result.ok && options.errorStatus) toolResult.status = "error";
          return { toolResult };
        }),
      },
    ],
  });
}

function fileBlock({ kind, mediaType, bytes }: Attachment): Block {
  if (kind === "image") return { image: { format: mediaType.replace("image/", "") as ImageFormat, source: { bytes } } };
  // A name of its own for each document, in the few characters that a name may have.
  return { document: { format: "pdf", name: crypto.randomUUID(), source: { bytes } } };
}
