// One tenant's calls neither show nor change another's records, wherever `where`, `bind` and `fallback` meet.
import { describe, expect, test } from "vitest";
import { outcome } from "../support/calls.js";
import { depot, inPath, inQuery, integer, listOf, object, refusal, string } from "../support/depot.js";

const TENANT = { context: "tenant" };
const ours = { context: { tenant: "t1" } };

const line = object({ sku: string, tenant: string });
const order = object(
  {
    id: string,
    state: string,
    tenant: string,
    sharedWith: listOf(string),
    owner: object({ name: string, tenant: string }, { required: ["tenant"] }),
    lines: listOf(line),
    lineCount: integer,
  },
  { required: ["tenant"] },
);
const page = object({ items: listOf(order), drafts: listOf(order), total: integer, next: string });
const changes = object({ state: string, tenant: string });
const paths = {
  "/orders": { get: { parameters: [inQuery("after"), inQuery("page", integer)], returns: page } },
  "/orders/{id}": {
    parameters: [inPath("id")],
    get: { returns: order },
    patch: { body: changes },
    put: { body: changes },
  },
  "/bare": { get: { returns: listOf(order) } },
  "/only": { get: { returns: object({ items: listOf(order) }) } },
  "/undescribed": { get: {} },
  "/scoped/{id}": {
    parameters: [inPath("id")],
    get: { parameters: [inQuery("tenant")], returns: order },
    put: { body: changes },
    delete: { parameters: [inQuery("org")] },
  },
  "/moves": { patch: { body: object({ id: string, tenant: string }) }, post: { body: changes } },
};
const spec = { paths };
const one = { operation: "GET /orders/{id}", input: null };
const byLine = { "lines.tenant": TENANT };
const byRow = { "items.tenant": TENANT };

describe("a bound where", () => {
  test.each([
    ["lines.tenant", ["id"], { lines: [{ tenant: "t2" }] }],
    ["lines.tenant", ["id", "lines.sku"], { lines: [{ tenant: "t2" }] }],
    ["lines.tenant", ["lines.sku"], { lines: [] }],
    ["sharedWith", ["id"], { sharedWith: ["t2"] }],
    ["owner.tenant", ["id"], { owner: [{ tenant: "t2" }] }],
    ["owner.tenant", ["id"], { owner: [] }],
    ["owner.tenant", ["id"], { owner: null }],
  ])("on %s, showing %j, does not find %j", async (path, output, record) => {
    const { api, call } = await depot({ spec, tool: { ...one, output, where: { [path]: TENANT } } });
    api.reply({ json: { id: "LEAK", ...record } });
    const result = await call({ id: "o1" }, ours);
    expect([outcome(result), result.text.includes("LEAK")]).toEqual(["not_found", false]);
  });

  test("drops the items that fail at every list, and the rows that are left with none", async () => {
    const output = ["items.id", "items.lines.sku"];
    const { api, call } = await depot({ spec, tool: { output, where: { "items.lines.tenant": TENANT } } });
    const [oak, ash] = [
      { sku: "oak", tenant: "t1" },
      { sku: "ash", tenant: "t2" },
    ];
    api.reply({ json: { items: [[oak, ash], [ash], []].map((lines, at) => ({ id: `o${at}`, lines })) } });
    expect((await call({}, ours)).data).toEqual({ items: [{ id: "o0", lines: [{ sku: "oak" }] }] });
  });

  test("words another tenant's record as a missing one, even where failWhen would reject it", async () => {
    const tool = { ...one, output: ["id"], where: { tenant: TENANT }, failWhen: { state: ["void"] } };
    const { api, call } = await depot({ spec, tool });
    const errors = [];
    for (const reply of [
      { status: 404, json: { message: "No order has that id." } },
      { json: { id: "o1", tenant: "t2" } },
      { json: { id: "o1", tenant: "t2", state: "void" } },
      { json: { id: "o1", tenant: "t1", state: "void" } },
    ]) {
      api.reply(reply);
      errors.push((await call({ id: "o1" }, ours)).error);
    }
    expect(errors).toEqual([errors[0], errors[0], errors[0], expect.objectContaining({ kind: "rejected" })]);
    expect(errors[0]).toMatchObject({ kind: "not_found", status: 404 });
  });

  test.each([
    [{ output: ["items.id", "total"] }, /^total would be shown unfiltered/],
    [{ output: ["total"] }, /^total would be shown/],
    [{ output: ["drafts.id"] }, /^drafts.id would be shown/],
    [{ output: ["items.id", "drafts.id"] }, /^drafts.id would be shown/],
    [{ output: "all" }, /^drafts, total, next would be shown/],
    [{ output: ["items.id", "drafts.id"], where: { ...byRow, "drafts.state": { value: "open" } } }, /drafts.id/],
    [{ output: ["items.id"], outputHeaders: ["X-Total-Count"] }, /X-Total-Count may tell/],
    [{ operation: "GET /bare", where: { tenant: TENANT }, outputHeaders: ["Link"] }, /Link may tell/],
    [{ operation: "GET /undescribed", output: ["items.id", "total"] }, /^total would be shown/],
    [{ ...one, output: ["id", "lines.sku", "lineCount"], where: byLine }, /^lineCount would be shown/],
    [{ ...one, output: ["id", "lines.sku", "sharedWith"], where: byLine }, /^sharedWith would be shown/],
    [{ ...one, output: ["lines.sku"], where: byLine, outputHeaders: ["ETag", "X-Total-Count"] }, /^X-Total-Count may/],
  ])("shows nothing beside its rows: %j", async (tool, message) => {
    expect(await refusal({ spec, tool: { where: byRow, ...tool } })).toMatch(message);
  });

  test("shows two lists that have one filter each, a record's headers, and no field that the spec lacks", async () => {
    const { api, toolset } = await depot({
      spec,
      tools: {
        both: { output: ["items.id", "drafts.id"], where: { ...byRow, "drafts.tenant": TENANT } },
        whole: { operation: "GET /only", where: byRow },
        guessed: { operation: "GET /undescribed", output: ["items.id"], where: byRow },
        tagged: { ...one, output: ["id"], where: { tenant: TENANT }, outputHeaders: ["ETag"] },
      },
    });
    const rows = ["t1", "t2"].map((tenant) => ({ id: tenant, tenant }));
    api.reply({ json: { ...rows[0], items: rows, drafts: rows.slice(1), total: 2 }, headers: { etag: "v1" } });
    const dataOf = async (name, args) => (await toolset.call(name, args, ours)).data;
    expect(await dataOf("both")).toEqual({ items: [{ id: "t1" }], drafts: [] });
    expect(await dataOf("whole")).toEqual({ items: [rows[0]] });
    expect(await dataOf("guessed")).toEqual({ items: [{ id: "t1" }] });
    expect((await toolset.call("tagged", { id: "o1" }, ours)).headers).toEqual({ ETag: "v1" });
  });

  test("does not show where a redirect points, since no record says whose that is", async () => {
    const responses = { 200: { description: "ok", content: { "application/json": { schema: order } } }, 302: {} };
    const tool = { output: ["id"], where: { tenant: TENANT }, outputHeaders: ["Location"] };
    const { api, call } = await depot({ spec: { paths: { "/latest": { get: { responses } } } }, tool });
    api.reply({ status: 302, headers: { location: "/LEAK" } });
    const result = await call({}, ours);
    expect([result.ok, JSON.stringify(result).includes("LEAK")]).toEqual([true, false]);
  });

  test.each([
    [{ style: "cursor", param: "after", next: "next" }, "narrow the request"],
    [{ style: "link", param: "after" }, "narrow the request"],
    [{ style: "page", param: "page" }, "call again with page: 2"],
  ])("shows no cursor of the API's: %j", async (paginate, advice) => {
    const tool = { output: ["items.id"], where: byRow, paginate: { ...paginate, max: 1 } };
    const { api, call } = await depot({ spec, tool });
    const headers = { link: '</orders?after=LEAK>; rel="next"' };
    api.reply({ json: { items: [{ id: "o1", tenant: "t2" }], next: "LEAK" }, headers });
    const { text } = await call({}, ours);
    expect([text.includes(advice), text.includes("LEAK")]).toEqual([true, false]);
  });
});

test.each([
  [byRow, {}, [{ id: "o1", org: "t1" }], "bad_response"],
  [byRow, {}, [{ id: "o1" }, { id: "o2", tenant: "t2" }], "ok"],
  [byRow, {}, [], "ok"],
  [{ "items.owner.tenant": TENANT }, {}, [{ id: "o1", owner: { org: "t1" } }], "bad_response"],
  [{ "items.owner.tenant": TENANT }, {}, [{ id: "o1" }], "ok"],
  [{ "items.tenant": null }, { tenant: "t1" }, [{ id: "o1", org: "t1" }], "bad_response"],
  [{ "items.state": TENANT }, {}, [{ id: "o1" }], "ok"],
])("under %j and %j, the rows %j are %s", async (where, args, items, expected) => {
  const { api, call } = await depot({ spec, tool: { output: ["items.id", "items.tenant"], where, empty: "None." } });
  api.reply({ json: { items } });
  const result = await call(args, ours);
  expect([outcome(result), result.text === "None."]).toEqual([expected, expected === "ok"]);
});

describe("bind", () => {
  const api = { bind: { tenant: TENANT } };
  const patch = { operation: "PATCH /orders/{id}", input: ["state"], output: "none" };
  const list = { output: ["items.id"], where: byRow };

  test.each([
    patch,
    { ...patch, input: { id: { template: "o{{number}}", args: { number: { type: "integer" } } } } },
    { ...patch, operation: "PUT /orders/{id}", merge: true },
    { ...patch, operation: "PATCH /moves", input: ["id"] },
  ])("in the body alone does not let the model choose the record: %j", async (tool) => {
    expect(await refusal({ spec, api, tool })).toMatch(/tenant is bound only in the body.*a from/);
  });

  test.each([["$user"], ["everyones.items.id"], [["list.items.id", "everyones.items.id"]]])(
    "in the body is not made good by from: %j, which admits other tenants' ids",
    async (from) => {
      const everyones = { output: ["items.id"], unbound: ["tenant"] };
      const tools = { t: { ...patch, input: { id: { from } } }, list, everyones };
      expect(await refusal({ spec, api, tools })).toMatch(/tenant is bound only in the body.*a from/);
    },
  );

  test("in the body is enough where something else selects the record, or none is selected", async () => {
    const { api: mock, toolset } = await depot({
      spec,
      api,
      tools: {
        list,
        vouched: { ...patch, input: { id: { from: "list.items.id" } } },
        hosts: { ...patch, input: { id: { from: { context: "ids" } } } },
        listed: { ...patch, input: { id: { enum: ["o1"] } } },
        merged: { ...patch, operation: "PUT /scoped/{id}", merge: true },
        created: { ...patch, operation: "POST /moves" },
        elsewhere: { operation: "DELETE /scoped/{id}", input: { org: TENANT }, output: "none", approval: false },
      },
    });
    const run = toolset.startRun(ours);
    mock.reply({ json: { items: ["t1", "t2"].map((tenant) => ({ id: `of-${tenant}`, tenant })) } });
    await run.call("list");
    const outcomes = [];
    for (const id of ["of-t1", "of-t2"]) outcomes.push(outcome(await run.call("vouched", { id })));
    expect(outcomes).toEqual(["ok", "denied"]);
    await run.call("elsewhere", { id: "o1" });
    expect(mock.last.line).toBe("DELETE /scoped/o1?org=t1");
  });

  test("is not met by another source", async () => {
    const tool = { ...list, where: { "items.tenant": { context: "team" } } };
    expect(await refusal({ spec, api, tool })).toMatch(/binds tenant, but .* unbound/);
  });
});

describe("a fallback", () => {
  const spare = { ...one, output: ["id"] };
  const scoped = { ...spare, operation: "GET /scoped/{id}" };

  test.each([
    [{}, { ...spare, where: { tenant: TENANT } }, spare, "the context key tenant"],
    [{}, { ...spare, where: { tenant: { env: "DEPOT_TENANT" } } }, spare, "the environment variable DEPOT_TENANT"],
    [{}, { ...scoped, input: { tenant: TENANT } }, { ...spare, where: { tenant: { context: "team" } } }, "key tenant"],
    [{ headers: { "X-Tenant": TENANT } }, { ...spare, where: { tenant: TENANT } }, spare, "the context key tenant"],
    [{ bind: { tenant: TENANT } }, scoped, { ...spare, unbound: ["tenant"] }, "the context key tenant"],
  ])("must keep the scope: %j %j", async (api, primary, fallback, origin) => {
    const tools = { t: { ...primary, fallback: "spare" }, spare: fallback };
    expect(await refusal({ spec, api, tools })).toContain(`${origin}, so it would answer outside the scope of t`);
  });

  test("may keep it in another way", async () => {
    const tools = { t: { ...scoped, fallback: "spare" }, spare: { ...spare, where: { tenant: TENANT } } };
    const { api, call } = await depot({ spec, api: { bind: { tenant: TENANT } }, tools });
    api.reply({ status: 500 }, { json: { id: "LEAK", tenant: "t2" } });
    expect([outcome(await call({ id: "o1" }, ours)), api.requests.length]).toEqual(["unavailable", 2]);
  });
});

test("a blank in the host's list lifts no scope", async () => {
  const tools = {
    t: { operation: "GET /bare", output: ["id"], where: { tenant: { ...TENANT, match: "contains" } } },
  };
  const { api, call } = await depot({ spec, tools });
  api.reply({ json: ["t1", "t2"].map((tenant) => ({ id: tenant, tenant })) });
  for (const tenant of [[""], [" "], [undefined], [[]], ["t1", ""]]) {
    expect([tenant, outcome(await call({}, { context: { tenant } }))]).toEqual([tenant, "misconfigured"]);
  }
  expect((await call({}, { context: { tenant: ["t1"] } })).data).toEqual([{ id: "t1" }]);
});

test("a bound list that holds only blanks is not sent", async () => {
  const get = { parameters: [inQuery("tenant", listOf(string))], returns: listOf(order) };
  const { api, call } = await depot({ spec: { paths: { "/bare": { get } } }, tool: { input: { tenant: TENANT } } });
  api.reply({ json: [] });
  for (const tenant of [[""], [null], [[]], ["t1"]]) await call({}, { context: { tenant } });
  expect(api.requests.map(({ url }) => url)).toEqual(["/bare?tenant=t1"]);
});
