// What --all takes for a whitelist, and the tools and locks that no whitelist accounts for.
import fs from "node:fs";
import { check, checkAll, diffAll, generate, generateAll } from "toolmint";
import { expect, test } from "vitest";
import { said } from "../project/bins.js";
import { root } from "../support/project.js";
import { agent, crm, repository, tool } from "./support.js";

const [A, B] = ["agents/a/toolmint.yaml", "agents/b/support.yaml"];
const one = (top) => agent({ t: tool("getRaw") }, top);
const remove = (project, file) => fs.rmSync(project.at(file), { recursive: true });

async function fleet(files) {
  const project = repository({ [A]: one(), [B]: one(), ...files });
  expect(said(await generateAll(project))).toBe("");
  return project;
}

test("another program's file is no whitelist, whatever its name", async () => {
  const project = await fleet({
    ".github/workflows/toolmint.yml": fs.readFileSync(`${root}/examples/ci/github.yml`),
    ".gitlab/toolmint.yml": { toolmint: { extends: ".node", script: ["npx toolmint check --all"] } },
    "deploy/toolmint.yaml": { kind: "Job", spec: { parallelism: 1 } },
    "other.yaml": { name: "x" },
    "other.lock.json": { format: 1 },
  });
  const result = await checkAll(project);
  expect([said(result), result.agents.length]).toEqual(["", 2]);
});

test("a broken whitelist is not skipped, wherever it is", async () => {
  const project = await fleet();
  project.commit();
  const broken = {
    "empty/toolmint.yaml": "",
    "syntax/toolmint.yaml": "name: [",
    "misspelt/toolmint.yml": { api: one().apis },
    ".github/workflows/toolmint.yml": { on: "push", apis: null },
    [A]: { name: "has a lock" },
    [B]: { name: "has a lock, and a name of its own" },
  };
  for (const [file, content] of Object.entries(broken)) project.write(file, content);
  const { agents } = await diffAll({ ...project, base: "HEAD" });
  const files = Object.keys(broken).map(project.at).sort();
  expect(agents.map(({ whitelist, ok }) => [whitelist, ok])).toEqual(files.map((file) => [file, false]));
});

test("when outDir changes, check names the old tools, and generate removes them and nothing else", async () => {
  const project = await fleet({ [A]: one({ outDir: "../shared" }) });
  project.write("agents/shared/mine.ts", "export {};");
  project.write("agents/shared/theirs.ts", project.read("agents/b/generated/t.ts").replaceAll('"t"', '"theirs"'));
  project.write("agents/shared/copy.ts", project.read("agents/shared/t.ts"));
  project.write(A, one());
  expect(said(await check({ config: project.at(A) }))).toContain("agents/shared/t.ts belongs to no tool any more");
  expect((await generate({ config: project.at(A) })).ok).toBe(true);
  expect(fs.readdirSync(project.at("agents/shared"))).toEqual(["copy.ts", "mine.ts", "theirs.ts"]);
  expect(said(await checkAll(project))).toMatch(/agents\/shared holds tools .* Remove copy.ts, theirs.ts\.$/);

  project.write(A, one({ outDir: "tools" }));
  await generate({ config: project.at(A) });
  expect(fs.readdirSync(project.at("agents/a/generated"))).toEqual([]);
});

test.for([
  ["is deleted", [B], /support.lock.json belongs to no whitelist/],
  ["is deleted with its lock", [B, "agents/b/support.lock.json"], /b\/generated holds tools from .*support.yaml/],
  ["leaves one tool", [B, "agents/b/support.lock.json", "agents/b/generated/index.ts"], /Remove t.ts\.$/],
])("check --all fails if a whitelist %s", async ([, removed, message]) => {
  const project = await fleet();
  for (const file of removed) remove(project, file);
  const result = await checkAll(project);
  expect([result.ok, said(result)]).toEqual([false, expect.stringMatching(message)]);
  remove(project, "agents/b");
  expect((await checkAll(project)).ok).toBe(true);
});

test("check --all fails on the tools of a whitelist that git ignores, or that has moved away from them", async () => {
  const project = await fleet();
  project.write(".gitignore", "node_modules\nsupport.*\n");
  expect(said(await checkAll(project))).toContain("agents/b/generated holds tools");
  project.write(".gitignore", "node_modules\n");
  fs.mkdirSync(project.at("agents/c"));
  for (const name of ["support.yaml", "support.lock.json"])
    fs.renameSync(project.at(`agents/b/${name}`), project.at(`agents/c/${name}`));
  expect((await generateAll(project)).ok).toBe(true);
  expect(said(await checkAll(project))).toContain("agents/b/generated holds tools");
});

test("check --all fails on a file that would be loaded in place of a tool, unless git ignores it", async () => {
  const project = await fleet();
  project.write("agents/a/generated/t.js", "export const t = {};");
  project.write("agents/a/generated/mine.js", "export {};");
  expect(said(await checkAll(project))).toMatch(/^[^\n]*generated\/t.js may be loaded in place of t.ts[^\n]*$/);
  project.write(".gitignore", "node_modules\n*.js\n");
  expect(said(await checkAll(project))).toBe("");
});

test("--accept with names takes the widenings of those tools alone", async () => {
  const open = tool("listPeople", { input: "all" });
  const project = await fleet({ [A]: agent({ find: open }), [B]: agent({ seek: open }) });
  const spec = crm();
  spec.paths["/people"].get.parameters.push({ name: "everyone", in: "query" });
  project.write("apis/crm.json", spec);
  const accepting = async (...accept) => said(await generateAll({ ...project, accept }));
  expect(await accepting("find")).toMatch(/^[^\n]*makes seek wider.*--accept seek`\.$/);
  expect(await accepting("find", "seek", "sek")).toMatch(/no tool named "sek".*seek/);
  expect(project.read("agents/a/toolmint.lock.json")).not.toContain("everyone");
  const { code, stdout } = await project.toolmint("generate", "--accept", "find", "seek", "--all");
  expect([code, stdout]).toEqual([0, expect.stringMatching(/Accepted for find.*Accepted for seek/s)]);

  remove(project, "agents/a/toolmint.lock.json");
  expect(await accepting("find")).toContain("There are generated tools, and no");
});
