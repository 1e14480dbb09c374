import { clip, oneLine } from "../escape.js";
import { getOwn, isObject } from "../json.js";
import type { Secrets } from "../secrets.js";
import type { Body } from "./decode.js";

const MAX_CHARS = 500;
const MAX_MESSAGES = 10;
const MAX_DEPTH = 5;
const MESSAGE_KEY =
  /^(title|(error_?)?(messages?|msg)|error_?(description|summary)|description|details?|errors?|(non_?field_?|field_?|validation_?)errors|(field_?)?violations|invalid[_-]?params|reason|default_?message)$/i;
/** Keys whose value may map the name of an input to what is wrong with it. */
const FAULTS_BY_FIELD = /errors$|^message$/i;
const SUBJECT_KEYS = ["loc", "field", "param", "name", "path", "pointer", "property"];
const STACK_TRACE = /\n\s+at |\bTraceback \(|\n\s*File "|\ngoroutine \d|\bStack ?trace:|\sat \S+ ?\(\S+:\d+/i;
const HOST = /(?<=:\/\/)[^\s/"']+|\b(localhost|(?!\d+\.\d+:)[\w-]+(\.[\w-]+)+):\d{2,}/g;

function subjectOf(entry: unknown): string {
  const named = SUBJECT_KEYS.map((key) => getOwn(entry, key)).find(Boolean);
  const steps = [named ?? getOwn(getOwn(entry, "source"), "pointer")].flat();
  return steps.filter((step) => typeof step === "string" || typeof step === "number").join(".");
}

function collect(value: unknown, subject: string, depth: number, found: Set<string>, byField = false): void {
  if (depth > MAX_DEPTH || found.size >= MAX_MESSAGES) return;
  if (typeof value === "string") {
    if (value.trim()) found.add(subject ? `${subject}: ${value}` : value);
  } else if (Array.isArray(value)) {
    for (const item of value) collect(item, subjectOf(item) || subject, depth + 1, found);
  } else if (isObject(value)) {
    const before = found.size;
    for (const [key, field] of Object.entries(value)) {
      if (byField && Array.isArray(field) && !/stack|trace/i.test(key)) collect(field, key, depth + 1, found);
      else if (MESSAGE_KEY.test(key)) collect(field, subject, depth + 1, found, FAULTS_BY_FIELD.test(key));
    }
    // Some APIs state a field's fault by a code alone.
    if (subject && found.size === before && typeof value.code === "string") collect(value.code, subject, depth, found);
  }
}

/** The API's own message, from the usual JSON fields: one short line with no secret, stack trace or host, or "". */
export function errorDetail(body: Body, status: number, secrets: Secrets, hostname?: string): string {
  if (body.kind !== "json") return "";
  const found = new Set<string>();
  // Django REST framework and Rails answer with nothing but a list of faults for each field.
  const isByField = ([key, value]: [string, unknown]) => Array.isArray(value) && !/^(errors|detail)$/.test(key);
  collect(body.value, "", 0, found, [400, 422].includes(status) && Object.entries(body.value ?? {}).every(isByField));
  const messages = [...found].map((message) => {
    const masked = secrets.mask(message).slice(0, 4 * MAX_CHARS);
    const text = (masked.split(STACK_TRACE)[0] as string).replace(HOST, "[host]");
    // A host such as `api` is also an ordinary word.
    return (hostname?.includes(".") ? text.replaceAll(hostname, "[host]") : text).replace(/\s+/g, " ").trim();
  });
  return clip(oneLine(messages.filter(Boolean).join("; ")), MAX_CHARS);
}
