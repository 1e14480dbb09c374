import { expect, test } from "vitest";
import { depot, inQuery, integer, refusal } from "../support/depot.js";
import { bins, diagnose, fromFile } from "./setups.js";

const api = `openapi: 3.1.0
paths:
  /bins:
    get:
      parameters:
        - name: size
          in: query
          schema: &count { type: integer }
        - { name: page, in: query, schema: *count }
        - { name: aisle, in: query, schema: { type: string, enum: [1.10, 08, 09] } }
`;
const LIST = "$.paths['/bins'].get.parameters";
const withOverlay = (actions, text = api) => ({
  spec: bins,
  api: { spec: "api.yaml", overlays: ["fix.yaml"] },
  files: { "api.yaml": text, "fix.yaml": typeof actions === "string" ? actions : { overlay: "1.1.0", actions } },
});
const argumentsAfter = async (...args) => (await depot(withOverlay(...args))).schema.properties;

test("an error shows its place in the spec, and an overlay that fixes it", async () => {
  const broken = api.replace("&count { type: integer }", "{ type: Quantity }").replace("*count", "{}");
  const [{ place, hint }] = await diagnose(fromFile("api.yaml", broken));
  expect(place).toMatchObject({ line: 8, column: 19 });
  const target = JSON.parse(/target: (".*?")/.exec(hint)[1]);
  expect((await argumentsAfter([{ target, update: { type: "integer" } }], broken)).size).toEqual(integer);
});

test("remove, and append to a list", async () => {
  const actions = [
    { target: "$..parameters[?@.name == 'size']", remove: true },
    { target: LIST, update: inQuery("zone") },
  ];
  expect(Object.keys(await argumentsAfter(actions))).toEqual(["page", "aisle", "zone"]);
});

test("a node that is selected twice is changed once", async () => {
  expect(Object.keys(await argumentsAfter([{ target: `${LIST}[0,-3]`, remove: true }]))).toEqual(["page", "aisle"]);
  const appendTwice = { target: `${LIST}[2,2].schema.enum`, update: "x" };
  const removeLast = { target: `${LIST}[2].schema.enum[-1]`, remove: true };
  expect((await argumentsAfter([appendTwice, removeLast])).aisle.enum).toEqual(["1.10", "08", "09"]);
});

test("a change does not show through an alias", async () => {
  const { size, page } = await argumentsAfter([{ target: `${LIST}[0].schema`, update: { maximum: 9 } }]);
  expect([size, page]).toEqual([{ ...integer, maximum: 9 }, integer]);
});

test("codes keep their spelling through remove, update and copy", async () => {
  const { aisle, page } = await argumentsAfter(`actions:
    - { target: "${LIST}[2].schema.enum[0]", remove: true }
    - { target: "${LIST}[2].schema", update: { enum: [2.50], default: 08 } }
    - { target: "${LIST}[1].schema", copy: "${LIST}[2].schema" }`);
  expect(aisle).toMatchObject({ enum: ["08", "09", "2.50"], default: "08" });
  expect(page).toEqual(aisle);
});

test("a large JSON spec is changed part by part", async () => {
  const paths = { "/bins": { get: { parameters: [inQuery("size", { $ref: "#/components/schemas/Size" })] } } };
  const text = JSON.stringify({
    openapi: "3.1.0",
    notes: "x".repeat(120_000),
    paths,
    components: { schemas: { Size: true } },
  });
  expect(await argumentsAfter([{ target: "$.components.schemas", update: { Size: integer } }], text)).toEqual({
    size: integer,
  });
});

test("a target that matches nothing gives a warning, and later actions apply", async () => {
  const { diagnostics, schema, project } = await depot(
    withOverlay([
      { target: "$.paths['/gone']", update: {} },
      { target: `${LIST}[1:]`, remove: true },
    ]),
  );
  expect(diagnostics).toMatchObject([
    {
      severity: "warning",
      message: expect.stringContaining("matches nothing"),
      place: { file: project.at("fix.yaml") },
    },
  ]);
  expect(Object.keys(schema.properties)).toEqual(["size"]);
  expect((await project.toolmint("list")).code).toBe(0);
});

test.each([
  [{ target: "paths[", update: {} }, "not valid JSONPath"],
  [{ target: "$.paths", updat: {} }, "no key updat"],
  [{ target: `${LIST}[0]`, update: null }, "use remove: true"],
  [{ target: `${LIST}[0]`, update: { schema: null } }, "null cannot be merged into schema"],
  [{ target: "$.paths['/bins'].get", update: { parameters: null } }, "null cannot be merged into parameters"],
  [{ target: "$", remove: true }, "whole document"],
  [{ target: `${LIST}[0]`, copy: `${LIST}[1:]` }, "matches 2"],
  [{ target: `${LIST}[0]`, copy: "$.gone" }, "matches nothing"],
  [{ target: `${LIST}[0]`, copy: `${LIST}[1]`, update: {} }, "both update and copy"],
])("%j is refused", async (action, message) => {
  expect(await refusal(withOverlay([action]))).toContain(message);
});

test("a repeated key in an overlay is refused", async () => {
  const overlay = `actions: [{ target: "${LIST}[0].schema", update: { maximum: 1, maximum: 9 } }]`;
  expect(await refusal(withOverlay(overlay))).toContain('"maximum" is given twice');
});
