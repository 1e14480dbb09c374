import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { type Diagnostic, DiagnosticError, type Place, placeAt } from "../diagnostics/diagnostic.js";
import { decodeText, findStrayText, REPLACEMENT_CHARACTER, SAVE_AS_UTF8 } from "../diagnostics/read-text.js";
import { containersIn, deepCopy, isContainer, noteFault, type Offsets, PROSE_KEYS } from "./parse/entries.js";
import { type Parsed, parseLazily, parseWhole } from "./parse/index.js";
import { byteTextOf, decoded } from "./parse/split.js";

export const MAX_SPEC_BYTES = 256 * 2 ** 20;

/** One file of a spec. */
export class SpecDocument {
  readonly file: string;
  /** Present if the file has invalid bytes. */
  readonly warning?: Diagnostic;
  readonly #byteText: string;
  #decoded?: string;
  #parsed: Parsed;
  #mayReferToFiles?: boolean;
  #positions?: { data: unknown; offsets: Offsets };

  /** `isWhole`: a syntax error in any part must be found at once. */
  constructor(file: string, bytes = readBytes(file), { isWhole = false } = {}) {
    const recoded = isUtf8(bytes) ? undefined : decodeText(bytes);
    this.file = file;
    this.#byteText = byteTextOf(recoded ? Buffer.from(recoded.text) : bytes);
    this.#parsed = isWhole ? parseWhole(file, this.#text) : parseLazily(file, this.#byteText);
    if (recoded?.invalidAt === undefined) return;
    noteInvalidBytes(this.data);
    const message = `This file has bytes that are not valid UTF-8, and they are read as ${REPLACEMENT_CHARACTER}.`;
    const place = placeAt(file, recoded.text, recoded.invalidAt);
    this.warning = { severity: "warning", message, hint: SAVE_AS_UTF8, place };
  }

  get #text(): string {
    this.#decoded ??= decoded(this.#byteText);
    return this.#decoded;
  }

  get data(): unknown {
    return this.#parsed.data;
  }

  /** The data, such that a change in one place does not show through a YAML alias in another. */
  editableData(): unknown {
    if (this.#parsed.mayShareParts) this.#parsed = { data: deepCopy(this.data), mayShareParts: false };
    return this.data;
  }

  /** False only if every `$ref` starts with `#`. */
  get mayReferToFiles(): boolean {
    this.#mayReferToFiles ??= /\$ref["']?\s*:\s*["']?[^#"'\s{]/.test(this.#byteText);
    return this.#mayReferToFiles;
  }

  /** Names what pasting left in the file, if anything. */
  get strayTextHint(): string | undefined {
    return findStrayText(this.#text)?.hint;
  }

  /**
   * The start of the nearest map or list on this path, or with `atKey` the last key itself. It parses the file again,
   * with positions, which is too slow to do until something is wrong.
   */
  placeOf(path: readonly string[], { atKey = false } = {}): Place {
    this.#positions ??= this.#parsePositions();
    const { offsets } = this.#positions;
    let value = this.#positions.data;
    let offset = 0;
    for (const [index, key] of path.entries()) {
      const keyOffset = atKey && index === path.length - 1 ? offsets.get(value)?.keys.get(key) : undefined;
      value = isContainer(value) ? value[key] : undefined;
      offset = keyOffset ?? offsets.get(value)?.start ?? offset;
    }
    return placeAt(this.file, this.#text, offset + Math.max(0, this.#text.slice(offset, offset + 1000).search(/\S/)));
  }

  #parsePositions() {
    const offsets: Offsets = new Map();
    try {
      return { data: parseWhole(this.file, this.#text, offsets).data, offsets };
    } catch {
      // A part that no tool reads is broken. The start of the file is then the best place there is.
      return { data: undefined, offsets };
    }
  }
}

function readBytes(file: string): Buffer {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new DiagnosticError(`There is no file ${file}.`);
  if (stats.size > MAX_SPEC_BYTES) throw new DiagnosticError(`${file} is larger than the limit of 256 MiB for a spec.`);
  return fs.readFileSync(file);
}

/** A damaged name or value would be sent as it is, so a tool that reaches one is refused. */
function noteInvalidBytes(data: unknown): void {
  const isDamaged = (value: unknown) => typeof value === "string" && value.includes(REPLACEMENT_CHARACTER);
  for (const container of containersIn(data)) {
    for (const [key, value] of Object.entries(container)) {
      if (isDamaged(key) || (!PROSE_KEYS.has(key) && [value].flat().some(isDamaged)))
        noteFault(container, key, "invalid bytes");
    }
  }
}
