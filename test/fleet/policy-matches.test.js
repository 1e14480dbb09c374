// A policy that guards nothing is refused, and a review says what each rule matches.
import fs from "node:fs";
import { check, checkAll, generate, generateAll, review } from "toolmint";
import { describe, expect, test } from "vitest";
import { depotSpec } from "../support/depot.js";
import { agent, errorsOf, repository, SETTINGS, tool } from "./support.js";

const CONFIG = "agents/a/toolmint.yaml";
const POLICY = "toolmint.policy.yaml";
const HOOKS = { ...SETTINGS, spec: "../../apis/hooks.json", baseUrl: "https://127.0.0.1:1/v2" };

const fleet = (files) =>
  repository({
    [CONFIG]: agent({ pay_back: tool("refund", { approval: true }), person: tool("getPerson", { output: ["id"] }) }),
    "agents/b/toolmint.yaml": { apis: { hooks: { ...HOOKS, tools: { list: tool("GET /hooks") } } } },
    "apis/hooks.json": depotSpec({ paths: { "/hooks": { get: {}, post: {} } } }),
    ...files,
  });

async function errorsUnder(project, policy) {
  project.write(POLICY, policy);
  return errorsOf(await generateAll(project), project);
}

describe("an operation glob that matches nothing in the fleet's specs", () => {
  const approving = (glob, more) => ({ rules: { r: { operations: [glob], require: ["approval"], ...more } } });
  const denying = (glob) => ({ rules: { r: { deny: { operations: [glob] } } } });

  test("fails the fleet, with what was meant", async () => {
    const project = fleet();
    for (const [glob, hint] of [
      ["POST /refnuds", "Did you mean `POST /refunds`?"],
      ["/people/:person_id", "Did you mean `/people/{person_id}`?"],
      ["DELETE /people/<id>", "Did you mean `DELETE /people/{id}`?"],
      ["pay_back", "That is a tool's name, which a whitelist can change. Write `POST /refunds`."],
      ["dropPersn", "Did you mean `dropPerson`?"],
      ["POST /refunds, POST /hooks", "allowUnmatched"],
      ["PATCH /**", "allowUnmatched"],
    ]) {
      for (const policy of [approving(glob), denying(glob)]) {
        const [error, ...others] = await errorsUnder(project, policy);
        expect([error, others]).toEqual([expect.stringContaining(`No operation matches ${glob},`), []]);
        expect(error).toContain(hint);
      }
    }
    expect(project.exists("agents/a/generated")).toBe(false);
    expect(await errorsUnder(project, approving("PATCH /**", { allowUnmatched: true }))).toEqual([]);
  });

  test("is not one that any agent's spec has, though no tool calls it", async () => {
    const project = fleet();
    for (const glob of ["POST /hooks", "POST /v2/hooks", "{PATCH, DELETE} /**"])
      expect(await errorsUnder(project, denying(glob))).toEqual([]);
  });

  test("fails check --all once the spec renames the path, and only warns of a part of the fleet", async () => {
    const project = fleet();
    await errorsUnder(project, denying("POST /hooks"));
    expect(await check({ config: project.at(CONFIG) })).toMatchObject({
      ok: true,
      diagnostics: [{ severity: "warning", message: expect.stringContaining("agents in this run") }],
    });
    project.write("apis/hooks.json", depotSpec({ paths: { "/hooks": { get: {} }, "/webhooks": { post: {} } } }));
    expect(errorsOf(await checkAll(project), project)).toEqual([
      expect.stringMatching(/^toolmint.policy.yaml:5 No operation .* Did you mean `POST \/webhooks`/),
    ]);
  });

  test("is not blamed where the agent that has it is unreadable, or left out of a sparse checkout", async () => {
    const project = fleet();
    await errorsUnder(project, denying("POST /hooks"));
    project.commit();
    project.write("agents/b/toolmint.yaml", "apis: 1");
    expect(errorsOf(await generateAll(project), project)).toEqual([expect.stringMatching(/^agents\/b/)]);
    project.git("checkout", ".");
    project.git("sparse-checkout", "set", "agents/a", "apis");
    expect(await generateAll(project)).toMatchObject({ ok: true, diagnostics: [{ severity: "warning" }] });
  });
});

test("a slip that no name could match is an error for one agent too, with its fix", async () => {
  const project = fleet();
  const rule = (text) => `rules:\n  r:\n    ${text}\n`;
  for (const [policy, expected] of [
    [rule('deny: { outputs: ["ssn, card"] }'), /:3 "ssn, card" holds several names; give each its own item/],
    [rule('deny: { inputs: ["sudo|admin"] }'), /several names/],
    [rule("deny: { outputs: [“**.ssn”] }"), /write straight ones/],
    [rule("deny: { operations: [‘POST /refunds’] }"), /write straight ones/],
    [rule("deny: { effects: [write] }\n    for: [“!agents/b”]"), /:4 .*write straight ones/],
    [rule("deny: { outputs: [s\u200bsn] }"), /invisible character/],
    [rule('deny: { outputs: ["{home.city,ssn}"] }'), /a glob for each choice/],
    [rule('deny: { operations: ["/{people/*,refunds}"] }'), /a glob for each choice/],
    [rule('deny: { operations: ["{PUT,DELTE} /**"] }'), /unknown method DELTE/],
    [rule("deny: { outputs: [] }"), /denies and requires nothing/],
    [rule("require: []"), /denies and requires nothing/],
    [rule('require: [{ from: "*_id" }]'), /not a glob/],
    [rule("require: [{ form: id }]"), /Did you mean "from"/],
    [rule("require: [{ maxTotal: 5 }]"), /"maxTotal" must be a map/],
    ['personal: ["ssn, card"]', /several names/],
    ['secret: ["**.pin"]', /not a glob/],
    [rule('deny: { outputs: ["{name, id}"] }'), /`person` shows `id`/],
  ]) {
    project.write(POLICY, policy);
    const errors = errorsOf(await generate({ config: project.at(CONFIG) }), project);
    expect(errors, policy).toEqual([expect.stringMatching(expected)]);
  }
  expect(await errorsUnder(project, { rules: { r: { deny: { outputs: ['"a, b"', "first name"] } } } })).toEqual([]);
});

describe("a file that reads as a policy and is in force nowhere", () => {
  const policy = { rules: { r: { deny: { effects: ["destructive"] } } } };
  async function errorsWith(project, file, content, run = generateAll) {
    project.write(file, content);
    const errors = errorsOf(await run(project), project);
    fs.rmSync(project.at(file));
    return errors;
  }

  test("is an error for its name, even for one agent", async () => {
    const project = fleet();
    const one = () => generate({ config: project.at(CONFIG) });
    for (const name of ["toolmint-policy.yaml", "agents/.toolmint.policy.yml", "toolmint.policy.json", "policy.yaml"]) {
      expect(await errorsWith(project, name, policy, one), name).toEqual([
        expect.stringMatching(/under that name it guards nothing. Name it toolmint.policy.yaml/),
      ]);
    }
    expect(await errorsWith(project, "toolmint_policy.yaml", "rules: { r: { dney: 1 } }")).toHaveLength(1);
  });

  test("is an error for its folder, unless its agents are yet to come", async () => {
    const project = fleet();
    expect(await errorsWith(project, `.github/${POLICY}`, policy)).toEqual([expect.stringContaining("Move it above")]);
    const forLater = { rules: { r: { ...policy.rules.r, allowUnmatched: true } } };
    expect(await errorsWith(project, `teams/${POLICY}`, forLater)).toEqual([]);
  });

  test("is not another program's, nor one that a policy links to", async () => {
    const project = fleet({ "policies/strict.policy.yaml": policy });
    fs.symlinkSync(project.at("policies/strict.policy.yaml"), project.at(POLICY));
    expect(await errorsWith(project, "audit-policy.yaml", { kind: "Policy", rules: [{ level: "None" }] })).toEqual([]);
    expect(await errorsWith(project, ".github/workflows/toolmint-policy.yml", { on: "push", jobs: {} })).toEqual([]);
  });
});

test("a review lists each rule with what it matches", async () => {
  const rules = {
    refunds: { operations: ["POST /refunds"], require: ["approval"], description: "Money." },
    hidden: { deny: { outputs: ["**.ssn", "home.citty"], operations: ["DELETE /**"], effects: ["write"] } },
    others: { for: ["agents/b"], deny: { effects: ["write"] } },
  };
  const project = fleet({ [POLICY]: { rules } });
  expect((await review({ config: project.at(CONFIG) })).policyRules).toEqual([
    {
      ...{ name: "refunds", policy: POLICY, line: 2, description: "Money.", applies: true, tools: ["pay_back"] },
      brokenBy: [],
      terms: [{ text: "holds on `POST /refunds`", matches: ["POST /refunds"] }, { text: "requires `approval`" }],
    },
    expect.objectContaining({
      tools: ["pay_back", "person"],
      brokenBy: ["pay_back"],
      terms: [
        { text: "denies the effect `write`" },
        { text: "denies the operation `DELETE /**`", matches: ["DELETE /people/{id}"] },
        { text: "denies the output `**.ssn`", matches: ["ssn"] },
        { text: "denies the output `home.citty`", matches: [], hint: "Did you mean `city`?" },
      ],
    }),
    expect.objectContaining({ name: "others", applies: false, tools: [] }),
  ]);
  for (const format of ["text", "markdown"]) {
    const { stdout } = await project.toolmint("review", "-c", CONFIG, "--format", format);
    expect(stdout).toContain("It covers `pay_back`, `person`. It is broken by `pay_back`.");
    expect(stdout).toContain("It denies the output `home.citty`, which matches nothing. Did you mean `city`?");
    expect(stdout).toContain("Its `for` leaves this agent out.");
  }
});
