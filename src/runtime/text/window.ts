// `window`: an answer that is too long is read in parts, each of which names the `skip` of the next.
import type { Answer } from "../call.js";
import type { FieldPath, ToolDescriptor } from "../descriptor.js";
import { clip, clipStrings, head } from "../escape.js";
import { getOwn, isObject } from "../json.js";
import { EACH_KEY, isAbout, isSamePath, mapAt, mapsIn, rowsAt, rowsPath, shownPath, sliceRows } from "../paths.js";
import { largestPassing, type Rendered } from "./layout.js";

type Window = NonNullable<Answer["window"]>;

/** Room for the notice. */
const NOTICE_CHARS = 100;
/** What other strings are shortened to, if they would leave the text that is being read too little room. */
const BESIDE_CHARS = 100;

/** Drops the first rows, or else the first characters of the longest text. */
export function openWindow(tool: ToolDescriptor, answer: Answer, skip: number): Answer {
  const { data } = answer;
  const path = rowsPath(tool, data);
  const rows = rowsAt(data, path);
  const maps =
    typeof tool.output === "object" ? mapsIn(tool.output).map((map) => shownPath(map, tool.outputRules)) : [];
  const longest = longestText(data, [], maps);
  const isRows = rows && (isAbout(tool, path) || JSON.stringify(rows).length > (longest?.text.length ?? 0));
  if (isRows) {
    const window = { unit: "rows", path, skip, total: rows.length } as const;
    return { ...answer, data: sliceRows(data, path, skip), window };
  }
  if (!longest) return answer;
  const { text } = longest;
  const window = { unit: "characters", path: longest.path, skip, total: text.length } as const;
  return { ...answer, data: mapAt(data, longest.path, () => text.slice(head(text, skip).length)), window };
}

/** The window, unless the data has been changed so that its numbers would be wrong. */
export function windowOver(data: unknown, window: Window | undefined): Window | undefined {
  if (!window) return undefined;
  const { unit, path, skip, total } = window;
  const part = unit === "rows" ? rowsAt(data, path) : path.reduce(getOwn, data);
  const left = Math.max(total - skip, 0);
  if (unit === "rows") return Array.isArray(part) && part.length === left ? window : undefined;
  // A part does not start in the middle of a surrogate pair.
  return typeof part === "string" && [left, left + Math.min(skip, 1)].includes(part.length) ? window : undefined;
}

/** Outside any list, and these maps. */
function longestText(
  value: unknown,
  path: FieldPath,
  maps: FieldPath[] = [],
): { path: FieldPath; text: string } | undefined {
  if (typeof value === "string") return { path, text: value };
  if (maps.some((map) => isSamePath(map, path))) return undefined;
  const fields = isObject(value) && !(value instanceof Uint8Array) ? Object.entries(value) : [];
  // No path can name a key that is spelt like the step to every key.
  const texts = fields.flatMap(([key, field]) => (key !== EACH_KEY && longestText(field, [...path, key], maps)) || []);
  return texts.sort((a, b) => b.text.length - a.text.length)[0];
}

type Render = (data: unknown, budget: number) => Rendered;

/** As many whole rows, or as much of the text, as there is room for. */
export function renderWindow(data: unknown, window: Window, budget: number, render: Render): Rendered {
  const { unit, path, skip, total } = window;
  if (skip > 0 && skip >= total)
    return { text: `[Nothing is left after skip: ${skip}. There are ${total} ${unit}.]`, truncated: false };
  const whole = skip === 0 ? render(data, budget) : undefined;
  if (whole && !whole.truncated) return whole;

  const room = Math.max(budget - NOTICE_CHARS, budget / 2);
  const text = path.reduce(getOwn, data) as string;
  const left = total - skip;
  const first = (from: unknown, count: number) =>
    unit === "rows" ? sliceRows(from, path, 0, count) : mapAt(from, path, () => head(text, count));
  const fitting = (from: unknown) =>
    largestPassing(0, Math.min(left, room), (count) => !render(first(from, count), room).truncated);

  let shown = unit === "rows" && skip > 0 ? withRoomForRows(data, room) : data;
  let count = fitting(shown);
  if (unit === "characters" && count < Math.min(left, room / 2)) {
    shown = clipStrings(data, BESIDE_CHARS);
    count = head(text, fitting(shown) || Math.min(left, BESIDE_CHARS)).length;
  }
  // A row that is too long by itself is shortened, so that the next can be reached.
  count = unit === "rows" ? Math.max(count, Math.min(left, 1)) : partLength(text, count);
  const part = render(first(shown, count), room);
  const end = skip + count;
  const next = end < total ? ` To go on, call again with skip: ${end}.` : "";
  const notice = `[${unit === "rows" ? "Rows" : "Characters"} ${skip + 1} to ${end} of ${total}.${next}]`;
  return {
    text: total > 0 ? `${part.text}\n${notice}` : part.text,
    truncated: end < total || part.truncated || shown !== data,
    lacksRows: unit === "rows" && end < total,
  };
}

/** A long text beside the rows was shown with the first part. In later ones, it would leave room for a row at a time. */
function withRoomForRows(data: unknown, room: number): unknown {
  // A cursor has no spaces, and must stay whole.
  const isLong = (text: string) => text.length > room / 4 && /\s/.test(text);
  const shorten = (value: unknown): unknown => {
    if (typeof value === "string") return isLong(value) ? clip(value, BESIDE_CHARS) : value;
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, shorten(field)]));
  };
  return isLong(longestText(data, [])?.text ?? "") ? shorten(data) : data;
}

/** A part ends with a whole line, if that costs little of its room. */
function partLength(text: string, most: number): number {
  const part = head(text, most);
  const lines = part.lastIndexOf("\n") + 1;
  return part.length < text.length && lines > 0.75 * part.length ? lines : part.length;
}
