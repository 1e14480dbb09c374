// Runs generated TypeScript and its hooks. The bundle is kept, so that a second start reads and compiles nothing.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import type { AnyTool } from "../runtime/types.js";
import { locateWhitelist } from "../whitelist/locate.js";
import { type FileWrite, findUp, fingerprint, writeFiles } from "./files.js";

interface Manifest {
  /** Names the bundle's file, so that new code never has the URL of a module that is already loaded. */
  digest: string;
  /** File → its fingerprint when it was read. */
  inputs: Record<string, string>;
}

/** An `import` of node:crypto would load all of WebCrypto too. */
const digestOf = (text: string) => process.getBuiltinModule("node:crypto").hash("sha256", text).slice(0, 24);

/** How the names of a whitelist's cached files start. Undefined where it has no node_modules. */
function cachePrefix(whitelistFile: string, only: string[] | undefined): string | undefined {
  const modules = findUp("node_modules", path.dirname(whitelistFile));
  const name = digestOf(JSON.stringify([import.meta.url, whitelistFile, only]));
  return modules && path.join(modules, ".cache/toolmint", name);
}

function readManifest(file: string): Manifest | undefined {
  try {
    return JSON.parse(fs.readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}

const isFresh = ({ inputs }: Manifest) => Object.entries(inputs).every(([file, print]) => fingerprint(file) === print);

/** False in a read-only installation, which only starts more slowly. */
function writeCached(writes: FileWrite[]): boolean {
  try {
    writeFiles(writes);
    return true;
  } catch {
    return false;
  }
}

export const dataUrlOf = (code: string) => `data:text/javascript;base64,${Buffer.from(code).toString("base64")}`;

/** Of the cached bundle, or a new one. It is a `data:` URL where nothing can be cached. */
async function bundleUrl(whitelistFile: string, only: string[] | undefined): Promise<string> {
  const prefix = cachePrefix(whitelistFile, only);
  const old = prefix ? readManifest(`${prefix}.json`) : undefined;
  const oldBundle = `${prefix}.${old?.digest}.mjs`;
  if (old && isFresh(old) && fs.existsSync(oldBundle)) return pathToFileURL(oldBundle).href;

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
  return isCached ? pathToFileURL(bundle).href : dataUrlOf(code);
}

/**
 * The whitelist's generated tools, sorted by name. It reads no spec, and refuses tools that are older than their entry.
 * With `only`, it gives those tools, with their steps and fallbacks.
 */
export async function loadTools(config?: string, only?: string[]): Promise<AnyTool[]> {
  const url = await bundleUrl(locateWhitelist(config), only);
  try {
    return (await import(url)).tools;
  } catch (error) {
    throw new DiagnosticError(`The tools or their hooks failed to load: ${reasonOf(error).replace(url, "the tools")}`);
  }
}
