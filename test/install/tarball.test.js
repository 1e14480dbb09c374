// The package, and the commonest way to install it.
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { root } from "../support/project.js";
import { compiled, home, installAndUse, packed, tarball } from "./user.js";

test("npm, TypeScript 5, nodenext: init, generate, check, import and call", (own) =>
  installAndUse({ install: () => `npm install ${tarball} typescript@5`, start: compiled }, own));

test("the package holds only what users need, and the licences of what it bundles", () => {
  const files = packed.files.map((file) => file.path);
  expect(files.filter((file) => !file.startsWith("dist/")).sort()).toEqual([
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
    "action.yml",
    "package.json",
  ]);
  const notices = fs.readFileSync(path.join(root, "dist/THIRD_PARTY_NOTICES.md"), "utf8");
  expect(notices).toContain("## typescript");
});

test("the runtime has no zod of its own, and uses the one that generated code imports", async () => {
  const entryPoints = ["runtime", "runtime/schema", "runtime/templates"].map((name) =>
    path.join(root, `dist/${name}.js`),
  );
  const { outputFiles } = await build({
    entryPoints,
    outdir: home,
    write: false,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
  });
  const code = outputFiles.map(({ text }) => text).join("\n");
  expect(code).toContain('from "zod"');
  expect(code).not.toContain("function $constructor");
});
