// Reads recordings and audit files a line at a time, so that a file may be larger than memory.
import fs from "node:fs";
import path from "node:path";
import { type Diagnostic, DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { displayPath } from "../diagnostics/render.js";
import { isCount, isTexts } from "../runtime/guards/history.js";
import { isObject, type JsonObject } from "../runtime/json.js";
import type { Entry } from "../runtime/replay/events.js";

const VERSION = 1;
const CHUNK_BYTES = 2 ** 20;
/** Half of the longest string that V8 can make. */
const MAX_LINE_BYTES = 2 ** 28;
const NEWLINE = 10;

export type { Entry };

export interface ReadOptions {
  onWarning?: ((warning: Diagnostic) => void) | undefined;
  onProgress?: ((text: string) => void) | undefined;
}

/** An entry, and its line's bytes in the file. */
export interface Located {
  entry: Entry;
  start: number;
  length: number;
}

/** The files' entries as they stand. It throws a `DiagnosticError` at a line that is none. */
export function* readRecordings(files: string[], options: ReadOptions = {}): Generator<Entry> {
  for (const file of files) for (const { entry } of readFile(file, options)) yield entry;
}

export function* readFile(file: string, { onWarning, onProgress }: ReadOptions): Generator<Located> {
  const name = displayPath(path.resolve(file));
  let count = 0;
  const onChunk = (share: number) => onProgress?.(`Reading ${name}: ${Math.floor(100 * share)}%`);
  for (const { text, number, isWhole, start, length } of linesOf(file, name, onChunk)) {
    const entry = parseEntry(text);
    if (typeof entry !== "string") {
      count++;
      yield { entry, start, length };
    } else if (!isWhole && entry === NOT_JSON && (count > 0 || BEGINNING.test(text))) {
      onWarning?.({ severity: "warning", message: `The last line of ${name} was cut off, and is skipped.` });
    } else throw unreadable(name, number, entry, count > 0 || BEGINNING.test(text));
  }
}

const NOT_JSON = "is not JSON";
const NEWER = "was recorded by a newer toolmint";
const BEGINNING = /^\s*\{"(recording|time)":/;

/** It quotes nothing, since a line holds users' words and the message may reach a public log. */
function unreadable(name: string, line: number, fault: string, isOurs: boolean): DiagnosticError {
  if (fault === NEWER) return new DiagnosticError(`Line ${line} of ${name} ${fault}.`, { hint: "Upgrade toolmint." });
  const [state, hint] = isOurs
    ? ["damaged", "Delete that line, or record again."]
    : ["not a recording", "A recording is what `--record` or `onRecord` gives: one JSON object a line, uncompressed."];
  return new DiagnosticError(`${name} is ${state}: line ${line} ${fault}.`, { hint });
}

export function openFile(file: string): number {
  try {
    if (fs.statSync(file).isDirectory()) throw new Error("it is a folder");
    return fs.openSync(file, "r");
  } catch (error) {
    throw new DiagnosticError(`Cannot read the recording ${displayPath(path.resolve(file))}: ${reasonOf(error)}.`);
  }
}

/** Without the blank ones. `isWhole`: it has its line end. */
function* linesOf(file: string, name: string, onChunk: (share: number) => void) {
  const handle = openFile(file);
  try {
    const { size } = fs.fstatSync(handle);
    let buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    let [offset, filled, number] = [0, 0, 0];
    for (let isLast = false; !isLast; ) {
      if (filled >= MAX_LINE_BYTES) throw unreadable(name, number + 1, "is too long", number > 0);
      if (filled === buffer.length) buffer = Buffer.concat([buffer], 2 * filled);
      const read = fs.readSync(handle, buffer, filled, buffer.length - filled, null);
      const bytes = buffer.subarray(0, filled + read);
      isLast = read === 0;
      let at = 0;
      while (at < bytes.length) {
        const found = bytes.indexOf(NEWLINE, at);
        if (found < 0 && !isLast) break;
        const end = found < 0 ? bytes.length : found;
        const text = bytes.toString("utf8", at, end);
        number++;
        if (/\S/.test(text)) yield { text, number, isWhole: found >= 0, start: offset + at, length: end - at };
        at = end + 1;
      }
      filled = isLast ? 0 : bytes.copy(buffer, 0, at);
      offset += at;
      if (size > CHUNK_BYTES) onChunk(Math.min(1, offset / size));
    }
  } finally {
    fs.closeSync(handle);
  }
}

type Test = (value: unknown) => boolean;

const isText: Test = (value) => typeof value === "string";
const isNumber: Test = (value) => typeof value === "number";
const optional =
  (test: Test): Test =>
  (value) =>
    value === undefined || test(value);

const COMMON: Record<string, Test> = {
  time: (value) => typeof value === "string" && !Number.isNaN(Date.parse(value)),
  caller: optional(isText),
  run: optional(isText),
  order: isNumber,
};

/** What readers rely on. Any other field is let through, so that one can be added without a new version. */
const FIELDS = new Map<unknown, [string, Test][]>(
  Object.entries({
    user: { run: isText, text: isText },
    restore: {
      run: isText,
      facts: isTexts,
      counts: (value: unknown) => isObject(value) && Object.values(value).every(isCount),
    },
    call: {
      tool: isText,
      id: isNumber,
      outcome: isText,
      durationMs: isNumber,
      endOrder: isNumber,
      parentId: optional(isNumber),
      parentOrder: optional(isNumber),
      status: optional(isNumber),
      refusedBy: optional(isText),
      approval: optional(isObject),
      input: optional(isObject),
      args: optional(isObject),
      userWrote: optional(isObject),
      context: optional(isObject),
      unreadContext: optional(isTexts),
    },
  }).map(([type, fields]) => [type, Object.entries({ ...COMMON, ...fields })]),
);

/** An audit record's times are too coarse to tell which calls overlapped, so its call counts as made at its end. */
function completeAuditRecord(record: JsonObject): void {
  const order = (Date.parse(String(record.time)) + Number(record.durationMs)) * 1000;
  Object.assign(record, { type: "call", order, endOrder: order });
}

/** The entry, or what is wrong with its line. */
export function parseEntry(text: string): Entry | string {
  let line: unknown;
  try {
    // An editor may have put a byte order mark before it.
    line = JSON.parse(text.trimStart());
  } catch {
    return NOT_JSON;
  }
  if (!isObject(line)) return "is not a JSON object";
  if (line.recording === undefined && "tool" in line && "outcome" in line) completeAuditRecord(line);
  else if (Number(line.recording) > VERSION) return NEWER;
  else if (line.recording !== VERSION) return "is neither an entry nor an audit record";
  const fields = FIELDS.get(line.type);
  const faulty = fields ? fields.find(([key, test]) => !test((line as JsonObject)[key]))?.[0] : "type";
  return faulty ? `has no valid \`${faulty}\`` : (line as unknown as Entry);
}
