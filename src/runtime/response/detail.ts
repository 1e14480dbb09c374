// The API's own words for a failure.

import { EACH_ITEM, type ExpectedResponse, type OperationDescriptor } from "../descriptor.js";
import { clip, oneLine } from "../escape.js";
import { getOwn, isObject, type JsonObject } from "../json.js";
import { essenceOf } from "../media-types.js";
import type { Secrets } from "../secrets.js";
import type { Body } from "./decode.js";

const MAX_CHARS = 500;
const MAX_MESSAGES = 10;
const MAX_DEPTH = 5;
export const MESSAGE_KEY =
  /^(title|(error_?)?(messages?|msg)|error_?(description|summary)|description|details?|errors?|(non_?field_?|field_?|validation_?)errors|(field_?)?violations|invalid[_-]?params|reason|default_?message)$/i;
const SUBJECT_KEYS = ["loc", "field", "param", "name", "path", "pointer", "property"];
const STACK_TRACE = /\n\s+at |\bTraceback \(|\n\s*File "|\ngoroutine \d|\bStack ?trace:|\sat \S+ ?\(\S+:\d+/i;
const HOST = /(?<=:\/\/)[^\s/"']+|\b(localhost|(?!\d+\.\d+:)[\w-]+(\.[\w-]+)+):\d{2,}/g;

/** An object may map the name of an input to what is wrong with it: in lists only, or in any form. */
type FaultsByField = "lists" | "any" | undefined;

function faultsUnder(key: string): FaultsByField {
  if (/errors$/i.test(key)) return "any";
  return key === "message" ? "lists" : undefined;
}

/** Whether `collect` can quote this field of an object that it has found under `parent`. */
export const isQuotedIn = (parent: string, key: string) =>
  MESSAGE_KEY.test(key) || faultsUnder(parent) !== undefined || SUBJECT_KEYS.includes(key);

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

function collect(value: unknown, subject: string, depth: number, found: Set<string>, byField?: FaultsByField): void {
  if (depth > MAX_DEPTH || found.size >= MAX_MESSAGES) return;
  if (typeof value === "string") {
    if (value.trim()) found.add(subject ? `${subject}: ${value}` : value);
  } else if (Array.isArray(value)) {
    for (const item of value) collect(item, subjectOf(item) || subject, depth + 1, found);
  } else if (isObject(value)) {
    const before = found.size;
    for (const [key, field] of Object.entries(value)) {
      const isFault = Array.isArray(field)
        ? byField !== undefined
        : byField === "any" && typeof field === "string" && !MESSAGE_KEY.test(key);
      if (isFault && !/stack|trace/i.test(key)) collect(field, key, depth + 1, found);
      else if (MESSAGE_KEY.test(key)) collect(field, subject, depth + 1, found, faultsUnder(key));
    }
    // Some APIs state a field's fault by a code alone.
    if (subject && found.size === before && typeof value.code === "string") collect(value.code, subject, depth, found);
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

function messagesIn(source: DetailSource): Set<string> {
  const { body, status, contentType = "", tool, isGuess } = source;
  const found = new Set<string>();
  if (body.kind === "text") {
    const isPlain = /^(text\/plain|)$/.test(essenceOf(contentType)) && !/^\s*[<[{]/.test(body.value);
    if (isPlain && status >= 400 && body.value.length <= MAX_CHARS) found.add(body.value);
  } else if (body.kind === "json" && (status >= 400 || isObject(body.value))) {
    const value = withoutWithheld(body.value, contentType, tool.response ?? {});
    const byField = faultsAtTop(body.value, source);
    collect(isGuess ? errorPartOf(value as JsonObject) : value, "", 0, found, byField);
    if (byField === "any") {
      const nested = Object.entries(body.value as JsonObject).flatMap(([key, field]) => nestedFaults(field, key) ?? []);
      for (const fault of nested.slice(0, MAX_MESSAGES)) found.add(fault);
    }
  }
  return found;
}

interface DetailSource {
  body: Body;
  status: number;
  contentType: string | undefined;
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
