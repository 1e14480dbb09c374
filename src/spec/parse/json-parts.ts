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
const SCALAR = /"[^"\\]*(?:\\.[^"\\]*)*"|[\w.+-]+/y;
/** Up to and including the next bracket outside a string. A comment or a single quote may hide one, and is no match. */
const TO_BRACKET = /[\s\w,:.+-]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[\s\w,:.+-]*)*[{}[\]]/y;

type ParsePart = (part: string, path: string[]) => unknown;

/** An object whose parts are parsed on demand, or nothing unless the text is laid out as strict JSON. */
export function splitJson(text: string, parsePart: ParsePart): Container | undefined {
  const split = (start: number, path: string[]): { object: Container; end: number } | undefined => {
    if (text[start] !== "{") return undefined;
    const object: Container = Object.create(null);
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

function endOfValue(text: string, start: number): number | undefined {
  if (text[start] !== "{" && text[start] !== "[") return matchAt(SCALAR, text, start) ? SCALAR.lastIndex : undefined;
  TO_BRACKET.lastIndex = start;
  for (let depth = 0; TO_BRACKET.test(text); ) {
    const bracket = text[TO_BRACKET.lastIndex - 1];
    depth += bracket === "{" || bracket === "[" ? 1 : -1;
    if (depth === 0) return TO_BRACKET.lastIndex;
  }
  return undefined;
}
