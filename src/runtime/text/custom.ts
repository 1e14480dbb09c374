// Text in the whitelist's own words: a template or a hook.
import type { Template, ToolDescriptor } from "../descriptor.js";
import { clip, clipStrings } from "../escape.js";
import { rowsAt, rowsPath, sliceRows } from "../paths.js";
import { largestPassing, type Rendered, rowsNotice } from "./layout.js";

const SHORTENED = "[Long text was shortened.]";

export const fill = (words: string | Template, values: object) =>
  typeof words === "string" ? words : words.render(values);

/** It gives nothing where the words come out blank. */
type Writer = (input: unknown, data: unknown, budget: number) => Rendered | undefined;
type Words = NonNullable<ToolDescriptor["text"]>;

/** Text that runs over is cut off, unless it can do with fewer of the `tool`'s rows. */
export function writerOf(words: Words, tool?: ToolDescriptor): Writer {
  return (input, data, budget) => {
    const render = (shown: unknown) => {
      const made = typeof words === "function" ? words(input, shown) : fill(words, { input, data: shown });
      return made.trimStart().startsWith("Error:") ? `Result: ${made}` : made;
    };
    const whole = render(data);
    const text =
      whole.length > budget ? ((tool && shorten(tool, render, data, budget)) ?? cutOff(whole, budget)) : whole;
    const truncated = whole.length > budget;
    return text.trim() ? { text, truncated, lacksRows: truncated && text.endsWith("rows shown.]") } : undefined;
  };
}

/** The writer of a tool's `text`, which leaves out rows to fit. */
export function dataWriterOf(tool: ToolDescriptor, words: Words): Writer {
  const write = writerOf(words, tool);
  // A hook or template written for data is not run on a body that has none.
  return (input, data, budget) => (data != null || tool.output === "none" ? write(input, data, budget) : undefined);
}

/** Renders again with fewer rows, or else shorter strings, until the text fits: what follows the rows survives. */
function shorten(tool: ToolDescriptor, render: (data: unknown) => string, data: unknown, budget: number) {
  const path = rowsPath(tool, data);
  const total = rowsAt(data, path)?.length ?? 0;
  const first = (rows: number) => (rows < total ? sliceRows(data, path, 0, rows) : data);
  const cut = (rows: number, cap?: number) => {
    const shown = cap ? clipStrings(first(rows), cap) : first(rows);
    return `${render(shown).trimEnd()}\n${rows < total ? rowsNotice(rows, total) : SHORTENED}`;
  };
  const rows = largestPassing(0, Math.min(total - 1, budget), (count) => cut(count).length <= budget);
  if (rows > 0) return cut(rows);
  for (const count of new Set([total, Math.min(total, 1)])) {
    const cap = count > budget ? 0 : largestPassing(0, budget, (size) => cut(count, size).length <= budget, 8);
    if (cap >= 30) return cut(count, cap);
  }
  return undefined;
}

const cutOff = (whole: string, budget: number) => `${clip(whole, budget - SHORTENED.length - 1)}\n${SHORTENED}`;
