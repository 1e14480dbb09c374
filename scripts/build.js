// Bundles every entry point of package.json into dist/. Type declarations come from `tsc`.

import fs from "node:fs";
import { build } from "esbuild";
import { bundleClient } from "./bundle-client.js";
import { dropBareImports } from "./drop-bare-imports.js";
import { writeEditorSchemas } from "./editor-schemas.js";
import { inlineZod } from "./inline-zod.js";
import { jsonAsText } from "./json-as-text.js";
import { writeLicenceNotices } from "./licence-notices.js";
import { precompileTemplates } from "./precompile-templates.js";
import { requireBuiltins } from "./require-builtins.js";
import { shareRuntime } from "./share-runtime.js";
import { trimMcpSdk } from "./trim-mcp-sdk.js";
import { trimOpenapiTypescript } from "./trim-openapi-typescript.js";
import { trimTypeScript } from "./trim-typescript.js";

const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));

// An export's types name its source: ./dist/types/runtime/index.d.ts comes from src/runtime/index.ts.
const exported = Object.values(manifest.exports)
  .filter((target) => target.types)
  .map((target) => ({
    in: target.types.replace("./dist/types/", "src/").replace(".d.ts", ".ts"),
    out: target.default.replace("./dist/", "").replace(".js", ""),
  }));

const options = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  metafile: true,
  logLevel: "warning",
};
const installed = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });

/** A target of package.json's `imports`, as one file that holds the packages `inlined`. */
const buildPlatform = (name, inlined, plugins) =>
  build({
    ...options,
    entryPoints: [`src/runtime/platform/${name}.ts`],
    outdir: "dist/platform",
    external: ["#undici", ...installed.filter((other) => !inlined.includes(other))],
    plugins,
  });

fs.rmSync("dist", { recursive: true, force: true });
const platforms = await Promise.all([
  buildPlatform("web", []),
  buildPlatform("node", ["@exodus/bytes"], [jsonAsText]),
  buildPlatform("undici", ["undici"], [requireBuiltins]),
]);
const splitOptions = { ...options, outdir: "dist", chunkNames: "chunks/[name]-[hash]", splitting: true };
const isLibraryApi = ({ out }) => out === "index";
const runtimeEntries = exported.filter((entry) => !isLibraryApi(entry));

// The generator is bundled apart, with its libraries: sharing chunks would break both it and the runtime into many small files.
const generator = await build({
  ...splitOptions,
  entryPoints: [
    { in: "src/cli/main.ts", out: "cli" },
    { in: "src/cli/action/main.ts", out: "action" },
    ...exported.filter(isLibraryApi),
  ],
  // The package's own ES modules, which it offers to every platform but Node. Unused parts can be dropped from those.
  alias: { yaml: "./node_modules/yaml/browser/index.js" },
  external: ["#platform", ...installed.filter((name) => !["@exodus/bytes", "big.js"].includes(name))],
  plugins: [
    bundleClient,
    inlineZod,
    precompileTemplates,
    requireBuiltins,
    shareRuntime(runtimeEntries),
    trimOpenapiTypescript,
    trimTypeScript,
  ],
});
const runtime = await build({
  ...splitOptions,
  entryPoints: runtimeEntries,
  external: ["#platform", ...installed],
  plugins: [inlineZod, requireBuiltins, trimMcpSdk],
});
for (const file of Object.keys({ ...generator.metafile.outputs, ...runtime.metafile.outputs })) dropBareImports(file);
const inputs = [generator, runtime, ...platforms].flatMap(({ metafile }) => Object.keys(metafile.inputs));
writeLicenceNotices(inputs, "dist/THIRD_PARTY_NOTICES.md");
await writeEditorSchemas("dist");
