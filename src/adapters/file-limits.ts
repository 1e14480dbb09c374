// Which files each provider takes. One that it refuses stays in the conversation, and fails every later turn too.
import { latin1toString } from "@exodus/bytes/single-byte.js";
import { imageDimensionsFromData } from "image-dimensions";
import type { FileType } from "../runtime/file-types.js";

export interface FileLimits {
  imageMegabytes: number;
  pdfMegabytes: number;
  /** On each side. */
  pixels?: number;
  pages?: number;
  gif?: "still" | "none";
}

/** As base64, this leaves some room in a request of 20 MB: Gemini's limit, and Claude's on Bedrock. */
const IN_A_REQUEST = 14;

// platform.claude.com/docs/en/build-with-claude/vision and /pdf-support. On Bedrock and Vertex AI, 5 MB as base64.
export const ANTHROPIC: FileLimits = { imageMegabytes: 3.75, pdfMegabytes: IN_A_REQUEST, pixels: 8000, pages: 100 };
// docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_Message.html
export const BEDROCK: FileLimits = { ...ANTHROPIC, pdfMegabytes: 4.5 };
export const GEMINI: FileLimits = { imageMegabytes: 7, pdfMegabytes: IN_A_REQUEST, pages: 1000, gif: "none" };
export const OPENAI: FileLimits = { imageMegabytes: IN_A_REQUEST, pdfMegabytes: IN_A_REQUEST, gif: "still" };
/** A framework or an MCP client may be using any of them. */
export const ANY_PROVIDER: FileLimits = { ...BEDROCK, gif: "still" };

/** Why the provider would refuse the file, in words that follow "it". */
export function brokenLimit(bytes: Uint8Array, type: FileType, limits: FileLimits): string | undefined {
  const { pixels = Number.POSITIVE_INFINITY, pages = Number.POSITIVE_INFINITY, gif } = limits;
  const megabytes = type === "application/pdf" ? limits.pdfMegabytes : limits.imageMegabytes;
  if (bytes.length > megabytes * 1e6) return `is larger than ${megabytes} MB`;

  if (type === "application/pdf") {
    // A PDF's trailer is never compressed. Its pages may be, and are then not counted.
    const text = latin1toString(bytes);
    if (/\/Encrypt\s*(\d+ \d+ R|<<)/.test(text)) return "is encrypted";
    return (text.match(/\/Type\s*\/Page\b/g)?.length ?? 0) > pages ? `has more than ${pages} pages` : undefined;
  }
  if (type === "image/gif" && gif === "none") return "is a GIF";
  // This extension makes an animation loop.
  if (type === "image/gif" && gif === "still" && latin1toString(bytes).includes("NETSCAPE2.0")) return "is animated";
  const { width = 0, height = 0 } = imageDimensionsFromData(bytes) ?? {};
  return Math.max(width, height) > pixels ? `is more than ${pixels} pixels wide or high` : undefined;
}
