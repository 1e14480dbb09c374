// Which tokens admit a caller. test/mcp-clients has the whole sign-in, with a real authorization server.
import fs from "node:fs";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { accessTokens } from "toolmint/mcp";
import { expect, onTestFinished, test, vi } from "vitest";
import { secured } from "../support/calls.js";
import { depot } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";
import { embedded, OFFICE, palletDepot, serveArgs, startServer } from "./fixture.js";
import { call, list } from "./json-rpc.js";

const PUBLIC = "https://tools.example/mcp";
const METADATA = 'resource_metadata="https://tools.example/.well-known/oauth-protected-resource/mcp"';
const [OLD, NEW] = await Promise.all(["old", "new"].map(async (kid) => ({ kid, ...(await generateKeyPair("ES256")) })));
const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** It has only OpenID's metadata. `state.keys` are what it publishes, and it is down without them. */
async function mockIssuer(metadata) {
  const server = await mockApi();
  const issuer = server.origin;
  const state = { keys: [OLD] };
  server.reply(async ({ url }) => {
    if (url === "/.well-known/openid-configuration")
      return { json: { issuer, jwks_uri: `${issuer}/keys`, ...metadata } };
    if (url !== "/keys" || !state.keys) return { status: url === "/keys" ? 503 : 404, json: {} };
    const keys = await Promise.all(
      state.keys.map(async ({ kid, publicKey }) => ({ kid, ...(await exportJWK(publicKey)) })),
    );
    return { json: { keys } };
  });
  const claimsWith = (more) => ({ iss: issuer, aud: PUBLIC, sub: "ann", exp: Date.now() / 1000 + 3600, ...more });
  const sign = (more, { kid, privateKey, alg = "ES256" } = OLD) =>
    new SignJWT(claimsWith(more)).setProtectedHeader({ alg, kid }).sign(privateKey);
  return { issuer, state, sign, claimsWith };
}

async function guarded(toolset, options) {
  const login = await mockIssuer();
  const onError = vi.fn();
  const signIn = await accessTokens({ issuer: login.issuer, publicUrl: PUBLIC, ...options });
  const url = await embedded(toolset, { ...signIn, onError });
  return { ...login, url, onError, statusOf: async (token) => (await list(url, bearer(await token))).status };
}

test("only the issuer's unexpired token for this server admits", async () => {
  const { url, sign, statusOf, claimsWith, onError } = await guarded((await palletDepot()).toolset);
  expect(await statusOf(sign())).toBe(200);
  expect(await statusOf(sign({ aud: ["other", PUBLIC] }))).toBe(200);
  expect((await list(url, { ...bearer(await sign()), host: "tools.example" })).status).toBe(200);
  const refused = {
    "another issuer": sign({ iss: "https://other.example" }),
    "another audience": sign({ aud: "https://api.example" }),
    "no audience": sign({ aud: undefined }),
    expired: sign({ exp: Date.now() / 1000 - 2 }),
    "no expiry": sign({ exp: undefined }),
    early: sign({ nbf: Date.now() / 1000 + 600 }),
    "no subject": sign({ sub: undefined }),
    "an odd subject": sign({ sub: 7 }),
    "bound to a key": sign({ cnf: { jkt: "thumbprint" } }),
    "another key": sign({}, { ...NEW, kid: OLD.kid }),
    "an unknown key": sign({}, NEW),
    "a shared secret": sign({}, { alg: "HS256", kid: OLD.kid, privateKey: new Uint8Array(32) }),
    unsigned: new UnsecuredJWT(claimsWith()).encode(),
    opaque: "not-a-jwt",
  };
  for (const [name, token] of Object.entries(refused)) {
    const { status, headers } = await list(url, bearer(await token));
    expect([name, status, headers["www-authenticate"]]).toEqual([
      name,
      401,
      `Bearer error="invalid_token", ${METADATA}`,
    ]);
  }
  expect(onError).not.toHaveBeenCalled();
});

test("an audience replaces the public URL, and scopes are named and required", async () => {
  const options = { audience: "api://depot", scopes: ["stock", "mail"] };
  const { url, sign, statusOf, issuer } = await guarded((await palletDepot()).toolset, options);
  expect((await list(url)).headers["www-authenticate"]).toBe(`Bearer ${METADATA}, scope="stock mail"`);
  expect(await (await fetch(new URL("/.well-known/oauth-protected-resource/mcp", url))).json()).toMatchObject({
    resource: PUBLIC,
    authorization_servers: [issuer],
    scopes_supported: options.scopes,
  });
  expect(await statusOf(sign({ scope: "stock mail" }))).toBe(401);
  const aud = options.audience;
  for (const granted of [{ scope: "mail stock more" }, { scp: "stock mail" }, { scp: ["stock", "mail"] }]) {
    expect(await statusOf(sign({ aud, ...granted }))).toBe(200);
  }
  expect(await list(url, bearer(await sign({ aud, scope: "stock mailbox" })))).toMatchObject({
    status: 403,
    headers: { "www-authenticate": expect.stringContaining('error="insufficient_scope"') },
  });
});

test("a claim fills the context, and the server's own value never stands in for one that is missing", async () => {
  const { toolset, api } = await palletDepot();
  const claim = "https://tools.example/site";
  const { url, sign, statusOf } = await guarded(toolset, { claims: { site: claim } });
  await call(url, "get_pallet", { id: 7 }, bearer(await sign({ [claim]: "south" })));
  expect(api.last.line).toBe("GET /pallets/7?site=south");
  for (const value of [undefined, null, "", 2 ** 60]) expect(await statusOf(sign({ [claim]: value }))).toBe(403);
});

test("keys rotate, and nobody is admitted once they cannot be had", async () => {
  const { state, sign, statusOf, onError } = await guarded((await palletDepot()).toolset);
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const wait = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);
  state.keys = [OLD, NEW];
  wait(2);
  expect([await statusOf(sign({}, NEW)), await statusOf(sign({}, { ...NEW, kid: undefined }))]).toEqual([200, 200]);
  state.keys = [NEW];
  wait(601);
  expect([await statusOf(sign({}, OLD)), await statusOf(sign({}, NEW))]).toEqual([401, 200]);
  state.keys = undefined;
  wait(601);
  expect(await statusOf(sign({}, NEW))).toBe(500);
  expect(onError.mock.calls[0][0].message).toMatch(/keys of the issuer .* could not be read/);
  state.keys = [NEW];
  expect(await statusOf(sign({}, NEW))).toBe(200);
});

test("it does not start with an issuer that it cannot trust or read", async () => {
  const start = async (metadata, more) =>
    accessTokens({ issuer: (await mockIssuer(metadata)).issuer, publicUrl: PUBLIC, ...more });
  await expect(start({ issuer: "https://other.example" })).rejects.toThrow(/metadata .* does not match/);
  await expect(start({ jwks_uri: undefined })).rejects.toThrow("jwks_uri must start with https://");
  await expect(start({}, { publicUrl: "http://tools.example/mcp" })).rejects.toThrow("must start with https://");
  await expect(start({}, { issuer: "login" })).rejects.toThrow("The issuer must start with https://");
  await expect(start({}, { scope: ["stock"] })).rejects.toThrow("has no option scope");
  await expect(start({}, { scopes: ["stock mail"] })).rejects.toThrow("one scope");
  const down = await mockIssuer();
  down.state.keys = undefined;
  await expect(start({}, { issuer: down.issuer })).rejects.toThrow("keys of the issuer");
});

test.each([
  ["a credential", { auth: { login: { context: "token" } } }],
  ["a header", { auth: { login: { value: "dummy-token" } }, headers: { "X-User": { context: "token" } } }],
])("the token itself cannot be sent as %s", async (_, settings) => {
  const spec = secured({ login: { type: "http", scheme: "bearer" } });
  const { toolset, api } = await depot({ spec, api: settings });
  const { url, sign } = await guarded(toolset, { claims: { token: "$token" } });
  const { result } = await call(url, "t", {}, bearer(await sign()));
  expect(JSON.stringify(result)).toContain("only subjectToken may use");
  expect(api.requests).toEqual([]);
});

test("only a server with an issuer loads the JWT library", async () => {
  const { project } = await palletDepot();
  const log = project.at("loaded.txt");
  const hook = `import fs from "node:fs"; export const load = (url, context, next) => (fs.appendFileSync(${JSON.stringify(log)}, url + "\\n"), next(url, context));`;
  project.write("hook.mjs", hook);
  project.write(
    "watch.mjs",
    'import { register } from "node:module"; register("./hook.mjs", import.meta.url); await import("toolmint/mcp");',
  );
  const loadsIt = async (...flags) => {
    await startServer(["--import", project.at("watch.mjs"), ...serveArgs(project, "--http", "0", ...flags)]);
    return fs.readFileSync(log, "utf8").includes("/jose/");
  };
  expect(await loadsIt()).toBe(false);
  expect(await loadsIt("--issuer", (await mockIssuer()).issuer, "--public-url", PUBLIC)).toBe(true);
});

test("two users share no cache entry, though their requests to the API are the same", async () => {
  const { toolset, api } = await depot(OFFICE);
  api.reply({ json: [{ id: 7, email: "bo@office.example" }] });
  const { url, sign } = await guarded(toolset);
  const requestsAfter = async (sub) => {
    await call(url, "contacts", {}, bearer(await sign({ sub })));
    return api.requests.length;
  };
  expect([await requestsAfter("ann"), await requestsAfter("ann"), await requestsAfter("bo")]).toEqual([1, 1, 2]);
});

test("what a user has read for one tenant vouches for nothing in another", async () => {
  const { toolset, api } = await depot(OFFICE);
  const { url, sign } = await guarded(toolset, { claims: { tenant: "org", token: "$token" } });
  const isRefused = async (name, args, claims) =>
    (await call(url, name, args, bearer(await sign(claims)), { "toolmint/run": "chat" })).result.isError === true;
  const mail = { to: "bo@office.example" };
  api.reply({ json: [{ email: mail.to }] });
  await isRefused("contacts", {}, { org: "south" });
  expect(await isRefused("mail", mail, { org: "north" })).toBe(true);
  expect(await isRefused("mail", mail, { org: "south", jti: "renewed" })).toBe(false);
});
