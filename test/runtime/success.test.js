// What a 2xx may claim.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { outcome } from "../support/calls.js";
import { depot, inQuery, integer, listOf, object, string } from "../support/depot.js";

const bin = object({ id: string, note: string }, { required: ["id"] });
const page = object({ rows: listOf(bin), total: integer }, { required: ["rows", "total"] });
const sparse = object({ id: string, note: string });
const json = (schema) => ({ description: "ok", content: { "application/json": { schema } } });
const html = { body: "<!DOCTYPE html><title>Sign in</title>", headers: { "content-type": "text/html" } };
const nothing = { body: "" };

/** One answer, given to a read `t` and a write `w`. */
async function answering(operation, tool, api) {
  const spec = { paths: { "/bins": { get: operation, post: operation } } };
  const made = await depot({ spec, api, tools: { t: { retry: 0, ...tool }, w: { operation: "POST /bins", ...tool } } });
  const ask = (name) => (reply) => {
    made.api.reply(reply);
    return made.toolset.call(name, {});
  };
  return { ...made, read: ask("t"), write: ask("w") };
}

/** A success's data, or a failure's kind and whether it says that the write happened. */
const gist = (result) => (result.ok ? result.data : outcome(result) + (/succeeded/.test(result.text) ? ", done" : ""));
const UNREAD = ["bad_response", "bad_response, done"];
const DOUBTFUL = ["bad_response", "outcome_unknown"];
const both = (data) => [data, data];

test.each([
  [
    "a page of rows",
    { returns: page },
    ["rows.id", "total"],
    [
      [nothing, UNREAD],
      [{ json: {} }, DOUBTFUL],
      [{ json: { total: 2, rows: [{ ID: "b1" }] } }, UNREAD],
      [{ json: { total: 2, items: [{ id: "b1" }] } }, DOUBTFUL],
      [{ json: { total: 2 } }, UNREAD],
      [{ json: { total: 0 } }, both({ total: 0, rows: [] })],
      [{ json: { total: 0, rows: null } }, both({ total: 0, rows: [] })],
      [{ json: { total: 1, rows: { id: "b1" } } }, both({ total: 1, rows: [{ id: "b1" }] })],
      [{ json: [{ total: 1 }] }, UNREAD],
      [html, DOUBTFUL],
    ],
  ],
  [
    "a list",
    { returns: listOf(bin) },
    ["id"],
    [
      [nothing, UNREAD],
      [{ json: null }, both([])],
      [{ status: 204 }, both([])],
      [{ json: { error: "busy" } }, DOUBTFUL],
      [{ json: [{ ID: "b1" }] }, UNREAD],
      [{ json: [{ ID: "b1" }, { id: "b2" }] }, both([{}, { id: "b2" }])],
    ],
  ],
  [
    "a record with no required field",
    { returns: sparse },
    ["note"],
    [
      [nothing, both({})],
      [{ json: null }, both({})],
      [{ json: { id: "b1" } }, both({})],
      [{ json: { Note: "x" } }, DOUBTFUL],
      [{ json: { id: "b1", error: "sealed" } }, DOUBTFUL],
    ],
  ],
  [
    "a whole record",
    { returns: bin },
    "all",
    [
      [nothing, UNREAD],
      [{ json: { error: "busy" } }, DOUBTFUL],
      [{ body: "upstream down", headers: { "content-type": "text/plain" } }, DOUBTFUL],
      [{ body: '{"id":"b1"}', headers: { "content-type": "text/plain" } }, both({ id: "b1" })],
      [html, DOUBTFUL],
    ],
  ],
  [
    "a record or a 204",
    { responses: { 200: json(bin), 204: { description: "none" } } },
    ["id"],
    [
      [{ status: 204 }, both(null)],
      [nothing, UNREAD],
    ],
  ],
  [
    "no body",
    { responses: { 204: { description: "done" } } },
    "none",
    [
      [{ status: 204 }, both(null)],
      [{ body: "OK", headers: { "content-type": "text/html" } }, both(null)],
      [html, DOUBTFUL],
      [{ json: { error: "sealed" } }, DOUBTFUL],
      [{ json: { error: null, errors: [] } }, both(null)],
    ],
  ],
])("where the spec has %s", async (_, operation, output, cases) => {
  const { read, write } = await answering(operation, { output });
  for (const [reply, expected] of cases) {
    expect([gist(await read(reply)), gist(await write(reply))], JSON.stringify(reply)).toEqual(expected);
  }
});

test("an error in disguise gives its message, and a record in disguise gives nothing", async () => {
  const { read } = await answering({ returns: page }, { output: ["rows.id"] });
  expect((await read({ json: { code: 5, message: "The index is rebuilding" } })).text).toContain("rebuilding");
  expect((await read({ json: { ID: 1, title: "HIDDEN", message: "HIDDEN" } })).text).not.toContain("HIDDEN");
});

test("a record with no labels is not said to have no results", async () => {
  const returns = object({ title: string, labels: listOf(object({ name: string })) });
  const { read } = await answering({ returns }, { output: ["title", "labels.name"] });
  expect((await read({ json: { title: "Leak", labels: [] } })).text).toBe("title: Leak\nlabels.name: []");
});

test("a named field that no row has is drift", async () => {
  const { read, events } = await answering({ returns: listOf(bin) }, { output: ["id", "note"] });
  await read({ json: [{ id: "b1" }, { id: "b2", note: "x" }] });
  await read({ json: [] });
  expect(events.filter(({ type }) => type === "drift")).toEqual([]);
  await read({ json: [{ id: "b1" }, { id: "b2" }] });
  expect(events.filter(({ type }) => type === "drift")).toMatchObject([{ path: "note", received: "missing" }]);
});

describe("okWhen", () => {
  const coded = object({ code: integer, message: string, title: string, id: string });

  test("only its values succeed, and an answer without the field confirms nothing", async () => {
    const { read, write } = await answering({ returns: coded }, { output: ["id"] }, { okWhen: { code: [0] } });
    expect(gist(await write({ json: { code: 0, id: "r1" } }))).toEqual({ id: "r1" });
    const refused = await write({ json: { code: 40977, message: "already refunded", title: "HIDDEN" } });
    expect([outcome(refused), refused.text]).toEqual(["rejected", expect.stringMatching(/"already refunded"$/)]);
    for (const reply of [{ json: { id: "r1" } }, nothing, { body: '{"code":' }]) {
      expect([gist(await read(reply)), gist(await write(reply))]).toEqual(DOUBTFUL);
    }
  });

  test("an API's does not fail a 204 or a download", async () => {
    const file = { responses: { 200: { description: "ok", content: { "image/png": {} } } } };
    const { read, write } = await answering(file, {}, { okWhen: { code: [0] } });
    expect(outcome(await read({ body: "PNG", headers: { "content-type": "image/png" } }))).toBe("ok");
    expect(outcome(await write({ status: 204 }))).toBe("ok");
    expect(outcome(await read({ json: { code: 7 } }))).toBe("rejected");
  });
});

test("a 202 says that the work is not finished, is never empty or cached, and opens no gate", async () => {
  const { api, toolset } = await depot({
    spec: { paths: { "/bins": { get: { returns: listOf(sparse) }, post: { returns: bin } } } },
    tools: {
      t: { output: ["id"], empty: "No bins.", cache: { ttl: "1m" }, retry: 0 },
      w: { operation: "POST /bins", output: ["id"], text: "Made {{data.id}}." },
      gated: { operation: "POST /bins", requires: ["t"] },
    },
  });
  const run = toolset.startRun();
  api.reply({ status: 202, json: [] });
  expect((await run.call("t")).text).toBe("Accepted, but the work is not finished yet.");
  expect([(await run.call("t")).cached, outcome(await run.call("gated"))]).toEqual([false, "denied"]);
  api.reply({ status: 202, json: { id: "b1" } });
  expect((await run.call("w")).text).toBe("Accepted, but the work is not finished yet.\nid: b1");
  api.reply({ status: 202, body: "" });
  expect(outcome(await run.call("t"))).toBe("unavailable");
  expect((await run.call("w")).text).toMatch(/^Error: Accepted, but .* do not repeat it\.$/);
});

test("a redirect is a success only where the spec declares it", async () => {
  const responses = { 200: json(bin), 303: { description: "elsewhere" } };
  const { read, write, api } = await answering({ responses }, { output: ["id"], outputHeaders: ["Location"] });
  const moved = (status) => ({ status, body: "<html>", headers: { location: "/bins/b1" } });
  expect(await write(moved(303))).toMatchObject({ data: null, text: expect.stringContaining("Location: /bins/b1") });
  expect([gist(await read(moved(302))), gist(await write(moved(302)))]).toEqual(DOUBTFUL);
  expect(api.requests).toHaveLength(3);
});

describe("paging", () => {
  const returns = object({ rows: listOf(bin), next: string, total: integer });
  const parameters = [inQuery("after"), inQuery("page", integer)];
  const paged = (paginate) =>
    depot({
      spec: { paths: { "/bins": { get: { parameters, returns } } } },
      tool: { output: ["rows.id"], paginate: { max: 50, ...paginate } },
    });
  const rows = [{ id: "b1" }];

  test("a later page is judged as the first is", async () => {
    const { api, call } = await paged({ style: "cursor", param: "after", next: "next" });
    for (const second of [{ json: { error: "slow down" } }, nothing, html, { json: { rows: [{ ID: "b2" }] } }]) {
      api.reply({ json: { rows, next: "c2" } }, second);
      expect(outcome(await call())).toBe("bad_response");
    }
  });

  test.each([
    [{ style: "cursor", param: "after", next: "next" }, { next: "c2" }, "More rows exist"],
    [{ style: "page", param: "page" }, { total: 9 }, "More rows exist"],
    [{ style: "page", param: "page" }, {}, "More rows may exist"],
    [{ style: "page", param: "page" }, { total: 1 }, undefined],
  ])("an API that ignores its paging parameter does not pass for complete (%#)", async (paginate, more, notice) => {
    const { api, call } = await paged(paginate);
    api.reply({ json: { rows, ...more } });
    const result = await call();
    expect([result.data, result.truncated]).toEqual([{ rows }, notice !== undefined]);
    expect(result.text).toContain(notice ?? "b1");
  });

  test("only a tool that has a cursor or page is warned that those would skip rows", async () => {
    const spec = { paths: { "/bins": { get: { parameters, returns } } } };
    const tool = { output: ["rows.id"], maxChars: 400 };
    const { api, toolset } = await depot({ spec, tools: { t: tool, plain: { ...tool, input: null } } });
    api.reply({ json: { rows: Array(500).fill(rows[0]) } });
    expect((await toolset.call("t")).text).toMatch(/rows shown in rows\.\]\n\[The next cursor or page would skip/);
    expect((await toolset.call("plain")).text).toMatch(/ of 500 rows shown in rows\.\]$/);
  });
});

describe("detail", () => {
  const payment = object({ id: string, state: string, title: string, description: string, details: listOf(string) });
  const problem = object({ title: string, code: integer });
  const operation = {
    body: object({ title: string, state: string }),
    responses: { 200: json(payment), 409: json(payment), 422: json(problem) },
  };
  const paying = () =>
    depot({
      spec: { paths: { "/payments": { post: operation } } },
      tool: { output: ["id", "state"], failWhen: { state: ["failed"] }, errors: { "4xx": "[{{detail}}]" } },
    });

  test("comes from errors in a declared form, maps of faults and short plain text", async () => {
    const { api, call } = await paying();
    const plain = (body) => ({ status: 400, body, headers: { "content-type": "text/plain" } });
    for (const [reply, detail] of [
      [{ status: 422, json: { title: "Too much", code: 4 } }, "Too much"],
      [
        { status: 409, json: { title: "Paid", id: "p1" }, headers: { "content-type": "application/problem+json" } },
        "Paid",
      ],
      [{ status: 400, json: { errors: { bay: "Choose one." } } }, "bay: Choose one."],
      [{ status: 400, json: { state: "is unknown" } }, "state: is unknown"],
      [{ status: 400, json: { title: ["is taken"], state: ["is unknown"] } }, "title: is taken; state: is unknown"],
      [plain("Empty the bin first."), "Empty the bin first."],
      [plain("x".repeat(501)), ""],
      [plain("<h1>Bad request</h1>"), ""],
    ]) {
      api.reply(reply);
      expect((await call()).text).toBe(`Error: [${detail}]`);
    }
  });

  test("for any failure, no withheld value is in the result", async () => {
    const { api, call, events } = await paying();
    const record = fc.record(
      {
        id: fc.constant("p1"),
        state: fc.constant("failed"),
        title: fc.constant("HIDDEN"),
        description: fc.constant("HIDDEN"),
        details: fc.constant(["HIDDEN"]),
        pin: fc.constant("HIDDEN"),
      },
      { requiredKeys: ["state"] },
    );
    const body = fc.oneof(record, fc.array(record, { minLength: 1 }), fc.record({ data: record }));
    const status = fc.constantFrom(200, 202, 303, 400, 404, 409, 422, 500);
    const property = fc.asyncProperty(status, body, async (status, json) => {
      api.reply({ status, json });
      const result = await call();
      expect(result.ok).toBe(false);
      expect(JSON.stringify(result)).not.toContain("HIDDEN");
    });
    await fc.assert(property, { seed: 20270102, numRuns: 400 });
    expect(JSON.stringify(events)).not.toContain("HIDDEN");
  });
});

test.each([
  ["a list", listOf(bin), ["id"], (data) => Array.isArray(data)],
  ["a whole list", listOf(sparse), "all", (data) => Array.isArray(data)],
  ["a page", page, ["rows.id", "total"], (data) => Array.isArray(data.rows)],
  ["a record", bin, ["id"], (data) => "id" in data && !Array.isArray(data)],
  ["a sparse record", sparse, ["id", "note"], (data) => data.constructor === Object],
  ["a string", string, "all", (data) => typeof data === "string"],
])("for any 2xx body, a success's data has the shape of its type: %s", async (_, returns, output, fits) => {
  const { read, write } = await answering({ returns }, { output });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 0, 1, "", "x", false),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom("id", "rows", "total", "note", "error"), tie("value"), { maxKeys: 3 }),
    ),
  }));
  const body = fc.oneof(
    { weight: 6, arbitrary: value.map((each) => JSON.stringify(each)) },
    fc.constantFrom("", "x", html.body),
  );
  let successes = 0;
  const property = fc.asyncProperty(
    fc.constantFrom(200, 201, 202, 204),
    body,
    fc.boolean(),
    async (status, body, isRead) => {
      const result = await (isRead ? read : write)({ status, body });
      if (result.ok) successes++;
      expect(!result.ok || fits(result.data), JSON.stringify(result.data)).toBe(true);
    },
  );
  await fc.assert(property, { seed: 20270102, numRuns: 300 });
  expect(successes).toBeGreaterThan(5);
});
