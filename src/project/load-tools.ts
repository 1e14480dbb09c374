// Runs generated TypeScript and its hooks. The bundle is kept, so that a second start reads and compiles nothing.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import type { AnyTool } from "../runtime/types.js";
import { locateWhitelist } from "../whitelist/locate.js";
import { findUp, writeFiles } from "./files.js";
import { fingerprint } from "./fingerprint.js";

interface Manifest {
  /** Names the bundle's file, so that new code never has the URL of a module that is already loaded. */
  digest: string;
  /** File → its fingerprint when it was bundled. */
  inputs: Record<string, string>;
}

const digestOf = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 24);

export const outlinesFileOf = (bundle: string) => `${bundle}.json`;

export function readCached<Content>(file: string): Content | undefined {
  try {
    return JSON.parse(fs.readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}

/** A `data:` URL where nothing can be kept. */
export async function bundleUrl(whitelistFile: string, only: string[] | undefined): Promise<string> {
  const modules = findUp("node_modules", path.dirname(whitelistFile));
  const key = digestOf(JSON.stringify([import.meta.url, whitelistFile, only]));
  const cached = (name: string) => path.join(modules ?? "", ".cache/toolmint", `${key}.${name}`);
  const old = modules ? readCached<Manifest>(cached("json")) : undefined;
  const oldBundle = cached(`${old?.digest}.mjs`);
  const isFresh = old && Object.entries(old.inputs).every(([file, print]) => fingerprint(file) === print);
  if (isFresh && fs.existsSync(oldBundle)) return pathToFileURL(oldBundle).href;

  const { bundleTools } = await import("./bundle-tools.js");
  const { code, inputs } = await bundleTools(whitelistFile, only);
  const inMemory = () => `data:text/javascript;base64,${Buffer.from(code).toString("base64")}`;
  if (!modules) return inMemory();
  const manifest: Manifest = { digest: digestOf(code), inputs };
  const bundle = cached(`${manifest.digest}.mjs`);
  const outdated = bundle === oldBundle ? [] : [oldBundle, outlinesFileOf(oldBundle)];
  try {
    writeFiles([
      { file: bundle, action: "add", content: code },
      { file: cached("json"), action: "add", content: JSON.stringify(manifest) },
      ...outdated.map((file) => ({ file, action: "remove" }) as const),
    ]);
    return pathToFileURL(bundle).href;
  } catch {
    // A read-only installation only starts more slowly.
    return inMemory();
  }
}

/**
 * The whitelist's generated tools, sorted by name. It reads no spec, and refuses tools that are older than their entry.
 * With `only`, it gives those tools, with their steps and fallbacks.
 */
export async function loadTools(config?: string, only?: string[]): Promise<AnyTool[]> {
  return importTools(await bundleUrl(locateWhitelist(config), only));
}

export async function importTools(url: string): Promise<AnyTool[]> {
  try {
    return (await import(url)).tools;
  } catch (error) {
    throw new DiagnosticError(`The tools or their hooks failed to load: ${reasonOf(error).replace(url, "the tools")}`);
  }
}
