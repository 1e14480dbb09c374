// An overlay changes a spec, and not its API. What it takes out of a response still arrives.

import type { FieldPath } from "../../runtime/descriptor.js";
import { getOrInsert, uniqueBy } from "../../runtime/maps.js";
import { tryRead } from "../../spec/node.js";
import { throughLists } from "../../spec/schema.js";
import type { Spec } from "../../spec/spec.js";
import type { Operation, Schema, Variant } from "../../spec/types.js";
import { specTree } from "../spec-tree.js";
import { structuredSchemas, successesOf } from "./response.js";

/** The schemas of an operation's successes without the overlays, as far as those can be read. */
export function bodiesBeforeOverlays(spec: Spec, operation: Operation): Schema[] {
  const read = () => {
    const responses = spec.successesBeforeOverlays(operation);
    return structuredSchemas(successesOf({ ...operation, responses: () => responses, errorResponses: () => [] }));
  };
  return tryRead(read) ?? [];
}

/** The fields below these paths of a body that only `before` has, each at its shortest path. */
export function removedFields(before: Schema[], after: Schema[], roots: FieldPath[], extent: "outermost" | "all") {
  if (before.length === 0) return [];
  const at = (schemas: Schema[], path: FieldPath) =>
    tryRead(() => path.reduce((node, key) => specTree.step(node, key) ?? [], schemas)) ?? [];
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
      if (variant.additional) queue.push({ path: [...path, "*"], was: [variant.additional], is: others });
    }
  }
  return uniqueBy(removed);
}
