import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { commitAll } from "../review/support.js";
import { crmProject, examples, otherPages, pages, readFromRoot } from "./pages.js";
import { bash, runningCrm } from "./shell.js";

/** The output of a script that must succeed. */
async function shell(project, script, variables) {
  const { code, stdout, output } = await bash(project, script, variables);
  expect(code, output).toBe(0);
  return stdout;
}

const sequenceOf = (page) => examples("sh", page).find(({ code }) => code.includes("toolmint init")).code;

test("the README's entry and call give the text that it shows", async () => {
  const [[entry], [call], [shown]] = ["yaml", "ts", "text"].map((language) => examples(language, "README.md"));
  const whitelist = parse(readFromRoot("toolmint.yaml"));
  whitelist.apis.crm.tools = parse(entry.code);
  const project = crmProject({ "toolmint.yaml": whitelist, "call.ts": call.code });
  await shell(project, "npx toolmint generate");
  buildSync({
    entryPoints: [project.at("call.ts")],
    outfile: project.at("call.js"),
    bundle: true,
    format: "esm",
    packages: "external",
  });
  expect(await shell(project, "node call.js", (await runningCrm()).variables)).toBe(shown.code);
});

test("the README's commands lead from a spec to a reviewed tool", async () => {
  // The project has the package already. test/install covers installing it.
  const output = await shell(crmProject({}), sequenceOf("README.md").replace(/^npm install .*\n/, ""));
  expect(output).toMatch(/^list_customers +GET \/customers +read/m);
});

test("the sequence in commands.md ends in a request, with its token masked", async () => {
  const output = await shell(crmProject({}), sequenceOf("docs/commands.md"));
  expect(output).toMatch(
    /^GET \S+\/customers\/101\/orders\?tenantId=wholesale\S*\n.*^authorization: Bearer \[redacted\]$/ms,
  );
});

test("the manual's GitHub job is the one that test/action runs", () => {
  expect(examples("yaml", "docs/ci.md")[0].code).toBe(readFromRoot("examples/ci/github.yml"));
});

test("the commands of the GitLab job pass on a change, and report it", async () => {
  const project = crmProject();
  await shell(project, "npx toolmint generate");
  await commitAll(project.dir);
  project.write("toolmint.yaml", project.read("toolmint.yaml").replace("maximum: 20", "maximum: 30"));
  await shell(project, "npx toolmint generate");
  await commitAll(project.dir);

  const lines = examples("yaml", "docs/ci.md").flatMap(({ code }) => code.match(/npx toolmint .*/g) ?? []);
  await shell(project, lines.join("\n"), { BASE: "HEAD^1" });
  expect(project.read("diff.md")).toContain("The maximum of `limit` is `30`, and was `20`.");
  expect(project.read("review.html")).toContain("<title>Agent permissions");
  const gate = await project.toolmint("diff", "--all", "--base", "HEAD^1", "--fail-on", "wider");
  expect(gate).toMatchObject({ code: 1, stdout: expect.stringContaining("1 wider") });
  // The job looks for this line, to stay quiet.
  expect(await shell(project, "npx toolmint diff --base HEAD --format markdown")).toContain("\n**No change since");
});

test("every option that a page gives to a command exists", async () => {
  const project = crmProject({});
  const options = new Map();
  for (const [, command, rest] of [...pages, ...otherPages]
    .map(readFromRoot)
    .join("\n")
    .matchAll(/(?:npx |`|\$ )toolmint (\w+)([^`\n#|]*)/g)) {
    options.set(command, [...(options.get(command) ?? []), ...(rest.match(/--[\w-]+/g) ?? [])]);
  }
  expect(options.get("diff")).toContain("--base");
  for (const [command, used] of options) {
    const { stdout } = await project.toolmint(command, "--help");
    expect(stdout).toContain(`Usage: toolmint ${command} `);
    expect(stdout.match(/--[\w-]+/g)).toEqual(expect.arrayContaining(used));
  }
});
