// A fact is a line of text, so that a set, a snapshot and a store can all hold it.
import type { FieldPath, ToolDescriptor } from "../descriptor.js";
import { digitsOf } from "../json.js";
import { valuesAt } from "../paths.js";
import { rowSourcesOf, rowsOf } from "./same-row.js";
import { composed, linkForm, numberIn } from "./spelling.js";

/** The tool has succeeded. */
export const called = (tool: string) => `called ${tool}`;
/** It has succeeded with more than a 202. */
export const finished = (tool: string) => `finished ${tool}`;
/** Whether the fact says that a tool has returned a value. */
export const isValueFact = (fact: string) => fact.startsWith("returned ");

/** One field that a tool returns, or several of one row. */
export class Fields {
  readonly tool: string;
  readonly paths: FieldPath[];
  readonly name: string;

  constructor(tool: string, paths: FieldPath[]) {
    this.tool = tool;
    this.paths = paths;
    this.name = `returned ${tool} ${JSON.stringify(paths)}`;
  }

  /** That the tool has returned this value, or this row: one fact for each way to take a key from each column. */
  facts(columns: string[][]): string[] {
    return columns.reduce((facts, keys) => facts.flatMap((fact) => keys.map((key) => `${fact} ${key}`)), [this.name]);
  }

  factsIn(data: unknown): string[] {
    const [path = [], second] = this.paths;
    const rows = second ? (rowsOf(data, this.paths) ?? []) : valuesAt(data, path).map((value) => [value]);
    return rows.flatMap((row) => this.facts(row.map(sourceKeys)));
  }
}

// A source vouches for a value if they share a key. Snapshots hold these keys, so one that is sought must stay so.
// Two texts are never compared as numbers: "1.10" and "1.1" may be two versions. Nothing vouches for an object.

/** A source's value as it is, and at its plainest where that differs. */
export function sourceKeys(value: unknown): string[] {
  if (isNumber(value)) return [digitsOf(value)];
  if (typeof value !== "string") return otherKeys(value);
  const plainest = { text: composed(value), link: /\s/.test(value) ? value : linkForm(value), number: numberIn(value) };
  const keys = [JSON.stringify(value)];
  for (const [kind, form] of Object.entries(plainest)) {
    if (form !== undefined && form !== value) keys.push(kind + JSON.stringify(form));
  }
  return keys;
}

/** An id is often a number in a response and text in a path, so 7 and "7" are one value. Null and "null" are not. */
export function soughtKeys(value: unknown, isLink = false): string[] {
  if (isNumber(value)) return [digitsOf(value), ...spelt(String(value), "number", digitsOf(value))];
  if (typeof value !== "string") return otherKeys(value);
  if (isLink || /^[a-z][a-z\d+.-]*:\/\/\S+$/i.test(value)) return spelt(value, "link", linkForm(value));
  const number = numberIn(value);
  return number ? [JSON.stringify(value), number] : spelt(value, "text", composed(value));
}

function spelt(text: string, kind: string, plainest: string): string[] {
  const plain = JSON.stringify(plainest);
  return text === plainest ? [plain, kind + plain] : [JSON.stringify(text), plain, kind + plain];
}

const isNumber = (value: unknown) => typeof value === "number" || typeof value === "bigint";

function otherKeys(value: unknown): string[] {
  const isScalar = typeof value === "boolean" || value === null || value instanceof Date || value instanceof URL;
  return isScalar ? [JSON.stringify(value)] : [];
}

/** The keys of all these sources' values. */
export const keysOfAll = (values: unknown[]) => new Set(values.flatMap(sourceKeys));

/** By tool, the fields that some rule names. A run remembers no other part of any answer. */
export function watchedFields(tools: Iterable<ToolDescriptor>): Map<string, Fields[]> {
  const watched = new Map<string, Fields[]>();
  for (const tool of tools) {
    const named = [...(tool.from ?? []), ...(tool.linksFrom ?? [])].filter((source) => "tool" in source);
    const sources = [...named.map(({ tool, path }) => ({ tool, paths: [path] })), ...rowSourcesOf(tool)];
    for (const fields of sources.map(({ tool, paths }) => new Fields(tool, paths))) {
      const known = watched.get(fields.tool) ?? [];
      if (!known.some(({ name }) => name === fields.name)) watched.set(fields.tool, [...known, fields]);
    }
  }
  return watched;
}
