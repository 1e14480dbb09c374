// Bundles every entry point of package.json into dist/. Type declarations come from `tsc`.
import fs from "node:fs";
import { build } from "esbuild";
import { bundleClient } from "./bundle-client.js";
import { dropBareImports } from "./drop-bare-imports.js";
import { inlineZod } from "./inline-zod.js";
import { writeLicenceNotices } from "./licence-notices.js";
import { precompileTemplates } from "./precompile-templates.js";
import { requireBuiltins } from "./require-builtins.js";
import { trimMcpSdk } from "./trim-mcp-sdk.js";
import { trimOpenapiTypescript } from "./trim-openapi-typescript.js";
import { trimTypeScript } from "./trim-typescript.js";
import { writeWhitelistSchema } from "./whitelist-schema.js";

const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));

// An export's types name its source: ./dist/types/runtime/index.d.ts comes from src/runtime/index.ts.
const exported = Object.values(manifest.exports)
  .filter((target) => target.types)
  .map((target) => ({
    in: target.types.replace("./dist/types/", "src/").replace(".d.ts", ".ts"),
    out: target.default.replace("./dist/", "").replace(".js", ""),
  }));

fs.rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: [{ in: "src/cli/main.ts", out: "cli" }, ...exported],
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  // The generator's other libraries are bundled: one file loads far faster than hundreds.
  external: Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }),
  plugins: [
    bundleClient,
    inlineZod,
    precompileTemplates,
    requireBuiltins,
    trimMcpSdk,
    trimOpenapiTypescript,
    trimTypeScript,
  ],
  metafile: true,
  logLevel: "warning",
});
for (const file of Object.keys(metafile.outputs)) dropBareImports(file);
writeLicenceNotices(Object.keys(metafile.inputs), "dist/THIRD_PARTY_NOTICES.md");
await writeWhitelistSchema("dist/whitelist.schema.json");
