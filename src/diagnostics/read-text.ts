// Files as text, by the Encoding Standard: UTF-8, or the UTF-16 that a byte order mark announces.
import fs from "node:fs";
import { getBOMEncoding, legacyHookDecode, TextDecoder } from "#platform";
import { DiagnosticError, placeAt } from "./diagnostic.js";

/** What stands in the text for bytes that are not valid. */
export const REPLACEMENT_CHARACTER = "\uFFFD";
export const SAVE_AS_UTF8 = "Save the file as UTF-8.";

/** `invalidAt` is the offset of the first replacement character, if any bytes were invalid. */
export function decodeText(bytes: Uint8Array): { text: string; invalidAt?: number } {
  const text = legacyHookDecode(bytes, "utf-8");
  const offset = text.indexOf(REPLACEMENT_CHARACTER);
  return offset === -1 || isValid(bytes) ? { text } : { text, invalidAt: offset };
}

/** A file may hold the replacement character itself, validly encoded. */
function isValid(bytes: Uint8Array): boolean {
  try {
    new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

/** Throws `DiagnosticError` at the first invalid byte, and the file system's errors as they are. */
export function readText(file: string): string {
  const { text, invalidAt } = decodeText(fs.readFileSync(file));
  if (invalidAt === undefined) return text;
  const place = placeAt(file, text, invalidAt);
  throw new DiagnosticError("This line has bytes that are not valid UTF-8.", { place, hint: SAVE_AS_UTF8 });
}
