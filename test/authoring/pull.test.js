import { describe, expect, test } from "vitest";
import { toolmintWith } from "../project/bins.js";
import { depotSpec } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";
import { scratchProject } from "../support/project.js";
import { shopSpec } from "./shop.js";

const notes = "x".repeat(120_000);
const largeYaml = `openapi: 3.1.0\nx-notes: ${notes}\npaths: {}\ncomponents:\n`;
const largeJson = JSON.stringify({
  openapi: "3.1.0",
  notes,
  paths: {},
  components: { schemas: { Bin: { type: "object" } } },
});

async function sourced(files) {
  const server = await mockApi();
  const shop = { spec: "specs/shop.json", source: `${server.origin}/openapi.json`, tools: null };
  const project = scratchProject({ "toolmint.yaml": { apis: { shop } }, ...files });
  return { server, project, pull: () => toolmintWith(project, { no_proxy: "127.0.0.1" }, "pull") };
}

test("it copies the source byte for byte, and is the only command that asks for it", async () => {
  const { server, project, pull } = await sourced();
  const body = `${JSON.stringify(shopSpec(), null, 3)}\r\n`;
  server.reply({ status: 302, headers: { location: "/v2.json" } }, { body });
  expect((await pull()).stdout).toContain("shop.json: updated");
  expect(project.read("specs/shop.json")).toBe(body);
  expect((await pull()).stdout).toContain("shop.json: unchanged");
  for (const command of ["generate", "list"]) expect((await project.toolmint(command)).code).toBe(0);
  expect(server.requests.map(({ url }) => url)).toEqual(["/openapi.json", "/v2.json", "/openapi.json"]);
});

test.each([
  ["an error", { status: 503, json: shopSpec() }, "answered 503"],
  ["a login page", { body: "<html>Sign in</html>" }, "not an OpenAPI document"],
  ["half a document", { body: JSON.stringify(shopSpec()).slice(0, 200) }, "not valid"],
  ["an error that names a version", { json: { swagger: "not found" } }, "Version not found"],
  ["a document without paths", { body: "openapi: 3.1.0\ninfo: {}" }, "no paths"],
  ["a large YAML file with a broken part", { body: `${largeYaml}  schemas:\n    Bin: { type: [\n` }, "not valid"],
  ["a large JSON file with a broken part", { body: largeJson.replace('"object"', '"object" "type"') }, "not valid"],
  ["a lost connection", (_, response) => void response.destroy(), "Cannot pull"],
])("%s leaves the spec as it was", async (_, reply, message) => {
  const { server, project, pull } = await sourced({ "specs/shop.json": "earlier" });
  server.reply(reply);
  expect(await pull()).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(project.read("specs/shop.json")).toBe("earlier");
});

test("with no source, it says how to give one", async () => {
  const project = scratchProject({ "toolmint.yaml": { apis: { shop: { spec: "shop.json", tools: null } } } });
  expect(await project.toolmint("pull")).toMatchObject({ code: 1, stderr: expect.stringContaining("source:") });
});

describe("an API that shows strangers less", () => {
  const SCHEMES = {
    bearer: { type: "http", scheme: "bearer" },
    query: { type: "apiKey", in: "query", name: "key" },
    oauth: { type: "oauth2", flows: { clientCredentials: { tokenUrl: "/token", scopes: {} } } },
  };
  const small = depotSpec({ components: { securitySchemes: SCHEMES }, paths: { "/health": { get: {} } } });
  const whole = depotSpec({ ...small, paths: { ...small.paths, "/bins": { get: {} } } });
  const KEY = "key-of-the-depot";
  const secret = { env: "DEPOT_KEY" };
  const bySender = (request) => {
    if (request.url === "/token") return { json: { access_token: KEY } };
    return { json: JSON.stringify([request.url, request.headers]).includes(KEY) ? whole : small };
  };

  async function guarded(settingsAt, { files = { "depot.json": whole }, env = { DEPOT_KEY: KEY } } = {}) {
    const [server, other] = [await mockApi(), await mockApi()];
    for (const each of [server, other]) each.reply(bySender);
    const tools = { list_bins: { operation: "GET /bins", output: "none" } };
    const own = { spec: "depot.json", source: `${server.origin}/spec?v=1`, baseUrl: `${server.origin}/v2`, tools };
    const depot = { ...own, auth: { bearer: secret }, ...settingsAt?.(other.origin) };
    const project = scratchProject({ "toolmint.yaml": { apis: { depot } }, ...files });
    const pull = () => toolmintWith(project, { no_proxy: "127.0.0.1", ...env }, "pull");
    return { server, other, pull, spec: () => JSON.parse(project.read("depot.json")) };
  }

  test.each([
    ["a token", {}],
    ["a key in the query", { auth: { query: secret } }],
    ["a header", { auth: undefined, headers: { "X-Key": secret, "X-User": { context: "user" } } }],
    ["an OAuth client", { auth: { oauth: { clientId: "agent", clientSecret: secret } } }],
  ])("is sent %s, and where it redirects to is not", async (_, settings) => {
    const { server, other, pull, spec } = await guarded(() => settings, { files: {} });
    expect([await pull(), spec()]).toMatchObject([{ code: 0, stderr: expect.not.stringContaining("warning") }, whole]);
    server.reply((request) =>
      request.url === "/token" ? bySender(request) : { status: 307, headers: { location: other.origin + request.url } },
    );
    const { code, stderr } = await pull();
    expect([code, spec(), other.last.url]).toEqual([0, small, "/spec?v=1"]);
    expect(stderr).toContain("lacks GET /bins, which list_bins allows");
  });

  test("a source at another origin gets nothing, until it redirects to the API", async () => {
    const { server, other, pull, spec } = await guarded((origin) => ({ source: `${origin}/spec` }));
    other.reply({ status: 302, headers: { location: `${server.origin}/spec` } });
    expect([(await pull()).code, spec(), other.last.headers.authorization]).toEqual([0, whole, undefined]);
  });

  test("without the credential's value, the spec is replaced only if no allowed operation goes", async () => {
    const { server, pull, spec } = await guarded(undefined, { env: { DEPOT_KEY: "" } });
    const refused = await pull();
    expect([refused.code, spec()]).toEqual([1, whole]);
    expect(refused.stderr).toMatch(/lacks GET \/bins.*No credential was sent.*DEPOT_KEY/s);
    server.reply({ json: { ...whole, tags: [] } });
    expect([await pull(), spec()]).toMatchObject([
      { code: 0, stderr: expect.stringContaining("DEPOT_KEY") },
      { tags: [] },
    ]);
  });
});
