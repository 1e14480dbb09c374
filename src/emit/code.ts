// Expressions, with outside text escaped, laid out as a formatter would: on one line if they fit, else one item to a
// line.

/** Characters that end a line, reorder it, or cannot be seen in a review. */
const UNSEEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
/** Printable ASCII but for `"` and `\`. */
const PLAIN = /^[ !#-[\]-~]*$/;

/** The one way by which outside text enters code: the result is safe in a line comment, and between quotes. */
export function escapeText(text: string): string {
  if (PLAIN.test(text)) return text;
  return text.replace(UNSEEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

export function quote(text: string): string {
  return PLAIN.test(text) ? `"${text}"` : escapeText(JSON.stringify(text));
}

function propertyKey(key: string): string {
  // Written plainly or quoted, this key would set the object's prototype.
  if (key === "__proto__") return `[${quote(key)}]`;
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : quote(key);
}

const LINE_WIDTH = 120;
const INDENT = "  ";

/** Text, a run of pieces, or brackets around a list. */
export type Code = string | Code[] | Brackets;

interface Brackets {
  open: string;
  items: Code[];
  close: string;
  /** `tall` never shares a line. `packed` fills each line, which suits long lists of words. */
  layout?: "tall" | "packed" | undefined;
}

export type Property = [key: string, value: Code];

export function list(items: Code[]): Code {
  const words = items.length > 8 && items.every((item) => typeof item === "string");
  return { open: "[", items, close: "]", layout: words ? "packed" : undefined };
}

export function record(entries: Property[], layout?: "tall"): Code {
  const items = entries.map(([key, value]) => (key === value ? key : [`${propertyKey(key)}: `, value]));
  return { open: "{", items, close: "}", layout };
}

export function call(callee: string, ...args: Code[]): Code {
  return args.length > 1 ? [callee, { open: "(", items: args, close: ")" }] : [`${callee}(`, args, ")"];
}

/** Plain data. As in JSON, a key without a value is left out. */
export function literal(value: unknown): Code {
  if (typeof value === "string") return quote(value);
  if (typeof value !== "object" || value === null) return String(value);
  return Array.isArray(value) ? list(value.map(literal)) : record(literalEntries(value));
}

export function literalEntries(object: object): Property[] {
  return entriesOf(object, literal);
}

/** Each key that has a value, with the code that `write` makes of that. */
export function entriesOf(object: object, write: (value: unknown) => Code): Property[] {
  const values = object as Record<string, unknown>;
  return Object.keys(values)
    .filter((key) => values[key] !== undefined)
    .map((key) => [key, write(values[key])]);
}

/** The code on one line, if that takes no more than `room`. */
function oneLine(code: Code, room: number): string | undefined {
  if (typeof code === "string") return code.length <= room ? code : undefined;
  if (Array.isArray(code)) return joined(code, "", room);
  if (code.items.length === 0) return code.open + code.close;
  if (code.layout === "tall") return undefined;
  const pad = code.open === "{" ? " " : "";
  const inside = joined(code.items, ", ", room - 2 - 2 * pad.length);
  return inside && code.open + pad + inside + pad + code.close;
}

function joined(pieces: Code[], separator: string, room: number): string | undefined {
  let line = "";
  for (const piece of pieces) {
    if (line) line += separator;
    const text = oneLine(piece, room - line.length);
    if (text === undefined) return undefined;
    line += text;
  }
  return line;
}

function packed(words: string[], room: number): string[] {
  const lines: string[] = [];
  for (const word of words) {
    const longer = `${lines.at(-1)}, ${word}`;
    if (lines.length > 0 && longer.length < room) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

/** Whole lines, the first of which starts with `indent`. */
export function print(code: Code, indent = ""): string {
  const short = oneLine(code, LINE_WIDTH - indent.length);
  if (short !== undefined) return indent + short;

  const pieces = piecesOf(code);
  const inner = indent + INDENT;
  let done = "";
  let line = indent;
  for (const [index, piece] of pieces.entries()) {
    const text = typeof piece === "string" ? piece : oneLine(piece, LINE_WIDTH - line.length - tail(pieces, index));
    if (text !== undefined) {
      line += text;
      continue;
    }
    const { open, items, close, layout } = piece as Brackets;
    done += `${line}${open}\n`;
    for (const item of layout === "packed" ? packed(items as string[], LINE_WIDTH - inner.length) : items) {
      done += `${print([item, ","], inner)}\n`;
    }
    line = indent + close;
  }
  return done + line;
}

function piecesOf(code: Code, pieces: (string | Brackets)[] = []) {
  if (!Array.isArray(code)) pieces.push(code);
  else for (const part of code) piecesOf(part, pieces);
  return pieces;
}

/** The width of the text that must follow a piece on its line. */
function tail(pieces: (string | Brackets)[], index: number): number {
  const next = pieces[index + 1];
  return typeof next === "string" ? next.length + tail(pieces, index + 1) : 0;
}
