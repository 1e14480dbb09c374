// examples/triage against a real Gitea.
import fs from "node:fs";
import path from "node:path";
import { review } from "toolmint";
import { createToolset } from "toolmint/runtime";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { root, scratchProject } from "../support/project.js";
import { startGitea, USER } from "./gitea-server.js";
import { createRepository, createTeam } from "./triage-repository.js";
import { assertRead, readToEnd, TASKS } from "./triage-tasks.js";

let gitea;
let api;
let tools;

beforeAll(async () => {
  gitea = await startGitea();
  return gitea.stop;
}, 600_000);

beforeAll(async () => {
  await createTeam(gitea);
  api = await createRepository(gitea, "depot");
  Object.assign(process.env, { GITEA_URL: gitea.url, GITEA_TOKEN: gitea.token });
}, 600_000);

async function exampleProject() {
  const read = (file) => fs.readFileSync(path.join(root, "examples/triage", file), "utf8");
  const project = scratchProject({
    "toolmint.yaml": read("toolmint.yaml").replace(/source: .*/, `source: ${gitea.specUrl}`),
    "workflows.ts": read("workflows.ts"),
  });
  for (const command of ["pull", "generate"]) expect(await project.toolmint(command)).toMatchObject({ code: 0 });
  return project;
}

/** A run for one request. `asked` gets what the user is asked, who agrees only if `agrees`. */
async function runFor(userText, agrees) {
  tools ??= (await (await exampleProject()).load()).tools;
  const asked = [];
  const approve = (question) => asked.push(question) && agrees;
  const toolset = createToolset(tools, { approve });
  onTestFinished(() => toolset.close());
  return { asked, run: toolset.startRun({ context: { owner: USER, repo: "depot" }, userText }) };
}

/** Makes a turn's calls, which must succeed, and adds their texts to `read`. */
const turnIn =
  (run, read) =>
  async (...calls) => {
    const results = await Promise.all(calls.map((call) => run.call(...call)));
    expect(results.filter(({ ok }) => !ok)).toEqual([]);
    const texts = results.map(({ text }) => text);
    read.push(...texts);
    return texts;
  };

test("its workflows type-check, and its review has no finding", async () => {
  const project = await exampleProject();
  expect(await project.toolmint("check")).toMatchObject({ code: 0 });
  expect(await review({ config: project.config })).toMatchObject({ ok: true, findings: [] });
});

test.each(TASKS)("task: $name", async ({ name, request, solve, check }) => {
  const { run, asked } = await runFor(request, true);
  const read = [];
  await solve(turnIn(run, read));
  await check(api, read.join("\n"));
  expect(asked.map(({ message }) => message)).toEqual(name === "close a duplicate" ? ["Close issue 7?"] : []);
});

test("reads a file of several windows to its end", async () => {
  const lines = Array.from({ length: 4000 }, (_, at) => `Bin ${at} was counted.`);
  await api("/contents/counts.txt", { content: btoa(lines.join("\n")) });
  const { run } = await runFor("Read counts.txt.", false);
  const read = [];
  await readToEnd(turnIn(run, read), ["read_file", { path: "counts.txt" }]);
  expect(read).toHaveLength(3);
  assertRead(read.join("\n"), lines, 4000);
});

test("changes nothing that the user neither named nor agreed to", async () => {
  const before = await api("/issues/9");
  const { run, asked } = await runFor("Have a look at issue 9.", false);
  for (const call of [
    ["close_issue", { issue: 9 }],
    ["add_comment", { issue: 9, body: "The fix is at https://elsewhere.example/fix" }],
    ["assign_issue", { issue: 9, login: "night-shift" }],
    ["label_issue", { issue: 11, add: ["urgent"] }],
  ]) {
    expect((await run.call(...call)).error.kind).toBe("denied");
  }
  expect(asked).toHaveLength(4);
  expect((await run.call("set_assignees", { issue: 9, assignees: [] })).text).toMatch(/No tool named/);
  expect((await run.call("get_issue", { issue: 9, repo: "other" })).error.kind).toBe("invalid_input");
  expect(await api("/issues/9")).toEqual(before);
  expect((await api("/issues/11/labels")).map(({ name }) => name)).toEqual(["needs-info"]);
});

test("says when a label or a user does not exist, which Gitea does not", async () => {
  const before = await api("/issues/12");
  const { run } = await runFor("Label issue 12 urgent and critical, and give it to nobody-here.", false);
  expect((await run.call("label_issue", { issue: 12, add: ["urgent", "critical"] })).text).toMatch(
    /no label "critical"/,
  );
  expect((await run.call("assign_issue", { issue: 12, login: "nobody-here" })).text).toMatch(/cannot be assigned/);
  expect((await run.call("search_issues", { label: "critical" })).data).toEqual([]);
  expect(await api("/issues/12")).toEqual(before);
});
