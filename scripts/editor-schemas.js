import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

/** Writes the JSON Schemas that editors use for whitelists, shared files and policies. */
export async function writeEditorSchemas(dir) {
  const outfile = path.resolve(dir, "editor-schemas.mjs");
  const entryPoints = ["src/project/editor-schemas.ts"];
  await build({ entryPoints, outfile, bundle: true, format: "esm", platform: "node", packages: "external" });
  const { editorSchemas } = await import(pathToFileURL(outfile));
  fs.rmSync(outfile);
  for (const [name, schema] of Object.entries(editorSchemas))
    fs.writeFileSync(path.join(dir, name), JSON.stringify(schema));
}
