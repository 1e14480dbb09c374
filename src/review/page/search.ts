// Finds tools by a word, and says why each one matches.

import { operationText } from "../../runtime/descriptor.js";
import { shapes } from "./data.js";
import type { PageTool, Shape } from "./types.js";

const keysOf = (indexes: number[]) => indexes.flatMap((index) => shapes[index] ?? []);

/** The path from this key on that holds these words, one in each step. */
function follow([key, below]: Shape[number], [word = "", ...rest]: string[]): string | undefined {
  if (!key.toLowerCase().includes(word)) return undefined;
  if (rest.length === 0) return key;
  for (const next of keysOf(below)) {
    const path = follow(next, rest);
    if (path !== undefined) return `${key}.${path}`;
  }
  return undefined;
}

/** The shortest path in these shapes that matches a name, or names joined by dots. */
function findPath(roots: number[], word: string): string | undefined {
  const steps = word.split(".");
  const prefixes = new Map(roots.map((index) => [index, ""]));
  for (const [index, prefix] of prefixes) {
    for (const entry of shapes[index] ?? []) {
      const [key, below] = entry;
      if (key.toLowerCase().includes(word)) return prefix + key;
      const path = steps.length > 1 ? follow(entry, steps) : undefined;
      if (path !== undefined) return prefix + path;
      for (const next of below) if (!prefixes.has(next)) prefixes.set(next, `${prefix}${key}.`);
    }
  }
  return undefined;
}

/** Each says where a tool has this lower-case word, if it does. */
type Question = (tool: PageTool, word: string, tools: Map<string, PageTool>) => string | undefined;

const holds = (word: string) => (text: string) => text.toLowerCase().includes(word);
const span = (text: string) => `\`${text.replaceAll("`", "\u02cb")}\``;

/** By the API's name for a field, with or without its envelope, and by the model's. */
const sees: Question = ({ shown, shownAs = {}, unwrap, subtrees }, word) => {
  const aliasOf = (path: string) => (Object.hasOwn(shownAs, path) ? shownAs[path] : undefined);
  const namesOf = (path: string) => [
    unwrap ? `${unwrap}.${path}` : path,
    path.replace(/[^.]*$/, () => aliasOf(path) ?? ""),
  ];
  const path = [...shown, ...Object.keys(shownAs)].find((each) => namesOf(each).some(holds(word)));
  if (path) return `shows ${span(path)}${aliasOf(path) ? ` as ${span(aliasOf(path) ?? "")}` : ""}`;
  for (const { through, shapes: roots } of subtrees) {
    const found = findPath(roots, word);
    if (found) return `shows ${span(found)} through ${span(through)}`;
  }
  return undefined;
};

const sets: Question = (tool, word) => {
  // Every place starts with `query`, `body` or the like, which is no reason to match.
  const isPlace = (target: string) => holds(word)(target.slice(target.indexOf(".") + 1));
  for (const { name, fields, sentAs } of tool.arguments) {
    const taken = [name, ...fields.map((field) => `${name}.${field}`)].find(holds(word));
    if (taken) return `takes ${span(taken)}`;
    const place = sentAs.find(isPlace);
    if (place) return `takes ${span(name)}, sent as ${span(place)}`;
  }
  const built = tool.bound.find((each) => each.arguments && isPlace(each.target));
  return built && `fills ${span(built.target)}`;
};

const calls: Question = ({ operation, reads }, word) => {
  if (operation && [operationText(operation), operation.id ?? ""].some(holds(word)))
    return `calls ${span(operationText(operation))}`;
  return reads && holds(word)(reads) ? `first reads ${span(reads)}` : undefined;
};

/** A workflow or a guard reaches whatever its steps do. */
const withSteps =
  (question: Question): Question =>
  (tool, word, tools) => {
    for (const { name } of [tool, ...(tool.steps ?? [])]) {
      const reason = question(tools.get(name) ?? tool, word, tools);
      if (reason) return name === tool.name ? reason : `${reason} in its step ${span(name)}`;
    }
    return undefined;
  };

export const QUESTIONS = {
  "See a field": withSteps(sees),
  "Set an input": withSteps(sets),
  "Call an operation": withSteps(calls),
};

/** What the model sees or sets is told first. */
export const reasonFor: Question = (tool, word, tools) =>
  QUESTIONS["See a field"](tool, word, tools) ??
  QUESTIONS["Set an input"](tool, word, tools) ??
  (holds(word)(tool.name) ? "in its name" : QUESTIONS["Call an operation"](tool, word, tools)) ??
  (holds(word)(tool.definition.description) ? "in its description" : undefined);
