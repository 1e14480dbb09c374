// Installs the built toolmint beside the frameworks, where it finds them as it would in a user's project.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const here = fileURLToPath(new URL("..", import.meta.url));
export const root = path.join(here, "../..");

/** Copies the examples and the CRM's tools to where the type tests find the frameworks. */
function stageExamples() {
  const app = path.join(here, ".cache/app");
  fs.rmSync(app, { recursive: true, force: true });
  for (const name of ["generated", "examples/assistant.ts", "examples/frameworks", "examples/providers"]) {
    fs.cpSync(path.join(root, name), path.join(app, name), { recursive: true });
  }
}

export function installToolmint(installed) {
  fs.rmSync(installed, { recursive: true, force: true });
  for (const name of ["package.json", "dist"]) {
    fs.cpSync(path.join(root, name), path.join(installed, name), { recursive: true });
  }
  // Its own dependencies, not the versions that the frameworks bring.
  const { dependencies } = JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8"));
  for (const name of Object.keys(dependencies)) {
    const link = path.join(installed, "node_modules", name);
    fs.mkdirSync(path.dirname(link), { recursive: true });
    fs.symlinkSync(path.join(root, "node_modules", name), link, "junction");
  }
}

export async function setup() {
  for (const folder of [".", "lowest"]) installToolmint(path.join(here, folder, "node_modules/toolmint"));
  stageExamples();
  const { generate } = await import("../../../dist/index.js");
  for (const folder of ["fixture", "fixture/office"]) {
    const { ok, diagnostics } = await generate({ config: path.join(here, folder, "toolmint.yaml"), accept: true });
    if (!ok) throw new Error(diagnostics.map(({ message }) => message).join("\n"));
  }
}
