// Places in a file's value, before that is known to be valid.
import { getOwn, isObject } from "../runtime/json.js";
import type { KeyPath } from "./document.js";

export type Entries = Record<string, unknown>;

export const valueAt = (root: unknown, at: KeyPath): unknown =>
  at.reduce((value, key) => (value as Entries | undefined)?.[key], root);

export function keysAt(root: unknown, at: KeyPath): string[] {
  const value = valueAt(root, at);
  return isObject(value) ? Object.keys(value) : [];
}

const parentOf = (root: unknown, at: KeyPath) => valueAt(root, at.slice(0, -1)) as Entries;

export function setAt(root: unknown, at: KeyPath, value: unknown): void {
  parentOf(root, at)[String(at.at(-1))] = value;
}

export const removeAt = (root: unknown, at: KeyPath) => delete parentOf(root, at)?.[String(at.at(-1))];

/** Where a hook may stand in a tool's entry, which need not be valid. */
export function hookPlaces(entry: unknown): KeyPath[] {
  const output = getOwn(entry, "output");
  const ruleMaps = Array.isArray(output) ? output.map((_, index) => ["output", index]) : [["output"]];
  const conversions = ruleMaps.flatMap((at) => keysAt(entry, at).map((field) => [...at, field, "convert"]));
  return [["validate"], ["text"], ["cache", "when"], ...conversions];
}
