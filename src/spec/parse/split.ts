// Finds where each part of a large spec starts and ends, which is quicker than parsing and checking it.

import { type Container, setLazyEntry } from "./entries.js";

const BYTE_ORDER_MARK = /^\xef\xbb\xbf/;
const NOT_ASCII = /[\x80-\xff]/;

/**
 * UTF-8 as a string with one character for each byte. The punctuation of JSON and YAML is ASCII, so a file's parts can
 * be found in that, and only those that are read need be decoded. Decoding all of a file takes as long as splitting it.
 */
export const byteTextOf = (utf8: Buffer) => utf8.toString("latin1").replace(BYTE_ORDER_MARK, "");

export const decoded = (byteText: string) =>
  NOT_ASCII.test(byteText) ? Buffer.from(byteText, "latin1").toString() : byteText;

/** How many levels of maps under a top-level key are taken apart. */
const YAML_LEVELS = new Map([
  ["components", 2],
  ["definitions", 1],
]);
/** Listing an operation needs few of its keys. */
const JSON_LEVELS = new Map([...YAML_LEVELS, ["paths", 3]]);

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
      const inner = path.length < (JSON_LEVELS.get(path[0] ?? key) ?? 0) ? split(from, [...path, key]) : undefined;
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

const PLAIN_KEY = /^ *([A-Za-z_][\w.-]*):(?=[ \t\r\n])/;

/**
 * A map whose parts are parsed on demand, or nothing unless every top-level key is a plain word. It goes by
 * indentation alone, and each part is the text of one key and its value.
 */
export function splitYaml(text: string, parseEntry: ParsePart): Container | undefined {
  const read: ParsePart = (entry, path) => {
    const [top = "", ...below] = path;
    const keyLine = below.length < (YAML_LEVELS.get(top) ?? 0) ? /^.*?:[ \t]*\r?\n/.exec(entry) : null;
    const parts = keyLine && lazyMap(entry.slice(keyLine[0].length), (inner, key) => read(inner, [...path, key]));
    return parts ?? parseEntry(entry, path);
  };
  return lazyMap(text.replace(/^---\r?\n/, ""), (entry, key) => read(entry, [key]));
}

function lazyMap(text: string, read: (entry: string, key: string) => unknown): Container | undefined {
  const indent = /^ *(?=[^\s#])/m.exec(text)?.[0].length ?? 0;
  // A line that starts with a dash is no key: a list may be indented no deeper than its own key.
  const starts = [...text.matchAll(new RegExp(`^ {0,${indent}}(?=[^\\s#])(?!-\\s)`, "gm"))];
  const map: Container = {};
  for (const [position, { index, 0: spaces }] of starts.entries()) {
    const entry = text.slice(index, starts[position + 1]?.index);
    const key = PLAIN_KEY.exec(entry)?.[1];
    // The parser of the whole map takes note of a repeated key.
    if (key === undefined || spaces.length !== indent || Object.hasOwn(map, key)) return undefined;
    setLazyEntry(map, key, () => read(entry, key));
  }
  return starts.length > 0 && !/^ *-\s/m.test(text.slice(0, starts[0]?.index)) ? map : undefined;
}
