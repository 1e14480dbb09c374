// Request bodies of each kind. Multipart follows RFC 7578.

import { utf8fromString } from "@exodus/bytes/utf8.js";
import { sha256 } from "#platform";
import { concatBytes, decodeBase64 } from "../bytes.js";
import type { Encoding, FileArgument, RequestBody } from "../descriptor.js";
import { getOwn, isObject, type JsonObject, writeJson } from "../json.js";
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

function fileBytes({ content, encoding }: FileArgument): Uint8Array {
  return encoding === "base64" ? decodeBase64(content) : utf8fromString(wellFormed(content));
}

/** With no style, OpenAPI repeats a field for each item of a list, and writes an object as JSON. */
export function fieldPairs(name: string, value: unknown, encoding: Encoding, encode: Encode, perItem = false): Pair[] {
  // A form has no null. An empty value is how one clears a field.
  if (value === null) return [[name, ""]];
  if (hasStyle(encoding)) return formPairs(name, value, { ...encoding, contentType: "" }, encode);
  const { contentType } = encoding;
  const items = contentType && !perItem ? [value] : itemsOf([value].flat());
  return items.map((item): Pair => [name, encode(contentType ? contentText(item, contentType) : scalarText(item))]);
}

function fieldsOf(
  body: RequestBody,
  value: unknown,
  writer: RequestWriter,
  encoder: (encoding: Encoding) => Encode,
): Field[] {
  return Object.entries(objectIn(value)).map(([name, field]) => {
    const encoding: Field["encoding"] = getOwn(body.fields, name) ?? {};
    const pairs = writer.checkedPairs("body", name, () =>
      fieldPairs(name, field, encoding, encoder(encoding), body.perItem),
    );
    return { name, value: field, encoding, pairs };
  });
}

export function encodeBody(body: RequestBody, value: unknown, writer: RequestWriter): EncodedBody {
  switch (body.kind) {
    case "json":
      return { content: writeJson(value), contentType: exactType(body) ?? "application/json" };
    case "text":
      return { content: wellFormed(scalarText(value)), contentType: exactType(body) ?? "text/plain" };
    case "binary": {
      const file = objectIn(value) as unknown as FileArgument;
      return { content: fileBytes(file), contentType: exactType(body) ?? file.contentType ?? UNTYPED };
    }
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
  // A spec may list several types, or a wildcard, and then names none.
  const declared = /[*,]/.test(encoding.contentType ?? "") ? undefined : encoding.contentType;
  const items = itemsOf([value].flat());
  if (encoding.file) {
    return (items as FileArgument[]).map((file) =>
      part(name, fileBytes(file), declared ?? file.contentType ?? UNTYPED, file.name),
    );
  }
  const implied = items.some((item) => typeof item === "object") ? "application/json" : undefined;
  const contentType = hasStyle(encoding) ? undefined : (declared ?? implied);
  return pairs.map(([key, text]) => part(key, utf8fromString(wellFormed(text)), contentType));
}

function multipartBody(body: RequestBody, value: unknown, writer: RequestWriter): EncodedBody {
  const mediaType = exactType(body) ?? "multipart/form-data";
  const parts = fieldsOf(body, value, writer, () => verbatim).flatMap(partsOf);
  // No content can hold its own hash, and equal calls make equal requests.
  const boundary = sha256(parts.map((bytes) => sha256(bytes)).join()).slice(0, 40);
  const framed = parts.flatMap((bytes) => [utf8fromString(`--${boundary}\r\n`), bytes, utf8fromString("\r\n")]);
  return {
    content: concatBytes([...framed, utf8fromString(`--${boundary}--\r\n`)]),
    contentType: `${mediaType.split(";")[0]}; boundary=${boundary}`,
  };
}
