// OpenAPI's parameter styles: https://spec.openapis.org/oas/v3.2.0#style-values

import type { Encoding } from "../descriptor.js";
import { percentEncode } from "../escape.js";
import { digitsOf, isObject, writeJson } from "../json.js";
import { mediaKindOf } from "../media-types.js";

/** A value that cannot be sent. `RequestWriter.writing` knows whose it is, and so who is told. */
export class Unsendable extends Error {}

export type Encode = (text: string) => string;
/** A name, not yet encoded, and its encoded value. */
export type Pair = [name: string, value: string];

export const verbatim: Encode = (text) => text;

export function joinPairs(pairs: Pair[]): string {
  return pairs.map(([name, value]) => `${percentEncode(name)}=${value}`).join("&");
}

export const hasStyle = ({ style, explode, allowReserved }: Encoding) =>
  (style ?? explode ?? allowReserved) !== undefined;

/** UTF-8 would silently replace half a surrogate pair. */
export function wellFormed(text: string): string {
  if (/\p{Cs}/u.test(text)) throw new URIError();
  return text;
}

const DELIMITERS: Record<string, string> = { spaceDelimited: " ", pipeDelimited: "|", tabDelimited: "\t" };

/** `allowReserved`, less the characters that would end the value or change its meaning: `& = + ; # [ ]`. */
const keepReserved: Encode = (text) =>
  percentEncode(text).replace(/%(2[147-9ACF]|3[AF]|40|25(?=[\da-fA-F]{2}))/g, (byte) => decodeURIComponent(byte));

export const urlEncoder = ({ allowReserved }: Encoding): Encode => (allowReserved ? keepReserved : percentEncode);

export function scalarText(value: unknown): string {
  if (typeof value === "object") return writeJson(value);
  // Few servers read 5e-7 outside JSON.
  return typeof value === "number" ? digitsOf(value) : String(value);
}

export const itemsOf = (list: unknown[]) => list.filter((item) => item != null);
const fieldsOf = (object: object) => Object.entries(object).filter(([, field]) => field != null);

/** A value written as a media type, and not in a style. */
export function contentText(value: unknown, contentType: string): string {
  if (mediaKindOf(contentType) === "json") return writeJson(value);
  const isForm = isObject(value) && mediaKindOf(contentType) === "form";
  return isForm ? joinPairs(formPairs("", value, {}, percentEncode)) : scalarText(value);
}

/** The encoded items of a list, or the keys and values of an object. */
function piecesOf(value: unknown, explode: boolean, encode: Encode): string[] {
  const write = (item: unknown) => encode(scalarText(item));
  if (Array.isArray(value)) return itemsOf(value).map(write);
  if (!isObject(value)) return [write(value)];
  return fieldsOf(value).flatMap(([key, field]) =>
    explode ? `${write(key)}=${write(field)}` : [write(key), write(field)],
  );
}

function delimited(value: unknown, style: string | undefined, encode: Encode): string | undefined {
  const delimiter = DELIMITERS[style as string];
  const pieces = piecesOf(value, false, encode);
  if (pieces.length === 0) return undefined;
  if (!delimiter) return pieces.join(",");
  // These delimiters look the same encoded, so one inside an item would make two of it.
  if (typeof value === "object" && pieces.some((piece) => piece.includes(encode(delimiter)))) {
    throw new Unsendable(`an item cannot contain ${JSON.stringify(delimiter)}`);
  }
  return pieces.join(encode(delimiter));
}

/** The text of a path or header value, or undefined if there is nothing to write. */
export function simpleText(name: string, value: unknown, encoding: Encoding, encode: Encode): string | undefined {
  const { style, explode = false, contentType } = encoding;
  if (value == null) return undefined;
  if (contentType) return encode(contentText(value, contentType));
  if (typeof value !== "object" && style !== "label" && style !== "matrix") return encode(scalarText(value));
  const pieces = piecesOf(value, explode, encode);
  if (pieces.length === 0) return undefined;
  if (style === "label") return `.${pieces.join(explode ? "." : ",")}`;
  if (style !== "matrix") return explode ? pieces.join(",") : delimited(value, style, encode);
  const prefix = explode && isObject(value) ? ";" : `;${encode(name)}=`;
  return prefix + pieces.join(explode ? prefix : ",");
}

/** `a[b]=1`, `a[]=1` and `a[0][b]=1`, at any depth. */
function bracketed(name: string, value: unknown, encode: Encode, pairs: Pair[]): Pair[] {
  if (Array.isArray(value)) {
    const items = itemsOf(value);
    const indexed = items.some((item) => typeof item === "object");
    for (const [at, item] of items.entries()) bracketed(`${name}[${indexed ? at : ""}]`, item, encode, pairs);
  } else if (isObject(value)) {
    for (const [key, field] of fieldsOf(value)) {
      // A server would read `a]` or `a][b` as the key `a`, which may be bound or hidden.
      if (/^$|[[\]]/.test(key)) throw new Unsendable("a key cannot be empty, or contain [ or ]");
      bracketed(`${name}[${key}]`, field, encode, pairs);
    }
  } else pairs.push([name, encode(scalarText(value))]);
  return pairs;
}

/** The pairs of a query, cookie or form value. */
export function formPairs(name: string, value: unknown, encoding: Encoding, encode: Encode): Pair[] {
  const { style = "form", explode = style === "form" || style === "cookie", contentType } = encoding;
  if (value == null) return [];
  if (contentType) return [[name, encode(contentText(value, contentType))]];
  if (typeof value !== "object") return [[name, encode(scalarText(value))]];
  if (style === "deepObject") return bracketed(name.replace(/\[\]$/, ""), value, encode, []);
  if (!explode) {
    const text = delimited(value, style, encode);
    return text === undefined ? [] : [[name, text]];
  }
  const fields = Array.isArray(value) ? [[name, value] as const] : fieldsOf(value);
  return fields.flatMap(([key, field]) => {
    const items = itemsOf([field].flat());
    // The form style says nothing of deeper values. Brackets are what servers read.
    if (items.some((item) => typeof item === "object")) return bracketed(key.replace(/\[\]$/, ""), field, encode, []);
    return items.map((item): Pair => [key, encode(scalarText(item))]);
  });
}
