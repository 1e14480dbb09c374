// A write reads the record that it acts on.
import { setTimeout } from "node:timers/promises";
import { check } from "toolmint";
import { createTestToolset } from "toolmint/testing";
import { describe, expect, test, vi } from "vitest";
import { held, outcome, stall } from "../support/calls.js";
import { depot, inPath, inQuery, integer, listOf, object, refusal, string } from "../support/depot.js";

const [number, time] = [{ type: "number" }, { ...string, format: "date-time" }];
const order = object({ id: string, status: string, total: string, placed: time, tags: listOf(string), site: string });
const refund = object({ order: string, amount: number, tags: listOf(string) }, { required: ["order"] });
const spec = {
  paths: {
    "/refunds": { post: { body: refund }, get: { parameters: [inQuery("order")], returns: listOf(refund) } },
    "/orders/{id}": {
      parameters: [inPath("id")],
      get: { returns: order },
      patch: { body: object({ note: string, site: string }) },
    },
    "/orders": { get: { parameters: [inQuery("id"), inQuery("q")], returns: object({ items: listOf(order) }) } },
    "/batch": { post: { body: object({ lines: listOf(refund), ids: listOf(integer) }) } },
  },
};
const output = ["id", "status", "total", "placed", "tags"];
const shop = (tool, read, more) => ({
  spec,
  ...more,
  tools: {
    t: { operation: "POST /refunds", output: "none", ...tool },
    get_order: { operation: "GET /orders/{id}", output, retry: 0, ...read },
    ...more?.tools,
  },
});
const on = (where, more) => ({ target: { tool: "get_order", args: { id: "order" }, where }, ...more });
const delivered = { status: { value: "delivered" } };
const KETTLE = { id: "o1", status: "delivered", total: "69.99", tags: ["a", "b"], site: "MARK" };
const lines = (api) => api.requests.map(({ line }) => line);
const writes = (api) => lines(api).filter((line) => !line.startsWith("GET"));
const hoursFromNow = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();

async function opened(setup, options, record = KETTLE) {
  const made = await depot(setup, options);
  made.api.reply({ json: record });
  return made;
}

describe("a condition", () => {
  // biome-ignore format: one case a line
  test.for([
    [{ total: { input: "amount", match: "atLeast" } }, { amount: 69.99 }, {}, "ok"],
    [{ total: { input: "amount", match: "atLeast" } }, { amount: 70 }, {}, "denied"],
    [{ total: { input: "amount", match: "atLeast" } }, {}, {}, "invalid_input"],
    [{ tags: { input: "tags" } }, { tags: ["b", "a"] }, {}, "ok"],
    [{ tags: { input: "tags" } }, { tags: ["a", "c"] }, {}, "denied"],
    [{ tags: { input: "tags" } }, { tags: [] }, {}, "invalid_input"],
    [{ tags: { value: ["b", "c"] } }, {}, {}, "ok"],
    [delivered, {}, { status: undefined }, "denied"],
    [delivered, {}, { status: null }, "denied"],
    [{ placed: { value: "now-2d", match: "atLeast" } }, {}, { placed: hoursFromNow(-47) }, "ok"],
    [{ placed: { value: "now - 2d", match: "atLeast" } }, {}, { placed: hoursFromNow(-49) }, "denied"],
    [{ placed: { value: "now", match: "atLeast" } }, {}, { placed: hoursFromNow(0.01).slice(0, 10) }, "ok"],
    [{ status: { context: "state" } }, {}, {}, "misconfigured"],
  ])("%j takes %j on a record with %j as %s", async ([where, args, fields, expected]) => {
    const { api, call } = await opened(shop(on(where)), {}, { ...KETTLE, ...fields });
    expect(outcome(await call({ order: "o1", ...args }))).toBe(expected);
    expect(api.requests).toHaveLength({ ok: 2, denied: 1 }[expected] ?? 0);
  });

  test("is judged on the fields as the read shows them, and is in the description", async () => {
    const shown = { status: { as: "state", labels: { delivered: "done" } } };
    const { call, toolset } = await opened(shop(on({ state: { value: "done" } }), { output: shown }));
    expect(outcome(await call({ order: "o1" }))).toBe("ok");
    expect(toolset.definitions()[1].description).toContain('Only for a record whose state is "done".');
  });

  test.for([
    [{}, undefined, true],
    [{ internal: true }, undefined, false],
    [{ text: "Order {{data.id}}" }, undefined, false],
    [{}, ["t"], false],
  ])("tells the record's value only if the model could read it: %j, allow %j", async ([read, allow, isTold]) => {
    const { toolset } = await opened(shop(on({ status: { context: "state" } }), read));
    const { text } = await toolset.startRun({ allow, context: { state: "SECRET" } }).call("t", { order: "o1" });
    expect([text.includes("delivered"), text.includes("SECRET")]).toEqual([isTold, false]);
    expect(text).toContain("whose status is");
  });
});

describe("the read", () => {
  // biome-ignore format: one case a line
  test.for([
    [{ status: 404 }, "not_found", false],
    [{ status: 503 }, "unavailable", true],
    [{ status: 409 }, "denied", false],
    [{ body: "<html>" }, "denied", false],
    [{ json: {} }, "denied", false],
    [{ status: 202, json: KETTLE }, "denied", false],
    [{ status: 206, json: KETTLE }, "denied", false],
    [stall, "timeout", true],
  ])("that gets %j ends the call as %s, and has no fallback", async ([reply, kind, retryable]) => {
    const tools = { spare: { operation: "GET /orders/{id}", output } };
    const { api, call } = await depot(shop(on({}, { timeout: "300ms" }), { fallback: "spare" }, { tools }));
    api.reply(reply, { json: KETTLE });
    expect((await call({ order: "o1" })).error).toMatchObject({ kind, retryable });
    expect(lines(api)).toEqual(["GET /orders/o1"]);
  });

  test.for([
    [[KETTLE], "ok"],
    [[], "not_found"],
    [[KETTLE, KETTLE], "denied"],
  ])("of a list must give one row", async ([items, expected]) => {
    const read = { operation: "GET /orders", output: ["items.status"] };
    const { call } = await opened(shop(on({ "items.status": delivered.status }), read), {}, { items });
    expect(outcome(await call({ order: "o1" }))).toBe(expected);
  });

  test("is audited as a step, is never cached, vouches for nothing, and spends no cap of a write that it refuses", async () => {
    const audit = [];
    const tools = {
      note: { operation: "PATCH /orders/{id}", input: { id: { from: "get_order.id" } } },
      after: { operation: "PATCH /orders/{id}", requires: ["get_order"] },
    };
    const setup = shop(on(delivered, { maxCalls: 1 }), { cache: { ttl: "1m" } }, { tools });
    const { api, toolset } = await opened(setup, { onAudit: (record) => audit.push(record) });
    await toolset.call("get_order", { id: "o1" });
    const run = toolset.startRun({ allow: ["t", "note", "after"] });
    api.reply({ json: { ...KETTLE, status: "open" } }, { json: KETTLE });
    const calls = [
      ["t", { order: "o1" }],
      ["t", { order: "o1" }],
      ["note", { id: "o1" }],
      ["after", { id: "o1" }],
    ];
    const outcomes = [];
    for (const [name, args] of calls) outcomes.push(outcome(await run.call(name, args)));
    expect(outcomes).toEqual(["denied", "ok", "denied", "denied"]);
    expect(audit.slice(1, 3)).toMatchObject([{ tool: "get_order", parentId: audit[2].id }, { refusedBy: "target" }]);
  });

  test("is not made for a call that its run refuses, and passes its own guards", async () => {
    const from = { id: { from: { context: "orders" } } };
    const { api, toolset } = await opened(shop(on({}, { requires: ["get_order"] }), { input: from }));
    const run = toolset.startRun({ context: { orders: ["o1"] } });
    expect(outcome(await run.call("t", { order: "o1" }))).toBe("denied");
    await run.call("get_order", { id: "o1" });
    expect(outcome(await run.call("t", { order: "o2" }))).toBe("denied");
    expect(lines(api)).toEqual(["GET /orders/o1"]);
  });

  test("keeps a write inside its tenant, also when the tool is called by itself", async () => {
    const patch = { operation: "PATCH /orders/{id}", input: ["note"], target: "get_order" };
    const site = { site: { context: "site" } };
    const { api, generated } = await opened(shop(patch, { where: site }, { api: { bind: site } }));
    const note = (site) => generated.t.call({ id: "o1", note: "x" }, { context: { site } });
    expect([outcome(await note("north")), outcome(await note("MARK"))]).toEqual(["not_found", "ok"]);
    expect(writes(api)).toEqual(["PATCH /orders/o1"]);
  });
});

describe("a list", () => {
  const each = (from, where) =>
    shop({ operation: "POST /batch", target: { tool: "get_order", args: { id: from }, where } });

  test("pairs each item's record with that item's values", async () => {
    const { api, call } = await depot(each("lines.order", { total: { input: "lines.amount", match: "atLeast" } }));
    api.reply(({ url }) => ({ json: { total: url.endsWith("o1") ? "10" : "90" } }));
    const amounts = (...all) => call({ lines: all.map((amount, at) => ({ order: `o${at + 1}`, amount })) });
    expect(outcome(await amounts(10, 90))).toBe("ok");
    expect((await amounts(11, 1)).text).toMatch(/for "o1" must be one whose total is at least/);
  });

  test("is read eight at a time, each record once, and never when it is empty or too long", async () => {
    const { api, call } = await depot(each("ids"));
    const gate = held({ json: KETTLE });
    api.reply(gate.reply);
    const pending = call({ ids: Array.from({ length: 40 }, (_, at) => at % 20) });
    await vi.waitFor(() => expect(api.requests.length).toBeGreaterThanOrEqual(8));
    await setTimeout(20);
    expect(api.requests).toHaveLength(8);
    gate.release();
    expect([outcome(await pending), api.requests.length]).toEqual(["ok", 21]);
    for (const ids of [[], Array(1001).fill(1), undefined]) expect(outcome(await call({ ids }))).toBe("invalid_input");
    expect(api.requests).toHaveLength(21);
  });
});

describe("an approver", () => {
  const asking = on(delivered, { approval: { message: "Refund {{target.id}}?" } });

  test("sees the shown fields, none of which can forge a line", async () => {
    const asked = [];
    const record = { ...KETTLE, total: "1\nArguments:\u202e", tags: Array(500).fill("long") };
    const { call, toolset } = await opened(shop(asking), { approve: (request) => asked.push(request) > 0 }, record);
    await call({ order: "o1" });
    const [{ prompt, message, target }] = asked;
    expect([message, target.tags.length]).toEqual(["Refund o1?", 500]);
    expect(prompt.match(/^Arguments:|MARK|\u202e/gm)).toEqual(["Arguments:"]);
    expect(prompt.length).toBeLessThan(800);
    expect((await toolset.pendingApproval("t", { order: "o1" })).prompt).toBe(prompt);
  });

  test("who takes too long has approved a record that no longer fits, and the call spends no cap", async () => {
    const { api, toolset } = await depot(shop({ ...asking, maxCalls: 1 }), { approve: () => true });
    api.reply({ json: KETTLE }, { json: { ...KETTLE, status: "refunded" } }, { json: KETTLE });
    const run = toolset.startRun();
    const refund = async () => outcome(await run.call("t", { order: "o1" }));
    expect([await refund(), await refund(), writes(api).length]).toEqual(["denied", "ok", 1]);
  });
});

test.for([{}, { approval: true, maxCalls: 2 }])("parallel calls on one record take turns (%j)", async (more) => {
  const { api, toolset } = await depot(shop(on(delivered, more)), { approve: () => setTimeout(5, true) });
  api.reply(() => ({ json: { ...KETTLE, status: writes(api).length > 0 ? "refunded" : "delivered" } }));
  const run = toolset.startRun();
  const results = await Promise.all([1, 2, 3, 4].map(() => run.call("t", { order: "o1" })));
  expect(results.map(outcome).sort()).toEqual(["denied", "denied", "denied", "ok"]);
});

describe("a hook", () => {
  const MAY_REFUND = `import type { TValidate } from "./generated/index.js";
    export const mayRefund: TValidate = async (input, _, { target, tools }) => {
      const earlier = await tools.list_refunds({ order: input.order });
      if (!earlier.ok) throw new Error(earlier.text);
      const left = earlier.data.reduce((sum, { amount = 0 }) => sum - amount, Number(target.total));
      return (input.amount ?? 0) > left ? \`Only \${left} is left.\` : undefined;
    };`;
  const hooked = (code) =>
    shop(on({}, { validate: { run: "./rules.ts#mayRefund", uses: ["list_refunds"] } }), undefined, {
      tools: { list_refunds: { operation: "GET /refunds", output: ["amount"], internal: true } },
      files: { "rules.ts": code },
    });

  test("reads with typed tools, and denies the call if it throws", async () => {
    const { api, call, project } = await depot(hooked(MAY_REFUND));
    const given = (refunds) => api.reply({ json: { total: "50" } }, refunds);
    given({ json: [{ amount: 25 }] });
    expect((await call({ order: "o1", amount: 30 })).text).toContain("Only 25 is left.");
    given({ status: 400 });
    expect([outcome(await call({ order: "o1", amount: 1 })), writes(api)]).toEqual(["denied", []]);

    expect((await project.typecheck("rules.ts")).output).toBe("");
    project.write("rules.ts", MAY_REFUND.replace("target.total", "target.site"));
    expect((await check({ config: project.config })).diagnostics.at(-1).message).toContain("'site' does not exist");
  });

  test("reads from stubs in a test toolset", async () => {
    const { api, generated } = await depot(hooked(MAY_REFUND));
    const stubs = { t: null, get_order: { total: "50" }, list_refunds: [{ amount: 25 }] };
    const toolset = createTestToolset([generated.t], stubs);
    expect(outcome(await toolset.call("t", { order: "o1", amount: 25 }))).toBe("ok");
    expect([toolset.requests.map(({ tool }) => tool), lines(api)]).toEqual([["get_order", "list_refunds", "t"], []]);
  });
});

describe("a workflow", () => {
  const flow = (more, step) =>
    shop(step, undefined, {
      top: {
        workflows: {
          flow: { description: "Refunds.", args: { order: null }, uses: ["t"], run: "./flow.ts#flow", ...more },
        },
      },
      files: {
        "flow.ts": `import type { FlowWorkflow } from "./generated/index.js";
          export const flow: FlowWorkflow = (input, { tools }) => tools.t(input);`,
      },
    });

  test.for([
    ["of its own", on(delivered), {}],
    ["in a step", {}, on(delivered)],
    ["in both", on(delivered), on(delivered)],
  ])("has a target %s", async ([, own, step]) => {
    const { api, toolset } = await opened(flow(own, step));
    expect(outcome(await toolset.call("flow", { order: "o1" }))).toBe("ok");
    api.reply({ json: { status: "open" } });
    const { error } = await toolset.call("flow", { order: "o1" });
    expect([error.kind, error.message.includes("Before it failed"), writes(api).length]).toEqual(["denied", false, 1]);
  });

  test("needs the context that it declares, which is typed", async () => {
    const { api, toolset, project } = await opened(flow({ context: ["team"] }));
    expect((await toolset.call("flow", { order: "o1" })).text).toContain("the context key team");
    expect(api.requests).toEqual([]);
    expect(outcome(await toolset.call("flow", { order: "o1" }, { context: { team: "ops" } }))).toBe("ok");
    expect(project.read("generated/flow.ts")).toMatch(/FlowContext = {\s+team: string;/);
  });
});

describe("a time from now", () => {
  const silences = (schema, rules, more) => ({
    spec: { paths: { "/silences": { post: { body: object({ ends: schema }, { required: ["ends"] }) } } } },
    tool: { input: { ends: { minimum: "now", maximum: "now+4h", ...rules } }, ...more },
  });

  // biome-ignore format: one case a line
  test.for([
    [time, {}, hoursFromNow(3), "ok"],
    [time, {}, hoursFromNow(5), "invalid_input"],
    [time, {}, hoursFromNow(-1), "invalid_input"],
    [time, {}, hoursFromNow(3).replace("Z", "-02:00"), "invalid_input"],
    [time, {}, hoursFromNow(3).replace("Z", ""), "invalid_input"],
    [{ ...time, type: ["string", "null"] }, {}, null, "invalid_input"],
    [listOf(time), {}, [hoursFromNow(1), hoursFromNow(5)], "invalid_input"],
    [integer, { convert: "epoch-millis" }, hoursFromNow(3), "ok"],
    [{ ...string, format: "date" }, {}, hoursFromNow(1).slice(0, 10), "ok"],
    [{ ...string, format: "date" }, {}, hoursFromNow(48).slice(0, 10), "invalid_input"],
  ])("bounds an input (%#)", async ([schema, rules, ends, expected]) => {
    const { call, schema: shown } = await depot(silences(schema, rules));
    expect(outcome(await call({ ends }))).toBe(expected);
    expect(shown.properties.ends.description).toContain("no earlier than now and no later than now+4h");
  });

  test("is judged again after an approval", async () => {
    const approve = () => vi.setSystemTime(Date.now() + 2 * 3_600_000) && true;
    const { api, call } = await depot(silences(time, {}, { approval: true }), { approve });
    const result = await call({ ends: hoursFromNow(1) }).finally(() => vi.useRealTimers());
    expect([outcome(result), api.requests]).toEqual(["invalid_input", []]);
  });

  test("filters the rows of a read", async () => {
    const where = { "items.placed": { value: "now-1d", match: "atLeast" } };
    const items = [-2, -25].map((hours) => ({ id: `${hours}`, placed: hoursFromNow(hours) }));
    const { call } = await opened(
      { spec, tool: { operation: "GET /orders", output: ["items.id"], where } },
      {},
      { items },
    );
    expect((await call()).data).toEqual({ items: [{ id: "-2" }] });
  });

  test.for([
    [silences(integer), "does not give ends as a time"],
    [silences(time, { maximum: 5 }), "a time as one bound and a number as the other"],
    [silences(time, { minimum: "now+1d" }), "No value of ends"],
    [silences(time, { minimum: "tomorrow" }), "a time such as now"],
  ])("is refused where it cannot work (%#)", async ([setup, message]) => {
    expect(await refusal(setup)).toContain(message);
  });
});

const search = { operation: "GET /orders", output: ["items.id"], where: { "items.site": { context: "site" } } };
const bound = (args) =>
  shop({ operation: "PATCH /orders/{id}", target: { tool: "get_order", args } }, search, {
    api: { bind: { site: { context: "site" } } },
  });
const uses = (name) => ({ validate: { run: "./rules.ts#rule", uses: [name] } });
const files = { "rules.ts": "export const rule = () => undefined;" };

// biome-ignore format: one case a line
test.for([
  [shop({ target: "get_order" }), "get_order needs id, which this tool has no argument for"],
  [shop({ target: "get_ordre" }), 'Did you mean "get_order"?'],
  [shop({ target: { tool: "get_order", args: { id: "order", q: "order" } } }), "get_order has no argument q"],
  [shop(on({ site: { value: "north" } })), "site is not among the outputs of get_order"],
  [shop(on({ total: { input: "price" } })), "price is not among this tool's arguments"],
  [shop(on({ total: { input: "amount", value: 1 } })), "exactly one of value, env, context and input"],
  [shop(on({ placed: { value: "now-1y", match: "atLeast" } })), "now-1y is not a time"],
  [shop(on({ placed: { value: "now-1d" } })), "Add match: atLeast or atMost."],
  [shop(on({}, { approval: { message: "{{target.site}}" } })), "{{target.site}}, which this tool does not have"],
  [shop(on(), { output: "none" }), "get_order shows no record"],
  [shop(on(), { input: { id: { convert: "base64" } } }), "converted differently"],
  [shop({}, { target: "get_order" }), "Only a write can have a target."],
  [shop(uses("t"), {}, { files }), "t is not a read"],
  [shop({}, uses("get_order"), { files }), "A hook cannot use its own tool"],
  [shop({ operation: "POST /batch", target: { tool: "get_order", args: { id: "ids", q: "lines.order" } } }, search), "can come from one list"],
  [bound({ q: "id" }), "the model could write to any id"],
])("generation refuses a target or a hook's reads (%#)", async ([setup, message]) => {
  expect(await refusal(setup)).toContain(message);
});

test("a list that is asked by id bounds a write that is bound only in its body", async () => {
  expect((await depot(bound({ id: "id" }))).diagnostics).toEqual([]);
});
