// Each request and its answer, for `onWire`: whole, but for the secrets in them.

import { type Call, quietly } from "../call.js";
import type { OperationDescriptor } from "../descriptor.js";
import { escapeRegExp, percentEncode } from "../escape.js";
import { isObject, mapJson } from "../json.js";
import { textIn } from "../response/decode.js";
import { isShortPassword, MASK, Secrets, secretSourcesOf } from "../secrets.js";
import { isSecretHeader, isSecretName } from "../sensitive.js";
import { peek } from "../sources.js";
import type { WireBody, WireRecord } from "../types.js";
import type { Access } from "./access.js";
import { type Fault, type HttpRequest, type HttpResponse, headerOf, type ResponseHeaders } from "./transport.js";

export interface Sending {
  call: Call;
  tool: OperationDescriptor;
  access: Access;
  to: WireRecord["to"];
}

/** Gives the outcome as it is, once the listener has had it. */
export async function tellOnWire(sending: Sending, request: HttpRequest, pending: Promise<HttpResponse | Fault>) {
  const startedAt = performance.now();
  const outcome = await pending;
  const durationMs = performance.now() - startedAt;
  const { call, to } = sending;
  quietly(() => {
    const masked = new WireMask(sending, request).apply(outcome);
    const { name: tool, id, options } = call;
    return call.toolset.onWire?.({ tool, id, callId: options.callId, to, ...masked, durationMs });
  });
  return outcome;
}

/** All that a sign-in says in the open (RFC 6749, 7523 and 8693). Any other value may be a token. */
const OPEN_IN_SIGN_IN = /^(\w+_(type|use)|client_id|scope|audience|resource|\w*expires_in|error\w*)$/;

/** A string of JSON and, if that is a key, the string that it holds. */
const JSON_TEXT = /("[^"\\]*(?:\\.[^"\\]*)*")(?:(\s*:\s*)("[^"\\]*(?:\\.[^"\\]*)*"))?/g;
/** A cookie's name and value. `fetch` and older dispatchers join several with commas. */
const SET_COOKIE = /((?:^|,)[^=;,]*=)[^;]*/g;
const PAIR = /(^|[?&])([^=&?]*)=([^&]*)/g;

/** A secret is found by its value, as in results, and by its place, which also holds for one that is short or new. */
class WireMask {
  readonly #sending: Sending;
  readonly #request: HttpRequest;
  /** Beside those of the call's access. */
  readonly #more = new Secrets();
  /** Too short to be sought in an answer. In the request, they are masked where they stand alone. */
  readonly #short: string[] = [];

  constructor(sending: Sending, request: HttpRequest) {
    this.#sending = sending;
    this.#request = request;
    const { call, tool, to } = sending;
    for (const source of secretSourcesOf({ ...tool, auth: [] })) this.#add(peek(source, call.context));
    this.#addArguments(call.input);
    if (to === "api") return;
    for (const [name, value] of new URLSearchParams(String(request.body))) {
      if (!OPEN_IN_SIGN_IN.test(name)) this.#add(value);
    }
  }

  apply(outcome: HttpResponse | Fault): Pick<WireRecord, "request" | "response" | "fault"> {
    const { method, origin, path, headers, body } = this.#request;
    const inRequest = (text: string) => this.#withoutShort(this.#text(text));
    const query = path.replace(PAIR, (pair, start, name) =>
      this.#isKey("query", name) ? `${start}${name}=${MASK}` : pair,
    );
    const request = {
      method,
      url: inRequest(origin + query),
      headers: this.#headers(headers, inRequest) as Record<string, string>,
      body: body === undefined ? undefined : maskedBody(body, headers["content-type"], inRequest),
    };
    if ("fault" in outcome) {
      // A host with several addresses fails with a code alone.
      const { message, code } = Object(outcome.fault);
      return { request, fault: { message: this.#text(String(message || code || outcome.fault)), sent: outcome.sent } };
    }
    const { status, unreadable } = outcome;
    const response = {
      status,
      headers: this.#headers(outcome.headers, (text) => this.#text(text)),
      body: maskedBody(outcome.body, headerOf(outcome.headers, "content-type"), (text) => this.#answer(text, status)),
    };
    return { request, response: unreadable ? { ...response, unreadable } : response };
  }

  #add(value: unknown): void {
    this.#more.addValue(value);
    mapJson(value, (leaf) => {
      const text = typeof leaf === "string" || typeof leaf === "number" ? String(leaf).trim() : "";
      if (text && isShortPassword(text)) this.#short.push(text, percentEncode(text), JSON.stringify(text).slice(1, -1));
    });
  }

  #isSecretField(name: string): boolean {
    return isSecretName(name) || (this.#sending.tool.secretNames?.includes(name) ?? false);
  }

  #addArguments(value: unknown): void {
    if (!Array.isArray(value) && !isObject(value)) return;
    for (const [key, field] of Object.entries(value)) {
      if (this.#isSecretField(key)) this.#add(field);
      else this.#addArguments(field);
    }
  }

  /** Whether an API key goes there, from the whitelist or from the host's provider. */
  #isKey(location: "query" | "header", sentAs: string): boolean {
    const { auth = [], security = [] } = this.#sending.tool;
    const spelt = (name: string) => (location === "query" ? percentEncode(name) : name.toLowerCase());
    return [...auth, ...security.flat()].some(
      (one) => one.type === "apiKey" && one.in === location && spelt(one.name) === sentAs,
    );
  }

  #text(text: string): string {
    return this.#more.mask(this.#sending.access.secrets.mask(text));
  }

  #withoutShort(text: string): string {
    if (this.#short.length === 0) return text;
    const any = this.#short.map(escapeRegExp).join("|");
    return text.replace(new RegExp(`(?<=^|[^A-Za-z\\d]|%[\\dA-F]{2})(${any})(?![A-Za-z\\d])`, "g"), MASK);
  }

  #headers(headers: ResponseHeaders, mask: (text: string) => string): WireHeaders {
    const { idempotencyKey, headers: configured = {} } = this.#sending.tool;
    const shown = (name: string, value: string) => {
      if (name === "cookie") return value.replace(/=[^;]*/g, `=${MASK}`);
      if (name === "set-cookie") return mask(value.replace(SET_COOKIE, `$1${MASK}`));
      if (name === "authorization") return `${/^[A-Za-z]+ (?=\S)/.exec(mask(value))?.[0] ?? ""}${MASK}`;
      const source = Object.entries(configured).find(([key]) => key.toLowerCase() === name)?.[1];
      const isSecret = this.#isKey("header", name) || isSecretHeader(name, source);
      return isSecret && name !== idempotencyKey?.toLowerCase() ? MASK : mask(value);
    };
    const entries = Object.entries(headers).map(([name, value = ""]) => {
      const each = (one: string) => shown(name.toLowerCase(), one);
      return [this.#text(name), Array.isArray(value) ? value.map(each) : each(value)];
    });
    return Object.fromEntries(entries);
  }

  /** JSON keeps its layout. In an API's failure, a key such as `password` holds what is wrong with that field. */
  #answer(text: string, status: number): string {
    const isSignIn = this.#sending.to === "token";
    if (!/^\s*[[{]/.test(text)) return isSignIn && status < 300 && text ? MASK : this.#text(text);
    const isSecret = (key: string) =>
      isSignIn ? !OPEN_IN_SIGN_IN.test(key) : status < 300 && this.#isSecretField(key);
    const shown = (literal: string, isHidden = false) => {
      const plain = textOf(literal);
      const masked = isHidden && plain ? MASK : this.#text(plain);
      return masked === plain ? literal : JSON.stringify(masked);
    };
    const masked = text.replace(JSON_TEXT, (_, first, colon, value) =>
      value ? shown(first) + colon + shown(value, isSecret(textOf(first))) : shown(first),
    );
    return this.#text(masked);
  }
}

type WireHeaders = NonNullable<WireRecord["response"]>["headers"];

/** What a JSON string says, however it is escaped. */
function textOf(literal: string): string {
  try {
    return literal.includes("\\") ? JSON.parse(literal) : literal.slice(1, -1);
  } catch {
    return literal;
  }
}

/** Bytes that are no text are masked one character a byte, since a multipart body has fields beside its files. */
function maskedBody(body: WireBody, contentType: string | undefined, mask: (text: string) => string): WireBody {
  const text = typeof body === "string" ? body : textIn(body, contentType);
  if (text !== undefined) return mask(text);
  let characters = "";
  for (let at = 0; at < body.length; at += 8192)
    characters += String.fromCharCode(...(body as Uint8Array).subarray(at, at + 8192));
  return Uint8Array.from(mask(characters), (character) => character.charCodeAt(0));
}
