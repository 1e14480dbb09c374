// The default text: `name: value` lines, then each list of objects as a table.

import type { ToolDescriptor } from "../descriptor.js";
import { dotted, head, oneLine } from "../escape.js";
import { isObject } from "../json.js";
import { hasNoRows, isUndescribed } from "../paths.js";
import { entriesAsRows } from "./entries.js";
import { createColumns } from "./table.js";
import { ValueWriter } from "./values.js";

export interface Rendered {
  text: string;
  truncated: boolean;
  /** Some rows are left out altogether. */
  lacksRows?: boolean;
}

interface Attempt extends Rendered {
  /** Every field is there, and a row of every table. */
  fits: boolean;
  allRows: boolean;
  longest: number;
}

type Named = [name: string, value: unknown];

/** Data, taken apart. */
interface Parts {
  fields: Named[];
  tables: Named[];
  /** The names of the fields that lead to other pages, or count. */
  paging: ReadonlySet<string>;
  /** Any other field may be a cursor too. */
  isUndescribed: boolean;
}

/** Strings are shortened to this before rows are left out, and to the tighter caps only if nothing else fits. */
const READABLE_CAP = 200;
const TIGHTER_CAPS = [80, 30, 10];
const LONGEST_CURSOR = 4000;
const EMPTY_ROWS = "[No row has a field that this tool shows.]";

export function rowsNotice(shown: number, total: number, name = ""): string {
  return `[${shown} of ${total} rows shown${name && ` in ${name}`}.]`;
}

/** The largest whole number in a range that passes, to within `step`; `low` if none does. */
export function largestPassing(low: number, high: number, passes: (size: number) => boolean, step = 1): number {
  while (high - low >= step) {
    const middle = Math.ceil((low + high) / 2);
    if (passes(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

function flatten(value: unknown, name: string, fields: Named[], tables: Named[]): void {
  const keys = isObject(value) ? Object.keys(value) : [];
  for (const key of keys) {
    flatten((value as Record<string, unknown>)[key], dotted(name, key), fields, tables);
  }
  if (keys.length > 0) return;
  const isTable = Array.isArray(value) && value.length > 0 && (!name || isObject(value[0]));
  (isTable ? tables : fields).push([name, value]);
}

/** Writes rows until the room is used, so that the rows left out cost nothing. */
function writeTable([name, list]: Named, writer: ValueWriter, room: number) {
  const rows = list as unknown[];
  const count = `${rows.length} ${rows.length === 1 ? "row" : "rows"}`;
  const title = name ? `${name} (${count}):` : `${count}:`;
  if (rows.every((row) => isObject(row) && hasNoRows(row)))
    return { text: `${title}\n${EMPTY_ROWS}`, whole: true, shown: rows.length };
  const { names, cellsOf } = createColumns((value, index) =>
    writer.write(value, index === 0 ? "lineStart" : "afterLabel"),
  );
  const written: { line: string; width: number; size: number }[] = [];
  let [cellChars, headerChars, width] = [0, 0, 0];

  for (const row of rows) {
    const cells = cellsOf(row);
    for (; width < names.length; width++) headerChars += (names[width] as string).length + 1;
    let line = cells[0] ?? "";
    for (let at = 1; at < width; at++) line += `|${cells[at] ?? ""}`;
    cellChars += line.length - Math.max(width - 1, 0);
    const size = title.length + headerChars + cellChars + (written.length + 1) * Math.max(width, 1);
    if (size > room) break;
    written.push({ line, width, size });
  }

  const notice = () => rowsNotice(written.length, rows.length, name);
  const whole = written.length === rows.length;
  while (!whole && written.length > 0 && (written.at(-1)?.size ?? 0) + 1 + notice().length > room) written.pop();
  width = written.at(-1)?.width ?? 0;
  let text = width > 0 ? `${title}\n${names.slice(0, width).join("|")}` : title;
  for (const row of written) text += `\n${row.line}${"|".repeat(Math.max(width, 1) - Math.max(row.width, 1))}`;
  if (!whole) text = written.length > 0 ? `${text}\n${notice()}` : notice();
  return { text, whole, shown: written.length };
}

/** Half a cursor is of no use. It has no spaces. */
function writeField([name, value]: Named, writer: ValueWriter, mayBeCursor: boolean): string {
  const isCursor = mayBeCursor && typeof value === "string" && value.length <= LONGEST_CURSOR && !value.includes(" ");
  const cap = isCursor ? LONGEST_CURSOR : undefined;
  return name ? `${name}: ${writer.write(value, "afterLabel", cap)}` : writer.write(value, "lineStart");
}

function attempt({ fields, tables, paging, isUndescribed }: Parts, cap: number, budget: number): Attempt {
  const writer = new ValueWriter(cap, budget);
  const parts: string[] = [];
  let room = budget + 1;
  const add = (part: string) => {
    parts.push(part);
    room -= part.length + 1;
  };
  const sparesAny = isUndescribed && cap >= READABLE_CAP;
  for (const field of fields) if (room >= 0) add(writeField(field, writer, sparesAny || paging.has(field[0])));

  let [allRows, someRows] = [true, true];
  for (const [at, table] of tables.entries()) {
    if (room < 0) break;
    // With no cap, the question is whether everything fits. After that, the tables share the room.
    const share = cap >= budget ? room : Math.floor(room / (tables.length - at));
    const { text, whole, shown } = writeTable(table, writer, share - 1);
    add(text);
    allRows &&= whole;
    someRows &&= shown > 0;
  }
  const { shortened, longest } = writer;
  return {
    text: parts.join("\n"),
    truncated: shortened || !allRows,
    lacksRows: !allRows,
    fits: room >= 0 && someRows,
    allRows,
    longest,
  };
}

/** The last resort: paging fields, then the count of rows, then whatever other fields there is room for. */
function dropFields({ fields, tables, paging }: Parts, budget: number): Rendered {
  const writer = new ValueWriter(30, budget);
  const leftOut = (count: number) => `[${count} fields left out.]`;
  const parts: string[] = [];
  let room = budget - leftOut(fields.length + tables.length).length;
  const add = (part: string) => {
    if (part.length >= room) return false;
    room -= part.length + 1;
    return parts.push(part) > 0;
  };
  for (const field of fields) if (room > 0 && paging.has(field[0])) add(writeField(field, writer, true));
  for (const [name, rows] of tables) {
    const { length } = rows as unknown[];
    if (!add(rowsNotice(0, length, name))) add(`[0 of ${length} rows shown.]`);
  }
  for (const field of fields) if (!paging.has(field[0]) && !add(writeField(field, writer, false))) break;
  const missing = fields.length + tables.length - parts.length;
  return {
    text: [...parts, ...(missing > 0 ? [leftOut(missing)] : [])].join("\n"),
    truncated: true,
    lacksRows: tables.length > 0,
  };
}

/** Lays a tool's data out within a budget. */
export function createLayout(tool: ToolDescriptor): (data: unknown, budget: number) => Rendered {
  const paging = new Set(tool.listing?.pagingFields?.map((path) => path.reduce(dotted, "")));
  const withRows = entriesAsRows(tool);
  return (data, budget) => {
    const parts: Parts = { fields: [], tables: [], paging, isUndescribed: isUndescribed(tool) };
    flatten(withRows(data), "", parts.fields, parts.tables);
    parts.tables.sort(([, a], [, b]) => (a as unknown[]).length - (b as unknown[]).length);
    return layOutParts(parts, budget);
  };
}

/** Long strings and inner lists give way first, then rows, and fields last. */
function layOutParts(parts: Parts, budget: number): Rendered {
  const capped = (cap: number) => attempt(parts, cap, budget);
  const uncapped = capped(budget);
  if (uncapped.fits && (!uncapped.truncated || (uncapped.longest <= READABLE_CAP && parts.tables.length === 1))) {
    return uncapped;
  }
  for (const cap of [READABLE_CAP, ...TIGHTER_CAPS]) {
    let best = capped(Math.min(cap, budget - 1));
    if (!best.fits) continue;
    if (!best.allRows) return best;
    const widen = (wider: number) => {
      const next = capped(wider);
      if (next.fits && next.allRows) best = next;
      return best === next;
    };
    largestPassing(cap, Math.min(best.longest, budget - 1), widen, Math.ceil(budget / 50));
    return best;
  }
  return dropFields(parts, budget);
}

/** Text of many lines stays readable inside a fence that it cannot close. */
export function fenceText(body: string, budget: number): Rendered {
  const fenced = (length: number) => {
    const start = head(body, length);
    const text = start
      .replace(/\r?\n$/, "")
      .split(/\r?\n/)
      .map(oneLine)
      .join("\n");
    const fence = "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
    const notice = length < body.length ? `\n[${start.length} of ${body.length} characters shown.]` : "";
    return `${fence}\n${text}\n${fence}${notice}`;
  };
  const whole = body.length <= budget && fenced(body.length);
  if (whole && whole.length <= budget) return { text: whole, truncated: false };
  const length = largestPassing(0, Math.min(budget, body.length - 1), (size) => fenced(size).length <= budget, 16);
  return { text: fenced(length), truncated: true };
}
