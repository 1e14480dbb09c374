import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type * as Morph from "ts-morph";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { displayPath } from "../diagnostics/render.js";
import { findUp, relativePath, writeFiles } from "../project/files.js";
import type { ProjectOptions } from "../project/prepare.js";
import { loadSpec } from "../spec/load.js";
import { tryRead } from "../spec/node.js";
import type { Spec } from "../spec/spec.js";
import type { Operation } from "../spec/types.js";
import { parseWhitelist, readWhitelistText, type Whitelist } from "../whitelist/load.js";
import { foldersUpFrom, locateWhitelist } from "../whitelist/locate.js";
import type { WhitelistData } from "../whitelist/schema.js";
import { apiFaults } from "./apis.js";
import { authLines } from "./credentials.js";
import { entryLines, snakeCase } from "./entry.js";
import { envelopeLines } from "./envelopes.js";
import { draftEveryOperation } from "./every-operation.js";
import { insertApi } from "./insert.js";
import { comment, indented, inline, pair } from "./yaml-lines.js";

export interface InitOptions extends ProjectOptions {
  all?: boolean | undefined;
  api?: string | undefined;
}

const GENERIC_WORD = /^(open|openapi|swagger|oas|api|apis|rest|spec|docs?|index|schema|bundled?|the|v?\d+)$/;

/** From the spec's file name or, where that says nothing, its title. */
function apiNameOf(file: string, spec: Spec): string {
  const names = [path.parse(file).name, spec.title ?? ""].map((text) => {
    const words = snakeCase(text).split("_");
    return words
      .filter((word) => /^[a-z]/.test(word) && !GENERIC_WORD.test(word))
      .slice(0, 2)
      .join("_");
  });
  return names.find(Boolean) ?? "api";
}

function baseUrlLines(spec: Spec, operations: Operation[], envStem: string): string[] {
  const line = pair("baseUrl", { env: `${envStem}_URL` });
  const server = operations[0]?.server;
  if (server && operations.every((operation) => operation.server)) {
    return [...comment(`Calls go to ${server}, unless you set:`), `# ${line}`];
  }
  const ending = spec.server?.startsWith("/") ? `, which ends in ${spec.server}` : "";
  return [...comment(`The spec does not say where the API is. Set the whole URL${ending}`), line];
}

function headLines(dir: string): string[] {
  const extension = importExtensionFor(dir);
  const installed = findUp("node_modules/toolmint", dir) ?? path.join(dir, "node_modules/toolmint");
  return [
    `# yaml-language-server: $schema=${relativePath(dir, installed)}/dist/whitelist.schema.json`,
    "# A model can reach no operation, set no input and see no field that this file does not name.",
    "#   toolmint list <words>      finds operations",
    "#   toolmint add <operation>   appends an entry, ready to trim",
    "#   toolmint generate          writes the tools and their lock",
    ...(extension === "js" ? [] : [pair("importExtension", extension, "As this project's compiler needs.")]),
  ];
}

function claimPrefixed(api: string, name: string, taken: Set<string>): string {
  const stem = `${snakeCase(api)}_${name}`.slice(0, 60);
  let claimed = stem;
  for (let count = 2; taken.has(claimed); count++) claimed = `${stem}_${count}`;
  taken.add(claimed);
  return claimed;
}

/** The whitelist that is already there, if it is sound enough to take another API. */
function openExisting(file: string): { whitelist: Whitelist; text: string } | undefined {
  if (!fs.lstatSync(file, { throwIfNoEntry: false })) return undefined;
  const text = readWhitelistText(file);
  const whitelist = parseWhitelist(file, text);
  const [fault] = apiFaults(whitelist);
  if (!fault) return { whitelist, text };
  throw new DiagnosticError(`${displayPath(file)} already exists, and is at fault: ${fault.message}`, {
    place: fault.place,
  });
}

function refuseTwin({ file, dir, data }: Whitelist, api: string, specFile: string, isNamed: boolean) {
  const twin = Object.entries(data.apis).find(
    ([name, { spec }]) => name === api || (!isNamed && path.resolve(dir, spec) === path.resolve(specFile)),
  );
  if (!twin) return;
  const hint = "`toolmint add` gives it more tools. To add another API, name that with --api.";
  throw new DiagnosticError(`The API "${twin[0]}" already exists in ${displayPath(file)}.`, { hint });
}

/** Starts a whitelist for a spec, or adds its API to the one that is there. It replaces nothing. */
export async function init(specFile: string, { config, all, api: givenName, onProgress }: InitOptions) {
  const file = locateWhitelist(config ?? ".");
  const dir = path.dirname(file);
  const existing = openExisting(file);
  if (/^https?:\/\//i.test(specFile)) {
    const hint = "Download it and name the file. With `source: <URL>` in the whitelist, `toolmint pull` refreshes it.";
    throw new DiagnosticError("init reads a spec from a file, and not from a URL.", { hint });
  }

  onProgress?.("Reading the spec");
  const { spec } = await loadSpec({ file: path.resolve(specFile), folder: dir });
  const listed = spec.operations();
  const operations = listed.flatMap((one) => tryRead(() => spec.read(one)) ?? []);
  const api = givenName ?? apiNameOf(specFile, spec);
  if (existing) refuseTwin(existing.whitelist, api, specFile, givenName !== undefined);
  const envStem = snakeCase(api).toUpperCase();
  const settingLines = [
    pair("spec", relativePath(dir, path.resolve(specFile))),
    ...baseUrlLines(spec, operations, envStem),
    ...authLines(spec, operations, envStem),
    ...envelopeLines(operations),
  ];
  const apiLines = (toolLines: string[]) => [
    `${inline(api)}:`,
    ...indented([...settingLines, "tools:", ...indented(toolLines)]),
  ];
  const newText = (head: string[], lines: string[]) => `${[...head, "apis:", ...indented(lines)].join("\n")}\n`;

  const { data, diagnostics } = parseWhitelist(file, newText([], apiLines([])));
  const settings = data.apis[api];
  if (!settings) throw new DiagnosticError(diagnostics[0]?.message ?? "");
  if (all) onProgress?.(`Trying ${listed.length} operations`);
  const { drafts, leftOut } = all ? draftEveryOperation({ name: api, spec, settings }) : { drafts: [], leftOut: [] };
  // A model tells tools apart by name alone.
  const taken = new Set(existing?.whitelist.toolNames);
  const names = new Set([...taken, ...drafts.map(({ name }) => name)]);
  for (const draft of drafts.filter(({ name }) => taken.has(name))) draft.name = claimPrefixed(api, draft.name, names);
  const lines = apiLines([
    ...leftOut.flatMap(({ operation, reason }) => comment(`Left out ${operation}: ${reason}`)),
    ...drafts.flatMap((draft) => entryLines(draft)),
  ]);
  const content = existing ? insertApi(existing.whitelist, existing.text, api, lines) : newText(headLines(dir), lines);
  if (openExisting(file)?.text !== existing?.text) throw new DiagnosticError(`${displayPath(file)} changed meanwhile.`);
  writeFiles([{ file, action: existing ? "change" : "add", content }]);

  const env = [...JSON.stringify(settings).matchAll(/"env":"(\w+)"/g)].map(([, name]) => name as string);
  const tools = drafts.map(({ name }) => name);
  return {
    ok: true,
    diagnostics: [],
    file,
    api,
    /** The whitelist was there, and has gained this API. */
    extended: existing !== undefined,
    /** The environment variables that the whitelist names. */
    env,
    operations: listed.length,
    tools,
    leftOut,
  };
}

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

/** How the imports of generated files must end, by the nearest tsconfig.json, with all that it extends, or deno.json. */
function importExtensionFor(dir: string): ImportExtension {
  const candidates = foldersUpFrom(dir).flatMap((folder) => CONFIGS.map((name) => path.join(folder, name)));
  const config = candidates.find((file) => fs.existsSync(file));
  if (!config) return "js";
  return path.basename(config) === "tsconfig.json" ? neededBy(config) : "ts";
}
