// Schemas, results and options as the AI SDK reads them. Mastra reads the same.
import type { ToolResult } from "../../runtime/types.js";
import { type AttachmentOptions, modelContent, PDF_NAME } from "../attachment.js";
import type { ModelDefinition } from "../definitions.js";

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
