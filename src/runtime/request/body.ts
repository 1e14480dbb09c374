// Request bodies of each kind. Multipart follows RFC 7578.

import { utf8fromString } from "@exodus/bytes/utf8.js";
import { sha256 } from "#platform";
import { concatBytes, decodeBase64 } from "../bytes.js";
import type { Encoding, FileArgument, RequestBody } from "../descriptor.js";
import { fileTypeOf } from "../file-types.js";
import { getOwn, isObject, type JsonObject, writeJson } from "../json.js";
import { essenceOf, isInRange } from "../media-types.js";
import {
  contentText,
  type Encode,
  formPairs,
  hasStyle,
  itemsOf,
  joinPairs,
  type Pair,
  scalarText,
  Unsendable,
  urlEncoder,
  verbatim,
  wellFormed,
} from "./styles.js";
import type { RequestWriter } from "./writer.js";

interface EncodedBody {
  content: string | Uint8Array;
  contentType: string;
}

interface Field {
  name: string;
  value: unknown;
  encoding: Encoding & { file?: true };
  /** The field as text, for one that is no file. */
  pairs: Pair[];
}

const UNTYPED = "application/octet-stream";

/** A spec may give a wildcard, which names no type to send. */
const exactType = ({ mediaType }: RequestBody) => (mediaType.includes("*") ? undefined : mediaType);

function objectIn(value: unknown): JsonObject {
  if (!isObject(value)) throw new Unsendable("expected object");
  return value;
}

/** What the argument says, or else its bytes, or its name. */
function ownTypeOf({ contentType, name }: FileArgument, content: Uint8Array, offered: string[]): string | undefined {
  if (contentType && contentType !== UNTYPED) return contentType;
  const isNamed = (type: string) => name.toLowerCase().endsWith(`.${essenceOf(type).split("/")[1]}`);
  return fileTypeOf(content) ?? offered.find((type) => !type.includes("*") && isNamed(type));
}

/** A file, under its own type if that is among the `offered`, which may be ranges. */
function encodeFile(file: FileArgument, offered: string[]): { content: Uint8Array; contentType: string } {
  const content = file.encoding === "base64" ? decodeBase64(file.content) : utf8fromString(wellFormed(file.content));
  const own = ownTypeOf(file, content, offered);
  const [only = "", other] = offered;
  if (!own && !other) return { content, contentType: only.includes("*") ? UNTYPED : only };
  for (const wanted of own ? [own, UNTYPED] : [UNTYPED]) {
    const listed = offered.find((type) => essenceOf(type) === essenceOf(wanted));
    if (listed || offered.some((range) => isInRange(wanted, range))) return { content, contentType: listed ?? wanted };
  }
  const fault = own ? `is ${essenceOf(own)}` : "needs a contentType";
  throw new Unsendable(`the file ${fault}, and the API takes ${offered.join(", ")}`);
}

/** With no style, OpenAPI repeats a field for each item of a list, and writes an object as JSON. */
export function fieldPairs(name: string, value: unknown, encoding: Encoding, encode: Encode, perItem = false): Pair[] {
  if (hasStyle(encoding)) return formPairs(name, value, { ...encoding, contentType: "" }, encode);
  const { contentType } = encoding;
  const items = contentType && !perItem ? [value] : itemsOf([value].flat());
  return items.map((item): Pair => [name, encode(contentType ? contentText(item, contentType) : scalarText(item))]);
}

const isEmptyList = (value: unknown) => Array.isArray(value) && itemsOf(value).length === 0;

/** A form has no null and no empty list. An empty value is how one clears a field. */
function withBlanks(value: unknown): unknown {
  if (value === null || isEmptyList(value)) return "";
  if (Array.isArray(value)) return itemsOf(value).map(withBlanks);
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, field]) => [key, withBlanks(field)]))
    : value;
}

function fieldsOf(
  body: RequestBody,
  value: unknown,
  writer: RequestWriter,
  encoder: (encoding: Encoding) => Encode,
): Field[] {
  return Object.entries(objectIn(value)).map(([name, field]) => {
    const encoding: Field["encoding"] = getOwn(body.fields, name) ?? {};
    const pairs = writer.checkedPairs("body", name, (): Pair[] => {
      if (field === null) return [[name, ""]];
      // With no style, what is inside a field is JSON, which needs no blanks.
      const given = hasStyle(encoding) && !isEmptyList(field) ? withBlanks(field) : field;
      const written = fieldPairs(name, given, encoding, encoder(encoding), body.perItem);
      if (written.length > 0 || !isEmptyList(field)) return written;
      writer.checkOptional("body", name);
      return [[name, ""]];
    });
    return { name, value: field, encoding, pairs };
  });
}

export function encodeBody(body: RequestBody, value: unknown, writer: RequestWriter): EncodedBody {
  switch (body.kind) {
    case "json":
      return { content: writeJson(value), contentType: exactType(body) ?? "application/json" };
    case "text":
      return { content: wellFormed(scalarText(value)), contentType: exactType(body) ?? "text/plain" };
    case "binary":
      return encodeFile(objectIn(value) as unknown as FileArgument, [body.mediaType, ...(body.otherTypes ?? [])]);
    case "form": {
      if (typeof value === "string") return { content: wellFormed(value), contentType: body.mediaType };
      const pairs = fieldsOf(body, value, writer, urlEncoder).flatMap((field) => field.pairs);
      return { content: joinPairs(pairs), contentType: body.mediaType };
    }
    case "multipart":
      return multipartBody(body, value, writer);
  }
}

/** As browsers write a name, and with no backslash to escape the closing quote. */
const quoted = (name: string) => `"${wellFormed(name).replace(/["\\\p{Cc}]/gu, encodeURIComponent)}"`;

function part(name: string, content: Uint8Array, contentType?: string, fileName?: string): Uint8Array {
  const file = fileName === undefined ? "" : `; filename=${quoted(fileName)}`;
  const type = contentType ? `Content-Type: ${contentType}\r\n` : "";
  return concatBytes([
    utf8fromString(`Content-Disposition: form-data; name=${quoted(name)}${file}\r\n${type}\r\n`),
    content,
  ]);
}

function partsOf({ name, value, encoding, pairs }: Field): Uint8Array[] {
  const items = itemsOf([value].flat());
  if (encoding.file) {
    const offered = (encoding.contentType ?? "*/*").split(",").map((type) => type.trim());
    return (items as FileArgument[]).map((file) => {
      const { content, contentType } = encodeFile(file, offered);
      return part(name, content, contentType, file.name);
    });
  }
  // A spec may list several types, or a wildcard, and then names none.
  const declared = /[*,]/.test(encoding.contentType ?? "") ? undefined : encoding.contentType;
  const implied = items.some((item) => typeof item === "object") ? "application/json" : undefined;
  const contentType = hasStyle(encoding) || pairs[0]?.[1] === "" ? undefined : (declared ?? implied);
  return pairs.map(([key, text]) => part(key, utf8fromString(wellFormed(text)), contentType));
}

function multipartBody(body: RequestBody, value: unknown, writer: RequestWriter): EncodedBody {
  const mediaType = exactType(body) ?? "multipart/form-data";
  const parts = fieldsOf(body, value, writer, () => verbatim).flatMap((field) =>
    writer.writing(["body", field.name], () => partsOf(field)),
  );
  // No content can hold its own hash, and equal calls make equal requests.
  const boundary = sha256(parts.map((bytes) => sha256(bytes)).join()).slice(0, 40);
  const framed = parts.flatMap((bytes) => [utf8fromString(`--${boundary}\r\n`), bytes, utf8fromString("\r\n")]);
  return {
    content: concatBytes([...framed, utf8fromString(`--${boundary}--\r\n`)]),
    contentType: `${mediaType.split(";")[0]}; boundary=${boundary}`,
  };
}
