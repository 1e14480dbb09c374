// What becomes of a lock that is deleted, formatted or merged, and the digest of its entries.
import fs from "node:fs";
import { check, generate } from "toolmint";
import { expect, test } from "vitest";
import { said } from "../project/bins.js";
import { agent, crm, repository, tool } from "./support.js";

const [CONFIG, LOCK] = ["agents/a/toolmint.yaml", "agents/a/toolmint.lock.json"];
const find = tool("listPeople", { input: "all" });

async function generated(tools) {
  const project = repository({ [CONFIG]: agent(tools) });
  const options = { config: project.at(CONFIG) };
  expect((await generate(options)).ok).toBe(true);
  return { project, options };
}

function widenSpec(project) {
  const spec = crm();
  spec.paths["/people"].get.parameters.push({ name: "everyone", in: "query" });
  project.write("apis/crm.json", spec);
}

test("tools without their lock need --accept", async () => {
  const { project, options } = await generated({ find });
  fs.rmSync(project.at(LOCK));
  widenSpec(project);
  expect(said(await generate(options))).toMatch(/no .*toolmint.lock.json .*--accept/);
  expect([project.exists(LOCK), project.read("agents/a/generated/find.ts").includes("everyone")]).toEqual([
    false,
    false,
  ]);
  expect((await generate({ ...options, accept: true })).ok).toBe(true);
  expect((await check(options)).ok).toBe(true);
});

test("a lock that was formatted, or saved as UTF-16, is current and is left alone", async () => {
  const { project, options } = await generated({ find });
  const formatted = JSON.stringify(JSON.parse(project.read(LOCK)), null, "\t");
  for (const content of [formatted, Buffer.from(`\uFEFF${formatted}`, "utf16le")]) {
    project.write(LOCK, content);
    expect([(await check(options)).ok, (await generate(options)).changes]).toEqual([true, []]);
  }
});

test.each(["merge", "diff3"])("generate mends a %s conflict, and still refuses a spec's widening", async (style) => {
  const { project, options } = await generated({ find });
  project.commit();
  const added = { get_a: tool("getPerson"), get_b: tool("getRaw") };
  for (const name of Object.keys(added)) {
    project.git("checkout", "-qb", name, "main");
    project.write(CONFIG, agent({ find, [name]: added[name] }));
    await generate(options);
    project.commit();
  }
  expect(() => project.git("-c", `merge.conflictStyle=${style}`, "merge", "get_a")).toThrow();
  for (const file of [LOCK, "agents/a/generated/index.ts"]) expect(project.read(file)).toContain("<<<<<<<");
  project.write(CONFIG, agent({ find, ...added }));
  expect((await check(options)).ok).toBe(false);

  widenSpec(project);
  expect(await generate(options)).toMatchObject({ ok: false, widenings: [{ tool: "find" }] });
  project.write("apis/crm.json", crm());
  expect((await generate(options)).ok).toBe(true);
  expect((await check(options)).ok).toBe(true);
  expect(Object.keys(JSON.parse(project.read(LOCK)).tools)).toEqual(["find", "get_a", "get_b"]);
});

test("a tool's digest follows its own entry and the schemas that it reaches, and nothing else", async () => {
  const tools = { find, teams: tool("listTeams", { output: "all" }) };
  const { project, options } = await generated(tools);
  const digests = () =>
    Object.keys(tools).map((name) => /lockDigest: "(\w{12})"/.exec(project.read(`agents/a/generated/${name}.ts`))[1]);
  const [first, second] = digests();

  project.write(
    CONFIG,
    agent({ folders: tool("listFolders", { output: "all" }), ...tools, find: { ...find, maxCalls: 1 } }),
  );
  await generate(options);
  const [capped, same] = digests();
  expect([capped === first, same]).toEqual([false, second]);

  const spec = crm();
  spec.components.schemas.Team.properties.motto = { type: "string" };
  project.write("apis/crm.json", spec);
  await generate({ ...options, accept: true });
  expect(digests().map((digest, index) => digest === [capped, second][index])).toEqual([true, false]);
});

test("under zod 3, generate warns and check fails", async () => {
  const project = repository({
    [CONFIG]: agent({ find }),
    "agents/node_modules/zod/package.json": { version: "3.25.0" },
  });
  const options = { config: project.at(CONFIG) };
  const results = [await generate(options), await check(options)];
  expect(results.map((result) => [result.ok, said(result).includes("zod 3.25.0 is installed")])).toEqual([
    [true, true],
    [false, true],
  ]);
});
