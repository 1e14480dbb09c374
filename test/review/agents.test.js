// Reports on several agents, and what a policy says to the review.
import { review } from "toolmint";
import { describe, expect, test } from "vitest";
import { depotFiles, integer, object, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";
import { commitAll, twoAgents } from "./support.js";

test("every format reports on every agent, at the lines of the file that they share", async () => {
  const project = await twoAgents();
  project.write("agents/broken/toolmint.yaml", { apis: { depot: { spec: "gone.json", tools: null } } });
  const report = async (format) => (await project.toolmint("review", "--all", "--format", format)).stdout;
  const [text, markdown, github, sarif] = await Promise.all(["text", "markdown", "github", "sarif"].map(report));
  const line =
    project
      .read("depot.yaml")
      .split("\n")
      .findIndex((each) => each.includes("owner.email")) + 1;

  for (const each of [text, markdown, github]) {
    expect(each).toMatch(/agents\/desk\/toolmint\.yaml[\s\S]*agents\/yard\/toolmint\.yaml/);
    expect(each).toContain("Not checked: ");
    expect(each).toContain("Switched off: output-all.");
    expect(each).toContain("3 agents with 2 tools. 1 warning. 1 could not be checked.");
  }
  expect(text).toContain(`depot.yaml:${line}:`);
  expect(markdown).toContain(`line ${line} of \`depot.yaml\``);
  expect(github).toMatch(new RegExp(`::warning file=depot.yaml,line=${line},.*::For \`agents/desk/toolmint.yaml\``));
  const [{ results, invocations }] = JSON.parse(sarif).runs;
  expect(results.map(({ locations }) => locations[0].physicalLocation.artifactLocation.uri)).toEqual(["depot.yaml"]);
  expect(invocations).toMatchObject([
    {
      executionSuccessful: false,
      toolConfigurationNotifications: [{ level: "error" }, { message: { text: "Switched off: output-all." } }],
    },
  ]);
});

test("one comment says which agents are wider, and only says no change if none has any", async () => {
  const project = await twoAgents();
  await project.toolmint("generate", "--all");
  await commitAll(project.dir);
  const comment = async () =>
    (await project.toolmint("diff", "--all", "--base", "HEAD", "--format", "markdown")).stdout;
  expect(await comment()).toMatch(/^<!-- toolmint diff all -->\n[\s\S]*^\*\*No change since `HEAD` in 2 agents/m);

  project.write("depot.yaml", project.read("depot.yaml").replace("- owner.email", "- owner.email\n      - label"));
  const changed = await comment();
  expect(changed).toMatch(
    /1 of 2 agents can do more[\s\S]*No change in `agents\/yard[\s\S]*agents\/desk[\s\S]*Shows `label`/,
  );
  expect(changed).not.toContain("**No change since");
});

describe("a policy", () => {
  const returns = object({ id: integer, email: string, bayCode: integer, gate_word: string });
  async function under(policy, tool, top) {
    const spec = { paths: { "/crates/search": { post: { returns } } } };
    const project = scratchProject(
      depotFiles({ spec, tool: { input: null, ...tool }, top, files: { "toolmint.policy.yaml": policy } }),
    );
    const { findings, waived, off } = await review({ config: project.config });
    return { found: findings.map(({ severity, rule }) => `${severity} ${rule}`), waived, off };
  }

  test("sets severities that no whitelist can lower, waive or switch off", async () => {
    const policy = { findings: { "personal-output": "error" } };
    const tool = { output: ["email"], waive: { "personal-output": "Needed." } };
    const top = { review: { rules: { "personal-output": "off", "output-all": "off" } } };
    expect(await under(policy, tool, top)).toEqual({
      found: ["error personal-output"],
      waived: [],
      off: ["output-all"],
    });
  });

  test("names more personal data and secrets, however they are spelt", async () => {
    const { found } = await under(
      { personal: ["bay_code"], secret: ["gateWord"] },
      { output: ["id", "bayCode", "gate_word"] },
    );
    expect(found).toEqual(["error secret-output", "warning personal-output"]);
  });

  test("lets the operations in its reads claim to be reads", async () => {
    const tool = { output: ["id"], effect: "read" };
    expect((await under({ reads: ["POST /other"] }, tool)).found).toEqual(["note lowered-effect"]);
    expect((await under({ reads: ["POST /crates/search"] }, tool)).found).toEqual([]);
  });

  test("has breaches that stay errors", async () => {
    const policy = { rules: { "reads-only": { deny: { effects: ["write"] } } } };
    const tool = { output: ["id"], waive: { "policy-breach": "Needed." } };
    const top = { review: { rules: { "policy-breach": "off" } } };
    expect(await under(policy, tool, top)).toEqual({ found: ["error policy-breach"], waived: [], off: [] });
  });
});

test("the terminal says when a person is asked, who calls an internal tool, and what was not checked", async () => {
  const paths = { "/crates": { post: { body: object({ to: string }, { required: ["to"] }) }, delete: {} } };
  const internal = { operation: "DELETE /crates", effect: "write", output: "none", internal: true };
  const send = { operation: "POST /crates", input: { to: { from: "$user" } }, unvouched: "ask", output: "none" };
  const workflows = { tidy: { description: "Tidies the yard.", uses: ["drop"], run: "./w.js#run", approval: true } };
  const tools = { drop: internal, idle: internal, send };
  const project = scratchProject(depotFiles({ spec: { paths }, tools, top: { workflows } }));
  project.write("broken/toolmint.yaml", "apis: 1");
  const { stdout } = await project.toolmint("review", "--all");
  const blockOf = (name) => stdout.split("\n\n").find((block) => new RegExp(`^${name}  `, "m").test(block));
  expect(blockOf("send")).toMatch(/approval +only for a value that nothing vouches for/);
  expect(blockOf("drop")).toMatch(/approval +always, through its callers[\s\S]*callers +tidy/);
  expect(blockOf("idle")).toMatch(/approval +never[\s\S]*callers +only your own code/);
  expect(blockOf("tidy")).toMatch(/destructive +it can send a DELETE/);
  expect(stdout).toContain("Your own code can call `DELETE /crates`");

  await commitAll(project.dir);
  const { changes } = await review({ config: project.config, base: "HEAD" });
  const addition = (name) => changes.find((change) => change.tool === name).message;
  expect(addition("send")).toContain("needs approval only for a value that nothing vouches for");
  expect(addition("drop")).toContain("Its caller sets");

  project.write("toolmint.yaml", depotFiles({ spec: { paths }, tools: {} })["toolmint.yaml"]);
  const clean = await project.toolmint("review", "--all");
  expect(clean.stdout).toContain("No findings in those that were checked. 1 could not be checked.");
});
