// Asks for a token: client credentials (RFC 6749, section 4.4), or the exchange of a user's own (RFC 8693).
import {
  allowInsecureRequests,
  type ClientAuth,
  ClientSecretPost,
  customFetch,
  genericTokenEndpointRequest,
  modifyAssertion,
  None,
  PrivateKeyJwt,
} from "oauth4webapi";
import { decodeBase64 } from "../bytes.js";
import { percentEncode } from "../escape.js";
import { CallFailure, misconfigured } from "../failure.js";
import { getOwn } from "../json.js";
import { decodeJson } from "../response/decode.js";
import type { Secrets } from "../secrets.js";
import { basicLogin, type OAuthClient } from "./access.js";
import { isTransient } from "./status.js";
import { DEFAULT_HEADERS, type Fault, type HttpRequest, type HttpResponse } from "./transport.js";

export interface Token {
  value: string;
  renewAt: number;
}

export type Post = (request: Omit<HttpRequest, "dispatcher">) => Promise<HttpResponse | Fault>;

const MAX_RESPONSE_BYTES = 2 ** 20;
const RENEW_EARLY_MS = 30_000;
/** For an exchanged token that names no expiry, so that it does not long outlive the user's own. */
const EXCHANGED_LIFE_SECONDS = 300;
const TOKEN_EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";
/** Only these are shown, since the rest of an error is the server's own text. */
const ERROR_CODE =
  /^(invalid_(request|client|grant|scope|target)|unauthorized_client|unsupported_grant_type|access_denied)$/;
/** Errors that find no fault with the login. */
const PAST_LOGIN = /^(invalid_(scope|target)|unsupported_grant_type)$/;

/** A refusal is thrown. An outage is a fault, of a call whose own request was not sent. */
export async function requestToken(
  secrets: Secrets,
  client: OAuthClient,
  login: { inForm?: boolean },
  post: Post,
): Promise<Token | Fault> {
  const outcome = await signIn(secrets, client, login, (auth) => postGrant(client, auth, post));
  if ("fault" in outcome) return { ...outcome, sent: false };
  if (outcome.status >= 500 || isTransient(outcome.status, outcome.headers)) {
    const fault = new Error(`The token endpoint answered ${outcome.status}.`);
    return { fault: Object.assign(fault, { code: `OAUTH_TOKEN_${outcome.status}` }), sent: false };
  }
  return readToken(outcome, client);
}

async function signIn(
  secrets: Secrets,
  { clientId, clientSecret, privateKey }: OAuthClient,
  login: { inForm?: boolean },
  postAs: (auth: ClientAuth) => Promise<HttpResponse | Fault>,
): Promise<HttpResponse | Fault> {
  if (privateKey) return postAs(await assertionAuth(privateKey));
  if (!clientSecret) return postAs(None());
  if (login.inForm) return postAs(ClientSecretPost(clientSecret));

  // The library's own Basic login also escapes - _ and ., which the many servers that do not decode it refuse.
  const basic = basicLogin(percentEncode(clientId), percentEncode(clientSecret));
  secrets.add(basic);
  const first = await postAs((_server, _client, _body, headers) => headers.set("authorization", `Basic ${basic}`));
  if (isGranted(first)) login.inForm = false;
  if (login.inForm === false || !mayBeLoginFault(first)) return first;

  // Every server must take a Basic login, but many are set up for the form alone.
  const second = await postAs(ClientSecretPost(clientSecret));
  if (isGranted(second)) login.inForm = true;
  return mayBeLoginFault(second) ? first : second;
}

const isGranted = (outcome: HttpResponse | Fault) => "status" in outcome && outcome.status < 300;

const mayBeLoginFault = (outcome: HttpResponse | Fault) =>
  "status" in outcome && [400, 401].includes(outcome.status) && !PAST_LOGIN.test(errorCodeOf(outcome));

async function postGrant(client: OAuthClient, auth: ClientAuth, post: Post): Promise<HttpResponse | Fault> {
  const { clientId, tokenUrl, scopes, audience, resource, subjectToken } = client;
  const parameters = {
    ...(scopes.length > 0 && { scope: scopes.join(" ") }),
    ...(audience && { audience }),
    ...(resource && { resource }),
    ...(subjectToken && { subject_token: subjectToken, subject_token_type: ACCESS_TOKEN }),
  };
  // An assertion is addressed to the issuer, for which the token URL may stand (RFC 7523, section 3).
  const server = { issuer: tokenUrl.href, token_endpoint: tokenUrl.href };
  const { origin, pathname, search } = tokenUrl;
  const grant = subjectToken ? TOKEN_EXCHANGE : "client_credentials";
  // The library hands back unread whatever this gives it.
  const outcome: unknown = await genericTokenEndpointRequest(server, { client_id: clientId }, auth, grant, parameters, {
    // The review has a finding for plain HTTP.
    [allowInsecureRequests]: true,
    [customFetch]: (_, { method, headers, body }) =>
      post({
        origin,
        path: pathname + search,
        method,
        headers: { ...headers, ...DEFAULT_HEADERS },
        body: String(body),
        maxBytes: MAX_RESPONSE_BYTES,
      }) as Promise<never>,
  });
  return outcome as HttpResponse | Fault;
}

function errorCodeOf({ body }: HttpResponse): string {
  const code = getOwn(decodeJson(body).value, "error");
  return typeof code === "string" && ERROR_CODE.test(code) ? code : "";
}

/** The library's reader refuses answers that real servers give: a 201, no `token_type`, or one of their own. */
function readToken(response: HttpResponse, { subjectToken }: OAuthClient): Token {
  const answer = decodeJson(response.body).value;
  const value = getOwn(answer, "access_token");
  if (response.status >= 300 || typeof value !== "string" || !/^[!-~]{1,32768}$/.test(value)) {
    const cause = [`HTTP ${response.status}`, errorCodeOf(response)].filter(Boolean).join(", ");
    const message = `The API's sign-in gave no token (${cause}). Repeating the call will not help. Tell the user.`;
    throw new CallFailure("unauthorized", message);
  }
  // Without an expiry, a client's token lasts until the API refuses it.
  const lifeMs = Number(getOwn(answer, "expires_in") ?? (subjectToken ? EXCHANGED_LIFE_SECONDS : Number.NaN)) * 1000;
  const usableMs = Number.isNaN(lifeMs) ? Number.POSITIVE_INFINITY : lifeMs - Math.min(RENEW_EARLY_MS, lifeMs / 10);
  return { value, renewAt: Date.now() + usableMs };
}

/** By their names in JOSE. A key that names none is used with the first that fits it. */
const ALGORITHMS = {
  RS256: { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" },
  RS384: { name: "RSASSA-PKCS1-v1_5", hash: "SHA-384" },
  RS512: { name: "RSASSA-PKCS1-v1_5", hash: "SHA-512" },
  PS256: { name: "RSA-PSS", hash: "SHA-256" },
  PS384: { name: "RSA-PSS", hash: "SHA-384" },
  PS512: { name: "RSA-PSS", hash: "SHA-512" },
  ES256: { name: "ECDSA", namedCurve: "P-256" },
  ES384: { name: "ECDSA", namedCurve: "P-384" },
  ES512: { name: "ECDSA", namedCurve: "P-521" },
  EdDSA: { name: "Ed25519" },
  Ed25519: { name: "Ed25519" },
};

const PKCS8 = /-----BEGIN PRIVATE KEY-----([^-]+)-----END/;

/** Signs a client's assertions (RFC 7523). `text` is a PKCS #8 key in PEM, or a JWK. */
async function assertionAuth(text: string): Promise<ClientAuth> {
  for (const [alg, algorithm] of Object.entries(ALGORITHMS)) {
    const imported = await importAs(text, alg, algorithm).catch(() => undefined);
    if (!imported) continue;
    const sign = PrivateKeyJwt(imported, { [modifyAssertion]: (header) => void Object.assign(header, { alg }) });
    return async (...request) => {
      try {
        await sign(...request);
      } catch {
        throw misconfigured("its OAuth privateKey cannot sign (an RSA key needs 2048 bits)");
      }
    };
  }
  throw misconfigured(
    /BEGIN (RSA|EC|ENCRYPTED) PRIVATE/.test(text)
      ? "its OAuth privateKey is encrypted or not PKCS #8 (openssl pkcs8 -topk8 -nocrypt converts it)"
      : "its OAuth privateKey is not an RSA, EC or Ed25519 private key, as PEM or as a JWK",
  );
}

async function importAs(text: string, alg: string, algorithm: { name: string }) {
  const pem = PKCS8.exec(text)?.[1];
  if (pem) {
    // A variable often has its line breaks spelt out.
    const der = decodeBase64(pem.replace(/\\[rn]/g, ""));
    return { key: await crypto.subtle.importKey("pkcs8", der, algorithm, false, ["sign"]) };
  }
  const { alg: named = alg, kid, ...jwk } = JSON.parse(text);
  if (named !== alg) return undefined;
  return { key: await crypto.subtle.importKey("jwk", jwk, algorithm, false, ["sign"]), kid };
}
