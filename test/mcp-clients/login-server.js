// A real authorization server on loopback, and a user's browser.
import { once } from "node:events";
import http from "node:http";
import { createRemoteJWKSet, exportJWK, generateKeyPair, jwtVerify } from "jose";
import Provider, { errors } from "oidc-provider";
import { onTestFinished, vi } from "vitest";

const EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";
export const API_CLIENT = { clientId: "office-tools", clientSecret: "dummy-client-secret" };
export const REDIRECT = "http://127.0.0.1:1/callback";
const signingKey = await exportJWK((await generateKeyPair("RS256", { extractable: true })).privateKey);

/** It registers any client, gives JWTs for `resource`, and exchanges those for tokens that `userOf` knows. */
export async function loginServer(resource, teams) {
  // It warns of its development defaults.
  for (const method of ["warn", "info"]) vi.spyOn(console, method).mockImplementation(() => {});
  const server = http.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const { clientId: client_id, clientSecret: client_secret } = API_CLIENT;
  const provider = new Provider(issuer, {
    clients: [{ client_id, client_secret, grant_types: [EXCHANGE], redirect_uris: [], response_types: [] }],
    jwks: { keys: [signingKey] },
    scopes: ["openid", "offline_access", "office"],
    issueRefreshToken: () => true,
    extraTokenClaims: (_, { accountId }) => ({ team: teams[accountId] }),
    features: {
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo(_, asked) {
          if (asked !== resource) throw new errors.InvalidTarget();
          return { scope: "office", audience: resource, accessTokenFormat: "jwt" };
        },
      },
    },
  });
  const keys = createRemoteJWKSet(new URL("/jwks", issuer));
  async function exchange(ctx) {
    const { payload } = await jwtVerify(ctx.oidc.params.subject_token, keys, { issuer, audience: resource });
    const access_token = await new provider.AccessToken({ accountId: payload.sub, client: ctx.oidc.client }).save();
    ctx.body = { access_token, issued_token_type: ACCESS_TOKEN, token_type: "Bearer", expires_in: 600 };
  }
  provider.registerGrantType(EXCHANGE, exchange, ["subject_token", "subject_token_type"]);
  server.on("request", provider.callback());
  return { issuer, userOf: async (token) => (await provider.AccessToken.find(token))?.accountId };
}

/** Follows the redirects, and fills in the forms for login and consent. Gives what is sent back to the client. */
export async function browse(start, user) {
  const cookies = new Map();
  let [url, body] = [new URL(start), undefined];
  while (!url.href.startsWith(REDIRECT)) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const line of response.headers.getSetCookie()) cookies.set(line.split("=")[0], line.split(";")[0]);
    const page = await response.text();
    if (response.status >= 400) throw new Error(page);
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    body = prompt && new URLSearchParams({ prompt, login: user, password: "any" });
    url = new URL(response.headers.get("location") ?? url, url);
  }
  return url.searchParams;
}
