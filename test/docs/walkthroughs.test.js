// Follows the tutorial and each recipe as a reader would: saves the files, runs the commands and compares their output.
import { describe, expect, test } from "vitest";
import { blocksOf, crmProject, examples, readFromRoot } from "./pages.js";
import { bash, runningCrm } from "./shell.js";

const AUTHOR = { NAME: "Test", EMAIL: "test@example.com" };
const GIT = Object.fromEntries(
  Object.entries(AUTHOR).flatMap(([key, value]) => ["AUTHOR", "COMMITTER"].map((who) => [`GIT_${who}_${key}`, value])),
);

/** A block's first line names its file, and perhaps where in it the block goes. */
function save(project, code) {
  const [heading, file, where, key] = /^(?:#|\/\/) ([\w./]+)(, at the end|, above (\w+))?\n/.exec(code);
  const old = where ? project.read(file) : "";
  const at = key ? old.indexOf(`\n${key}:`) + 1 : old.length;
  project.write(file, old.slice(0, at) + code.slice(heading.length) + old.slice(at));
}

function patternOf(shown) {
  const escaped = shown.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`^${escaped.replace(/\n?…\n?/g, ".*")}$`, "s");
}

async function replay(project, session, variables) {
  for (const [, command, shown] of session.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
    const { code, stdout } = await bash(project, `exec 2>&1\n${command}`, variables);
    expect.soft(stdout.trim(), command).toMatch(patternOf(shown));
    expect.soft(code, `${command}\n${stdout}`).toBe(/^Error: |: error: /.test(shown) ? 1 : 0);
  }
}

/** The `sh` blocks install the package and start the CRM, which this does in its own way. test/install covers the former. */
async function follow(text) {
  const crm = await runningCrm();
  const project = crmProject({ ".gitignore": "node_modules\n" });
  await bash(project, "git init --quiet");
  for (const { language, code } of blocksOf(text)) {
    if (language === "console") await replay(project, code, { ...crm.variables, ...GIT, NO_COLOR: "1" });
    else if (language !== "sh") save(project, code);
  }
  return { project, crm };
}

const refunded = ({ data }) =>
  data.charges.filter(({ refunded }) => refunded).map(({ id, refunded }) => [id, refunded]);

test("the tutorial, and the reviewer's checklist on its result", async () => {
  const { project, crm } = await follow(readFromRoot("docs/tutorial.md"));
  expect(refunded(crm)).toEqual([["ch_101_2", 20]]);
  expect(project.read("review.html")).toContain("<title>Agent permissions");

  expect(crm.data.notes).toHaveLength(24);

  const [checklist] = examples("sh", "docs/reviewing.md");
  const { code, output } = await bash(project, `git update-ref refs/remotes/origin/main HEAD~\n${checklist.code}`);
  expect(code, output).toBe(0);
  expect(output).toContain("The agent can do more than at `origin/main`");
}, 120_000);

describe("the recipe", () => {
  const [setUp, ...recipes] = readFromRoot("docs/recipes.md").split(/^## /m);
  /** What the CRM must hold afterwards, where the output cannot show it. */
  const effects = {
    "Cap refunds": (crm) => expect(refunded(crm)).toEqual([["ch_101_1", 35]]),
    "Change one field by PUT": ({ data }) =>
      expect(data.deliveries.get(101)).toEqual({ day: "friday", dock: "North 2", gateCode: "1019" }),
    "Make several calls one tool": ({ data }) =>
      expect(data.notes).toMatchObject([{ text: "Call back.", visibility: "internal" }]),
  };
  const titled = recipes.map((text) => [text.split("\n")[0], text]);

  test.each(titled)("%s", async (title, text) => {
    expect(titled.map(([each]) => each)).toEqual(expect.arrayContaining(Object.keys(effects)));
    expect(text).toContain("```console");
    const { crm } = await follow(setUp + text);
    effects[title]?.(crm);
  });
});

test("the CRM refuses a PUT whose ETag is stale, as the recipe says", async () => {
  const { url, token } = await runningCrm();
  const send = (method, headers, body) =>
    fetch(`${url}/customers/101/delivery?tenantId=wholesale`, {
      method,
      headers: { authorization: `Bearer ${token}`, ...headers },
      body,
    });
  const condition = { "if-match": (await send("GET")).headers.get("etag") };
  expect((await send("PUT", condition, '{"day":"friday"}')).status).toBe(200);
  expect((await send("PUT", condition, '{"day":"monday"}')).status).toBe(412);
});
