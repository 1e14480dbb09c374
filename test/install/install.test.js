// toolmint as a stranger gets it: installed outside the checkout, from a tarball or from git.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import { condaBin } from "../servers/processes.js";
import { depotSpec, inPath, object, string } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";
import { pack } from "../support/pack.js";
import { root, run } from "../support/project.js";

const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolmint-install-")));
// npm hands its own settings to scripts, and they would point the user's npm at this checkout.
const userEnv = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_/.test(name)));
userEnv.PATH = process.env.PATH.split(path.delimiter)
  .filter((folder) => !folder.includes("node_modules"))
  .join(path.delimiter);
let packed;
let tarball;

async function must(line, cwd, env = {}) {
  const { code, output, stdout } = await run("bash", ["-c", line], { cwd, env: { ...userEnv, ...env } });
  expect(code, `${line}\n${output}`).toBe(0);
  return stdout;
}

beforeAll(async () => {
  packed = pack(home, userEnv);
  tarball = path.join(home, packed.filename);
  await must("npm install --no-save --prefix . pnpm@10 publint@0.3 @arethetypeswrong/cli@0.18", home);
});
afterAll(() => fs.rmSync(home, { recursive: true, force: true }));
const tool = (name) => path.join(home, "node_modules/.bin", name);

const spec = depotSpec({
  paths: {
    "/bins/{id}": {
      get: {
        operationId: "getBin",
        summary: "Reads one bin.",
        parameters: [inPath("id")],
        returns: object({ id: string, label: string }),
      },
    },
  },
});

const program = (extension) => `
import { createToolset } from "toolmint/runtime";
import { getBin, tools } from "./generated/index.${extension}";

getBin.call({ id: "b7" }).then((result) => {
  const label: string | undefined = result.ok ? result.data.label : result.text;
  // @ts-expect-error The spec has no such field.
  result.ok && result.data.pin;
  console.log(label, createToolset(tools).definitions().length);
});
`;

const compiled = "node_modules/.bin/tsc && node out/main.js";
const nodenext = { module: "nodenext", outDir: "out" };
const setups = {
  "npm, TypeScript 5, nodenext": { install: () => `npm install ${tarball} typescript@5`, start: compiled },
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

test.concurrent.for(Object.entries(setups))("%s: init, generate, check, import and call", async ([, setup], own) => {
  const { install, start, node, type = "module", extension = "js", options = nodenext } = setup;
  const api = await mockApi(own.onTestFinished);
  api.reply({ json: { id: "b7", label: "Bolts", pin: "1234" } });
  const dir = fs.mkdtempSync(path.join(fs.mkdtempSync(path.join(os.tmpdir(), "toolmint-user-")), "app-"));
  const files = {
    "package.json": JSON.stringify({ name: "app", private: true, type }),
    "tsconfig.json": JSON.stringify({
      compilerOptions: { strict: true, target: "es2022", types: ["node"], ...options },
      files: ["main.ts"],
    }),
    "depot.json": JSON.stringify({ ...spec, servers: [{ url: api.origin }] }),
    "main.ts": program(extension),
  };
  for (const [file, text] of Object.entries(files)) fs.writeFileSync(path.join(dir, file), text);
  const inApp = (line) => must(line, dir, node && { PATH: `${condaBin(node)}${path.delimiter}${userEnv.PATH}` });
  try {
    await inApp(`${install()} @types/node@22`);
    await inApp("node_modules/.bin/toolmint init depot.json --all");
    await inApp("node_modules/.bin/toolmint generate && node_modules/.bin/toolmint check");
    expect(await inApp(`node_modules/.bin/toolmint call get_bin '{"id":"b7"}'`)).toContain("Bolts");
    expect(await inApp(start)).toBe("Bolts 1\n");
    expect((await inApp("find node_modules -type d -path '*node_modules/zod'")).trim().split("\n")).toHaveLength(1);
  } finally {
    fs.rmSync(path.dirname(dir), { recursive: true, force: true });
  }
});

test("the package holds only what users need, and the licences of what it bundles", () => {
  const files = packed.files.map((file) => file.path);
  expect(files.filter((file) => !file.startsWith("dist/")).sort()).toEqual([
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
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

test("publint and attw find nothing", async () => {
  expect(await must(`${tool("publint")} run --strict ${tarball}`, home)).toContain("All good");
  await must(`${tool("attw")} ${tarball} --profile esm-only`, home);
});
