import type { Input } from "../call.js";
import type { FieldPath, ToolDescriptor } from "../descriptor.js";
import { denied } from "../failure.js";
import { formatPath, valuesAt } from "../paths.js";

/** The values that tools have returned in one run, at the paths that some `from` rule names. */
export class ShownValues {
  readonly #byTool = new Map<string, { path: FieldPath; values: Set<string> }[]>();

  constructor(tools: Iterable<ToolDescriptor>) {
    for (const { from = [] } of tools) {
      for (const { tool, path } of from.filter((each) => "tool" in each)) {
        if (this.#at(tool, path)) continue;
        this.#byTool.set(tool, [...(this.#byTool.get(tool) ?? []), { path, values: new Set() }]);
      }
    }
  }

  add(tool: string, data: unknown): void {
    for (const { path, values } of this.#byTool.get(tool) ?? []) {
      for (const value of valuesAt(data, path)) values.add(keyOf(value));
    }
  }

  check({ from = [] }: ToolDescriptor, input: Input): void {
    for (const { arg, tool, path } of from.filter((each) => "tool" in each)) {
      const shown = this.#at(tool, path);
      if (valuesAt(input, arg).every((value) => shown?.has(keyOf(value)))) continue;
      const source = path.length > 0 ? `${tool} has returned as ${formatPath(path)}` : `${tool} has returned`;
      throw denied(`${formatPath(arg)} must be a value that ${source} in this run. Call ${tool} and use one of those.`);
    }
  }

  #at(tool: string, path: FieldPath): Set<string> | undefined {
    return this.#byTool.get(tool)?.find((kept) => JSON.stringify(kept.path) === JSON.stringify(path))?.values;
  }
}

/** An id is often a number in a response and text in a path, so 7 and "7" are one value. Null and "null" are not. */
function keyOf(value: unknown): string {
  return JSON.stringify(typeof value === "number" || typeof value === "bigint" ? String(value) : value);
}
