// Finds where each component of a large YAML spec starts and ends, by its indentation alone.
import { type Container, setLazyEntry } from "./entries.js";

/** How many levels of maps under a top-level key are taken apart. */
const LEVELS = new Map([
  ["components", 2],
  ["definitions", 1],
]);
const PLAIN_KEY = /^ *([A-Za-z_][\w.-]*):(?=[ \t\r\n])/;

/** `entry` is the text of one key and its value. */
type ParseEntry = (entry: string, path: string[]) => unknown;

/** A map whose parts are parsed on demand, or nothing unless every top-level key is a plain word. */
export function splitYaml(text: string, parseEntry: ParseEntry): Container | undefined {
  const read: ParseEntry = (entry, path) => {
    const [top = "", ...below] = path;
    const keyLine = below.length < (LEVELS.get(top) ?? 0) ? /^.*?:[ \t]*\r?\n/.exec(entry) : null;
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
