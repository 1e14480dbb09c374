import fs from "node:fs";
import Ajv from "ajv";
import { check, generate, loadTools } from "toolmint";
import { expect, test } from "vitest";
import { cli, snapshot } from "../project/bins.js";
import { root, run } from "../support/project.js";
import { errorsOf, repository, SETTINGS, tool } from "./support.js";

const CONFIG = "agents/a/toolmint.yaml";
const SHARED = { ...SETTINGS, spec: "crm.json", tools: { find: tool("listPeople"), drop: tool("dropPerson") } };
const extending = (api) => ({ apis: { crm: { extends: "../../apis/crm.yaml", tools: { find: "inherit" }, ...api } } });
const setUp = (shared, api, files) => repository({ "apis/crm.yaml": shared, [CONFIG]: extending(api), ...files });

async function lockOf(project) {
  expect(errorsOf(await generate({ config: project.at(CONFIG) }), project)).toEqual([]);
  return JSON.parse(project.read("agents/a/toolmint.lock.json"));
}

test("moving settings, overlays and hooks into a shared file changes no file", async () => {
  const api = (from) => ({
    ...SETTINGS,
    spec: `${from}crm.json`,
    overlays: [`${from}fix.yaml`],
    tools: {
      find: tool("listPeople", {
        output: [{ name: { convert: `${from}hooks.js#same` } }],
        validate: `${from}hooks.js#nothing`,
        text: `${from}hooks.js#words`,
        cache: { ttl: "1s", when: `${from}hooks.js#always` },
      }),
    },
  });
  const project = repository({
    [CONFIG]: { apis: { crm: api("../../apis/") } },
    "apis/fix.yaml": { overlay: "1.0.0", actions: [{ target: "$.info", update: { title: "People" } }] },
    "apis/hooks.js": 'export const same = (v) => v, nothing = () => {}, words = () => "", always = () => true;',
  });
  await lockOf(project);
  project.write("apis/crm.yaml", api("./"));
  project.write(CONFIG, extending());
  const result = await generate({ config: project.at(CONFIG) });
  expect([errorsOf(result, project), result.changes]).toEqual([[], []]);
  expect(result.inputFiles).toContain(project.at("apis/crm.yaml"));
});

test("a whitelist's key replaces the shared one, three merge by name, and only named tools exist", async () => {
  const shared = {
    ...SHARED,
    timeout: "1s",
    failWhen: { a: 1 },
    headers: { "X-Team": "all", "X-Kept": "1" },
    bind: { sudo: { value: "no" } },
    errors: { 404: "Gone.", "5XX": "Down." },
  };
  const own = {
    failWhen: { b: 2 },
    headers: { "x-team": "a" },
    bind: { q: { value: "x" } },
    errors: { "5xx": "Later." },
  };
  const lock = await lockOf(setUp(shared, own));
  expect(lock.apis.crm).toEqual({
    ...SETTINGS,
    timeout: "1s",
    failWhen: { b: 2 },
    headers: { "x-team": "a", "X-Kept": "1" },
    bind: { sudo: { value: "no" }, q: { value: "x" } },
    errors: { 404: "Gone.", "5xx": "Later." },
  });
  expect(Object.keys(lock.tools)).toEqual(["find"]);
  const emptied = await lockOf(setUp(shared, { bind: null, tools: { find: tool("listPeople", { maxCalls: 1 }) } }));
  expect([emptied.apis.crm.bind, emptied.tools.find.entry.maxCalls]).toEqual([shared.bind, 1]);
});

test("a shared file may extend another, in another folder", async () => {
  const files = { "base/api.yaml": { ...SHARED, spec: "../apis/crm.json", timeout: "1s", retry: 1 } };
  const lock = await lockOf(setUp({ extends: "../base/api.yaml", retry: 3 }, {}, files));
  expect(lock.apis.crm).toEqual({ ...SETTINGS, timeout: "1s", retry: 3 });
});

const HEAD = "spec: crm.json\nbaseUrl: https://127.0.0.1:1\n";
const FIND = "tools:\n  find:\n    operation: listPeople\n    output:\n      - id\n";

test.each([
  [`${HEAD}timeuot: 1s\n${FIND}`, {}, /^apis\/crm.yaml:3 Unknown key "timeuot". Did you mean "timeout"/],
  [`${HEAD}${FIND}      - nmae\n`, {}, /^apis\/crm.yaml:8 The response has no field nmae/],
  [`${HEAD}${FIND}    validate: ./no.ts#f\n`, {}, /^apis\/crm.yaml:8 The hook .* does not exist/],
  [`${HEAD}bind:\n  q: 1\n${FIND}`, { bind: { sudo: { value: "no" } } }, /^apis\/crm.yaml:4 "q" must be a map/],
  [`${HEAD}timeout: 1s\n${FIND}`, { timeout: "soon" }, /^agents\/a\/toolmint.yaml:6 "timeout" must be a duration/],
  [`spec: no.json\n${FIND}`, {}, /^apis\/crm.yaml:1 There is no file/],
  [`${HEAD}tools: [\n`, {}, /^apis\/crm.yaml:\d This is not valid YAML/],
  [`${HEAD}tools: [find]\n`, {}, /^apis\/crm.yaml:3 "tools" must be a map/],
  [`extends: crm.yaml\n`, {}, /^apis\/crm.yaml:1 .* extends itself/],
  ["apis: {}\n", {}, /^agents\/a\/toolmint.yaml:3 .* is not a shared API file/],
  [HEAD + FIND, { extends: "crm.yaml" }, /^agents\/a\/toolmint.yaml:3 There is no file/],
  [HEAD + FIND, { extends: ["a", "b"] }, /^agents\/a\/toolmint.yaml:3 "extends" must be the path of one file/],
  [HEAD + FIND, { tools: { fnid: "inherit" } }, /^agents\/a\/toolmint.yaml:5 .*named "fnid".*Did you mean "find"/],
  [HEAD + FIND, { extends: undefined, ...SETTINGS }, /^agents\/a\/toolmint.yaml:4 .*the API's `extends`/],
])("a fault is told once, in the file that has it: %j %j", async (shared, api, expected) => {
  const project = setUp(shared, api);
  expect(errorsOf(await generate({ config: project.at(CONFIG) }), project)).toEqual([expect.stringMatching(expected)]);
});

test("a shared file may be UTF-16, hold anchors, and keep a header's digits", async () => {
  const text = `\uFEFFx-out: &out [id]\r\n${HEAD}headers: { X-Version: 2.0 }\ntools: { find: { operation: listPeople, output: *out } }`;
  const lock = await lockOf(setUp(Buffer.from(text, "utf16le")));
  expect([lock.apis.crm.headers, lock.tools.find.entry.output]).toEqual([{ "X-Version": "2.0" }, ["id"]]);
});

test("an edit of the shared file makes its agents out of date, even in a kept bundle", async () => {
  const project = setUp(SHARED);
  await lockOf(project);
  const config = project.at(CONFIG);
  expect((await loadTools(config)).map(({ name }) => name)).toEqual(["find"]);
  project.write("apis/crm.yaml", { ...SHARED, tools: { find: tool("listPeople", { maxCalls: 1 }) } });
  expect((await check({ config })).ok).toBe(false);
  await expect(loadTools(config)).rejects.toThrow("has changed");
});

test("commands find the whitelist from a subfolder, but not from outside the repository", async () => {
  const project = setUp(SHARED, {}, { "agents/a/src/deep/x.txt": "", "../toolmint.yaml": "apis: {}" });
  const from = (dir, ...args) => run(process.execPath, [cli, ...args], { cwd: project.at(dir) });
  expect((await from("agents/a/src/deep", "add", "getRaw")).code).toBe(0);
  expect((await from("agents/a/src/deep", "generate")).code).toBe(0);
  expect(Object.keys(snapshot(project, "agents/a/generated"))).toContain("agents/a/generated/get_raw.ts");
  expect((await from("apis", "generate")).stderr).toContain("There is no whitelist");
});

test("the editors' schemas take each kind of file, and refuse its mistakes", () => {
  const accepts = (name, ...values) => {
    const schema = JSON.parse(fs.readFileSync(`${root}/dist/${name}.schema.json`, "utf8"));
    return values.map((value) => new Ajv({ strict: false, validateFormats: false }).validate(schema, value));
  };
  const broken = [{ tools: { find: "inherits" } }, { extends: undefined }].map(extending);
  expect(accepts("whitelist", extending(), ...broken)).toEqual([true, false, false]);
  expect(accepts("api", SHARED, { timeout: "1s" }, { timeuot: "1s" })).toEqual([true, true, false]);
  const requiring = (guard) => ({ rules: { a: { require: [guard] } }, findings: { "secret-output": "error" } });
  expect(accepts("policy", requiring("approval"), requiring("aproval"))).toEqual([true, false]);
  const particulars = [{ from: "charge" }, { maxTotal: { amount: 5 } }, { maxTotal: 5 }, { form: "charge" }];
  expect(accepts("policy", ...particulars.map(requiring))).toEqual([true, true, false, false]);
});
