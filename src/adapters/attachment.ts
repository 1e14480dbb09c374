// A result's image or PDF, in the forms that models and JSON can carry.
import { toBase64 } from "@exodus/bytes/base64.js";
import { type FileType, fileTypeOf } from "../runtime/file-types.js";
import { asJson } from "../runtime/json.js";
import type { ToolResult } from "../runtime/types.js";
import { ANY_PROVIDER, brokenLimit, type FileLimits } from "./file-limits.js";

export interface AttachmentOptions {
  /** Whether an image or PDF goes to the model. Turn it off for a model that takes neither. Default: true. */
  attachments?: boolean | undefined;
}

export type ImageType = Exclude<FileType, "application/pdf">;

export type Attachment = { bytes: Uint8Array; base64: string } & (
  | { kind: "image"; mediaType: ImageType }
  | { kind: "pdf"; mediaType: "application/pdf" }
);

/** Some providers refuse a PDF that has no name. */
export const PDF_NAME = "attachment.pdf";

export const dataUrl = ({ mediaType, base64 }: Attachment) => `data:${mediaType};base64,${base64}`;

/** What the model gets. Where a file cannot go with the text, the text says so. */
export function modelContent(
  result: ToolResult,
  { attachments = true }: AttachmentOptions = {},
  limits: FileLimits = ANY_PROVIDER,
): { text: string; file?: Attachment } {
  if (!result.ok || !result.attachment) return { text: result.text };
  const withheld = (why: string) => ({ text: `${result.text}\nThe file itself cannot be shown to you here${why}.` });
  if (!attachments) return withheld("");
  const bytes = bytesOf(result.attachment.bytes);
  // A hand-written tool may have given any bytes any type.
  const mediaType = fileTypeOf(bytes);
  const fault = mediaType ? brokenLimit(bytes, mediaType, limits) : "is no image or PDF";
  if (fault) return withheld(`: it ${fault}`);
  const kind = mediaType === "application/pdf" ? "pdf" : "image";
  return { text: result.text, file: { kind, mediaType, bytes, base64: toBase64(bytes) } as Attachment };
}

export type ResponsesPart =
  | { type: "input_text"; text: string }
  | { type: "input_image"; image_url: string }
  | { type: "input_file"; filename: string; file_data: string };

/** A text and its file, for OpenAI's Responses API. */
export function responsesParts(text: string, file: Attachment): ResponsesPart[] {
  const part: ResponsesPart =
    file.kind === "image"
      ? { type: "input_image", image_url: dataUrl(file) }
      : { type: "input_file", filename: PDF_NAME, file_data: dataUrl(file) };
  return [{ type: "input_text", text }, part];
}

/** A framework may have stored the result as JSON, which writes a Buffer as `{ data }` and other bytes by index. */
function bytesOf(stored: Uint8Array | { data?: number[] }): Uint8Array {
  return stored instanceof Uint8Array ? stored : Uint8Array.from(stored.data ?? Object.values<never>(stored as never));
}

/** A result for JSON, with its bytes in base64. */
export function withBase64(result: ToolResult): object {
  if (!result.ok) return result;
  const { data, attachment } = result;
  const file = attachment && { attachment: { ...attachment, bytes: toBase64(attachment.bytes) } };
  return { ...result, ...file, data: jsonData(data) };
}

/** A hand-written tool's data may hold a bigint or a map. */
export const jsonData = (data: unknown) => (data instanceof Uint8Array ? toBase64(data) : asJson(data));
