import { getEventListeners } from "node:events";
import { inspect } from "node:util";
import zlib from "node:zlib";
import { createToolset, operationTool, previewRequest } from "toolmint/runtime";
import { Agent, fetch as undiciFetch } from "undici";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { bearer, bins, held, outcome, reset, secured, stall, write } from "../support/calls.js";
import { depot as anyDepot, integer, object, string } from "../support/depot.js";

const bin = object({ note: string, count: integer });
const merging = {
  spec: { paths: { "/bin": { get: { returns: bin }, put: { body: bin } } } },
  tool: { operation: "PUT /bin", input: ["note"], output: "none", merge: true },
};
const trickle = (_, response) => void response.writeHead(200).write("[");

describe.each([
  ["undici", {}],
  ["fetch", { fetch }],
])("over %s", (_, transport) => {
  const depot = (setup, options) => anyDepot(setup, { ...transport, ...options });

  describe("the deadline and the signal", () => {
    test.each([stall, trickle])("a read times out, and a write's outcome is unknown (%#)", async (reply) => {
      const { api, call, toolset } = await depot({ spec: bins, api: { timeout: "300ms" }, tools: { t: {}, write } });
      api.reply(reply);
      expect((await call()).error).toMatchObject({ kind: "timeout", retryable: true });
      const { error, text } = await toolset.call("write", {});
      expect(error).toMatchObject({ kind: "outcome_unknown", retryable: false });
      expect(text).toMatch(/check before you repeat/);
    });

    test("a signal cancels a read, and leaves a sent write unknown", async () => {
      const { api, toolset } = await depot({ spec: bins, tools: { t: {}, write } });
      for (const [name, kind] of Object.entries({ t: "cancelled", write: "outcome_unknown" })) {
        const controller = new AbortController();
        api.reply(() => controller.abort());
        expect(outcome(await toolset.call(name, {}, { signal: controller.signal }))).toBe(kind);
      }
      expect(outcome(await toolset.call("write", {}, { signal: AbortSignal.abort() }))).toBe("cancelled");
      expect(api.requests).toHaveLength(2);
    });

    test("calls that share a signal add one listener to it", async () => {
      const { call } = await depot({ spec: bins });
      const { signal } = new AbortController();
      await Promise.all(Array.from({ length: 20 }, () => call({}, { signal })));
      expect(getEventListeners(signal, "abort")).toHaveLength(1);
    });

    test("close lets a request in flight finish", async () => {
      const { api, call, toolset } = await depot({ spec: bins });
      const gate = held({ json: [1] });
      api.reply(gate.reply);
      const pending = call();
      await gate.arrived;
      const closed = toolset.close();
      gate.release();
      expect((await pending).data).toEqual([1]);
      await closed;
    });
  });

  describe("retries", () => {
    test("a read is tried three times, and each retry is an event", async () => {
      const { api, call, events } = await depot({ spec: bins });
      api.reply({ status: 502 }, reset, { status: 504 }, { json: [] });
      expect((await call()).error).toMatchObject({ kind: "unavailable", status: 504 });
      expect(events.map(({ type }) => type)).toEqual(["start", "retry", "retry", "end"]);
      api.reply({ status: 500 }, { json: [] });
      expect(outcome(await call())).toBe("unavailable");
    });

    test("Retry-After is waited for, or reported if it is past the deadline", async () => {
      const { api, call, events } = await depot({ spec: bins });
      api.reply({ status: 429, headers: { "retry-after": "0.5" } }, { json: [] });
      expect(outcome(await call())).toBe("ok");
      expect(events[1].delayMs).toBeGreaterThanOrEqual(500);
      api.reply({ status: 503, headers: { "retry-after": new Date(Date.now() + 3_600_000).toUTCString() } });
      expect((await call()).text).toMatch(/Retry after 3[56]\d\d seconds/);
      expect(api.requests).toHaveLength(3);
    });

    test("a write is repeated only under one key, and stays unknown once in doubt", async () => {
      const { api, toolset } = await depot({
        spec: bins,
        tools: { write, keyed: { ...write, idempotencyKey: "Key" } },
      });
      api.reply(reset, { json: {} });
      expect(outcome(await toolset.call("write", {}))).toBe("outcome_unknown");
      api.reply(reset, { status: 503 });
      expect(outcome(await toolset.call("keyed", {}))).toBe("outcome_unknown");
      api.reply({ json: {} });
      await toolset.call("keyed", {});
      await toolset.call("keyed", {}, { idempotencyKey: "from-host" });
      const keys = api.requests.map(({ headers }) => headers.key);
      expect(keys).toEqual([undefined, keys[1], keys[1], keys[1], expect.any(String), "from-host"]);
      expect(keys[4]).not.toBe(keys[1]);
    });

    test("a 409 after an attempt in doubt is waited out, and otherwise is a conflict", async () => {
      const { api, call } = await depot({ spec: bins, tool: { ...write, idempotencyKey: "Key" } });
      api.reply(reset, { status: 409 }, { json: {} }, { status: 409 });
      expect([outcome(await call({})), outcome(await call({}))]).toEqual(["ok", "conflict"]);
      expect(api.requests).toHaveLength(4);
    });

    test("a write that never left is unavailable, and only onError learns the address", async () => {
      const errors = [];
      const { api, call, events } = await depot(
        { spec: bins, tool: write },
        { onError: (error) => errors.push(error) },
      );
      await new Promise((resolve) => api.server.close(resolve));
      const result = await call({});
      expect(result.error).toMatchObject({ kind: "unavailable", retryable: true });
      expect(inspect([result, events])).not.toContain("127.0.0.1");
      expect(errors[0].message).toContain("127.0.0.1");
    });
  });

  describe("bodies", () => {
    const codings = { gzip: zlib.gzipSync, deflate: zlib.deflateSync, br: zlib.brotliCompressSync };

    test.each(Object.keys(codings))("%s is read, up to the limit", async (coding) => {
      const { api, call } = await depot({ spec: bins, tool: { maxResponseBytes: 1000 } });
      const packed = (json) => ({
        headers: { "content-encoding": coding },
        body: codings[coding](JSON.stringify(json)),
      });
      api.reply(packed(["x".repeat(996)]), packed(["x".repeat(997)]), { ...packed([]), body: Buffer.alloc(9, 0xff) });
      expect((await call()).data[0]).toHaveLength(996);
      expect((await call()).text).toMatch(/size limit of 1000 bytes/);
      expect(outcome(await call())).toBe("bad_response");
    });

    test("raw deflate is read, and a name that is no coding is passed over", async () => {
      const { api, call } = await depot({ spec: bins });
      for (const [coding, body] of [
        ["deflate", zlib.deflateRawSync("[1]")],
        ["UTF-8", "[1]"],
        ["none", "[1]"],
        ["identity", "[1]"],
      ]) {
        api.reply({ headers: { "content-encoding": coding }, body });
        expect((await call()).data).toEqual([1]);
      }
    });

    test.each(Object.keys(codings))("%s is read beside identity, and never if it ends early", async (coding) => {
      const { api, call } = await depot({ spec: bins, tool: { maxResponseBytes: 9000 } });
      const lines = (count) => codings[coding](Array.from({ length: count }, (_, at) => `${at}\n`).join(""));
      const reply = (encoding, body) =>
        api.reply({ headers: { "content-encoding": encoding, "content-type": "application/x-ndjson" }, body });
      for (const encoding of [coding, `${coding}, identity`, `identity, ${coding}`]) {
        reply(encoding, lines(1000));
        expect((await call()).data, encoding).toHaveLength(1000);
        reply(encoding, lines(1000).subarray(0, -20));
        expect((await call()).text, encoding).toMatch(/could not be decompressed/);
        reply(encoding, lines(3000));
        expect((await call()).text, encoding).toMatch(/size limit/);
      }
    });

    test("a stalled download keeps no answer waiting, and large ones that take turns arrive whole", async () => {
      const { api, call } = await depot({ spec: bins, tool: { output: ["id"] } });
      const body = Buffer.from(JSON.stringify([{ state: "x".repeat(6e6), id: "b1" }]));
      const stuck = Buffer.alloc(17 * 2 ** 20, " ");
      const controller = new AbortController();
      const written = new Promise((resolve) => api.reply((_, response) => void response.write(stuck, resolve)));
      const first = call({}, { signal: controller.signal });
      await written;
      api.reply({ body }, { body: zlib.gzipSync(body), headers: { "content-encoding": "gzip" } }, { body });
      expect((await call()).data).toEqual([{ id: "b1" }]);
      const others = Array.from({ length: 5 }, () => call());
      await vi.waitFor(() => expect(api.requests).toHaveLength(7));
      controller.abort();
      expect(outcome(await first)).toBe("cancelled");
      expect((await Promise.all(others)).map(({ data }) => data)).toEqual(Array(5).fill([{ id: "b1" }]));
    });

    test("an error status counts even if its body is lost", async () => {
      const { api, call } = await depot({ spec: bins, tool: write });
      api.reply(
        (_, response) => void response.writeHead(409).write("{", () => setTimeout(() => response.destroy(), 20)),
      );
      expect(outcome(await call({}))).toBe("conflict");
    });

    test("an endless body is dropped at the limit, and a write is still said to have succeeded", async () => {
      const { api, call, toolset } = await depot({ spec: bins, tools: { t: {}, write } });
      const endless = (status) => (_, response) => {
        const more = () => response.destroyed || response.write(Buffer.alloc(2 ** 16, " "), () => setImmediate(more));
        response.writeHead(status);
        more();
      };
      api.reply(endless(200), endless(200), endless(404));
      expect((await call()).text).toMatch(/size limit of 33554432 bytes/);
      expect((await toolset.call("write", {})).text).toMatch(/succeeded and must not be repeated/);
      expect(outcome(await call())).toBe("not_found");
    });
  });

  test.each([407, 421])("a %i is the API's answer, to a request that is sent once", async (status) => {
    const remove = { operation: "DELETE /bins/{id}", approval: false };
    const { api, toolset } = await depot({ spec: bins, tools: { t: {}, write, remove } });
    api.reply({ status, json: { message: "Not this way" } });
    for (const [name, args] of Object.entries({ t: {}, write: { bin: "b1" }, remove: { id: "b1" } })) {
      const { error } = await toolset.call(name, args);
      expect(error).toMatchObject({ kind: "rejected", status, message: expect.stringContaining("Not this way") });
    }
    expect(api.requests.map(({ method }) => method)).toEqual(["GET", "POST", "DELETE"]);
  });

  test("a redirect is not followed", async () => {
    const { api, call, toolset } = await depot({ spec: bins, tools: { t: {}, write } });
    api.reply({ status: 307, headers: { location: "/archive" } });
    expect((await call()).error).toMatchObject({ kind: "bad_response", status: 307 });
    expect(outcome(await toolset.call("write", {}))).toBe("outcome_unknown");
    expect(api.requests.map(({ url }) => url)).toEqual(["/bins", "/bins"]);
  });

  test("the read before a merge asks for no compression", async () => {
    const { api, call } = await depot(merging);
    api.reply({ json: { note: "old", count: 1 } });
    expect(outcome(await call({ note: "new" }))).toBe("ok");
    expect(api.requests[0].headers["accept-encoding"]).toMatch(/^identity$/);
  });

  test("a path, a cookie and a body arrive as they were built", async () => {
    const tools = { t: { operation: "DELETE /bins/{id}", approval: false }, write };
    const { api, call, toolset } = await depot({ spec: bins, api: { headers: { Cookie: "a=1" } }, tools });
    await call({ id: "é 'x'?#%2e" });
    expect(api.last).toMatchObject({ line: "DELETE /bins/%C3%A9%20%27x%27%3F%23%252e", headers: { cookie: "a=1" } });
    await toolset.call("write", { bin: "é" });
    expect(api.last).toMatchObject({ body: '{"bin":"é"}', headers: { "content-type": "application/json" } });
  });
});

describe("the host's fetch", () => {
  test("sends every request, and one that ignores the signal still ends at the deadline", async () => {
    const fetch = vi.fn(async () => Response.json([{ id: "b1" }]));
    const { api, call } = await anyDepot({ spec: bins, api: { timeout: "200ms" } }, { fetch });
    expect((await call({ zone: "n" })).data).toEqual([{ id: "b1" }]);
    expect(fetch.mock.calls).toMatchObject([[`${api.origin}/bins?zone=n`, { method: "GET", redirect: "manual" }]]);
    fetch.mockImplementation(() => new Promise(stall));
    expect(outcome(await call())).toBe("timeout");
    expect(api.requests).toEqual([]);
  });

  test.each([fetch, undiciFetch])("that signs a write reads its body, and sends it once (%#)", async (send) => {
    const signing = (url, init) => send(url, { ...init, headers: { ...init.headers, signature: btoa(init.body) } });
    const { api, call } = await anyDepot({ spec: bins, tool: write }, { fetch: signing });
    api.reply({ status: 421 });
    expect((await call({ bin: "b1" })).error.status).toBe(421);
    expect(api.requests).toMatchObject([{ headers: { signature: btoa('{"bin":"b1"}'), "content-length": "12" } }]);
  });

  test("that follows a redirect gives no success", async () => {
    const following = (url, init) => fetch(url, { ...init, redirect: "follow" });
    const { api, call } = await anyDepot({ spec: bins, tool: write }, { fetch: following });
    api.reply({ status: 303, headers: { location: "/login" } }, { json: {} });
    expect(outcome(await call({}))).toBe("outcome_unknown");
  });

  test.each([
    [{ method: "POST", path: "/bins/../admin" }, {}, /change the request's path/],
    [{ method: "POST", path: "/bins/%2e%2E/admin" }, {}, /change the request's path/],
    [{ method: "TRACE", path: "/bins" }, {}, /cannot send this TRACE/],
    [{ method: "Put", path: "/bins" }, {}, /change the method/],
    [
      { method: "GET", path: "/bins", body: { kind: "json", mediaType: "application/json", required: true } },
      {},
      /its body/,
    ],
    [{ method: "POST", path: "/bins" }, { Host: { value: "depot" } }, /header host/],
  ])("is not given what it would alter or refuse (%#)", async (request, headers, cause) => {
    const fetch = vi.fn();
    const settings = { format: 3, name: "t", api: "depot", effect: "write", timeout: 1000, output: "all" };
    const tool = operationTool({
      ...settings,
      inputSchema: { type: "object", properties: {} },
      baseUrl: { value: "http://127.0.0.1:1" },
      request,
      headers,
      input: () => z.object({}),
    });
    const { error } = await createToolset([tool], { fetch }).call("t", {});
    expect(error).toMatchObject({ kind: "misconfigured", message: expect.stringMatching(cause) });
    expect(fetch).not.toHaveBeenCalled();
  });
});

describe("statuses", () => {
  test.each([
    [503, {}, "outcome_unknown"],
    [503, { "retry-after": "1" }, "unavailable"],
    [403, { "retry-after": "1" }, "rate_limited"],
    [403, { "X-RateLimit-Remaining": "0" }, "rate_limited"],
    [403, { RateLimit: '"hourly";r=0;t=50' }, "rate_limited"],
    [403, { "X-RateLimit-Remaining": "10" }, "unauthorized"],
    [412, {}, "conflict"],
    [408, {}, "unavailable"],
    [425, {}, "unavailable"],
  ])("a write's %i with %j is %s", async (status, headers, kind) => {
    const { api, call } = await anyDepot({ spec: bins, tool: write });
    api.reply({ status, headers });
    expect(outcome(await call({}))).toBe(kind);
    expect(api.requests).toHaveLength(1);
  });

  test("408 and 425 are retried", async () => {
    const { api, call } = await anyDepot({ spec: bins });
    api.reply({ status: 408 }, { status: 425 }, { json: [] });
    expect(outcome(await call())).toBe("ok");
  });

  test("a call ends under the fake timers of a host's test", async () => {
    const { api, call } = await anyDepot({ spec: bins });
    api.reply({ json: [] });
    vi.useFakeTimers({ toFake: ["setImmediate"] });
    onTestFinished(() => void vi.useRealTimers());
    expect(outcome(await call())).toBe("ok");
  });

  test("a date in Retry-After is GMT in each of its forms, and is read by the server's clock", async () => {
    const { api, call } = await anyDepot({ spec: bins });
    vi.stubEnv("TZ", "America/New_York");
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const date of [
      "Sat, 02 Jan 2027 12:10:00 GMT",
      "Saturday, 02-Jan-27 12:10:00 GMT",
      "Sat Jan  2 12:10:00 2027",
    ]) {
      api.reply({ status: 503, headers: { "retry-after": date, date: "Sat, 02 Jan 2027 12:00:00 GMT" } });
      expect((await call()).text).toContain("Retry after 600 seconds");
    }
  });
});

test("the host's base URL and dispatcher are used", async () => {
  const paths = [];
  const dispatcher = new Agent().compose((dispatch) => (options, handler) => {
    paths.push(options.path);
    return dispatch(options, handler);
  });
  onTestFinished(() => dispatcher.close());
  const apis = { depot: { dispatcher } };
  const { api, call } = await anyDepot({ spec: bins, api: { baseUrl: { env: "UNSET_URL" } } }, { apis });
  expect(outcome(await call())).toBe("misconfigured");
  apis.depot.baseUrl = "depot.invalid";
  expect((await call()).text).toMatch(/does not start with http/);
  apis.depot.baseUrl = `${api.origin}/v3/`;
  expect(outcome(await call({ zone: "n" }))).toBe("ok");
  expect(paths).toEqual(["/v3/bins?zone=n"]);
});

test("a preview masks even a short secret, and sends nothing", async () => {
  const { api, generated } = await anyDepot({
    spec: secured({ bearer }),
    api: { auth: { bearer: { context: "key" } } },
  });
  expect(previewRequest(generated.t, { zone: "n" }, { context: { key: "k1" } })).toMatchObject({
    url: `${api.origin}/bins?zone=n`,
    headers: { authorization: "Bearer [redacted]" },
  });
  expect(api.requests).toEqual([]);
});

test("a preview converts inputs, needs a filter's source, and shows a merge's read", async () => {
  const tool = { input: { zone: { convert: "base64" } }, output: ["id"], where: { state: { context: "state" } } };
  const { generated } = await anyDepot({ spec: bins, tool });
  expect(previewRequest(generated.t, { zone: "abc" }, { context: { state: "open" } }).url).toMatch(/zone=YWJj$/);
  expect(outcome(previewRequest(generated.t, { zone: "abc" }))).toBe("misconfigured");
  const merged = (await anyDepot(merging)).generated.t;
  expect(previewRequest(merged, { note: "new" })).toMatchObject({ method: "GET", body: undefined });
});

test("code from another release says what to do", () => {
  expect(() => operationTool({ format: 0, name: "t" })).toThrow(/older toolmint. Regenerate/);
  expect(() => operationTool({ format: 99, name: "t" })).toThrow(/newer toolmint. Upgrade/);
});
