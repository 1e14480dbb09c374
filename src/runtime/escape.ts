// Keeps outside text from being read as anything else, in a line of text or in a URL.
import { mapJson } from "./json.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it finds
const UNPRINTABLE = /[\0-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff\u{e0000}-\u{e007f}]/gu;

/** Each UTF-16 unit as `\u0000`. */
export const unicodeEscapes = (text: string) =>
  text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

const spellOut = (character: string) =>
  character < " " ? JSON.stringify(character).slice(1, -1) : unicodeEscapes(character);

/** Spells out what would start a line, or hide what a line says. */
export function oneLine(text: string): string {
  return text.replace(UNPRINTABLE, spellOut);
}

export function quote(text: string): string {
  return oneLine(JSON.stringify(text));
}

/** The first `length` units, without half a surrogate pair. */
export function head(text: string, length: number): string {
  return text.slice(0, Math.max(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length));
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${head(text, length - 1)}…` : text;
}

/** A copy in which every string is clipped. */
export const clipStrings = (data: unknown, length: number) =>
  mapJson(data, (leaf) => (typeof leaf === "string" ? clip(leaf, length) : leaf));

/** A key, quoted unless it can only be read as a key. */
export function keyText(key: string): string {
  return /^(?!Error$)[\w$@-]{1,100}$/.test(key) ? key : quote(clip(key, 100));
}

export const escapeRegExp = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** For comparing without case, as servers do: `ß` and `SS` come out alike. */
export const foldCase = (text: string) => text.toUpperCase().toLowerCase();

export const dotted = (parent: string, key: string) => (parent ? `${parent}.${keyText(key)}` : keyText(key));

/** Encodes all but RFC 3986's unreserved characters. Throws a URIError on a lone surrogate. */
export function percentEncode(text: string): string {
  if (/^[\w.~-]*$/.test(text)) return text;
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** The spec's own text, in which only what a URL cannot hold is encoded. */
export function encodeLiteral(text: string): string {
  return encodeURI(text).replace(/%25(?=[\da-f]{2})/gi, "%");
}
