import fs from "node:fs";
import { generate } from "toolmint";
import { describe, expect, test } from "vitest";
import { depot, depotFiles, inQuery, integer, object, refusal, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";
import { bins, diagnose, fromFile } from "./setups.js";

const posting = (body, more) => ({ paths: { "/crates": { post: { body } } }, ...more });

describe("files as people save them", () => {
  const yaml = `openapi: 3.0.0
x-common: &common { in: query, schema: { type: string, enum: [2024-01-01, no, 1.5] } }
paths:
  /bins:
    get:
      parameters: [{ <<: *common, name: day }]
      responses:
        200: { content: { application/json: { schema: { properties: { id: { type: string } } } } } }
`;

  test.each([
    ["anchors, merge keys, and unquoted dates and statuses", yaml],
    ["a BOM and CRLF", `\uFEFF${yaml.replaceAll("\n", "\r\n")}`],
  ])("%s", async (_, text) => {
    const { schema } = await depot({ ...fromFile("api.yml", text), tool: { output: ["id"] } });
    expect(schema.properties.day.enum).toEqual(["2024-01-01", "no", "1.5"]);
  });

  describe("a large YAML file, which is parsed in parts", () => {
    const padding = `x-notes: |\n${"  # not a comment\n  openapi: not a key\n\n".repeat(4000)}`;
    const large = (schemas) => `---\n# Depot\nopenapi: 3.0.0\ntags:\n- name: bins\n${padding}paths:
  /bins:
    get:
      parameters:
      - { name: size, in: query, schema: { $ref: "#/components/schemas/Size" } }
components:
# by name
  schemas:
${schemas}`;
    const size = "    Size:\n      type: integer\n      description: >\n        In kg,\n\n        whole.\n";

    test.each([
      ["plain keys", large(`    Before: { type: string }\n\n${size}    After:\n      type: boolean\n`)],
      ["CRLF", large(size).replaceAll("\n", "\r\n")],
      ["quoted keys", large(`${size}    "Page«Size»": { type: string }\n`)],
      [
        "an anchor",
        large(`    Base: &base\n      type: integer\n    Size: { <<: *base, description: "In kg, whole." }\n`),
      ],
    ])("%s", async (_, text) => {
      const { schema } = await depot(fromFile("api.yaml", text));
      expect(schema.properties.size).toEqual({ type: "integer", description: "In kg, whole." });
    });

    test("a fault is told at its line in the file", async () => {
      const text = large("    Size:\n      type: integer\n     minimum: [\n");
      const line = text.split("\n").length - 1;
      expect(await diagnose(fromFile("api.yaml", text))).toMatchObject([{ severity: "error", place: { line } }]);
    });
  });

  test("JSON with a BOM", async () => {
    const { call } = await depot(fromFile("api.json", `\uFEFF${JSON.stringify({ openapi: "3.2.0", ...bins })}`));
    expect((await call({})).ok).toBe(true);
  });

  test.each([
    ['{\n"openapi": "3.1.0"\n"paths": {}}', /not valid JSON or YAML/, 3],
    ["name: something else", /not an OpenAPI document/, 1],
    ["openapi: 4.0.0", /Version 4.0.0/, 1],
    ["openapi: 3.1.0\nx: &x { y: *x }", /alias holds itself/, 1],
  ])("%j is refused at its line", async (text, message, line) => {
    expect(await diagnose(fromFile("api.yaml", text))).toMatchObject([
      { message: expect.stringMatching(message), place: { line } },
    ]);
  });
});

describe("$ref", () => {
  test("crosses files, with siblings, in path items and parameters", async () => {
    const { schema } = await depot({
      spec: { paths: { "/bins": { $ref: "paths/bins.yaml" } } },
      tool: { operation: "listBins" },
      files: {
        "paths/bins.yaml": {
          get: {
            operationId: "listBins",
            parameters: [{ $ref: "../common parts.yaml#/Size", description: "Own text." }],
          },
        },
        "common parts.yaml": {
          Size: inQuery("size", { $ref: "#/a~1b", maximum: 9 }),
          "a/b": { ...integer, minimum: 1 },
        },
      },
    });
    expect(schema.properties.size).toEqual({ type: "integer", minimum: 1, maximum: 9, description: "Own text." });
  });

  test("finds definitions that a generator pasted inside a schema", async () => {
    const { schema } = await depot({
      spec: posting(object({ kg: { $ref: "#/$defs/Weight" } }, { $defs: { Weight: integer } })),
    });
    expect(schema.properties.kg).toEqual(integer);
  });

  test.each([
    ["http://127.0.0.1:1/crate.json", "never fetched"],
    ["../outside.json", "leads out of"],
    ["link.json", "leads out of"],
    ["gone.json", "cannot be read"],
    ["#/components/schemas/Gone", "points at nothing"],
    ["#/constructor", "points at nothing"],
  ])("%s is refused", async ($ref, message) => {
    const project = scratchProject({ ...depotFiles({ spec: posting({ $ref }) }), "../outside.json": string });
    fs.symlinkSync(project.at("../outside.json"), project.at("link.json"));
    const { diagnostics } = await generate({ config: project.config });
    expect(diagnostics).toMatchObject([
      { message: expect.stringContaining(message), place: { file: project.at("depot.json") } },
    ]);
  });

  test("a broken one is not judged until a tool reaches it", async () => {
    const spec = posting(object({ tag: string, legacy: { $ref: "#/gone" } }));
    expect(Object.keys((await depot({ spec, tool: { input: ["tag"] } })).schema.properties)).toEqual(["tag"]);
    expect(await refusal({ spec })).toContain("points at nothing");
  });

  test("a chain that never ends is refused", async () => {
    const spec = {
      paths: { "/bins": { get: { parameters: [{ $ref: "#/a" }] } } },
      a: { $ref: "#/b" },
      b: { $ref: "#/a" },
    };
    expect(await refusal({ spec })).toContain("leads back to itself");
  });
});

describe("Swagger 2.0", () => {
  const list = (name, collectionFormat) => ({ name, in: "query", type: "array", items: string, collectionFormat });

  test("host, basePath and collection formats", async () => {
    const parameters = [list("a"), list("b", "multi"), list("c", "pipes"), list("d", "ssv"), list("e", "tsv")];
    const { call, api } = await depot((origin) => ({
      spec: {
        swagger: "2.0",
        schemes: ["http"],
        host: origin.slice(7),
        basePath: "/v2/",
        paths: { "/bins": { get: { parameters } } },
      },
      api: { baseUrl: null },
    }));
    await call(Object.fromEntries(parameters.map(({ name }) => [name, ["x", "y"]])));
    expect(api.last.url).toBe("/v2/bins?a=x,y&b=x&b=y&c=x%7Cy&d=x%20y&e=x%09y");
  });

  test("form data, with and without a file", async () => {
    const field = (name, type) => ({ name, in: "formData", type, required: true });
    const paths = {
      "/notes": { post: { parameters: [field("text", "string")] }, put: { parameters: [field("scan", "file")] } },
    };
    const { toolset, api } = await depot({
      spec: { swagger: "2.0", paths },
      tools: { note: { operation: "POST /notes" }, scan: { operation: "PUT /notes" } },
    });
    await toolset.call("note", { text: "a&b" });
    expect([api.last.headers["content-type"], api.last.body]).toEqual([
      "application/x-www-form-urlencoded",
      "text=a%26b",
    ]);
    await toolset.call("scan", { scan: { name: "a.txt", content: "hello" } });
    expect(api.last.body).toMatch(/name="scan"; filename="a.txt"[\s\S]*hello/);
  });
});

test("a form field's spelled-out style applies, even where it is the default", async () => {
  const size = object({ w: integer });
  const media = { schema: object({ styled: size, plain: size }), encoding: { styled: { style: "form" } } };
  const requestBody = { content: { "application/x-www-form-urlencoded": media } };
  const { call, api } = await depot({ spec: { paths: { "/crates": { post: { requestBody } } } } });
  await call({ styled: { w: 1 }, plain: { w: 2 } });
  expect(decodeURIComponent(api.last.body)).toBe('w=1&plain={"w":2}');
});

test("an operation's own server wins, with its variables filled in", async () => {
  const { call, api } = await depot((origin) => ({
    spec: {
      servers: [{ url: "http://127.0.0.1:1" }],
      paths: {
        "/bins": { get: { servers: [{ url: `${origin}/{stage}/`, variables: { stage: { default: "live" } } }] } },
      },
    },
    api: { baseUrl: null },
  }));
  await call({});
  expect(api.last.url).toBe("/live/bins");
});

test("OpenAPI 3.2's QUERY is a read with a body", async () => {
  const { call, api, generated } = await depot({
    spec: { openapi: "3.2.0", paths: { "/bins": { query: { body: object({ q: string }) } } } },
  });
  await call({ q: "x" });
  expect([api.last.line, api.last.body, generated.t.effect]).toEqual(["QUERY /bins", '{"q":"x"}', "read"]);
});
