// Media Type Objects, and how a parameter or a form field is written: `style`, `explode` and `collectionFormat`.

import type { Encoding, Json } from "../runtime/descriptor.js";
import { essenceOf, type MediaKind, mediaKindOf } from "../runtime/media-types.js";
import { once, SpecError, type SpecNode, tryRead } from "./node.js";
import { intendedVariants, schemaOf } from "./schema.js";
import type { Media, OperationParameter, Schema, SpecContext } from "./types.js";
import { readExample } from "./values.js";

export function readMedia(listed: SpecNode, context: SpecContext): Media {
  // Some specs put a schema's `$ref` where 3.2 allows a media type's.
  const resolved = context.references.resolve(listed);
  const isSchema = "type" in resolved.fields || "properties" in resolved.fields;
  const schemaNode = isSchema ? resolved : resolved.get(resolved.fields.itemSchema ? "itemSchema" : "schema");
  const schema = context.schemas.read(schemaNode);
  return {
    type: listed.key,
    schema,
    encoding: readFieldEncodings(resolved, context),
    eventData: () => eventDataOf(schemaNode, context),
    example: once(() => firstExample(resolved, schema, context)),
  };
}

function eventDataOf(event: SpecNode, { references, schemas }: SpecContext): Schema | undefined {
  const dataOf = (owner: SpecNode) => references.resolve(references.resolve(owner).get("properties").get("data"));
  const branches = ["oneOf", "anyOf", "allOf"].flatMap((key) => references.resolve(event).get(key).children());
  const described = [event, ...branches]
    .map((node) => dataOf(node).get("contentSchema"))
    .filter(({ exists }) => exists);
  return described.length > 0
    ? schemaOf(...described.flatMap((node) => intendedVariants(schemas.read(node))))
    : undefined;
}

/** Of a media type or a parameter. Swagger 2.0 specs give a parameter's as `x-example`. */
export function firstExample(owner: SpecNode, schema: Schema, { references }: SpecContext): Json | undefined {
  const stated = [owner.get("example"), owner.get("x-example")];
  const node = tryRead(() => {
    const direct = stated.find(({ exists }) => exists);
    const [first] = direct ? [] : owner.get("examples").children();
    const example = first && references.resolve(first);
    return direct ?? [example?.get("dataValue"), example?.get("value")].find((value) => value?.exists);
  });
  return readExample(node, schema);
}

/** The first of each is the default. */
export const STYLES_IN: Record<OperationParameter["in"], NonNullable<Encoding["style"]>[]> = {
  path: ["simple", "label", "matrix"],
  query: ["form", "spaceDelimited", "pipeDelimited", "tabDelimited", "deepObject"],
  header: ["simple"],
  cookie: ["form", "cookie"],
  querystring: ["form"],
};

const COLLECTION_STYLES = new Map<string, Encoding["style"]>([
  ["ssv", "spaceDelimited"],
  ["pipes", "pipeDelimited"],
  ["tsv", "tabDelimited"],
]);

/** Field name → how a form writes it. */
export function readFieldEncodings(media: SpecNode, context: SpecContext): Map<string, Encoding> {
  const fields = media.get("encoding").children();
  return new Map(fields.map((field) => [field.key, readFieldEncoding(field, context)]));
}

function readFieldEncoding(field: SpecNode, context: SpecContext): Encoding {
  const contentType = field.text("contentType");
  const hasStyle = ["style", "explode", "allowReserved"].some((key) => key in field.fields);
  // Even the default style counts when it is spelled out: without one, an object is sent as JSON.
  if (hasStyle) return { style: "form", ...readEncoding(field, "query", context) };
  return contentType ? { contentType } : {};
}

/** Only what differs from the location's default. */
export function readEncoding(node: SpecNode, location: OperationParameter["in"], context: SpecContext): Encoding {
  const { style, explode } = collectionStyle(node, location, context) ?? statedStyle(node, location, context);
  const explodesByDefault = style === "form" || style === "cookie";
  return {
    ...(style !== STYLES_IN[location][0] && { style }),
    ...(explode !== undefined && explode !== explodesByDefault && style !== "deepObject" && { explode }),
    ...(node.flag("allowReserved") && { allowReserved: true }),
  };
}

/** Swagger 2.0's `collectionFormat`, whose delimiters are allowed in every location. */
function collectionStyle(
  node: SpecNode,
  location: OperationParameter["in"],
  { root }: SpecContext,
): Encoding | undefined {
  const isSwaggerList = root.fields.swagger && (node.fields.type ?? node.get("schema").fields.type) === "array";
  const format = node.text("collectionFormat") ?? (isSwaggerList ? "csv" : undefined);
  if (format === undefined || node.fields.style || node.fields.explode !== undefined) return undefined;
  return { style: COLLECTION_STYLES.get(format) ?? STYLES_IN[location][0], explode: /^(multi|brackets)$/.test(format) };
}

function statedStyle(node: SpecNode, location: OperationParameter["in"], { warn }: SpecContext): Encoding {
  const [usual] = STYLES_IN[location];
  const stated = node.text("style") ?? usual;
  const style = STYLES_IN[location].find((allowed) => allowed === stated);
  const explode = node.fields.explode === undefined ? undefined : node.flag("explode");
  if (style) return { style, explode };
  const fault = `A ${location} parameter cannot have the style ${stated}`;
  if (stated !== "simple" && stated !== "form") throw new SpecError(node, `${fault}.`, `update: { style: ${usual} }`);
  warn(node, `${fault}, so it is read as ${usual}.`);
  return { style: usual, explode: explode ?? false };
}

/** The first of the best kind. Plain application/json comes before every other JSON type. */
export function preferredMedia<Offered extends { type: string }>(
  offered: Offered[],
  kinds: MediaKind[],
): Offered | undefined {
  const rank = ({ type }: Offered) =>
    essenceOf(type) === "application/json" ? -1 : kinds.indexOf(mediaKindOf(type)) + (type.includes("*") ? 0.5 : 0);
  return offered.toSorted((a, b) => rank(a) - rank(b))[0];
}
