// Parsed JSON or YAML is plain data. What plain data cannot say about an entry is noted on the map or list that
// holds it, under symbols: a spread copies them, and `Object.keys` and `JSON.stringify` do not see them.
import { isDeepStrictEqual } from "node:util";
import { setOwn } from "../../runtime/json.js";

const SPELLINGS = Symbol("spellings");
const FAULTS = Symbol("faults");

/** Why an entry's value cannot be trusted. */
export type EntryFault = "repeated key" | "invalid bytes" | "no-break space";

/** Keys whose text is only for reading, so that a wrong character in it changes no request. */
export const PROSE_KEYS = new Set(["description", "summary", "title"]);

/** A map or a list. */
export interface Container {
  [key: string]: unknown;
  [SPELLINGS]?: Map<string, string>;
  [FAULTS]?: Map<string, EntryFault>;
}

export const isContainer = (value: unknown): value is Container => typeof value === "object" && value !== null;

/** How a scalar was typed, where its value prints otherwise: `08`, `1.10`, `True`, or an integer past 2^53. */
export const spellingAt = (container: Container, key: string) => container[SPELLINGS]?.get(key);

export const faultsIn = (container: Container) => container[FAULTS];

export function noteFault(container: Container, key: string, fault: EntryFault): void {
  container[FAULTS] ??= new Map();
  container[FAULTS].set(key, fault);
}

/** A key that is given twice with the same value has one reading. */
export function noteRepeat(container: Container, key: string, earlier: unknown, later: unknown): void {
  if (!isDeepStrictEqual(earlier, later)) noteFault(container, key, "repeated key");
}

export function setEntry(container: Container, key: string, value: unknown, spelling?: string): void {
  setOwn(container, key, value);
  if (spelling === undefined || spelling === String(value)) container[SPELLINGS]?.delete(key);
  else container[SPELLINGS] = (container[SPELLINGS] ?? new Map()).set(key, spelling);
}

/** An entry whose value is parsed when it is first read. */
export function setLazyEntry(container: Container, key: string, parse: () => unknown): void {
  // The accessors stay: replacing one with a value takes time in proportion to the size of the map.
  let parsed: { value: unknown } | undefined;
  Object.defineProperty(container, key, {
    enumerable: true,
    configurable: true,
    get() {
      parsed ??= { value: parse() };
      return parsed.value;
    },
    set(value) {
      parsed = { value };
    },
  });
}

/** A deep copy, with the notes. Parts that YAML aliases share become separate. */
export function deepCopy(value: unknown): unknown {
  if (!isContainer(value)) return value;
  const copy = (Array.isArray(value) ? [] : {}) as Container;
  for (const key of Object.keys(value)) setEntry(copy, key, deepCopy(value[key]), spellingAt(value, key));
  if (value[FAULTS]) copy[FAULTS] = new Map(value[FAULTS]);
  return copy;
}

/** Every map and list in a value. It does not recurse, since JSON may nest deeper than the stack. */
export function containersIn(value: unknown): Container[] {
  const found = isContainer(value) ? [value] : [];
  for (const container of found)
    for (const child of Object.values(container)) if (isContainer(child)) found.push(child);
  return found;
}

/** Where each map and list starts in the text, and where each of a map's keys last stands. */
export type Offsets = Map<unknown, { start: number; keys: Map<string, number> }>;
