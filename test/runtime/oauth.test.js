// OAuth against a real authorization server.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import Provider, { errors } from "oidc-provider";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { outcome, secured } from "../support/calls.js";
import { depot, refusal } from "../support/depot.js";

const EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";
const RESOURCE = "https://depot.example/api";
const SECRET = "a secret+with-marks_";
const keys = {
  rsa: generateKeyPairSync("rsa", { modulusLength: 2048 }),
  ec: generateKeyPairSync("ec", { namedCurve: "P-256" }),
  ed: generateKeyPairSync("ed25519"),
};
const pem = (name, type = "pkcs8") => keys[name].privateKey.export({ format: "pem", type });
const jwk = (key, kid) => ({ ...key.export({ format: "jwk" }), kid });

const server = http.createServer();
let provider;
let tokenUrl;
/** The parameters of each request that was granted. */
const grants = [];

beforeAll(async () => {
  // It warns of its development defaults.
  for (const method of ["warn", "info"]) vi.spyOn(console, method).mockImplementation(() => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  tokenUrl = `${issuer}/token`;
  const client = {
    grant_types: ["client_credentials", EXCHANGE],
    redirect_uris: [],
    response_types: [],
    scope: "read",
  };
  const jwks = { keys: Object.entries(keys).map(([kid, { publicKey }]) => jwk(publicKey, kid)) };
  provider = new Provider(issuer, {
    clients: [
      { ...client, client_id: "depot-app", client_secret: SECRET },
      { ...client, client_id: "signer", token_endpoint_auth_method: "private_key_jwt", jwks },
    ],
    scopes: ["read", "admin"],
    ttl: { ClientCredentials: 600, AccessToken: 600 },
    features: {
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo(_, resource) {
          if (resource !== RESOURCE) throw new errors.InvalidTarget();
          return { scope: "read", audience: resource };
        },
      },
    },
  });
  // It leaves this grant's policy to its host, and authenticates the client itself.
  const exchange = async (ctx) => {
    const { subject_token, subject_token_type } = ctx.oidc.params;
    const subject = subject_token_type === ACCESS_TOKEN && (await provider.AccessToken.find(subject_token));
    if (!subject) throw new errors.InvalidRequest("unknown subject");
    const access_token = await tokenFor(subject.accountId);
    ctx.body = { access_token, issued_token_type: ACCESS_TOKEN, token_type: "Bearer", expires_in: 600 };
  };
  provider.registerGrantType(EXCHANGE, exchange, ["subject_token", "subject_token_type", "audience"]);
  provider.on("grant.success", (ctx) => grants.push({ ...ctx.oidc.body }));
  server.on("request", provider.callback());
});
afterAll(() => server.close().closeAllConnections());

const tokenFor = async (accountId) =>
  new provider.AccessToken({ accountId, client: await provider.Client.find("depot-app") }).save();

const setup = (login) => ({
  spec: secured({ login: { type: "oauth2", flows: { clientCredentials: { tokenUrl, scopes: {} } } } }),
  api: { auth: { login: { clientId: "depot-app", ...login } } },
});
const tokenIn = ({ headers }) => headers.authorization.slice("Bearer ".length);

test.each([[{}], [{ fetch }]])("a client gets a token for its scopes, audience and resource (%#)", async (options) => {
  const login = { clientSecret: SECRET, scopes: ["read"], audience: "depot", resource: { context: "resource" } };
  const { api, call } = await depot(setup(login), options);
  api.reply((request) => ({ json: ["depot-app", SECRET, tokenIn(request)] }));
  const { data } = await call({}, { context: { resource: RESOURCE } });
  expect(data).toEqual(["depot-app", "[redacted]", "[redacted]"]);
  expect(await provider.ClientCredentials.find(tokenIn(api.last))).toMatchObject({ aud: RESOURCE, scope: "read" });
  expect(grants.at(-1).audience).toBe("depot");
  expect((await call({}, { context: { resource: "https://other.example" } })).text).toContain("invalid_target");
});

test.each([
  [{ clientSecret: SECRET, scopes: ["admin"] }, "HTTP 400, invalid_scope"],
  [{ clientSecret: "mistaken" }, "HTTP 401, invalid_client"],
])("the server's own error is reported (%#)", async (login, cause) => {
  const { api, call } = await depot(setup(login));
  expect((await call({})).error).toMatchObject({ kind: "unauthorized", message: expect.stringContaining(cause) });
  expect(api.requests).toEqual([]);
});

test("a private key signs the client in, however it was saved", async () => {
  const { api, call } = await depot(setup({ clientId: "signer", privateKey: { context: "key" } }));
  const usable = [
    ...Object.keys(keys).map((name) => pem(name)),
    pem("ec").replaceAll("\n", "\\n"),
    pem("ec").replaceAll("\n", "\r\n"),
    jwk(keys.ec.privateKey, "ec"),
    JSON.stringify({ ...jwk(keys.rsa.privateKey, "rsa"), alg: "PS256" }),
  ];
  for (const key of usable) {
    expect((await call({}, { context: { key } })).text).not.toMatch(/^Error/);
    expect((await provider.ClientCredentials.find(tokenIn(api.last))).clientId).toBe("signer");
  }
  expect(JSON.parse(atob(grants.at(-1).client_assertion.split(".")[0]))).toEqual({ alg: "PS256", kid: "rsa" });
  expect((await call({}, { context: { key: pem("rsa", "pkcs1") } })).text).toContain("openssl pkcs8");
  expect(outcome(await call({}, { context: { key: jwk(keys.ec.publicKey) } }))).toBe("misconfigured");
});

test("each user's token is exchanged once, and nobody acts as another or as the client", async () => {
  const login = { clientSecret: SECRET, subjectToken: { context: "token" } };
  const { api, call } = await depot({ ...setup(login), tool: { cache: { ttl: "1m" } } });
  const tokens = { ann: await tokenFor("ann"), bob: `Bearer ${await tokenFor("bob")}` };
  api.reply(async (request) => ({ json: [(await provider.AccessToken.find(tokenIn(request))).accountId, tokens.ann] }));
  const users = ["ann", "bob", "ann", "bob", "bob"];
  const before = grants.length;
  const results = await Promise.all(
    users.map((user, at) => call({ zone: `${at >> 1}` }, { context: { token: tokens[user] } })),
  );
  expect(results.map(({ data }) => data[0])).toEqual(users);
  expect(results[0].data[1]).toBe("[redacted]");
  expect(grants.slice(before).map(({ grant_type }) => grant_type)).toEqual([EXCHANGE, EXCHANGE]);
  expect(api.requests.map(tokenIn)).not.toContain(tokens.ann);
  expect((await call({}, { context: { token: "forged" } })).text).toContain("invalid_request");
  expect(outcome(await call({}, { context: {} }))).toBe("misconfigured");
});

test("a client needs one way to sign in, and a token URL", async () => {
  expect(await refusal(setup({}))).toContain("needs a clientSecret or a privateKey");
  expect(await refusal(setup({ clientSecret: "a", privateKey: "b" }))).toContain("has both");
  const unusable = { clientSecret: "a", tokenUrl: { env: "TOKEN_URL", default: "/token" } };
  expect(await refusal(setup(unusable))).toContain("http or https URL");
});
