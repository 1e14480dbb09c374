// What the model is told of a success.

import type { Answer } from "../call.js";
import { DEFAULT_MAX_CHARS, type FieldPath, type Projection, type ToolDescriptor } from "../descriptor.js";
import { clip, head, oneLine } from "../escape.js";
import { fileTypeOf } from "../file-types.js";
import { getOwn, isObject } from "../json.js";
import {
  EACH_KEY,
  hasNoRows,
  isAbout,
  isSamePath,
  mapAt,
  mapsIn,
  mapValuesAt,
  rowsPath,
  setAt,
  shownPath,
  startsWith,
  valuesAt,
} from "../paths.js";
import type { ToolSuccess } from "../types.js";
import { dataWriterOf, writerOf } from "./custom.js";
import { createLayout, fenceText, type Rendered } from "./layout.js";
import { displayTable } from "./table.js";
import { ValueWriter } from "./values.js";
import { renderWindow } from "./window.js";

export interface SuccessText extends Rendered {
  display: string | undefined;
  attachment: ToolSuccess["attachment"];
}

/** `notices` are sentences such as how to get the next page. Each gets a line, in brackets. */
export type TextRenderer = (answer: Answer, input: unknown, notices: (string | undefined)[]) => SuccessText;

/** What headers and notices must leave for the data. */
export const LEAST_ROOM = 40;
const NO_FIELDS = "The call succeeded. The response has none of the fields that this tool shows.";
export const NOT_FINISHED = "Accepted, but the work is not finished yet.";
const CAVEATS: Record<number, string> = { 202: NOT_FINISHED, 304: "Nothing has changed (HTTP 304)." };
const SKIPS_ROWS = "\n[The next cursor or page would skip the rest.]";
const NOT_ATTACHED = "The answer is not attached: its bytes are no PNG, JPEG, GIF, WebP or PDF.";

function emptyHeadline({ status, unmatched }: Answer, isQuestion: boolean): string {
  if (status >= 300) return `The API points elsewhere (HTTP ${status}).`;
  if (!isQuestion) return "Done.";
  return `The call succeeded, with no results${unmatched ? `: the filters matched none of ${unmatched} rows` : ""}.`;
}

/** The text for bytes, or for a string of several lines. Other data has the default layout. */
function wholeBodyText({ data, mediaType = "binary data" }: Answer, budget: number): Rendered | undefined {
  if (data instanceof Uint8Array) return { text: `Received ${data.length} bytes of ${mediaType}.`, truncated: false };
  return typeof data === "string" && data.includes("\n") ? fenceText(data, budget) : undefined;
}

/** Each line starts with its line break. */
function headerLines(headers: Record<string, string>, budget: number): string {
  const writer = new ValueWriter(budget, budget);
  return Object.entries(headers)
    .map(([name, value]) => `\n${name}: ${writer.write(value, "afterLabel")}`)
    .join("");
}

/** Makes a tool's success text from projected data. What its template or hook throws is passed on. */
export function createTextRenderer(tool: ToolDescriptor): TextRenderer {
  const { output, maxChars = DEFAULT_MAX_CHARS } = tool;
  const text = tool.text ? dataWriterOf(tool, tool.text) : undefined;
  const empty = tool.empty ? writerOf(tool.empty) : text;
  const loneFields = loneFieldsOf(tool);
  const hasPages = tool.listing?.pagingArguments !== undefined;
  const layOut = createLayout(tool);
  const isQuestion = tool.effect === "read" && output !== "none";

  function defaultText(data: unknown, budget: number): Rendered {
    if (loneFields.length === 0) return layOut(data, budget);
    // The rows stay a table, which can be cut row by row.
    const rows = rowsPath(tool, data);
    const others = isAbout(tool, rows) ? loneFields.filter(({ path }) => !startsWith(rows, path)) : loneFields;
    return layOut(others.reduce(withLoneField, data), budget);
  }

  function renderData(answer: Answer, input: unknown, budget: number): Rendered {
    const { data, status } = answer;
    // What a `text` leaves unread is never laid out in its place.
    const headed = (headline: string, layOutData: typeof layOut): Rendered => {
      const shown = text ? fieldsAt(data, tool.printed) : data;
      const room = budget - headline.length - 1;
      if (hasNoRows(shown) || shown instanceof Uint8Array) return { text: headline, truncated: false };
      if (room < LEAST_ROOM) return { text: headline, truncated: true };
      const below = layOutData(shown, room);
      return { text: `${headline}\n${below.text}`, truncated: below.truncated };
    };
    const caveat = answer.caveat ?? CAVEATS[status];
    if (caveat) return headed(caveat, defaultText);
    const rows = tool.empty ? rowsPath(tool, data) : (tool.rows ?? []);
    if (typeof output === "object" && isObject(data) && hasNoFields(data) && rows.length === 0) {
      const maps = mapsIn(output).flatMap((path) => valuesAt(data, shownPath(path, tool.outputRules)));
      if (maps.some((map) => !hasNoRows(map))) return text?.(input, data, budget) ?? layOut(data, budget);
      if (maps.length > 0)
        return empty?.(input, data, budget) ?? { text: emptyHeadline(answer, isQuestion), truncated: false };
      return { text: isQuestion ? NO_FIELDS : "Done.", truncated: false };
    }
    const noRows = hasNoRows(data, rows) || (rows.length > 0 && hasNoFields(data));
    const custom = (noRows ? empty : text)?.(input, data, budget) ?? (text ? undefined : wholeBodyText(answer, budget));
    if (custom) return custom;
    if (noRows && isAbout(tool, rows)) return headed(emptyHeadline(answer, isQuestion), layOut);
    return text ? { text: isQuestion ? "The call succeeded." : "Done.", truncated: false } : defaultText(data, budget);
  }

  function renderBody(answer: Answer, input: unknown, budget: number): Rendered {
    const { window } = answer;
    const { data, clipped } = clipFields(answer.data, tool, window?.unit === "characters" ? window.path : undefined);
    const render = (part: unknown, room: number) =>
      renderData(part === answer.data ? answer : { ...answer, data: part }, input, room);
    const within = (room: number) => (window ? renderWindow(data, window, room, render) : render(data, room));
    let body = within(budget);
    if (body.lacksRows && (hasPages || (window && answer.more)) && budget > 4 * SKIPS_ROWS.length) {
      body = within(budget - SKIPS_ROWS.length);
      body.text += SKIPS_ROWS;
    }
    return clipped ? { ...body, truncated: true } : body;
  }

  return (answer, input, notices) => {
    const { data, headers } = answer;
    const bytes = tool.attach && data instanceof Uint8Array ? data : undefined;
    const mediaType = bytes && fileTypeOf(bytes);
    const table = tool.display && displayTable(tool, data);
    let footer = headers ? headerLines(headers, maxChars) : "";
    for (const notice of new Set([...notices, table?.notice, bytes && !mediaType && NOT_ATTACHED]))
      if (notice) footer += `\n[${oneLine(notice)}]`;

    const shownFooter = clip(footer, maxChars - LEAST_ROOM);
    const budget = maxChars - shownFooter.length;
    const body = renderBody(answer, input, budget);
    return {
      text: clip(body.text, budget) + shownFooter,
      truncated: body.truncated || body.text.length > budget || shownFooter !== footer,
      display: table?.block,
      attachment: mediaType && { mediaType, bytes },
    };
  };
}

/** Whether it holds nothing but empty objects. */
const hasNoFields = (value: unknown): boolean =>
  isObject(value) && !(value instanceof Uint8Array) && Object.values(value).every(hasNoFields);

const fieldsAt = (data: unknown, paths: FieldPath[] = []) =>
  paths.reduce<unknown>((kept, path) => {
    const value = path.reduce(getOwn, data);
    return value === undefined ? kept : setAt(kept, path, value);
  }, null);

/** Shortens each field that has a `maxChars` of its own, but for the one that a window reads. */
function clipFields(
  data: unknown,
  { outputRules = [] }: ToolDescriptor,
  spared?: FieldPath,
): { data: unknown; clipped: boolean } {
  let clipped = false;
  for (const { path, maxChars } of outputRules) {
    if (maxChars === undefined) continue;
    const shown = shownPath(path, outputRules);
    if (spared && isSamePath(spared, shown)) continue;
    data = mapValuesAt(data, shown, (value) => {
      if (typeof value !== "string" || value.length <= maxChars) return value;
      clipped = true;
      const start = head(value, maxChars);
      return `${start}…(${value.length - start.length} more chars)`;
    });
  }
  return { data, clipped };
}

/** The paths of the objects of which one field is shown, outermost first, each with that field. */
function loneFieldsOf({ output, outputRules }: ToolDescriptor): { path: FieldPath; key: string }[] {
  const search = (projection: Projection, path: FieldPath): { path: FieldPath; key: string }[] => {
    const [fields, ...others] = [projection].flat().filter((option) => option !== "null");
    if (!isObject(fields) || others.length > 0) return [];
    const [only, second] = Object.keys(fields);
    const below = Object.entries(fields).flatMap(([key, inner]) => search(inner, [...path, key]));
    if (only === undefined || only === EACH_KEY || second !== undefined || path.length === 0) return below;
    const shown = shownPath([...path, only], outputRules);
    return [{ path: shown.slice(0, -1), key: shown.at(-1) as string }, ...below];
  };
  return typeof output === "object" ? search(output, []) : [];
}

/** Turns `tags: [{ name: "a" }, { name: "b" }]` into `tags: { name: ["a", "b"] }`, which is written `tags.name: [a,b]`. */
function withLoneField(data: unknown, { path, key }: { path: FieldPath; key: string }): unknown {
  return mapAt(data, path, (list) => {
    // Many APIs send null for an empty list, which would get a column of its own.
    if (list === null) return { [key]: null };
    const isFlat = Array.isArray(list) && !list.some(Array.isArray);
    return isFlat ? { [key]: list.map((item) => getOwn(item, key) ?? null) } : list;
  });
}
