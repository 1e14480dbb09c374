import { createTestToolset } from "toolmint/testing";
import { expect, test } from "vitest";
import { outcome } from "../support/calls.js";
import { depot, inQuery, integer, listOf, object, string } from "../support/depot.js";

const returns = object({ rows: listOf(object({ id: integer })), next: string, more: { type: "boolean" } });
const parameters = [inQuery("zone"), inQuery("at", integer), inQuery("after")];
const paged = (paginate, input = "all") =>
  depot({
    spec: { paths: { "/bins": { get: { parameters, returns } } } },
    tool: { input, output: ["rows.id"], paginate },
  });
const page = (ids, more, headers) => ({ json: { rows: ids.map((id) => ({ id })), ...more }, headers });
const idsOf = ({ data }) => data.rows.map(({ id }) => id);
const urlsOf = (api) => api.requests.map(({ url }) => url);

test.each([
  ["an empty page", page([])],
  ["a page with no list", { json: { more: false } }],
  ["a 404", { status: 404 }],
  ["the last page again", page([3])],
])("page numbers end at %s", async (_, last) => {
  const { api, call } = await paged({ style: "page", param: "at", max: 10 });
  api.reply(page([1, 2]), page([3]), last);
  const result = await call({ at: 4 });
  expect([idsOf(result), result.truncated]).toEqual([[1, 2, 3], false]);
  expect(urlsOf(api)).toEqual(["/bins?at=4", "/bins?at=5", "/bins?at=6"]);
});

test.each(["link", "offset"])("the %s style reads next and previous in the body", async (style) => {
  const { api, call } = await paged({ style, param: "at", max: 4 });
  const first = page([1, 2], { next: "http://depot.invalid/bins?at=2", previous: null });
  api.reply(first, page([3, 4], { next: null, previous: "http://depot.invalid/bins" }));
  const result = await call();
  expect([idsOf(result), result.truncated, urlsOf(api)]).toEqual([[1, 2, 3, 4], false, ["/bins", "/bins?at=2"]]);
});

test("a next link that has no query cannot be followed, and the result says that rows remain", async () => {
  const { api, call } = await paged({ style: "link", param: "at", max: 4 });
  api.reply(page([1, 2], { next: "http://depot.invalid/bins/page/2", previous: null }));
  expect(await call()).toMatchObject({ truncated: true, text: expect.stringContaining("More rows exist") });
  expect(api.requests).toHaveLength(1);
});

test("a stub of plain data is the whole list", async () => {
  const { generated } = await paged({ style: "offset", param: "at", max: 4 });
  const result = await createTestToolset(generated.tools, { t: { rows: [{ id: 1 }] } }).call("t");
  expect([idsOf(result), result.truncated]).toEqual([[1], false]);
});

test("offsets stop at max, and say where to go on", async () => {
  const { api, call } = await paged({ style: "offset", param: "at", max: 3 });
  api.reply(page([1, 2]), page([3, 4]));
  const result = await call();
  expect([idsOf(result), result.truncated]).toEqual([[1, 2, 3], true]);
  expect(result.text).toMatch(/More rows exist.*call again with at: 3\./);
  expect(urlsOf(api)).toEqual(["/bins", "/bins?at=2"]);
});

test("a page that is cut is offered again, so that no row is skipped", async () => {
  const { api, call } = await paged({ style: "cursor", param: "after", next: "next", max: 3 });
  api.reply(page([1, 2], { next: "c2" }), page([3, 4], { next: "c4" }));
  expect((await call()).text).toContain('call again with after: "c2", and skip its first 1.');
});

test("a cursor that the model cannot send is not shown", async () => {
  const { api, call } = await paged({ style: "cursor", param: "after", next: "next", max: 2 }, ["zone"]);
  api.reply(page([1, 2], { next: "HIDDEN" }));
  const result = await call();
  expect(result.text).toMatch(/More rows exist.*narrow the request/);
  expect(JSON.stringify(result)).not.toContain("HIDDEN");
});

test("a repeating cursor ends the loop", async () => {
  const { api, call } = await paged({ style: "cursor", param: "after", next: "next", max: 50 });
  api.reply(page([1], { next: "a" }), page([2], { next: "b" }), page([3], { next: "a" }));
  expect(idsOf(await call())).toEqual([1, 2, 3]);
  expect(api.requests).toHaveLength(3);
});

test("the last row's id keeps every digit", async () => {
  const { api, call } = await paged({ style: "cursor", param: "after", next: "last.id", more: "more", max: 9 });
  api.reply({ body: '{"more":true,"rows":[{"id":9007199254740993}]}' }, page([2], { more: false }));
  await call();
  expect(urlsOf(api)).toEqual(["/bins", "/bins?after=9007199254740993"]);
});

test.each([
  ["link", {}, (url) => page([1], {}, { link: `</bins>; rel="first"; title="a, b", <${url}>; rel="next"` })],
  ["cursor", { next: "next" }, (url) => page([1], { next: url })],
])("a %s URL supplies only the paging parameter", async (style, settings, first) => {
  const { api, call } = await paged({ style, param: "after", max: 9, ...settings });
  api.reply(first(`${api.origin}/admin?zone=all&after=a%2Bb`), page([2]));
  expect(idsOf(await call({ zone: "n" }))).toEqual([1, 2]);
  expect(api.last.url).toBe("/bins?zone=n&after=a%2Bb");
});

test("a later page's failure fails the call, rather than pass for the whole list", async () => {
  const { api, call } = await paged({ style: "page", param: "at", max: 10 });
  api.reply(page([1]), { status: 500 });
  expect(outcome(await call())).toBe("unavailable");
});

test("a page that leaves its list out does not end a cursor, and an earlier total survives", async () => {
  const counted = object({ ...returns.properties, meta: object({ total: integer }) });
  const { api, call } = await depot({
    spec: { paths: { "/bins": { get: { parameters, returns: counted } } } },
    tool: { output: ["rows.id", "meta.total"], paginate: { style: "cursor", param: "after", next: "next", max: 9 } },
  });
  api.reply(page([1], { next: "c1", meta: { total: 2 } }), { json: { next: "c2" } }, page([2]));
  expect((await call()).data).toEqual({ rows: [{ id: 1 }, { id: 2 }], meta: { total: 2 } });
});

test.each([["all"], [["rows.id"]]])("rows that no spec describes are paged too (output: %s)", async (output) => {
  const { api, call } = await depot({
    spec: { paths: { "/bins": { get: { parameters } } } },
    tool: { output, paginate: { style: "page", param: "at", max: 9 } },
  });
  api.reply(page([1]), page([2]), page([]));
  expect(idsOf(await call())).toEqual([1, 2]);
});
