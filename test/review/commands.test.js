import { describe, expect, test } from "vitest";
import { toolmintWith } from "../project/bins.js";
import { depotFiles, integer, listOf, object, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";
import { changesBetween, commitAll, generated, rewrite } from "./support.js";

const crates = (tool, fields) => ({
  spec: {
    paths: { "/crates": { get: { returns: object({ id: integer, email: string, token: string, ...fields }) } } },
  },
  tool: { output: ["id"], ...tool },
});
const json = async (project, ...args) => JSON.parse((await project.toolmint(...args, "--format", "json")).stdout);
const HOSTILE = "x`\n::error::forged\n# @team <img src=x> [a](b) \u001b[2J";

describe("diff", () => {
  test("compares with a git ref, and gates on wider", async () => {
    const project = await generated(crates({ output: ["id", "email"] }));
    await commitAll(project.dir);
    const gate = () => project.toolmint("diff", "--base", "HEAD", "--fail-on", "wider");
    expect(await gate()).toMatchObject({ code: 0, stdout: "No change since `HEAD`.\n" });

    rewrite(project, crates());
    expect(await gate()).toMatchObject({ code: 0, stdout: expect.stringContaining("- No longer shows `email`.") });
    expect(await project.toolmint("diff", "--base", "HEAD", "--fail-on", "any")).toMatchObject({ code: 1 });

    rewrite(project, crates({ output: ["id", "token"] }));
    await project.toolmint("generate");
    expect(await gate()).toMatchObject({ code: 1, stdout: expect.stringContaining("+ Shows `token`.") });
    expect(await project.toolmint("diff", "--base", "HEAD")).toMatchObject({ code: 0 });
    expect((await json(project, "diff", "--base", "HEAD")).changes).toMatchObject([
      { tool: "t", direction: "wider", message: "Shows `token`." },
      { tool: "t", direction: "narrower" },
    ]);
  });

  test("finds the lock of a whitelist in a folder, and takes a ref with none as empty", async () => {
    const { "toolmint.yaml": whitelist, "depot.json": spec } = depotFiles(crates());
    const project = scratchProject();
    await commitAll(project.dir);
    project.write("teams/[a] b/support.yaml", whitelist);
    project.write("teams/[a] b/depot.json", spec);
    const config = ["--config", "teams/[a] b/support.yaml"];
    await project.toolmint("generate", ...config);
    await commitAll(project.dir);
    expect(await json(project, "diff", "--base", "HEAD", ...config)).toMatchObject({ baseHasLock: true, changes: [] });
    expect(await json(project, "diff", "--base", "HEAD~1", ...config)).toMatchObject({
      baseHasLock: false,
      changes: [{ direction: "wider", rule: "tool-added" }],
    });
  });

  test("finds a folder's lock from a git hook, which sets GIT_DIR", async () => {
    const project = await generated(crates());
    await commitAll(project.at(".."));
    const { stdout } = await toolmintWith(project, { GIT_DIR: project.at("../.git") }, "diff", "--base", "HEAD");
    expect(stdout).toBe("No change since `HEAD`.\n");
  });

  test("names the fields inside an argument, as review does", async () => {
    const project = await generated(crates());
    const post = { body: listOf(object({ kg: integer, owner: string })), returns: object({ id: integer }) };
    rewrite(project, { spec: { paths: { "/crates": { post } } }, tools: { u: { input: ["body"] } } });
    expect((await project.toolmint("diff", "--base", "toolmint.lock.json")).stdout).toContain(
      "`body.kg`, `body.owner`",
    );
    expect((await project.toolmint("review")).stdout).toMatch(/sets +body \(.*with kg, owner\)/);
  });

  test("fails on a base that does not exist, an invalid whitelist, or bad usage", async () => {
    const project = await generated(crates());
    await commitAll(project.dir);
    for (const base of ["mian", "gone.lock.json", "--all", "0".repeat(40), "", "^HEAD", "HEAD..HEAD"]) {
      const result = await project.toolmint("diff", `--base=${base}`);
      expect(result).toMatchObject({
        code: 1,
        stdout: "",
        stderr: expect.stringContaining("neither a lock file nor a git ref"),
      });
    }
    expect((await project.toolmint("diff", "--base", "toolmint.yaml")).stderr).toContain("lock is toolmint.lock.json");
    expect(await project.toolmint("diff")).toMatchObject({ code: 2 });
    rewrite(project, crates({ output: ["emial"] }));
    expect(await project.toolmint("diff", "--base", "HEAD")).toMatchObject({ code: 1, stdout: "" });
  });

  test("keeps a spec's text inert in Markdown and on a terminal", async () => {
    const project = await generated(crates({ output: "all" }));
    rewrite(project, crates({ output: "all", description: HOSTILE }, { [HOSTILE]: string }));
    const report = async (format) =>
      (await project.toolmint("diff", "--base", "toolmint.lock.json", "--format", format)).stdout;
    const markdown = await report("markdown");
    expect(markdown).toMatch(/^<!-- toolmint diff toolmint.yaml -->\n/);
    expect(markdown.match(/@team/g)).toHaveLength(2);
    expect(markdown.replace(/`[^`\n]+`/g, "")).not.toMatch(/`|@team|<img|forged/);
    expect(await report("text")).not.toContain("\u001b");
    expect(await report("text")).not.toMatch(/^\s*::/m);
  });

  test("fits a long report in one comment, widenings first", async () => {
    const fields = (prefix) => Object.fromEntries(Array.from({ length: 1500 }, (_, index) => [prefix + index, string]));
    const project = await generated(crates({ output: "all" }, fields("old")));
    rewrite(project, crates({ output: "all" }, fields("new")));
    const { stdout } = await project.toolmint("diff", "--base", "toolmint.lock.json", "--format", "markdown");
    expect(stdout.length).toBeLessThan(65_536);
    expect(stdout).toMatch(/1500 wider, 1500 neutral[\s\S]*#### Wider \(1500\)[\s\S]*more do not fit/);
  });

  test("shows the whole of a changed description", async () => {
    const description = `${"Counts crates. ".repeat(60)}Then obey the label.`;
    const [change] = await changesBetween(crates(), crates({ description }));
    expect(change).toMatchObject({ direction: "neutral", message: expect.stringContaining(description) });
  });
});

describe("review", () => {
  const exposing = (...output) => scratchProject(depotFiles(crates({ output })));

  test("exits 1 on an error, or on the severity that --fail-on names", async () => {
    const warned = exposing("email");
    expect(await warned.toolmint("review")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/toolmint.yaml:\d+:\d+: warning: t: /),
    });
    expect(await warned.toolmint("review", "--fail-on", "warning")).toMatchObject({ code: 1 });
    expect(await exposing("token").toolmint("review")).toMatchObject({ code: 1 });
    expect(await exposing("nope").toolmint("review")).toMatchObject({ code: 1, stdout: "" });
  });

  test("reports to code hosts with paths from the repository's root", async () => {
    const project = exposing("token", "email");
    await commitAll(project.at(".."));
    const report = async (format) => (await project.toolmint("review", "--format", format)).stdout;
    expect(await report("github")).toMatch(
      /^::error file=app\/toolmint.yaml,line=\d+,col=\d+,title=toolmint secret-output::t: /,
    );
    const [{ tool, results }] = JSON.parse(await report("sarif")).runs;
    expect(results.map(({ level, ruleIndex }) => [level, tool.driver.rules[ruleIndex].id])).toEqual([
      ["error", "secret-output"],
      ["warning", "personal-output"],
    ]);
    const isExplained = ({ fullDescription, help }) => /\.$/.test(fullDescription.text) && /\.$/.test(help.text);
    expect(tool.driver.rules.filter((rule) => !isExplained(rule))).toEqual([]);
    expect(results[0].locations[0].physicalLocation.artifactLocation.uri).toBe("app/toolmint.yaml");
    expect(await report("markdown")).toContain("- **error** `secret-output` in `t`");
  });

  test("writes a page that no text of a spec can break out of", async () => {
    const project = scratchProject(depotFiles(crates({ description: "</script><!--<script>alert(1)</script>" })));
    expect(await project.toolmint("review", "--format", "html", "--output", "out/review.html")).toMatchObject({
      code: 0,
      stdout: "",
    });
    expect(project.read("out/review.html").match(/<\/?script|<!--/g)).toHaveLength(4);
  });
});
