// Other package managers, compilers and module systems.
import path from "node:path";
import { beforeAll, expect, test } from "vitest";
import { root } from "../support/project.js";
import { compiled, home, installAndUse, must, tarball } from "./user.js";

beforeAll(async () => {
  await must("npm install --no-save --prefix . pnpm@10 publint@0.3 @arethetypeswrong/cli@0.18", home);
});
const tool = (name) => path.join(home, "node_modules/.bin", name);

const setups = {
  "npm --legacy-peer-deps, TypeScript 7": {
    install: () => `npm install --legacy-peer-deps ${tarball} zod typescript@7`,
    start: compiled,
  },
  "pnpm, TypeScript 7, bundler resolution": {
    install: () => `${tool("pnpm")} add ${tarball} zod typescript@7`,
    options: { module: "esnext", moduleResolution: "bundler", outDir: "out" },
    start: compiled,
  },
  "require from CommonJS": { install: () => `npm install ${tarball} typescript@5`, type: "commonjs", start: compiled },
  "a git URL": { install: () => `npm install --allow-git=all git+file://${root} typescript@5`, start: compiled },
  "Node 24's type stripping": {
    install: () => `npm install ${tarball} typescript@5`,
    node: "nodejs=24",
    extension: "ts",
    options: { module: "nodenext", noEmit: true, allowImportingTsExtensions: true },
    start: "node_modules/.bin/tsc && node main.ts",
  },
};

test.concurrent.for(Object.entries(setups))("%s: init, generate, check, import and call", ([, setup], own) =>
  installAndUse(setup, own),
);

test("publint and attw find nothing", async () => {
  expect(await must(`${tool("publint")} run --strict ${tarball}`, home)).toContain("All good");
  await must(`${tool("attw")} ${tarball} --profile esm-only`, home);
});
