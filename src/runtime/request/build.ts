// Turns validated arguments into a request.

import { convertInput } from "../convert.js";
import type { Encoding, InputRule, RequestDescriptor } from "../descriptor.js";
import { percentEncode } from "../escape.js";
import { getOwn, isObject, type JsonObject, setOwn } from "../json.js";
import { mediaKindOf } from "../media-types.js";
import type { Context } from "../types.js";
import { encodeBody, fieldPairs } from "./body.js";
import { createPathFiller } from "./path.js";
import { type Placed, place } from "./place.js";
import { contentText, formPairs, joinPairs, simpleText, Unsendable, urlEncoder, verbatim } from "./styles.js";
import { RequestWriter } from "./writer.js";

/** Encoded, and without the base URL, configured headers or credentials. */
export interface BuiltRequest {
  method: string;
  path: string;
  /** Without the `?`; empty if there is none. */
  query: string;
  /** Names are in lower case. It has `accept` and `content-type`. */
  headers: Record<string, string>;
  /** Each is `name=value`, or several of those joined by `&`. */
  cookies: string[];
  body?: string | Uint8Array;
}

const PARAMETER_WRITERS = Object.entries({
  query: addQueryParameter,
  querystring: addWholeQuery,
  header: addHeader,
  cookie: addCookie,
});

/** Prepares a tool's requests. The builder throws `invalid_input`, or `misconfigured` for a value of the host's. */
export function createRequestBuilder(request: RequestDescriptor, inputRules: InputRule[] = []) {
  const { method, body, accept, inputs = [] } = request;
  const writer = new RequestWriter(request);
  const fillPath = createPathFiller(writer);

  // `adjust` may change the placed values before they are written, as paging and `merge` do.
  return (wireInput: JsonObject, context?: Context, adjust?: (placed: Placed) => Placed): BuiltRequest => {
    const own = place(inputs, inputRules.reduce(convertInput, wireInput), context);
    const placed = adjust ? adjust(own) : own;
    const { path, query } = fillPath(placed.path);
    const built: BuiltRequest = { method, path, query, headers: accept ? { accept } : {}, cookies: [] };
    for (const [location, add] of PARAMETER_WRITERS) {
      const values = placed[location];
      if (values) for (const [name, value] of Object.entries(values)) add(writer, built, name, value);
    }

    const value = placed.body === undefined && body?.required ? {} : placed.body;
    if (body && value !== undefined) {
      const { content, contentType } = writer.writing(["body"], () => encodeBody(body, value, writer));
      built.headers["content-type"] = contentType;
      built.body = content;
    }
    return built;
  };
}

function addQuery(built: BuiltRequest, pairs: string): void {
  if (pairs) built.query += built.query ? `&${pairs}` : pairs;
}

function addQueryParameter(writer: RequestWriter, built: BuiltRequest, name: string, value: unknown): void {
  const encoding = writer.encodingOf("query", name);
  const write = () => formPairs(name, value, encoding, urlEncoder(encoding));
  addQuery(built, joinPairs(writer.checkedPairs("query", name, write)));
}

/** A header encodes nothing, so a comma would make two items of one. */
function headerItem(text: string): string {
  if (text.includes(",")) throw new Unsendable('an item cannot contain ","');
  return text;
}

function addHeader(writer: RequestWriter, built: BuiltRequest, name: string, value: unknown): void {
  writer.writing(["header", name], () => {
    const encoding = writer.encodingOf("header", name);
    const hasItems = typeof value === "object" && !encoding.contentType;
    const text = simpleText(name, value, encoding, hasItems ? headerItem : verbatim);
    if (!text?.trim()) writer.checkOptional("header", name);
    if (text === undefined) return;
    if (/[^\t -~\xa0-\xff]/.test(text)) {
      throw new Unsendable("cannot contain line breaks, control characters or characters outside Latin-1");
    }
    setOwn(built.headers, name.toLowerCase(), text);
  });
}

/** `style: cookie` encodes nothing, so what would end the value is refused. */
function rawCookieText(text: string): string {
  if (/[^!-~]|[";\\]/.test(text))
    throw new Unsendable('cannot contain spaces, ", ; or \\, or characters outside ASCII');
  return text;
}

/** Exploded, `style: cookie` makes a cookie of each pair, and `form` joins them with `&` as in a query. */
function addCookie(writer: RequestWriter, built: BuiltRequest, name: string, value: unknown): void {
  const encoding = writer.encodingOf("cookie", name);
  const isRaw = encoding.style === "cookie";
  const encode = isRaw ? rawCookieText : urlEncoder(encoding);
  const pairs = writer.checkedPairs("cookie", name, () => formPairs(name, value, encoding, encode));
  if (isRaw) for (const pair of pairs) built.cookies.push(joinPairs([pair]));
  else if (pairs.length > 0) built.cookies.push(joinPairs(pairs));
}

/** OpenAPI 3.2's parameter that is the whole query. */
function addWholeQuery(writer: RequestWriter, built: BuiltRequest, name: string, value: unknown): void {
  const { contentType = "application/x-www-form-urlencoded", fields } = writer.encodingOf("querystring", name);
  if (value == null) return;
  const pairsOf = ([key, field]: [string, unknown]) => {
    const encoding = getOwn(fields, key) as Encoding | undefined;
    if (!encoding || field === null) return formPairs(name, { [key]: field }, {}, percentEncode);
    return fieldPairs(key, field, encoding, urlEncoder(encoding), true);
  };
  const write = () =>
    isObject(value) && mediaKindOf(contentType) === "form"
      ? joinPairs(writer.checkedPairs("query", name, () => Object.entries(value).flatMap(pairsOf)))
      : percentEncode(contentText(value, contentType));
  addQuery(built, writer.writing(["querystring", name], write));
}
