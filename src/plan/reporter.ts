import type { Diagnostic, Place } from "../diagnostics/diagnostic.js";
import { SpecError } from "../spec/node.js";

export type Keys = (string | number)[];

/** Collects what is wrong with one part of the whitelist. Keys are relative to that part. */
export class Reporter {
  readonly placeOf: (...keys: Keys) => Place | undefined;
  readonly #diagnostics: Diagnostic[];
  readonly #tool: string | undefined;

  constructor(diagnostics: Diagnostic[], placeOf: Reporter["placeOf"], tool?: string) {
    this.#diagnostics = diagnostics;
    this.placeOf = placeOf;
    this.#tool = tool;
  }

  error(keys: Keys, message: string, hint?: string): undefined {
    this.#add({ severity: "error", message, hint, tool: this.#tool, place: this.placeOf(...keys) });
  }

  warn(keys: Keys, message: string, hint?: string): undefined {
    this.#add({ severity: "warning", message, hint, tool: this.#tool, place: this.placeOf(...keys) });
  }

  /** A fault in the spec ends the step, and is reported. */
  attempt<Result>(step: () => Result): Result | undefined {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof SpecError)) throw error;
      this.#add(error.toDiagnostic(this.#tool));
      return undefined;
    }
  }

  /** A rule is judged once for each member of a union, and its fault is told once. */
  #add(diagnostic: Diagnostic): void {
    if (!this.#diagnostics.some(({ message }) => message === diagnostic.message)) this.#diagnostics.push(diagnostic);
  }
}

const LISTED = 30;

export function listNames(names: Iterable<string>): string {
  const all = [...new Set(names)];
  return all.slice(0, LISTED).join(", ") + (all.length > LISTED ? `, and ${all.length - LISTED} more` : "");
}
