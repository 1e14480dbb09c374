// What pasting, merging or saving leaves in a file, and a parser's message does not name.
import { placeAt } from "./diagnostic.js";
import { SAVE_AS_UTF8 } from "./read-text.js";

const MISPLACED_SPACE = /(^[ -]*|[:,[{] ?|true|false)\u00a0|\u00a0:/m;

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
