// A target where it meets other features: no write gets past it on the wrong record, or on none.
import { toAiSdkTools } from "toolmint/ai-sdk";
import { withSearch } from "toolmint/search";
import { describe, expect, test } from "vitest";
import { outcome } from "../support/calls.js";
import { depot, inPath, inQuery, integer, listOf, object, refusal, string } from "../support/depot.js";

const number = { type: "number" };
const order = object({ id: string, status: string, total: number, site: string });
const mapOf = (values) => ({ type: "object", additionalProperties: values });
const refund = object({ id: string, amount: number, lines: listOf(object({ sku: string, amount: number })) });
const shop = (returns, read, tool, more) => ({
  spec: {
    paths: {
      "/refunds": { post: { body: refund } },
      "/find": { get: { parameters: [inQuery("id", string, { required: true })], returns } },
    },
  },
  ...more,
  tools: {
    t: { operation: "POST /refunds", output: "none", target: "u", ...tool },
    u: { operation: "GET /find", ...read },
  },
});
const where = (conditions) => ({ target: { tool: "u", where: conditions } });
const writes = (api) => api.requests.filter(({ line }) => !line.startsWith("GET"));
const [OWN, OTHER] = ["north", "south"].map((site) => ({ id: "o1", status: "paid", total: 50, site }));

describe("a read whose answer wraps its records", () => {
  const site = { context: "site" };
  const search = object({ orders: listOf(order), warehouse: string });
  const filtered = { output: ["orders.status"], where: { "orders.site": site } };
  const mapped = { output: ["orders.*.status"], where: { "orders.*.site": site } };
  const twice = [
    object({ orders: mapOf(order), kind: string }),
    { ...mapped, where: { ...mapped.where, kind: { value: "sale" } } },
  ];

  // biome-ignore format: one case a line
  test.for([
    ["a list beside an unknown field", search, filtered, { orders: [OWN] }, true],
    ["the same, with another tenant's row", search, filtered, { orders: [OTHER] }, false],
    ["the same, with two rows", search, filtered, { orders: [OWN, OWN] }, false],
    ["an unfiltered list with no row", search, { output: ["orders.status"] }, { orders: [] }, false],
    ["a list named by rows, with two", search, { output: ["orders.status"], rows: "orders" }, { orders: [OWN, OWN] }, false],
    ["a map", object({ orders: mapOf(order) }), mapped, { orders: { o1: OWN } }, true],
    ["a map of another tenant's", object({ orders: mapOf(order) }), mapped, { orders: { o1: OTHER } }, false],
    ["a map in a record that passes a filter of its own", ...twice, { orders: { o1: OWN }, kind: "sale" }, true],
    ["the same, with another tenant's entry", ...twice, { orders: { o1: OTHER }, kind: "sale" }, false],
    ["an undescribed list of another tenant's", {}, filtered, { orders: [OTHER] }, false],
    ["a holder", object({ order }), { output: ["order.status"] }, { order: OWN }, true],
    ["a holder of null", object({ order }), { output: ["order.status"] }, { order: null }, false],
  ])("%s", async ([, returns, read, json, isWritten]) => {
    const { api, call } = await depot(shop(returns, read));
    api.reply({ json });
    const result = await call({ id: "o1" }, { context: { site: "north" } });
    expect([result.ok, writes(api).length]).toEqual([isWritten, Number(isWritten)]);
  });
});

describe("the arguments that a target needs", () => {
  // biome-ignore format: one case a line
  test.for([
    [{ id: "o1", lines: [{ amount: 5 }] }, "ok"],
    [{ id: "o1", lines: [{ amount: 5 }, { sku: "all of it" }] }, "invalid_input"],
    [{ id: "", lines: [{ amount: 5 }] }, "invalid_input"],
    [{ id: " ", lines: [{ amount: 5 }] }, "invalid_input"],
  ])("are all there: %j is %s", async ([args, expected]) => {
    const { api, call } = await depot(shop(order, {}, where({ total: { input: "lines.amount", match: "atLeast" } })));
    api.reply({ json: OWN });
    expect(outcome(await call(args))).toBe(expected);
  });

  test("are required in the definition, so that a strict dialect offers no null for them", async () => {
    const { schema } = await depot(shop(order, {}, where({ total: { input: "amount", match: "atLeast" } })));
    expect(schema.required).toEqual(["id", "amount"]);
  });

  test("keep every digit of a large id", async () => {
    const id = { ...integer, format: "int64" };
    const paths = { "/orders/{id}": { parameters: [inPath("id", id)], get: { returns: object({ id }) }, patch: {} } };
    const tools = { t: { operation: "PATCH /orders/{id}", output: "none", ...where({ id: { input: "id" } }) }, u: {} };
    const { api, call } = await depot({ spec: { paths }, tools });
    api.reply({ body: '{"id":9007199254740993}', headers: { "content-type": "application/json" } });
    const outcomes = [await call('{"id":9007199254740993}'), await call('{"id":9007199254740992}')].map(outcome);
    expect([outcomes, writes(api).map(({ line }) => line)]).toEqual([
      ["ok", "denied"],
      ["PATCH /orders/9007199254740993"],
    ]);
  });
});

describe("a name that the two tools share", () => {
  const paths = {
    "/orders/{id}/items/{item}": { parameters: [inPath("id"), inPath("item")], delete: {} },
    "/orders/{id}": { parameters: [inPath("id")], get: { returns: order }, patch: { body: order } },
    "/items/{id}": { get: { parameters: [inPath("id")], returns: order } },
  };
  const pair = (t, operation) => ({
    spec: { paths },
    tools: { t: { output: "none", target: "u", ...t }, u: { operation } },
  });
  const drop = { operation: "DELETE /orders/{id}/items/{item}" };

  test.for([
    [drop, "GET /items/{id}"],
    [{ operation: "PATCH /orders/{id}", input: { "path.id": { as: "order" }, "body.id": null } }, "GET /orders/{id}"],
  ])("is not paired where it names another record (%#)", async (tools) => {
    expect(await refusal(pair(...tools))).toMatch(/may name different records.*args: { id: /);
  });

  test("is paired where the paths agree, or args says so", async () => {
    await depot(pair(drop, "GET /orders/{id}"));
    const { api, call } = await depot(
      pair({ ...drop, target: { tool: "u", args: { id: "item" } } }, "GET /items/{id}"),
    );
    api.reply({ json: OWN });
    await call({ id: "o1", item: "i2" });
    expect(api.requests[0].line).toBe("GET /items/i2");
  });
});

describe("a variable that the two paths share", () => {
  const parameters = [inPath("site"), inPath("id")];
  const paths = { "/sites/{site}/orders/{id}": { parameters, get: { returns: order }, patch: {} } };
  const filled = (ofWrite, ofRead, target = "u") => ({
    spec: { paths },
    tools: {
      t: { operation: "PATCH /sites/{site}/orders/{id}", input: ofWrite, output: "none", target },
      u: { input: ofRead },
    },
  });
  const [free, hosts, north] = [null, { context: "site" }, { value: "north" }].map((site) => ({ site }));
  const byDefault = { site: { default: "north" } };
  const prefixed = { site: { template: "eu-{{site}}", args: { site: { enum: ["south"] } } } };

  test.for([
    [free, hosts],
    [free, north],
    [hosts, north],
    [hosts, byDefault],
    [{ site: { context: "site", prefix: "eu-" } }, hosts],
    [prefixed, free],
  ])("cannot be %j in the write and %j in its read", async ([ofWrite, ofRead]) => {
    expect(await refusal(filled(ofWrite, ofRead))).toContain("u fills {site} differently");
  });

  test("cannot be a template's argument that the read is not given", async () => {
    const optional = { site: { template: "eu-{{site}}", args: { site: { enum: ["a", "b"], default: "a" } } } };
    expect(await refusal(filled(optional, optional))).toContain("u fills {site} differently");
  });

  test.for([
    [hosts, hosts, "u", {}],
    [prefixed, prefixed, "u", { site: "south" }],
    [free, byDefault, { tool: "u", args: { id: "id" } }, { site: "south" }],
    [free, hosts, { tool: "u", where: { site: { input: "site" } } }, { site: "south" }],
  ])("names one record in both (%#)", async ([ofWrite, ofRead, target, args]) => {
    const { api, call } = await depot(filled(ofWrite, ofRead, target));
    api.reply({ json: OTHER });
    await call({ id: "o1", ...args }, { context: { site: "south" } });
    const [read, write] = api.requests.map(({ line }) => line);
    expect(write).toBe(read.replace("GET", "PATCH"));
  });
});

describe.for(["query", "header"])("a %s parameter that both tools send", (location) => {
  const sent = (name) => ({ name, in: location, schema: string });
  const parameters = [inPath("id"), sent("site"), inQuery("zone")];
  const paths = { "/orders/{id}": { parameters, get: { returns: order }, patch: {} } };
  const filled = (ofWrite, ofRead, target = "u") => ({
    spec: { paths },
    tools: { t: { operation: "PATCH /orders/{id}", input: ofWrite, output: "none", target }, u: { input: ofRead } },
  });
  const [free, hosts, north] = [null, { context: "site" }, { value: "north" }].map((site) => ({ site }));
  const copyOf = (zone) => ({ zone, site: { sameAs: "zone" } });

  test.for([
    [free, hosts],
    [free, north],
    [free, free],
    [hosts, free],
    [hosts, north],
    [hosts, { site: { context: "home" } }],
    [copyOf({ context: "site" }), free],
    [{ site: { env: "DEPOT_SITE", default: "north" } }, { site: { env: "DEPOT_SITE", default: "south" } }],
  ])("cannot be %j in the write and %j in its read", async ([ofWrite, ofRead]) => {
    expect(await refusal(filled(ofWrite, ofRead))).toContain(`u fills the ${location} parameter site differently`);
  });

  test.for([
    [hosts, hosts, "u", {}],
    [copyOf({ context: "site" }), hosts, "u", {}],
    [free, { site: { required: true } }, "u", { site: "south" }],
    [free, free, { tool: "u", args: { site: "site" } }, { site: "south" }],
  ])("names one record in both (%#)", async ([ofWrite, ofRead, target, args]) => {
    const { api, call } = await depot(filled(ofWrite, ofRead, target));
    api.reply({ json: OTHER });
    await call({ id: "o1", ...args }, { context: { site: "south" } });
    const sites = api.requests.map(({ url, headers }) => headers.site ?? /site=(\w+)/.exec(url)[1]);
    expect(sites).toEqual(["south", "south"]);
  });

  test.for([[{ value: "close" }, { value: "show" }], ["WRITE_KEY", "READ_KEY"].map((env) => ({ env, secret: true }))])(
    "may be a fixed word or a secret of each tool's own (%#)",
    async ([ofWrite, ofRead]) => {
      expect((await depot(filled({ site: ofWrite }, { site: ofRead }))).diagnostics).toEqual([]);
    },
  );
});

describe("a read that no argument of the write reaches", () => {
  const paths = {
    "/orders/{number}": { parameters: [inPath("number")], patch: {} },
    "/orders": { get: { returns: listOf(order) } },
    "/find": { get: { parameters: [inQuery("id")], returns: order } },
    "/cart": { get: { returns: order } },
  };
  const pair = (path, target = "u") => ({
    spec: { paths },
    tools: { t: { output: "none", target }, u: { operation: `GET ${path}` } },
  });

  test.for(["/orders", "/find"])("is refused where %s could give any record", async (path) => {
    expect(await refusal(pair(path))).toMatch(/Nothing tells u which record number names.*args: /);
  });

  test.for([
    pair("/cart"),
    pair("/find", { tool: "u", args: {} }),
    pair("/orders", { tool: "u", where: { id: { input: "number" } } }),
  ])("is taken where it has one record, or the entry says how it is meant (%#)", async (setup) => {
    expect((await depot(setup)).diagnostics).toEqual([]);
  });
});

test("behind a search or a strict dialect, the approver sees the record and the conditions hold", async () => {
  const tool = { approval: true, ...where({ total: { input: "amount", match: "atLeast" } }) };
  const { api, toolset } = await depot(shop(order, { internal: true }, tool), { approve: () => true });
  api.reply({ json: OWN });
  const strictly = (caller) => toAiSdkTools(caller, { dialect: "openai-strict" });
  const ways = [
    [strictly(toolset).t, (amount) => ({ id: "o1", amount, lines: null })],
    [
      strictly(withSearch(toolset)).call_tool,
      (amount) => ({ name: "t", arguments: JSON.stringify({ id: "o1", amount }) }),
    ],
  ];
  for (const [way, argsFor] of ways) {
    expect(await way.pendingApproval(argsFor(50))).toMatchObject({ name: "t", target: OWN });
    const outcomes = [];
    for (const amount of [50, 51, null]) outcomes.push(outcome(await way.execute(argsFor(amount), { messages: [] })));
    expect(outcomes).toEqual(["ok", "denied", "invalid_input"]);
  }
  expect(writes(api).length).toBe(2);
});

test("a condition on every key of a map is refused, and never dropped", async () => {
  const setup = shop(object({ id: string, labels: mapOf(string) }), {}, where({ "labels.*": { value: "open" } }));
  expect(await refusal(setup)).toContain("labels.*");
});

test("a condition that compares amounts in different units is pointed out", async () => {
  const tool = {
    input: { id: null, amount: { convert: { decimals: 2 } } },
    ...where({ total: { input: "amount", match: "atLeast" } }),
  };
  const warnings = async (output) =>
    (await depot(shop(order, { output }, tool))).diagnostics.map(({ message }) => message);
  expect(await warnings(["total"])).toEqual([expect.stringContaining("converted differently")]);
  expect(await warnings({ total: { convert: { decimals: 2 } } })).toEqual([]);
});

test("a merge under a target writes only a record that passes", async () => {
  const paths = {
    "/orders/{id}": {
      parameters: [inPath("id")],
      get: { returns: order },
      put: { body: object({ status: string, total: number }) },
    },
  };
  const t = {
    operation: "PUT /orders/{id}",
    input: ["total"],
    output: "none",
    merge: true,
    ...where({ status: { value: "paid" } }),
  };
  const { api, call } = await depot({ spec: { paths }, tools: { t, u: {} } });
  api.reply({ json: OWN });
  expect((await Promise.all([1, 2].map((total) => call({ id: "o1", total })))).map(outcome)).toEqual(["ok", "ok"]);
  api.reply({ json: { ...OWN, status: "closed" } });
  expect([outcome(await call({ id: "o1", total: 3 })), writes(api).length]).toEqual(["denied", 2]);
});

test("a yes to a value that nothing vouches for does not lift a condition", async () => {
  const asked = [];
  const tool = {
    input: { id: { from: "u.id", required: true } },
    unvouched: "ask",
    ...where({ status: { value: "paid" } }),
  };
  const { api, toolset } = await depot(shop(order, {}, tool), {
    approve: ({ target }) => asked.push(target.status) > 0,
  });
  api.reply({ json: OWN }, { json: { ...OWN, status: "closed" } });
  expect([outcome(await toolset.startRun().call("t", { id: "o1" })), asked, writes(api)]).toEqual([
    "denied",
    ["paid"],
    [],
  ]);
});

test("a test stubs a guard's reads with their types, given only the tool or the workflow", async () => {
  const flow = { description: "Refunds.", args: { id: null }, uses: ["t"], run: "./flow.ts#flow", target: "u" };
  const files = {
    "flow.ts": "export const flow = () => 1;",
    "stubs.ts": `import { createTestToolset } from "toolmint/testing";
      import { flow, t, tools } from "./generated/index.js";
      createTestToolset([t], { u: ({ id }) => ({ id, total: 5 }) });
      createTestToolset([flow], { u: { total: 5 } });
      createTestToolset(tools, { u: { total: 5 } });
      // @ts-expect-error: a total is a number
      createTestToolset([t], { u: { total: "5" } });
      // @ts-expect-error: nothing here calls the workflow
      createTestToolset([t], { flow: 1 });`,
  };
  const { project } = await depot(shop(order, {}, {}, { top: { workflows: { flow } }, files }));
  expect((await project.typecheck("stubs.ts")).output).toBe("");
});

describe("a write with no input for what its API binds", () => {
  const site = { site: { context: "site" } };
  const paths = {
    "/orders/{id}": { parameters: [inPath("id")], get: { returns: order }, patch: {} },
    "/orders/{id}/like/{other}": { parameters: [inPath("id"), inPath("other")], patch: {} },
    "/refunds": { post: { body: refund } },
    "/search": { get: { parameters: [inQuery("q")], returns: listOf(order) } },
  };
  const searched = { tool: "u", args: { q: "id" }, where: { total: { input: "amount" } } };
  const bound = (operation, u = { where: site }, target = "u") => ({
    spec: { paths },
    api: { bind: site },
    tools: { t: { operation, output: "none", target }, u },
  });

  test.for([
    bound("PATCH /orders/{id}"),
    bound("POST /refunds"),
    bound("PATCH /orders/{id}", { unbound: ["site"] }, { tool: "u", where: site }),
  ])("is kept to it by a scoped target (%#)", async (setup) => {
    const { api, call } = await depot(setup);
    api.reply({ json: OTHER });
    const as = async (name) => (await call({ id: "o1" }, { context: { site: name } })).ok;
    expect([await as("north"), await as("south"), writes(api).length]).toEqual([false, true, 1]);
  });

  test.for([
    [bound("PATCH /orders/{id}", { unbound: ["site"] }), "id"],
    [bound("POST /refunds", { unbound: ["site"] }), "it"],
    [bound("PATCH /orders/{id}/like/{other}"), "other"],
    [bound("POST /refunds", { operation: "GET /search", where: site }, searched), "it"],
  ])("is refused if its target leaves a choice open (%#)", async ([setup, open]) => {
    expect(await refusal(setup)).toContain(`its target does not keep ${open} to that scope`);
  });
});

describe("parallel calls take turns on a record", () => {
  const paid = where({ status: { value: "paid" } });
  const refundsOnce = (api) => api.reply(() => ({ json: { ...OWN, status: writes(api)[0] ? "refunded" : "paid" } }));

  test("however they spell its id", async () => {
    const { api, call } = await depot(shop(order, {}, paid));
    refundsOnce(api);
    const results = await Promise.all(["ab-01", "AB-01", "ab01"].map((id) => call({ id })));
    expect([results.map(outcome).sort(), writes(api).length]).toEqual([["denied", "denied", "ok"], 1]);
  });

  test("also if they are workflows, whose steps do not wait for them or for each other's", async () => {
    const flow = (step) => ({ description: "Refunds.", args: { id: null }, uses: [step], ...paid });
    const workflows = {
      plain: { ...flow("bare"), run: "./flows.ts#plain" },
      crossed: { ...flow("t"), run: "./flows.ts#crossed" },
    };
    const files = {
      "flows.ts": `export const plain = ({ id }, { tools }) => tools.bare({ id });
        export const crossed = async (_, { tools }) => (await tools.t({ id: "o1" })).ok && tools.t({ id: "o2" });`,
    };
    const setup = shop(order, {}, paid, { top: { workflows }, files });
    setup.tools.bare = { operation: "POST /refunds", output: "none", internal: true };
    const { api, toolset } = await depot(setup);
    refundsOnce(api);
    const refunds = await Promise.all(["plain", "plain", "t"].map((name) => toolset.call(name, { id: "o1" })));
    expect([refunds.map(outcome).sort(), writes(api).length]).toEqual([["denied", "denied", "ok"], 1]);

    api.reply({ json: OWN });
    const crossed = await Promise.all(["o1", "o2"].map((id) => toolset.call("crossed", { id })));
    expect([crossed.map(outcome), writes(api).length]).toEqual([["ok", "ok"], 5]);
  });
});

test("under sameRow, a write needs both its row and its record, and the record vouches for no row", async () => {
  const from = (field) => ({ from: `u.${field}`, required: true });
  const tool = { input: { id: from("id"), amount: from("total") }, sameRow: ["id", "amount"] };
  const { api, toolset } = await depot(shop(order, {}, { ...tool, ...where({ status: { value: "paid" } }) }));
  const run = toolset.startRun();
  const refund = async (id, amount) => outcome(await run.call("t", { id, amount }));
  api.reply({ json: OWN }, { json: { id: "o2", status: "paid", total: 9 } }, { json: { ...OWN, total: 9 } });
  for (const id of ["o1", "o2"]) await run.call("u", { id });
  expect([await refund("o1", 50), await refund("o1", 9)]).toEqual(["ok", "denied"]);
  api.reply({ json: { ...OWN, status: "closed" } });
  expect([await refund("o1", 50), writes(api).length]).toEqual(["denied", 1]);
});

test("in unions, each alternative of the argument is read, and a record without the field fails", async () => {
  const setup = shop(
    { oneOf: [order, object({ id: string, note: string })] },
    {},
    where({ status: { value: "paid" } }),
  );
  setup.spec.paths["/refunds"] = { post: { body: object({ id: { oneOf: [string, listOf(string)] } }) } };
  const { api, call } = await depot(setup);
  api.reply(({ url }) => ({ json: url.endsWith("o1") ? OWN : { id: "o2", note: "paid" } }));
  const results = await Promise.all(["o1", ["o1"], "o2", ["o1", "o2"]].map((id) => call({ id })));
  expect([results.map(outcome), writes(api).length]).toEqual([["ok", "ok", "denied", "denied"], 2]);
});
