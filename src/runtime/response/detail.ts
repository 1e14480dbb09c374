// The API's own words for a failure.

import { EACH_ITEM, type ExpectedResponse, type OperationDescriptor } from "../descriptor.js";
import { clip, oneLine } from "../escape.js";
import { getOwn, isObject, type JsonObject } from "../json.js";
import { essenceOf } from "../media-types.js";
import type { Secrets } from "../secrets.js";
import { type Body, isWebPage } from "./decode.js";
import { xmlAsJson } from "./xml.js";

const MAX_CHARS = 500;
const MAX_MESSAGES = 10;
const MAX_DEPTH = 7;
/** The most keys with other names that lie on the way to one message. */
export const MAX_DETOURS = 2;

const FAULT_LISTS = "(non_?field_?|field_?|validation_?)?errors|(field_?)?violations|invalid[_-]?params";
const SURE_NAMES = `${FAULT_LISTS}|error|(error_?|exception_?)?(messages?|msg)|(error|exception)_?(description|summary|details?)|fault_?string|diagnostics`;
const namedAs = (names: string) => new RegExp(`^(${names})$`, "i");

/** What holds a message at the top of an error, or inside another such field. */
export const MESSAGE_KEY = namedAs(`${SURE_NAMES}|title|description|details?|reason|default_?message`);
/** After a detour, a `title` or `description` is more likely a record's. */
export const SURE_MESSAGE_KEY = namedAs(SURE_NAMES);
const FAULT_LIST_KEY = namedAs(FAULT_LISTS);
/** A message may be an object, as with a language tag. */
const TEXT_KEY = namedAs("value|text");
/** A record's, and not a request's. */
const ID_KEY = /^(_?id|pk|uu?id|guid)$|^(?!request|trace|correlation|error|log).*[a-z](_id|I[dD])$/;
/** The server's insides, and echoes of the request. */
const NO_DETOUR = /stack|trace|debug|^(input|request.*|.*value)$/i;
const SUBJECT_KEYS = ["loc", "field", "param", "name", "path", "pointer", "property"];
const STACK_TRACE = /\n\s+at |\bTraceback \(|\n\s*File "|\ngoroutine \d|\bStack ?trace:|\sat \S+ ?\(\S+:\d+/i;
const HOST = /(?<=:\/\/)[^\s/"']+|\b(localhost|(?!\d+\.\d+:)[\w-]+(\.[\w-]+)+):\d{2,}/g;

/** An object may map the name of an input to what is wrong with it: in lists only, or in any form. */
type FaultsByField = "lists" | "any" | undefined;

function faultsUnder(key: string): FaultsByField {
  if (/errors$/i.test(key)) return "any";
  return key === "message" ? "lists" : undefined;
}

const isTextOf = (parent: string, key: string) => TEXT_KEY.test(key) && /message|msg|^details$/i.test(parent);

/** Whether `collect` can quote this field of an object that it has found under `parent`. */
export const isQuotedIn = (parent: string, key: string) =>
  MESSAGE_KEY.test(key) || isTextOf(parent, key) || faultsUnder(parent) !== undefined || SUBJECT_KEYS.includes(key);

/** As `faultsUnder`, for a whole body, which is about the inputs only in a 400 or 422. */
function faultsAtTop(body: unknown, { status, tool }: DetailSource): FaultsByField {
  if (!isObject(body) || (status !== 400 && status !== 422)) return undefined;
  const inputs = (tool.request.inputs ?? []).filter((placement) => "arg" in placement).map(({ to }) => to[1]);
  if (Object.keys(body).every((key) => inputs.includes(key))) return "any";
  return isFaultMap(body) ? "lists" : undefined;
}

function subjectOf(entry: unknown): string {
  const named = SUBJECT_KEYS.map((key) => getOwn(entry, key)).find(Boolean);
  const steps = [named ?? getOwn(getOwn(entry, "source"), "pointer")].flat();
  return steps.filter((step) => typeof step === "string" || typeof step === "number").join(".");
}

interface Walk {
  found: Set<string>;
  /** In lower case, the names that are never read after a detour. */
  withheld: Set<string>;
}

/** Where a walk is. */
interface Place {
  key: string;
  subject: string;
  depth: number;
  detoursLeft: number;
  /** The key is no message's, so what it holds is not quoted, only searched. */
  isDetour?: boolean;
  byField?: FaultsByField;
}

function collect(value: unknown, place: Place, walk: Walk): void {
  const { subject, isDetour, byField, detoursLeft } = place;
  const { found } = walk;
  if (place.depth > MAX_DEPTH || found.size >= MAX_MESSAGES) return;
  const depth = place.depth + 1;
  if (typeof value === "string") {
    if (!isDetour && value.trim()) found.add(subject ? `${subject}: ${value}` : value);
  } else if (Array.isArray(value)) {
    // The `name` of what a detour finds may be a record's.
    const inner = { ...place, depth, byField: undefined };
    for (const item of value) collect(item, { ...inner, subject: (!isDetour && subjectOf(item)) || subject }, walk);
  } else if (isObject(value)) {
    const before = found.size;
    const isRecord = Object.keys(value).some((key) => ID_KEY.test(key));
    const names = isDetour ? (isRecord ? FAULT_LIST_KEY : SURE_MESSAGE_KEY) : MESSAGE_KEY;
    for (const [key, field] of Object.entries(value)) {
      if (isDetour && walk.withheld.has(key.toLowerCase())) continue;
      const inner = { key, subject, depth, detoursLeft };
      const isFault = Array.isArray(field)
        ? byField !== undefined
        : byField === "any" && typeof field === "string" && !MESSAGE_KEY.test(key);
      if (isFault && !/stack|trace/i.test(key)) collect(field, { ...inner, subject: key }, walk);
      else if (names.test(key) || (!isDetour && isTextOf(place.key, key)))
        collect(field, { ...inner, byField: faultsUnder(key) }, walk);
      else if (detoursLeft > 0 && !NO_DETOUR.test(key) && !(isDetour && isRecord)) {
        const about = byField === "any" ? key : subject;
        collect(field, { ...inner, subject: about, detoursLeft: detoursLeft - 1, isDetour: true }, walk);
      }
    }
    // Some APIs state a field's fault by a code alone.
    if (subject && found.size === before && typeof value.code === "string") collect(value.code, place, walk);
  }
}

/** The body without the fields that the tool withholds, unless it is an error in a form that the API declares. */
function withoutWithheld(value: unknown, contentType: string, expected: ExpectedResponse): unknown {
  const { withheld, errorKeys = [] } = expected;
  if (!withheld || essenceOf(contentType) === "application/problem+json") return value;
  if (Array.isArray(value))
    return value.map((item) => (Array.isArray(item) ? [] : withoutWithheld(item, contentType, expected)));
  if (!isObject(value) || errorKeys.some((keys) => Object.keys(value).every((key) => keys.includes(key)))) return value;
  // A list in place of a field that is no list is not that field, but what is wrong with the input of its name.
  const isWithheld = (key: string, field: unknown) =>
    withheld.includes(key + EACH_ITEM) || (withheld.includes(key) && !(Array.isArray(field) && isFaultMap(value)));
  return Object.fromEntries(Object.entries(value).filter(([key, field]) => !isWithheld(key, field)));
}

/** Django REST framework and Rails answer with nothing but a list of faults for each field. */
const isFaultMap = (value: unknown) =>
  isObject(value) &&
  Object.entries(value).every(([key, field]) => Array.isArray(field) && !/^(errors|detail)$/.test(key));

const ERROR_KEY = /^(err.*|messages?|msg|detail|code|status(_?code)?|success|ok|(request|trace)_?id|timestamp)$/i;

/** All of an object that has only what errors have, and else its fields that are named as errors. */
function errorPartOf(object: JsonObject): JsonObject {
  const isError = Object.entries(object).every(([key, field]) => field === null || ERROR_KEY.test(key));
  return isError ? object : Object.fromEntries(Object.entries(object).filter(([key]) => /^err/i.test(key)));
}

/** Faults of the fields inside an input, as in `[{}, { quantity: ["Too many"] }]`. Undefined for anything else. */
function nestedFaults(value: unknown, subject: string, depth = 0): string[] | undefined {
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return undefined;
  const faults = Object.entries(value).map(([key, field]) => {
    if (typeof field === "string") return Array.isArray(value) && depth > 0 ? [`${subject}: ${field}`] : undefined;
    return nestedFaults(field, `${subject}.${key}`, depth + 1);
  });
  return faults.includes(undefined) ? undefined : (faults as string[][]).flat();
}

/** The fields of an XML error. Its root is often named as no message is. */
function xmlError(xml: string, { withheld = [] }: ExpectedResponse): unknown {
  const document = xmlAsJson(xml);
  const [[name, content] = [""]] = Object.entries(document);
  if (MESSAGE_KEY.test(name) || !isObject(content)) return document;
  const hidden = withheld.map((key) => key.replace(EACH_ITEM, "").toLowerCase());
  return Object.fromEntries(Object.entries(content).filter(([key]) => !hidden.includes(key.toLowerCase())));
}

/** What a challenge says is wrong with the credential (RFC 6750, section 3). */
function challengeMessages(challenge = ""): string[] {
  const parameters = [...challenge.matchAll(/(?<![\w-])([\w-]+) *= *(?:"((?:[^"\\]|\\.)*)"|([^\s,"]*))/g)];
  return parameters.flatMap(([, name = "", quoted, bare]) => {
    const value = quoted?.replace(/\\(.)/g, "$1") ?? bare;
    if (!value || !/^(error|error_description|scope)$/i.test(name)) return [];
    return /scope/i.test(name) ? `it needs the scope ${value}` : value;
  });
}

function messagesIn(source: DetailSource): Set<string> {
  const { body, status, contentType = "", tool, isGuess } = source;
  const expected = tool.response ?? {};
  const found = new Set<string>();
  const walk = { found, withheld: new Set(expected.withheldInside?.map((key) => key.toLowerCase())) };
  // The body of a 2xx is made of records, so only what the planner has named is read below its top.
  const top = { key: "", subject: "", depth: 0, detoursLeft: status >= 400 ? MAX_DETOURS : 0 };
  if (body.kind === "text" && status >= 400) {
    const isPlain = /^(text\/plain|)$/.test(essenceOf(contentType)) && !/^\s*[<[{]/.test(body.value);
    if (isPlain && body.value.length <= MAX_CHARS) found.add(body.value);
    else if (/^\s*</.test(body.value) && !isWebPage(body, contentType))
      collect(xmlError(body.value, expected), top, walk);
  } else if (body.kind === "json" && (status >= 400 || isObject(body.value))) {
    const value = withoutWithheld(body.value, contentType, expected);
    const byField = faultsAtTop(body.value, source);
    collect(isGuess ? errorPartOf(value as JsonObject) : value, { ...top, byField }, walk);
    for (const path of (!isGuess && expected.reasons) || []) collect(path.reduce(getOwn, body.value), top, walk);
    if (byField === "any") {
      const nested = Object.entries(body.value as JsonObject).flatMap(([key, field]) => nestedFaults(field, key) ?? []);
      for (const fault of nested.slice(0, MAX_MESSAGES)) found.add(fault);
    }
  }
  if (status === 401 || status === 403) for (const message of challengeMessages(source.challenge)) found.add(message);
  return found;
}

interface DetailSource {
  body: Body;
  status: number;
  contentType: string | undefined;
  /** The `WWW-Authenticate` header. */
  challenge?: string | undefined;
  tool: Pick<OperationDescriptor, "request" | "response">;
  /** Nothing says that the body is an error. It may be a record, with fields that nobody has named. */
  isGuess: boolean;
}

/** One short line with no secret, stack trace or host, or "". */
export function errorDetail(
  source: DetailSource,
  { secrets, hostname }: { secrets: Secrets; hostname: string },
): string {
  const found = messagesIn(source);
  const messages = [...found].map((message) => {
    const masked = secrets.mask(message).slice(0, 4 * MAX_CHARS);
    const text = (masked.split(STACK_TRACE)[0] as string).replace(HOST, "[host]");
    // A host such as `api` is also an ordinary word.
    return (hostname.includes(".") ? text.replaceAll(hostname, "[host]") : text).replace(/\s+/g, " ").trim();
  });
  return clip(oneLine(messages.filter(Boolean).join("; ")), MAX_CHARS);
}
