// A fact is a line of text, so that a set, a snapshot and a store can all hold it.
import type { FieldPath, ToolDescriptor } from "../descriptor.js";
import { valuesAt } from "../paths.js";
import { rowSourcesOf, rowsOf } from "./same-row.js";

/** The tool has succeeded. */
export const called = (tool: string) => `called ${tool}`;
/** It has succeeded with more than a 202. */
export const finished = (tool: string) => `finished ${tool}`;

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

  /** That the tool has returned this value, or this row. Nothing says so of an object. */
  fact(value: unknown): string | undefined {
    const key = this.paths.length > 1 ? rowKeyOf(value as unknown[]) : keyOf(value);
    return key && `${this.name} ${key}`;
  }

  factsIn(data: unknown): (string | undefined)[] {
    const [path = [], second] = this.paths;
    return (second ? (rowsOf(data, this.paths) ?? []) : valuesAt(data, path)).map((value) => this.fact(value));
  }
}

function rowKeyOf(row: unknown[]): string | undefined {
  const keys = row.map(keyOf);
  return keys.includes(undefined) ? undefined : keys.join(" ");
}

/** An id is often a number in a response and text in a path, so 7 and "7" are one value. Null and "null" are not. */
export function keyOf(value: unknown): string | undefined {
  if (typeof value === "number" || typeof value === "bigint") return `"${value}"`;
  const isScalar = typeof value === "string" || typeof value === "boolean" || value === null;
  return isScalar || value instanceof Date || value instanceof URL ? JSON.stringify(value) : undefined;
}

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
