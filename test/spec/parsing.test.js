// A spec's text is read as its author meant it, or refused at the place that says why.
import fc from "fast-check";
import { createToolset } from "toolmint/runtime";
import { describe, expect, test } from "vitest";
import { depot, depotSpec, inQuery, string } from "../support/depot.js";
import { bins, diagnose, fromFile, generated } from "./setups.js";

const PADDING = "x".repeat(120_000);
const SIZES = [
  ["small", ""],
  ["large", PADDING],
];

const jsonSpec = (schema, notes = "", more = "") => `{"openapi": "3.0.3", "x-notes": "${notes}",
"paths": {"/bins": {"get": {"parameters": [{"name": "n", "in": "query", "schema": {"$ref": "#/components/schemas/N"}}]}}},
"components": {"schemas": {${more}
"N": ${schema}}}}`;

const yamlSpec = (schema, notes = "", more = "") => `openapi: 3.0.3
x-notes: "${notes}"
paths:
  /bins:
    get:
      operationId: listBins
      parameters: [{ name: n, in: query, schema: { $ref: "#/components/schemas/N" } }]
components:
  schemas:${more}
    N: ${schema}
`;

const schemaOfN = async (text) => (await depot(fromFile("api", text))).schema.properties.n;
const errors = async (...args) => (await diagnose(...args)).filter(({ severity }) => severity === "error");

describe.each(SIZES)("a %s file", (_, notes) => {
  test.each([
    '{"type": "integer", /* the "cap" } */ "maximum": 10}',
    '{"type": "integer", // it\'s agreed\n"maximum": 10 // for now\n}',
    '{"type": "integer", "maximum": 10,}',
    "{type: integer, 'maximum': 10, x-see: http://a/b}",
  ])("JSON with %j keeps every key", async (schema) => {
    expect(await schemaOfN(jsonSpec(schema, notes))).toEqual({ type: "integer", maximum: 10 });
  });

  test("JSON may start with a comment, and a fault beside a comment is refused", async () => {
    expect(await schemaOfN(`// Depot\n${jsonSpec('{"type": "integer"}', notes)}`)).toEqual({ type: "integer" });
    const text = jsonSpec('{"type": "integer", /* cap */ maximum: 10}', notes);
    expect(await errors(fromFile("api", text))).toMatchObject([{ place: { line: 4, column: 36 } }]);
  });

  test.each([
    ["a bound in JSON", jsonSpec('{"type": "integer", "maximum": 1,\n "maximum": 9}', notes), "maximum", 5, 2],
    ["a component in JSON", jsonSpec('{"type": "integer"}', notes, '"N": {"type": "string"},'), "N", 4, 1],
    ["a bound in YAML", yamlSpec("\n      maximum: 1\n      type: integer\n      maximum: 9", notes), "maximum", 13, 7],
    ["a type in flow YAML", yamlSpec("{ type: string, type: integer }", notes), "type", 10, 24],
    ["a component in YAML", yamlSpec("{ type: integer }", notes, "\n    N: { type: string }"), "N", 11, 5],
    ["a top-level key", `${yamlSpec("{ type: integer }", notes)}paths: {}\n`, "paths", 11, 1],
    [
      "a path",
      yamlSpec("{ type: integer }", notes).replace("components:", "  /bins: { post: {} }\ncomponents:"),
      "/bins",
      8,
      3,
    ],
  ])("%s that is given twice is reported at the second", async (_, text, key, line, column) => {
    expect(await errors(fromFile("api", text))).toMatchObject([
      { message: `The key "${key}" is given twice.`, place: { line, column } },
    ]);
  });

  test("a repeat does no harm where no tool reaches it, or where both values are the same", async () => {
    const json = jsonSpec('{"type": "integer", "type": "integer"}', notes, '"A": {}, "A": {"a": 1, "a": 2},');
    const yaml = yamlSpec("{ type: integer, type: integer }", notes, "\n    A: {}\n    A: { a: 1, a: 2 }");
    for (const text of [json, yaml]) expect(await schemaOfN(text)).toEqual({ type: "integer" });
  });

  test("codes keep their spelling", async () => {
    const yaml = yamlSpec("{ type: string, enum: ['07', 08, 1.10, 0x1F, 1e3, True, 7], default: 08 }", notes);
    expect(await schemaOfN(yaml)).toMatchObject({
      enum: ["07", "08", "1.10", "0x1F", "1e3", "True", "7"],
      default: "08",
    });
    const json = jsonSpec('{"type": "string", "enum": [1.10, 9007199254740993], "default": 1.10}', notes);
    expect(await schemaOfN(json)).toMatchObject({ enum: ["1.10", "9007199254740993"], default: "1.10" });
  });
});

test("a large JSON spec is split rightly, whatever its strings hold", async () => {
  const text = fc.string({
    unit: fc.constantFrom('"', "\\", "{", "}", "[", "]", ",", ":", "/", "'", "a"),
    minLength: 1,
  });
  const codes = fc.sample(fc.uniqueArray(text, { minLength: 2 }), { seed: 12, numRuns: 40 });
  const schemas = Object.fromEntries(
    codes.map((values, n) => [`C${n}`, { ...string, enum: values, [`x-${values[0]}`]: 1 }]),
  );
  const parameters = codes.map((_, n) => inQuery(`c${n}`, { $ref: `#/components/schemas/C${n}` }));
  const spec = depotSpec({ "x-notes": PADDING, paths: { "/bins": { get: { parameters } } }, components: { schemas } });
  const { schema } = await depot(fromFile("api", JSON.stringify(spec, null, 1)));
  expect(Object.values(schema.properties).map((property) => property.enum)).toEqual(codes);
});

describe("a repeated key", () => {
  const twice = yamlSpec("{ type: integer }").replace("components:", "      parameters: []\ncomponents:");

  test("is reported when the operation is named by its id", async () => {
    expect(await errors({ ...fromFile("api", twice), tool: { operation: "listBins" } })).toMatchObject([
      { message: 'The key "parameters" is given twice.', place: { line: 8 } },
    ]);
  });

  test("is named when it hides the operation", async () => {
    const text = yamlSpec("{}").replace("components:", "  /bins: { post: {} }\ncomponents:");
    const diagnostics = await diagnose({ ...fromFile("api", text), tool: { operation: "listBins" } });
    expect(diagnostics.map(({ message }) => message)).toContain('The key "/bins" is given twice.');
  });

  test("is reported through a merge key", async () => {
    const text = yamlSpec("{ <<: *base }", "", "\n    Base: &base { type: integer, maximum: 1, maximum: 9 }");
    expect(await errors(fromFile("api", text))).toMatchObject([{ message: 'The key "maximum" is given twice.' }]);
  });

  test("is fixed by the overlay that its hint shows", async () => {
    const [{ hint }] = await errors(fromFile("api", twice));
    const actions = [
      { target: JSON.parse(/target: (".*?")/.exec(hint)[1]), remove: true },
      { target: "$.paths['/bins'].get", update: { parameters: [inQuery("zone")] } },
    ];
    const { schema } = await depot({
      ...fromFile("api", twice),
      api: { spec: "api", overlays: ["fix.yaml"] },
      files: { api: twice, "fix.yaml": { actions } },
    });
    expect(Object.keys(schema.properties)).toEqual(["zone"]);
  });
});

describe("a number's spelling", () => {
  test.each([
    ["{ type: string, const: 1.10 }", /"1\.10"/],
    ["{ enum: [08, 09] }", /"enum":\["08","09"\]/],
    ["{ type: array, items: { type: string }, default: [7, 08] }", /"default":\["7","08"\]/],
    ["{ type: object, properties: { 08: { type: string } }, required: [08] }", /"required":\["08"\]/],
    ["{ type: number, enum: [1.0, 2.50], default: 1.0 }", /"enum":\[1,2\.5\].*"default":1\b/],
    ["{ type: integer, default: 9007199254740993, format: int64 }", /"default":"9007199254740993"/],
  ])("in %s", async (schema, expected) => {
    expect(JSON.stringify(await schemaOfN(yamlSpec(schema)))).toMatch(expected);
  });

  test("in a server's variable and a parameter's name", async () => {
    const { call, api, schema } = await depot((origin) => ({
      ...fromFile(
        "api",
        `${yamlSpec("{ type: string }").replace("name: n", "name: 08")}servers: [{ url: "${origin}/{v}", variables: { v: { default: 1.0 } } }]`,
      ),
      api: { spec: "api", baseUrl: null },
    }));
    await call({ [Object.keys(schema.properties)[0]]: "x" });
    expect(api.last.url).toBe("/1.0/bins?08=x");
  });
});

describe("bytes", () => {
  const text = yamlSpec("{ type: string, enum: [groß, klein] }");
  const utf16 = (content) => Buffer.from(`\uFEFF${content}`, "utf16le");

  test.each([
    ["little", utf16],
    ["big", (content) => utf16(content).swap16()],
  ])("a spec and an overlay in %s-endian UTF-16", async (_, encode) => {
    const overlay = "actions: [{ target: $.components.schemas.N.enum, update: mäßig }]";
    const setup = { ...fromFile("api", ""), api: { spec: "api", overlays: ["fix"] } };
    const { project, diagnostics } = await generated(setup, { api: encode(text), fix: encode(overlay) });
    expect(diagnostics).toEqual([]);
    const [{ inputSchema }] = createToolset((await project.load()).tools).definitions();
    expect(inputSchema.properties.n.enum).toEqual(["groß", "klein", "mäßig"]);
  });

  test.each([
    ["UTF-8", (content) => Buffer.from(content)],
    ["UTF-8 with a byte order mark", (content) => Buffer.from(`\uFEFF${content}`)],
    ["UTF-16", utf16],
  ])("the keys and values of a large spec in %s are decoded", async (_, encode) => {
    // The last byte of à is a no-break space in Latin-1, and that of … a line end.
    const values = ["à", "ą…", "箱📦"];
    const schema = JSON.stringify({ type: "string", enum: values });
    const reference = '{"$ref": "#/components/schemas/Größe"}';
    const json = jsonSpec(reference, PADDING, `"Größe": ${schema}, "Gr\\u00f6n": {},`);
    for (const content of [json, yamlSpec(schema, PADDING)]) {
      const { project, diagnostics } = await generated(fromFile("api", ""), { api: encode(content) });
      expect(diagnostics).toEqual([]);
      expect((await project.load()).t.inputSchema.properties.n.enum).toEqual(values);
    }
  });

  test.each([
    ["an enum", text],
    ["a parameter's name", yamlSpec("{}").replace("name: n", "name: größe")],
    ["a property's name", yamlSpec("{ type: object, properties: { größe: { type: string } } }")],
  ])("invalid ones in %s are refused", async (_, content) => {
    expect(await errors(fromFile("api", ""), { api: Buffer.from(content, "latin1") })).toMatchObject([
      { message: expect.stringContaining("not valid UTF-8"), hint: "Save the file as UTF-8." },
    ]);
  });

  test("invalid ones in a description give a warning, and a valid replacement character gives none", async () => {
    const api = Buffer.from(yamlSpec("{ type: string, description: Größe }"), "latin1");
    expect(await diagnose(fromFile("api", ""), { api })).toMatchObject([{ severity: "warning", place: { line: 10 } }]);
    expect(await diagnose(fromFile("api", yamlSpec("{ type: string, enum: [\uFFFD] }")))).toEqual([]);
  });
});

describe.each(SIZES)("a hint names what pasting left in a %s file:", (_, notes) => {
  const text = yamlSpec("\n      type: integer\n      maximum: 9", notes);

  test.each([
    ["a fence around YAML", `\`\`\`yaml\n${text}\`\`\`\n`, "Line 1 is a Markdown fence"],
    ["a fence around JSON", `\`\`\`json\n${jsonSpec("{}", notes)}\n\`\`\`\n`, "Line 1 is a Markdown fence"],
    ["a no-break space after a colon", text.replace("type: ", "type:\u00a0"), "Line 11 has a no-break space"],
    ["no-break spaces as indentation", text.replace("      max", "\u00a0\u00a0max"), "Line 12 has a no-break space"],
    ["one in a flow map", yamlSpec("{ type: integer, maximum:\u00a09 }", notes), "Line 10 has a no-break space"],
    ["one that makes text of a schema", yamlSpec("\n      type:\u00a0integer", notes), "Line 11 has a no-break space"],
    ["one before a flag", text.replace("in: query", "in: query, required: \u00a0true"), "Line 7 has a no-break space"],
    ["one in JSON", jsonSpec('{\u00a0"type": "integer"}', notes), "Line 4 has a no-break space"],
  ])("%s", async (_, content, hint) => {
    expect(await errors(fromFile("api", content))).toMatchObject([{ hint: expect.stringContaining(hint) }]);
  });
});

test("a no-break space does no harm in a description, or where no tool reaches it", async () => {
  const text = yamlSpec('{ type: integer, description: "Taille:\u00a0kg" }', "", "\n    A: { type:\u00a0string }");
  expect(await diagnose(fromFile("api", text))).toEqual([]);
});

test("a bound that is no number is not dropped in silence", async () => {
  expect(await diagnose(fromFile("api", yamlSpec("\n      type: integer\n      maximum: 1,000")))).toMatchObject([
    { severity: "warning", message: expect.stringContaining("maximum 1,000 is not a number") },
  ]);
});

test("a whitelist in a Markdown fence gets the same hint", async () => {
  expect(await errors({ spec: bins, files: { "toolmint.yaml": "```yaml\napis: {}\n```\n" } })).toMatchObject([
    { hint: expect.stringContaining("Line 1 is a Markdown fence") },
  ]);
});
