// toolmint/gemini: generateContent, on the Gemini API and Vertex AI.
import type { AnyTool, ToolCaller } from "../../runtime/types.js";
import { type AttachmentOptions, modelContent } from "../attachment.js";
import { defineForModel } from "../definitions.js";
import type { DialectOptions } from "../dialects/index.js";
import { GEMINI } from "../file-limits.js";
import { type Provider, provider, stopOf } from "./respond.js";

export type { CallResult, RespondOptions } from "./respond.js";

const FINISH_REASONS = { calls: ["STOP"], cutOff: ["MAX_TOKENS"] };

type Declaration = { name: string; description: string; parametersJsonSchema?: object; parameters?: object };
type FunctionCall = { id?: string; name?: string; args?: unknown; willContinue?: boolean; partialArgs?: unknown };
type Turn = {
  functionCalls: readonly FunctionCall[] | undefined;
  candidates?: readonly { finishReason?: string | undefined }[] | undefined;
};
type FunctionResponse = {
  id?: string;
  name: string;
  response: { output: string } | { error: string };
  parts?: { inlineData: { mimeType: string; data: string } }[];
};
type Message = { role: "user"; parts: { functionResponse: FunctionResponse }[] };

/** `respond` takes the response. */
export function forGemini<T extends AnyTool>(
  caller: ToolCaller<T>,
  options: Pick<DialectOptions<"gemini-openapi">, "dialect"> & AttachmentOptions = {},
): Provider<T, { functionDeclarations: Declaration[] }[], Turn, Message> {
  const defined = defineForModel(caller, options);
  const functionDeclarations = defined.definitions.map(({ name, description, inputSchema }): Declaration => {
    if (options.dialect !== "gemini-openapi") return { name, description, parametersJsonSchema: inputSchema };
    const hasArguments = Object.keys(inputSchema.properties).length > 0;
    return { name, description, ...(hasArguments && { parameters: inputSchema }) };
  });
  return provider(defined, {
    tools: functionDeclarations.length > 0 ? [{ functionDeclarations }] : [],
    limit: { tools: 512, provider: "Gemini" },
    stop: ({ functionCalls, candidates }: Turn) =>
      functionCalls?.some(isFragment) ? "other" : stopOf(candidates?.[0]?.finishReason, FINISH_REASONS),
    callsIn: (turn: Turn) => (turn.functionCalls ?? []).map(({ id, name = "", args }) => ({ id, name, args })),
    messagesFor: (calls): Message[] => [
      {
        role: "user",
        parts: calls.map(({ id, name, result }) => {
          const { text, file } = modelContent(result, options, GEMINI);
          const response = result.ok ? { output: text } : { error: text };
          const media = file && { parts: [{ inlineData: { mimeType: file.mediaType, data: file.base64 } }] };
          return { functionResponse: { ...(id && { id }), name, response, ...media } };
        }),
      },
    ],
  });
}

/** One piece of a call whose arguments are being streamed. */
const isFragment = ({ name, willContinue, partialArgs }: FunctionCall) => Boolean(willContinue || partialArgs || !name);
