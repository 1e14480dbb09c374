// Google's, Entra ID's and Auth0's logins, against token servers that check what each provider documents.
import { constants, createPublicKey, generateKeyPairSync, verify, X509Certificate } from "node:crypto";
import fs from "node:fs";
import { inspect } from "node:util";
import { review } from "toolmint";
import { describe, expect, test } from "vitest";
import { toolmintWith } from "../project/bins.js";
import { changesBetween } from "../review/support.js";
import { bearer, outcome, secured } from "../support/calls.js";
import { depot, depotSpec, refusal } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";

const JWT_BEARER = "urn:ietf:params:oauth:grant-type:jwt-bearer";
const pem = (name) => fs.readFileSync(new URL(`certificates/${name}`, import.meta.url), "utf8").replaceAll("\r", "");
const [KEY, CERTIFICATE] = [pem("app.key"), pem("app.crt")];
const SECRET = "the secret+of~the_app";
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

const spec = secured({ login: bearer });
const setup = (login, more) => ({
  spec,
  api: { auth: { login: { clientId: "app", tokenUrl: "http://127.0.0.1:1/token", ...login } } },
  ...more,
});

/** The header and claims of a JWT that is signed by `KEY`, is good now, and lasts five minutes at most. */
function verified(jwt) {
  const [header, claims, signature] = jwt.split(".").map((part) => Buffer.from(part, "base64url"));
  const token = { header: JSON.parse(header), claims: JSON.parse(claims) };
  const padding = { RS256: constants.RSA_PKCS1_PADDING, PS256: constants.RSA_PKCS1_PSS_PADDING }[token.header.alg];
  const signed = Buffer.from(jwt.slice(0, jwt.lastIndexOf(".")));
  expect(verify("sha256", signed, { key: createPublicKey(KEY), padding, saltLength: 32 }, signature)).toBe(true);
  const { iat, exp, nbf = iat } = token.claims;
  expect(Math.max(iat, nbf)).toBeLessThanOrEqual(Date.now() / 1000);
  expect(exp).toBeGreaterThan(Date.now() / 1000);
  expect(exp - iat).toBeLessThanOrEqual(300);
  return token;
}

/** `check` gets each request's form, and gives whom the token is for. If it throws, the request is refused. */
async function provider(login, check, more) {
  const server = await mockApi();
  const tokenUrl = `${server.origin}/tenant/token`;
  const owners = new Map();
  server.reply(({ line, headers, body }) => {
    try {
      expect(line).toBe("POST /tenant/token");
      expect(headers["content-type"]).toMatch(/^application\/x-www-form-urlencoded/);
      const access_token = crypto.randomUUID();
      const form = Object.fromEntries(new URLSearchParams(body));
      owners.set(`Bearer ${access_token}`, check(form, { tokenUrl, authorization: headers.authorization }));
      return { json: { access_token, token_type: "Bearer", expires_in: 3599 } };
    } catch (error) {
      return { status: 400, json: { error: "invalid_grant", error_description: error.message } };
    }
  });
  const errors = [];
  const made = await depot(setup({ tokenUrl, ...login }, more), { onError: (error) => errors.push(error) });
  made.api.reply(({ headers }) => ({ json: [owners.get(headers.authorization)] }));
  const call = (context) => made.call({}, { context });
  /** Whom the API took the caller for, or why there was no call. */
  const who = async (context) => {
    const { data, text } = await call(context);
    return data?.[0] ?? `${text} ${errors.at(-1)?.message}`;
  };
  return { ...made, server, errors, call, who };
}

describe("a Google service account", () => {
  const EMAIL = "agent@depot-project.iam.example";
  const account = {
    type: "service_account",
    project_id: "depot-project",
    private_key_id: "0a1b2c3d4e5f",
    private_key: KEY,
    client_email: EMAIL,
    client_id: "104000000000000000001",
    token_uri: "http://127.0.0.1:1/never-asked",
  };
  const file = JSON.stringify(account, null, 2);
  const login = { grant: "jwt-bearer", clientId: EMAIL, privateKey: { context: "key" }, scopes: ["read", "list"] };

  function google({ assertion, ...form }, { tokenUrl, authorization }) {
    expect([form, authorization]).toEqual([{ grant_type: JWT_BEARER, scope: "read list" }, undefined]);
    const { header, claims } = verified(assertion);
    expect({ ...header, kid: undefined }).toEqual({ alg: "RS256", typ: "JWT" });
    // Any other `sub` would ask to act as a user of the domain.
    expect(claims).toMatchObject({ iss: EMAIL, sub: EMAIL, aud: tokenUrl, scope: "read list" });
    return `${claims.iss} with ${header.kid ?? "any key"}`;
  }

  test("signs in with its file or its key, however that was stored", async () => {
    const { who, project } = await provider(login, google);
    const files = [account, file, file.replaceAll("\n", "\r\n"), `\ufeff${file}`, `'${file}'`, btoa(file)];
    for (const key of files) expect(await who({ key })).toBe(`${EMAIL} with 0a1b2c3d4e5f`);
    const breaks = ["\n", "\\n", "\\\\n", "\r\n", "\\r\\n", " "].map((each) => KEY.replaceAll("\n", each));
    // A loader of .env files turns the key's \n into line breaks, which JSON does not allow.
    const keys = [...breaks, JSON.stringify(KEY), btoa(KEY), file.replaceAll("\\n", "\n"), KEY + CERTIFICATE];
    for (const key of keys) expect(await who({ key })).toBe(`${EMAIL} with any key`);
    expect((await project.typecheck()).output).toBe("");
  });

  test("sends nothing for a key that is unusable, or is another account's", async () => {
    const { call, server } = await provider(login, google);
    const small = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({
      format: "pem",
      type: "pkcs8",
    });
    for (const [key, fault] of [
      [{ ...account, client_email: "other@depot-project.iam.example" }, "not the client_email"],
      [{ ...account, private_key: undefined }, "is not the text of"],
      ["/etc/keys/account.json", "is not the text of"],
      [KEY.slice(0, 500) + KEY.slice(-30), "is not the text of"],
      [small, "2048 bits"],
    ]) {
      expect((await call({ key })).error).toMatchObject({
        kind: "misconfigured",
        message: expect.stringContaining(fault),
      });
    }
    expect(server.requests).toEqual([]);
  });

  test("has its key masked in an answer, and its project and address shown", async () => {
    const { call, api } = await provider(login, google);
    api.reply({ json: ["projects/depot-project", EMAIL, KEY, JSON.stringify(KEY)] });
    for (const key of [account, file, KEY.replaceAll("\n", "\\n")]) {
      const { data } = await call({ key });
      expect(data.slice(0, 2)).toEqual(["projects/depot-project", EMAIL]);
      for (const text of data.slice(2)) expect(text).toContain("[redacted]");
      expect(data.join()).not.toContain(KEY.split("\n")[9]);
    }
  });

  test("pulls a spec, or says why it was refused", async () => {
    const { project, api, server } = await provider({ ...login, privateKey: { env: "ACCOUNT" } }, google);
    project.write(
      "toolmint.yaml",
      project.read("toolmint.yaml").replace(/^( +)spec:/m, `$1source: ${api.origin}/spec\n$&`),
    );
    const pull = () => toolmintWith(project, { ACCOUNT: file, no_proxy: "127.0.0.1" }, "pull");
    api.reply({ json: depotSpec(spec) });
    expect(await pull()).toMatchObject({ code: 0 });
    expect(api.last.headers.authorization.slice("Bearer ".length)).toMatch(UUID);

    server.reply(({ body }) => ({ status: 400, json: { error: "invalid_grant", error_description: `Bad ${body}` } }));
    expect((await pull()).stderr).toContain("answered 400: invalid_grant: Bad scope=read+list&assertion=[redacted]&");
  });

  test("under RFC 7523, a secret signs the client in, and no assertion is sent twice", async () => {
    const seen = [];
    const { who } = await provider({ ...login, clientSecret: SECRET, issuer: "urn:server" }, (form) => {
      const { claims } = verified(form.assertion);
      seen.push(claims.jti);
      expect(form).toMatchObject({ client_id: EMAIL, client_secret: SECRET });
      return claims.aud;
    });
    expect(await who({ key: KEY })).toBe("urn:server");
    expect(new Set(seen).size).toBe(2);
  });
});

describe("Entra ID", () => {
  const THUMBPRINT = Buffer.from(new X509Certificate(CERTIFICATE).fingerprint256.replaceAll(":", ""), "hex");
  const USERS = { "token-of-ann": "ann", "token-of-bob": "bob" };
  const scopes = ["api://depot/.default"];
  const onBehalf = { grant: "on-behalf-of", subjectToken: { context: "user" }, scopes };

  function entra({ client_secret, client_assertion, client_assertion_type, ...form }, { tokenUrl, authorization }) {
    expect(authorization).toBeUndefined();
    if (client_assertion) {
      expect([client_assertion_type, client_secret]).toEqual([
        JWT_BEARER.replace("grant", "client-assertion"),
        undefined,
      ]);
      const { header, claims } = verified(client_assertion);
      expect(header).toEqual({ alg: "PS256", typ: "JWT", "x5t#S256": THUMBPRINT.toString("base64url") });
      expect(claims).toMatchObject({
        aud: tokenUrl,
        iss: "app",
        sub: "app",
        nbf: claims.iat,
        jti: expect.stringMatching(UUID),
      });
    } else expect(client_secret).toBe(SECRET);
    const grant = form.assertion
      ? { grant_type: JWT_BEARER, requested_token_use: "on_behalf_of", assertion: expect.toBeOneOf(Object.keys(USERS)) }
      : { grant_type: "client_credentials" };
    expect(form).toEqual({ ...grant, client_id: "app", scope: scopes[0] });
    return USERS[form.assertion] ?? "the app";
  }

  test("knows an app by the certificate of its key, wherever in a chain that is", async () => {
    const { who, server } = await provider({ privateKey: { context: "key" }, scopes }, entra);
    const chain = `Bag Attributes\n    localKeyID: 01 00\n${pem("ca.crt")}${CERTIFICATE}${KEY}`;
    for (const key of [
      KEY + CERTIFICATE,
      chain,
      chain.replaceAll("\n", "\r\n"),
      chain.replaceAll("\n", "\\n"),
      btoa(chain),
    ])
      expect(await who({ key })).toBe("the app");
    for (const other of [pem("ca.crt"), CERTIFICATE.replace("MII", "MI*")])
      expect(await who({ key: KEY + other })).toContain("no certificate in its OAuth privateKey belongs to that key");
    expect(server.requests).toHaveLength(5);
    expect(await who({ key: KEY })).toContain("invalid_grant");
  });

  test.each([
    ["secret", { clientSecret: SECRET }],
    ["certificate", { privateKey: { context: "key" } }],
  ])("gives each user a token of their own, to an app with a %s", async (_, proof) => {
    const { who, call, server } = await provider({ ...onBehalf, ...proof }, entra, { tool: { cache: { ttl: "1m" } } });
    const as = (user) => who({ user, key: KEY + CERTIFICATE });
    const tokens = ["token-of-ann", "Bearer token-of-bob", "token-of-ann", "token-of-bob"];
    expect(await Promise.all(tokens.map(as))).toEqual(["ann", "bob", "ann", "bob"]);
    expect(await as("token-of-bob")).toBe("bob");
    expect(outcome(await call({ key: KEY + CERTIFICATE }))).toBe("misconfigured");
    expect(server.requests).toHaveLength(2);
    expect(await as("token-of-nobody")).toContain("HTTP 400, invalid_grant");
  });
});

test("Auth0 takes an assertion that is addressed to its issuer, slash and all", async () => {
  const login = { privateKey: { context: "key" }, audience: "urn:depot", issuer: { context: "issuer" } };
  const { who } = await provider(login, ({ client_assertion, ...form }) => {
    expect(form).toMatchObject({ grant_type: "client_credentials", audience: "urn:depot" });
    const { header, claims } = verified(client_assertion);
    expect(header).toEqual({ alg: "RS256" });
    expect(claims).toMatchObject({
      iss: "app",
      sub: "app",
      aud: "https://tenant.example/",
      jti: expect.stringMatching(UUID),
    });
    return "the app";
  });
  expect(await who({ key: KEY, issuer: "https://tenant.example/" })).toBe("the app");
  // The token of the first issuer is still good, and is not used.
  expect(await who({ key: KEY, issuer: "https://tenant.example" })).toContain("invalid_grant");
});

test("two grants of one client share no token", async () => {
  const server = await mockApi();
  server.reply(({ body }) => ({ json: { access_token: new URLSearchParams(body).get("grant_type") } }));
  const client = {
    clientId: "app",
    clientSecret: SECRET,
    tokenUrl: server.origin,
    subjectToken: "a-user",
    scopes: ["r"],
  };
  const paths = { "/a": { get: { security: [{ a: [] }] } }, "/b": { get: { security: [{ b: [] }] } } };
  const { toolset, api } = await depot({
    spec: { paths, components: { securitySchemes: { a: bearer, b: bearer } } },
    api: { auth: { a: client, b: { ...client, grant: "on-behalf-of" } } },
    tools: { a: {}, b: { operation: "GET /b" } },
  });
  for (const name of ["a", "b"]) await toolset.call(name, {});
  expect(api.requests.map(({ headers }) => headers.authorization.split(":").at(-1))).toEqual([
    "token-exchange",
    "jwt-bearer",
  ]);
});

describe("a refusal", () => {
  const user = `eyJ${"hbGciOiJSUzI1NiJ9".repeat(3)}.eyJzdWIiOiJhbm4ifQ.c2lnbmF0dXJl`;
  const exchange = { grant: "on-behalf-of", subjectToken: { context: "user" }, scopes: ["read"] };

  test.each([
    [400, "unauthorized", { ...exchange, clientSecret: SECRET }],
    [400, "unauthorized", { ...exchange, clientSecret: "sh0rt" }],
    [401, "unauthorized", { ...exchange, privateKey: { context: "key" } }],
    [200, "unauthorized", { grant: "jwt-bearer", privateKey: { context: "key" } }],
    [401, "unauthorized", { clientSecret: SECRET }],
    [500, "unavailable", { ...exchange, clientSecret: SECRET }],
  ])("with %i is %s, and its reason reaches only onError, with no secret (%#)", async (status, kind, login) => {
    const { call, server, errors, events, api } = await provider(login, undefined, { tool: { retry: 0 } });
    server.reply(({ body, headers }) => {
      const values = [...new URLSearchParams(body).values(), headers.authorization, `t%3D${user.slice(0, 40)}`];
      const error_description = `AADSTS50076: Use MFA.\r\nTrace ID: 7\u001b[2J ${body} ${values} ${"and more ".repeat(500)}`;
      return { status, json: { error: "interaction_required", error_description } };
    });
    const result = await call({ user, key: KEY });
    expect(outcome(result)).toBe(kind);
    expect(result.text).toContain(status < 500 ? "interaction_required" : "OAUTH_TOKEN_500");
    expect(JSON.stringify([result, events])).not.toContain("AADSTS");
    expect(errors.map(({ message }) => message)).toEqual([
      expect.stringContaining(`answered ${status}: interaction_required: AADSTS50076: Use MFA. Trace ID: 7\\u001b[2J`),
    ]);
    expect(errors[0].message.length).toBeLessThan(1100);
    expect(inspect(errors)).not.toMatch(/eyJ|sh0rt|the_app|Basic \w/);
    expect(api.requests).toEqual([]);
  });

  test("gives the grant's fault, and not that of a Basic login which the server does not take", async () => {
    const { who, server } = await provider({ clientSecret: SECRET, subjectToken: { context: "user" } });
    const expired = { status: 400, json: { error: "invalid_grant", error_description: "It has expired." } };
    server.reply({ status: 401, json: { error: "invalid_client" } }, expired);
    expect(await who({ user })).toContain("invalid_grant: It has expired.");
  });

  test("is also a token that is no bearer token, which no API is sent", async () => {
    const { call, server, api, errors } = await provider({ subjectToken: { context: "user" } });
    for (const token_type of ["N_A", "n_a", "DPoP"]) {
      server.reply({ json: { access_token: "not-for-an-api", token_type } });
      expect(outcome(await call({ user }))).toBe("unauthorized");
      expect(errors.at(-1).message).toContain(`token_type ${token_type}, which is no bearer token`);
    }
    expect(api.requests).toEqual([]);
    server.reply({ json: { access_token: "for-an-api", token_type: "BearerToken" } });
    expect(outcome(await call({ user }))).toBe("ok");
  });
});

describe("in a whitelist", () => {
  const [privateKey, clientSecret, subjectToken] = [{ env: "KEY" }, { env: "SECRET" }, { context: "user" }];
  const exchange = { clientSecret, subjectToken, scopes: ["read"] };

  test.each([
    [{ grant: "password", clientSecret }, "on-behalf-of"],
    [{ grant: "jwt-bearer", clientSecret }, "needs a privateKey for jwt-bearer"],
    [{ grant: "jwt-bearer", privateKey, subjectToken }, "takes no subjectToken"],
    [{ grant: "on-behalf-of", ...exchange, subjectToken: undefined }, "needs a subjectToken"],
    [{ grant: "on-behalf-of", ...exchange, clientSecret: undefined }, "needs a clientSecret or a privateKey"],
    [{ grant: "on-behalf-of", ...exchange, scopes: undefined }, "needs scopes"],
    [{ grant: "on-behalf-of", ...exchange, privateKey }, "has both"],
    [{ clientSecret, issuer: "https://tenant.example/" }, "has an issuer, and no privateKey"],
  ])("keys that do not fit the grant are refused (%#)", async (login, fault) => {
    expect(await refusal(setup(login))).toContain(fault);
  });

  test.each([
    [{ privateKey }, { grant: "jwt-bearer" }, "grant jwt-bearer"],
    [exchange, { grant: "on-behalf-of" }, "grant on-behalf-of"],
    [{ privateKey }, { issuer: "https://tenant.example/" }, "https://tenant.example/"],
  ])("a grant or issuer that comes or goes is wider (%#)", async (login, added, text) => {
    const pair = [setup(login), setup({ ...login, ...added })];
    for (const [before, after] of [pair, pair.toReversed()]) {
      expect(await changesBetween(before, after)).toMatchObject([
        { rule: "credential-changed", direction: "wider", message: expect.stringContaining(text) },
      ]);
    }
  });

  test("the lock and the review have the grant and the issuer, and no key", async () => {
    const { project } = await depot(setup({ grant: "jwt-bearer", privateKey: KEY, issuer: "urn:server" }));
    const reviewed = await review({ config: project.config });
    for (const text of [project.read("toolmint.lock.json"), JSON.stringify(reviewed.tools)]) {
      expect(text).toMatch(/grant.*jwt-bearer/);
      expect(text).toMatch(/issuer.*urn:server/s);
      expect(text).not.toContain(KEY.split("\n")[1]);
    }
  });
});
