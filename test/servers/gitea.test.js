// Tools made from the spec that a real Gitea serves, called against that Gitea.
import { beforeAll, expect, test } from "vitest";
import { PASSWORD, startGitea, USER } from "./gitea-server.js";
import { toolsetOf } from "./tools.js";

let server;

beforeAll(async () => {
  server = await startGitea();
  return server.stop;
}, 600_000);

const byToken = () => ({ AuthorizationHeaderToken: { value: server.token, prefix: "token " } });
const gitea = (tools, auth = byToken(), options = {}) =>
  toolsetOf(
    { spec: "gitea.json", baseUrl: server.url, auth, tools },
    { files: { "gitea.json": server.spec }, ...options },
  );

/** A new repository, and tools that are bound to it. */
async function inRepository(name, tools, options) {
  const bound = Object.entries(tools).map(([tool, entry]) => [
    tool,
    { ...entry, input: { owner: { value: USER }, repo: { value: name }, ...entry.input } },
  ]);
  const create = { operation: "createCurrentUserRepo", input: ["auto_init"], output: ["full_name"] };
  const toolset = await gitea({ create, ...Object.fromEntries(bound) }, byToken(), options);
  expect(await toolset.call("create", { name, auto_init: true })).toMatchObject({
    data: { full_name: `${USER}/${name}` },
  });
  return toolset;
}

const open = { operation: "issueCreateIssue", input: { title: { required: true } }, output: ["number", "title"] };

test("writes, reads with undeclared nulls, and deletes with approval", async () => {
  const events = [];
  const toolset = await inRepository(
    "issues",
    {
      open,
      close: { operation: "issueEditIssue", input: { state: { value: "closed" } }, output: ["state"] },
      get: { operation: "issueGetIssue", output: ["title", "state", "milestone.title", "user.login"] },
      remove: { operation: "issueDelete", output: "none" },
    },
    { approve: () => true, onEvent: (event) => events.push(event.type) },
  );
  expect((await toolset.call("open", { title: "Ünïcode & more" })).data).toEqual({
    number: 1,
    title: "Ünïcode & more",
  });
  await toolset.call("close", { index: "1" });
  expect((await toolset.call("get", { index: 1 })).data).toEqual({
    title: "Ünïcode & more",
    state: "closed",
    milestone: null,
    user: { login: USER },
  });
  expect(events).toContain("drift");
  expect(await toolset.call("remove", { index: 1 })).toMatchObject({ ok: true, status: 204 });
  expect((await toolset.call("get", { index: 1 })).error.kind).toBe("not_found");
});

test("follows page numbers and Link headers", async () => {
  const list = (paginate) => ({
    operation: "issueListIssues",
    input: { limit: { value: 3 } },
    output: ["number"],
    outputHeaders: ["X-Total-Count"],
    paginate,
  });
  const toolset = await inRepository("pages", {
    open,
    by_page: list({ style: "page", param: "page", max: 50 }),
    by_link: list({ style: "link", param: "page", max: 6 }),
  });
  for (let count = 1; count <= 8; count++) await toolset.call("open", { title: `Issue ${count}` });
  const numbers = ({ data }) => data.map(({ number }) => number).sort();
  expect(numbers(await toolset.call("by_page", {}))).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  const some = await toolset.call("by_link", {});
  expect(new Set(numbers(some)).size).toBe(6);
  expect(some.text).toMatch(/more/i);
  expect(Object.values(some.headers)).toEqual(["8"]);
});

test("sends paths with slashes and uploads, and reads text", async () => {
  const filepath = { slashes: true };
  const toolset = await inRepository("files", {
    open,
    write: { operation: "repoCreateFile", input: { filepath }, output: ["content.path"] },
    read: { operation: "repoGetRawFile", input: { filepath }, output: "all" },
    attach: { operation: "issueCreateIssueAttachment", output: ["name", "size"] },
  });
  expect((await toolset.call("write", { filepath: "docs/a b.md", content: btoa("# Guide\n") })).data).toEqual({
    content: { path: "docs/a b.md" },
  });
  expect((await toolset.call("read", { filepath: "docs/a b.md" })).data).toBe("# Guide\n");
  await toolset.call("open", { title: "With a file" });
  const attachment = { name: "note.txt", content: btoa("hello"), encoding: "base64" };
  expect((await toolset.call("attach", { index: 1, attachment })).data).toEqual({ name: "note.txt", size: 5 });
});

test("translates a conflict, a refused value and a wrong credential", async () => {
  const toolset = await inRepository("twice", {});
  expect(await toolset.call("create", { name: "twice" })).toMatchObject({
    error: { kind: "conflict" },
    text: expect.stringContaining("already exists"),
  });
  expect((await toolset.call("create", { name: "no spaces" })).error.kind).toBe("rejected");

  const me = { operation: "userGetCurrent", output: ["login"] };
  const asUser = async (password) => (await gitea({ me }, { BasicAuth: { username: USER, password } })).call("me", {});
  expect((await asUser(PASSWORD)).data).toEqual({ login: USER });
  expect((await asUser("not-the-password")).error.kind).toBe("unauthorized");
});
