import { createToolset, defineTool } from "toolmint/runtime";
import { expect, test } from "vitest";
import { z } from "zod";
import { outcome, reset } from "../support/calls.js";
import { depot, inPath, inQuery, integer, listOf, object, refusal, string } from "../support/depot.js";

const readOnly = { type: "string", readOnly: true };
const bin = object(
  {
    id: readOnly,
    label: string,
    title: string,
    pin: string,
    place: object({ bay: string, row: integer, code: readOnly }, { required: ["bay", "row"] }),
    lines: listOf(object({ sku: string, count: integer, key: readOnly })),
  },
  { required: ["label", "pin", "place"] },
);
const parameters = [inPath("id"), inQuery("tenant")];
const spec = {
  paths: {
    "/bins/{id}": {
      put: { parameters: [...parameters, inQuery("why")], body: bin },
      get: { parameters, returns: bin },
    },
    "/stock/{key}": {
      get: { parameters: [inPath("key")], returns: object({ code: integer, data: bin }) },
      post: { body: bin },
    },
    "/other": { get: { parameters: [inQuery("zone", string, { required: true })], returns: bin } },
  },
};
const tool = { operation: "PUT /bins/{id}", input: ["label", "place.bay", "why"], output: "none", merge: true };
const stored = { json: { id: "b1", label: "old", title: "HIDDEN", pin: "HIDDEN" }, headers: { etag: '"v7"' } };
const linesOf = (api) => api.requests.map(({ line }) => line);

test("only the arguments change, and the rest goes back as it came", async () => {
  const { api, call, schema } = await depot({ spec, tool, api: { bind: { tenant: { context: "tenant" } } } });
  expect([Object.keys(schema.properties), schema.required]).toEqual([["id", "why", "label", "place"], ["id"]]);
  const body =
    '{"id":"b1","label":"old","pin":"HIDDEN","__proto__":1.0,"added":[12345678901234567890.10],' +
    '"place":{"bay":"a","row":4,"code":"c"},"lines":[{"sku":"s","key":"k"}]}';
  api.reply({ body, headers: { etag: '"v7"' } }, { status: 204 });
  const result = await call({ id: "b1", why: "moved", place: { bay: "b" } }, { context: { tenant: "t1" } });

  expect(linesOf(api)).toEqual(["GET /bins/b1?tenant=t1", "PUT /bins/b1?tenant=t1&why=moved"]);
  expect(api.last.body).toBe(
    '{"label":"old","pin":"HIDDEN","__proto__":1.0,"added":[12345678901234567890.10],"place":{"bay":"b","row":4},"lines":[{"sku":"s"}]}',
  );
  expect([api.last.headers["if-match"], result.text]).toEqual(['"v7"', "Done."]);
});

test("nothing is written unless the read gave the resource", async () => {
  const { api, call } = await depot({ spec, tool });
  for (const [reply, kind] of [
    [{ status: 404 }, "not_found"],
    [{ json: { error: "busy" } }, "bad_response"],
    [{ json: {} }, "bad_response"],
    [{ body: "" }, "bad_response"],
    [{ json: [stored.json] }, "bad_response"],
    [{ ...stored, status: 202 }, "bad_response"],
    [{ ...stored, status: 409 }, "conflict"],
    [{ body: "<html>Sign in", headers: { "content-type": "text/html" } }, "bad_response"],
    [reset, "unavailable"],
  ]) {
    api.reply(reply);
    const result = await call({ id: "b1", label: "new" });
    expect([outcome(result), /HIDDEN|succeeded/.test(result.text)], JSON.stringify(reply)).toEqual([kind, false]);
  }
  expect(new Set(linesOf(api))).toEqual(new Set(["GET /bins/b1"]));
});

test("a change in between is a conflict, and shows no hidden field", async () => {
  const { api, call } = await depot({ spec, tool });
  api.reply(stored, { status: 412, json: stored.json });
  const result = await call({ id: "b1", label: "new" });
  expect([outcome(result), result.text.includes("HIDDEN"), api.requests.length]).toEqual(["conflict", false, 2]);
});

test("the read comes after approval, and is never answered from the cache", async () => {
  const tools = {
    t: { ...tool, approval: true },
    get: { operation: "GET /bins/{id}", input: null, cache: { ttl: "1m" } },
  };
  const { api, toolset, call } = await depot({ spec, tools });
  api.reply(stored);
  await toolset.call("get", { id: "b1" });
  await call({ id: "b1", label: "new" }, { approve: () => false });
  await call({ id: "b1", label: "new" }, { approve: () => true });
  expect(linesOf(api)).toEqual(["GET /bins/b1", "GET /bins/b1", "PUT /bins/b1"]);
});

test("the read may be another operation, in an envelope", async () => {
  const { api, call } = await depot({
    spec,
    tool: { ...tool, merge: "GET /stock/{key}" },
    api: { unwrap: "data", okWhen: { code: [0] } },
  });
  api.reply({ json: { code: 0, data: stored.json } }, { status: 204 });
  expect(outcome(await call({ id: "b1", label: "new" }))).toBe("ok");
  expect([linesOf(api)[0], JSON.parse(api.last.body)]).toEqual([
    "GET /stock/b1",
    { label: "new", title: "HIDDEN", pin: "HIDDEN" },
  ]);
  expect(api.last.headers).not.toHaveProperty("if-match");
});

test.each([
  [{ ...tool, merge: undefined }, /may erase.*merge: true/],
  [{ ...tool, input: ["lines.sku"] }, /replaces a list whole, so hiding lines.count/],
  [{ ...tool, input: ["why"] }, /would change nothing/],
  [{ ...tool, merge: "GET /other" }, /needs zone/],
  [{ ...tool, merge: "POST /stock/{key}" }, /reads by GET/],
  [{ ...tool, merge: "GET /stock/{key}" }, /does not answer with the fields/],
  [{ ...tool, operation: "POST /stock/{key}", input: ["label"] }, /is for a PUT/],
])("%j is refused", async (entry, message) => {
  expect(await refusal({ spec, tool: entry })).toMatch(message);
});

test("a tool whose merge could not read is not said to have written", async () => {
  const { api, generated } = await depot({ spec, tool });
  const relabel = defineTool({
    name: "relabel",
    description: "Relabels a bin.",
    effect: "write",
    input: z.object({}),
    execute: (_, options) => generated.t.call({ id: "b1", label: "new" }, options),
  });
  api.reply({ json: {} });
  const { text } = await createToolset([relabel, ...generated.tools]).call("relabel", {});
  expect([text.startsWith("Error"), /were made/.test(text), linesOf(api)]).toEqual([true, false, ["GET /bins/b1"]]);
});

test("parallel merges of one resource keep each other's changes, and one that fails blocks none", async () => {
  const { api, call } = await depot({ spec, tool });
  let record = { label: "old", pin: "1", place: { bay: "a", row: 1 } };
  api.reply({ status: 404 }, ({ method, body }) => {
    if (method === "PUT") record = JSON.parse(body);
    return { json: record };
  });
  const changes = [{ label: "lost" }, { label: "new" }, { place: { bay: "b" } }];
  const results = await Promise.all(changes.map((change) => call({ id: "b1", ...change })));
  expect(results.map(outcome)).toEqual(["not_found", "ok", "ok"]);
  expect(record).toEqual({ label: "new", pin: "1", place: { bay: "b", row: 1 } });
});
