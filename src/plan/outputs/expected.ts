// What a spec promises of a response, in the few facts that the runtime judges one by.

import type { ExpectedResponse, FieldPath } from "../../runtime/descriptor.js";
import { mediaKindOf } from "../../runtime/media-types.js";
import { tryRead } from "../../spec/node.js";
import { throughLists } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import { defined, nonEmpty } from "../compact.js";
import { specTree } from "../spec-tree.js";
import type { ToolPlanning } from "../tool.js";
import type { ValueSchema } from "../types.js";
import { alternativesOf, fieldsAt, leavesOf } from "../values/alternatives.js";
import { type ResponseBody, successesOf } from "./response.js";
import type { Selection } from "./selection.js";

interface Expecting extends ToolPlanning {
  /** The schemas inside `unwrap`. */
  roots: Schema[];
  /** Absent under `all` and `none`. */
  selection?: Selection | undefined;
  /** The type of the data before any renaming, and the API's path to its rows. */
  data?: ValueSchema;
  rows?: FieldPath | undefined;
}

export function expectedResponse(expecting: Expecting, inFailures: ExpectedResponse): ExpectedResponse | undefined {
  const { operation, entry } = expecting;
  const { bodies, bodiless } = successesOf(operation);
  const expected = defined<ExpectedResponse>({
    format: formatOf(bodies),
    ...(entry.output !== "none" && shapeExpected(expecting)),
    bodiless: nonEmpty(bodiless.map((status) => Number(status) || 0)),
    redirects: nonEmpty(answeredRedirects(expecting)),
    ...inFailures,
  });
  return Object.keys(expected).length > 0 ? expected : undefined;
}

const CONDITION = /^if-(none-match|modified-since)$/i;

/** Many specs give every read a 304, which cannot come unless it is asked for, and would only make its data nullable. */
export function answeredRedirects({ operation, entry, settings, effect }: ToolPlanning): number[] {
  const sent = [...operation.parameters.map(({ name }) => name), ...Object.keys(settings.headers ?? {})];
  const mayBeUnchanged = effect !== "read" || entry.output === "none" || sent.some((name) => CONDITION.test(name));
  return successesOf(operation).redirects.filter((status) => status !== 304 || mayBeUnchanged);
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

function shapeExpected({ operation, roots, selection, data = {}, rows, shared }: Expecting): ExpectedResponse {
  const all = alternativesOf(data, shared);
  const members = all.filter(({ type }) => type !== "null");
  const isDescribed = roots.length > 0 && throughLists(roots).every(({ type }) => type);
  const isList = successesOf(operation).bodies.length > 0 && members.every(({ type }) => type === "array");
  const kinds = new Set(members.map(kindOf));
  const onlyKind = (isDescribed || !selection) && kinds.size === 1 ? [...kinds][0] : undefined;
  const type = isList ? "list" : onlyKind;

  const requiredIn = (objects: ValueSchema[]) =>
    (objects[0]?.required ?? []).filter((key) => objects.every(({ required }) => required?.includes(key)));
  const required = nonEmpty(requiredIn(members));
  const rowSchemas = rows ? fieldsAt(members, rows, shared) : [];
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
