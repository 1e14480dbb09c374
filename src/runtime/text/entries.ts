// A map of records reads best as a table, which can also be cut row by row.
import type { ToolDescriptor } from "../descriptor.js";
import { isObject } from "../json.js";
import { mapsIn, mapValuesAt, shownPath } from "../paths.js";
import { shapeAt, shapeOf } from "../response/project.js";

/** Returns what turns each map that `output` goes through into rows, with the keys as their first column. */
export function entriesAsRows({ output, outputRules }: ToolDescriptor): (data: unknown) => unknown {
  if (typeof output !== "object") return (data) => data;
  const paths = mapsIn(output)
    // A field beside the entries is no row.
    .filter((map) => shapeAt(shapeOf({ output }), map).fields?.length === 0)
    .map((map) => shownPath(map, outputRules));
  // From the inside out, since a path cannot go through a map that has become a list.
  return (data) => paths.reduceRight((whole, path) => mapValuesAt(whole, path, asRows), data);
}

function asRows(map: unknown): unknown {
  const entries = isObject(map) ? Object.entries(map) : [];
  if (entries.length === 0 || !entries.every(([, entry]) => isObject(entry))) return map;
  const column = entries.some(([, entry]) => Object.hasOwn(entry as object, "key")) ? "(key)" : "key";
  if (entries.some(([, entry]) => Object.hasOwn(entry as object, column))) return map;
  return entries.map(([key, entry]) => ({ [column]: key, ...(entry as object) }));
}
