// Lays a merge's changes over the JSON text that was read. Parsed, its keys would move and its numbers round.

import { type Node, parseTree } from "jsonc-parser/lib/esm/main.js";
import type { FieldPath, Merge, MergeShape } from "../descriptor.js";
import { invalidInput } from "../failure.js";
import { getOwn, isObject, writeJson } from "../json.js";
import { formatPath } from "../paths.js";

/** What was read cannot be sent back. The message is for the host, since it names a hidden field. */
export class Unmergeable extends Error {}

/** How APIs stand in for a secret: `********`, `sk_••••1234`, `**** **** 1234`, `[REDACTED]`. */
const MASKED =
  /^[\w-]{0,24}[*•●]{3,}([ -][*•●]+){0,8}([ -]\d+|[\w.@-]*)$|^[[<*_]{1,3}(redacted|masked|filtered|hidden)[\]>*_]{1,3}$/i;

const isMask = ({ type, value }: Node) => type === "string" && MASKED.test(value);

function membersOf({ type, children = [] }: Node) {
  return (type === "object" ? children : []).map((member) => {
    const [name, value] = member.children as [Node, Node];
    return { key: name.value as string, name, value };
  });
}

/** `source` is valid JSON. Throws `Unmergeable`, or `invalid_input` if other arguments would do. */
export function mergedBody(
  source: string,
  changes: unknown,
  { unwrap = [], readOnly = [], shapes = [] }: Merge,
): string {
  const textOf = ({ offset, length }: Node) => source.slice(offset, offset + length);
  const unsent = new Set(readOnly.map((path) => JSON.stringify(path)));

  /** Objects are merged key by key. Any other change, a list too, takes the place of what was there. */
  function write(stored: Node, change: unknown, shape: MergeShape, path: FieldPath): string {
    if (stored.type === "object" && (change === undefined || isObject(change)))
      return writeObject(stored, change ?? {}, shape, path);
    if (change !== undefined) {
      // PHP writes an empty object as a list.
      if (!shape.partial || /^(null|""|\[\s*\])$/.test(textOf(stored))) return writeJson(change);
      if (!isObject(change)) throw invalidInput(`${formatPath(path) || "body"}: expected object`);
      throw new Unmergeable(`${formatPath(path)} was read as no object, so setting a field of it would erase it.`);
    }
    if (stored.type === "array") return `[${stored.children?.map((item) => write(item, undefined, shape, path))}]`;
    if (!isMask(stored)) return textOf(stored);
    throw new Unmergeable(`${formatPath(path)} was read as a mask. If the PUT may go without it, name it in omit.`);
  }

  function writeObject(stored: Node, change: object, shape: MergeShape, path: FieldPath): string {
    const { fields, others = true, needs = [], unlessMasked = [] } = shape;
    const unplaced = new Map(Object.entries(change).filter(([, value]) => value !== undefined));
    const missing = new Set(needs.filter((key) => !unplaced.has(key)));
    const members = membersOf(stored).flatMap(({ key, name, value }) => {
      const [given, inner] = [getOwn(change, key), [...path, key]];
      const kept = getOwn(fields, key) ?? others;
      const isLeftOut =
        kept === false || unsent.has(JSON.stringify(inner)) || (unlessMasked.includes(key) && isMask(value));
      if (isLeftOut && given === undefined) return [];
      unplaced.delete(key);
      if (value.type !== "null" && value.value !== "" && !isMask(value)) missing.delete(key);
      if (missing.has(key)) return [];
      return `${textOf(name)}:${write(value, given, (typeof kept === "number" && shapes[kept]) || {}, inner)}`;
    });
    if (missing.size > 0) {
      // The path may hold the keys of a map, which the model has not seen.
      throw invalidInput(...[...missing].map((key) => `${key}: required, since it cannot be read and would be erased`));
    }
    return `{${[...members, ...[...unplaced].map(([key, value]) => `${JSON.stringify(key)}:${writeJson(value)}`)]}}`;
  }

  const resource = unwrap.reduce(
    (node, step) => node && membersOf(node).findLast(({ key }) => key === step)?.value,
    parseTree(source),
  );
  if (resource?.type !== "object") throw new Unmergeable("The read did not answer with an object.");
  return write(resource, changes, shapes[0] ?? {}, []);
}
