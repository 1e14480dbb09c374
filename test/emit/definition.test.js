import Ajv from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { depot, inQuery, integer, listOf, object, string } from "../support/depot.js";

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const posting = (body, schemas = {}) => ({
  spec: { paths: { "/things": { post: { body } } }, components: { schemas } },
});

test("a definition says each input in few words", async () => {
  const cases = {
    bounded: [
      { type: "integer", format: "int32", minimum: 0, exclusiveMaximum: 9 },
      { type: "integer", minimum: 0, exclusiveMaximum: 9 },
    ],
    big: [{ type: "integer", format: "int64" }, { type: ["integer", "string"] }],
    day: [
      { type: "string", format: "date", minLength: 0, title: "Day" },
      { type: "string", format: "date" },
    ],
    grade: [
      { type: "string", enum: ["a"], nullable: true },
      { type: ["string", "null"], enum: ["a", null] },
    ],
    either: [{ oneOf: [string, { type: "boolean" }] }, { type: ["string", "boolean"] }],
    slug: [
      { type: "string", pattern: "^a/b$" },
      { type: "string", pattern: "^a/b$" },
    ],
    ahead: [{ type: "string", pattern: "^(?!0)" }, string],
    letters: [{ type: "string", pattern: "^\\p{L}+$" }, string],
    named: [{ type: "string", pattern: "^(?<year>\\d+)$" }, string],
    legacy: [{ type: "string", pattern: "^[\\w-.]+$" }, string],
    anything: [{ type: "array" }, { type: "array", items: {} }],
    marks: [{ type: "object" }, { type: "object" }],
    counts: [
      { type: "object", additionalProperties: integer },
      { type: "object", additionalProperties: integer },
    ],
    size: [
      { type: "integer", default: 3 },
      { type: "integer", default: 3 },
    ],
  };
  const column = (index) => Object.fromEntries(Object.entries(cases).map(([name, pair]) => [name, pair[index]]));
  const { schema, call } = await depot(posting(object(column(0), { required: ["day"] })));
  expect(schema).toEqual({ type: "object", properties: column(1), required: ["day"], additionalProperties: false });
  for (const unshown of [{ ahead: "01" }, { legacy: "a b" }, { letters: "4" }, { named: "a" }]) {
    expect((await call({ day: "2031-03-04", ...unshown })).error.kind).toBe("invalid_input");
  }
});

const querying = (parameters, more) => ({ paths: { "/things": { get: { parameters, ...more } } } });
const descriptionsOf = ({ properties }) => Object.values(properties).map(({ description }) => description);
const FILLER = "The depot has kept such records for many years, in one form or another. ".repeat(20);

/** What the model is told of each text, as a tool's description and as an input's. */
async function told(texts) {
  const operation = (description) => ({ get: { description, parameters: [inQuery("p", string, { description })] } });
  const paths = texts.map((text, index) => [`/p${index}`, operation(text)]);
  const tools = paths.map(([path], index) => [`t${index}`, { operation: `GET ${path}`, description: null }]);
  const { generated } = await depot({ spec: { paths: Object.fromEntries(paths) }, tools: Object.fromEntries(tools) });
  const ofTools = tools.map(([name]) => generated[name].description);
  expect(tools.flatMap(([name]) => descriptionsOf(generated[name].inputSchema))).toEqual(ofTools);
  return ofTools;
}

test("a description within the budget stays as it is written", async () => {
  const texts = [
    "Adds a member. Gives the user admin access to every repository.",
    "The access token of a bin. Requires authentication. A 404 Not Found status means that it is gone.",
    "Indicates whether it is cold. For more information, see [paging](https://docs.example/p).",
    "Grade:\n\n| a | best |\n|---|---|\n\n```\ngrade=a\n```\n\n> [!NOTE]\n> It **must** be open.",
    "A label, in which <b> and <i> are allowed.",
    "Größe in Kilo. Wird aufgerundet.",
    FILLER.slice(0, 1024),
  ];
  expect(await told(texts)).toEqual(texts);

  const grade = { ...string, enum: ["a", "b"], default: "a", description: "Grade. One of `a` or `b`. Defaults to a." };
  expect(descriptionsOf((await depot(posting(object({ grade })))).schema)).toEqual([grade.description]);
});

test("HTML's layout goes, and past the budget so do the addresses of links", async () => {
  const html = '<p>Moves a <a href="/bins">bin</a>.</p>\r\n\r\n<p>Write `<b>x</b>` for <b>bold</b>.</p>';
  const linked = `See [the rules](https://docs.example/${"r".repeat(1024)}) first.`;
  expect(await told([html, linked])).toEqual(["Moves a bin.\n\nWrite `<b>x</b>` for bold.", "See the rules first."]);
});

test("past the budget, a description keeps its opening and its caveats, and marks each cut", async () => {
  const cases = [
    [`Zone.\n\n${FILLER}\n\nIt must be open.`, /^Zone\.\n\nThe depot .{800,}\. \[…\] It must be open\.$/],
    [
      `Owner. ${FILLER}Send a login. It is dropped otherwise. Fine.`,
      / \[…\] Send a login\. It is dropped otherwise\. \[…\]$/,
    ],
    [`Size. ${"It must be small. ".repeat(900)}It cannot be undone.`, /^Size\. .* \[…\] It cannot be undone\.$/],
    ["word ".repeat(300), /^(word ){200,}\[…\]$/],
    ["倉庫の記録です。".repeat(200), /^(倉庫の記録です。){120,} \[…\]$/],
    [`a${"😀".repeat(600)}`, /^a😀+ \[…\]$/u],
  ];
  const descriptions = await told(cases.map(([text]) => text));
  expect(descriptions).toEqual(cases.map(([, kept]) => expect.stringMatching(kept)));
  expect(descriptions.filter(({ length }) => length > 1024)).toEqual([]);
});

test("what the guards demand fits beside a description that was cut", async () => {
  const tools = { u: {}, t: { description: null, requires: ["u"] } };
  const { generated } = await depot({ spec: querying([], { description: "word ".repeat(300) }), tools });
  expect(generated.t.description).toMatch(/^.{950,1024}$/);
  expect(generated.t.description).toMatch(/\[…\]\.? Needs an earlier successful call of u\.$/);
});

test("a tool is described by its summary and its description, and neither is said twice", async () => {
  const cases = [
    ["Save Label", "Replaces any label that the bin has.", "Save Label. Replaces any label that the bin has."],
    ["List labels", "List labels. Labels are stickers.", "List labels. Labels are stickers."],
    ["List labels of a bin", "List labels", "List labels of a bin"],
    ["Get labels", undefined, "Get labels"],
    [undefined, undefined, "GET /p4"],
  ];
  const paths = cases.map(([summary, description], index) => [`/p${index}`, { get: { summary, description } }]);
  const tools = paths.map(([path], index) => [`t${index}`, { operation: `GET ${path}`, description: null }]);
  const { toolset } = await depot({ spec: { paths: Object.fromEntries(paths) }, tools: Object.fromEntries(tools) });
  expect(toolset.definitions().map(({ description }) => description)).toEqual(cases.map((each) => each[2]));
});

test("it gives an example and the names of codes, where those help and are allowed", async () => {
  const climate = { type: "integer", enum: [1, 2, 3], "x-enum-varnames": ["Ambient", "Chilled", "Frozen"] };
  const cases = {
    month: [{ ...string, description: "First month", example: 203104 }, 'First month. Example: "203104"'],
    bays: [listOf({ ...string, example: "B-7" }), 'Example: "B-7"'],
    day: [{ ...string, format: "date", example: "2031-04-01" }],
    pin: [{ ...string, format: "password", example: "hunter2" }],
    code: [{ ...string, example: "long" }],
    climate: [climate, "1 = Ambient, 2 = Chilled."],
    climates: [listOf(climate), "1 = Ambient, 2 = Chilled, 3 = Frozen."],
    state: [{ ...string, enum: ["in_use"], "x-enum-varnames": ["StateInUse"], example: "in_use" }],
  };
  const body = object(Object.fromEntries(Object.entries(cases).map(([name, [field]]) => [name, field])));
  const rules = { code: { maxLength: 2 }, climate: { enum: [1, 2], required: true } };
  const input = Object.fromEntries(Object.keys(cases).map((name) => [name, rules[name] ?? null]));
  const { schema } = await depot({ ...posting(body), tool: { input } });
  expect(descriptionsOf(schema)).toEqual(Object.values(cases).map(([, description]) => description));

  const own = await depot({ spec: querying([inQuery("month", string, { example: "203104" })]) });
  expect(descriptionsOf(own.schema)).toEqual(['Example: "203104"']);
});

test("a decimal string's bounds are given in words", async () => {
  const price = { ...string, description: "Price" };
  const fields = { price, fee: { ...price, type: ["string", "null"] }, parts: listOf(string) };
  const body = object(fields, { required: Object.keys(fields) });
  const input = {
    price: { minimum: 0.5, maximum: 500, multipleOf: 0.00000001 },
    fee: { exclusiveMinimum: 0, exclusiveMaximum: 9 },
    parts: { items: { maximum: 2 } },
  };
  const { schema } = await depot({ ...posting(body), tool: { input } });
  expect(descriptionsOf(schema)).toEqual([
    "Price. A decimal: at least 0.5, at most 500, a multiple of 0.00000001.",
    "Price. A decimal: above 0, below 9.",
    undefined,
  ]);
  expect(schema.properties.parts.items).toEqual({ type: "string", description: "A decimal: at most 2." });
});

test("an int64 is a plain integer under a bound, and shows the whitelist's pattern", async () => {
  const big = { type: "integer", format: "int64" };
  const fields = { limit: big, bay: { ...string, pattern: "^\\w+$" }, id: { ...big, enum: [1, "9007199254740993"] } };
  const input = { limit: { maximum: 50, default: 9 }, bay: { pattern: "^B", required: true }, id: null };
  const { schema, call, api } = await depot({ ...posting(object(fields)), tool: { input } });
  expect(schema.properties).toEqual({
    limit: { type: "integer", maximum: 50, default: 9 },
    bay: { type: "string", pattern: "^B" },
    id: { type: ["integer", "string"], enum: [1, "9007199254740993"] },
  });
  await call({ bay: "B", id: "9007199254740993" });
  expect(api.last?.body).toContain('"id":9007199254740993');
});

test("it says what the guards demand, without naming an internal tool", async () => {
  const row = object({ space: string, name: string });
  const body = object({ space: string, pod: object({ name: string }), to: string, text: string });
  const input = {
    space: { from: "t.space", required: true },
    "pod.name": { from: "t.name", required: true },
    to: { from: ["$user", "hidden.name", { context: "team" }], required: true },
    text: { linksFrom: "$user" },
  };
  const send = { operation: "POST /pods", input, sameRow: ["space", "pod.name"], requires: ["t", "hidden"] };
  const spec = { paths: { "/pods": { get: { returns: listOf(row) }, post: { body } } } };
  const { generated } = await depot({ spec, tools: { t: {}, hidden: { internal: true }, send } });
  expect(descriptionsOf(generated.send.inputSchema)).toEqual([
    "Must come from t (space). space and pod.name must come from one row.",
    "pod.name must come from t (name).",
    "Must come from the user's words or an earlier result or the host's list.",
    "Its links must come from the user's words.",
  ]);
  expect(generated.send.description).toBe("Works on the depot's stock. Needs an earlier successful call of t.");
});

test("a cycle is shown once, and says what repeats", async () => {
  const Crate = object({ kg: integer, inner: listOf(ref("Crate")) });
  const { schema } = await depot(posting(object({ crate: ref("Crate") }), { Crate }));
  expect(schema.properties.crate.properties.inner.items).toEqual({
    type: "object",
    description: "Same shape as the enclosing crate.",
  });
});

test("a field that repeats a cycle keeps its own description too", async () => {
  const Crate = object({ lid: { ...ref("Crate"), description: "Lid" } });
  const { schema } = await depot(posting(object({ crate: ref("Crate") }), { Crate }));
  expect(schema.properties.crate.properties.lid.description).toBe("Lid. Same shape as the enclosing crate.");
});

test("a huge input loses its deepest optional fields in the definition, and none in validation", async () => {
  const level = (depth) => {
    const branches = [..."abcdef"].map((key) => [key, depth < 9 ? ref(`Level${depth + 1}`) : string]);
    return object({ id: integer, ...Object.fromEntries(branches) }, { required: ["id"] });
  };
  const schemas = Object.fromEntries(Array.from({ length: 10 }, (_, depth) => [`Level${depth}`, level(depth)]));
  const { schema, call } = await depot(posting(ref("Level0"), schemas));
  expect(JSON.stringify(schema).length).toBeLessThan(40_000);
  let deepest = schema;
  while (deepest.properties.a) deepest = deepest.properties.a;
  expect(deepest).toEqual({
    type: "object",
    properties: { id: integer },
    required: ["id"],
    additionalProperties: true,
  });

  const nested = (depth, leaf) => (depth === 0 ? leaf : { id: 1, a: nested(depth - 1, leaf) });
  expect((await call(nested(10, "leaf"))).ok).toBe(true);
  expect((await call(nested(10, {}))).error.kind).toBe("invalid_input");
});

// Schemas and values draw on the same few keys and scalars, so that many values fit and many just miss.
const key = fc.constantFrom("a", "b", "c");
const small = fc.integer({ min: 0, max: 3 });
const scalar = fc.constantFrom(null, true, false, -1, 0, 1, 2, 3, 1.5, "", "a", "ab", "😀", "7", "9007199254740993");
const some = (required, optional) =>
  fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required), noNullPrototype: true });
const typed = (type, keywords) => some({ type: fc.constant(type) }, { nullable: fc.boolean(), ...keywords });
const numeric = { minimum: small, exclusiveMaximum: small, multipleOf: fc.constantFrom(0.5, 2) };
const { schema: anySchema } = fc.letrec((tie) => {
  const several = fc.array(tie("schema"), { minLength: 1, maxLength: 3 });
  return {
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        typed("string", {
          minLength: small,
          maxLength: small,
          pattern: fc.constantFrom("^a", "^.$", "^(?!a)", "^[\\w-.]{2}"),
        }),
        typed("number", numeric),
        typed("integer", { ...numeric, format: fc.constant("int64") }),
        typed("boolean"),
        some({ enum: fc.array(fc.oneof(scalar, fc.array(scalar, { maxLength: 1 })), { minLength: 1 }) }),
        fc.constantFrom({}, ref("Tree")),
      ),
      typed("array", { items: tie("schema"), minItems: small, uniqueItems: fc.boolean() }),
      typed("array", { prefixItems: several, items: fc.oneof(fc.boolean(), tie("schema")) }),
      typed("object", {
        properties: fc.dictionary(key, tie("schema")),
        required: fc.uniqueArray(key, { maxLength: 1 }),
        additionalProperties: fc.oneof(fc.boolean(), tie("schema")),
        maxProperties: small,
      }),
      ...["anyOf", "oneOf"].map((keyword) => some({ [keyword]: several })),
    ),
  };
});
const { value: anyValue } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    scalar,
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(key, tie("value"), { noNullPrototype: true }),
  ),
}));

test("the definition never refuses what the validator accepts", async () => {
  const schemas = fc.sample(anySchema, { seed: 3, numRuns: 150 });
  const values = fc.sample(anyValue, { seed: 3, numRuns: 200 });
  const Tree = { anyOf: [integer, listOf(ref("Tree")), object({ a: ref("Tree"), b: string })] };
  const paths = schemas.map((value, index) => [`/things${index}`, { post: { body: object({ value }) } }]);
  const tools = paths.map(([path], index) => [`t${index}`, { operation: `POST ${path}`, output: "none" }]);
  let validated;
  const beforeCall = ({ input }) => {
    validated = input;
    return { deny: "Only validation is under test." };
  };
  const spec = { paths: Object.fromEntries(paths), components: { schemas: { Tree } } };
  const { toolset, project } = await depot({ spec, tools: Object.fromEntries(tools) }, { beforeCall });

  const ajv = new Ajv({ strict: false, validateFormats: false });
  const counts = { accepted: 0, refused: 0 };
  for (const { name, inputSchema } of toolset.definitions()) {
    const admits = ajv.compile(inputSchema);
    for (const value of values) {
      validated = undefined;
      await toolset.call(name, { value });
      counts[validated ? "accepted" : "refused"]++;
      if (validated && !admits(validated)) expect.fail(JSON.stringify({ inputSchema, validated }));
    }
  }
  expect(counts.accepted).toBeGreaterThan(3000);
  expect(counts.refused).toBeGreaterThan(3000);
  expect(await project.typecheck()).toMatchObject({ code: 0, output: "" });
});
