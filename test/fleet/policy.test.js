import fs from "node:fs";
import { check, checkAll, diff, generate, generateAll, review, who } from "toolmint";
import { describe, expect, test } from "vitest";
import { depotSpec, object, string } from "../support/depot.js";
import { agent, errorsOf, repository, SETTINGS, tool } from "./support.js";

const CONFIG = "agents/a/toolmint.yaml";
const POLICY = "toolmint.policy.yaml";
const under = (policy, tools, files) => repository({ [POLICY]: policy, [CONFIG]: agent(tools), ...files });
const generated = (project, options) => generate({ config: project.at(CONFIG), ...options });

/** The tools that breach this rule. */
async function breaching(rule, tools, more) {
  const project = under({ rules: { r: rule }, ...more }, tools);
  const errors = (await generated(project)).diagnostics.filter(({ severity }) => severity === "error");
  expect(errors.filter(({ message }) => !message.includes("against the rule `r`"))).toEqual([]);
  return [...new Set(errors.map((error) => error.tool))].sort();
}

/** Tools whose names start with `bad` must breach the rule, and no others. */
async function judge(rule, tools, more) {
  const bad = Object.keys(tools).filter((name) => name.startsWith("bad"));
  expect(await breaching(rule, tools, more)).toEqual(bad.sort());
}

describe("outputs", () => {
  test("are seen through all, .*, renaming and recursion, and what the spec leaves open fails", () =>
    judge(
      { deny: { outputs: ["**.SSN"] } },
      {
        named: tool("getPerson", { output: ["id", "home.*"] }),
        lookalike: tool("getPerson", { output: { name: { as: "ssn" } } }),
        recursive: tool("listFolders", { output: "all" }),
        named_key: tool("getTags", { output: ["tags.colour"] }),
        merged: tool("putPerson", { input: ["name"], merge: true }),
        filtered_by_host: tool("listPeople", { output: ["id"], where: { ssn: { context: "ssn" } } }),
        bad_named: tool("getPerson", { output: ["ssn"] }),
        bad_renamed: tool("getPerson", { output: { ssn: { as: "number" } } }),
        bad_all: tool("listPeople", { output: "all" }),
        bad_subtree: tool("listTeams", { output: ["data.parent.*"] }),
        bad_renamed_subtree: tool("listTeams", { output: { "data.office.*": { as: "place" } } }),
        bad_internal: tool("getPerson", { output: ["ssn"], internal: true }),
        bad_map: tool("getTags", { output: ["tags.*"] }),
        bad_undescribed: tool("getRaw", { output: "all" }),
        bad_on_trust: tool("getRaw", { output: ["a.ssn"] }),
        bad_csv: tool("export", { output: "all" }),
        bad_header: tool("getRaw", { outputHeaders: ["Ssn"] }),
      },
    ));

  test.each(["data.office", "office.head.name", "data.*.head", "off*.{head,tail}"])(
    "%s names a path with or without its envelope, and covers all inside it",
    (glob) =>
      judge(
        { deny: { outputs: [glob] } },
        {
          other: tool("listTeams", { unwrap: "data", output: ["name", "parent.name"] }),
          elsewhere: tool("getTags", { output: ["tags.*"] }),
          bad: tool("listTeams", { unwrap: "data", output: ["office.head.name"] }),
          bad_all: tool("listTeams", { unwrap: "data", output: "all" }),
        },
      ),
  );

  test("a longer unwrap takes no field out of a glob's reach", async () => {
    const returns = object({ data: object({ person: object({ ssn: string }) }) });
    const spec = depotSpec({ paths: { "/me": { get: { returns } } } });
    const tools = { me: tool("GET /me", { unwrap: "data.person", output: ["ssn"] }) };
    const project = under({ rules: { r: { deny: { outputs: ["person.ssn"] } } } }, tools, { "apis/crm.json": spec });
    expect(errorsOf(await generated(project), project)).toEqual([expect.stringContaining("shows `data.person.ssn`")]);
  });

  test("a path through a recursive schema is followed as far as it goes", () =>
    judge(
      { deny: { outputs: ["folders.folders.folders.name"] } },
      { top: tool("listFolders", { output: ["folders.name"] }), bad: tool("listFolders", { output: "all" }) },
    ));
});

test("an input counts when the model has any say in it, under the API's name", async () => {
  await judge(
    { deny: { inputs: ["sudo", "header.x-act-*"] } },
    {
      other: tool("listPeople", { input: { q: { as: "sudo" } } }),
      bound: tool("listPeople", { input: { sudo: { value: "no" }, "X-Act-As": { context: "user" } } }),
      filter: tool("listPeople", { output: ["name"], where: { name: { as: "sudo" } } }),
      deep_map: tool("setTags", { input: "all" }),
      bad_all: tool("listPeople", { input: "all" }),
      bad_renamed: tool("listPeople", { input: { sudo: { as: "who" } } }),
      bad_template: tool("listPeople", {
        input: { sudo: { template: "u-{{who}}", args: { who: { enum: ["a", "b"] } } } },
      }),
      bad_copy: tool("listPeople", { input: { q: { required: true }, sudo: { sameAs: "q" } } }),
      bad_header: tool("listPeople", { input: ["X-Act-As"] }),
      bad_nested: tool("addPerson", { input: ["rights"] }),
      bad_lifted: tool("addPerson", { input: { "rights.sudo": { as: "level" } } }),
      bad_spread: tool("getTags", { input: ["filter"] }),
    },
  );
  await judge({ deny: { inputs: ["**.sudo"] } }, { bad_map: tool("setTags", { input: "all" }) });
});

test("effects go by the method, unless reads lists the operation", async () => {
  const tools = {
    read: tool("listPeople"),
    search: tool("search", { effect: "read" }),
    bad_claim: tool("addPerson", { effect: "read" }),
    bad_delete: tool("dropPerson", { effect: "read" }),
    bad_get: tool("getRaw", { effect: "write" }),
  };
  await judge({ deny: { effects: ["write"] } }, tools, { reads: ["POST /search"] });
  expect(await breaching({ deny: { effects: ["write", "destructive"] } }, tools)).toContain("search");
  expect(await breaching({ deny: { effects: ["destructive"] } }, tools)).toEqual(["bad_delete"]);
});

test.each([
  ["* /api/**/secrets/**", ["secrets"]],
  ["get /people/{anyName}", ["get", "put"]],
  ["getPerson", ["get", "put"]],
  ["/people/*", ["drop", "get", "put"]],
  ["{PUT,DELETE} /**", ["drop", "put"]],
  ["list*", ["list", "secrets"]],
  ["GET /people/", ["list"]],
])("the operation glob %s, with merge's read", async (glob, expected) => {
  const tools = {
    list: tool("listPeople"),
    get: tool("getPerson"),
    put: tool("putPerson", { input: ["name"], merge: true }),
    drop: tool("dropPerson"),
    secrets: tool("listSecrets"),
  };
  expect(await breaching({ deny: { operations: [glob] } }, tools)).toEqual(expected);
});

test("guards are required of the tools that a rule covers", async () => {
  const maxTotal = { amount: 50 };
  const conditional = tool("refund", { approval: { unless: { amount: { maximum: 5 } } }, maxTotal });
  await judge(
    { operations: ["POST /refunds"], require: ["approval", "maxTotal"] },
    {
      other: tool("addPerson"),
      always: tool("refund", { approval: true, maxTotal }),
      conditional,
      bad_unapproved: tool("refund", { approval: false, maxTotal }),
      bad_uncapped: tool("refund", { approval: true }),
    },
  );
  await judge(
    { effects: ["write"], require: ["approval.always"] },
    { read: tool("getRaw"), by_default: tool("dropPerson"), bad: conditional },
  );
});

test.each([
  [["agents/a"], true],
  [["./agents/"], true],
  [["**/a"], true],
  [["."], true],
  [["!agents/b"], true],
  [["apis"], false],
  [["agents/*", "!agents/a"], false],
])("for: %j", async (folders, covers) => {
  const found = await breaching({ for: folders, deny: { effects: ["read"] } }, { t: tool("getRaw") });
  expect(found).toEqual(covers ? ["t"] : []);
});

const NO_WRITES = "rules:\n  no-writes:\n    deny:\n      effects: [write]\n";

test("generate, check and review fail on a breach, with the rule and both places, whatever the whitelist says", async () => {
  const waiving = agent(
    { t: tool("search", { effect: "read", waive: { "policy-breach": "Needed." } }) },
    { review: { rules: { "policy-breach": "off" } } },
  );
  const project = under(NO_WRITES, {}, { [CONFIG]: waiving, [`agents/${POLICY}`]: "reads: [POST /search]" });
  const config = project.at(CONFIG);
  const breach = /^agents\/a\/toolmint.yaml:10 .*the rule `no-writes` at `toolmint.policy.yaml:4:17`/;
  expect(errorsOf(await generated(project, { accept: true }), project)).toEqual([expect.stringMatching(breach)]);
  expect(project.exists("agents/a/generated")).toBe(false);
  expect(errorsOf(await check({ config }), project)).toEqual([expect.stringMatching(breach)]);
  const { ok, findings } = await review({ config });
  expect([ok, findings[0]]).toMatchObject([false, { rule: "policy-breach", severity: "error", subject: "no-writes" }]);
});

test("a nearer policy adds, one beyond the repository does not, and a link escapes neither", async () => {
  const files = {
    [`../${POLICY}`]: "rules: { outer: { deny: { effects: [read] } } }",
    [`agents/${POLICY}`]: NO_WRITES,
  };
  const project = under("", { read: tool("getRaw"), write: tool("addPerson") }, files);
  const expected = [expect.stringContaining("at `agents/toolmint.policy.yaml:4:17`")];
  expect(errorsOf(await generated(project), project)).toEqual(expected);
  fs.mkdirSync(project.at("links"));
  fs.symlinkSync(project.at("agents/a"), project.at("links/a"));
  expect(errorsOf(await generate({ config: project.at("links/a") }), project)).toEqual(expected);
});

test.each([
  ["rule: {}", /:1 Unknown key "rule". Did you mean "rules"/],
  ["rules:\n  a:\n    deny: { output: [x] }", /:3 Unknown key "output". Did you mean "outputs"/],
  ["rules:\n  a:\n    requires: [approval]", /:3 Unknown key "requires". Did you mean "require"/],
  ["rules:\n  a:\n    require: [aproval]", /:3 .*Did you mean "approval"/],
  ["rules:\n  a:\n    deny: { effects: [wirte] }", /:3 .*Did you mean "write"/],
  ["rules:\n  a:\n    for: [agents]", /:2 "a" needs deny or require/],
  ["findings:\n  secret-outptu: error", /:2 Unknown key "secret-outptu". Did you mean "secret-output"/],
  ["findings:\n  secret-output: off", /:2 .*must be error, warning, or note/],
  ["reads: [PSOT /search]", /:1 .*unknown method PSOT/],
  ["reads: [POST search]", /:1 .*a path that starts with \//],
  ['rules: { a: { deny: { outputs: ["$.ssn"] } } }', /:1 .*names joined by dots/],
  ["reads:\n  - * /search", /:2 .*needs quotes/],
  ["- a", /:1 A policy must be a map/],
])("a policy's mistake is an error: %j", async (text, expected) => {
  const project = under(text, { t: tool("getRaw") });
  expect(errorsOf(await generated(project), project)).toEqual([expect.stringMatching(expected)]);
});

test("a policy in UTF-16 applies, and an empty file is pointed out", async () => {
  const text = Buffer.from(`\uFEFF${NO_WRITES}`, "utf16le");
  const { diagnostics } = await generated(under(text, { t: tool("addPerson") }, { [`agents/${POLICY}`]: "" }));
  expect(diagnostics.map(({ message }) => message)).toEqual([
    expect.stringContaining("is empty"),
    expect.stringContaining("`no-writes`"),
  ]);
});

describe("a glob under `for` that matches no folder", () => {
  const policy = (globs, more) => ({ rules: { r: { for: globs, deny: { effects: ["write"] }, ...more } } });
  const beside = () => under({}, { t: tool("getRaw") }, { "teams/sre/oncall-eu/README.md": "Soon." });
  async function said(project, globs, more) {
    project.write(POLICY, policy(globs, more));
    const { diagnostics } = await generateAll({ root: project.at(".") });
    return diagnostics.map(({ severity, message }) => `${severity} ${message}`);
  }

  test("is an error in the whole fleet, unless the rule allows it or it only leaves a folder out", async () => {
    const project = beside();
    for (const glob of ["agnets/a", "agents/b*", "**/oncal-*", "oncall-eu", "../app"]) {
      expect(await said(project, ["agents/a", glob])).toEqual([
        expect.stringContaining(`error No folder matches ${glob},`),
      ]);
      expect(await said(project, [glob], { allowUnmatched: true })).toEqual([]);
    }
    expect(await said(project, [".", "teams/", "**/oncall-*", "{agents,bots}/*", "!agents/b"])).toEqual([]);
  });

  test("fails check --all, and only warns of one agent", async () => {
    const project = beside();
    await generated(project);
    project.write(POLICY, policy(["agnets/a"]));
    expect(errorsOf(await checkAll({ root: project.at(".") }), project)).toEqual([
      expect.stringMatching(/^toolmint.policy.yaml:4 .*Did you mean "agents\/a".*allowUnmatched/),
    ]);
    expect(await check({ config: project.at(CONFIG) })).toMatchObject({
      ok: true,
      diagnostics: [{ severity: "warning", message: expect.stringContaining("agnets/a") }],
    });
  });

  test("is not one that a sparse checkout leaves out", async () => {
    const project = beside();
    await said(project, ["teams/sre", "**/oncall-*"]);
    project.commit();
    project.git("sparse-checkout", "set", "agents", "apis");
    expect(project.exists("teams")).toBe(false);
    expect(await said(project, ["teams/sre", "**/oncall-*"])).toEqual([]);
  });
});

test("findings, personal, secret and reads reach the review", async () => {
  const policy = { findings: { "personal-output": "error" }, personal: ["city"], secret: ["hits"], reads: ["refund"] };
  const tools = {
    a: tool("getPerson", { output: ["home.city"], waive: { "personal-output": "Needed." } }),
    b: tool("search", { output: ["hits"] }),
    listed: tool("refund", { effect: "read" }),
    unlisted: tool("addPerson", { effect: "read" }),
  };
  const { findings } = await review({ config: under(policy, tools).at(CONFIG) });
  const found = findings.map(({ tool, rule, severity }) => `${tool} ${rule} ${severity}`);
  expect(found).toEqual(expect.arrayContaining(["a personal-output error", "b secret-output error"]));
  expect(findings.filter(({ rule }) => rule === "lowered-effect").map((finding) => finding.tool)).toEqual(["unlisted"]);
});

test("a loosened policy is wider, a tightened one narrower, and a rearranged one no change", async () => {
  const a = { deny: { effects: ["write"], outputs: ["**.ssn"] } };
  const base = { rules: { a }, findings: { "secret-output": "warning" }, personal: ["city"] };
  const project = under(base, { t: tool("listPeople") });
  await generated(project);
  project.commit();
  async function directions(policy, nearer = "") {
    project.write(POLICY, policy);
    project.write(`agents/${POLICY}`, nearer);
    const { changes, ok } = await diff({ config: project.at(CONFIG), base: "HEAD" });
    expect(ok).toBe(true);
    return [...new Set(changes.map(({ direction }) => direction))].join();
  }
  expect(await directions({ ...base, rules: { renamed: a } })).toBe("");
  expect(await directions({ ...base, rules: {} }, { rules: { a } })).toBe("wider");
  expect(await directions({ ...base, rules: { a: { deny: { effects: ["write"] } } } })).toBe("wider");
  expect(await directions({ ...base, rules: { a: { ...a, for: ["apis"] } } })).toBe("wider");
  expect(await directions({ ...base, rules: { a: { ...a, operations: ["/x"] } } })).toBe("wider");
  expect(await directions({ ...base, reads: ["search"] })).toBe("wider");
  expect(await directions({ ...base, personal: [] })).toBe("wider");
  expect(await directions({ ...base, findings: { "secret-output": "note" } })).toBe("wider");
  expect(await directions({ ...base, findings: { "secret-output": "error" } })).toBe("narrower");
  expect(await directions(base, { secret: ["ssn"] })).toBe("narrower");
  expect((await check({ config: project.at(CONFIG) })).ok).toBe(true);

  const byLock = await diff({ config: project.at(CONFIG), base: project.at("agents/a/toolmint.lock.json") });
  expect(byLock.skipsPolicies).toBe(true);
  fs.rmSync(project.at(POLICY));
  const { code, stdout } = await project.toolmint("diff", "--all", "--base", "HEAD", "--fail-on", "wider");
  expect([code, stdout]).toEqual([1, expect.stringContaining("the rule `a` no longer denies the output `**.ssn`")]);
});

test("who lists the agents and tools that reach a field or an operation", async () => {
  const workflow = { description: "Looks up.", uses: ["whole"], run: "./w.js#run" };
  const project = repository({
    [CONFIG]: agent({
      named: tool("getPerson", { output: { ssn: { as: "n" } } }),
      open: tool("getRaw", { output: "all" }),
    }),
    "agents/b/toolmint.yaml": agent(
      { whole: tool("listPeople", { input: "all", output: "all", internal: true }) },
      { workflows: { look_up: workflow } },
    ),
    "agents/c/toolmint.yaml": agent({ drop: tool("dropPerson") }),
  });
  const names = async (query) =>
    (await who({ root: project.dir, ...query })).agents.flatMap(({ tools }) => tools.map(({ name }) => name));
  expect(await names({ input: "sudo" })).toEqual(["whole"]);
  expect(await names({ operation: "DELETE /**" })).toEqual(["drop"]);
  expect(await names({ operation: "/people/*", output: "ssn" })).toEqual(["named"]);
  expect((await who({ root: project.dir, operation: "GTE /x" })).ok).toBe(false);
  expect(await project.toolmint("who", "--output", "**.ssn")).toMatchObject({
    code: 0,
    stdout: [
      "agents/a/toolmint.yaml",
      "  named  GET /people/{id}  sees ssn",
      "  open  GET /raw  may see it in *\n",
      "agents/b/toolmint.yaml",
      "  whole  GET /people  sees ssn, internal, used by look_up\n",
      "3 tools in 2 of 3 agents.\n",
    ].join("\n"),
  });
  expect((await project.toolmint("who")).code).toBe(2);
  project.write("agents/c/toolmint.yaml", "apis: 1");
  expect(await project.toolmint("who", "--input", "sudo")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Could not be read: agents/c/toolmint.yaml"),
  });
});

test("who names a workflow that reaches a tool as a step's fallback", async () => {
  const tools = { near: tool("getRaw", { fallback: "far" }), far: tool("listFolders", { internal: true }) };
  const workflows = { look_up: { description: "Looks up.", uses: ["near"], run: "./w.js#run" } };
  const { agents } = await who({
    root: repository({ [CONFIG]: agent(tools, { workflows }) }).dir,
    operation: "/folders",
  });
  expect(agents[0].tools).toMatchObject([{ name: "far", workflows: ["look_up"], fallbackOf: ["near"] }]);
});

test("a diff against a lock file says that it compared no policy", async () => {
  const project = under({ secret: ["pin"] }, { raw: tool("getRaw") });
  await generated(project);
  const { stdout } = await project.toolmint("diff", "-c", CONFIG, "--base", "agents/a/toolmint.lock.json");
  expect(stdout).toContain("Policies were not compared");
});

test("an operation's glob sees the path of a base URL, however that is spelt out", async () => {
  const project = under({ rules: { r: { deny: { operations: ["/admin/**"] } } } }, {});
  const url = "https://127.0.0.1:1/admin";
  for (const baseUrl of [
    { env: "URL", default: url },
    { prefix: url, value: "/v1" },
    { prefix: `${url}/`, env: "V" },
  ]) {
    project.write(CONFIG, { apis: { crm: { ...SETTINGS, baseUrl, tools: { t: tool("getRaw") } } } });
    expect(errorsOf(await generated(project), project)).toEqual([expect.stringContaining("against the rule `r`")]);
  }
});

test("a body that the model writes as a document may hold any input", async () => {
  const schema = object({ name: string, sudo: string });
  const others = { "text/plain": { schema: string }, "image/png": {}, "text/csv": { schema: string } };
  const content = { "application/json": { schema }, "application/xml": { schema: string }, ...others };
  const spec = depotSpec({ paths: { "/people": { post: { requestBody: { required: true, content } } } } });
  const sending = (contentType, input) => tool("POST /people", { contentType, input });
  const tools = {
    json: sending("application/json", ["name"]),
    plain: sending("text/plain"),
    png: sending("image/png"),
    xml: sending("application/xml"),
    csv: sending("text/csv"),
  };
  const project = under({ rules: { r: { deny: { inputs: ["sudo"] } } } }, tools, { "apis/crm.json": spec });
  expect(errorsOf(await generated(project), project)).toEqual([
    expect.stringMatching(/`csv` .*leaves room for `sudo`/),
    expect.stringMatching(/`xml` .*leaves room for `sudo`/),
  ]);
});
