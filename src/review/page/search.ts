// Finds tools by a word, and says why each one matches.
import { operationText } from "../facts.js";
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
      const path = key.toLowerCase().includes(word) ? key : steps.length > 1 ? follow(entry, steps) : undefined;
      if (path !== undefined) return prefix + path;
      for (const next of below) if (!prefixes.has(next)) prefixes.set(next, `${prefix}${key}.`);
    }
  }
  return undefined;
}

/** A message that says where the tool has this lower-case word. What the model sees or sets is told first. */
export function reasonFor(tool: PageTool, word: string): string | undefined {
  const has = (text: string) => text.toLowerCase().includes(word);
  const span = (text: string) => `\`${text.replaceAll("`", "\u02cb")}\``;

  const shown = tool.shown.find(has);
  if (shown) return `shows ${span(shown)}`;
  for (const { through, shapes: roots } of tool.subtrees) {
    const path = findPath(roots, word);
    if (path) return `shows ${span(path)} through ${span(through)}`;
  }
  for (const { name, fields, sentAs } of tool.arguments) {
    const taken = [name, ...fields.map((field) => `${name}.${field}`)].find(has);
    if (taken) return `takes ${span(taken)}`;
    // Every place starts with `query`, `body` or the like, which is no reason to match.
    const place = sentAs.find((target) => has(target.slice(target.indexOf(".") + 1)));
    if (place) return `takes ${span(name)}, sent as ${span(place)}`;
  }
  if (has(tool.name)) return "in its name";
  if (has(operationText(tool.operation))) return `calls ${span(operationText(tool.operation))}`;
  return has(tool.definition.description) ? "in its description" : undefined;
}
