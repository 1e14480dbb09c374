// What the planner decides of a list, and that the runtime obeys.
import { generate, review } from "toolmint";
import { createToolset, defineTool } from "toolmint/runtime";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { depot, depotFiles, inPath, inQuery, integer, listOf, object, refusal, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";

const rows = listOf(object({ id: string }));
const flag = { type: "boolean" };
const strings = (...names) => Object.fromEntries(names.map((name) => [name, string]));

function getting(fields, { route = "/bins", parameters = [] } = {}) {
  const variables = route.endsWith("}") ? [inPath("key")] : [];
  const get = { parameters: [...variables, ...parameters], returns: fields && object(fields) };
  return { paths: { [route]: { get } } };
}

async function listingOf(spec, tool) {
  const project = scratchProject(depotFiles({ spec, tool }));
  expect(await generate({ config: project.config })).toMatchObject({ ok: true });
  return JSON.parse(project.read("toolmint.lock.json")).tools.t.reach.listing ?? {};
}

describe("a page", () => {
  test.each([
    [{ total: integer, nextPageToken: string }, ["nextPageToken", "total"]],
    [{ has_more: flag, url: string, object: string }, ["has_more"]],
    [{ "@odata.nextLink": string, "@odata.count": integer }, ["@odata.count", "@odata.nextLink"]],
    [{ startAt: integer, maxResults: integer, isLast: flag }, ["isLast", "maxResults", "startAt"]],
    [{ kind: string, metadata: object(strings("continue", "resourceVersion")) }, ["metadata continue"]],
    [{ page: object({ size: integer, totalElements: integer }) }, ["page size", "page totalElements"]],
    [{ status: { enum: ["ok", "error"] }, count: integer }, ["count"]],
    [{ itemCount: integer }, ["itemCount"]],
  ])("is known by %j", async (fields, expected) => {
    const { about, pagingFields } = await listingOf(getting({ items: rows, ...fields }));
    expect([about, pagingFields.map((path) => path.join(" ")).sort()]).toEqual([["items"], expected]);
  });

  test("has its paths in the model's names, inside unwrap, and its total in the body's", async () => {
    const spec = getting({ data: object({ bins: rows, total: integer }) }, { parameters: [inQuery("page", integer)] });
    const output = ["bins.id", { total: { as: "all" } }];
    const paginate = { style: "page", param: "page", max: 9 };
    expect(await listingOf(spec, { unwrap: "data", output, paginate })).toMatchObject({
      about: ["bins"],
      pagingFields: [["all"]],
      shownTotals: [["all"]],
      total: ["data", "total"],
    });
  });

  test("that no spec describes is known by what output names", async () => {
    expect(await listingOf(getting(), { output: ["hits.id", "meta.next_cursor"] })).toEqual({
      about: ["hits"],
      possibleRows: [["hits"], ["meta"]],
      pagingFields: [["meta", "next_cursor"]],
    });
  });

  test("is followed by the link that its spec declares", async () => {
    const spec = getting({ value: rows, "@odata.nextLink": string }, { parameters: [inQuery("$skiptoken")] });
    const paginate = { style: "link", param: "$skiptoken", max: 9 };
    const { api, call } = await depot({ spec, tool: { output: ["value.id"], paginate } });
    const first = { value: [{ id: "b1" }], "@odata.nextLink": `${api.origin}/bins?$skiptoken=t2` };
    api.reply({ json: first }, { json: { value: [{ id: "b2" }] } });
    expect((await call()).data).toEqual({ value: [{ id: "b1" }, { id: "b2" }] });
  });
});

describe("a record", () => {
  test.each([
    ...["country", "homepage", "discount", "account_status", "access_token", "status"].map((name) => [name, string]),
    ["after", { ...string, format: "date-time" }],
    ["total_price", integer],
    ["status", { enum: ["open", "paid"] }],
  ])("is known by its %s", async (name, schema) => {
    expect(await listingOf(getting({ [name]: schema, holds: rows }))).toEqual({});
  });

  test.each([
    ["an id, though it is not shown", getting({ id: string, size: integer, total: integer, lines: rows })],
    ["a field that no page has", getting({ currency: string, size: integer, total: integer, lines: rows })],
    ["an address", getting({ size: integer, total: integer, lines: rows }, { route: "/orders/{key}" })],
  ])("has its own size and total, if it has %s", async (_, spec) => {
    const { api, call } = await depot({ spec, tool: { output: ["size", "total", "lines.id"] } });
    api.reply({ json: { size: 2, total: 5, lines: [] } });
    expect((await call(spec.paths["/bins"] ? {} : { key: "o1" })).text).toBe("size: 2\ntotal: 5\nlines.id: []");
  });

  test("has no total of rows, even if its list is paged", async () => {
    const spec = getting({ id: string, total: integer, lines: rows }, { parameters: [inQuery("page", integer)] });
    const { api, call } = await depot({ spec, tool: { paginate: { style: "page", param: "page", max: 9 } } });
    api.reply({ json: { id: "o1", total: 0, lines: [{ id: "l1" }] } });
    expect((await call()).text).toContain("More rows may exist");
  });
});

test("an argument chooses a page by its whole name, on the wire or as the model knows it", async () => {
  const paging = ["$skiptoken", "cursor", "page", "page[after]", "pageToken", "starting_after"];
  const others = ["created_after", "access_token", "homepage", "per_page", "weekOffset", "mark"];
  const parameters = [...paging, ...others].map((name) => inQuery(name));
  parameters.push(inQuery("after", { ...string, format: "date-time" }));
  const input = Object.fromEntries(parameters.map(({ name }, at) => [name, { as: `a${at}` }]));
  input.mark.as = "next_cursor";
  const { pagingArguments } = await listingOf(getting({ rows }, { parameters }), { input });
  expect(pagingArguments).toEqual(["a0", "a1", "a2", "a3", "a4", "a5", "next_cursor"]);
});

test.each(["total", "open_count", "total_cents"])("%s is not shown beside rows that are filtered", async (name) => {
  const tool = { output: [name], where: { "rows.id": { context: "bin" } } };
  expect(await refusal({ spec: getting({ rows, [name]: integer }), tool })).toContain("would be shown unfiltered");
});

test("a hand-written tool's rows and cursor are found by structure", async () => {
  const place = "c".repeat(600);
  const bins = defineTool({
    name: "bins",
    input: z.object({ count: z.number() }),
    display: "table",
    maxChars: 1000,
    cache: { ttl: "1m", when: "nonEmpty" },
    execute: ({ count }) => ({ found: Array(count).fill({ id: "b1" }), place: count ? place : null }),
  });
  const toolset = createToolset([bins]);
  const twice = async (count) => (await toolset.call("bins", { count })) && toolset.call("bins", { count });
  const many = await twice(500);
  expect([many.cached, (await twice(0)).cached]).toEqual([true, false]);
  expect(many.text).toContain(`place: ${place}\n`);
  expect(many.display).toContain('"columns":["id"]');
});

test("a spec that makes a record of a page changes only words, and one that moves the next link widens", async () => {
  const spec = (fields) => getting({ rows, total: integer, ...fields }, { parameters: [inQuery("at")] });
  const tool = { output: ["rows.id", "total"], paginate: { style: "link", param: "at", max: 9 } };
  const project = scratchProject(depotFiles({ spec: spec(), tool }));
  const wideningsWith = async (fields) => {
    project.write("depot.json", depotFiles({ spec: spec(fields) })["depot.json"]);
    return (await generate({ config: project.config })).widenings.map(({ message }) => message);
  };
  await wideningsWith({});
  expect(await wideningsWith({ id: string })).toEqual([]);
  expect(project.read("toolmint.lock.json")).not.toContain('"about"');
  expect(await wideningsWith({ next_url: string })).toEqual([
    "Can show `next_url` as a cursor.",
    '`the next link` is `next_url`, and was `next, links.next, _links.next, "@odata.nextLink"`.',
  ]);
});

test("add and review agree on what a search is", async () => {
  const searches = {
    searchBins: "/a",
    getBinsById: "/b",
    checkAccess: "/c",
    bins_1: "/bins/_search",
    x: "/bins/filter",
  };
  const others = { checkOutCart: "/d", markRead: "/read", getOrCreateBin: "/e", y: "/saved-search", z: "/discount" };
  const all = Object.entries({ ...searches, ...others });
  const spec = { paths: Object.fromEntries(all.map(([operationId, path]) => [path, { post: { operationId } }])) };
  const tools = Object.fromEntries(all.map(([operation], at) => [`t${at}`, { operation, effect: "read" }]));
  const project = scratchProject(depotFiles({ spec, tools }));
  const lowered = (await review({ config: project.config })).findings.filter(({ rule }) => rule === "lowered-effect");
  await project.toolmint("add", ...all.map(([id]) => id));
  const added = project.read("toolmint.yaml").split("# Already allowed as").slice(1);
  const expected = all.map(([id]) => id in searches);
  expect(all.map((_, at) => lowered.find(({ tool }) => tool === `t${at}`).severity === "note")).toEqual(expected);
  expect(added.map((text) => text.includes("# effect: read"))).toEqual(expected);
});
