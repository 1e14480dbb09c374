import { getOrInsert } from "../runtime/maps.js";

/** Keeps `generate --watch` from growing without end. */
const MAX_ENTRIES = 10_000;

/** A pure function of a text, which works each one out once. */
export function memoised<Result>(compute: (text: string) => Result): (text: string) => Result {
  const known = new Map<string, Result>();
  return (text) => {
    if (known.has(text)) return known.get(text) as Result;
    if (known.size >= MAX_ENTRIES) known.clear();
    const result = compute(text);
    known.set(text, result);
    return result;
  };
}

/** A pure function of a part of a spec, which many tools or whitelists may reach. */
export function memoisedByObject<Part extends object, Result extends {}>(compute: (part: Part) => Result) {
  const known = new WeakMap<Part, Result>();
  return (part: Part) => getOrInsert(known, part, compute);
}
