// A spec file's text as data. Its first character says whether it is JSON or YAML, since file names often mislead.
import type { YAMLException } from "js-yaml";
import { DiagnosticError, placeAt } from "../../diagnostics/diagnostic.js";
import { findStrayText, hasMisplacedSpace } from "../../diagnostics/read-text.js";
import type { Container, Offsets } from "./entries.js";
import { JsonSyntaxError, parseJson, parseJsonWithOffsets } from "./json.js";
import { byteTextOf, decoded, splitJson, splitYaml } from "./split.js";
import { parseYaml, parseYamlWithOffsets } from "./yaml.js";

const LARGE = 100_000;
const NO_BREAK_SPACE = byteTextOf(Buffer.from("\u00a0"));

const startsAsJson = (text: string) => /^\s*([{[]|\/[/*])/.test(text);

export interface Parsed {
  data: unknown;
  /** Whether one object may stand in several places, as YAML's aliases allow. */
  mayShareParts: boolean;
}

/** Throws `DiagnosticError` at a syntax error. Filling `offsets` makes it several times slower. */
export function parseWhole(file: string, text: string, offsets?: Offsets): Parsed {
  const invalid = (cause: string, offset: number | undefined) => {
    const stray = findStrayText(text);
    const place = placeAt(file, text, Math.min(offset ?? stray?.offset ?? 0, text.length));
    return new DiagnosticError(`This is not valid JSON or YAML: ${cause}.`, { place, hint: stray?.hint });
  };
  if (startsAsJson(text)) {
    try {
      return { data: offsets ? parseJsonWithOffsets(text, offsets) : parseJson(text), mayShareParts: false };
    } catch (error) {
      // It may be YAML in flow style, but YAML would misread a comment or a no-break space.
      if (error instanceof JsonSyntaxError && (error.hasComments || text[error.offset] === "\u00a0"))
        throw invalid(error.message, error.offset);
    }
  }
  try {
    return { data: offsets ? parseYamlWithOffsets(text, offsets) : parseYaml(text), mayShareParts: true };
  } catch (error) {
    const { reason, mark, message } = error as YAMLException;
    throw invalid(reason ?? message, mark?.position);
  }
}

/**
 * Gives what `parseWhole` would. Tools reach little of a large spec, so each part of one is parsed when it is first
 * read, and a syntax error in a part is thrown then.
 */
export function parseLazily(file: string, byteText: string): Parsed {
  const isJson = startsAsJson(byteText);
  const parseAll = () => parseWhole(file, decoded(byteText));
  // A no-break space where YAML needs a plain one hides where a part starts.
  const hidesParts = !isJson && byteText.includes(NO_BREAK_SPACE) && hasMisplacedSpace(decoded(byteText));
  if (byteText.length <= LARGE || hidesParts) return parseAll();
  let whole: Parsed | undefined;
  const orFromWhole = (parse: (part: string) => unknown) => (part: string, path: string[]) => {
    try {
      return parse(decoded(part));
    } catch {
      // The part has an alias of another part, or a fault whose line only the whole file can tell.
      whole ??= parseAll();
      return path.reduce((value, key) => (value as Container | undefined)?.[key], whole.data);
    }
  };
  const parseYamlEntry = (entry: string) => Object.values(parseYaml(entry) as Container)[0];
  const data = isJson ? splitJson(byteText, orFromWhole(parseJson)) : splitYaml(byteText, orFromWhole(parseYamlEntry));
  return data ? { data, mayShareParts: !isJson } : parseAll();
}
