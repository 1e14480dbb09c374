// Says what the tools are without compiling or running them, which is most of a server's start.
import path from "node:path";
import type { Plan } from "../plan/types.js";
import type { AnyTool } from "../runtime/types.js";
import { locateWhitelist, lockFileOf } from "../whitelist/locate.js";
import { fingerprint } from "./fingerprint.js";
import { findBundle, importTools, loadTools } from "./load-tools.js";
import { type CacheEntry, cachePrefix, isFresh, readCached, writeCached } from "./tool-cache.js";

export type ToolOutline = Pick<AnyTool, "name" | "description" | "inputSchema" | "effect">;

interface Outlines extends CacheEntry {
  outlines: ToolOutline[];
}

function outlinesFileOf(whitelistFile: string): string | undefined {
  const prefix = cachePrefix(whitelistFile);
  return prefix && `${prefix}.outlines.json`;
}

function cache(whitelistFile: string, entry: Outlines): void {
  const file = outlinesFileOf(whitelistFile);
  if (file) writeCached([{ file, action: "add", content: JSON.stringify(entry) }]);
}

/** The tools that a model may call, sorted by name. `load` gives the internal ones too. */
export async function outlineTools(config?: string): Promise<{ outlines: ToolOutline[]; load(): Promise<AnyTool[]> }> {
  const whitelistFile = locateWhitelist(config);
  const file = outlinesFileOf(whitelistFile);
  const cached = file && readCached<Outlines>(file);
  if (cached && isFresh(cached)) return { outlines: cached.outlines, load: () => loadTools(whitelistFile) };

  const { url, inputs } = await findBundle(whitelistFile, undefined);
  const tools = await importTools(url);
  const outlines = tools
    .filter(({ internal }) => !internal)
    .map(({ name, description, inputSchema, effect }) => ({ name, description, inputSchema, effect }));
  cache(whitelistFile, { inputs, outlines });
  return { outlines, load: async () => tools };
}

interface Generated {
  whitelist: { file: string; files: string[] };
  /** A time before the whitelist was read. */
  readAt: number;
  plan: Plan;
  outDir: string;
  files: Map<string, string>;
}

/** For `generate`, once it has written the tools: it knows their outlines already. */
export function cacheOutlines({ whitelist, readAt, plan, outDir, files }: Generated): void {
  const written = [lockFileOf(whitelist.file), ...[...files.keys()].map((name) => path.join(outDir, name))];
  const inputs = Object.fromEntries([
    ...whitelist.files.map((file) => [file, fingerprint(file, readAt)]),
    ...written.map((file) => [file, fingerprint(file)]),
  ]);
  const outlines = [...plan.tools.filter(({ reach }) => !reach.internal), ...plan.workflows]
    .map(({ name, fullDescription, inputSchema, reach: { description, effect } }) => ({
      name,
      description: fullDescription ?? description,
      inputSchema,
      effect,
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  cache(whitelist.file, { inputs, outlines });
}
