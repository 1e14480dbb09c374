import fs from "node:fs";
import { generate } from "toolmint";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { said } from "../project/bins.js";
import { depotSpec, inPath, object, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";
import { shopSpec } from "./shop.js";

/** Whatever `init` writes must generate as it stands. */
async function initialised(spec, ...flags) {
  const project = scratchProject({ "specs/shop.json": spec });
  const { code, output } = await project.toolmint("init", "specs/shop.json", ...flags);
  expect(code, output).toBe(0);
  const result = await generate({ config: project.config });
  expect(result.ok, said(result)).toBe(true);
  const text = project.read("toolmint.yaml");
  return { project, output, text, api: parse(text).apis.shop };
}

test("it allows nothing, and points editors at a schema that exists", async () => {
  const { project, text, api } = await initialised(shopSpec());
  expect(api).toEqual({ spec: "specs/shop.json", tools: null });
  expect(fs.existsSync(project.at(/\$schema=(.*)/.exec(text)[1]))).toBe(true);
});

test.each(["toolmint.yaml", "toolmint.yml"])("it never replaces or shadows %s", async (name) => {
  const project = scratchProject({ "shop.json": shopSpec(), [name]: "mine" });
  expect(await project.toolmint("init", "shop.json")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("already exists"),
  });
  expect(project.read(name)).toBe("mine");
});

test("it reads no URL, and writes nothing for a file that is no spec", async () => {
  const project = scratchProject();
  expect((await project.toolmint("init", "http://127.0.0.1:1/openapi.json")).stderr).toContain("toolmint pull");
  expect((await project.toolmint("init", "package.json")).stderr).toContain("not an OpenAPI document");
  expect(project.exists("toolmint.yaml")).toBe(false);
});

test("a relative server becomes a variable", async () => {
  const { api, text } = await initialised(shopSpec({ servers: [{ url: "/api/v1" }] }), "--all");
  expect(api.baseUrl).toEqual({ env: "SHOP_URL" });
  expect(text).toContain("ends in /api/v1");
});

const securitySchemes = {
  basic: { type: "http", scheme: "basic" },
  bearer: { type: "http", scheme: "bearer" },
  key: { type: "apiKey", in: "header", name: "Authorization", description: 'Needs the prefix "Token".' },
  oauth: { type: "oauth2", flows: { clientCredentials: { tokenUrl: "/token", scopes: {} } } },
};
const env = (name) => ({ env: `SHOP_${name}` });

test.each([
  [[{ basic: [] }, { bearer: [] }], { bearer: env("TOKEN") }],
  [[{ basic: [] }], { basic: { username: env("USERNAME"), password: env("PASSWORD") } }],
  [[{ key: [] }], { key: { ...env("TOKEN"), prefix: "Token " } }],
  [
    [{ oauth: [] }],
    { oauth: { clientId: env("CLIENT_ID"), clientSecret: env("CLIENT_SECRET"), tokenUrl: env("TOKEN_URL") } },
  ],
])("security %j is wired to the environment", async (security, auth) => {
  expect((await initialised(shopSpec({ security, components: { securitySchemes } }), "--all")).api.auth).toEqual(auth);
});

test("operations with different schemes each get theirs", async () => {
  const spec = shopSpec({ security: [{ bearer: [] }], components: { securitySchemes } });
  spec.paths["/items"].post.security = [{ basic: [] }];
  const { api } = await initialised(spec, "--all");
  expect([Object.keys(api.auth), Object.keys(api.tools).length]).toEqual([["basic", "bearer"], 5]);
});

test("--all projects no sensitive field", async () => {
  const { tools } = (await initialised(shopSpec(), "--all")).api;
  const output = ["total", "results.id", "results.name", "results.colour", "results.maker.name"];
  expect(tools.list_items).toEqual({ operation: "listItems", input: "all", output });
  expect(tools.delete_items_by_id).toEqual({ operation: "DELETE /items/{id}", input: "all", output: "none" });
});

test("--all makes readable names, whatever the ids are", async () => {
  const ids = {
    "/a/{a_id}": "read_a_a__a_id__get",
    "/b": "UsersController_findAll",
    "/c": "issues/list-for-repo",
    "/d": "twice",
    "/e": "twice",
    "/f": "2fa",
    "/g": "一覧",
    "/api/v2/h": undefined,
    "/i": `get${"VeryLong".repeat(10)}Thing`,
    "/j": "null",
    "/k": "a: b\n# c",
  };
  const item = (route, operationId) => ({
    get: { operationId, parameters: route.includes("{") ? [inPath("a_id")] : [] },
  });
  const paths = Object.fromEntries(Object.entries(ids).map(([route, id]) => [route, item(route, id)]));
  const { tools } = (await initialised(depotSpec({ paths }), "--all")).api;
  const long = expect.stringMatching(/^get_[a-z_]{45,54}_thing$/);
  const names = [
    "read_a",
    "users_find_all",
    "issues_list_for_repo",
    "twice",
    "get_e",
    "op_2fa",
    "get_g",
    "get_h",
    long,
    "null",
    "a_b_c",
  ];
  expect(Object.keys(tools)).toEqual(names);
});

test("--all names what it leaves out, and why", async () => {
  const paths = {
    "/good": { get: { returns: object({ "a.b": string, "*": string, "x, y": string }) } },
    "/bad": { get: { parameters: [{ $ref: "#/nowhere" }] } },
    "/gone": { $ref: "#/gone" },
    "/vague": { get: { returns: { $ref: "#/unknown" } } },
    "/token": { get: { returns: string } },
  };
  const { api, output, text } = await initialised(depotSpec({ paths }), "--all");
  expect(Object.values(api.tools).map((tool) => tool.output)).toEqual([['"a.b"', '"*"', "x, y"], "none", "none"]);
  for (const where of [output, text]) expect(where).toMatch(/Left out \/gone: .*Left out GET \/bad: .*#\/nowhere/s);
});

test.each([
  "apis:\n  first:\n    spec: first.json\n    tools:\n      TOOL: { operation: GET /a, output: none } # Mine.\n      # Later.\n\n# Where.\noutDir: out\n",
  "apis:\r\n    first:\r\n        spec: first.json\r\n        tools:\r\n            TOOL: { operation: GET /a, output: none }",
])("it adds a second API, and keeps every line of %j", async (layout) => {
  const spec = depotSpec({
    servers: [{ url: "https://127.0.0.1:1" }],
    paths: { "/a": { get: { operationId: "getA" } } },
  });
  const text = layout.replace("TOOL", "get_a");
  const project = scratchProject({ "first.json": spec, "second.json": spec, "toolmint.yaml": text });
  expect((await project.toolmint("init", "second.json", "--all")).stdout).toContain("Added second to toolmint.yaml");
  const edited = project.read("toolmint.yaml");
  expect(edited.replace(/(\r?\n){2} +second:(\r?\n .*)+/, "").trimEnd()).toBe(text.trimEnd());
  expect((await generate({ config: project.config })).tools).toEqual(["get_a", "second_get_a"]);
  expect((await project.toolmint("init", "first.json")).stderr).toContain('"first" already exists');
  expect(project.read("toolmint.yaml")).toBe(edited);
});

test.each([
  [{ "tsconfig.json": { compilerOptions: { module: "nodenext" } } }, undefined],
  [{ "tsconfig.json": { compilerOptions: { module: "nodenext", rewriteRelativeImportExtensions: true } } }, "ts"],
  [
    {
      "tsconfig.json": '{ "extends": "./base.json", // Shared.\n}',
      "base.json": { compilerOptions: { moduleResolution: "Bundler", noEmit: true } },
    },
    "none",
  ],
  [{ "tsconfig.json": { compilerOptions: { moduleResolution: "bundler" } } }, undefined],
  [{ "deno.json": {} }, "ts"],
])("importExtension suits %j", async (files, extension) => {
  const project = scratchProject({ "shop.json": shopSpec(), ...files });
  expect((await project.toolmint("init", "shop.json")).code).toBe(0);
  expect(parse(project.read("toolmint.yaml")).importExtension).toBe(extension);
});

const wrappingSpec = (code) => {
  const wrapped = { get: { returns: object({ code, msg: string, data: object({ id: string }) }) } };
  const paths = { "/a": wrapped, "/b": wrapped, "/health": { get: { returns: object({ up: string }) } } };
  return depotSpec({ servers: [{ url: "https://127.0.0.1:1" }], paths });
};

test("an envelope that the spec makes plain is checked and unwrapped, but for operations without it", async () => {
  const { api, project } = await initialised(wrappingSpec({ type: "integer", description: "0: success" }), "--all");
  expect(api).toMatchObject({ okWhen: { code: [0] }, unwrap: "data" });
  expect(api.tools.get_a.output).toEqual(["id"]);
  expect(api.tools.get_health).toMatchObject({ output: ["up"], unwrap: false, okWhen: {} });
  expect((await project.toolmint("add", "GET /b", "GET /health")).code).toBe(0);
  expect(said(await generate({ config: project.config }))).toBe("");
});

test("a code whose meaning the spec does not give is left to a person", async () => {
  const { api, text } = await initialised(wrappingSpec({ type: "integer" }));
  expect([api.okWhen, api.unwrap, text]).toEqual([undefined, undefined, expect.stringContaining("# okWhen: { code:")]);
});
