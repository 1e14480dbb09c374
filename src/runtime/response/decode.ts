// Reads the bytes of a response. Nothing here throws.
import { getBOMEncoding, legacyHookDecode, normalizeEncoding, TextDecoder } from "#platform";
import type { EventReader, FieldPath, Json } from "../descriptor.js";
import { isUnsafe, MAYBE_INEXACT, quoteLargeIntegers } from "../json.js";
import { charsetOf, essenceOf, type MediaKind, mediaKindOf } from "../media-types.js";
import { valuesAt } from "../paths.js";

export type Body =
  /** `value` may hold rounded integers: `exactValue` has every digit. `isLossy`: U+FFFD stands for bytes that are no text. */
  | { kind: "json"; value: Json; source: string; exact?: Json; isLossy?: boolean; isStream?: boolean }
  /** `isStream`: it is a stream of records that has been cut. */
  | { kind: "text"; value: string; isStream?: boolean }
  | { kind: "binary"; value: Uint8Array; mediaType: string }
  | { kind: "empty"; value: null };

const EMPTY: Body = { kind: "empty", value: null };

/** As in a browser, a charset that the Encoding Standard lacks means UTF-8. */
const encodingOf = (contentType: string) => normalizeEncoding(charsetOf(contentType) ?? "utf-8") ?? "utf-8";

const textOf = (bytes: Uint8Array, contentType: string) => legacyHookDecode(bytes, encodingOf(contentType));

function isDecodable(bytes: Uint8Array, contentType: string): boolean {
  try {
    new TextDecoder(getBOMEncoding(bytes) ?? encodingOf(contentType), { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

/** The text that the bytes spell, if they are valid in their charset. */
export const textIn = (bytes: Uint8Array, contentType = "") =>
  isDecodable(bytes, contentType) ? textOf(bytes, contentType) : undefined;

/** Reads a body as JSON, JSON lines or events, whatever its label: nothing else has fields. Failing that, it is text. */
export function decodeJson(bytes: Uint8Array, contentType = "", events?: EventReader): Body {
  const text = bytes.length === 0 ? "" : textOf(bytes, contentType);
  if (!/\S/.test(text)) return EMPTY;
  const kind = mediaKindOf(contentType);
  const isStream = kind === "lines" || (kind === "events" && events !== undefined);
  let source = text;
  if (kind === "lines")
    source = `[${text.split(contentType.includes("seq") ? "\x1e" : "\n").filter((line) => line.trim())}]`;
  else if (isStream) source = events?.(text) ?? "";
  try {
    const isLossy = text.includes("\ufffd") && !isDecodable(bytes, contentType);
    return { kind: "json", value: JSON.parse(source), source, isLossy, isStream };
  } catch {
    return { kind: "text", value: text, isStream };
  }
}

/** For a body that the spec calls text. A server that knows no type for a file calls it bytes. */
export function decodeText(bytes: Uint8Array, contentType = ""): Body {
  const body = decodeByType(bytes, contentType);
  if (body.kind !== "binary" || !/octet-stream$/.test(body.mediaType) || !isDecodable(bytes, contentType)) return body;
  return { kind: "text", value: textOf(bytes, contentType) };
}

/** For `output: all`: reads a body by its media type. One with no label is JSON if it can be. */
export function decodeByType(bytes: Uint8Array, contentType = "", events?: EventReader): Body {
  const kind = mediaKindOf(contentType);
  if (bytes.length === 0 || kind === "json" || kind === "lines" || (kind === "events" && events)) {
    return decodeJson(bytes, contentType, events);
  }
  const mediaType = /^[\w.+-]{1,64}\/[\w.+-]{1,128}/.exec(essenceOf(contentType))?.[0];
  if (mediaType && isText(kind, contentType)) return { kind: "text", value: textOf(bytes, contentType) };
  const unlabelled = mediaType ? undefined : decodeJson(bytes, contentType);
  if (unlabelled && unlabelled.kind !== "text") return unlabelled;
  // A copy, since a pooled buffer shares its memory with other responses.
  return { kind: "binary", value: new Uint8Array(bytes), mediaType: mediaType ?? "application/octet-stream" };
}

/** A multipart body is written as text, but one that is received may hold bytes. */
function isText(kind: MediaKind, contentType: string): boolean {
  const hasCharset = (charsetOf(contentType) ?? "binary") !== "binary";
  return hasCharset || (kind !== "binary" && !essenceOf(contentType).startsWith("multipart/"));
}

/** Such as the sign-in page of a proxy. */
export function isWebPage(body: Body, contentType = ""): boolean {
  if (body.kind !== "text" || !/^\s*</.test(body.value)) return false;
  return (
    essenceOf(contentType).includes("html") || /<(!doctype html|html|head|body)\b/i.test(body.value.slice(0, 1000))
  );
}

/** The body's value, with integers past 2^53 as digit strings. It may parse a second time. */
export function exactValue(body: Body): unknown {
  if (body.kind !== "json") return body.value;
  body.exact ??= MAYBE_INEXACT.test(body.source) ? JSON.parse(quoteLargeIntegers(body.source)) : body.value;
  return body.exact;
}

/** `valuesAt` in a body before projection, with no integer rounded: for cursors and `failWhen`. */
export function bodyValuesAt(body: Body, path: FieldPath): unknown[] {
  const values = valuesAt(body.value, path);
  return values.some(isUnsafe) ? valuesAt(exactValue(body), path) : values;
}
