// What tells one cached answer from another.

import { sha256 } from "#platform";
import { getOrInsert } from "../maps.js";

/** Also ends a cycle. */
const MAX_DEPTH = 64;

const fingerprints = new WeakMap<object, string>();

/** Stands for a tool's whole definition, with the source of its hooks. */
export function fingerprintOf(tool: object): string {
  const withSource = (_: string, part: unknown) => (typeof part === "function" ? String(part) : part);
  return getOrInsert(fingerprints, tool, () => sha256(JSON.stringify(tool, withSource)));
}

const instances = new WeakMap<object, string>();

/** Stands for this one object, which no other process has. */
export function instanceId(object: object): string {
  return getOrInsert(instances, object, () => crypto.randomUUID());
}

/**
 * Text that is equal only for equal plain data. Undefined for anything else, such as a session or a client, which may
 * hold another user from one call to the next without showing it.
 */
export function identityOf(value: unknown, depth = 0): string | undefined {
  if (typeof value === "symbol" || typeof value === "function" || depth > MAX_DEPTH) return undefined;
  if (typeof value !== "object" || value === null) return `${typeof value} ${JSON.stringify(String(value))}`;
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Date.prototype) return `date ${(value as Date).getTime()}`;
  if (![Object.prototype, Array.prototype, null].includes(prototype)) return undefined;
  const parts = [];
  for (const key of Reflect.ownKeys(value)) {
    const property = Object.getOwnPropertyDescriptor(value, key) as PropertyDescriptor;
    const part = typeof key === "string" && "value" in property ? identityOf(property.value, depth + 1) : undefined;
    if (part === undefined) return undefined;
    parts.push(`${JSON.stringify(key)}:${part}`);
  }
  return `{${parts}}`;
}
