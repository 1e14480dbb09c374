import fs from "node:fs";
import path from "node:path";
import { type FileWrite, findUp, writeFiles } from "./files.js";
import { fingerprint } from "./fingerprint.js";

export interface CacheEntry {
  /** File → its fingerprint when it was read. */
  inputs: Record<string, string>;
}

/** An `import` of node:crypto would load all of WebCrypto too. */
export const digestOf = (text: string) => process.getBuiltinModule("node:crypto").hash("sha256", text).slice(0, 24);

/** How the names of a whitelist's cached files start. Undefined where it has no node_modules. */
export function cachePrefix(whitelistFile: string, only?: string[]): string | undefined {
  const modules = findUp("node_modules", path.dirname(whitelistFile));
  return (
    modules && path.join(modules, ".cache/toolmint", digestOf(JSON.stringify([import.meta.url, whitelistFile, only])))
  );
}

export function readCached<Entry extends CacheEntry>(file: string): Entry | undefined {
  try {
    return JSON.parse(fs.readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}

export const isFresh = ({ inputs }: CacheEntry) =>
  Object.entries(inputs).every(([file, print]) => fingerprint(file) === print);

/** False in a read-only installation, which only starts more slowly. */
export function writeCached(writes: FileWrite[]): boolean {
  try {
    writeFiles(writes);
    return true;
  } catch {
    return false;
  }
}
