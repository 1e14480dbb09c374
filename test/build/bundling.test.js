// The built package in a user's own bundle. It is linked, so esbuild reports every warning about it.
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { root, run, scratchProject } from "../support/project.js";

const { dependencies, peerDependencies } = JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8"));
const ENTRIES = ["runtime", "ai-sdk", "mcp", "search"];

test.each([
  ["esm", "bundle.mjs"],
  ["cjs", "bundle.cjs"],
])("the runtime and its adapters bundle as %s with no warning and no Handlebars, and load", async (format, file) => {
  const imports = ENTRIES.map((entry, index) => `import * as entry${index} from "toolmint/${entry}";`);
  const report = `console.log(${ENTRIES.map((_, index) => `Object.keys(entry${index}).length > 0`)});`;
  const project = scratchProject({ "main.js": [...imports, report].join("\n") });
  const installed = Object.keys({ ...dependencies, ...peerDependencies });
  for (const name of Object.keys(dependencies)) {
    fs.mkdirSync(path.dirname(project.at(`node_modules/${name}`)), { recursive: true });
    fs.symlinkSync(path.join(root, "node_modules", name), project.at(`node_modules/${name}`), "junction");
  }

  const { warnings } = await build({
    entryPoints: [project.at("main.js")],
    outfile: project.at(file),
    external: installed,
    bundle: true,
    format,
    platform: "node",
    logLevel: "silent",
  });
  expect(warnings).toEqual([]);
  expect(project.read(file)).not.toContain("node_modules/handlebars");
  expect(await run(process.execPath, [project.at(file)])).toMatchObject({ code: 0, stdout: "true true true true\n" });
});
