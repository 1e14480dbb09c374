// What is sent is what was asked for, or nothing.
import { expect, test } from "vitest";
import { outcome } from "../support/calls.js";
import { depot, inPath, inQuery, integer, listOf, object, refusal, string } from "../support/depot.js";

const number = { type: "number" };
const on = (method, operation, path = "/bins", more) => ({ paths: { [path]: { [method]: operation } }, ...more });

test("a number is sent with the digits that it came with, or refused", async () => {
  const { api, call } = await depot({ spec: on("post", { body: object({ amount: number, memo: {} }) }) });
  for (const digits of ["19.9", "0.30000000000000004", "100000000000000000000", "1e+300"]) {
    await call(`{"amount":${digits}}`);
    expect(api.last.body).toBe(`{"amount":${digits}}`);
  }
  await call('{"memo":[9007199254740993]}');
  expect(api.last.body).toBe('{"memo":[9007199254740993]}');

  const sent = api.requests.length;
  for (const digits of ["9007199254740993", "1.123456789012345678", "9.007199254740993e15", "1e400", "1e-400"]) {
    expect((await call(`{"amount":${digits}}`)).text).toContain(`${digits} cannot be sent exactly`);
    expect(outcome(await call({ amount: digits }))).toBe("invalid_input");
  }
  expect(api.requests).toHaveLength(sent);
});

test("outside JSON, a number has no exponent", async () => {
  const parameters = [
    inPath("at", number),
    inQuery("above", listOf(number)),
    inQuery("rate", number, { in: "header" }),
  ];
  const { api, call } = await depot({ spec: on("get", { parameters }, "/rates/{at}") });
  await call({ at: 1e21, above: [5e-7], rate: -1.5e-8 });
  expect([api.last.url, api.last.headers.rate]).toEqual([
    "/rates/1000000000000000000000?above=0.0000005",
    "-0.000000015",
  ]);
});

test.each([
  ["patch", "invalid_input"],
  ["put", "invalid_input"],
  ["post", "ok"],
])("in the body of a %s, a null that the field cannot hold is %s", async (method, expected) => {
  const body = object({ keeper: string, place: object({ bay: string }), note: { type: ["string", "null"] } });
  const { api, call } = await depot({ spec: on(method, { parameters: [inQuery("why")], body }) });
  expect([outcome(await call({ keeper: null })), outcome(await call({ place: { bay: null } }))]).toEqual([
    expected,
    expected,
  ]);
  await call({ why: null, note: null });
  expect([api.last.url, api.last.body]).toEqual(["/bins", '{"note":null}']);
});

test("an optional input with from needs a decision, and a required one takes no empty list", async () => {
  const spec = {
    paths: {
      "/bins": {
        get: { returns: listOf(object({ id: string })) },
        post: { body: object({ ids: { ...listOf(string), type: ["array", "null"] } }) },
      },
    },
  };
  const archive = (rules) => ({ operation: "POST /bins", input: { ids: { from: "t.id", ...rules } } });
  expect(await refusal({ spec, tools: { t: {}, archive: archive() } })).toMatch(/ids is optional.*required/);
  const tools = { t: {}, strict: archive({ required: true }), lax: archive({ required: false }) };
  const run = (await depot({ spec, tools })).toolset.startRun();
  for (const args of [{}, { ids: null }, { ids: [] }]) {
    expect([outcome(await run.call("strict", args)), outcome(await run.call("lax", args))]).toEqual([
      "invalid_input",
      "ok",
    ]);
  }
});

test("an apostrophe stays inside an OData literal, and is left alone elsewhere", async () => {
  const parameters = [inPath("shelf"), inPath("key"), inPath("file")];
  const { api, call } = await depot({ spec: on("get", { parameters }, "/Shelves(Name='{shelf}',Key={key})/{file}") });
  await call({ shelf: "a')/b", key: "k", file: "it's" });
  expect(api.last.url).toBe("/Shelves(Name='a%27%27%29%2Fb',Key=k)/it%27s");
});

test("a required object of optional parameters may be empty, unless the whitelist requires it", async () => {
  const spec = on("get", { parameters: [inQuery("pageable", object({ page: integer }), { required: true })] });
  const { toolset } = await depot({ spec, tools: { t: {}, strict: { input: { pageable: { required: true } } } } });
  const outcomes = [await toolset.call("t", { pageable: {} }), await toolset.call("strict", { pageable: {} })];
  expect(outcomes.map(outcome)).toEqual(["ok", "invalid_input"]);
});

test("naming a field that an optional body requires makes it required", async () => {
  const content = { "application/json": { schema: object({ text: string, tag: string }, { required: ["text"] }) } };
  const { schema } = await depot({ spec: on("post", { requestBody: { content } }), tool: { input: ["text"] } });
  expect(schema.required).toEqual(["text"]);
});

test.each([
  ["3.2.0", 'tags="a"&tags="b"'],
  ["3.1.0", 'tags=["a","b"]'],
])("in %s, a form's list with a content type is sent as %s", async (openapi, sent) => {
  const form = { schema: object({ tags: listOf(string) }), encoding: { tags: { contentType: "application/json" } } };
  const requestBody = { required: true, content: { "application/x-www-form-urlencoded": form } };
  const { api, call } = await depot({ spec: on("post", { requestBody }, "/bins", { openapi }) });
  await call({ tags: ["a", "b"] });
  expect(decodeURIComponent(api.last.body)).toBe(sent);
});

test("a whole query follows its encoding", async () => {
  const form = {
    schema: object({ ids: listOf(integer), zone: string }),
    encoding: { ids: { style: "form", explode: false } },
  };
  const parameters = [{ name: "q", in: "querystring", content: { "application/x-www-form-urlencoded": form } }];
  const { api, call } = await depot({ spec: on("get", { parameters }, "/bins", { openapi: "3.2.0" }) });
  await call({ q: { ids: [1, 2], zone: "n" } });
  expect(api.last.url).toBe("/bins?ids=1,2&zone=n");
});

test("an enum's member past 2^53 keeps every digit", async () => {
  const spec = `openapi: 3.1.0
info: { title: Depot, version: "1" }
paths:
  /bins:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, properties: { site: { type: integer, format: int64, enum: [7, 9007199254740993] } } }
      responses: { "200": { description: ok } }`;
  const { api, call } = await depot({
    spec: on("post", {}),
    api: { spec: "depot.yaml" },
    files: { "depot.yaml": spec },
  });
  for (const args of ['{"site":9007199254740993}', { site: "9007199254740993" }]) {
    await call(args);
    expect(api.last.body).toBe('{"site":9007199254740993}');
  }
  expect([outcome(await call({ site: 7 })), outcome(await call({ site: "9007199254740992" }))]).toEqual([
    "ok",
    "invalid_input",
  ]);
});

test("numeric bounds apply to a string that holds a decimal", async () => {
  const spec = on("post", { body: object({ sum: { type: "string", maxLength: 30 } }) });
  const { api, call } = await depot({ spec, tool: { input: { sum: { minimum: 50, maximum: 100, required: true } } } });
  await call({ sum: "99.50" });
  expect(api.last.body).toBe('{"sum":"99.50"}');
  for (const sum of ["100.000000000000000001", "49", "1e2", "ninety"])
    expect(outcome(await call({ sum }))).toBe("invalid_input");
});

test("an operation that answers with no JSON still asks for it, for its errors", async () => {
  const error = { description: "no", content: { "application/problem+json": {} } };
  const csv = { description: "ok", content: { "text/csv": {} } };
  const paths = {
    "/bins": { get: { responses: { 200: csv, 404: error } }, post: { responses: { 204: {}, 404: error } } },
  };
  const { api, toolset } = await depot({ spec: { paths }, tools: { t: {}, w: { operation: "POST /bins" } } });
  await toolset.call("t");
  await toolset.call("w");
  expect(api.requests.map(({ headers }) => headers.accept)).toEqual([
    "text/csv, application/problem+json;q=0.5",
    "application/problem+json",
  ]);
});

test("a response's bytes are read by the Encoding Standard", async () => {
  const { api, call } = await depot({ spec: on("get", {}) });
  for (const [charset, body] of [
    ["windows-1252", Buffer.from([0x22, 0x80, 0x22])],
    ["utf8mb4", Buffer.from('"€"')],
    ["utf-8", Buffer.from('\ufeff"€"', "utf16le")],
  ]) {
    api.reply({ body, headers: { "content-type": `application/json; charset=${charset}` } });
    expect((await call()).data).toBe("€");
  }
});
