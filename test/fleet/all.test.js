import fs from "node:fs";
import { checkAll, diff, diffAll, generateAll, reviewAll } from "toolmint";
import { expect, test } from "vitest";
import { said, snapshot } from "../project/bins.js";
import { root } from "../support/project.js";
import { agent, crm, errorsOf, repository, SETTINGS, tool } from "./support.js";

const [A, B] = ["agents/a/toolmint.yaml", "agents/b/toolmint.yaml"];
const names = (project, { agents }) => agents.map(({ whitelist }) => whitelist.slice(project.dir.length + 1));
const rulesOf = ({ agents }) => agents.map(({ changes }) => changes.map(({ rule }) => rule));

async function committed(files) {
  const project = repository({
    [A]: agent({ find: tool("listPeople") }),
    [B]: agent({ get: tool("getPerson") }),
    ...files,
  });
  expect(errorsOf(await generateAll(project), project)).toEqual([]);
  project.commit();
  return project;
}

test("--all finds whitelists by any name, tracked or not, and nothing that is installed or ignored", async () => {
  const one = agent({ t: tool("getRaw") });
  const project = repository({
    "agents/a/toolmint.yml": one,
    "agents/b/support.yaml": one,
    "agents/c/node_modules/x/toolmint.yaml": one,
    "scratch/x/toolmint.yaml": one,
    "apis/crm.yaml": { spec: "crm.json", tools: null },
    "deploy.yaml": "apis: [v1]\n",
    ".gitignore": "/node_modules\nscratch\n",
  });
  const found = ["agents/a/toolmint.yml", "agents/b/support.yaml"];
  expect(names(project, await checkAll(project))).toEqual(found);
  fs.rmSync(project.at(".git"), { recursive: true });
  expect(names(project, await checkAll(project))).toEqual([...found, "scratch/x/toolmint.yaml"]);
  expect(said(await checkAll({ root: project.at("apis") }))).toContain("There is no whitelist");
});

test("with an error in one whitelist, or two that share an outDir, generate writes nothing for any", async () => {
  const project = repository({
    [A]: agent({ t: tool("getRaw") }, { outDir: "../out" }),
    [B]: agent({ t: tool("nope") }),
  });
  const before = snapshot(project, "agents");
  expect(await project.toolmint("generate", "--all")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`1 error, in 1 of 2 agents: ${B}. Nothing was written.`),
  });
  expect(snapshot(project, "agents")).toEqual(before);
  project.write(B, agent({ t: tool("getRaw") }, { outDir: "../out" }));
  expect(said(await generateAll(project))).toContain("would both write");
  expect(project.exists("agents/out")).toBe(false);
});

test("whitelists that share a spec each see only their own overlays, applied once", async () => {
  const actions = [{ target: "$.paths['/people'].get.parameters", update: { name: "extra", in: "query" } }];
  const tools = { t: tool("listPeople", { input: "all" }) };
  const mended = { apis: { crm: { ...SETTINGS, overlays: ["../../apis/fix.yaml"], tools } } };
  const files = {
    "apis/fix.yaml": { overlay: "1.0.0", actions },
    [A]: mended,
    [B]: agent(tools),
    "agents/c/toolmint.yaml": mended,
  };
  const project = await committed(files);
  const lock = (name) => project.read(`agents/${name}/toolmint.lock.json`);
  expect([lock("a").includes('"extra"'), lock("b").includes('"extra"'), lock("c")]).toEqual([true, false, lock("a")]);
  for (const name of "abc") expect((await checkAll({ configs: [project.at(`agents/${name}`)] })).ok).toBe(true);
});

test("a widening in the first of two whitelists fails the diff, in every format", async () => {
  const project = await committed();
  project.write(A, agent({ find: tool("listPeople", { output: ["name"] }) }));
  const run = (format) =>
    project.toolmint("diff", "-c", A, "-c", B, "--base", "HEAD", "--fail-on", "wider", "--format", format);
  const [text, markdown, json] = await Promise.all(["text", "markdown", "json"].map(run));
  expect([text.code, markdown.code, json.code]).toEqual([1, 1, 1]);
  for (const { stdout } of [text, markdown]) expect(stdout).toMatch(/agents\/a\/toolmint.yaml[\s\S]*Shows `name`/);
  expect(markdown.stdout.match(/<!-- toolmint/g)).toHaveLength(1);
  expect(rulesOf(JSON.parse(json.stdout))).toEqual([["output-added"], []]);
  expect(await project.toolmint("check", "-c", A, "-c", B)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("agents/a/toolmint.lock.json is out of date"),
  });
  expect(said(await diffAll({ ...project, base: project.at("agents/a/toolmint.lock.json") }))).toContain(
    "of one whitelist",
  );
});

test("one review covers every agent, and names the one that it could not read", async () => {
  const project = await committed();
  project.write("toolmint.policy.yaml", { rules: { "no-people": { deny: { operations: ["/people/**"] } } } });
  project.write("agents/c/toolmint.yaml", "apis: 1");
  for (const format of ["text", "markdown", "sarif", "github", "json", "html"]) {
    const { code, stdout } = await project.toolmint("review", "--all", "--format", format);
    expect(code).toBe(1);
    for (const part of [A, B, "agents/c/toolmint.yaml", "no-people"]) expect(stdout, format).toContain(part);
  }
});

test("a command that takes one whitelist refuses two, and --all refuses --config", async () => {
  const project = repository({});
  const twice = ["-c", A, "-c", B];
  const runs = [
    ["list", ...twice],
    ["call", "t", ...twice],
    ["check", "--all", "-c", A],
  ];
  expect(await Promise.all(runs.map(async (args) => (await project.toolmint(...args)).code))).toEqual([2, 2, 2]);
});

test("a moved whitelist is compared with its old lock and policy, and a deleted one is reported", async () => {
  const policy = { rules: { r: { for: ["agents/a"], deny: { effects: ["write"] } } } };
  const project = await committed({ "toolmint.policy.yaml": policy });
  project.git("mv", "agents/a", "agents/z");
  fs.rmSync(project.at(B));
  project.write("agents/n/toolmint.yaml", agent({ drop: tool("dropPerson") }));
  const result = await diffAll({ ...project, base: "HEAD" });
  expect(names(project, result)).toEqual(["agents/n/toolmint.yaml", "agents/z/toolmint.yaml", B]);
  expect(rulesOf(result)).toEqual([["tool-added"], ["policy-loosened", "whitelist-moved"], ["tool-removed"]]);
  expect([result.ok, result.agents[2].removed]).toEqual([true, true]);
  expect((await diff({ config: project.at("agents/z"), base: "HEAD" })).changes).toEqual(result.agents[1].changes);
  const reviewed = await reviewAll({ ...project, base: "HEAD", html: true });
  expect([rulesOf(reviewed), reviewed.html]).toEqual([rulesOf(result), expect.stringContaining(B)]);
  expect(said(await checkAll(project))).toMatch(/agents\/b\/toolmint.lock.json belongs to no whitelist/);

  fs.rmSync(project.at("agents"), { recursive: true });
  expect(rulesOf(await diffAll({ ...project, base: "HEAD" }))).toEqual([["tool-removed"], ["tool-removed"]]);
  expect((await diffAll({ ...project, base: "no-such-ref" })).ok).toBe(false);
});

test("a change in a shared spec is refused for every agent that it widens", async () => {
  const open = agent({ find: tool("listPeople", { input: "all" }) });
  const project = await committed({ [A]: open, "agents/c/toolmint.yaml": open });
  const spec = crm();
  spec.paths["/people"].get.parameters.push({ name: "everyone", in: "query" });
  project.write("apis/crm.json", spec);
  expect((await generateAll(project)).agents.map(({ ok }) => ok)).toEqual([false, true, false]);
  expect((await generateAll({ ...project, accept: true })).ok).toBe(true);
});

test("the example is current, keeps its policy, and raises no finding", async () => {
  const example = { root: `${root}/examples/fleet` };
  const checked = await checkAll(example);
  expect([said(checked), checked.agents.length]).toEqual(["", 2]);
  expect((await reviewAll(example)).agents.flatMap(({ findings }) => findings)).toEqual([]);
});

test("a $ref that one whitelist may follow stays closed to another", async () => {
  const spec = crm();
  spec.components.schemas.Person.properties.home = { $ref: "../agents/a/home.json" };
  const one = agent({ t: tool("getPerson", { output: ["home.city"] }) });
  const home = { type: "object", properties: { city: { type: "string" } } };
  const project = repository({ "apis/crm.json": spec, "agents/a/home.json": home, [A]: one, [B]: one });
  const result = await generateAll(project);
  expect([result.agents.map(({ ok }) => ok), said(result)]).toEqual([
    [true, false],
    expect.stringContaining("leads out of"),
  ]);
});

test("a file that is named like the base cannot stand in for it", async () => {
  const project = repository({ [A]: agent({ find: tool("listPeople") }) });
  await generateAll(project);
  project.commit();
  project.write(A, agent({ find: tool("listPeople", { output: "all" }) }));
  await generateAll(project);
  project.write("main", project.read("agents/a/toolmint.lock.json"));
  expect(await project.toolmint("diff", "--all", "--base", "main", "--fail-on", "wider")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("both a file and a git ref"),
  });
  expect((await project.toolmint("diff", "--all", "--base", "./main", "--fail-on", "wider")).code).toBe(0);
});

test("an outDir that held another agent's tools is wider, and any other new outDir is no change", async () => {
  const project = await committed();
  const writingTo = (outDir) => agent({ get: tool("getPerson") }, { outDir });
  project.write(B, writingTo("tools"));
  expect(rulesOf(await diffAll({ ...project, base: "HEAD" }))).toEqual([[], []]);
  fs.rmSync(project.at("agents/a"), { recursive: true });
  project.write(B, writingTo("../a/generated"));
  expect(rulesOf(await diffAll({ ...project, base: "HEAD" }))).toEqual([["out-dir-taken"], ["tool-removed"]]);
});
