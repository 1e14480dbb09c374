// Finds where each part of a large JSON spec starts and ends, which is quicker than parsing and checking it.
import { decoded } from "./byte-text.js";
import { type Container, setLazyEntry } from "./entries.js";

/** How many levels of objects under a top-level key are taken apart. Listing an operation needs few of its keys. */
const LEVELS = new Map([
  ["components", 2],
  ["definitions", 1],
  ["paths", 3],
]);
const KEY = /[ \t\r\n]*"([^"\\\n]*(?:\\.[^"\\\n]*)*)"[ \t\r\n]*:[ \t\r\n]*/y;
const ENCODED = /[\\\x80-\xff]/;
const SEPARATOR = /[ \t\r\n]*[,}]/y;
const SCALAR = /"[^"\\]*(?:\\.[^"\\]*)*"|[\w.+-]+/y;
/** Up to and including the next bracket outside a string. A comment or a single quote may hide one, and is no match. */
const TO_BRACKET = /[ \t\r\n\w,:.+-]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[ \t\r\n\w,:.+-]*)*[{}[\]]/y;

type ParsePart = (part: string, path: string[]) => unknown;

/** An object whose parts are parsed on demand, or nothing unless the byte text is laid out as strict JSON. */
export function splitJson(text: string, parsePart: ParsePart): Container | undefined {
  const split = (start: number, path: string[]): { object: Container; end: number } | undefined => {
    if (text[start] !== "{") return undefined;
    const object: Container = Object.create(null);
    for (let at: number | undefined = start + 1; at !== undefined; ) {
      KEY.lastIndex = at;
      const written = KEY.exec(text)?.[1];
      const key: string | undefined = written && ENCODED.test(written) ? JSON.parse(`"${decoded(written)}"`) : written;
      // The parser of the whole object takes note of a repeated key.
      if (key === undefined || Object.hasOwn(object, key)) return undefined;

      const from = KEY.lastIndex;
      const inner = path.length < (LEVELS.get(path[0] ?? key) ?? 0) ? split(from, [...path, key]) : undefined;
      const to = inner?.end ?? endOfValue(text, from);
      if (inner) object[key] = inner.object;
      else setLazyEntry(object, key, () => parsePart(text.slice(from, to), [...path, key]));
      at = to && endOfMatch(SEPARATOR, text, to);
      if (at && text[at - 1] === "}") return { object, end: at };
    }
    return undefined;
  };
  try {
    const root = split(text.search(/[^ \t\r\n]/), []);
    return root && text.slice(root.end).trim() === "" ? root.object : undefined;
  } catch {
    // A key has a bad escape, or a value is too long for a regular expression.
    return undefined;
  }
}

function endOfMatch(pattern: RegExp, text: string, start: number): number | undefined {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

function endOfValue(text: string, start: number): number | undefined {
  if (text[start] !== "{" && text[start] !== "[") return endOfMatch(SCALAR, text, start);
  TO_BRACKET.lastIndex = start;
  for (let depth = 0; TO_BRACKET.test(text); ) {
    const bracket = text[TO_BRACKET.lastIndex - 1];
    depth += bracket === "{" || bracket === "[" ? 1 : -1;
    if (depth === 0) return TO_BRACKET.lastIndex;
  }
  return undefined;
}
