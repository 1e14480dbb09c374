// What an operation answers when it succeeds.

import type { FieldPath } from "../../runtime/descriptor.js";
import { getOrInsert, uniqueBy } from "../../runtime/maps.js";
import { type MediaKind, mediaKindOf } from "../../runtime/media-types.js";
import { EACH_KEY } from "../../runtime/paths.js";
import { preferredMedia } from "../../spec/media.js";
import { once, tryRead } from "../../spec/node.js";
import { ANY_VARIANT, intendedVariants, isBytes, schemaOf, throughLists } from "../../spec/schema.js";
import type { Spec } from "../../spec/spec.js";
import type { Media, Operation, OperationResponse, Schema, Variant } from "../../spec/types.js";
import { memoisedByObject } from "../memoised.js";
import { specTree } from "../spec-tree.js";
import type { ToolPlan } from "../types.js";
import { schemasAt } from "./selection.js";

const RESPONSE_KINDS: MediaKind[] = [
  "json",
  "unknown",
  "lines",
  "events",
  "text",
  "xml",
  "form",
  "multipart",
  "binary",
];

/** `lines`: a list of values, as JSON lines or events, which `schema` describes one by one. */
type Shape = "json" | "lines" | "text" | "binary";

export interface ResponseBody extends Media {
  /** Read only when asked for: under `output: none`, the response's schema is not judged. */
  shape(): Shape;
  events?: ToolPlan["events"];
}

export interface SuccessResponses {
  /** One for each successful status that has a body. */
  bodies: ResponseBody[];
  /** The successful statuses that have none. */
  bodiless: string[];
  redirects: number[];
  accept: string | undefined;
}

function shapeOf({ type, schema }: Media): Shape {
  const kind = mediaKindOf(type);
  const variants = intendedVariants(schema);
  if (kind === "events") return "lines";
  if (variants.some(isBytes)) return kind === "text" || kind === "xml" ? "text" : "binary";
  if (kind === "lines") return variants.some((variant) => variant.type === "array") ? "json" : "lines";
  if (kind === "json" || kind === "unknown") return "json";
  // Specs often name the wrong type for an object. The runtime goes by what really arrives.
  if (kind !== "xml" && variants.some((variant) => variant.properties.size > 0 || variant.type === "array"))
    return "json";
  return kind === "binary" ? "binary" : "text";
}

const EVENT_KEYS = ["data", "event", "id", "retry"];
const TEXT = schemaOf({ ...ANY_VARIANT, type: "string" });

/** A spec describes each event, or only the JSON in its data, or nothing but a stream of text. */
function eventsOf({ schema, eventData }: Media): { schema: Schema; events: ToolPlan["events"] } {
  const objects = throughLists([schema]).filter(({ properties }) => properties.size > 0);
  const isEvent = ({ properties }: Variant) =>
    properties.has("data") && [...properties.keys()].every((key) => EVENT_KEYS.includes(key));
  if (objects.length > 0 && !objects.every(isEvent)) return { schema: schemaOf(...objects), events: "eventPayloads" };
  const declared = specTree.step([schemaOf(...objects)], "data")?.flatMap(intendedVariants) ?? [];
  const json =
    eventData?.() ??
    (declared.some(({ type }) => type === "object" || type === "array") ? schemaOf(...declared) : undefined);
  const name = specTree.step([schemaOf(...objects)], "event")?.flatMap(intendedVariants);
  const properties = new Map([
    ["event", name ? schemaOf(...name) : TEXT],
    ["id", TEXT],
    ["data", json ?? TEXT],
  ]);
  const event: Variant = { ...ANY_VARIANT, type: "object", properties, required: json ? [] : ["data"] };
  return { schema: schemaOf(event), events: json ? "jsonEvents" : "textEvents" };
}

export const successesOf = memoisedByObject((operation: Operation): SuccessResponses => {
  // A spec may give a HEAD the body of its GET.
  const successes = operation
    .responses()
    .map((each) => (operation.method === "HEAD" ? { ...each, content: () => [] } : each));
  const failures = operation.errorResponses();
  const chosen = preferredIn(successes);
  const redirects = failures.map(({ status }) => Number(status)).filter((status) => status >= 300 && status < 400);
  return {
    bodies: chosen.map((media) => ({
      type: media.type,
      schema: media.schema,
      example: media.example,
      ...(mediaKindOf(media.type) === "events" && tryRead(() => eventsOf(media))),
      shape: once(() => shapeOf(media)),
    })),
    bodiless: successes.filter(({ content }) => content().length === 0).map(({ status }) => status),
    redirects,
    accept: acceptOf(chosen.length > 0 ? successes : [{ status: "2XX", content: operation.produces }], failures),
  };
});

const preferredIn = (responses: OperationResponse[]) =>
  responses.flatMap(({ content }) => preferredMedia(content(), RESPONSE_KINDS) ?? []);

function acceptOf(successes: OperationResponse[], failures: OperationResponse[]): string | undefined {
  const chosen = preferredIn(successes);
  const ofKind = (responses: OperationResponse[], kind: MediaKind) =>
    responses.flatMap(({ content }) => content()).filter(({ type }) => mediaKindOf(type) === kind);
  const kinds = chosen.map(({ type }) => mediaKindOf(type));
  const isJson = kinds.length > 0 && kinds.every((kind) => kind === "json");
  const types = [...chosen, ...(isJson ? [] : ofKind(successes, "binary"))].map(({ type }) =>
    mediaKindOf(type) === "unknown" ? "application/json, */*;q=0.8" : type.replace("*+", ""),
  );
  // Asked for no JSON, some servers explain a failure in HTML, or not at all.
  const forFailure =
    kinds.includes("json") || kinds.includes("unknown")
      ? undefined
      : preferredMedia(ofKind(failures, "json"), ["json"]);
  if (forFailure) types.push(forFailure.type.replace("*+", "") + (types.length > 0 ? ";q=0.5" : ""));
  return [...new Set(types.filter((type) => /^[ -~]+\/[ -~]+$/.test(type)))].join(", ") || undefined;
}

/** The schemas of the bodies that have fields. */
export const structuredSchemas = ({ bodies }: SuccessResponses): Schema[] =>
  bodies.filter(({ shape }) => shape() === "json" || shape() === "lines").map(({ schema }) => schema);

/** The same of an operation's successes, before any `unwrap` or projection. */
export const responsesOf = (operation: Operation) => structuredSchemas(successesOf(operation));

/** The schemas of an operation's successes without the overlays, as far as those can be read. */
export function bodiesBeforeOverlays(spec: Spec, operation: Operation): Schema[] {
  const read = () => {
    const responses = spec.successesBeforeOverlays(operation);
    return responsesOf({ ...operation, responses: () => responses, errorResponses: () => [] });
  };
  return tryRead(read) ?? [];
}

/**
 * An overlay changes a spec, and not its API, so what it takes out of a response still arrives. These are the fields
 * below some paths of a body that only `before` has, each at its shortest path.
 */
export function removedFields(before: Schema[], after: Schema[], roots: FieldPath[], extent: "outermost" | "all") {
  if (before.length === 0) return [];
  const at = (schemas: Schema[], path: FieldPath) => tryRead(() => schemasAt(schemas, path)) ?? [];
  const queue = roots.map((path) => ({ path, was: at(before, path), is: at(after, path) }));
  const compared = new Map<Variant, Set<Variant | undefined>>();
  const removed: FieldPath[] = [];
  for (const { path, was, is } of queue) {
    const [old = [], now = []] = [was, is].map((schemas) => tryRead(() => throughLists(schemas)));
    for (const variant of old) {
      const partners = getOrInsert(compared, variant, () => new Set());
      if (partners.has(now[0])) continue;
      partners.add(now[0]);
      for (const [key, field] of variant.properties) {
        const kept = now.flatMap(({ properties }) => properties.get(key) ?? []);
        if (kept.length === 0) removed.push([...path, key]);
        if (kept.length > 0 || extent === "all") queue.push({ path: [...path, key], was: [field], is: kept });
      }
      const others = now.flatMap(({ additional }) => additional ?? []);
      if (variant.additional) queue.push({ path: [...path, EACH_KEY], was: [variant.additional], is: others });
    }
  }
  return uniqueBy(removed);
}
