// Places in a file's value, before that is known to be valid.
import { isObject } from "../runtime/json.js";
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
