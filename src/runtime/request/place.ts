// Puts arguments and bound values where the descriptor says, before anything is serialised.

import { EACH_ITEM, type Placement, type Target } from "../descriptor.js";
import { misconfigured } from "../failure.js";
import { getOwn, isExact, isObject, isUnsafe, JSON_NUMBER, type JsonObject, setOwn } from "../json.js";
import { readSource } from "../sources.js";
import type { Context } from "../types.js";
import { fillTemplate } from "./template.js";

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

/** Undefined if the argument, or one that the value is made from, is absent. */
function valueFor(placement: Placement, placed: Placed, input: JsonObject, context: Context | undefined): unknown {
  if ("arg" in placement) return getOwn(input, placement.arg);
  if ("sameAs" in placement) {
    const value = placement.sameAs.reduce<unknown>(getOwn, placed);
    return value === undefined ? value : (asType(value, placement.type) ?? value);
  }
  if ("template" in placement) return fillTemplate(placement.template, input);
  const name = placement.to.at(-1) as string;
  const value = asType(readSource(placement, context, name), placement.type);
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
