/** A position in a file. Lines and columns count from 1. */
export interface Place {
  /** Absolute. */
  file: string;
  line: number;
  column: number;
  /** The text of that line, or in a very long line the part around the column. */
  excerpt: string;
  /** Where in `excerpt` the column falls, from 0. */
  caret: number;
}

export interface Diagnostic {
  severity: "error" | "warning";
  /** The cause. */
  message: string;
  /** What to do about it. */
  hint?: string;
  place?: Place;
  /** The tool that it concerns. */
  tool?: string;
}

export const hasErrors = (diagnostics: readonly Diagnostic[]) =>
  diagnostics.some(({ severity }) => severity === "error");

const EXCERPT_REACH = 100;

/** A review asks for thousands of places in one text, so its lines are found once. */
let indexed = { text: "", lineStarts: [0] };

function lineAt(text: string, offset: number): { line: number; lineStart: number } {
  if (indexed.text !== text)
    indexed = { text, lineStarts: [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)] };
  const { lineStarts } = indexed;
  let [low, high] = [0, lineStarts.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((lineStarts[middle] as number) <= offset) low = middle;
    else high = middle;
  }
  return { line: low + 1, lineStart: lineStarts[low] as number };
}

export function placeAt(file: string, text: string, offset: number): Place {
  const { line, lineStart } = lineAt(text, offset);
  const start = Math.max(lineStart, offset - EXCERPT_REACH);
  const [excerpt = ""] = text.slice(start, offset + EXCERPT_REACH).split(/\r?\n/, 1);
  return { file, line, column: offset - lineStart + 1, excerpt, caret: offset - start };
}

/** Stops work that cannot go on, such as reading a file that is not there. */
export class DiagnosticError extends Error {
  readonly #diagnostic: Diagnostic;

  constructor(message: string, details: Pick<Diagnostic, "hint" | "place"> = {}) {
    super(message);
    this.#diagnostic = { severity: "error", message, ...details };
  }

  get diagnostic(): Diagnostic {
    return this.#diagnostic;
  }
}

/** Stops at the first of these faults, if there is one. */
export function throwFirst([fault]: readonly Diagnostic[]): void {
  if (fault) throw new DiagnosticError(fault.message, fault);
}

/** What `read` gives, or the fault in its input that stopped it. */
export function orFault<T>(read: () => T): T | DiagnosticError {
  try {
    return read();
  } catch (error) {
    if (error instanceof DiagnosticError) return error;
    throw error;
  }
}
