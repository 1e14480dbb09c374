// The lock's digests of hooks and workflows, and what the diff makes of them.
import fs from "node:fs";
import { check, diff, generate } from "toolmint";
import { describe, expect, test } from "vitest";
import { binsProject, said } from "../project/bins.js";
import { changesSince, commitAll, errorsOf } from "./support.js";

const HOOKS = `import type { TInput } from "./generated/t.js";
import { open } from "./lib/open.js";
import { shut } from "./lib/shut.js";
export const mayList = (input: TInput) => (open(input) && !shut(input) ? undefined : "No.");
export const flow = async () => (await import("./lib/late.js")).late;
`;

const FILES = {
  "hooks.ts": HOOKS,
  "lib/open.ts": `import names from "./names.json" with { type: "json" };
import { alias } from "@lib/alias";
import { own } from "#own";
import { linked } from "linked";
import { installed } from "installed";
import type { Unused } from "./types.js";
export const open = (_: unknown) => [names, alias, own, linked, installed];
`,
  "lib/shut.ts": 'export * from "./old.cjs";\nimport "./open.js";\n',
  "lib/old.cjs": 'exports.shut = require("./older.cjs");\n',
  "lib/older.cjs": "module.exports = () => false;\n",
  "lib/late.ts": "export const late = 1;\n",
  "lib/alias.ts": "export const alias = 1;\n",
  "lib/own.ts": "export const own = 1;\n",
  "lib/types.ts": "export type Unused = 1;\n",
  "lib/names.json": '["north"]\n',
  "packages/linked/index.js": "export const linked = 1;\n",
  "node_modules/installed/index.js": "export const installed = 1;\n",
  "node_modules/other/index.js": "export const own = 2;\n",
  "tsconfig.json": { compilerOptions: { paths: { "@lib/*": ["./lib/*"] } } },
  "package.json": { type: "module", imports: { "#own": "./lib/own.ts" } },
  ".gitignore": "node_modules\n",
};

const setup = (file = "./hooks.ts") => ({
  tools: { t: { validate: `${file}#mayList` } },
  top: { workflows: { w: { description: "Lists the bins.", uses: ["t"], run: `${file}#flow` } } },
});

async function locked(files, given = setup()) {
  const project = binsProject({ ...given, files: { ...FILES, ...files } });
  fs.symlinkSync(project.at("packages/linked"), project.at("node_modules/linked"), "junction");
  expect(errorsOf(await generate({ config: project.config }))).toEqual([]);
  return project;
}

const lockOf = (project) => JSON.parse(project.read("toolmint.lock.json"));
const changesIn = (project) => changesSince(project, project.at("toolmint.lock.json"));
const rulesIn = async (project) => (await changesIn(project)).map(({ tool, rule }) => `${tool} ${rule}`);
const edit = (project, file, ...replacement) => project.write(file, project.read(file).replaceAll(...replacement));
const CHANGED = ["t code-changed", "w code-changed"];

function move(project, from, to) {
  project.write(to, project.read(from));
  fs.rmSync(project.at(from));
}

test("an edit of any file that a hook loads is wider, and names the file", async () => {
  const project = await locked();
  const covered = Object.keys(FILES).filter((file) => /^(hooks|lib\/(?!types)|packages)/.test(file));
  expect(Object.keys(lockOf(project).code).sort()).toEqual(covered.map((file) => `./${file}`).sort());
  for (const file of covered) {
    project.write(file, `${FILES[file]} `);
    expect(await changesIn(project)).toMatchObject(
      ["t", "w"].map((tool) => ({ tool, direction: "wider", message: expect.stringContaining(`in \`./${file}\`.`) })),
    );
    project.write(file, FILES[file]);
  }
  for (const file of ["lib/types.ts", "node_modules/installed/index.js"]) project.write(file, `${FILES[file]} `);
  expect(await changesIn(project)).toEqual([]);
});

test("changed code makes the lock stale, and generate takes it without --accept", async () => {
  const project = await locked();
  edit(project, "lib/names.json", "north", "south");
  expect(said(await check({ config: project.config }))).toContain("out of date: ./lib/names.json has changed.");
  const { ok, changes, inputFiles } = await generate({ config: project.config });
  expect([ok, changes]).toEqual([true, [{ file: project.at("toolmint.lock.json"), action: "change" }]]);
  expect(inputFiles).toContain(project.at("lib/names.json"));
});

test("the digests are the same in another folder, with CRLF and a BOM, and once the tools exist", async () => {
  const texts = Object.entries(FILES).filter(([file]) => /^(hooks|lib)/.test(file));
  const saved = texts.map(([file, text]) => [file, `\uFEFF${text.replaceAll("\n", "\r\n")}`]);
  const [plain, windows] = [await locked(), await locked(Object.fromEntries(saved))];
  expect(lockOf(windows).code).toEqual(lockOf(plain).code);
  // A digest that a release changed would call all code wider.
  expect(lockOf(plain).code["./hooks.ts"].digest).toBe("50cc905858359dd5adc3b1ed43a29494");
  expect((await generate({ config: plain.config })).changes).toEqual([]);
});

describe("a move", () => {
  function moveHooks(project) {
    move(project, "hooks.ts", "rules/bins.ts");
    edit(project, "rules/bins.ts", '"./', '"../');
    edit(project, "toolmint.yaml", "./hooks.ts", "./rules/bins.ts");
  }

  test("is neutral, though it rewrites imports", async () => {
    const project = await locked();
    moveHooks(project);
    move(project, "lib/late.ts", "later.ts");
    edit(project, "rules/bins.ts", '"../lib/late.js"', "'../later'");
    const message = expect.stringContaining("`./hooks.ts → ./rules/bins.ts`, `./lib/late.ts → ./later.ts`");
    expect(await changesIn(project)).toMatchObject(["t", "w"].map((tool) => ({ tool, direction: "neutral", message })));
  });

  test("is neutral for every kind of hook", async () => {
    const hook = "./hooks.ts#flow";
    const tool = { text: hook, cache: { ttl: "1m", when: hook }, output: { id: { convert: hook } } };
    const project = await locked({}, { tools: { t: tool, u: { output: "all", text: hook } } });
    moveHooks(project);
    expect(await rulesIn(project)).toEqual(["t code-moved", "u code-moved"]);
  });

  test("hides no edit, and no other export", async () => {
    const project = await locked();
    moveHooks(project);
    edit(project, "toolmint.yaml", "#mayList", "#flow");
    expect(await rulesIn(project)).toEqual(["t code-added", "t gate-removed", "t gate-added", "w code-moved"]);
    edit(project, "lib/late.ts", "1", "2");
    expect(await rulesIn(project)).toContain("w code-changed");
  });

  test("with an edit reads as changed code, and not as a lost check", async () => {
    const project = await locked();
    moveHooks(project);
    edit(project, "rules/bins.ts", "No.", "Never.");
    const message = expect.stringContaining("has changed, in `./rules/bins.ts`.");
    expect(await changesIn(project)).toMatchObject(["t", "w"].map((tool) => ({ tool, direction: "wider", message })));
  });

  test("hides no change to what the hook is given", async () => {
    const project = await locked({}, { tools: { t: { input: { q: {} }, validate: "./hooks.ts#mayList" } } });
    moveHooks(project);
    edit(project, "toolmint.yaml", "q: {}", "q: { as: words }");
    expect(await rulesIn(project)).toContain("t changed-under-code");
  });

  test("of a file that asks where it is, is wider", async () => {
    const project = await locked({ "lib/late.ts": 'export const late = new URL("rules.txt", import.meta.url);' });
    move(project, "lib/late.ts", "late.ts");
    edit(project, "hooks.ts", "./lib/late.js", "./late.js");
    expect(await rulesIn(project)).toEqual(CHANGED);
  });

  test("is not a copy, which no longer shares its state", async () => {
    const project = await locked();
    project.write("copy.ts", HOOKS);
    edit(project, "toolmint.yaml", "./hooks.ts#flow", "./copy.ts#flow");
    expect(await rulesIn(project)).toEqual(["w code-changed"]);
  });
});

test.for([
  [
    "two imports swap their files",
    "hooks.ts",
    /(open|shut)\.js/g,
    (name) => (name === "open.js" ? "shut.js" : "open.js"),
  ],
  ["an import of one generated tool becomes another's", "lib/late.ts", "/t.js", "/index.js"],
  ["an alias leads to another file", "tsconfig.json", "./lib/*", "./elsewhere/*"],
  ["an alias leads to a package", "package.json", "./lib/own.ts", "other"],
  ["an import names another package", "lib/open.ts", '"installed"', '"other"'],
  ["an import gains a suffix", "hooks.ts", "late.js", "late.ts?again"],
  ["a string that is no import changes", "lib/own.ts", "./late.js", "./alias.js"],
])("it is wider if %s", async ([, file, from, to]) => {
  const project = await locked({
    "lib/late.ts": 'export * as late from "../generated/t.js";',
    "lib/own.ts": 'export const own = `import "./late.js"`;',
    "elsewhere/alias.ts": "export const alias = 2;",
  });
  edit(project, file, from, to);
  expect(await rulesIn(project)).toEqual(CHANGED);
});

test("a .js file that could stand in for a .ts file counts, unless git ignores it", async () => {
  const project = await locked();
  await commitAll(project.dir);
  for (const file of ["hooks.js", "lib/late.js"]) {
    project.write(file, "export const late = 2;");
    expect(await rulesIn(project)).toEqual(CHANGED);
    project.write(".gitignore", `${project.read(".gitignore")}/${file}\n`);
    expect(await rulesIn(project)).toEqual([]);
  }
});

test.for(["app:late", "zod/late"])("a file counts under an alias that looks like no path: %s", async (alias) => {
  const project = await locked({
    "hooks.ts": HOOKS.replace("./lib/late.js", alias),
    "tsconfig.json": { compilerOptions: { paths: { "@lib/*": ["./lib/*"], [alias]: ["./lib/late.ts"] } } },
  });
  edit(project, "lib/late.ts", "1", "2");
  expect(await rulesIn(project)).toEqual(CHANGED);
});

test("a hand-written file among the generated ones counts", async () => {
  const project = await locked({ "lib/late.ts": 'export * as late from "../generated/t.js";' });
  project.write("generated/t.js", "export const t = 1;");
  expect(await rulesIn(project)).toEqual(CHANGED);
});

test("a new hook is wider, even one that adds a check", async () => {
  const project = await locked({}, { tools: { t: { maxCalls: 9 } } });
  expect(lockOf(project).code).toBeUndefined();
  edit(project, "toolmint.yaml", "maxCalls: 9", "maxCalls: 9\n        validate: ./hooks.ts#mayList");
  expect(await rulesIn(project)).toEqual(["t code-added", "t gate-added"]);
});

test("check fails on the imports that cannot be followed, and on no other", async () => {
  const project = await locked({
    "hooks.ts": 'import "./lib/late.js";\nexport const mayList = () => undefined;\nexport const flow = () => 1;',
    "lib/late.ts": `import { Shape } from "only-types";
import "cloudflare:workers";
import "unbuilt";
export const late = (name: Shape) => import(\`./\${name}.js\`);`,
  });
  expect(said(await check({ config: project.config })).split("\n")).toEqual([
    expect.stringMatching(/^3:8 .*unbuilt, which cannot be found/),
    expect.stringMatching(/^4:45 .*whose path is computed/),
  ]);
});

test("against a ref whose lock has no digests, the ref's own files tell what has changed", async () => {
  const project = await locked();
  project.write("toolmint.lock.json", { ...lockOf(project), code: undefined });
  await commitAll(project.dir);
  expect(await changesIn(project)).toEqual([]);
  expect((await generate({ config: project.config })).ok).toBe(true);
  const sinceRef = async () => (await diff({ config: project.config, base: "HEAD" })).changes;
  edit(project, "hooks.ts", "\n", "\r\n");
  expect(await sinceRef()).toEqual([]);
  edit(project, "lib/names.json", "north", "south");
  expect((await sinceRef()).map(({ message }) => message)).toEqual(
    Array(2).fill(expect.stringContaining("in `./lib/names.json`.")),
  );
});
