// How a project's compiler wants the imports of generated files to end.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type * as Morph from "ts-morph";
import { foldersUpFrom } from "../whitelist/locate.js";
import type { WhitelistData } from "../whitelist/schema.js";

type ImportExtension = NonNullable<WhitelistData["importExtension"]>;

const CONFIGS = ["deno.json", "deno.jsonc", "tsconfig.json"];

function neededBy(tsconfig: string): ImportExtension {
  const { ts, getCompilerOptionsFromTsConfig }: typeof Morph = createRequire(import.meta.url)("ts-morph");
  const { ModuleKind, ModuleResolutionKind } = ts;
  const { module, moduleResolution, ...options } = getCompilerOptionsFromTsConfig(tsconfig).options;
  const takesNone =
    moduleResolution === undefined
      ? module === ModuleKind.Preserve
      : moduleResolution === ModuleResolutionKind.Bundler || moduleResolution === ModuleResolutionKind.Node10;
  // What tsc writes itself may well be run by Node, which needs the extension.
  if (takesNone && (options.noEmit || options.emitDeclarationOnly)) return "none";
  return options.allowImportingTsExtensions || options.rewriteRelativeImportExtensions ? "ts" : "js";
}

/** By the nearest tsconfig.json, with all that it extends, or deno.json. */
export function importExtensionFor(dir: string): ImportExtension {
  const candidates = foldersUpFrom(dir).flatMap((folder) => CONFIGS.map((name) => path.join(folder, name)));
  const config = candidates.find((file) => fs.existsSync(file));
  if (!config) return "js";
  return path.basename(config) === "tsconfig.json" ? neededBy(config) : "ts";
}
