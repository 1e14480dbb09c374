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

const MISPLACED_SPACE = /(^[ -]*|[:,[{] ?|true|false)\u00a0|\u00a0:/m;

/** What pasting, merging or saving leaves in a file, and a parser's message does not name. */
const STRAYS: [pattern: RegExp, hint: (line: number) => string][] = [
  [/\0/, () => SAVE_AS_UTF8],
  [/^(<{7}|={7}|>{7})( |$)/m, (line) => `Resolve the merge conflict at line ${line}.`],
  [/^(```|~~~)/m, (line) => `Line ${line} is a Markdown fence. Remove the fences, and any text outside them.`],
  [MISPLACED_SPACE, (line) => `Line ${line} has a no-break space where a plain one is needed.`],
];

/** The likely cause of a syntax error in this text, and where it stands. */
export function findStrayText(text: string): { offset: number; hint: string } | undefined {
  for (const [pattern, hint] of STRAYS) {
    const offset = text.search(pattern);
    if (offset !== -1) return { offset, hint: hint(placeAt("", text, offset).line) };
  }
  return undefined;
}

export const hasMisplacedSpace = (text: string) => text.includes("\u00a0") && MISPLACED_SPACE.test(text);
