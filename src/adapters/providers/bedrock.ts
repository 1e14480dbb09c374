// toolmint/bedrock: the Converse API.

import type { Json } from "../../runtime/descriptor.js";
import type { AnyTool, ToolCaller } from "../../runtime/types.js";
import type { DialectOptions } from "../dialects/index.js";
import { offer } from "../offer.js";
import { type Provider, provider, unlessCutOff } from "./respond.js";

export type { CallResult, RespondOptions } from "./respond.js";

export interface BedrockOptions extends DialectOptions<"anthropic-strict" | "openai-strict"> {
  /** Flags failures with `status: "error"`. Only Claude and Nova models accept that, so it is off by default. */
  errorStatus?: boolean | undefined;
}

type Definition = { toolSpec: { name: string; description: string; inputSchema: { json: Json }; strict?: true } };
type ToolUse = { toolUseId: string | undefined; name: string | undefined; input: unknown; type?: string | undefined };
type Turn = {
  output: { message?: { content: readonly { toolUse?: ToolUse | undefined }[] | undefined } | undefined } | undefined;
  stopReason?: string | undefined;
};
type ResultBlock = { toolUseId: string | undefined; content: { text: string }[]; status?: "error" };
type Message = { role: "user"; content: { toolResult: ResultBlock }[] };

/** `tools` goes in `toolConfig`, and `respond` takes the response. */
export function forBedrock<T extends AnyTool>(
  caller: ToolCaller<T>,
  options: BedrockOptions = {},
): Provider<T, Definition[], Turn, Message> {
  const tools = offer(caller, options);
  return provider(tools, {
    tools: tools.offered.map(
      ({ name, description, inputSchema, strict }): Definition => ({
        toolSpec: { name, description, inputSchema: { json: inputSchema as Json }, ...(strict && { strict }) },
      }),
    ),
    callsIn: ({ output, stopReason }: Turn) =>
      (output?.message?.content ?? []).flatMap(({ toolUse }, index, blocks) => {
        if (!toolUse || toolUse.type === "server_tool_use") return [];
        const args = index === blocks.length - 1 ? unlessCutOff(toolUse.input, stopReason) : toolUse.input;
        return [{ id: toolUse.toolUseId, name: toolUse.name ?? "", args }];
      }),
    messagesFor: (calls): Message[] => [
      {
        role: "user",
        content: calls.map(({ id, result }) => ({
          toolResult: {
            toolUseId: id,
            content: [{ text: result.text }],
            ...(!result.ok && options.errorStatus && { status: "error" }),
          },
        })),
      },
    ],
  });
}
