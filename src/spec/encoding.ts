// How a parameter or a form field is written: `style`, `explode`, `collectionFormat` and Encoding Objects.
import type { Encoding } from "../runtime/descriptor.js";
import type { SpecContext } from "./context.js";
import { SpecError, type SpecNode } from "./node.js";
import type { OperationParameter } from "./types.js";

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
