// The inputs that an operation offers to a whitelist.

import type { Location, RequestBody, Target } from "../../runtime/descriptor.js";
import { essenceOf, isInRange, type MediaKind, mediaKindOf } from "../../runtime/media-types.js";
import { preferredMedia } from "../../spec/media.js";
import { ANY_SCHEMA, ANY_VARIANT, intendedVariants, isBytes, isFile, throughLists } from "../../spec/schema.js";
import type { Media, Operation, OperationParameter, Schema, Variant } from "../../spec/types.js";
import { nonEmpty } from "../compact.js";
import { listNames, type Reporter } from "../reporter.js";
import type { ToolPlanning } from "../tool.js";

/** A parameter, or the whole body. */
export interface Slot {
  target: Target;
  location: Location;
  name: string;
  required: boolean;
  schema: Schema;
  description: string | undefined;
  /** A parameter's own. */
  example?: OperationParameter["example"];
}

export interface OfferedBody extends Slot {
  kind: RequestBody["kind"];
  mediaType: string;
  otherTypes: RequestBody["otherTypes"];
  encoding: Media["encoding"];
}

export interface Offer {
  parameters: (Slot & OperationParameter)[];
  /** Parameters that are never arguments: credentials, configured headers, and those that HTTP itself sets. */
  withheld: OperationParameter[];
  body: OfferedBody | undefined;
}

const PROTOCOL_HEADERS =
  /^(accept|accept-encoding|authorization|connection|content-(type|length|encoding)|cookie|expect|host|keep-alive|proxy-authorization|te|trailer|transfer-encoding|upgrade|x-http-method(-override)?|x-method-override)$/i;

export const sameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** Only a header's name ignores case. */
export const isNamed = (slot: Slot, name: string) =>
  slot.location === "header" ? sameName(slot.name, name) : slot.name === name;

export const slotsOf = ({ parameters, body }: Offer): Slot[] => (body ? [...parameters, body] : parameters);

export function offerOf({ operation, entry, access, schemes, report }: ToolPlanning, contentType?: string): Offer {
  const headers = [...Object.keys(access.headers ?? {}), ...(entry.idempotencyKey ? [entry.idempotencyKey] : [])];
  const isWithheld = (parameter: OperationParameter) =>
    (parameter.in === "header" &&
      (PROTOCOL_HEADERS.test(parameter.name) || headers.some((name) => sameName(name, parameter.name)))) ||
    schemes.some(
      (scheme) => scheme.type === "apiKey" && scheme.in === parameter.in && sameName(scheme.name, parameter.name),
    );
  return {
    parameters: operation.parameters
      .filter((parameter) => !isWithheld(parameter))
      .map((parameter) => ({ location: parameter.in, target: [parameter.in, parameter.name], ...parameter })),
    withheld: operation.parameters.filter(isWithheld),
    body: offeredBody(operation, contentType, report),
  };
}

const REQUEST_KINDS: MediaKind[] = ["json", "unknown", "form", "multipart", "text", "lines", "events", "xml", "binary"];

/** What a range such as `text/*` is sent as. A file brings its own type. */
const TYPE_FOR_RANGE: Partial<Record<RequestBody["kind"], string>> = { json: "application/json", text: "text/plain" };

/** Which of an operation's request bodies a tool sends, and how it is written. */
function offeredBody(
  { body, method }: Operation,
  contentType: string | undefined,
  report: Reporter,
): OfferedBody | undefined {
  const content = body?.content ?? [];
  const media =
    contentType === undefined
      ? preferredMedia(usable(content), REQUEST_KINDS)
      : pickMedia(content, contentType, report);
  if (!body || !media) return undefined;
  const { schema, encoding } = media;
  // Generators attach an empty form to every GET.
  if (/^(GET|HEAD)$/.test(method) && !body.required && intendedVariants(schema).every(isBareObject)) return undefined;

  const mediaType = contentType ?? media.type;
  const kind = bodyKindOf(mediaType, schema);
  if (!kind) {
    const [fault, hint] = unwritable(mediaType);
    const isNeeded = body.required || contentType !== undefined || method === "PUT";
    return isNeeded
      ? report.error(["operation"], `${fault}.`, hint)
      : report.warn(["operation"], `${fault}, so none is sent.`, hint);
  }
  const others = kind === "binary" && contentType === undefined ? content.filter((other) => other !== media) : [];
  return {
    target: ["body"],
    location: "body",
    name: "body",
    required: body.required,
    description: body.description ?? schema.description,
    schema: kind === "text" || kind === "binary" ? withoutFields(schema) : schema,
    encoding,
    kind,
    mediaType: (mediaType.includes("*") && TYPE_FOR_RANGE[kind]) || mediaType,
    otherTypes: nonEmpty(
      others.filter((other) => bodyKindOf(other.type, other.schema) === kind).map(({ type }) => type),
    ),
  };
}

function unwritable(mediaType: string): [fault: string, hint: string] {
  const isForm = /form|multipart/.test(mediaKindOf(mediaType));
  const what = isForm ? `${mediaType} without named fields` : `structured ${mediaType}`;
  const mend = `mend the spec with an overlay that makes the body ${isForm ? "an object" : "a string"}`;
  return [`The request body is ${what}, which toolmint cannot write`, `Pick another with contentType, or ${mend}.`];
}

/** Text and bytes go out as they are given, so no rule can reach inside them. */
function withoutFields(schema: Schema): Schema {
  const isScalar = ({ type }: Variant) => type !== undefined && type !== "object" && type !== "array";
  return schema.variants.every(isScalar) ? schema : { ...ANY_SCHEMA, variants: [{ ...ANY_VARIANT, type: "string" }] };
}

const isBareObject = ({ type = "object", properties }: Variant) => type === "object" && properties.size === 0;

/** JSON cannot carry a file, and a merge patch is the one that an object describes. */
function usable(content: Media[]): Media[] {
  if (content.length < 2) return content;
  const multipart = content.find(({ type }) => mediaKindOf(type) === "multipart");
  const needsFile = ({ properties, required }: Variant) =>
    required.some((name) => isFile(properties.get(name) as Schema));
  if (multipart && intendedVariants(multipart.schema).some(needsFile)) return [multipart];
  const isObject = ({ schema }: Media) => intendedVariants(schema).some(({ type }) => type === "object");
  const fitting = content.filter(
    (media) => !(essenceOf(media.type) === "application/json-patch+json" && isObject(media)),
  );
  return fitting.length > 0 ? fitting : content;
}

function pickMedia(content: Media[], contentType: string, report: Reporter): Media | undefined {
  const wanted = essenceOf(contentType);
  const offered = content.length > 0 ? `It takes ${listNames(content.map(({ type }) => type))}.` : "It takes no body.";
  return (
    content.find(({ type }) => type === contentType) ??
    content.find(({ type }) => essenceOf(type) === wanted) ??
    content.find(({ type }) => isInRange(wanted, type)) ??
    report.error(["contentType"], `The operation does not take ${contentType}.`, offered)
  );
}

function bodyKindOf(mediaType: string, schema: Schema): RequestBody["kind"] | undefined {
  const kind = mediaKindOf(mediaType);
  const variants = intendedVariants(schema);
  if (kind === "json") return "json";
  if (kind === "unknown") return variants.some(isBytes) ? "binary" : "json";
  if (kind === "form" || kind === "multipart") {
    if (variants.some(({ type = "object" }) => type === "object")) return kind;
    // A form can be given as ready text. Nothing says what the one part of a multipart body would be called.
    return kind === "form" && variants.every(({ type }) => type === "string") ? "text" : undefined;
  }
  // JSON is YAML too.
  const isStructured = variants.some(({ type }) => type === "object" || type === "array");
  if (isStructured && /ya?ml$/.test(essenceOf(mediaType))) return "json";
  // A model that wrote such a body itself could set every field, whatever the whitelist names.
  const hasFields = throughLists([schema]).some(({ properties }) =>
    [...properties.values()].some((field) => !isFile(field)),
  );
  if (hasFields) return undefined;
  return kind === "binary" ? "binary" : "text";
}
