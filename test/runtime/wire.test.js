import { generateKeyPairSync } from "node:crypto";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { depot, inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";

const bin = object({ id: integer, label: string });
const paths = { "/bins": { get: { parameters: [inQuery("page", integer)], returns: listOf(bin) } } };
const secured = (scheme, more = paths) => ({
  paths: more,
  security: [{ s: [] }],
  components: { securitySchemes: { s: scheme } },
});

async function wired(setup, options) {
  const wire = [];
  return { wire, ...(await depot(setup, { onWire: (record) => wire.push(record), ...options })) };
}

const lines = (wire) =>
  wire.map(({ request, response }) => `${request.method} ${request.url.replace(/^.*?\d\//, "/")} ${response?.status}`);

describe.each([
  ["undici", {}],
  ["fetch", { fetch }],
])("through %s", (_, options) => {
  test("a request and its answer are whole, withheld fields and all", async () => {
    const spec = { paths: { "/bins": { post: { body: object({ label: string }), returns: bin } } } };
    const { api, call, wire, events } = await wired({ spec, tool: { output: ["id"] } }, options);
    const body = '{ "errors": {"password": "too short", "b": "taken", "c": "unknown"} }';
    api.reply({ status: 422, headers: { "content-encoding": "gzip", "x-trace": "7" }, body: gzipSync(body) });
    await call({ label: "bolts" }, { callId: "c1" });
    expect(wire).toEqual([
      {
        tool: "t",
        id: events[0].id,
        callId: "c1",
        to: "api",
        request: {
          method: "POST",
          url: `${api.origin}/bins`,
          headers: expect.objectContaining({ "content-type": "application/json" }),
          body: api.last.body,
        },
        response: { status: 422, headers: expect.objectContaining({ "x-trace": "7" }), body },
        durationMs: expect.any(Number),
      },
    ]);
  });

  test("each retry, fault and page is there", async () => {
    const tool = { paginate: { style: "page", param: "page", max: 5 } };
    const { api, call, wire } = await wired({ spec: { paths }, tool }, options);
    api.reply((_, response) => void response.destroy(), { status: 503 }, { json: [{ id: 1 }] }, { json: [] });
    expect((await call({})).data).toEqual([{ id: 1 }]);
    expect(lines(wire)).toEqual(["GET /bins undefined", "GET /bins 503", "GET /bins 200", "GET /bins?page=2 200"]);
    expect(wire[0].fault).toEqual({ message: expect.stringMatching(/\w/), sent: true });
  });
});

test("a merge shows its read, and a cache hit sends nothing", async () => {
  const parameters = [inPath("id", integer)];
  const spec = {
    paths: {
      "/bins/{id}": {
        get: { parameters, returns: bin },
        put: { parameters, body: object({ label: string }), returns: bin },
      },
    },
  };
  const tools = { t: { operation: "PUT /bins/{id}", merge: true }, get: { cache: { ttl: "1m" } } };
  const { api, call, wire, toolset } = await wired({ spec, tools });
  api.reply({ json: { id: 1, label: "a" } });
  await call({ id: 1, label: "b" });
  await toolset.call("get", { id: 1 });
  expect((await toolset.call("get", { id: 1 })).cached).toBe(true);
  expect(lines(wire)).toEqual(["GET /bins/1 200", "PUT /bins/1 200", "GET /bins/1 200"]);
});

test.each([
  [{ type: "http", scheme: "bearer" }, ({ headers }) => headers.authorization, "Bearer [redacted]"],
  [{ type: "apiKey", in: "header", name: "X-Who" }, ({ headers }) => headers["x-who"], "[redacted]"],
  [{ type: "apiKey", in: "cookie", name: "who" }, ({ headers }) => headers.cookie, "who=[redacted]"],
  [{ type: "apiKey", in: "query", name: "w ho" }, ({ url }) => url.split("?")[1], "page=1&w%20ho=[redacted]"],
])("a short credential is masked by its place, from the whitelist or a provider: %j", async (scheme, part, shown) => {
  for (const options of [{}, { apis: { depot: { credentials: () => "zq7" } } }]) {
    const { api, call, wire } = await wired({ spec: secured(scheme), api: { auth: { s: { value: "zq7" } } } }, options);
    await call({ page: 1 });
    expect(JSON.stringify([api.last.url, api.last.headers])).toContain("zq7");
    expect(part(wire[0].request)).toBe(shown);
    expect(JSON.stringify(wire)).not.toContain("zq7");
  }
});

test("secrets are masked in bodies: bound, given, echoed, escaped or newly made", async () => {
  const body = object({ api_key: string, password: string, label: string });
  const { api, call, wire } = await wired({
    spec: secured({ type: "http", scheme: "bearer" }, { "/users": { post: { body, returns: bin } } }),
    api: { auth: { s: { value: "long&secret-1" } } },
    tool: { input: { api_key: { value: "zq7" }, password: {}, label: {} }, output: ["id"] },
  });
  const answer = '{"id": 1, "said": "long\\u0026secret-1 and open-sesame", "token" : "fresh", "next_token": "p2"}';
  api.reply({ body: answer, headers: { "set-cookie": ["a=zq8; Path=/", "b=zq9"] } });
  await call({ password: "open-sesame", label: "zq77" });
  const [{ request, response }] = wire;
  expect(JSON.parse(request.body)).toEqual({ api_key: "[redacted]", password: "[redacted]", label: "zq77" });
  expect(response.body).toBe(
    '{"id": 1, "said": "[redacted] and [redacted]", "token" : "[redacted]", "next_token": "p2"}',
  );
  expect(response.headers["set-cookie"]).toEqual(["a=[redacted]; Path=/", "b=[redacted]"]);
});

test("bytes stay bytes, are masked, and are a copy", async () => {
  const spec = secured({ type: "http", scheme: "bearer" }, { "/file": { get: {} } });
  const { api, call, wire } = await wired({ spec, api: { auth: { s: { value: "long-secret-1" } } } });
  const bytes = (text) => new Uint8Array([0xff, 0xd8, ...Buffer.from(text), 0x80]);
  api.reply({ body: bytes("long-secret-1"), headers: { "content-type": "image/jpeg" } });
  await call({});
  expect(wire[0].response.body).toEqual(bytes("[redacted]"));
});

describe("a sign-in", () => {
  const privateKey = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  const signingIn = (login) =>
    wired((origin) => ({
      spec: secured({ type: "oauth2", flows: { clientCredentials: { tokenUrl: `${origin}/token`, scopes: {} } } }),
      api: { auth: { s: { clientId: { value: "agent" }, ...login } } },
    }));

  test("shows each way to log in, and no secret or token", async () => {
    const { api, call, wire } = await signingIn({ clientSecret: { value: "zq1" } });
    const granted = { access_token: "zq2", refresh_token: "zq3", own: { kind: "zq4" }, token_type: "Bearer" };
    api.reply(
      { status: 401, json: { error: "invalid_client", error_description: "Use the form." } },
      { json: granted },
      { json: [] },
    );
    expect((await call({})).ok).toBe(true);
    expect(wire.map(({ to }) => to)).toEqual(["token", "token", "api"]);
    expect(wire[0].request.headers.authorization).toBe("Basic [redacted]");
    expect(wire[0].response.body).toContain("Use the form.");
    expect(wire[1].request.body).toMatch(/client_id=agent.*client_secret=\[redacted\]/);
    expect(wire[1].response.body).toContain('"token_type":"Bearer"');
    expect(JSON.stringify(wire)).not.toContain("zq");
  });

  test("hides an assertion, and a grant that is not JSON", async () => {
    const { api, call, wire } = await signingIn({ privateKey: { value: privateKey } });
    api.reply({ body: "access_token=zq2" });
    await call({});
    expect(api.last.body).toContain("client_assertion=ey");
    expect(wire[0].request.body).toContain("client_assertion=[redacted]");
    expect(wire[0].response.body).toBe("[redacted]");
  });
});

test("a listener that fails or edits its record changes no call", async () => {
  const onWire = async (record) => {
    record.response.headers["content-type"] = "text/html";
    record.response.status = 500;
    throw new Error("broken");
  };
  const { api, call } = await depot({ spec: { paths } }, { onWire });
  api.reply({ json: [{ id: 1 }] });
  expect((await call({})).data).toEqual([{ id: 1 }]);
});

test("each cookie is masked where fetch has joined them in one header", async () => {
  const wire = [];
  const spec = { paths: { "/bins": { get: {} } } };
  const { api, call } = await depot({ spec }, { fetch, onWire: (record) => wire.push(record) });
  const cookies = (a, b, c) => [`a=${a}; Expires=Tue, 01 Jan 2030 00:00:00 GMT; Path=/`, `b=${b}; Secure`, `c=${c}`];
  api.reply({ json: {}, headers: { "set-cookie": cookies("zq7", "zq8", "zq9") } });
  await call({});
  expect(wire[0].response.headers["set-cookie"]).toBe(cookies(...Array(3).fill("[redacted]")).join(", "));
});
