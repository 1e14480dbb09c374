// Asks esbuild where imports lead: as they do for Node, with tsconfig's `paths`.
import path from "node:path";
import { build, type Plugin } from "esbuild";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { isFile } from "./files.js";
import { describeBuildFailure } from "./hooks.js";
import type { Import } from "./imports.js";

export interface Resolved {
  /** Real and absolute. */
  file: string;
  /** Such as `?raw`. */
  suffix: string;
}

/** Undefined for an import that cannot be found. */
export type Resolve = (importer: string, each: Import) => Resolved | undefined;

const isRequire = ({ kind }: { kind: string }) => kind === "require-call";

/** Written so that esbuild passes over one that it cannot find. */
function optionalImport(each: Import): string {
  const specifier = JSON.stringify(each.specifier);
  return isRequire(each) ? `try { require(${specifier}); } catch {}` : `import(${specifier}).catch(() => {});`;
}

function withoutSuffix(file: string): Resolved {
  const suffix = isFile(file) ? "" : (/[?#][^/\\]*$/.exec(file)?.[0] ?? "");
  return { file: file.slice(0, file.length - suffix.length), suffix };
}

/**
 * These files' imports are resolved in one build, with nothing else in the files,
 * since esbuild's own `resolve` reads the folders anew for each.
 */
export async function resolveImports(dir: string, importers: Map<string, Import[]>): Promise<Resolve> {
  if ([...importers.values()].every((imports) => imports.length === 0)) return () => undefined;
  const onlyImports: Plugin = {
    name: "only-imports",
    setup: (bundler) =>
      bundler.onLoad({ filter: /^/, namespace: "file" }, ({ path: file }) => ({
        contents: (importers.get(file) ?? []).map(optionalImport).join("\n"),
        loader: "js",
      })),
  };
  const { metafile } = await build({
    stdin: {
      contents: [...importers.keys()].map((file) => `import ${JSON.stringify(file)};`).join(""),
      resolveDir: dir,
    },
    absWorkingDir: dir,
    bundle: true,
    write: false,
    metafile: true,
    platform: "node",
    conditions: [],
    mainFields: ["main"],
    logLevel: "silent",
    plugins: [onlyImports],
  }).catch((error) => {
    throw new DiagnosticError(`The imports of the hooks cannot be followed: ${describeBuildFailure(error)}`);
  });

  const inputs = new Map(Object.entries(metafile.inputs).map(([file, input]) => [path.resolve(dir, file), input]));
  return (importer, each) => {
    const found = inputs
      .get(importer)
      ?.imports.find(
        (other) => !other.external && other.original === each.specifier && isRequire(other) === isRequire(each),
      );
    return found && withoutSuffix(path.resolve(dir, found.path));
  };
}

/** Whether the compiler keeps this import. It drops one whose names are all used as types. */
export async function isKept(file: string, specifier: string): Promise<boolean> {
  const options = { write: false, metafile: true, format: "esm", logLevel: "silent" } as const;
  const built = await build({ ...options, entryPoints: [file] }).catch(() => undefined);
  const outputs = Object.values(built?.metafile.outputs ?? {});
  return !built || outputs.some(({ imports }) => imports.some((each) => each.path === specifier));
}
