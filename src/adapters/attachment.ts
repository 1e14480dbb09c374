// A result's image or PDF, in the forms that models and JSON can carry.
import { toBase64 } from "@exodus/bytes/base64.js";
import type { ToolResult } from "../runtime/types.js";

export interface AttachmentOptions {
  /** Whether an image or PDF goes to the model. Turn it off for a model that takes neither. Default: true. */
  attachments?: boolean | undefined;
}

/** What every provider takes. Any other type would make it refuse the whole request. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"] as const;
export type ImageType = (typeof IMAGE_TYPES)[number];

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
): { text: string; file?: Attachment } {
  if (!result.ok || !result.attachment) return { text: result.text };
  const { mediaType } = result.attachment;
  const imageType = IMAGE_TYPES.find((type) => type === mediaType);
  if (!attachments || (!imageType && mediaType !== "application/pdf")) {
    return { text: `${result.text}\nThe file itself cannot be shown to you here.` };
  }
  const bytes = bytesOf(result.attachment.bytes);
  const type = imageType
    ? ({ kind: "image", mediaType: imageType } as const)
    : ({ kind: "pdf", mediaType: "application/pdf" } as const);
  return { text: result.text, file: { ...type, bytes, base64: toBase64(bytes) } };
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

export const jsonData = (data: unknown) => (data instanceof Uint8Array ? toBase64(data) : data);
