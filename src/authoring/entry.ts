// A first whitelist entry for an operation.

import { looksLikeSearch } from "../plan/vocabulary.js";
import { operationText } from "../runtime/descriptor.js";
import type { ListedOperation } from "../spec/listing.js";
import type { Spec } from "../spec/spec.js";
import type { ToolEntry } from "../whitelist/schema.js";
import { indented, inline, pair } from "./yaml-lines.js";

export interface Draft {
  name: string;
  entry: ToolEntry;
  /** Key of the entry → the comment lines above it. */
  comments?: Partial<Record<keyof ToolEntry, string[]>>;
  /** Comment lines that end the entry. */
  footer?: string[];
}

/** The operationId, unless the spec has none or repeats it. */
export function selectorOf(spec: Spec, listed: ListedOperation): string {
  const named = listed.id ? spec.find(listed.id) : [];
  return listed.id && named.length === 1 && named[0] === listed ? listed.id : operationText(listed);
}

/** Only a person can say that a POST changes nothing, so this is a comment. */
export function effectSuggestion(listed: ListedOperation): string[] {
  if (!looksLikeSearch(listed)) return [];
  return ["# effect: read # This POST looks like a search. If it changes nothing, uncomment this."];
}

export function mergeSuggestion(spec: Spec, { method, path }: ListedOperation): string[] {
  if (method !== "PUT" || !spec.tryOperationsAt(path)?.some((other) => other.method === "GET")) return [];
  return ["# merge: true # Reads the record first, so that input can be trimmed without erasing the rest."];
}

export function entryLines({ name, entry, comments = {}, footer = [] }: Draft, step = 2): string[] {
  const keys = Object.entries(entry).flatMap(([key, value]) => [
    ...(comments[key as keyof ToolEntry] ?? []),
    ...(value === undefined ? [] : [pair(key, value)]),
  ]);
  return [`${inline(name)}:`, ...indented([...keys, ...footer], step)];
}
