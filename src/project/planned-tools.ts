// The tools that `generate` would write, loaded without writing anything.
import { createRequire } from "node:module";
import path from "node:path";
import type * as Esbuild from "esbuild";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { lockOf } from "../review/lock.js";
import { getOrInsert } from "../runtime/maps.js";
import type { AnyTool } from "../runtime/types.js";
import { externalPackages, forNode } from "./bundle-tools.js";
import { describeBuildFailure } from "./hooks.js";
import type { Project } from "./load.js";
import { dataUrlOf } from "./load-tools.js";
import { outDirOf } from "./out-dir.js";
import { generatedFiles } from "./prepare.js";

const { build }: typeof Esbuild = createRequire(import.meta.url)("esbuild");

/** Stands these files in for the folder's, whether a tool or a hook imports them. */
function inPlaceOf(outDir: string, files: Map<string, string>): Esbuild.Plugin {
  function setup(bundler: Esbuild.PluginBuild) {
    bundler.onResolve({ filter: /^\./ }, ({ path: specifier, resolveDir }) => {
      const relative = path.relative(outDir, path.resolve(resolveDir, specifier));
      const name = `${relative.replace(/\.[jt]s$/, "") || "index"}.ts`;
      return files.has(name) ? { path: name, namespace: "planned" } : undefined;
    });
    bundler.onLoad({ filter: /^/, namespace: "planned" }, ({ path: name }) => ({
      contents: files.get(name),
      resolveDir: outDir,
      loader: "ts",
    }));
  }
  return { name: "planned-tools", setup };
}

const loaded = new WeakMap<Project, Promise<AnyTool[]>>();

export const plannedTools = (project: Project) => getOrInsert(loaded, project, load);

async function load(project: Project): Promise<AnyTool[]> {
  const { whitelist, plan } = project;
  const outDir = outDirOf(whitelist);
  const options = forNode(whitelist.file, externalPackages(outDir, new Set()));
  const { outputFiles } = await build({
    ...options,
    stdin: { contents: 'export { tools } from "./index.js";', resolveDir: outDir },
    plugins: [inPlaceOf(outDir, generatedFiles(project, lockOf(plan, whitelist.data))), ...options.plugins],
  }).catch((error) => {
    throw new DiagnosticError(`The tools or their hooks do not compile: ${describeBuildFailure(error)}`);
  });
  const url = dataUrlOf(outputFiles[0]?.text ?? "");
  try {
    return (await import(url)).tools;
  } catch (error) {
    throw new DiagnosticError(`The tools or their hooks failed to load: ${reasonOf(error).replace(url, "the tools")}`);
  }
}
