import { compilePattern } from "../runtime/patterns.js";

/** Spellings from Java, Python, Ruby and Go that have one meaning in JavaScript. */
const FOREIGN_ESCAPES: Record<string, string> = { "\\A": "^", "\\Z": "$", "\\z": "$", "(?P<": "(?<" };

/** The pattern in JavaScript's spelling, if it has one. */
export function readPattern(source: string): string | undefined {
  // A literal such as `/^a$/i`, pasted with its slashes. Without them, it refuses nothing more.
  const [, literal, flags] = /^\/(.+)\/([gimsux]*)$/s.exec(source) ?? [];
  if (flags && /[^gu]/.test(flags)) return undefined;
  const translated = (literal ?? source).replace(/\\.|\(\?P</gs, (token) => {
    // `\_` and the like are harmless elsewhere, and errors under the `u` flag.
    if (/^\\[_:@#%&~'"`,;<>=! ]$/.test(token)) return token.slice(1);
    return FOREIGN_ESCAPES[token] ?? token;
  });
  return compilePattern(translated) ? translated : undefined;
}
