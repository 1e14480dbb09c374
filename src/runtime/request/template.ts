// Fills in an input's `template`, so that each value stays inside the quotes around its place.

import { invalidInput } from "../failure.js";
import { getOwn, type JsonObject } from "../json.js";
import { scalarText } from "./styles.js";

type Parts = (string | { arg: string })[];

const QUOTES = ["'", '"', "`"];
const CLOSED_LITERAL = /(['"`])(?:\\.|(?!\1)[^\\])*\1/sy;

/** Undefined if an argument is absent. */
export function fillTemplate(parts: Parts, input: JsonObject): string | undefined {
  if (parts.some((part) => typeof part !== "string" && getOwn(input, part.arg) == null)) return undefined;
  const texts = parts.map((part, at) => {
    if (typeof part === "string") return part;
    const text = [getOwn(input, part.arg)].flat().map(scalarText).join();
    const fault = /['"`\\]/.test(text) && faultOf(text, outline(parts.slice(0, at)), outline(parts.slice(at + 1)));
    if (fault) throw invalidInput(`${part.arg}: ${fault}`);
    return text;
  });
  return texts.join("");
}

/** The template's own text, with a space for each value. */
const outline = (parts: Parts) => parts.map((part) => (typeof part === "string" ? part : " ")).join("");

const isOdd = (quote: string, text: string) => text.split(quote).length % 2 === 0;

/** The text from the quote that is still open at its end, if there is one. */
function openLiteralOf(text: string): string {
  for (let at = 0; at < text.length; at++) {
    if (!QUOTES.includes(text[at] as string)) continue;
    CLOSED_LITERAL.lastIndex = at;
    if (!CLOSED_LITERAL.test(text)) return text.slice(at);
    at = CLOSED_LITERAL.lastIndex - 1;
  }
  return "";
}

/** The language is not known, and nor is how it escapes. So a value is refused, and never rewritten. */
function faultOf(value: string, before: string, after: string): string | undefined {
  const later = QUOTES.filter((quote) => after.includes(quote));
  const open = openLiteralOf(before);
  // An apostrophe in the template's own words looks like a quote, and would hide a real one.
  const around = later.filter(
    (quote) => open.includes(quote) || (!open && (before.endsWith(quote) || isOdd(quote, after))),
  );
  // A quote that the value opens would be closed by the one that opens the next literal.
  const opened = open ? undefined : openLiteralOf(value)[0];
  const quote = later.find((each) => each === opened || (around.includes(each) && value.includes(each)));
  if (quote) return `cannot contain the quote ${quote}`;
  // The outer language reads `\u0027` as a quote of the inner one.
  if (around.length > 1 && value.includes("\\")) return "cannot contain a backslash";
  return later.length > 0 && value.endsWith("\\") ? "cannot end in a backslash" : undefined;
}
