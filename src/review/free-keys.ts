// Where the model makes up an object's keys, they can become names on the wire.

import type { Reach, ValueSchema } from "../plan/types.js";
import type { RequestDescriptor } from "../runtime/descriptor.js";
import { foldCase } from "../runtime/escape.js";
import { hasStyle } from "../runtime/request/styles.js";
import { ownValue } from "./sets.js";
import { fieldsBelow, kindOf, type ValueReader } from "./values.js";

/** Servers read `a[b]`, `a.b` and `a_b` alike. */
const flattened = (name: string) =>
  `${foldCase(name)
    .split(/[[\]. _]+/)
    .filter(Boolean)
    .join("_")}_`;

/** Whether a key that the model makes up could give this name, at one location of a request. */
export function freeKeysOf(request: RequestDescriptor, { input }: Reach, read: ValueReader, location: string) {
  const isOpen = (schemas: ValueSchema[]) =>
    read.leaves(schemas).some((leaf) => leaf.additional || kindOf(leaf) === "any");
  const prefixes = (request.inputs ?? []).flatMap((placement) => {
    const schema = placement.to[0] === location && "arg" in placement && ownValue(input.properties, placement.arg);
    if (!schema) return [];
    const root = { path: placement.to.slice(1), schemas: [schema] };
    return [root, ...fieldsBelow(read, root)].flatMap(({ path, schemas }) => {
      const [owner, ...keys] = path;
      if (!isOpen(schemas)) return [];
      if (owner === undefined) return [""];
      const encoding =
        location === "body"
          ? (ownValue(request.body?.fields, owner) ?? {})
          : {
              style: "form" as const,
              ...request.parameters?.find((each) => each.in === location && each.name === owner),
            };
      const { style = "form", explode = style === "form" || style === "cookie", contentType } = encoding;
      if (style === "deepObject") return flattened(path.join("."));
      // Anything else is written as one value, under its owner's name.
      if (!hasStyle(encoding) || !explode || (contentType && location !== "body")) return [];
      return keys.length > 0 ? flattened(keys.join(".")) : "";
    });
  });
  const isOwner = (name: string) => request.inputs?.some(({ to }) => to[0] === location && to[1] === name);
  return (name: string) => !isOwner(name) && prefixes.some((prefix) => flattened(name).startsWith(prefix));
}
