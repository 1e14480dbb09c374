import { getOwn } from "../runtime/json.js";
import type { KeyPath } from "./document.js";
import { keysAt } from "./key-paths.js";

/** Where a hook may stand in a tool's entry, which need not be valid. */
export function hookPlaces(entry: unknown): KeyPath[] {
  const output = getOwn(entry, "output");
  const ruleMaps = Array.isArray(output) ? output.map((_, index) => ["output", index]) : [["output"]];
  const conversions = ruleMaps.flatMap((at) => keysAt(entry, at).map((field) => [...at, field, "convert"]));
  return [["validate"], ["text"], ["cache", "when"], ...conversions];
}
