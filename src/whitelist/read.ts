// What whitelists, shared files and policies have in common: they are YAML that people write.
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { readText } from "../diagnostics/read-text.js";
import { displayPath } from "../diagnostics/render.js";
import { WhitelistDocument } from "./document.js";

export function readSettings(file: string): string {
  try {
    return readText(file);
  } catch (error) {
    if (error instanceof DiagnosticError) throw error;
    throw new DiagnosticError(`Cannot read ${displayPath(file)}: ${reasonOf(error)}.`);
  }
}

/** A lone CR ends a line in YAML, though not in this parser. */
export const parseYaml = (file: string, text: string) => new WhitelistDocument(file, text.replace(/\r(?!\n)/g, "\n"));

/** A top-level `x-` key may give an anchor somewhere to stand, and means nothing else. */
export const isAnchorHolder = (document: WhitelistDocument, key: string) =>
  key.startsWith("x-") && document.holdsAnchor([key]);
