import fs from "node:fs";
import { check, generate } from "toolmint";
import { expect, test } from "vitest";
import { binsProject, said, snapshot, toolmintWith } from "./bins.js";

test("it names stale, missing and orphaned files, and writes nothing", async () => {
  const project = binsProject({ tools: { t: {}, u: {}, v: {} } });
  await generate({ config: project.config });
  project.write("generated/t.ts", `${project.read("generated/t.ts")}// edited\n`);
  fs.rmSync(project.at("generated/u.ts"));
  project.write("toolmint.yaml", project.read("toolmint.yaml").replace(/ {6}v:.*/s, ""));
  const before = snapshot(project);

  const { code, stderr } = await project.toolmint("check");
  expect(code).toBe(1);
  for (const line of [
    "t.ts is out of date",
    "u.ts is missing",
    "v.ts belongs to no tool",
    "lock.json is out of date",
  ]) {
    expect(stderr).toContain(line);
  }
  expect(snapshot(project)).toEqual(before);
});

test("a CRLF checkout passes, with hooks that use Node and their project's paths", async () => {
  const files = {
    "tsconfig.json": { compilerOptions: { paths: { "@lib/*": ["./lib/*"] } } },
    "lib/limit.ts": "export const LIMIT = 3;\n",
    "hooks.ts": `import { LIMIT } from "@lib/limit";
      import type { TInput } from "./generated/t.js";
      export const isShort = ({ q = "" }: TInput) => (q.length > LIMIT ? process.title : undefined);`,
  };
  const project = binsProject({ tool: { validate: "./hooks.ts#isShort" }, files });
  await generate({ config: project.config });
  for (const [file, text] of Object.entries(snapshot(project))) project.write(file, text.replaceAll("\n", "\r\n"));
  const result = await check({ config: project.config });
  expect([said(result), result.ok]).toEqual(["", true]);
});

test("a hook's type errors are reported at the whitelist's line", async () => {
  const hooks = `export const fine = () => undefined;
    export const showKeeper = (_: unknown, bins: { keeper: string }[]) => bins[0]?.keeper ?? "";
    export function isKept(): boolean { return "yes"; }`;
  const tool = {
    output: ["id"],
    validate: "./hooks.ts#fine",
    text: "./hooks.ts#showKeeper",
    cache: { ttl: "1m", when: "./hooks.ts#isKept" },
  };
  const project = binsProject({ tool, files: { "hooks.ts": hooks } });
  await generate({ config: project.config });
  const { ok, diagnostics } = await check({ config: project.config });
  expect(ok).toBe(false);
  expect(diagnostics.map(({ place, message }) => [place.file, place.excerpt.trim(), message])).toEqual([
    [project.config, "text: ./hooks.ts#showKeeper", expect.stringMatching(/does not fit t:.*keeper/s)],
    [project.config, "when: ./hooks.ts#isKept", expect.stringContaining("type error at ./hooks.ts:3:")],
  ]);
});

test("it says so when toolmint is not installed beside the tools", async () => {
  const files = { "hooks.ts": "export const fine = () => undefined;" };
  const project = binsProject({ tool: { validate: "./hooks.ts#fine" }, files });
  await generate({ config: project.config });
  fs.rmSync(project.at("node_modules/toolmint"));
  expect(said(await check({ config: project.config }))).toContain("npm install toolmint zod");
});

test("without hooks, it needs neither the compiler nor an installed runtime", async () => {
  const project = binsProject({
    files: { "spy.cjs": 'process.on("exit", () => console.log(Object.keys(require.cache).join()));' },
  });
  await generate({ config: project.config });
  fs.rmSync(project.at("node_modules/toolmint"));
  const { code, stdout } = await toolmintWith(project, { NODE_OPTIONS: "--require ./spy.cjs" }, "check");
  expect([code, stdout.includes("spy.cjs"), stdout.includes("ts-morph")]).toEqual([0, true, false]);
});

test("a hook is checked against what it takes from the index, in any way, even before that is generated", async () => {
  const files = {
    "lib/rows.ts": 'export type { UOutput as Rows } from "../generated/index.js";',
    "some/hooks.ts": `import type * as all from "../generated/index.js";
      import type { Rows } from "../lib/rows.js";
      export const byType = (rows: Rows) => rows[0]?.label;
      export const byValue: (typeof all.v)["name"] = "w";
      export const fine = () => undefined;`,
    "all/hooks.ts": `import { tools } from "../generated/index.js";
      export const fine = (): string | undefined => (tools.some(({ name }) => name === "x") ? "no" : undefined);`,
  };
  const errorsWith = async (folder) => {
    const tools = { t: { validate: `./${folder}/hooks.ts#fine` }, u: { output: ["id"] }, v: {} };
    const { diagnostics } = await check({ config: binsProject({ tools, files }).config });
    return diagnostics.map(({ message }) => message).filter((message) => !message.endsWith("is missing."));
  };
  expect(await errorsWith("some")).toEqual([
    expect.stringMatching(/hooks.ts:3:.*'label' does not exist/),
    expect.stringMatching(/hooks.ts:4:.*'"w"' is not assignable to type '"v"'/),
  ]);
  expect(await errorsWith("all")).toEqual([expect.stringMatching(/'"t" \| "u" \| "v"' and '"x"' have no overlap/)]);
});

test("a hook that tsc accepts passes, however it reaches the generated files", async () => {
  const files = {
    "lib/all.ts": 'export * as generated from "../generated/index.js";',
    "hooks.ts": `import { generated } from "./lib/all.js";
      export const fine = () => (generated.tools.length > 2 ? "Too many tools." : undefined);`,
  };
  const project = binsProject({ tools: { t: { validate: "./hooks.ts#fine" }, u: {} }, files });
  await generate({ config: project.config });
  expect(await project.typecheck("hooks.ts")).toMatchObject({ code: 0 });
  expect(said(await check({ config: project.config }))).toBe("");
});

test.for([
  ["hooks.ts", 'export * from "./generated/more.js";', true],
  ["hooks.cjs", "exports.fine = () => undefined;", true],
  ["hooks.ts", 'export const sample = `\nexport * from "./more.js";`;', false],
  ["hooks.ts", "const fine = () => undefined;", false],
])("a hook is taken to be in %s, which holds %j: %s", async ([file, text, isFound]) => {
  const project = binsProject({ tool: { validate: `./${file}#fine` }, files: { [file]: text } });
  expect(said(await generate({ config: project.config }))).toMatch(isFound ? /^$/ : /is not exported/);
});

test("each convert hook is checked against its own field", async () => {
  const hooks = `export const upper = (text: string) => text.toUpperCase();
    export const double = (count: number) => count * 2;`;
  const output = { id: { convert: "./hooks.ts#double" }, label: { convert: "./hooks.ts#upper" } };
  const listed = [{ label: { convert: "./hooks.ts#upper" } }, { "keeper.name": { convert: "./hooks.ts#double" } }];
  const project = binsProject({ tools: { t: { output }, u: { output: listed } }, files: { "hooks.ts": hooks } });
  await generate({ config: project.config });
  const { diagnostics } = await check({ config: project.config });
  expect(diagnostics.map(({ place, message }) => [place.excerpt.trim(), message])).toEqual([
    ["convert: ./hooks.ts#double", expect.stringContaining("does not fit u")],
  ]);
});
