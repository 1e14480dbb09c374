// Values that have more than one spelling on the wire, or in a model's arguments.
import { generate } from "toolmint";
import { describe, expect, test } from "vitest";
import { outcome } from "../support/calls.js";
import { depot, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { FILES } from "../support/files.js";

const FORM = "application/x-www-form-urlencoded";
const MULTIPART = "multipart/form-data";
const taking = (content) => ({ paths: { "/bin": { post: { requestBody: { required: true, content } } } } });
const partsOf = ({ bytes, headers }) =>
  new Response(bytes, { headers: { "content-type": headers["content-type"] } }).formData();

describe("an empty list in a form", () => {
  const tags = listOf(string);
  const inner = object({ tags, note: { type: ["string", "null"] } });
  const schema = object({
    plain: tags,
    joined: tags,
    deep: tags,
    json: tags,
    inner,
    lines: listOf(inner),
    whole: inner,
  });
  const deep = { style: "deepObject" };
  const encoding = {
    joined: { explode: false },
    deep,
    json: { contentType: "application/json" },
    inner: deep,
    lines: deep,
  };

  test.each([FORM, MULTIPART])("clears its field in %s, at any depth", async (type) => {
    const { api, call } = await depot({ spec: taking({ [type]: { schema, encoding } }) });
    const empty = { tags: [], note: null };
    await call({ plain: [], joined: [], deep: [], json: [], inner: empty, lines: [{ tags: [] }], whole: empty });
    expect(Object.fromEntries(await partsOf(api.last))).toEqual({
      plain: "",
      joined: "",
      deep: "",
      json: "[]",
      "inner[tags]": "",
      "inner[note]": "",
      "lines[0][tags]": "",
      whole: '{"tags":[],"note":null}',
    });
    await call({ plain: ["a"], inner: {} });
    expect([...(await partsOf(api.last))]).toEqual([["plain", "a"]]);
  });

  test("is refused where the field is required", async () => {
    const { api, call } = await depot({ spec: taking({ [FORM]: { schema: { ...schema, required: ["plain"] } } }) });
    expect([outcome(await call({ plain: [] })), api.requests]).toEqual(["invalid_input", []]);
  });
});

describe("a file's media type", () => {
  const bytes = { type: "string", format: "binary" };
  const jpeg = { name: "bay", content: FILES["image/jpeg"].toString("base64"), encoding: "base64" };
  const ink = (more) => ({ name: "bay", content: "ink", ...more });
  const images = ["image/png", "image/jpeg"];
  const UNTYPED = "application/octet-stream";

  test.each([
    [
      images,
      [ink({ contentType: "IMAGE/JPEG" }), "image/jpeg"],
      [jpeg, "image/jpeg"],
      [ink({ name: "a.PNG" }), "image/png"],
    ],
    [
      images,
      [ink(), /needs a contentType.*image\/png, image\/jpeg/],
      [ink({ contentType: "text/html" }), /is text\/html/],
    ],
    [
      ["image/png"],
      [ink(), "image/png"],
      [ink({ contentType: UNTYPED }), "image/png"],
      [jpeg, /is image\/jpeg, and the API takes image\/png/],
    ],
    [["image/*"], [jpeg, "image/jpeg"], [ink({ contentType: "text/html" }), /takes image\/\*/], [ink(), UNTYPED]],
    [
      ["image/png", UNTYPED],
      [jpeg, UNTYPED],
      [ink(), UNTYPED],
      [ink({ contentType: "image/png" }), "image/png"],
    ],
    [["*/*"], [jpeg, "image/jpeg"], [ink({ contentType: "text/csv; header=present" }), /^text\/csv; header=present$/]],
  ])("among %j, as a body and as a part", async (types, ...calls) => {
    const content = Object.fromEntries(types.map((type) => [type, { schema: bytes }]));
    const form = { schema: object({ file: bytes }), encoding: { file: { contentType: types.join(", ") } } };
    const spec = { paths: { ...taking(content).paths, "/form": taking({ [MULTIPART]: form }).paths["/bin"] } };
    const { api, toolset } = await depot({ spec, tools: { t: {}, form: { operation: "POST /form" } } });
    for (const [file, expected] of calls) {
      const whole = await toolset.call("t", { body: file });
      const asBody = whole.ok ? api.last.headers["content-type"] : whole.text;
      const part = await toolset.call("form", { file });
      const asPart = part.ok ? /Content-Type: (.*)/.exec(api.last.body)[1] : part.text;
      for (const found of [asBody, asPart])
        expect(found).toEqual(typeof expected === "string" ? expected : expect.stringMatching(expected));
    }
  });

  test("contentType allows one, and a type that the spec gains is a widening", async () => {
    const spec = taking({ "image/png": { schema: bytes }, "image/jpeg": { schema: bytes } });
    const { project, toolset } = await depot({ spec, tools: { t: {}, pinned: { contentType: "image/png" } } });
    expect(outcome(await toolset.call("pinned", { body: jpeg }))).toBe("invalid_input");
    project.write("depot.json", project.read("depot.json").replace('"image/jpeg":', '"image/gif":{},$&'));
    const { widenings } = await generate({ config: project.config });
    expect(widenings).toEqual([{ tool: "t", message: expect.stringContaining("image/gif") }]);
  });
});

test("convert: base64 writes the alphabet that the spec names, and the lock holds it", async () => {
  const body = object({
    a: { ...string, format: "base64url" },
    b: { ...string, contentEncoding: "base64url" },
    c: string,
  });
  const convert = { convert: "base64" };
  const spec = { paths: { "/memos": { post: { body } } } };
  const { api, call, project } = await depot({ spec, tool: { input: { a: convert, b: convert, c: convert } } });
  await call({ a: "ok?no>!", b: "ok?no>!", c: "ok?no>!" });
  expect(JSON.parse(api.last.body)).toEqual({ a: "b2s_bm8-IQ", b: "b2s_bm8-IQ", c: "b2s/bm8+IQ==" });
  project.write("depot.json", project.read("depot.json").replace('"format":"base64url"', '"format":"byte"'));
  expect((await generate({ config: project.config })).widenings).toHaveLength(1);
});

test.each([
  [["application/xml", "application/json"], {}, "application/json"],
  [["application/pdf"], {}, "application/pdf"],
  [["application/pdf", "image/png"], {}, "application/pdf, image/png"],
  [undefined, {}, "text/csv"],
  [undefined, { 201: { description: "made", schema: string } }, "text/csv"],
])("produces %j is asked for, though a response has no schema", async (produces, more, accept) => {
  const get = { produces, responses: { 200: { description: "ok" }, ...more } };
  const { api, call } = await depot({
    spec: { swagger: "2.0", produces: ["text/csv"], paths: { "/report": { get } } },
  });
  api.reply({ body: "" });
  expect([outcome(await call()), api.last.headers.accept]).toEqual(["ok", accept]);
});

describe("an enum value in another case", () => {
  const state = { enum: ["OPEN", "CLOSED"] };
  const card = object({ type: { const: "card" }, last: integer, state }, { required: ["type"] });
  const bank = object({ type: { const: "bank" }, last: string, state: string }, { required: ["type"] });
  const body = object({
    states: listOf(state),
    unit: { enum: ["mb", "Mb", "GB", 1] },
    open: { anyOf: [state, string] },
    method: { oneOf: [card, bank] },
  });
  const spec = { paths: { "/bins": { post: { body, parameters: [inQuery("state", state)] } } } };

  test("is repaired where only one fits, and the value as given does not", async () => {
    const { api, call } = await depot({ spec });
    await call({
      states: ["open", "Closed"],
      unit: "gb",
      open: "open",
      method: { type: "Card", last: "7", state: "open" },
    });
    const method = { type: "card", last: 7, state: "OPEN" };
    expect(JSON.parse(api.last.body)).toEqual({ states: ["OPEN", "CLOSED"], unit: "GB", open: "open", method });
    for (const args of [{ unit: "MB" }, { states: ["opened"] }])
      expect(outcome(await call(args))).toBe("invalid_input");
  });

  test("is what guards see, and stays within the whitelist's enum", async () => {
    const tool = { input: { state: { enum: ["OPEN"], required: true } }, approval: true };
    const asked = [];
    const { api, call } = await depot({ spec, tool }, { approve: ({ input }) => asked.push(input) > 0 });
    expect([outcome(await call({ state: "open" })), outcome(await call({ state: "closed" }))]).toEqual([
      "ok",
      "invalid_input",
    ]);
    expect([asked, api.last.url]).toEqual([[{ state: "OPEN" }], "/bins?state=OPEN"]);
  });
});

test("a description keeps each sentence that says what the call does", async () => {
  const description = "Gives the user admin access to every repository. Sends a welcome email.";
  const spec = { paths: { "/members": { post: { summary: "Add a member", description } } } };
  const { toolset } = await depot({ spec, tool: { description: null } });
  expect(toolset.definitions()[0].description).toBe(`Add a member. ${description}`);
});
