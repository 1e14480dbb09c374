// Runs generated TypeScript and its hooks. The bundle is kept, so that a second start reads and compiles nothing.
import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import type { AnyTool } from "../runtime/types.js";
import { locateWhitelist } from "../whitelist/locate.js";
import { type CacheEntry, cachePrefix, digestOf, isFresh, readCached, writeCached } from "./tool-cache.js";

interface Manifest extends CacheEntry {
  /** Names the bundle's file, so that new code never has the URL of a module that is already loaded. */
  digest: string;
}

/** The cached bundle, or a new one. It has a `data:` URL where nothing can be cached. */
export async function findBundle(
  whitelistFile: string,
  only: string[] | undefined,
): Promise<CacheEntry & { url: string }> {
  const prefix = cachePrefix(whitelistFile, only);
  const old = prefix ? readCached<Manifest>(`${prefix}.json`) : undefined;
  const oldBundle = `${prefix}.${old?.digest}.mjs`;
  if (old && isFresh(old) && fs.existsSync(oldBundle))
    return { url: pathToFileURL(oldBundle).href, inputs: old.inputs };

  const { bundleTools } = await import("./bundle-tools.js");
  const { code, inputs } = await bundleTools(whitelistFile, only);
  const manifest: Manifest = { digest: digestOf(code), inputs };
  const bundle = `${prefix}.${manifest.digest}.mjs`;
  const isCached =
    prefix &&
    writeCached([
      { file: bundle, action: "add", content: code },
      { file: `${prefix}.json`, action: "add", content: JSON.stringify(manifest) },
      ...(bundle === oldBundle ? [] : [{ file: oldBundle, action: "remove" } as const]),
    ]);
  const url = isCached
    ? pathToFileURL(bundle).href
    : `data:text/javascript;base64,${Buffer.from(code).toString("base64")}`;
  return { url, inputs };
}

/**
 * The whitelist's generated tools, sorted by name. It reads no spec, and refuses tools that are older than their entry.
 * With `only`, it gives those tools, with their steps and fallbacks.
 */
export async function loadTools(config?: string, only?: string[]): Promise<AnyTool[]> {
  return importTools((await findBundle(locateWhitelist(config), only)).url);
}

export async function importTools(url: string): Promise<AnyTool[]> {
  try {
    return (await import(url)).tools;
  } catch (error) {
    throw new DiagnosticError(`The tools or their hooks failed to load: ${reasonOf(error).replace(url, "the tools")}`);
  }
}
