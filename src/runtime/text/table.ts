import type { ToolDescriptor } from "../descriptor.js";
import { dotted, oneLine } from "../escape.js";
import { isObject, type JsonObject } from "../json.js";
import { rowsAt, rowsPath } from "../paths.js";

interface Column {
  name: string;
  /** Its place among the cells, once a row has had a value here. */
  index?: number;
  inner?: Map<string, Column>;
}

/** Flattens rows into cells. Nested objects become dotted columns, in the order in which they first appear. */
export function createColumns<Cell>(cellOf: (value: unknown, index: number) => Cell) {
  const names: string[] = [];
  const root: Column = { name: "" };

  function fill(object: JsonObject, parent: Column, cells: Cell[]): boolean {
    parent.inner ??= new Map();
    let filled = false;
    for (const key in object) {
      filled = true;
      let column = parent.inner.get(key);
      if (!column) {
        column = { name: dotted(parent.name, key) };
        parent.inner.set(key, column);
      }
      const value = object[key];
      if (!isObject(value) || !fill(value, column, cells)) put(value, column, cells);
    }
    return filled;
  }

  function put(value: unknown, column: Column, cells: Cell[]): void {
    // A null object is null in each of its columns, and needs none of its own.
    if (value === null && column.index === undefined && column.inner?.size) {
      for (const inner of column.inner.values()) put(null, inner, cells);
      return;
    }
    column.index ??= names.push(column.name || "value") - 1;
    cells[column.index] = cellOf(value, column.index);
  }

  /** A field that the row lacks leaves a hole. */
  function cellsOf(row: unknown): (Cell | undefined)[] {
    const cells: Cell[] = [];
    if (isObject(row)) fill(row, root, cells);
    else put(row, root, cells);
    return cells;
  }

  return { names, cellsOf };
}

/** Every row as a fenced `datatable` block for the host's UI, and a notice that tells the model so. */
export function displayTable(tool: ToolDescriptor, data: unknown): { block: string; notice: string } | undefined {
  const list = rowsAt(data, rowsPath(tool, data));
  if (!list?.length) return undefined;
  const columns = createColumns((value) => value);
  const cells = list.map((row) => columns.cellsOf(row));
  const rows = cells.map((row) => columns.names.map((_, at) => row[at] ?? null));
  // Escaped, so that no value closes the fence or opens a tag in the page that shows it.
  const json = JSON.stringify({ title: tool.name, columns: columns.names, rows })
    .replaceAll("`", "\\u0060")
    .replaceAll("<", "\\u003c");
  const all = rows.length === 1 ? "the row" : `all ${rows.length} rows`;
  return { block: `\`\`\`datatable\n${oneLine(json)}\n\`\`\``, notice: `The user sees ${all} in a table.` };
}
