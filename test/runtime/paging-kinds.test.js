// The ways in which real APIs page. Each list is whole, or says that it is not.
import { describe, expect, test } from "vitest";
import { outcome } from "../support/calls.js";
import { depot, inQuery, integer, listOf, object, refusal, string } from "../support/depot.js";

const boolean = { type: "boolean" };
const rows = listOf(object({ id: integer, place: listOf({}) }));
const at = (schema = integer) => [inQuery("at", schema), inQuery("zone")];
const setup = (fields, paginate, { parameters = at(), body, ...tool } = {}) => ({
  spec: { paths: { "/bins": { [body ? "post" : "get"]: { parameters, body, returns: object({ rows, ...fields }) } } } },
  tool: { effect: "read", output: ["rows.id"], paginate: paginate && { param: "at", max: 9, ...paginate }, ...tool },
});
const page = (ids, more, headers) => ({ json: { rows: ids.map((id) => ({ id })), ...more }, headers });

/** The ids, whether they are `truncated`, and what each request asked for. */
async function gathered(project, replies, args = {}) {
  const { api, call } = await depot(project);
  api.reply(...replies);
  const result = await call(args);
  const asked = api.requests.map(({ url, body }) => body || url.slice("/bins?".length));
  return { ids: result.data?.rows.map(({ id }) => id), truncated: result.truncated, asked, result };
}

describe("a next link", () => {
  const relations = (rel, url) => listOf(object({ [rel]: string, [url]: string }));
  const href = object({ href: string });

  // biome-ignore format: one case a line
  test.for([
    [{}, { links: { next: "/bins?at=7" } }],
    [{}, { _links: { next: { href: "/bins?at=7" } } }],
    [{}, { links: [{ rel: "self", href: "/bins?at=1" }, { rel: "next", href: "?at=7" }] }],
    [{ _links: object({ self: href, next: href }) }, { _links: { next: { href: "bins?at=7" } } }],
    [{ link: relations("relation", "url") }, { link: [{ relation: "self", url: "/bins?at=1" }, { relation: "next", url: "/bins?at=7" }] }],
    [{ links: object({ next: { oneOf: [string, href] } }) }, { links: { next: "/bins?at=7" } }],
    [{}, { _links: { next: { href: "/bins?at=7{&sort}", templated: true } } }],
    [{ paging: object({ next: string }) }, { paging: { next: "/bins?at=7" } }],
    [{ more: relations("rel", "href") }, { more: [{ rel: "self", href: "/bins?at=1" }, { rel: "next", href: "/bins?at=7" }] }, "more.href"],
    [{ onward: href }, { onward: { href: "/bins?at=7" } }, "onward"],
  ])("is followed where the spec has %j and the answer %j", async ([fields, link, next]) => {
    const found = await gathered(setup(fields, { style: "link", next }), [page([1], link), page([2])]);
    expect(found).toMatchObject({ ids: [1, 2], truncated: false, asked: ["", "at=7"] });
  });

  test("decides every parameter in param, also one that it drops", async () => {
    const project = (max) => setup({}, { style: "link", param: ["at", "zone"], max });
    const replies = [page([1], { next: "/bins?at=7" }), page([2])];
    expect((await gathered(project(9), replies, { zone: "n" })).asked).toEqual(["zone=n", "at=7"]);
    expect((await gathered(project(1), replies, { zone: "n" })).result.text).toContain('at: "7", and no zone.');
  });

  // biome-ignore format: one case a line
  test.for([
    ["a total", { total: integer }, { total: 5 }],
    ["a flag", { hasMore: boolean }, { hasMore: true }],
    ["a cursor", { nextToken: string }, { nextToken: "t2" }],
    ["a full page", {}, {}, { parameters: [...at(), inQuery("limit", { ...integer, default: 2 })] }],
  ])("that is nowhere to be found is missed, given %s", async ([, fields, signs, more]) => {
    const found = await gathered(setup(fields, { style: "link" }, more), [page([1, 2], signs)]);
    expect(found).toMatchObject({ ids: [1, 2], truncated: true });
  });
});

describe("a cursor", () => {
  const key = { type: "object", additionalProperties: {} };
  const inBody = (schema) => ({ parameters: [], body: object({ at: schema }) });

  test("that is a list goes back whole, with every digit", async () => {
    const first = { body: '{"rows":[{"id":1,"place":[9007199254740993,"b1"]}]}' };
    const found = await gathered(setup({}, { style: "cursor", next: "last.place" }, inBody(listOf({}))), [
      first,
      page([]),
    ]);
    expect(found).toMatchObject({ truncated: false, asked: ["{}", '{"at":[9007199254740993,"b1"]}'] });
  });

  test("that is an object goes back whole, and its fields are not shown", async () => {
    const project = (max) => setup({ lastKey: key }, { style: "cursor", next: "lastKey", max }, inBody(key));
    const replies = [page([1], { lastKey: { url: "https://MARK", n: 1 } }), page([2], { lastKey: {} })];
    const asked = ["{}", '{"at":{"url":"https://MARK","n":1}}'];
    expect(await gathered(project(9), replies)).toMatchObject({ ids: [1, 2], truncated: false, asked });
    const { result } = await gathered(project(1), replies);
    expect([result.truncated, result.text.includes("MARK")]).toEqual([true, false]);
  });

  test("that an empty page keeps is the end, unless a flag says otherwise", async () => {
    const project = setup({ next: string, has_more: boolean }, { style: "cursor", next: "next" });
    const ending = (more) => gathered(project, [page([1], { next: "c" }), page([], { next: "c", ...more })]);
    expect([(await ending()).truncated, (await ending({ has_more: true })).truncated]).toEqual([false, true]);
  });

  test("that the last row lacks leaves the list in doubt", async () => {
    const found = await gathered(setup({}, { style: "cursor", next: "last.place" }, inBody(listOf({}))), [page([1])]);
    expect(found).toMatchObject({ ids: [1], truncated: true });
  });
});

describe("counting", () => {
  test.for([{ minimum: 1 }, { default: 1 }])("an offset starts at 1 under %j", async (start) => {
    const project = setup({}, { style: "offset" }, { parameters: at({ ...integer, ...start }) });
    expect((await gathered(project, [page([1, 2]), page([])])).asked).toEqual(["", "at=3"]);
  });

  test.for([{ isLast: [false] }, "isLast", undefined])("ends at isLast under more: %j", async (more) => {
    const replies = [page([1], { isLast: false }), page([2], { isLast: true }), page([3])];
    const found = await gathered(setup({ isLast: boolean }, { style: "page", more }), replies);
    expect(found).toMatchObject({ ids: [1, 2], truncated: false, asked: ["", "at=2"] });
  });

  // biome-ignore format: one case a line
  test.for([
    ["the total", [page([1, 2], { total: 2 })], 400, false],
    ["a short page", [page([1, 2]), page([3])], 422, false],
    ["the range", [page([1, 2])], 416, false],
    ["nothing that tells", [page([1, 2])], 400, true],
    ["fewer rows than the total", [page([1, 2], { total: 90 })], 404, true],
  ])("keeps its rows when the page past %s is refused", async ([, pages, status, truncated]) => {
    const found = await gathered(setup({ total: integer }, { style: "offset" }), [...pages, { status, json: {} }]);
    expect(found).toMatchObject({ ids: pages.flatMap(({ json }) => json.rows.map(({ id }) => id)), truncated });
  });

  test("fails when a page that the API has promised is refused", async () => {
    const replies = [page([1], { has_more: true }), { status: 400, json: {} }];
    expect(outcome((await gathered(setup({ has_more: boolean }, { style: "page" }), replies)).result)).toBe("rejected");
  });

  test("is whole at max if that is the total", async () => {
    const found = await gathered(setup({ total: integer }, { style: "page", max: 2 }), [page([1, 2], { total: 2 })]);
    expect(found).toMatchObject({ truncated: false, asked: [""] });
  });
});

test("records that are loaded beside the rows are kept from every page, and a cursor from the last alone", async () => {
  const named = listOf(object({ name: string }));
  const fields = { meta: object({ next: string }), included: named, refs: object({ users: named, sites: object({}) }) };
  const project = setup(fields, { style: "cursor", next: "meta.next" }, { output: "all", rows: "rows" });
  const [ann, bo] = [{ name: "Ann" }, { name: "Bo" }];
  const { result } = await gathered(project, [
    page([1], { meta: { next: "c2" }, included: [ann], refs: { users: [ann], sites: { s1: "North" } } }),
    page([2], { included: [ann, bo], refs: { sites: { s2: "South" } } }),
  ]);
  const refs = { users: [ann], sites: { s1: "North", s2: "South" } };
  expect(result.data).toEqual({ rows: [{ id: 1 }, { id: 2 }], included: [ann, bo], refs });
});

describe("without paginate", () => {
  const sized = (schema, input) => ({ parameters: [inQuery("limit", schema)], input });
  const fixed = sized(integer, { limit: { value: 2 } });

  // biome-ignore format: one case a line
  test.for([
    ["a full page under a fixed limit", true, {}, fixed, page([1, 2])],
    ["a full page under the spec's default", true, {}, sized({ ...integer, default: 2 }, null), page([1, 2])],
    ["a full page under the whitelist's default", true, {}, sized(integer, { limit: { default: 2 } }), page([1, 2])],
    ["a full page of the size that the model chose", false, {}, sized(integer, "all"), page([1, 2]), { limit: 2 }],
    ["a full page beside other fields", true, { name: string }, { ...fixed, output: ["name", "rows.id"] }, page([1, 2], { name: "n" })],
    ["a short page", false, {}, fixed, page([1])],
    ["a full page that is the total", false, { total: integer }, fixed, page([1, 2], { total: 2 })],
    ["a full page that is flagged as the last", false, { has_more: boolean }, fixed, page([1, 2], { has_more: false })],
    ["a withheld flag", true, { has_more: boolean }, {}, page([1], { has_more: true })],
    ["a flag that the model is shown", false, { has_more: boolean }, { output: "all" }, page([1], { has_more: true })],
    ["a withheld total", true, { total: integer }, {}, page([1], { total: 7 })],
    ["a total, on a later page", false, { total: integer }, { parameters: [inQuery("page", integer)] }, page([7], { total: 7 }), { page: 2 }],
    ["a next link", true, {}, {}, page([1], {}, { link: '</bins?at=2>; rel="next"' })],
    ["a range of rows", true, {}, {}, page([1], {}, { "content-range": "bins 0-0/7" })],
    ["a 206", true, {}, {}, { ...page([1]), status: 206 }],
    ["a 206 whose range is all", false, {}, {}, { ...page([1], {}, { "content-range": "0-0/1" }), status: 206 }],
  ])("%s is truncated: %s", async ([, truncated, fields, tool, reply, args]) => {
    const { result } = await gathered(setup(fields, null, tool), [reply], args);
    expect([result.truncated, /More rows|only a part/.test(result.text)]).toEqual([truncated, truncated]);
  });
});

test("a full page that no spec describes is truncated too", async () => {
  const spec = { paths: { "/bins": { get: { parameters: [inQuery("limit", integer)] } } } };
  const found = await gathered({ spec, tool: { input: { limit: { value: 2 } } } }, [page([1, 2])]);
  expect(found.truncated).toBe(true);
});

// biome-ignore format: one case a line
test.for([
  [{ key: object({ bin: string }) }, { style: "cursor", next: "key" }, "key is an object, which at cannot take"],
  [{}, { style: "cursor", next: "last.place" }, "last.place is a list, which at cannot take"],
  [{}, { style: "cursor", next: "rows.id" }, "Write next: last.id."],
  [{ more: boolean }, { style: "cursor", next: "more" }, "Name it in more."],
  [{ state: { ...string, enum: ["partial", "whole"] } }, { style: "page", more: "state" }, "more: { state: […] }"],
  [{ a: boolean, b: boolean }, { style: "page", more: { a: [true], b: [true] } }, "more takes one field."],
  [{}, { style: "offset" }, "at is no number", { parameters: at({ ...string, format: "date-time" }) }],
])("generation refuses a spec with %j under %j", async ([fields, paginate, message, more]) => {
  expect(await refusal(setup(fields, paginate, more))).toContain(message);
});

test("a page that has no body, but a declared redirect or 304, is not the list's end", async () => {
  const project = setup(
    {},
    { style: "page" },
    { parameters: [...at(), { ...inQuery("If-None-Match"), in: "header" }] },
  );
  const { get } = project.spec.paths["/bins"];
  const listed = { description: "ok", content: { "application/json": { schema: get.returns } } };
  get.responses = { 200: listed, 302: { description: "Elsewhere" }, 304: { description: "Unchanged" } };
  const { api, call } = await depot(project);
  for (const status of [302, 304]) {
    api.reply(page([1]), { status, body: "" });
    expect(await call()).toMatchObject({ status: 200, data: { rows: [{ id: 1 }] }, truncated: true });
    api.reply({ status, body: "", headers: { link: '</bins?at=2>; rel="next"' } });
    expect(await call()).toMatchObject({ status, data: null, truncated: false });
  }
});

test("that some of a page may have failed is still said after the next page", async () => {
  const { result } = await gathered(setup({}, { style: "page" }), [{ ...page([1]), status: 207 }, page([2]), page([])]);
  expect(result.text).toContain("some may have failed");
});

test("each page has an idempotency key of its own, and a repeated call sends the same ones", async () => {
  const project = setup(
    {},
    { style: "page" },
    { parameters: [], body: object({ at: integer }), idempotencyKey: "Key" },
  );
  const { api, call } = await depot(project);
  api.reply(page([1]), page([]), page([1]), page([]));
  for (let times = 0; times < 2; times++) await call({}, { idempotencyKey: "k1" });
  const [first, second, ...repeated] = api.requests.map(({ headers }) => headers.key);
  expect([first, second === first, repeated]).toEqual(["k1", false, [first, second]]);
});
