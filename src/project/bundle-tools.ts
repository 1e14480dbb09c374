// Bundles the generated tools that may run: none that its whitelist has since dropped or changed.
import fs from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type * as Esbuild from "esbuild";
import { DiagnosticError, throwFirst } from "../diagnostics/diagnostic.js";
import { readText } from "../diagnostics/read-text.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { exportNames, toolFileName } from "../emit/names.js";
import { type Lock, lockedEntry, lockedSettings, lockedWorkflowEntry } from "../review/lock.js";
import { parseLock } from "../review/parse-lock.js";
import { sameJson } from "../review/stable-json.js";
import { directCallsOf, reachesIn } from "../review/workflows.js";
import { loadWhitelist, type Whitelist } from "../whitelist/load.js";
import { lockFileOf } from "../whitelist/locate.js";
import type { ApiSettings, ToolEntry, WorkflowEntry } from "../whitelist/schema.js";
import { fingerprint } from "./files.js";
import { describeBuildFailure } from "./hooks.js";
import { outDirOf } from "./out-dir.js";

type WrittenTool = { api: string; settings: ApiSettings; entry: ToolEntry } | { workflow: WorkflowEntry };

function entriesOf({ data }: Whitelist): Map<string, WrittenTool> {
  const entries = new Map<string, WrittenTool>();
  for (const [api, { tools, ...settings }] of Object.entries(data.apis)) {
    for (const [name, entry] of Object.entries(tools ?? {})) entries.set(name, { api, settings, entry });
  }
  for (const [name, workflow] of Object.entries(data.workflows ?? {})) entries.set(name, { workflow });
  return entries;
}

/** Whether the lock would record this entry, and a tool's API, as it already does. */
function isLocked(lock: Lock, name: string, now: WrittenTool): boolean {
  if ("workflow" in now) return sameJson(lock.workflows?.[name]?.entry, lockedWorkflowEntry(now.workflow));
  return (
    sameJson(lock.tools[name]?.entry, lockedEntry(now.entry)) &&
    sameJson(lock.apis[now.api], lockedSettings(now.settings))
  );
}

/** Sorted names: every tool and workflow, or those in `only` with the steps and fallbacks that they need. */
function selectTools(whitelist: Whitelist, only: string[] | undefined): string[] {
  throwFirst(whitelist.diagnostics);
  const entries = entriesOf(whitelist);
  const outDir = outDirOf(whitelist);
  const lockFile = lockFileOf(whitelist.file);
  const lock = fs.existsSync(lockFile) ? parseLock(readText(lockFile), lockFile) : undefined;
  const reaches = lock && reachesIn(lock);

  const names = new Set(only ?? [...entries.keys()].sort());
  for (const name of names) {
    const found = entries.get(name);
    if (!found) {
      const hint = didYouMean(name, entries.keys()) ?? "`toolmint list --allowed` shows them.";
      throw new DiagnosticError(`The whitelist has no tool named "${name}".`, { hint });
    }
    const refuse = (state: string) => {
      const at = "workflow" in found ? ["workflows", name] : ["apis", found.api, "tools", name];
      throw new DiagnosticError(`${name} ${state}.`, {
        hint: "Run `toolmint generate`.",
        place: whitelist.placeOf(...at),
      });
    };
    if (!lock || !fs.existsSync(path.join(outDir, toolFileName(name)))) refuse("has not been generated");
    else if (!isLocked(lock, name, found)) refuse("has changed in the whitelist since it was generated");
    for (const needed of directCallsOf(reaches?.get(name) ?? {})) names.add(needed);
  }
  return [...names].sort();
}

const { build, transform }: typeof Esbuild = createRequire(import.meta.url)("esbuild");

const literal = (text: string) => JSON.stringify(text);

/** Leaves packages to Node, by absolute paths, so that the bundle runs from anywhere and shares their state. */
export function externalPackages(outDir: string, used: Set<string>): Esbuild.Plugin {
  const setup = (bundler: Esbuild.PluginBuild) =>
    bundler.onResolve({ filter: /^[^./]/ }, async ({ path: name, kind, resolveDir, importer, pluginData }) => {
      if (pluginData || isBuiltin(name) || path.isAbsolute(name)) return undefined;
      // Tools must come from the same runtime as the toolset that the command makes for them.
      const isOurs = /^toolmint(\/|$)/.test(name) || (name === "zod" && resolveDir === outDir);
      const file = isOurs
        ? fileURLToPath(import.meta.resolve(name))
        : (await bundler.resolve(name, { kind, resolveDir, importer, pluginData: true })).path;
      const isPackage = isOurs || (/[\\/]node_modules[\\/]/.test(file) && /\.([cm]?js|node)$/.test(file));
      if (!isPackage) return undefined;
      used.add(file);
      return { path: kind === "require-call" ? file : pathToFileURL(file).href, external: true };
    });
  return { name: "external-packages", setup };
}

/** A bundled file must still know where it is. */
const ownLocations: Esbuild.Plugin = {
  name: "own-locations",
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.[cm]?[jt]sx?$/ }, async ({ path: file }) => {
      const source = fs.readFileSync(file, "utf8");
      if (!/import\.meta|__dirname|__filename/.test(source)) return undefined;
      const [filename, dirname] = [literal(file), literal(path.dirname(file))];
      const define = {
        "import.meta.url": literal(pathToFileURL(file).href),
        "import.meta.filename": filename,
        "import.meta.dirname": dirname,
        __filename: filename,
        __dirname: dirname,
      };
      const { code } = await transform(source, { define, loader: file.endsWith("x") ? "tsx" : "ts", sourcefile: file });
      return { contents: code, loader: "js" };
    }),
};

/** One module that runs from anywhere, and whose `require` is that of `file`. */
export const forNode = (file: string, packages: Esbuild.Plugin) =>
  ({
    absWorkingDir: path.dirname(file),
    bundle: true,
    write: false,
    metafile: true,
    format: "esm",
    platform: "node",
    target: `node${process.versions.node}`,
    // Packages resolve as they do in Node, and through their links, which an upgrade points elsewhere.
    conditions: [],
    mainFields: ["main"],
    preserveSymlinks: true,
    banner: { js: `const require = process.getBuiltinModule("node:module").createRequire(${literal(file)});` },
    plugins: [packages, ownLocations],
    logLevel: "silent",
  }) satisfies Esbuild.BuildOptions;

/** One module that exports `tools`, and the fingerprint of each file that went into it. */
export async function bundleTools(whitelistFile: string, only: string[] | undefined) {
  const started = Date.now();
  const whitelist = loadWhitelist(whitelistFile);
  const names = selectTools(whitelist, only);
  const outDir = outDirOf(whitelist);
  const exported = exportNames(whitelist.toolNames.toSorted());
  const imports = names.map((name) => `import { ${exported.get(name)} } from ${literal(`./${toolFileName(name)}`)};`);
  const contents = `${imports.join("\n")}\nexport const tools = [${names.map((name) => exported.get(name))}];`;
  const used = new Set([...whitelist.files, lockFileOf(whitelistFile)]);

  const { outputFiles, metafile } = await build({
    ...forNode(whitelistFile, externalPackages(outDir, used)),
    stdin: { contents, resolveDir: outDir },
  }).catch((error) => {
    throw new DiagnosticError(`The tools or their hooks do not compile: ${describeBuildFailure(error)}`);
  });

  for (const input of Object.keys(metafile.inputs)) used.add(path.resolve(whitelist.dir, input));
  const inputs = Object.fromEntries([...used].map((file) => [file, fingerprint(file, started)]));
  return { code: outputFiles[0]?.text ?? "", inputs };
}

export async function bundleSetup(file: string): Promise<string> {
  const options = { ...forNode(file, externalPackages("", new Set())), entryPoints: [file] };
  const { outputFiles } = await build(options).catch((error) => {
    throw new DiagnosticError(`The setup does not compile: ${describeBuildFailure(error)}`);
  });
  return outputFiles[0]?.text ?? "";
}
