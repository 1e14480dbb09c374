// A search by POST, as FastAPI describes one: nested filters that take lists, each of them nullable.
import { expect, test } from "vitest";
import { outcome } from "../support/calls.js";
import { depot, inPath, integer, listOf, object, refusal, string } from "../support/depot.js";

const orNull = (schema) => ({ anyOf: [schema, { type: "null" }] });
const filter = object({
  tags: orNull(object({ all: orNull(listOf(string)) })),
  sites: listOf(integer),
  either: { anyOf: [string, listOf(string)] },
  name: orNull(string),
});
const on = (method, input) => ({
  spec: { paths: { "/bins/filter": { [method]: { body: filter } } } },
  tool: { input },
});

// biome-ignore format: one case a line
test.for([
  [{ "tags.all": { context: "key" } }, "cold", { tags: { all: ["cold"] } }],
  [{ "tags.all": { context: "key" } }, ["cold", "dry"], { tags: { all: ["cold", "dry"] } }],
  [{ "tags.all": { env: "DEPOT_UNSET", default: "cold" } }, "", { tags: { all: ["cold"] } }],
  [{ "tags.all": { context: "key", prefix: "t:" } }, ["cold", "dry"], { tags: { all: ["t:cold", "t:dry"] } }],
  [{ sites: { context: "key" } }, "7", { sites: [7] }],
  [{ sites: { context: "key" } }, ["7", 8], { sites: [7, 8] }],
  [{ either: { context: "key" } }, "cold", { either: "cold" }],
  [{ name: { context: "key" }, sites: { sameAs: "name" } }, "7", { name: "7", sites: [7] }],
])("%j sends the host's %j as %j", async ([input, key, body]) => {
  const { api, call } = await depot(on("post", input));
  await call({}, { context: { key } });
  expect(JSON.parse(api.last.body)).toEqual(body);
});

test("a host's value that is missing, or has an item of another type, is named by its whole path", async () => {
  const { api, call } = await depot(on("post", { "tags.all": { context: "tag" }, sites: { context: "sites" } }));
  expect((await call({}, { context: { sites: 7 } })).text).toContain("the context key tag, needed for tags.all,");
  const mistyped = await call({}, { context: { tag: "cold", sites: [7, "north"] } });
  expect(mistyped.text).toContain("the value for sites is not a valid integer");
  expect(api.requests).toEqual([]);
});

test.for([
  ["post", { required: true }, "invalid_input"],
  ["post", { required: true, enum: ["a", null] }, "ok"],
  ["post", {}, "ok"],
  ["patch", { required: true }, "ok"],
])("in a %s, null for an optional field with %j is %s", async ([method, name, expected]) => {
  const { call } = await depot(on(method, { name }));
  expect(outcome(await call({ name: null }))).toBe(expected);
  expect(outcome(await call({ name: "a" }))).toBe("ok");
});

test("a target takes its key from the same place in the write's path, whatever the argument is called", async () => {
  const paths = {
    "/bins/{bin}/empty": { post: { parameters: [inPath("bin")] } },
    "/bins/{id}": { get: { parameters: [inPath("id")], returns: object({ id: string }) } },
    "/sites/{id}": { get: { parameters: [inPath("id")], returns: object({ id: string }) } },
  };
  const readBy = (operation) => ({
    spec: { paths },
    tools: { t: { input: { bin: { as: "bin_id" } }, target: "read" }, read: { operation, output: ["id"] } },
  });
  const { api, call } = await depot(readBy("GET /bins/{id}"));
  api.reply({ json: { id: "b1" } });
  await call({ bin_id: "b1" });
  expect(api.requests.map(({ line }) => line)).toEqual(["GET /bins/b1", "POST /bins/b1/empty"]);
  expect(await refusal(readBy("GET /sites/{id}"))).toContain("read needs id");
});

test("a login for a spec with no schemes is told where to declare one", async () => {
  const auth = { basic: { username: "depot", password: { env: "DEPOT_PASSWORD" } } };
  expect(await refusal({ ...on("post", []), api: { auth } })).toContain("basic: { type: http, scheme: basic }");
});

test("a filter's prefix goes before each of the host's values", async () => {
  const paths = { "/bins": { get: { returns: listOf(object({ tag: string })) } } };
  const { api, call } = await depot({ spec: { paths }, tool: { where: { tag: { context: "key", prefix: "t:" } } } });
  api.reply({ json: ["t:a", "t:b", "t:a,b"].map((tag) => ({ tag })) });
  expect((await call({}, { context: { key: ["a", "b"] } })).data).toEqual([{ tag: "t:a" }, { tag: "t:b" }]);
});
