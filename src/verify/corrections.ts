// Turns misfits into the actions of an OpenAPI Overlay. A correction says no more than was seen, and holds no value.

import { getOwn, isObject, type JsonObject, setOwn } from "../runtime/json.js";
import { uniqueBy } from "../runtime/maps.js";
import { setAt, startsWith } from "../runtime/paths.js";
import { SpecNode } from "../spec/node.js";
import { variantsOf } from "../spec/schema.js";
import type { Schema } from "../spec/types.js";
import type { Misfit } from "./misfits.js";
import type { Read } from "./types.js";

/** Gives a place of the spec's main file another value, or with none removes it. */
export interface Edit {
  node: SpecNode;
  /** `old` has the other edits at and inside this place. */
  change(old: unknown): unknown;
}

const SCALARS = ["string", "number", "boolean"];

/** One declaration of a schema, with that schema's marks. */
interface Place {
  schema: Schema;
  node: SpecNode;
}

/** All the declarations of these schemas, or none if an overlay of the main file cannot change each of them. */
function placesOf(read: Read, schemas: Schema[]): Place[] {
  const places = schemas.flatMap((schema) => (schema.nodes ?? []).map((node) => ({ schema, node })));
  const root = SpecNode.rootOf(read.node.document);
  // What is read as a schema, and written as something else, has no place of its own.
  const isWritten = (node: SpecNode) =>
    node.path.reduce((parent, key) => parent.get(key), root).uncheckedValue === node.uncheckedValue;
  const isEditable = ({ node }: Place) =>
    node.document === root.document && isObject(node.parent?.uncheckedValue) && isWritten(node);
  return places.every(isEditable) ? uniqueBy(places, ({ node }) => node.jsonPath) : [];
}

const onlyOf = (places: Place[]) => (places.length === 1 ? places[0] : undefined);

const itemsOf = (schemas: Schema[]) => variantsOf(schemas).flatMap(({ items }) => items ?? []);

/** A union hides its members' marks, and a field that lost `readOnly` would become an input. */
function either({ readOnly, writeOnly, sensitive }: Schema, old: unknown, other: unknown): JsonObject {
  const marks = {
    ...(readOnly && { readOnly }),
    ...(writeOnly && { writeOnly }),
    ...(sensitive && { "x-sensitive": true }),
  };
  return { ...marks, anyOf: [old, other] };
}

/** Nothing where the spec alone cannot mend it, or the right schema is not known. */
export function editsFor(read: Read, misfit: Misfit): Edit[] {
  const places = placesOf(read, "inItems" in misfit && misfit.inItems ? itemsOf(misfit.schemas) : misfit.schemas);
  if ("inItems" in misfit) return places.flatMap((place) => valueEdits(place, misfit));
  const place = onlyOf(places);
  if (!place) return [];
  return misfit.kind === "missing" ? missingEdits(place.node, misfit) : shapeEdits(read, place, misfit);
}

function valueEdits({ schema, node }: Place, misfit: Extract<Misfit, { inItems: boolean }>): Edit[] {
  if (misfit.kind === "type") {
    // An object in place of a scalar is dropped whatever the spec says, and a conversion is the whitelist's.
    const isScalar = SCALARS.includes(misfit.received) && !/object|\*|^a /.test(misfit.expected);
    return isScalar ? [{ node, change: (old) => either(schema, old, { type: misfit.received }) }] : [];
  }
  const version = SpecNode.rootOf(node.document).text("openapi");
  if (/^3\.[12]/.test(version ?? "")) return [{ node, change: (old) => either(schema, old, { type: "null" }) }];
  const flag = version ? "nullable" : "x-nullable";
  // Before 3.1, other tools ignore what stands beside a `$ref`.
  if (!("$ref" in node.fields)) return [{ node: node.get(flag), change: () => true }];
  return [{ node, change: (old) => ({ allOf: [old], [flag]: true }) }];
}

function missingEdits(node: SpecNode, { use, isRequired, suggestion }: Extract<Misfit, { kind: "missing" }>): Edit[] {
  const properties = node.parent as SpecNode;
  const required = properties.parent?.get("required");
  const isListed = Array.isArray(required?.value) && required.value.includes(node.key);
  if (properties.key !== "properties" || !required || isRequired !== isListed) return [];
  // Were the field of a filter optional, its tool would find no rows and not say why.
  if (!suggestion && use !== "shown") return [];
  const change = (old: unknown) => (old as string[]).flatMap((key) => (key === node.key ? (suggestion ?? []) : key));
  const inList = isListed ? [{ node: required, change }] : [];
  if (!suggestion) return inList;
  return [...inList, { node: properties.get(suggestion), change: () => node.value }, { node, change: () => undefined }];
}

function shapeEdits(read: Read, { schema, node }: Place, misfit: Extract<Misfit, { kind: "shape" }>): Edit[] {
  const { path, received, holds, isMixed } = misfit;
  const item = onlyOf(placesOf(read, itemsOf([schema])))?.node.value;
  if (received !== "list" && !(holds === "item" ? item : holds)) return [];
  // A field's schema may serve other operations too, and a list of one may be all that lacks its brackets.
  const isKept = isMixed || path.length > 0 || received === "list" || (holds === "item" && read.tool.paginate);
  const change = (old: unknown) => {
    const wrapped = typeof holds === "object" && { type: "object", properties: { [holds.key]: old } };
    const seen = received === "list" ? { type: "array", items: old } : wrapped || item;
    return isKept ? either(schema, old, seen) : seen;
  };
  if (path.length > 0 || startsWith(node.path, read.node.path)) return [{ node, change }];

  // Other operations may share the response and answer as it says, so this one gets a copy.
  const inside = node.path.slice(node.parent?.parent?.key === "content" ? -3 : -1);
  const shared = inside.reduce((child) => child.parent as SpecNode, node);
  return read.node
    .get("responses")
    .children()
    .filter(({ key, fields }) => /^(2|default)/.test(key) && fields.$ref === shared.pointer)
    .map((own) => ({ node: own, change: () => setAt(shared.value, inside, change(node.value)) }));
}

/** Inner edits come first, since an outer one may copy them. */
export function actionsOf(corrections: { description: string; edits: Edit[] }[]): JsonObject[] {
  const edits = corrections.flatMap(({ description, edits: own }) => own.map((edit) => ({ ...edit, description })));
  let done: { node: SpecNode; value: unknown; descriptions: string[] }[] = [];
  for (const { node, change, description } of edits.sort((a, b) => b.node.path.length - a.node.path.length)) {
    const { path } = node;
    const inner = done.filter((each) => startsWith(each.node.path, path));
    const old = inner.reduce(
      (value, each) => withValue(value, each.node.path.slice(path.length), each.value),
      node.value,
    );
    const descriptions = [...new Set([...inner.flatMap((each) => each.descriptions), description])];
    done = [...done.filter((each) => !inner.includes(each)), { node, value: change(old), descriptions }];
  }
  return done.flatMap(({ node, value, descriptions }) => {
    // An update is merged into what is there.
    const remove = value === undefined || typeof node.value === "object";
    const [first, ...rest] = [
      ...(remove ? [{ target: node.jsonPath, remove }] : []),
      ...(value === undefined ? [] : [{ target: node.parent?.jsonPath, update: { [node.key]: value } }]),
    ];
    return [{ description: descriptions.join(" "), ...first }, ...rest];
  });
}

/** As `setAt`, but through the lists of `allOf` and its like too. */
function withValue(holder: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  if (Array.isArray(holder)) return holder.with(Number(key), withValue(holder[Number(key)], rest, value));
  const copy = { ...(isObject(holder) && holder) };
  setOwn(copy, key, withValue(getOwn(holder, key), rest, value));
  return copy;
}
