// Which keys of the context a tool's guards read. A recording keeps those, and no others.
import type { Call } from "../call.js";
import type { ToolDescriptor } from "../descriptor.js";
import { getOrInsert } from "../maps.js";
import type { Context } from "../types.js";

const keysByTool = new WeakMap<ToolDescriptor, string[]>();

/** Those that its settings name. */
export const contextKeysOf = (tool: ToolDescriptor) =>
  getOrInsert(keysByTool, tool, ({ from = [], linksFrom = [], target }) =>
    [...from, ...linksFrom, ...(target?.where ?? [])].flatMap((source) => ("context" in source ? source.context : [])),
  );

const readByHook = new WeakMap<Call, Set<string>>();

export const wasReadByHook = (call: Call, key: string) => readByHook.get(call)?.has(key) ?? false;

/** A copy whose getters tell what the hook reads. A proxy would fail in `structuredClone`. */
export function watchedForHook(context: Context, call: Call): Context {
  // An instance's methods may need its private fields.
  if (Object.getPrototypeOf(context) !== Object.prototype) return context;
  const read = getOrInsert(readByHook, call, () => new Set<string>());
  const fields = Object.getOwnPropertyDescriptors(context);
  for (const key of Object.keys(context)) {
    const get = () => {
      read.add(key);
      return context[key];
    };
    fields[key] = { get, set: (value) => Reflect.set(context, key, value), enumerable: true };
  }
  return Object.defineProperties({}, fields);
}
