// Reads the bytes of a response.
import type { FieldPath, Json } from "../descriptor.js";
import { isUnsafe, quoteLargeIntegers } from "../json.js";
import { charsetOf, essenceOf, type MediaKind, mediaKindOf } from "../media-types.js";
import { valuesAt } from "../paths.js";

export type Body =
  /** `value` may hold rounded integers: `exactValue` has every digit. */
  | { kind: "json"; value: Json; source: string; exact?: Json }
  | { kind: "text"; value: string }
  | { kind: "binary"; value: Uint8Array; mediaType: string }
  /** `unreadable` claimed to be JSON and is not, or has an unknown charset. */
  | { kind: "empty" | "unreadable"; value: null };

const UNREADABLE: Body = { kind: "unreadable", value: null };
const EMPTY: Body = { kind: "empty", value: null };
const utf8 = new TextDecoder();

/** Throws if the charset is unknown. */
function textOf(bytes: Uint8Array, contentType: string): string {
  const charset = charsetOf(contentType);
  return (!charset || /^utf-?8$/i.test(charset) ? utf8 : new TextDecoder(charset)).decode(bytes);
}

/** Reads a body as JSON, or JSON lines, whatever its label: nothing else has fields. It never throws. */
export function decodeJson(bytes: Uint8Array, contentType = ""): Body {
  if (bytes.length === 0) return EMPTY;
  const mediaType = essenceOf(contentType);
  try {
    const text = textOf(bytes, contentType);
    if (!/\S/.test(text)) return EMPTY;
    const source =
      mediaKindOf(mediaType) === "lines"
        ? `[${text.split(mediaType.endsWith("seq") ? "\x1e" : "\n").filter((line) => line.trim())}]`
        : text;
    return { kind: "json", value: JSON.parse(source), source };
  } catch {
    return UNREADABLE;
  }
}

/** The body's value, with integers past 2^53 as digit strings. It parses a second time. */
export function exactValue(body: Body): unknown {
  if (body.kind !== "json") return body.value;
  body.exact ??= JSON.parse(quoteLargeIntegers(body.source));
  return body.exact;
}

/** For `output: all`: reads a body by its media type, and never throws. One with no label is JSON if it can be. */
export function decodeByType(bytes: Uint8Array, contentType = ""): Body {
  const kind = mediaKindOf(contentType);
  if (bytes.length === 0 || kind === "json" || kind === "lines") return decodeJson(bytes, contentType);
  const mediaType = /^[\w.+-]{1,64}\/[\w.+-]{1,128}/.exec(essenceOf(contentType))?.[0];
  if (!mediaType) {
    const body = decodeJson(bytes, contentType);
    if (body !== UNREADABLE) return body;
  } else if (isText(kind, contentType)) {
    try {
      return { kind: "text", value: textOf(bytes, contentType) };
    } catch {
      return UNREADABLE;
    }
  }
  // A copy, since a pooled buffer shares its memory with other responses.
  return { kind: "binary", value: new Uint8Array(bytes), mediaType: mediaType ?? "application/octet-stream" };
}

/** A multipart body is written as text, but one that is received may hold bytes. */
function isText(kind: MediaKind, contentType: string): boolean {
  const hasCharset = (charsetOf(contentType) ?? "binary") !== "binary";
  return hasCharset || (kind !== "binary" && !essenceOf(contentType).startsWith("multipart/"));
}

/** `valuesAt` in a body before projection, with no integer rounded: for cursors and `failWhen`. */
export function bodyValuesAt(body: Body, path: FieldPath): unknown[] {
  const values = valuesAt(body.value, path);
  return values.some(isUnsafe) ? valuesAt(exactValue(body), path) : values;
}
