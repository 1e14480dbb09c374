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

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const orNull = (schema) => ({ ...schema, type: [schema.type, "null"] });
const closed = (properties) => object(properties, { additionalProperties: false });
const mapOf = (values) => ({ type: "object", additionalProperties: values });
const writeOnly = { type: "string", writeOnly: true };

/** A shop whose PUT takes `body`, and whose GET gives `returns`. */
const shop = (body, entry, { returns = body, schemas } = {}) => ({
  spec: { components: { schemas }, paths: { "/shop": { put: { body }, get: { returns } } } },
  tool: { operation: "PUT /shop", input: ["name"], output: "none", merge: true, ...entry },
});

/** Gives the body that a call puts after this read, or the kind of its failure if it puts none. */
async function merging(setup, options) {
  const { api, call } = await depot(setup, options);
  return async (args, read) => {
    api.requests.length = 0;
    api.reply(({ method }) => (method === "PUT" ? { status: 204 } : "body" in read ? read : { json: read }));
    const result = await call(args);
    expect(result.text).not.toContain("HIDDEN");
    return api.last?.method === "PUT" ? api.last.body : outcome(result);
  };
}
const json = JSON.stringify;

test("keys keep their order and spelling, and so do values", async () => {
  const put = await merging(shop(object({ name: string, ranks: mapOf(integer) })));
  const body = String.raw`{"9":-0,"name":"old","ranks":{"20":1e2,"3":1,"3":2},"\u0061":"\ud800\/"}`;
  expect(await put({ name: "new" }, { body })).toBe(body.replace("old", "new"));
});

test("no change takes the place of an object that has hidden fields", async () => {
  const geo = orNull(object({ lat: integer, lon: integer }));
  const body = object({
    site: orNull(object({ geo })),
    owner: { oneOf: [object({ name: string, phone: string }), string, listOf(string)] },
    tags: orNull(mapOf(string)),
    whole: geo,
    parts: geo,
  });
  const input = ["site.geo.lat", "owner.name", { "tags.team": { type: "string" } }, "whole", "parts.lat", "parts.lon"];
  const put = await merging(shop(body, { input }));
  const read = { site: { geo: { lat: 1, lon: 2 } }, owner: { name: "a", phone: "HIDDEN" }, tags: { a: "b" } };
  for (const args of [{ site: null }, { site: { geo: null } }, { tags: null }, { owner: "x" }, { owner: ["x"] }])
    expect(await put(args, read), json(args)).toBe("invalid_input");
  expect(await put({ whole: null, parts: null }, { whole: { lat: 1 }, parts: { lat: 1 } })).toBe(
    json({ whole: null, parts: null }),
  );
  for (const owner of ["HIDDEN", ["HIDDEN"]])
    expect(await put({ owner: { name: "b" } }, { owner })).toBe("bad_response");
  for (const owner of [null, []])
    expect(await put({ owner: { name: "b" } }, { owner })).toBe(json({ owner: { name: "b" } }));
});

test("nor does null, where a map's values require that object", async () => {
  const env = object(
    { url: string, login: orNull(object({ user: string, key: string }, { required: ["user"] })) },
    { required: ["login"] },
  );
  const put = await merging(shop(object({ envs: mapOf(env) }), { input: ["envs.prod.url"] }));
  const read = { envs: { prod: { login: { user: "a", key: "HIDDEN" } } } };
  expect(await put({ envs: { prod: { url: "u", login: null } } }, read)).toBe("invalid_input");
  expect(await put({ envs: { prod: { url: "u", login: { user: "b" } } } }, read)).toContain(
    '"user":"b","key":"HIDDEN"',
  );
});

test("bytes that are no text end the call, and a replacement character that is really there does not", async () => {
  const put = await merging(shop(object({ name: string, note: string })));
  const as = (charset, body) => ({ body, headers: { "content-type": `application/json; charset=${charset}` } });
  const latin = Buffer.from('{"note":"Müller"}', "latin1");
  expect(await put({ name: "n" }, { body: latin })).toBe("bad_response");
  expect(await put({ name: "n" }, as("shift_jis", Buffer.from('{"note":"\x82 "}', "latin1")))).toBe("bad_response");
  expect(await put({ name: "n" }, as("latin1", latin))).toBe('{"note":"Müller","name":"n"}');
  for (const body of [Buffer.from('{"note":"\ufffd"}'), Buffer.from('\ufeff{"note":"\ufffd"}', "utf16le")])
    expect(await put({ name: "n" }, { body })).toBe('{"note":"\ufffd","name":"n"}');
});

test("a mask is never written back, and only the host learns where it was", async () => {
  const errors = [];
  const body = object({ name: string, seen: readOnly, key: string, config: mapOf(string) });
  const put = await merging(shop(body, { omit: ["key", "config.token"] }), { onError: (error) => errors.push(error) });
  for (const mask of ["********", "••••", "sk_live_****1234", "**** **** **** 4242", "[REDACTED]"])
    expect(await put({ name: "n" }, { name: "a", HIDDEN: [{ at: mask }] }), mask).toBe("bad_response");
  expect(errors[0].message).toMatch(/HIDDEN.at .*mask.*omit/);
  const config = { cron: "* * * * *", glob: "**/*", any: "*", text: "***bold*** and *** more", state: "filtered" };
  const read = { name: "****", seen: "****", key: "****", config: { ...config, token: "****" } };
  expect(await put({ name: "n" }, read)).toBe(json({ name: "n", config }));
});

const login = object({ user: string, pin: writeOnly });
test.each([
  [shop(object({ name: string, pin: writeOnly })), /omit: \[pin\]/],
  [shop(object({ name: string, a: ref("L"), b: ref("L") }), {}, { schemas: { L: login } }), /omit: \[a.pin, b.pin\]/],
  [shop(object({ name: string, list: listOf(login), map: mapOf(login) })), /omit: \[list.pin, map.\*.pin\]/],
  [shop(object({ name: string, a: login }), { input: ["a.user"] }), /omit: \[a.pin\]/],
  [shop(object({ name: string, tagIds: string }), {}, { returns: object({ name: string }) }), /omit: \[tagIds\]/],
  [shop(object({ name: string, note: string }), { omit: ["nots"] }), /nots is not a hidden field.*note/],
  [shop(object({ name: string, note: string }), { omit: ["name"] }), /name is not a hidden field/],
])("a hidden field that cannot be read needs omit, which names only hidden ones (%#)", async (setup, message) => {
  expect(await refusal(setup)).toMatch(message);
});

test("the omit that an error suggests is enough, even in a schema that repeats", async () => {
  const schemas = { Node: object({ name: string, pin: writeOnly, map: mapOf(login), kids: listOf(ref("Node")) }) };
  const omit = /omit: \[(.*?)\]/.exec(await refusal(shop(ref("Node"), {}, { schemas })))[1].split(", ");
  const node = (pin, more) => ({ name: "a", pin, map: { k: { user: "u", pin } }, ...more });
  const tree = (pin) => node(pin, { kids: [node(pin, { kids: [node(pin, { kids: [node(pin)] })] })] });
  for (const entry of [{ omit }, { omit: "all" }]) {
    const put = await merging(shop(ref("Node"), entry, { schemas }));
    expect(await put({ name: "a" }, tree("****"))).toBe(json(tree(undefined)));
  }
});

test("an exposed field that cannot be read must be given, unless omit names it", async () => {
  const body = object({ name: string, pin: writeOnly });
  const put = await merging(shop(body, { input: "all" }));
  for (const pin of [undefined, null, "****"])
    expect(await put({ name: "n" }, { name: "a", pin })).toBe("invalid_input");
  expect(await put({ pin: "1" }, { name: "a" })).toBe(json({ name: "a", pin: "1" }));
  const lenient = await merging(shop(body, { input: "all", omit: ["pin"] }));
  expect(await lenient({ name: "n" }, { name: "a", pin: "****" })).toBe(json({ name: "n" }));
});

test("omit leaves out what it names, but not from a list that the call has left alone", async () => {
  const body = object({
    name: string,
    note: string,
    tags: mapOf(string),
    lines: listOf(object({ sku: string, count: integer })),
  });
  const input = ["name", "lines.sku", { "tags.team": { type: "string" } }];
  const read = { name: "a", note: "b", tags: { team: "t", old: "o" }, lines: [{ sku: "s", count: 1 }] };
  const put = await merging(shop(body, { input, omit: ["note", "tags.*", "lines.count"] }));
  expect(await put({ name: "a" }, read)).toBe(json({ ...read, note: undefined, tags: { team: "t" } }));
  expect(await (await merging(shop(body, { input, omit: "all" })))({ name: "a" }, read)).toBe(json(read));
});

test("a closed object gets only its declared fields, at any depth, and an open one all", async () => {
  const schemas = { Part: closed({ sku: string, id: readOnly, parts: listOf(ref("Part")) }) };
  const sealed = { allOf: [object({ a: string }), object({ b: string })], unevaluatedProperties: false };
  const body = object({ name: string, byBay: mapOf(ref("Part")), sealed });
  const put = await merging(shop(body, {}, { schemas }));
  const part = (more, depth = 7) => ({ sku: "s", ...more, parts: depth ? [part(more, depth - 1)] : [] });
  const record = (more) => ({ name: "a", extra: 1, byBay: { n: part(more) }, sealed: { a: "a", b: "b", ...more } });
  expect(await put({ name: "a" }, record({ id: "1", links: [] }))).toBe(json(record({})));
});

test("a field that only the read calls readOnly goes back", async () => {
  const returns = object({ name: string, plan: readOnly, id: readOnly });
  const put = await merging(shop(object({ name: string, plan: string }), {}, { returns }));
  expect(await put({ name: "n" }, { name: "a", plan: "gold", id: "1" })).toBe(json({ name: "n", plan: "gold" }));
});

test.each([
  ["etag", "if-match", 'W/"v1"', 'W/"v2"'],
  ["last-modified", "if-unmodified-since", "Sat, 02 Jan 2027 12:10:00 GMT", "Sat, 02 Jan 2027 12:10:01 GMT"],
])(
  "after a 412 on a weak %s, the write goes without it only if nothing has changed",
  async (given, sent, old, later) => {
    const { api, call } = await depot({ spec, tool });
    const read = (value) => ({ json: stored.json, headers: value && { [given]: value } });
    const refused = { status: 412 };
    for (const [replies, kind, conditions] of [
      [[{ status: 204 }], "ok", [old]],
      [[refused, read(old), { status: 204 }], "ok", [old, undefined]],
      [[refused, read(old), refused], "conflict", [old, undefined]],
      [[refused, read(later)], "conflict", [old]],
      [[refused, read()], "conflict", [old]],
      [[{ status: 409 }, read(old)], "conflict", [old]],
    ]) {
      api.requests.length = 0;
      api.reply(read(old), ...replies);
      expect(outcome(await call({ id: "b1", label: "new" }))).toBe(kind);
      expect(api.requests.filter(({ method }) => method === "PUT").map(({ headers }) => headers[sent])).toEqual(
        conditions,
      );
    }
  },
);

test("a 412 leads to no second write after one in doubt, and what was written is told truly", async () => {
  const { api, generated } = await depot({ spec, tool: { ...tool, idempotencyKey: "Key" } });
  const relabel = defineTool({
    name: "relabel",
    description: "Relabels a bin.",
    effect: "write",
    input: z.object({}),
    async execute(_, options) {
      await generated.t.call({ id: "b1", label: "new" }, options);
      throw new Error("Then it fails.");
    },
  });
  const toolset = createToolset([relabel, ...generated.tools]);
  const weak = { ...stored, headers: { etag: 'W/"v1"' } };
  for (const [replies, told, requests] of [
    [[reset, { status: 412 }, weak], "may have been made", 3],
    [[{ status: 412 }, { json: {} }], undefined, 3],
    [[{ status: 412 }, weak, { status: 204 }], "were made", 4],
  ]) {
    api.requests.length = 0;
    api.reply(weak, ...replies);
    const { text } = await toolset.call("relabel", {});
    expect([/were made|may have been made/.exec(text)?.[0], api.requests.length]).toEqual([told, requests]);
  }
  await toolset.close();
});
