// Answers whose status does not tell their outcome.
import { describe, expect, test } from "vitest";
import { outcome } from "../support/calls.js";
import { depot, inQuery, integer, listOf, object, string } from "../support/depot.js";

const boolean = { type: "boolean" };
const on = (method, operation, tool, api) =>
  depot({ spec: { paths: { "/bins": { [method]: operation } } }, tool, api });
const faults = listOf(object({ message: string }));

describe("a status that output withholds", () => {
  const returns = object({ success: boolean, errors: faults, id: string, made: listOf(object({ id: string })) });
  const full = [{ message: "Bay 4 is full." }];

  // biome-ignore format: one case a line
  test.for([
    ["get", ["id"], { success: true, errors: [], id: "b1" }, "ok"],
    ["get", ["id"], { id: "b1" }, "ok"],
    ["get", ["id"], { success: false }, "rejected"],
    ["get", ["id"], { id: "b1", errors: full }, "rejected"],
    ["get", ["id", "success", "errors.message"], { success: false, errors: full }, "ok"],
    ["get", "all", { success: false, errors: full }, "ok"],
    ["post", "none", { success: false, errors: full, id: "r9" }, "rejected"],
    ["post", "none", { id: null, errors: full }, "rejected"],
    ["post", "none", { id: "b1", errors: full }, "outcome_unknown"],
    ["post", ["made.id"], { success: false, errors: full, made: [{ id: "b1" }] }, "outcome_unknown"],
  ])("%s with the output %j takes %j as %s", async ([method, output, json, expected]) => {
    const { api, call } = await on(method, { returns }, { output });
    api.reply({ json });
    const result = await call();
    expect(outcome(result)).toBe(expected);
    if (!result.ok && json.errors) expect(result.text).toContain("Bay 4 is full.");
    if (json.made) expect(result.text).toContain("b1");
  });

  test("is judged outside unwrap, unless a condition names it", async () => {
    const wrapped = { returns: object({ ok: boolean, data: object({ id: string }) }) };
    for (const [okWhen, expected] of [
      [null, "rejected"],
      [{ ok: [true, false] }, "ok"],
    ]) {
      const { api, call } = await on("get", wrapped, { unwrap: "data", okWhen });
      api.reply({ json: { ok: false, data: { id: "b1" } } });
      expect(outcome(await call())).toBe(expected);
    }
  });

  test("gives an envelope's message, and never a record's", async () => {
    const said = async (fields) => {
      const { api, call, project } = await on("post", { returns: object(fields) }, { output: "none" });
      api.reply({ json: { ok: false, message: "No card." } });
      const { shownInFailures } = JSON.parse(project.read("toolmint.lock.json")).tools.t.reach;
      return [(await call()).text.includes("No card."), shownInFailures];
    };
    expect(await said({ ok: boolean, message: string })).toEqual([true, [["message"]]]);
    expect(await said({ ok: boolean, message: string, channel: string })).toEqual([false, undefined]);
  });
});

test.for([
  ["post", "none", object({ id: string }), "outcome_unknown"],
  ["get", ["id"], object({ id: string }), "bad_response"],
  ["get", ["*.id"], { type: "object", additionalProperties: object({ id: string }) }, "bad_response"],
])("a declared error that stands alone fails a %s with the output %j", async ([method, output, success, expected]) => {
  const returns = { oneOf: [success, object({ error: object({ code: string }) })] };
  const { api, call } = await on(method, { returns }, { output });
  api.reply({ json: { error: { code: "E7" } } });
  expect(outcome(await call())).toBe(expected);
});

describe("a stream", () => {
  const [LINES, EVENTS] = ["application/x-ndjson", "text/event-stream"];
  const step = object({ step: string });
  async function streamed(method, type, output, body, schema = step) {
    const responses = { 200: { description: "ok", content: { [type]: { schema } } } };
    const { api, call } = await on(method, { responses }, { output });
    api.reply({ body, headers: { "content-type": type } });
    return call();
  }
  const first = 'data: {"step":"count"}\n\n';

  // biome-ignore format: one case a line
  test.for([
    ["post", LINES, ["step"], '{"step":"count"}\n{"error":"Stuck."}\n', "outcome_unknown"],
    ["post", LINES, ["step"], '{"step":"count","error":{"message":"Stuck."}}\n', "outcome_unknown"],
    ["post", LINES, "none", '{"step":"count"}\n{"error":"Stuck."}\n', "outcome_unknown"],
    ["get", LINES, "all", '{"step":"count"}\n{"errors":["Stuck."]}\n', "rejected"],
    ["get", EVENTS, ["step"], `${first}data: {"error":"Stuck."}\n\n`, "rejected"],
    ["get", EVENTS, ["step"], `${first}event: error\ndata: Stuck.\n\ndata: [DONE]\n\n`, "rejected"],
    ["post", EVENTS, "none", `${first}event: error\ndata: {"message":"Stuck."}\n\n`, "outcome_unknown"],
  ])("%s of %s with the output %j fails at %j", async ([method, type, output, body, expected]) => {
    const result = await streamed(method, type, output, body);
    expect([outcome(result), result.text]).toEqual([expected, expect.stringContaining("Stuck.")]);
  });

  test("of a write shows the steps before its error", async () => {
    expect((await streamed("post", LINES, ["step"], '{"step":"count"}\n{"error":"x"}')).text).toContain("count");
  });

  test("of a log may have errors among its fields, shown or not", async () => {
    const [line, logged] = ['{"step":"count","error":"Stuck."}\n', object({ step: string, error: string })];
    expect((await streamed("get", LINES, ["step"], line, logged)).data).toEqual([{ step: "count" }]);
    expect((await streamed("post", LINES, ["error"], line, logged)).data).toEqual([{ error: "Stuck." }]);
  });

  // biome-ignore format: one case a line
  test.for([
    ["get", EVENTS, ["step"], `${first}data: {"step":"li`, "bad_response"],
    ["get", EVENTS, "all", `${first}event: step\n`, "bad_response"],
    ["get", EVENTS, "all", `${first}da`, "bad_response"],
    ["post", EVENTS, "none", `${first}data: {"st\n`, "outcome_unknown"],
    ["post", LINES, "none", '{"step":"count"}\n{"st', "outcome_unknown"],
    ["get", EVENTS, ["step"], `${first}data: {"step":"lift"}`, "ok"],
    ["get", EVENTS, ["step"], `${first.replaceAll("\n", "\r\n")}: ping\r\n`, "ok"],
  ])("%s of %s with the output %j takes the end of %j as %s", async ([method, type, output, body, expected]) => {
    expect(outcome(await streamed(method, type, output, body))).toBe(expected);
  });

  test("of text is cut if its last line is", async () => {
    expect(outcome(await streamed("get", EVENTS, "all", "data: one\n\ndata: tw", string))).toBe("bad_response");
    expect((await streamed("get", EVENTS, "all", "data: one\n\ndata: two\n", string)).data).toHaveLength(2);
  });
});

describe("a batch", () => {
  const returns = object({ results: listOf(object({ id: string, stored: boolean, pin: string })) });
  const results = (...stored) => ({
    results: stored.map((each, at) => ({ id: `c${at + 1}`, stored: each, pin: "PIN" })),
  });
  const failWhen = { "results.stored": [false] };

  test("that partly failed says which results, and shows them as a success would", async () => {
    const { api, call } = await on("post", { returns }, { output: ["results.id"], failWhen });
    api.reply({ json: results(true, false, true) });
    const { text, error } = await call();
    expect(error).toMatchObject({ kind: "outcome_unknown", retryable: false });
    expect(text).toMatch(/1 of the API's 3 results \(number 2\).*c1.*c2.*c3/s);
    expect(text).not.toContain("PIN");
  });

  test("shows nothing that its text leaves unread", async () => {
    const { api, call } = await on("post", { returns }, { output: ["results.pin"], text: "Stored.", failWhen });
    api.reply({ json: results(true, false) });
    expect((await call()).text).not.toMatch(/PIN|Stored\./);
  });

  test("that failed whole is rejected", async () => {
    const { api, call } = await on("post", { returns }, { output: ["results.id"], failWhen });
    api.reply({ json: results(false, false) });
    expect(outcome(await call())).toBe("rejected");
  });

  test.for([
    [{ output: "none", text: "Stored." }, "outcome_unknown", /some may have failed/],
    [{ output: ["results.id"] }, "ok", /^The API reports on parts.*c1/s],
    [{ output: ["results.id"], text: "Stored.", failWhen }, "ok", /^Stored\.$/],
  ])("with a 207 is plainly done only if a condition has passed its items: %j", async ([tool, expected, text]) => {
    const { api, call } = await on("post", { returns }, tool);
    api.reply({ status: 207, json: results(true) });
    const result = await call();
    expect([outcome(result), result.text]).toEqual([expected, expect.stringMatching(text)]);
  });
});

test("a 206 to a write is not plainly done either", async () => {
  const { api, call } = await on("post", {}, { output: "none" });
  api.reply({ status: 206, json: {} });
  expect(outcome(await call())).toBe("outcome_unknown");
});

describe("an answer with no body", () => {
  const bin = { description: "ok", content: { "application/json": { schema: object({ id: string }) } } };
  const responses = { 200: bin, 304: { description: "Unchanged" } };

  test.for([
    ["post", [], "ok"],
    ["get", [{ name: "If-None-Match", in: "header", schema: string }], "ok"],
    ["get", [inQuery("zone")], "bad_response"],
  ])("a declared 304 to a %s with %j is %s", async ([method, parameters, expected]) => {
    const { api, call, project } = await on(method, { parameters, responses }, { text: "Started {{data.id}}." });
    api.reply({ status: 304, body: "" });
    const result = await call();
    expect(outcome(result)).toBe(expected);
    if (result.ok) expect(result).toMatchObject({ data: null, text: "Nothing has changed (HTTP 304)." });
    expect(JSON.parse(project.read("toolmint.lock.json")).tools.t.reach.data.nullable ?? false).toBe(result.ok);
  });

  test("a HEAD shows its headers, whatever its GET would answer", async () => {
    const tool = { output: ["id"], outputHeaders: ["X-Count"] };
    const { api, call, diagnostics } = await on("head", { responses }, tool, { okWhen: { code: [0] } });
    api.reply({ body: "", headers: { "x-count": "412", "content-encoding": "gzip", "content-length": "90000000" } });
    expect(await call()).toMatchObject({ ok: true, data: null, headers: { "X-Count": "412" } });
    expect(diagnostics.map(({ message }) => message)).toEqual([expect.stringContaining("A HEAD has no body")]);
  });
});

test("a list that is left out is empty beside a list of text, and not beside other records", async () => {
  const returns = object({ totalResults: integer, Resources: listOf(object({ id: string })) });
  const { api, call } = await on("get", { returns }, { output: ["Resources.id"], empty: "Nobody." });
  api.reply({ json: { schemas: ["urn:list"], totalResults: 0 } }, { json: { totalResults: 1, users: [{ id: "u" }] } });
  expect([(await call()).text, outcome(await call())]).toEqual(["Nobody.", "bad_response"]);
});

test("text that is served as bytes is text, if it can be read so", async () => {
  const responses = { 200: { description: "ok", content: { "text/csv": { schema: string } } } };
  const { api, call } = await on("get", { responses });
  const headers = { "content-type": "application/octet-stream" };
  api.reply({ body: "bin,größe", headers }, { body: Buffer.from([0x1f, 0x8b, 0xff]), headers });
  expect((await call()).data).toBe("bin,größe");
  expect((await call()).text).toContain("3 bytes");
});
