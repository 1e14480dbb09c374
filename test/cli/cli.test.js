import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { binsProject, cli, HEAD, spec, toolmintWith, typedProject } from "../project/bins.js";
import { depotSpec, inQuery } from "../support/depot.js";

const MISSPELT = `${HEAD}    tools:\n      t:\n        operation: listBins\n        output: all\n        aproval: true\n`;

test.each([
  [["--help"], 0],
  [["--version"], 0],
  [[], 2],
  [["generat"], 2],
  [["generate", "--nope"], 2],
  [["generate", "extra"], 2],
  [["generate", "--format", "xml"], 2],
  [["call"], 2],
  [["list", "--show"], 2],
  [["generate", "--config", "none.yaml"], 1],
  [["init", "none.json", "--config", "new.yaml"], 1],
])("toolmint %j exits %i, with no stack trace", async (args, expected) => {
  const { code, output } = await binsProject().toolmint(...args);
  expect(code).toBe(expected);
  expect(output).not.toMatch(/^$|\n {4}at |fault in toolmint/);
});

test("an error shows its place, its line and a hint, on stderr", async () => {
  const { code, stdout, stderr } = await toolmintWith(typedProject(MISSPELT), { NO_COLOR: "1" }, "generate");
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr.split("\n")).toEqual([
    'toolmint.yaml:9:9: error: Unknown key "aproval". (tool t)',
    "  9 |         aproval: true",
    "    |         ^",
    '  hint: Did you mean "approval"?',
    "",
    "1 error. Nothing was written.",
    "",
  ]);
});

test("errors come in the order of their lines", async () => {
  const text = `${HEAD}    tools:\n      t:\n        operation: listBins\n        output: [idd]\n        input: [qq]\n    retyr: 1\n`;
  expect((await typedProject(text).toolmint("generate")).stderr.match(/(?<=^toolmint.yaml:)\d+/gm)).toEqual([
    "8",
    "9",
    "10",
  ]);
});

test("call says how to give a missing context key", async () => {
  const project = binsProject({ api: { bind: { q: { context: "zone" } } } });
  await project.toolmint("generate");
  expect(await project.toolmint("call", "t")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--context zone="),
  });
});

test.each([
  [{ FORCE_COLOR: "", NO_COLOR: "" }, false],
  [{ FORCE_COLOR: "1", NO_COLOR: "" }, true],
  [{ FORCE_COLOR: "1", NO_COLOR: "1" }, false],
])("in a pipe with %j, colour is %s", async (env, isColoured) => {
  expect((await toolmintWith(typedProject(MISSPELT), env, "generate")).stderr.includes("\x1b[")).toBe(isColoured);
});

test("a whitelist's text cannot drive the terminal, or forge a line", async () => {
  const { stderr } = await typedProject(`${MISSPELT}        "a\\e[2J\\nerror: forged\u202e": 1\n`).toolmint("generate");
  expect(stderr).toContain("a\\u{1b}[2J");
  expect(stderr).not.toMatch(/^error: forged|\u202e/m);
});

test.each(["generate", "check", "list", "call"])("%s --format json reports a failure as JSON", async (command) => {
  const args = [command, ...(command === "call" ? ["t"] : []), "--format", "json"];
  const { code, stdout, stderr } = await typedProject("apis: 1").toolmint(...args);
  expect([code, stderr]).toEqual([1, ""]);
  expect(JSON.parse(stdout)).toMatchObject({ ok: false, diagnostics: [{ severity: "error", place: { line: 1 } }] });
});

test("many warnings are summarised, unless --verbose", async () => {
  const parameters = Array.from({ length: 8 }, (_, index) => inQuery(`p${index}`, { type: "array" }));
  const project = binsProject({ spec: { openapi: "3.0.3", paths: { "/bins": { get: { parameters } } } }, tool: {} });
  const { code, stderr } = await project.toolmint("generate");
  expect([code, stderr.match(/warning:/g).length]).toEqual([0, 5]);
  expect(stderr).toContain("3 warnings not shown");
  expect((await project.toolmint("generate", "--verbose")).stderr.match(/warning:/g)).toHaveLength(8);
});

test("a reader that hangs up is no error", async () => {
  const child = spawn(process.execPath, [cli, "list"], { cwd: binsProject().dir });
  child.stdout.destroy();
  const [stderr, [code]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
  expect([code, stderr.join("").includes("EPIPE")]).toEqual([0, false]);
});

test("generate --watch follows the whitelist and the spec, outlives errors, and accepts only once", async () => {
  const project = binsProject();
  const good = project.read("toolmint.yaml");
  const child = spawn(process.execPath, [cli, "generate", "--watch", "--accept"], { cwd: project.dir });
  onTestFinished(() => child.kill());
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const sees = (text) => vi.waitFor(() => expect(output).toContain(text), 30_000);

  await sees("3 files added");
  project.write("toolmint.yaml", "apis: [");
  await sees("not valid YAML");
  project.write("toolmint.yaml", good.replace("      t:", "      renamed:"));
  await sees("1 file removed");
  const wider = depotSpec(spec);
  wider.paths["/bins"].get.parameters.push(inQuery("everyone"));
  project.write("depot.json", wider);
  await sees("wider than its lock");
});
