// How the lock records the code of hooks and workflows.
import path from "node:path";
import type { HookReference } from "../plan/types.js";
import { reachable } from "../runtime/maps.js";
import { ownValue } from "./sets.js";
import type { AnyReach } from "./workflows.js";

export interface LockedFile {
  /** Of its text, without its line ends or the paths by which it imports the project's files. */
  digest: string;
  /** Those files, in the order of its imports. */
  imports?: string[];
}

/** By path from the whitelist. */
export type LockedCode = Record<string, LockedFile>;

/** The key in `LockedCode` of a path or a hook's reference. */
export function codeFileOf(reference: string): string {
  const file = path.posix.normalize(reference.replace(/#[\w$]+$/, ""));
  return file.startsWith("../") ? file : `./${file}`;
}

/** The hook's own file, and all that it imports. */
export const filesOfHook = (reference: string, code: LockedCode) =>
  reachable([codeFileOf(reference)], (file) => ownValue(code, file)?.imports ?? []);

const isHook = (value: unknown): value is HookReference =>
  typeof value === "object" && value !== null && "hook" in value;

/** The same reach, with each hook's reference changed. */
export function mapHooks<Each extends Partial<AnyReach>>(reach: Each, change: (hook: string) => string): Each {
  const mapped = (value: unknown) => (isHook(value) ? { ...value, hook: change(value.hook) } : value);
  return {
    ...reach,
    run: mapped(reach.run),
    validate: mapped(reach.validate),
    text: mapped(reach.text),
    cache: reach.cache && { ...reach.cache, when: mapped(reach.cache.when) },
    outputRules: reach.outputRules?.map((rule) => ({ ...rule, convert: mapped(rule.convert) })),
  };
}

export function hooksIn(reach: Partial<AnyReach>): string[] {
  const hooks = new Set<string>();
  mapHooks(reach, (hook) => {
    hooks.add(hook);
    return hook;
  });
  return [...hooks];
}
