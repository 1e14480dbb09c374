// Sorts recordings into runs. One pass notes where each line stands, and a run's lines are read again when its turn
// comes, so memory follows the count of lines and not their size, however the runs are interleaved.
import fs from "node:fs";
import path from "node:path";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { displayPath } from "../diagnostics/render.js";
import { uniqueBy } from "../runtime/maps.js";
import type { CallEntry, Entry, RecordedRun, RunEvent } from "../runtime/replay/events.js";
import { openFile, parseEntry, type ReadOptions, readFile } from "./read.js";

const LARGE_RUN_BYTES = 8 * 2 ** 20;
const MOST_OPEN_FILES = 32;
const PAGE_LINES = 2 ** 12;
const COLUMNS = { file: 0, start: 1, length: 2, begins: 3, ends: 4, previous: 5 };
const WIDTH = Object.keys(COLUMNS).length;
const NONE = -1;

/** A row of numbers for each line. As objects, they would take several times the room. */
class Lines {
  readonly #pages: Float64Array[] = [];
  count = 0;

  add(row: number[]): number {
    if (this.count % PAGE_LINES === 0) this.#pages.push(new Float64Array(PAGE_LINES * WIDTH));
    this.#pages.at(-1)?.set(row, (this.count % PAGE_LINES) * WIDTH);
    return this.count++;
  }

  get(line: number, column: number): number {
    return this.#pages[Math.floor(line / PAGE_LINES)]?.[(line % PAGE_LINES) * WIDTH + column] as number;
  }
}

/** A guard's read is needed as the call that it guards begins, so it stands just before that. */
function spanOf(entry: Entry): [begins: number, ends: number] {
  if (entry.type !== "call") return [entry.order, NONE];
  if (entry.role === "guard") return [(entry.parentOrder ?? entry.order) - 0.5, NONE];
  return [entry.order, Math.max(entry.order, entry.endOrder)];
}

/** The runs of some recordings or audit files, which can be gone through more than once. */
export class RecordedRuns {
  readonly #files: string[];
  readonly #lines = new Lines();
  /** By run, in the order in which they first appear. */
  readonly #lastLines = new Map<string, number>();
  readonly #handles = new Map<number, number>();
  readonly #onProgress: ReadOptions["onProgress"];
  #buffer = Buffer.allocUnsafe(2 ** 16);

  /** It throws a `DiagnosticError` for a file that is not one. */
  constructor(files: string[], options: ReadOptions) {
    // A file that is named twice would double every count.
    this.#files = uniqueBy(files, (file) => (fs.existsSync(file) ? fs.realpathSync(file) : file));
    this.#onProgress = options.onProgress;
    for (const [index, file] of this.#files.entries()) {
      const stats = fs.statSync(file, { throwIfNoEntry: false });
      if (stats && !stats.isFile() && !stats.isDirectory()) {
        const hint = "It is read twice, so save it to a file first.";
        throw new DiagnosticError(`The recording ${this.#nameOf(index)} is a pipe or a device.`, { hint });
      }
      for (const { entry, start, length } of readFile(file, options)) {
        const key = entry.run === undefined ? "[]" : JSON.stringify([entry.run, entry.caller ?? null]);
        const previous = this.#lastLines.get(key) ?? NONE;
        this.#lastLines.set(key, this.#lines.add([index, start, length, ...spanOf(entry), previous]));
      }
    }
    // A regression test must not pass on nothing.
    if (this.#lines.count === 0) throw new DiagnosticError(`Nothing is recorded in ${files.join(", ") || "no file"}.`);
  }

  /** `doing` is for the progress line. */
  *each(doing: string): Generator<RecordedRun> {
    let [done, shown] = [0, NONE];
    const advance = (lines: number) => {
      const percent = Math.floor((100 * lines) / this.#lines.count);
      if (percent > shown) this.#onProgress?.(`${doing}: ${percent}%`);
      shown = Math.max(shown, percent);
    };
    try {
      for (const [key, last] of this.#lastLines) {
        const lines = this.#linesUpTo(last);
        const [id, caller] = JSON.parse(key) as [string?, (string | null)?];
        const isLarge = lines.reduce((sum, line) => sum + this.#lines.get(line, COLUMNS.length), 0) > LARGE_RUN_BYTES;
        const before = done;
        const read = () => this.#events(lines, (count) => advance(before + count));
        let held: RunEvent[] | undefined;
        yield { id, caller: caller ?? undefined, isLarge, events: isLarge ? read : () => (held ??= [...read()]) };
        done += lines.length;
      }
    } finally {
      this.#closeFiles();
    }
  }

  /** In the order in which they began. */
  #linesUpTo(last: number): number[] {
    const lines: number[] = [];
    for (let line = last; line !== NONE; line = this.#lines.get(line, COLUMNS.previous)) lines.push(line);
    return lines.reverse().sort((a, b) => this.#lines.get(a, COLUMNS.begins) - this.#lines.get(b, COLUMNS.begins));
  }

  *#events(lines: number[], onLine: (count: number) => void): Generator<RunEvent> {
    /** The calls under way. The next to end is last. */
    const open: { call: CallEntry; ends: number }[] = [];
    let reads: CallEntry[] = [];
    for (const [at, line] of lines.entries()) {
      const begins = this.#lines.get(line, COLUMNS.begins);
      while ((open.at(-1)?.ends ?? Infinity) <= begins) yield { type: "end", call: open.pop()?.call as CallEntry };
      const entry = this.#read(line);
      onLine(at + 1);
      if (entry.type !== "call") yield entry;
      else if (entry.role === "guard") reads.push(entry);
      else {
        const own = reads.filter(({ parentOrder }) => parentOrder === entry.order).sort((a, b) => a.order - b.order);
        reads = [];
        yield { type: "begin", call: entry, reads: own };
        const ends = this.#lines.get(line, COLUMNS.ends);
        open.splice(open.findLastIndex((other) => other.ends > ends) + 1, 0, { call: entry, ends });
      }
    }
    for (const { call } of open.reverse()) yield { type: "end", call };
  }

  #read(line: number): Entry {
    const file = this.#lines.get(line, COLUMNS.file);
    const length = this.#lines.get(line, COLUMNS.length);
    if (length > this.#buffer.length) this.#buffer = Buffer.allocUnsafe(length);
    const read = fs.readSync(this.#handleOf(file), this.#buffer, 0, length, this.#lines.get(line, COLUMNS.start));
    const entry = parseEntry(this.#buffer.toString("utf8", 0, read));
    if (typeof entry !== "string") return entry;
    throw new DiagnosticError(`${this.#nameOf(file)} was rewritten while it was being read.`);
  }

  #handleOf(file: number): number {
    const known = this.#handles.get(file);
    if (known !== undefined) return known;
    if (this.#handles.size >= MOST_OPEN_FILES) this.#closeFiles();
    const handle = openFile(this.#files[file] as string);
    this.#handles.set(file, handle);
    return handle;
  }

  #closeFiles(): void {
    for (const handle of this.#handles.values()) fs.closeSync(handle);
    this.#handles.clear();
  }

  #nameOf(file: number): string {
    return displayPath(path.resolve(this.#files[file] as string));
  }
}
