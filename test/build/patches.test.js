import { build } from "esbuild";
import { expect, test } from "vitest";
import { patchPackage, replacing } from "../../scripts/patch-package.js";
import { trimTypeScript } from "../../scripts/trim-typescript.js";
import { scratchProject } from "../support/project.js";

const SOURCE = 'export const word = "hello";';
const greeter = patchPackage("greeter", "1.2.3", { "index.js": replacing({ hello: "$& goodbye" }) });

/** Bundles a project that has one package, under the plugin that patches it. */
async function bundle(plugin, files) {
  const { dir } = scratchProject(files);
  const options = { entryPoints: ["main.js"], bundle: true, write: false, logLevel: "silent" };
  const { outputFiles } = await build({ ...options, absWorkingDir: dir, plugins: [plugin] });
  return outputFiles[0].text;
}

function withGreeter({ pinned = "1.2.3", installed = "1.2.3", main = "index.js", source = SOURCE }) {
  return bundle(greeter, {
    "package.json": { devDependencies: { greeter: pinned } },
    "main.js": 'export { word } from "greeter";',
    "node_modules/greeter/package.json": { version: installed, main },
    [`node_modules/greeter/${main}`]: source,
  });
}

test("a patch that matches is applied, word for word", async () => {
  expect(await withGreeter({})).toContain('"$& goodbye"');
});

test.each([
  ["the version is a range", { pinned: "^1.2.3" }, "is for greeter 1.2.3, but package.json asks for ^1.2.3"],
  ["another version is installed", { installed: "1.2.4" }, "is for greeter 1.2.3, but node_modules holds 1.2.4"],
  ["the text is gone", { source: "export let word;" }, "greeter/index.js no longer matches: found `hello` 0 times"],
  ["the text is there twice", { source: `${SOURCE} // hello` }, "found `hello` 2 times"],
  ["the file has moved", { main: "moved.js" }, "never reached greeter/index.js"],
])("the build fails when %s", async (_, change, message) => {
  await expect(withGreeter(change)).rejects.toThrow(message);
});

const DEBUG = "var Debug; ((d) => {})(Debug || (Debug = {}));";

test.each([
  ["no wrapper", "exports.factory = {};", "found no function around the compiler"],
  ["no assertions", "((module) => { var factory; })({});", "found no Debug namespace"],
  ["no printer", `((module) => { var factory; ${DEBUG} })({});`, '"createPrinter" is not declared'],
])("the build fails on a compiler with %s", async (_, source, message) => {
  const { version } = (await import("typescript/package.json")).default;
  const built = bundle(trimTypeScript, {
    "package.json": { devDependencies: { typescript: version } },
    "main.js": 'export { default } from "typescript";',
    "node_modules/typescript/package.json": { version, main: "lib/typescript.js" },
    "node_modules/typescript/lib/typescript.js": source,
  });
  await expect(built).rejects.toThrow(message);
});
