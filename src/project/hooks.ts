// Finds a whitelist's hooks, and checks that each exists. Their types are `check`'s business.
import fs from "node:fs";
import path from "node:path";
import type { BuildFailure, Plugin } from "esbuild";
import type { Diagnostic, Place } from "../diagnostics/diagnostic.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { getOrInsert } from "../runtime/maps.js";
import { type KeyPath, valueAt } from "../whitelist/document.js";
import { hookPlaces } from "../whitelist/extends.js";
import type { Whitelist } from "../whitelist/load.js";
import { HOOK } from "../whitelist/schema.js";
import { isFile } from "./files.js";

export interface Hook {
  tool: string;
  /** The descriptor's key that holds it. */
  key: "validate" | "text" | "when" | "convert" | "load";
  /** As the whitelist has it. */
  reference: string;
  file: string;
  exportName: string;
  place: Place;
}

export function hooksOf({ data, dir, placeOf }: Whitelist): Hook[] {
  const hooks: Hook[] = [];
  const add = (tool: string, at: KeyPath, key = at.at(-1)) => {
    const value = valueAt(data, at);
    const [reference, file, exportName] = (typeof value === "string" && HOOK.exec(value)) || [];
    if (!reference || !file || !exportName) return;
    const place = placeOf(...at);
    hooks.push({ tool, key: key as Hook["key"], reference, file: path.resolve(dir, file), exportName, place });
  };
  for (const [api, { tools }] of Object.entries(data.apis)) {
    for (const [tool, entry] of Object.entries(tools ?? {}))
      for (const at of hookPlaces(entry))
        add(tool, ["apis", api, "tools", tool, ...at], at[0] === "validate" ? at[0] : undefined);
  }
  for (const name of Object.keys(data.workflows ?? {})) add(name, ["workflows", name, "run"], "load");
  return hooks;
}

type Fault = Pick<Diagnostic, "message" | "hint">;

const BUILD = { write: false, format: "esm", logLevel: "silent" } as const;

/** The names that a file itself exports. */
async function exportsOf(file: string): Promise<string[] | Fault> {
  if (!isFile(file)) {
    const siblings = fs.existsSync(`${path.dirname(file)}/.`) ? fs.readdirSync(path.dirname(file)) : [];
    const hint = didYouMean(path.basename(file), siblings) ?? "A hook's path is relative to the file that names it.";
    return { message: "names a file that does not exist.", hint };
  }
  const { build } = await import("esbuild");
  try {
    const { metafile } = await build({ ...BUILD, entryPoints: [file], metafile: true });
    return Object.values(metafile.outputs).flatMap(({ exports }) => exports);
  } catch (error) {
    return { message: `is in a file that does not compile: ${describeBuildFailure(error as BuildFailure)}` };
  }
}

/** Whether esbuild lets an import of it pass, as it does where CommonJS or an `export *` may give the name. */
async function mayExport({ file, exportName }: Hook): Promise<boolean> {
  const { build } = await import("esbuild");
  // What the file imports need not have been generated yet.
  const alone: Plugin = {
    name: "one-file",
    setup: (bundler) => bundler.onResolve({ filter: /./ }, ({ path }) => ({ path, external: path !== file })),
  };
  return build({
    ...BUILD,
    stdin: { contents: `export { ${exportName} } from ${JSON.stringify(file)};` },
    bundle: true,
    plugins: [alone],
    logOverride: { "import-is-undefined": "error" },
  }).then(
    () => true,
    () => false,
  );
}

async function faultOf(hook: Hook, exported: string[] | Fault): Promise<Fault | undefined> {
  if (!Array.isArray(exported)) return exported;
  if (exported.includes(hook.exportName) || (await mayExport(hook))) return undefined;
  const hint = didYouMean(hook.exportName, exported) ?? `The file exports ${exported.join(", ") || "nothing"}.`;
  return { message: "is not exported by its file.", hint };
}

export async function checkHooksExist(hooks: Hook[]): Promise<Diagnostic[]> {
  const exported = new Map<string, ReturnType<typeof exportsOf>>();
  const errors = hooks.map(async (hook): Promise<Diagnostic[]> => {
    const { tool, reference, file, place } = hook;
    const fault = await faultOf(hook, await getOrInsert(exported, file, exportsOf));
    return fault
      ? [{ severity: "error", ...fault, message: `The hook ${reference} ${fault.message}`, place, tool }]
      : [];
  });
  return (await Promise.all(errors)).flat();
}

/** esbuild's first error, with its place. */
export function describeBuildFailure({ errors, message }: BuildFailure): string {
  const { location, text } = errors?.[0] ?? { text: message };
  return location ? `${location.file}:${location.line}:${location.column + 1}: ${text}` : text;
}
