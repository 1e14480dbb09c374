// What a spec promises of a response, in the few facts that the runtime judges one by.

import { EACH_ITEM, type ExpectedResponse, type FieldPath } from "../../runtime/descriptor.js";
import { uniqueBy } from "../../runtime/maps.js";
import { mediaKindOf } from "../../runtime/media-types.js";
import { MESSAGE_KEY } from "../../runtime/response/detail.js";
import { tryRead } from "../../spec/node.js";
import { throughLists } from "../../spec/schema.js";
import type { Operation, Schema } from "../../spec/types.js";
import type { ToolEntry } from "../../whitelist/schema.js";
import { defined, nonEmpty } from "../compact.js";
import { specTree } from "../spec-tree.js";
import type { SharedSchemas, ValueSchema } from "../types.js";
import { alternativesOf, leavesOf, valueTree } from "../values/alternatives.js";
import { type ResponseBody, type SuccessResponses, structuredSchemas } from "./response.js";
import type { Selection } from "./selection.js";

export interface Expecting {
  operation: Operation;
  successes: SuccessResponses;
  entry: ToolEntry;
  /** The schemas inside `unwrap`. */
  roots: Schema[];
  unwrap: FieldPath | undefined;
  /** Absent under `all` and `none`. */
  selection: Selection | undefined;
  /** The type of the data before any renaming, and the API's path to its rows. */
  data: ValueSchema | undefined;
  rows: FieldPath | undefined;
  /** The whitelist treats the body as an envelope, whose message is about the call. */
  hasEnvelope: boolean;
  shared: SharedSchemas;
}

export function expectedResponse(expecting: Expecting): ExpectedResponse | undefined {
  const { successes, entry, operation } = expecting;
  const { bodies, bodiless, redirects } = successes;
  const withheld = tryRead(() => withheldKeys(expecting));
  const expected = defined<ExpectedResponse>({
    format: formatOf(bodies),
    ...(entry.output !== "none" && shapeExpected(expecting)),
    bodiless: nonEmpty(bodiless.map((status) => Number(status) || 0)),
    redirects: nonEmpty(redirects),
    withheld,
    errorKeys: withheld && tryRead(() => errorKeysOf(operation, structuredSchemas(successes))),
  });
  return Object.keys(expected).length > 0 ? expected : undefined;
}

function isJson(body: ResponseBody): boolean {
  const kind = mediaKindOf(body.type);
  const bySchema = tryRead(() => {
    const isText = kind === "unknown" && throughLists([body.schema]).every(({ type = "string" }) => type === "string");
    return (body.shape() === "json" || body.shape() === "lines") && !isText;
  });
  // Under `output: none`, a broken schema is no fault, and then only its media type tells.
  return bySchema ?? kind === "json";
}

function formatOf(bodies: ResponseBody[]): ExpectedResponse["format"] {
  if (bodies.length === 0) return undefined;
  if (!bodies.every(isJson)) return "other";
  return bodies.some(({ type }) => mediaKindOf(type) === "unknown") ? "any" : "json";
}

function shapeExpected({ successes, roots, selection, data = {}, rows, shared }: Expecting): ExpectedResponse {
  const all = alternativesOf(data, shared);
  const members = all.filter(({ type }) => type !== "null");
  const isDescribed = roots.length > 0 && throughLists(roots).every(({ type }) => type);
  const isList = successes.bodies.length > 0 && members.every(({ type }) => type === "array");
  const kinds = new Set(members.map(kindOf));
  const onlyKind = (isDescribed || !selection) && kinds.size === 1 ? [...kinds][0] : undefined;
  const type = isList ? "list" : onlyKind;

  const requiredIn = (objects: ValueSchema[]) =>
    (objects[0]?.required ?? []).filter((key) => objects.every(({ required }) => required?.includes(key)));
  const required = nonEmpty(requiredIn(members));
  const tree = valueTree(shared);
  const rowSchemas = rows?.reduce((schemas, key) => tree.step(schemas, key) ?? [], members) ?? [];
  const rowObjects = leavesOf(rowSchemas, shared).filter((leaf) => leaf.type !== "null");

  const variants = throughLists(roots);
  const isOpen = variants.some((variant) => variant.additional || (!selection && variant.properties.size === 0));
  const others = [...specTree.keys(roots)].filter((key) => !selection?.children.has(key));
  // An answer that has a required field is known by that.
  const needsOthers = !selection || rows?.length || (type !== "list" && !required);
  return {
    type,
    nullable: members.length < all.length || undefined,
    required: selection || rows?.length ? required : required?.slice(0, 1),
    rowsRequire: requiredIn(rowObjects).length > 0 || undefined,
    ...(isOpen && (isDescribed || !selection)
      ? { open: true }
      : { declared: needsOthers ? nonEmpty(others) : undefined }),
  };
}

function kindOf({ type, format }: ValueSchema): ExpectedResponse["type"] {
  if (type === undefined || format === "binary") return undefined;
  if (type === "array") return "list";
  return type === "object" || type === "string" ? type : "scalar";
}

const ENVELOPE_MESSAGE = /^(error_?)?(messages?|msg)$|^errors?$|^error_?description$/i;

/** The fields of a success that an error's `detail` could be read from, though the tool does not show them. */
function withheldKeys({
  operation,
  successes,
  entry,
  selection,
  unwrap,
  hasEnvelope,
}: Expecting): string[] | undefined {
  const sent = operation.body?.content.map(({ schema }) => schema) ?? [];
  // A merge sends fields that the model has not seen, and a refusal may echo them.
  const bodies = [...structuredSchemas(successes), ...(entry.merge ? sent : [])];
  // A record that a filter would have dropped shows nothing.
  const isShown = (key: string) => {
    const field = selection?.children.get(key);
    return (
      !entry.where &&
      !unwrap &&
      (entry.output === "all" || field?.isSubtree || (field?.isLeaf && field.children.size === 0))
    );
  };
  const inputs = new Set(specTree.keys(sent));
  const keys = [...specTree.keys(bodies)].filter((key) => {
    const isEnvelopes = hasEnvelope && ENVELOPE_MESSAGE.test(key) && key !== unwrap?.[0];
    return (MESSAGE_KEY.test(key) || inputs.has(key)) && !isShown(key) && !isEnvelopes;
  });
  const isList = (key: string) =>
    specTree.step(bodies, key)?.some(({ variants }) => variants.some(({ type }) => type === "array"));
  return nonEmpty(keys.map((key) => (isList(key) ? key + EACH_ITEM : key)));
}

/** An error that is declared as the record itself, as a 409 may be, does not count. */
function errorKeysOf(operation: Operation, successes: Schema[]): string[][] | undefined {
  const records = throughLists(successes);
  const variants = throughLists(
    operation.errorResponses().flatMap(({ content }) => content().map(({ schema }) => schema)),
  );
  const lists = variants
    .filter((variant) => variant.properties.size > 0 && !records.includes(variant))
    .map(({ properties }) => [...properties.keys()].sort());
  const recordKeys = [...specTree.keys(successes)];
  return nonEmpty(uniqueBy(lists).filter((keys) => !recordKeys.every((key) => keys.includes(key))));
}
