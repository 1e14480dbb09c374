// Runs the documented job as GitHub would: in a shallow checkout of a pull request's merge, against a mock of its API.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { generateAll } from "toolmint";
import { expect } from "vitest";
import { parse } from "yaml";
import { agent, repository, tool } from "../fleet/support.js";
import { mockApi } from "../support/mock-api.js";
import { root, run } from "../support/project.js";

export const WORKFLOW = fs.readFileSync(path.join(root, "examples/ci/github.yml"), "utf8");
const STEPS = parse(WORKFLOW).jobs.permissions.steps;
const TOKEN = "token-of-the-run";
const REPOSITORY = "/repos/depot/agents";

/** The part of GitHub's API that concerns pull request 7. */
async function mockGitHub(state) {
  const api = await mockApi();
  api.reply(({ method, url, headers, body }) => {
    const { pathname, searchParams } = new URL(url, api.origin);
    const route = `${method} ${pathname.replace(REPOSITORY, "")}`;
    const [size, page] = [Number(searchParams.get("per_page") ?? 30), Number(searchParams.get("page") ?? 1)];
    const paged = (all) => ({ json: all.slice((page - 1) * size, page * size) });
    if (headers.authorization !== `Bearer ${TOKEN}`) return { status: 401, json: {} };
    if (route === state.failing) return { status: 500, json: {} };
    if (route === "GET /pulls/7") return { json: state.pull };
    if (route === "GET /pulls/7/reviews") return paged(state.reviews);
    if (route === "GET /issues/7/comments") return paged(state.comments);
    const login = /^GET \/collaborators\/(.+)\/permission$/.exec(route)?.[1];
    if (login) return { json: { permission: state.readers.includes(login) ? "read" : "write" } };
    if (state.isFork) return { status: 403, json: {} };
    if (route === "POST /issues/7/comments") {
      const user = { login: "github-actions[bot]", type: "Bot" };
      state.comments.push({ id: state.comments.length + 1, user, ...JSON.parse(body) });
      return { status: 201, json: {} };
    }
    const edited = state.comments.find(({ id }) => route === `PATCH /issues/comments/${id}`);
    return edited ? { json: Object.assign(edited, JSON.parse(body)) } : { status: 404, json: {} };
  });
  return api;
}

/** The steps of the action that the job uses, but for the upload, which is GitHub's own. */
async function runAction(workspace, inputs, env) {
  const step = STEPS.at(-1);
  const actionPath = path.join(workspace, step.uses);
  const action = parse(fs.readFileSync(path.join(actionPath, "action.yml"), "utf8"));
  const values = { "github.token": TOKEN, "runner.temp": env.RUNNER_TEMP };
  const expand = (text) => text.replace(/\$\{\{ (.+?) \}\}/g, (_, name) => values[name]);
  for (const [name, input] of Object.entries(action.inputs))
    values[`inputs.${name}`] = expand({ ...step.with, ...inputs }[name] ?? input.default);

  const [script, upload] = action.runs.steps;
  expect(script.run).not.toContain("${{");
  const own = Object.fromEntries(Object.entries(script.env).map(([name, value]) => [name, expand(value)]));
  const options = { cwd: workspace, env: { PATH: process.env.PATH, ...env, ...own, GITHUB_ACTION_PATH: actionPath } };
  const result = await run(script.shell, ["-eo", "pipefail", "-c", script.run], options);
  return { ...result, hasPage: fs.existsSync(expand(upload.with.path)) };
}

export async function pullRequest() {
  const origin = repository({ ".github/workflows/toolmint.yml": WORKFLOW });
  const state = { reviews: [], comments: [], readers: [] };
  const api = await mockGitHub(state);
  let runs = 0;

  /** Commits these agents, each with one tool of these settings. */
  async function push(branch, agents, { generates = true } = {}) {
    origin.git("checkout", "-q", ...(origin.git("branch", "--list", branch) ? [branch] : ["-b", branch]));
    for (const [name, more] of Object.entries(agents))
      origin.write(`agents/${name}/toolmint.yaml`, agent({ find: tool("listPeople", more) }));
    if (generates) expect((await generateAll(origin)).ok).toBe(true);
    origin.commit();
    if (branch === "main") return;
    const head = { sha: origin.git("rev-parse", "HEAD").trim(), ref: "$(touch injected)" };
    state.pull = { number: 7, user: { login: "Author", type: "User" }, head, base: { ref: "main" } };
  }

  async function job({ ref = "merge", depth = STEPS[0].with["fetch-depth"], pull = state.pull, inputs } = {}) {
    origin.git("checkout", "-q", "-B", "merge", "main");
    origin.git("merge", "-q", "--no-ff", "-m", "Merge", pull.head.sha);
    const temp = path.join(origin.dir, `../run-${runs++}`);
    const workspace = path.join(temp, "workspace");
    execFileSync("git", ["clone", "-q", `--depth=${depth}`, "-b", ref, pathToFileURL(origin.dir).href, workspace]);
    fs.symlinkSync(origin.at("node_modules"), path.join(workspace, "node_modules"), "junction");
    const [event, summary] = [path.join(temp, "event.json"), path.join(temp, "summary.md")];
    fs.writeFileSync(event, JSON.stringify({ pull_request: pull }));
    fs.writeFileSync(summary, "");
    const result = await runAction(workspace, inputs, {
      GITHUB_API_URL: api.origin,
      GITHUB_REPOSITORY: "depot/agents",
      GITHUB_EVENT_PATH: event,
      GITHUB_STEP_SUMMARY: summary,
      RUNNER_TEMP: temp,
    });
    expect(fs.existsSync(path.join(workspace, "injected"))).toBe(false);
    return { ...result, summary: fs.readFileSync(summary, "utf8") };
  }

  await push("main", { a: { output: ["id"] } });
  return { state, push, job };
}
