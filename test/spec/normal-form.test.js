// The parts of the normal form that are read for other stages, checked where they are made.
import { expect, test } from "vitest";
import { loadSpec } from "../../src/spec/load.ts";
import { scratchProject } from "../support/project.js";

async function operation(body) {
  const text = `openapi: 3.2.0\npaths:\n  /bins:\n    get:${body}`;
  const project = scratchProject({ "api.yaml": text });
  const { spec } = await loadSpec({ file: project.at("api.yaml"), folder: project.dir });
  return spec.read(spec.find("GET /bins")[0]);
}

const parameter = async (fields) =>
  (await operation(`\n      parameters: [{ name: n, in: query, ${fields} }]`)).parameters[0];

test.each([
  "{ type: integer, enum: [1, 9007199254740993, -9223372036854775807] }",
  "{ type: integer, enum: [1, '9007199254740993', '-9223372036854775807'] }",
  "{ enum: [1, 9007199254740993, -9223372036854775807] }",
  "{ allOf: [{ enum: [1, 9007199254740992, 9007199254740993, -9223372036854775807] }, { enum: [1, 9007199254740993, -9223372036854775807] }] }",
])("an int64 enum keeps each digit in %s", async (schema) => {
  expect((await parameter(`schema: ${schema}`)).schema.variants).toMatchObject([
    { type: "integer", constraints: { format: "int64", enum: [1, "9007199254740993", "-9223372036854775807"] } },
  ]);
});

test.each([
  ["example: 08, schema: { type: string, example: x }", "08"],
  ["examples: { a: { value: 1.10 }, b: { value: x } }, schema: { type: string }", "1.10"],
  ["examples: { a: { $ref: '#/gone' } }, schema: { type: number, examples: [1.10, 2] }", 1.1],
  [
    "content: { application/json: { example: { id: 08 }, schema: { properties: { id: { type: string } } } } }",
    { id: "08" },
  ],
  ["schema: { type: string }", undefined],
])("the first example of { %s }", async (fields, example) => {
  expect((await parameter(fields)).example()).toEqual(example);
});

test.each([
  "type: integer, enum: [1, 2], x-enum-varnames: [Open, Shut]",
  "allOf: [{ type: integer, enum: [1, 2], x-enumNames: [Open, Shut] }]",
  "type: integer, enum: [1, 2], x-ms-enum: { values: [{ value: 1, name: Open }, { value: 2, name: Shut }] }",
  "oneOf: [{ const: 1, title: Open }, { const: 2, title: Shut }]",
])("the names of enum values in { %s }", async (keywords) => {
  const { schema } = await parameter(`schema: { ${keywords} }`);
  expect([...schema.enumNames]).toEqual([
    [1, "Open"],
    [2, "Shut"],
  ]);
});

test("a list of names of another length is not used", async () => {
  expect((await parameter("schema: { enum: [1, 2], x-enum-varnames: [Shut] }")).schema.enumNames.size).toBe(0);
});

test("scopes, error responses, and a querystring's encoding", async () => {
  const { scopes, errorResponses, parameters } = await operation(`
      security: [{ oauth: [read, write], key: [] }, {}]
      parameters:
        - name: q
          in: querystring
          content:
            application/x-www-form-urlencoded:
              encoding: { ids: { explode: false }, filter: { contentType: application/json } }
      responses:
        200: { description: ok }
        4xx: { description: Refused., content: { application/problem+json: { schema: { type: object } } } }
        500: { $ref: "#/gone" }
        default: { description: Failed. }`);
  expect(scopes.map((schemes) => Object.fromEntries(schemes))).toEqual([{ oauth: ["read", "write"], key: [] }, {}]);
  expect(Object.fromEntries(parameters[0].encoding)).toEqual({
    ids: { style: "form", explode: false },
    filter: { contentType: "application/json" },
  });
  const [broken, refused, failed, ...others] = errorResponses();
  expect([refused.status, refused.content()[0].type, refused.content()[0].schema.variants[0].type]).toEqual([
    "4XX",
    "application/problem+json",
    "object",
  ]);
  expect([broken.status, broken.content(), failed.status, failed.content(), others]).toEqual([
    "500",
    [],
    "default",
    [],
    [],
  ]);
});
