// Asks for a token: by client credentials (RFC 6749, section 4.4), for a signed assertion (RFC 7523), or in exchange
// for a user's own (RFC 8693, or Entra ID's on-behalf-of).
import {
  allowInsecureRequests,
  type ClientAuth,
  ClientSecretPost,
  customFetch,
  genericTokenEndpointRequest,
  None,
} from "oauth4webapi";
import { clip, oneLine, percentEncode } from "../escape.js";
import { CallFailure } from "../failure.js";
import { getOwn } from "../json.js";
import { decodeJson } from "../response/decode.js";
import { MASK, type Secrets } from "../secrets.js";
import { basicLogin, type OAuthClient } from "./access.js";
import { signAssertion } from "./assertion.js";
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
const JWT_BEARER = "urn:ietf:params:oauth:grant-type:jwt-bearer";
const CLIENT_ASSERTION = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";
/** Only these are shown to the model, since the rest of an error is the server's own text. */
const ERROR_CODE =
  /^(invalid_(request|client|grant|scope|target)|unauthorized_client|unsupported_grant_type|access_denied|(interaction|consent)_required)$/;
/** Errors that find no fault with the login. */
const PAST_LOGIN = /^(invalid_(scope|target)|unsupported_grant_type)$/;
/** The registered types other than Bearer: no access token at all, or one that needs a proof with each request. */
const NO_BEARER = /^(N_A|D?PoP)$/i;
const LONGEST_REASON = 1000;

/**
 * A refusal is thrown, with the server's reason as its `cause`. An outage is a fault, of a call whose own request was
 * not sent.
 */
export async function requestToken(
  secrets: Secrets,
  client: OAuthClient,
  login: { inForm?: boolean },
  post: Post,
): Promise<Token | Fault> {
  const outcome = await signIn(secrets, client, login, (auth) => postGrant(secrets, client, auth, post));
  if ("fault" in outcome) return { ...outcome, sent: false };
  if (outcome.status >= 500 || isTransient(outcome.status, outcome.headers)) {
    const fault = errorOf(outcome, secrets, client);
    return { fault: Object.assign(fault, { code: `OAUTH_TOKEN_${outcome.status}` }), sent: false };
  }
  return readToken(outcome, secrets, client);
}

async function signIn(
  secrets: Secrets,
  client: OAuthClient,
  login: { inForm?: boolean },
  postAs: (auth: ClientAuth) => Promise<HttpResponse | Fault>,
): Promise<HttpResponse | Fault> {
  const { clientId, clientSecret, privateKey, grant } = client;
  // The key signs the grant, which says who asks.
  if (grant === "jwt-bearer" && !clientSecret) return postAs(() => {});
  if (privateKey && !clientSecret) {
    const assertion = await secretAssertion(secrets, client);
    return postAs((_server, _client, form) => {
      form.set("client_id", clientId);
      form.set("client_assertion_type", CLIENT_ASSERTION);
      form.set("client_assertion", assertion);
    });
  }
  if (!clientSecret) return postAs(None());
  // That grant is documented with its login in the form.
  if (login.inForm || grant === "on-behalf-of") return postAs(ClientSecretPost(clientSecret));

  // The library's own Basic login also escapes - _ and ., which the many servers that do not decode it refuse.
  const basic = basicLogin(percentEncode(clientId), percentEncode(clientSecret));
  secrets.add(basic);
  const first = await postAs((_server, _client, _body, headers) => headers.set("authorization", `Basic ${basic}`));
  if (isGranted(first)) login.inForm = false;
  if (login.inForm === false || !mayBeLoginFault(first)) return first;

  // Every server must take a Basic login, but many are set up for the form alone.
  const second = await postAs(ClientSecretPost(clientSecret));
  if (isGranted(second)) login.inForm = true;
  // A server that finds fault with the grant has taken the login.
  return mayBeLoginFault(second) && errorCodeOf(second as HttpResponse) !== "invalid_grant" ? first : second;
}

const isGranted = (outcome: HttpResponse | Fault) => "status" in outcome && outcome.status < 300;

const mayBeLoginFault = (outcome: HttpResponse | Fault) =>
  "status" in outcome && [400, 401].includes(outcome.status) && !PAST_LOGIN.test(errorCodeOf(outcome));

/** The grant's type, and the parameters that only it has. */
async function grantOf(secrets: Secrets, client: OAuthClient): Promise<[string, Record<string, string>]> {
  const { grant, subjectToken = "" } = client;
  if (grant === "jwt-bearer") return [JWT_BEARER, { assertion: await secretAssertion(secrets, client) }];
  if (grant === "on-behalf-of") return [JWT_BEARER, { assertion: subjectToken, requested_token_use: "on_behalf_of" }];
  if (subjectToken) return [TOKEN_EXCHANGE, { subject_token: subjectToken, subject_token_type: ACCESS_TOKEN }];
  return ["client_credentials", {}];
}

async function secretAssertion(secrets: Secrets, client: OAuthClient): Promise<string> {
  const assertion = await signAssertion(client);
  secrets.add(assertion);
  return assertion;
}

async function postGrant(secrets: Secrets, client: OAuthClient, auth: ClientAuth, post: Post) {
  const { clientId, tokenUrl, scopes, audience, resource } = client;
  const [grant, ofGrant] = await grantOf(secrets, client);
  const parameters = {
    ...(scopes.length > 0 && { scope: scopes.join(" ") }),
    ...(audience && { audience }),
    ...(resource && { resource }),
    ...ofGrant,
  };
  const server = { issuer: tokenUrl.href, token_endpoint: tokenUrl.href };
  const { origin, pathname, search } = tokenUrl;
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

/** What the server said, for the host. Servers quote what they were sent, whole or in part. */
function errorOf({ status, body }: HttpResponse, secrets: Secrets, { clientSecret, subjectToken }: OAuthClient): Error {
  const answer = decodeJson(body).value;
  const said = ["error", "error_description"]
    .map((key) => getOwn(answer, key))
    .filter((part) => typeof part === "string");
  let reason = secrets.mask(said.join(": ")).replace(/eyJ[\w.-]{8,}/g, MASK);
  // These may be too short to be sought in results.
  for (const secret of [clientSecret, subjectToken]) if (secret) reason = reason.replaceAll(secret, MASK);
  reason = oneLine(clip(reason.replace(/\s+/g, " ").trim(), LONGEST_REASON));
  return new Error(`The token endpoint answered ${status}${reason ? `: ${reason}` : " with no token."}`);
}

function noToken(why: string, cause: Error): CallFailure {
  const message = `The API's sign-in gave no token (${why}). Repeating the call will not help. Tell the user.`;
  return Object.assign(new CallFailure("unauthorized", message), { cause });
}

/** The library's reader refuses answers that real servers give: a 201, no `token_type`, or one of their own. */
function readToken(response: HttpResponse, secrets: Secrets, client: OAuthClient): Token {
  const { subjectToken } = client;
  const answer = decodeJson(response.body).value;
  const value = getOwn(answer, "access_token");
  if (response.status >= 300 || typeof value !== "string" || !/^[!-~]{1,32768}$/.test(value)) {
    const why = [`HTTP ${response.status}`, errorCodeOf(response)].filter(Boolean).join(", ");
    throw noToken(why, errorOf(response, secrets, client));
  }
  const type = getOwn(answer, "token_type");
  if (typeof type === "string" && NO_BEARER.test(type)) {
    const cause = new Error(`The token endpoint gave the token_type ${type}, which is no bearer token.`);
    throw noToken(`token_type ${type}`, cause);
  }
  // Without an expiry, a client's token lasts until the API refuses it.
  const lifeMs = Number(getOwn(answer, "expires_in") ?? (subjectToken ? EXCHANGED_LIFE_SECONDS : Number.NaN)) * 1000;
  const usableMs = Number.isNaN(lifeMs) ? Number.POSITIVE_INFINITY : lifeMs - Math.min(RENEW_EARLY_MS, lifeMs / 10);
  return { value, renewAt: Date.now() + usableMs };
}
