// A first whitelist entry for an operation, and a readable snake_case name for it.

import { looksLikeSearch } from "../plan/vocabulary.js";
import { operationText } from "../runtime/descriptor.js";
import { wordsOf } from "../runtime/sensitive.js";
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

const LONGEST = 64;
const BARE_VERB = /^(get|list|find|create|add|save|update|edit|patch|delete|remove|reset)(_\d+)?$/;
const FILLER = /^(api|apis|rest|v\d+(\.\d+)*)$/i;

export function snakeCase(text: string): string {
  return wordsOf(text.normalize("NFKD").replace(/\p{M}/gu, "")).replaceAll(" ", "_");
}

/** Drops words from the middle: the first says what is done, and the last to what. */
function shortened(name: string, room = LONGEST): string {
  const words = name.replace(/^\d/, "op_$&").slice(0, 1000).split("_");
  while (words.length > 2 && words.join("_").length > room) words.splice(1, 1);
  return words.join("_").slice(0, room);
}

function nameFromId({ id = "", method, path }: ListedOperation): string {
  // FastAPI appends the path and the method to the function's name, and NestJS starts with the class.
  const appended = `${path.replace(/\W/g, "_")}_${method.toLowerCase()}`;
  const own = id.endsWith(appended) ? id.slice(0, -appended.length) : id;
  const name = snakeCase(own.replace(/(Controller|Service)(?=[_.])/, "")).replace(
    /_using_(get|post|put|patch|delete)(_\d+)?$/,
    "",
  );
  // Spring names an operation after its Java method, which may say only what is done, and not to what.
  const verb = BARE_VERB.exec(name)?.[1];
  const subject = path.split("/").findLast((segment) => segment && !segment.includes("{"));
  return verb && subject ? snakeCase(`${verb} ${subject}`) : name;
}

function namesFromPath({ method, path }: ListedOperation): string[] {
  const segments = path.split("/").filter((segment) => segment && !FILLER.test(segment));
  const words = segments.map((segment) => segment.replace(/\{([^{}]*)\}/g, " by $1 "));
  const brief = words.filter((word, index) => !/^ by \S+ $/.test(word) || index === words.length - 1);
  return [brief, words, [path]].map((parts) => snakeCase([method, ...parts].join(" ")));
}

/** A name that is not in `taken`, and now is. */
export function claimToolName(operation: ListedOperation, taken: Set<string>): string {
  const candidates = [nameFromId(operation), ...namesFromPath(operation)].filter(Boolean);
  let name = candidates.map((candidate) => shortened(candidate)).find((candidate) => !taken.has(candidate));
  for (let count = 2; !name || taken.has(name); count++)
    name = `${shortened(candidates[0] ?? "", LONGEST - 6)}_${count}`;
  taken.add(name);
  return name;
}
