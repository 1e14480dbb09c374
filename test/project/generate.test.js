import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { generate } from "toolmint";
import { describe, expect, test } from "vitest";
import { depotFiles, depotSpec, inQuery } from "../support/depot.js";
import { run } from "../support/project.js";
import { binsProject, cli, said, snapshot, spec } from "./bins.js";

async function generated(setup) {
  const project = binsProject(setup);
  expect(said(await generate({ config: project.config }))).toBe("");
  return project;
}

const rewrite = (project, setup) => project.write("toolmint.yaml", depotFiles({ spec, ...setup })["toolmint.yaml"]);

/** What `generate` says as it refuses. It must have touched nothing. */
async function refused(project, config = project.config) {
  const before = snapshot(project);
  const result = await generate({ config });
  expect([result.ok, result.changes]).toEqual([false, []]);
  expect(snapshot(project)).toEqual(before);
  return said(result);
}

test("it reports what it wrote, and touches nothing the second time", async () => {
  const project = binsProject();
  const files = ["toolmint.lock.json", "generated/t.ts", "generated/index.ts"].map(project.at);
  const first = await generate({ config: project.config });
  expect(first).toMatchObject({ ok: true, tools: ["t"], changes: files.map((file) => ({ file, action: "add" })) });
  const inodes = () => files.map((file) => fs.statSync(file).ino);
  const before = inodes();
  expect((await generate({ config: project.config })).changes).toEqual([]);
  expect(inodes()).toEqual(before);
});

test("a missing whitelist is a diagnostic", async () => {
  expect(said(await generate({ config: binsProject().at("none.yaml") }))).toContain("There is no whitelist");
});

describe("nothing is lost", () => {
  test("a dropped tool's file goes, and the user's files and copies stay", async () => {
    const project = await generated({ tools: { t: {}, old: {} } });
    project.write("generated/mine.ts", "export {};\n");
    project.write("generated/old_copy.ts", project.read("generated/old.ts"));
    project.write("generated/old.js", project.read("generated/old.ts"));
    rewrite(project, {});
    expect((await generate({ config: project.config })).ok).toBe(true);
    expect(fs.readdirSync(project.at("generated"))).toEqual(["index.ts", "mine.ts", "old.js", "old_copy.ts", "t.ts"]);
  });

  test("a dropped workflow's file goes", async () => {
    const workflows = { old: { description: "Does it all.", uses: ["t"], run: "./w.js#run" } };
    const project = binsProject({ top: { workflows }, files: { "w.js": "export const run = () => 1;" } });
    await generate({ config: project.config });
    expect(project.exists("generated/old.ts")).toBe(true);
    rewrite(project, {});
    await generate({ config: project.config });
    expect(fs.readdirSync(project.at("generated"))).toEqual(["index.ts", "t.ts"]);
  });

  test.each([
    ["that a formatter has rewritten", (text) => text.replaceAll('"', "'").replace(/^ {2}/gm, "\t")],
    ["whose output has a fixed name", (text) => text.replace("  id?:", '  name: "bin";\n  id?:')],
  ])("a tool's file %s goes with its tool", async (_, edit) => {
    const project = binsProject({ tools: { old: {} } });
    await generate({ config: project.config });
    project.write("generated/old.ts", edit(project.read("generated/old.ts")));
    rewrite(project, {});
    await generate({ config: project.config });
    expect(fs.readdirSync(project.at("generated"))).toEqual(["index.ts", "t.ts"]);
  });

  test.each([
    ["a file of the user's", { top: { outDir: "." }, files: { "index.ts": "export {};\n" } }, "did not write it"],
    ["a folder", { files: { "generated/t.ts/notes": "x" } }, "did not write it"],
    ["a file where the folder should be", { files: { generated: "x" } }, "is a file"],
    ["a file above the folder", { top: { outDir: "src/tools" }, files: { src: "x" } }, "Cannot mkdir"],
    ["a lock that is something else", { files: { "toolmint.lock.json": { mine: 1 } } }, "not a toolmint lock"],
    ["a newer lock", { files: { "toolmint.lock.json": { format: 99 } } }, "Upgrade toolmint"],
  ])("%s stops it", async (_, setup, message) => {
    expect(await refused(binsProject(setup))).toContain(message);
  });

  test("newer generated code stops it", async () => {
    const project = await generated();
    project.write("generated/t.ts", project.read("generated/t.ts").replace(/format: \d+/, "format: 99"));
    expect(await refused(project)).toContain("Upgrade toolmint");
  });

  test("it does not write through a link in outDir", async () => {
    const project = binsProject({ files: { "generated/.keep": "" } });
    fs.symlinkSync(project.at("elsewhere.ts"), project.at("generated/t.ts"));
    expect(await refused(project)).toContain("did not write it");
  });

  test("an outDir that is a link works, hooks included", async () => {
    const files = { "deep/er/.keep": "", "hooks.ts": "export const ok = () => 'no';" };
    const project = binsProject({ tool: { validate: "./hooks.ts#ok" }, files });
    fs.symlinkSync(project.at("deep/er"), project.at("generated"));
    expect((await generate({ config: project.config })).ok).toBe(true);
    expect((await project.toolmint("call", "t")).stdout).toBe("Error: no\n");
  });

  test("an outDir belongs to one whitelist, until that one is gone", async () => {
    const project = await generated();
    project.write(
      "team/toolmint.yaml",
      depotFiles({ spec, top: { outDir: "../generated" }, api: { spec: "../depot.json" } })["toolmint.yaml"],
    );
    expect(await refused(project, project.at("team/toolmint.yaml"))).toContain("belongs to one whitelist");
    fs.renameSync(project.config, project.at("support.yaml"));
    expect((await generate({ config: project.at("support.yaml"), accept: true })).ok).toBe(true);
    expect(project.exists("support.lock.json")).toBe(true);
  });

  test("a write that fails leaves every earlier file", async () => {
    const project = await generated();
    rewrite(project, { tools: { t: { description: "Changed." }, u: {} } });
    const before = snapshot(project);
    const { code, stderr } = await run("sh", ["-c", 'ulimit -f 1; exec "$0" "$1" generate', process.execPath, cli], {
      cwd: project.dir,
    });
    expect([code, stderr]).toEqual([1, expect.stringContaining("file too large")]);
    expect(snapshot(project)).toEqual(before);
  });

  test("Ctrl-C waits for the last file", async () => {
    const project = await generated();
    rewrite(project, { tools: { u: {} } });
    const interrupt = `const fs = require("node:fs"), { renameSync } = fs;
      fs.renameSync = (...names) => { renameSync(...names); process.kill(process.pid, "SIGINT"); };`;
    project.write("interrupt.cjs", interrupt);
    const { code } = await run(process.execPath, ["-r", "./interrupt.cjs", cli, "generate"], { cwd: project.dir });
    expect(code).toBe("SIGINT");
    expect(await generate({ config: project.config })).toMatchObject({ ok: true, changes: [] });
  });

  test("what a killed run had staged is cleared", async () => {
    const staged = `generated/.t.ts.${spawnSync(process.execPath, ["-v"]).pid}.toolmint-tmp`;
    expect((await generated({ files: { [staged]: "half" } })).exists(staged)).toBe(false);
  });
});

describe("hooks", () => {
  test.each([
    ["./hook.ts#isFine", 'does not exist. Did you mean "hooks.ts"?'],
    ["./hooks.ts#isFin", 'not exported by its file. Did you mean "isFine"?'],
    ["./hooks.ts#Shape", "not exported"],
    ["./broken.ts#isFine", "broken.ts:1:"],
  ])("%s is refused at its line", async (validate, message) => {
    const files = {
      "hooks.ts": "export const isFine = () => undefined; export type Shape = 1;",
      "broken.ts": "export (",
    };
    const project = binsProject({ tool: { validate }, files });
    const line =
      project
        .read("toolmint.yaml")
        .split("\n")
        .findIndex((text) => text.includes(validate)) + 1;
    expect(await refused(project)).toMatch(new RegExp(`^${line}:9 `));
    expect(await refused(project)).toContain(message);
  });

  test("one that is passed on from another file is taken", async () => {
    const files = { "hooks.ts": 'export * from "./more.js";', "more.ts": "export const isFine = () => undefined;" };
    await generated({ tool: { validate: "./hooks.ts#isFine" }, files });
  });
});

describe("a spec that gains an input", () => {
  const wider = structuredClone(spec);
  wider.paths["/bins"].get.parameters.push(inQuery("everyone"));

  test("is refused under input: all, until it is accepted", async () => {
    const project = await generated();
    project.write("depot.json", depotSpec(wider));
    expect(await refused(project)).toMatch(/everyone.*--accept/);
    expect((await project.toolmint("generate", "--accept")).stdout).toMatch(/Accepted for t: .*everyone/);
    expect(await generate({ config: project.config })).toMatchObject({ ok: true, changes: [] });
  });

  test("changes nothing for a tool that lists its inputs, and needs no flag once listed", async () => {
    const project = await generated({ tool: { input: ["q"] } });
    project.write("depot.json", depotSpec(wider));
    expect(await generate({ config: project.config })).toMatchObject({ ok: true, changes: [] });
    rewrite(project, { tool: { input: ["q", "everyone"] } });
    expect(await generate({ config: project.config })).toMatchObject({ ok: true, widenings: [] });
  });
});
