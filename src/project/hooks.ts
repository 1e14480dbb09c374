// Finds a whitelist's hooks, and checks that each exists. Their types are `check`'s business.

import fs from "node:fs";
import path from "node:path";
import type { BuildFailure } from "esbuild";
import type { Diagnostic, Place } from "../diagnostics/diagnostic.js";
import { didYouMean } from "../diagnostics/suggest.js";
import type { KeyPath } from "../whitelist/document.js";
import { hookPlaces } from "../whitelist/hook-places.js";
import { valueAt } from "../whitelist/key-paths.js";
import type { Whitelist } from "../whitelist/load.js";
import { HOOK } from "../whitelist/schema.js";
import { describeBuildFailure } from "./build-failure.js";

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
      for (const at of hookPlaces(entry)) add(tool, ["apis", api, "tools", tool, ...at]);
  }
  for (const name of Object.keys(data.workflows ?? {})) add(name, ["workflows", name, "run"], "load");
  return hooks;
}

type Fault = Pick<Diagnostic, "message" | "hint">;

/** The names that a file exports, or undefined where only running it could tell. */
async function exportsOf(file: string): Promise<string[] | Fault | undefined> {
  if (!fs.existsSync(file) || !fs.statSync(file).isFile()) {
    const siblings = fs.existsSync(`${path.dirname(file)}/.`) ? fs.readdirSync(path.dirname(file)) : [];
    const hint = didYouMean(path.basename(file), siblings) ?? "A hook's path is relative to the file that names it.";
    return { message: "names a file that does not exist.", hint };
  }
  const { build } = await import("esbuild");
  try {
    const options = { write: false, metafile: true, format: "esm", logLevel: "silent" } as const;
    const { metafile, outputFiles } = await build({ entryPoints: [file], ...options });
    const isCommonJs = Object.values(metafile.inputs).some(({ format }) => format === "cjs");
    const passesOn = /^export \* from/m.test(outputFiles[0]?.text ?? "");
    return isCommonJs || passesOn ? undefined : Object.values(metafile.outputs).flatMap(({ exports }) => exports);
  } catch (error) {
    return { message: `is in a file that does not compile: ${describeBuildFailure(error as BuildFailure)}` };
  }
}

export async function checkHooksExist(hooks: Hook[]): Promise<Diagnostic[]> {
  const files = [...new Set(hooks.map(({ file }) => file))];
  const exported = new Map(await Promise.all(files.map(async (file) => [file, await exportsOf(file)] as const)));
  return hooks.flatMap(({ tool, reference, file, exportName, place }): Diagnostic[] => {
    const found = exported.get(file);
    if (!found || (Array.isArray(found) && found.includes(exportName))) return [];
    const { message, hint } = Array.isArray(found)
      ? {
          message: "is not exported by its file.",
          hint: didYouMean(exportName, found) ?? `The file exports ${found.join(", ") || "nothing"}.`,
        }
      : found;
    return [{ severity: "error", message: `The hook ${reference} ${message}`, hint, place, tool }];
  });
}
