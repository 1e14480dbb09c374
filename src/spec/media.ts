// Media Type Objects, which bodies, responses and some parameters have.

import type { Json } from "../runtime/descriptor.js";
import type { SpecContext } from "./context.js";
import { readFieldEncodings } from "./encoding.js";
import { type SpecNode, tryRead } from "./node.js";
import { once } from "./once.js";
import { intendedVariants, schemaOf } from "./schema.js";
import type { Media, Schema } from "./types.js";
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
