// An operation that says nothing of security gets the API's credential.
import { generate } from "toolmint";
import { expect, test } from "vitest";
import { changesSince } from "../review/support.js";
import { bearer, outcome } from "../support/calls.js";
import { depot, depotFiles, depotSpec, object, string } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";
import { scratchProject } from "../support/project.js";

const inHeader = (name) => ({ type: "apiKey", in: "header", name });
const SCHEMES = { user: bearer, admin: bearer, key: inHeader("x-key"), app: inHeader("x-app") };
const needing = (...names) => ({ security: [Object.fromEntries(names.map((name) => [name, []]))] });
const authOf = (...names) => Object.fromEntries(names.map((name) => [name, { value: name }]));
const specOf = ({ post = {}, get = {}, others = [], schemes = SCHEMES, ...more } = {}) => ({
  components: { securitySchemes: schemes },
  paths: { "/bins": { post, get }, ...Object.fromEntries(others.map((other, at) => [`/other${at}`, { get: other }])) },
  ...more,
});
const tool = { operation: "POST /bins" };
const sentIn = ({ headers }) => ["authorization", "x-key", "x-app"].flatMap((name) => headers[name] ?? []).join(" + ");
const [user, admin] = [needing("user"), needing("admin")];

test.each([
  ["the only scheme", { schemes: { user: bearer } }, ["user"], "Bearer user"],
  ["what most operations take", { get: admin, others: [user, user] }, ["admin", "user"], "Bearer user"],
  ["in a tie, what its path takes", { get: user, others: [admin] }, ["admin", "user"], "Bearer user"],
  ["or else the first in auth", { others: [admin, user] }, ["user", "admin"], "Bearer user"],
  ["only what auth has", { others: [admin, admin, user] }, ["user"], "Bearer user"],
  ["schemes that go together", { get: needing("key", "app") }, ["user", "key", "app"], "key + app"],
  ["all of auth that fits, if no operation names any", {}, ["user", "admin", "key"], "Bearer user + key"],
  ["nothing under security: []", { post: { security: [] }, get: user }, ["user"], ""],
  ["nothing under security: [{}]", { post: { security: [{}] }, get: user }, ["user"], ""],
  ["nothing under the spec's security: []", { security: [], get: user }, ["user"], ""],
  ["nothing without auth", { get: user }, [], ""],
])("it gets %s", async (_, spec, names, sent) => {
  const { api, call } = await depot({ spec: specOf(spec), tool, api: { auth: authOf(...names) } });
  expect([outcome(await call()), sentIn(api.last)]).toEqual(["ok", sent]);
});

test("a user's own token in headers is not replaced", async () => {
  const headers = { Authorization: { context: "token" } };
  const { api, call } = await depot({ spec: specOf({ get: user }), tool, api: { auth: authOf("user"), headers } });
  await call({}, { context: { token: "Bearer mine" } });
  expect(sentIn(api.last)).toBe("Bearer mine");
});

test("a server of the operation's own gets none", async () => {
  const other = await mockApi();
  const { api, toolset } = await depot((origin) => ({
    spec: specOf({
      servers: [{ url: origin }],
      post: { servers: [{ url: other.origin }] },
      get: { servers: [{ url: `${origin}/v2` }] },
    }),
    tools: { t: tool, read: { operation: "GET /bins" } },
    api: { baseUrl: null, auth: authOf("user") },
  }));
  await Promise.all([toolset.call("t"), toolset.call("read")]);
  expect([sentIn(other.last), sentIn(api.last)]).toEqual(["", "Bearer user"]);
});

test.each([[[]], [["user"]]])("the host's provider is asked, and auth %j is no fallback", async (names) => {
  const apis = { depot: { credentials: ({ token }) => token && { user: token } } };
  const { api, call } = await depot({ spec: specOf({ get: user }), tool, api: { auth: authOf(...names) } }, { apis });
  expect(outcome(await call({}, { context: {} }))).toBe("misconfigured");
  await call({}, { context: { token: "mine" } });
  expect(api.requests.map(sentIn)).toEqual(["Bearer mine"]);
});

test.each([
  ["drops security: []", { post: { security: [] }, get: user }, { get: user }],
  ["makes another credential the usual one", { get: user }, { get: user, others: [admin, admin] }],
])("a spec that %s is a widening", async (_, before, after) => {
  const { project } = await depot({ spec: specOf(before), tool, api: { auth: authOf("user", "admin") } });
  project.write("depot.json", depotSpec(specOf(after)));
  const { ok, widenings } = await generate({ config: project.config });
  expect([ok, widenings]).toEqual([
    false,
    expect.arrayContaining([{ tool: "t", message: expect.stringContaining("Sends the credential") }]),
  ]);
});

/** A project whose lock is as format 2 had it: with no credential, `Accept`, other file types or alphabet. */
async function withOldLock(setup) {
  const project = scratchProject(depotFiles(setup));
  await generate({ config: project.config });
  const lock = JSON.parse(project.read("toolmint.lock.json"), (key, value) =>
    ["accept", "otherTypes", "urlSafe"].includes(key) ? undefined : value,
  );
  Object.assign(lock.tools.t.reach, { auth: undefined, security: undefined });
  project.write("toolmint.lock.json", { ...lock, format: 2 });
  return project;
}

const file = { schema: { ...string, format: "binary" } };
const auth = authOf("user");
test.each([
  ["the credential", { spec: specOf({ get: user }), tool, api: { auth } }],
  ["Accept", { spec: { swagger: "2.0", produces: ["application/pdf"], paths: { "/bins": { get: {} } } } }],
  [
    "a file's types",
    { spec: { paths: { "/bins": { post: { requestBody: { content: { "image/png": file, "image/gif": file } } } } } } },
  ],
  [
    "the alphabet",
    {
      spec: { paths: { "/bins": { post: { body: object({ a: { ...string, format: "base64url" } }) } } } },
      tool: { input: { a: { convert: "base64" } } },
    },
  ],
])("an older lock that lacks %s is upgraded with no change", async (_, setup) => {
  const project = await withOldLock(setup);
  expect(await changesSince(project, project.at("toolmint.lock.json"))).toEqual([]);
  expect(await generate({ config: project.config })).toMatchObject({ ok: true, widenings: [] });
});

test("an upgrade does not hide security that the spec has begun to state", async () => {
  const project = await withOldLock({ spec: specOf({ post: user }), tool, api: { auth } });
  expect((await generate({ config: project.config })).ok).toBe(false);
});

test("init wires a scheme that no operation names", async () => {
  const spec = depotSpec(specOf({ schemes: { login: { type: "http", scheme: "basic" }, user: bearer } }));
  const project = scratchProject({ "depot.json": spec });
  await project.toolmint("init", "depot.json");
  expect(project.read("toolmint.yaml")).toMatch(/^ +auth:\n +user: /m);
});
