import { expect, test } from "vitest";
import { toolmintWith } from "../project/bins.js";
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
