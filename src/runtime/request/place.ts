// Puts arguments and bound values where the descriptor says, before anything is serialised.

import { EACH_ITEM, type Placement, type Target, type WireType } from "../descriptor.js";
import { invalidInput, misconfigured } from "../failure.js";
import { getOwn, isExact, isObject, isUnsafe, JSON_NUMBER, type JsonObject, setOwn } from "../json.js";
import { readSource } from "../sources.js";
import type { Context } from "../types.js";
import { scalarText } from "./styles.js";

/** Location → name → value, and `body`. */
export type Placed = JsonObject;

/** A copy of `holder` with the value at a path. Arguments are shared with the host, so nothing is changed in place. */
function withValue(holder: unknown, path: string[], step: number, value: unknown): unknown {
  const key = path[step];
  if (key === undefined) return value;
  if (key === EACH_ITEM) {
    return Array.isArray(holder) ? holder.map((item) => withValue(item, path, step + 1, value)) : holder;
  }
  const inner = withValue(getOwn(holder, key), path, step + 1, value);
  if (inner === undefined) return holder;
  const copy = isObject(holder) ? { ...holder } : {};
  setOwn(copy, key, inner);
  return copy;
}

const nameOf = ([location, ...path]: Target) => path.filter((key) => key !== EACH_ITEM).join(".") || location;

/** Undefined if the value cannot be read as that type. */
function asType(value: unknown, type: string | undefined): unknown {
  if (!type) return value;
  if (typeof value === "object") return [value].flat().some(isObject) ? undefined : value;
  const text = String(value);
  if (type === "string") return text;
  if (type === "boolean") return /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : undefined;
  if (isUnsafe(value)) return undefined;
  if (/^-?\d{1,400}$/.test(text)) return isUnsafe(Number(text)) ? BigInt(text) : Number(text);
  return type === "number" && JSON_NUMBER.test(text) && isExact(text) ? Number(text) : undefined;
}

/** Undefined if the value, or any item of it, cannot be read as that type. */
function asWireType(value: unknown, { type, list }: WireType): unknown {
  if (!list || value === null) return asType(value, type);
  const items = [value].flat().map((item) => asType(item, type));
  return items.includes(undefined) ? undefined : items;
}

/** Undefined if the argument, or one that the value is made from, is absent. */
function valueFor(placement: Placement, placed: Placed, input: JsonObject, context: Context | undefined): unknown {
  if ("arg" in placement) return getOwn(input, placement.arg);
  if ("sameAs" in placement) {
    const value = placement.sameAs.reduce<unknown>(getOwn, placed);
    return value === undefined ? value : (asWireType(value, placement) ?? value);
  }
  if ("template" in placement) return fillTemplate(placement.template, input);
  const name = nameOf(placement.to);
  const value = asWireType(readSource(placement, context, name), placement);
  if (value === undefined) throw misconfigured(`the value for ${name} is not a valid ${placement.type}`);
  return value;
}

export function place(placements: Placement[], input: JsonObject, context?: Context): Placed {
  let placed: Placed = {};
  for (const placement of placements) {
    const value = valueFor(placement, placed, input, context);
    if (value !== undefined) placed = placeAt(placed, placement.to, value);
  }
  return placed;
}

export const placeAt = (placed: Placed, to: Target, value: unknown) => withValue(placed, to, 0, value) as Placed;

type Parts = (string | { arg: string })[];

const QUOTES = ["'", '"', "`"];
const CLOSED_LITERAL = /(['"`])(?:\\.|(?!\1)[^\\])*\1/sy;

/** Each value stays inside the quotes around its place. Undefined if an argument is absent. */
function fillTemplate(parts: Parts, input: JsonObject): string | undefined {
  if (parts.some((part) => typeof part !== "string" && getOwn(input, part.arg) == null)) return undefined;
  const texts = parts.map((part, at) => {
    if (typeof part === "string") return part;
    const text = [getOwn(input, part.arg)].flat().map(scalarText).join();
    const fault = /['"`\\]/.test(text) && faultOf(text, ownTextOf(parts.slice(0, at)), ownTextOf(parts.slice(at + 1)));
    if (fault) throw invalidInput(`${part.arg}: ${fault}`);
    return text;
  });
  return texts.join("");
}

/** The template's own text, with a space for each value. */
const ownTextOf = (parts: Parts) => parts.map((part) => (typeof part === "string" ? part : " ")).join("");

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
