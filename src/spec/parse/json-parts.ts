// Finds where each path item and component of a large JSON spec starts and ends, which is quicker than parsing it.
import { type Container, setLazyEntry } from "./entries.js";

/** How many levels of objects under a top-level key are taken apart. */
const LEVELS = new Map([
  ["components", 2],
  ["definitions", 1],
  ["paths", 1],
]);
const KEY = /[ \t\r\n]*("[^"\\]*(?:\\["\\/bfnrt][^"\\]*|\\u[\da-fA-F]{4}[^"\\]*)*")[ \t\r\n]*:[ \t\r\n]*/y;
const SEPARATOR = /[ \t\r\n]*([,}])/y;

const [QUOTE, BACKSLASH, COMMA, SLASH, HASH, APOSTROPHE, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = [
  ..."\"\\,/#'{}[]",
].map((character) => character.charCodeAt(0));

type ParsePart = (part: string, path: string[]) => unknown;

/** An object whose parts are parsed on demand, or nothing unless the text is laid out as strict JSON. */
export function splitJson(text: string, parsePart: ParsePart): Container | undefined {
  const split = (start: number, path: string[]): { object: Container; end: number } | undefined => {
    if (text[start] !== "{") return undefined;
    const object: Container = {};
    for (let at = start + 1; ; ) {
      const [head, quoted] = matchAt(KEY, text, at) ?? [];
      if (!head || !quoted || /\p{Cc}/u.test(quoted)) return undefined;
      const key: string = JSON.parse(quoted);
      // The parser of the whole object takes note of a repeated key.
      if (Object.hasOwn(object, key)) return undefined;

      const from = at + head.length;
      const inner = path.length < (LEVELS.get(path[0] ?? key) ?? 0) ? split(from, [...path, key]) : undefined;
      const to = inner?.end ?? endOfValue(text, from);
      const [tail, separator] = (to !== undefined && matchAt(SEPARATOR, text, to)) || [];
      if (to === undefined || !tail) return undefined;
      setLazyEntry(object, key, () => inner?.object ?? parsePart(text.slice(from, to), [...path, key]));
      at = to + tail.length;
      if (separator === "}") return { object, end: at };
    }
  };
  const root = split(text.indexOf("{"), []);
  return root && /^\s*\{/.test(text) && text.slice(root.end).trim() === "" ? root.object : undefined;
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

/** The offset of the comma or brace after a value. Nothing at a comment or a single quote, which may hide a bracket. */
function endOfValue(text: string, start: number): number | undefined {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code <= 32) continue;
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === OPEN_BRACE || code === OPEN_BRACKET) depth++;
    else if (depth === 0 && (code === COMMA || code === CLOSE_BRACE)) return at;
    else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) depth--;
    else if (code === SLASH || code === HASH || code === APOSTROPHE) return undefined;
  }
  return undefined;
}

function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}
