import fs from "node:fs";

/**
 * esbuild has an entry point import every chunk under it, only to order their side effects. The package declares that
 * it has none, so a user's esbuild ignores these imports, and warns of each one if toolmint is linked or in a workspace.
 */
export function dropBareImports(file) {
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/^import "\.[^"]*\/chunk-\w+\.js";\n/gm, ""));
}
