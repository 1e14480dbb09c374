// The whole sign-in to `serve`: from the first 401, through registration, login and consent, to a token exchange.
import { expect, test } from "vitest";
import { CLI, OFFICE, startServer } from "../mcp/fixture.js";
import { freePort } from "../servers/processes.js";
import { depot } from "../support/depot.js";
import { CLIENTS, connect, YES } from "./clients.js";
import { API_CLIENT, browse, loginServer, REDIRECT } from "./login-server.js";

/** What a client program keeps for its user. It knows nothing of the server. */
function credentialStore() {
  const kept = {};
  const slot = (read, save) => ({
    [read]: () => kept[read],
    [save]: (value) => void Object.assign(kept, { [read]: value }),
  });
  return {
    redirectUrl: REDIRECT,
    clientMetadata: {
      redirect_uris: [REDIRECT],
      grant_types: ["authorization_code", "refresh_token"],
      token_endpoint_auth_method: "none",
    },
    ...slot("clientInformation", "saveClientInformation"),
    ...slot("tokens", "saveTokens"),
    ...slot("codeVerifier", "saveCodeVerifier"),
    ...slot("discoveryState", "saveDiscoveryState"),
    ...slot("loginUrl", "redirectToAuthorization"),
  };
}

async function signIn(kind, url, user, answer) {
  const authProvider = credentialStore();
  await expect(connect(kind, { url, authProvider })).rejects.toThrow();
  const returned = await browse(authProvider.loginUrl(), user);
  await new CLIENTS[kind].Http(new URL(url), { authProvider }).finishAuth(returned.get("code"), returned.get("iss"));
  return { authProvider, ...(await connect(kind, { url, authProvider, answer })) };
}

async function office() {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/mcp`;
  const { issuer, userOf } = await loginServer(url, { ann: "sales", bo: "sales" });
  const login = { type: "oauth2", flows: { clientCredentials: { tokenUrl: `${issuer}/token`, scopes: {} } } };
  const { project, api } = await depot({
    ...OFFICE,
    spec: { ...OFFICE.spec, security: [{ login: [] }], components: { securitySchemes: { login } } },
    api: {
      auth: { login: { ...API_CLIENT, subjectToken: { context: "userToken" } } },
      headers: { "X-Team": { context: "team" } },
    },
  });
  const seen = [];
  api.reply(async ({ line, headers }) => {
    const user = await userOf(headers.authorization.slice("Bearer ".length));
    seen.push(`${user} of ${headers["x-team"]}: ${line}`);
    return { json: [{ id: 7, email: `${user}@office.example` }] };
  });
  const flags = `--http ${port} --issuer ${issuer} --public-url ${url} --scope office --claim team=team --claim userToken=$token`;
  const audit = project.at("audit.jsonl");
  const { lines } = await startServer([
    CLI,
    "serve",
    "--config",
    project.config,
    "--audit",
    audit,
    ...flags.split(" "),
  ]);
  return { url, seen, everythingSent: () => JSON.stringify([api.requests, lines, project.read("audit.jsonl")]) };
}

test.each(Object.keys(CLIENTS))(
  "with %s, two users sign in, and share no run, cache entry or approval",
  async (kind) => {
    const { url, seen, everythingSent } = await office();
    const ann = await signIn(kind, url, "ann", () => YES);
    const bo = await signIn(kind, url, "bo", () => ({ action: "decline" }));

    for (const _ of [1, 2]) expect((await ann.call("contacts", {})).text).toContain("ann@office.example");
    expect((await bo.call("erase", { id: 7 })).isError).toBe(true);
    expect(bo.questions).toEqual([]);
    expect((await bo.call("contacts", {})).text).toContain("bo@office.example");
    expect((await ann.call("erase", { id: 7 })).isError).toBeFalsy();
    expect((await bo.call("erase", { id: 7 })).text).toContain("not approved");
    expect([ann.questions.length, bo.questions.length]).toEqual([1, 1]);

    // A renewed token is the same caller, whose cap is spent.
    const first = ann.authProvider.tokens();
    ann.authProvider.saveTokens({ ...first, access_token: "spoilt" });
    expect((await ann.call("erase", { id: 7 })).text).toMatch(/limit|at most/i);

    expect(seen).toEqual([
      "ann of sales: GET /contacts",
      "bo of sales: GET /contacts",
      "ann of sales: DELETE /contacts/7",
    ]);
    for (const { access_token } of [first, ann.authProvider.tokens(), bo.authProvider.tokens()]) {
      expect(everythingSent()).not.toContain(access_token);
    }
    // The issuer gives this user no team.
    await expect(signIn(kind, url, "cy")).rejects.toThrow(/claim team|HTTP 403/);
  },
);
