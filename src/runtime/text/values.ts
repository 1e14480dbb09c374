import { head, keyText, oneLine, quote } from "../escape.js";
import { isObject } from "../json.js";

/** Plain text that cannot be read as layout, a notice or another type. Most strings pass this one test. */
const PLAIN = /^(?!(?:null|true|false)$)\w(?:[ !#-9;-{}~]|:(?! |$))*(?<! )$/;
const AMBIGUOUS = /^$|^[\s"[{(`]|\s$|^(?:null|true|false)$|^Error:|[|\t]|…\(/;
/** At the start of a line, it would read as a field or a table's title. */
const LIKE_A_FIELD = /:(\s|$)/;
const INLINE_LAYOUT = /[,:[\]{}"]/;
const CHARS_PER_ITEM = 20;

export type Position = "lineStart" | "afterLabel" | "inline";

/** Writes values on one line each, shortening strings and lists to a `cap`. */
export class ValueWriter {
  readonly #cap: number;
  readonly #maxItems: number;
  readonly #budget: number;
  /** What is left of the budget in the current value: nothing past it needs writing. */
  #room = 0;
  shortened = false;
  /** The smallest cap that would have shortened nothing written so far. */
  longest = 0;

  constructor(cap: number, budget: number) {
    this.#cap = cap;
    this.#budget = budget;
    this.#maxItems = cap >= budget ? budget : Math.ceil(cap / CHARS_PER_ITEM);
  }

  write(value: unknown, position: Position, cap = this.#cap): string {
    this.#room = this.#budget;
    return typeof value === "string" ? this.#string(value, position, cap) : this.#inline(value);
  }

  #string(text: string, position: Position, cap: number): string {
    if (text.length > this.longest) this.longest = text.length;
    // The mark takes room too, so a string only a little too long stays whole.
    if (text.length > cap + 20) {
      this.shortened = true;
      const start = head(text, cap);
      return `${quote(start)}…(${text.length - start.length} more chars)`;
    }
    if (position === "inline" && INLINE_LAYOUT.test(text)) return quote(text);
    if (text.length < 1000 && PLAIN.test(text)) return text;
    const ambiguous = AMBIGUOUS.test(text) || (position === "lineStart" && LIKE_A_FIELD.test(text));
    return ambiguous || oneLine(text) !== text ? quote(text) : text;
  }

  #inline(value: unknown): string {
    if (typeof value !== "object" || value === null) {
      const text = typeof value === "string" ? this.#string(value, "inline", this.#cap) : String(value);
      this.#room -= text.length;
      return text;
    }
    const keys = isObject(value) ? Object.keys(value) : undefined;
    const count = (keys ?? (value as unknown[])).length;
    if (!keys) this.longest = Math.max(this.longest, count * CHARS_PER_ITEM);
    const parts: string[] = [];
    for (let at = 0; at < count && this.#room-- > 0 && (keys || at < this.#maxItems); at++) {
      const key = keys?.[at];
      const item = this.#inline((value as Record<string, unknown>)[key ?? at]);
      parts.push(key === undefined ? item : `${keyText(key)}:${item}`);
    }
    if (parts.length < count) {
      this.shortened = true;
      parts.push(`…(${parts.length} of ${count} shown)`);
    }
    return keys ? `{${parts}}` : `[${parts}]`;
  }
}
