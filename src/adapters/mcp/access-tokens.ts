// OAuth for callers: admits the JWT access tokens of one issuer. Its libraries are loaded only by a server that does.
import type { JWTPayload, JWTVerifyGetKey, JWTVerifyOptions } from "jose";
import { getOwn, isUnsafe } from "../../runtime/json.js";
import { CallerToken } from "../../runtime/sources.js";
import { bearerTokenOf, challenge, isLoopback, refusal } from "./http-messages.js";
import type { AccessTokenOptions, ResourceMetadata, SignIn } from "./types.js";

/** In place of a claim's name. */
const TOKEN_ITSELF = "$token";

const OPTIONS = { issuer: 0, publicUrl: 0, audience: 0, scopes: 0, claims: 0 } satisfies Record<
  keyof AccessTokenOptions,
  0
>;
const SCOPE = /^[!#-[\]-~]+$/;
const TIMEOUT_MS = 5000;
/** A token whose key is unknown has the keys fetched again, but no more often than this. */
const REFETCH_MS = 1000;

/** Finds the issuer's keys, and rejects if it cannot. */
export async function accessTokens(options: AccessTokenOptions): Promise<SignIn> {
  // A misspelt `scopes` would admit tokens that lack them.
  const unknown = Object.keys(options).find((key) => !Object.hasOwn(OPTIONS, key));
  if (unknown)
    throw new TypeError(`accessTokens has no option ${unknown}. It takes ${Object.keys(OPTIONS).join(", ")}.`);
  const { publicUrl, audience, scopes = [], claims = {} } = options;
  const resource = secureUrl(publicUrl, "The public URL");
  if (resource.search || resource.hash) throw new TypeError("The public URL cannot have a query or a fragment.");
  if (audience === "") throw new TypeError("The audience is empty.");
  const odd = scopes.find((scope) => !SCOPE.test(scope));
  if (odd !== undefined) throw new TypeError(`${JSON.stringify(odd)} is not the name of one scope.`);

  // A client may add the slash of an empty path when it asks for a token.
  const { issuer, verify } = await verifierOf(
    secureUrl(options.issuer, "The issuer"),
    audience ?? [publicUrl, resource.href],
  );
  const resourceMetadata: ResourceMetadata = {
    resource: publicUrl,
    authorization_servers: [issuer],
    bearer_methods_supported: ["header"],
    ...(scopes.length > 0 && { scopes_supported: [...scopes] }),
  };
  const invalid = (why: string) =>
    challenge(401, `The token is not valid here: ${why}.`, resourceMetadata, "invalid_token");

  const authenticate: SignIn["authenticate"] = async (request) => {
    const token = bearerTokenOf(request);
    if (token === undefined) return challenge(401, "This server needs an access token.", resourceMetadata);
    const payload = await verify(token);
    if (typeof payload === "string") return invalid(payload);
    if (typeof payload.sub !== "string" || payload.sub === "") return invalid("it names no subject");
    if (payload.cnf !== undefined) return invalid("it is bound to a key, and so is no bearer token");

    const granted = scopesOf(payload);
    const lacking = scopes.find((scope) => !granted.includes(scope));
    if (lacking) return challenge(403, `The token lacks the scope ${lacking}.`, resourceMetadata, "insufficient_scope");

    const missing = Object.values(claims).find((claim) => claim !== TOKEN_ITSELF && !isUsable(getOwn(payload, claim)));
    if (missing !== undefined) return refusal(403, `The token has no usable claim ${missing}.`);
    const valueOfClaim = (claim: string) => (claim === TOKEN_ITSELF ? new CallerToken(token) : payload[claim]);
    const context = Object.fromEntries(Object.entries(claims).map(([key, claim]) => [key, valueOfClaim(claim)]));
    return { id: callerOf(payload.sub, context), context };
  };
  return { authenticate, resourceMetadata, allowedHosts: [resource.hostname] };
}

/** A user who acts for two tenants is two callers, or else what one tenant's read has shown would vouch in the other. */
function callerOf(subject: string, context: Record<string, unknown>): string {
  const scopes = Object.values(context).filter((value) => !(value instanceof CallerToken) && value !== subject);
  return scopes.length > 0 ? JSON.stringify([subject, ...scopes]) : subject;
}

/** Entra ID and Okta call it `scp`, and Okta gives a list. */
const scopesOf = ({ scope, scp }: JWTPayload) =>
  [scope ?? scp].flat().flatMap((names) => (typeof names === "string" ? names.split(" ") : []));

/** A number that was rounded as it was read could be another tenant's. */
const isUsable = (value: unknown) => value != null && value !== "" && ![value].flat().some(isUnsafe);

function secureUrl(text: string | undefined, label: string): URL {
  const url = text !== undefined && URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url.hostname))) return url;
  throw new TypeError(`${label} must start with https://, unless it is on this machine.`);
}

/** `verify` gives a token's claims, or what is wrong with it. It rejects if the keys cannot be had. */
async function verifierOf(issuerUrl: URL, audience: string | string[]) {
  const [{ createRemoteJWKSet }, { jwtVerify }, errors] = await Promise.all([
    import("jose/jwks/remote"),
    import("jose/jwt/verify"),
    import("jose/errors"),
  ]);
  const unavailable = (what: string) => (error: Error) => {
    const reason = error.cause instanceof Error ? error.cause.message : error.message;
    throw new Error(`The ${what} of the issuer ${issuerUrl} could not be read: ${reason}`, { cause: error });
  };
  const { issuer, jwks_uri } = await discover(issuerUrl).catch(unavailable("metadata"));
  const keysUrl = secureUrl(jwks_uri, "The issuer's jwks_uri");
  const remote = createRemoteJWKSet(keysUrl, { timeoutDuration: TIMEOUT_MS, cooldownDuration: REFETCH_MS });
  await remote.reload().catch(unavailable("keys"));

  const faultsOfToken = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
  const keyFor: JWTVerifyGetKey = (header, token) =>
    remote(header, token).catch((error) =>
      faultsOfToken.some((fault) => error instanceof fault) ? Promise.reject(error) : unavailable("keys")(error),
    );
  const checks: JWTVerifyOptions = { issuer, audience, requiredClaims: ["exp"] };

  async function verify(token: string, key = keyFor): Promise<JWTPayload | string> {
    try {
      return (await jwtVerify(token, key, checks)).payload;
    } catch (error) {
      if (!(error instanceof errors.JOSEError)) throw error;
      // While keys rotate, a token that names none fits several.
      for await (const candidate of error instanceof errors.JWKSMultipleMatchingKeys ? error : []) {
        const payload = await verify(token, () => candidate);
        if (typeof payload !== "string") return payload;
      }
      return error.message;
    }
  }
  return { issuer, verify };
}

/** By RFC 8414, or else by OpenID Connect. Metadata that names another issuer is refused. */
async function discover(issuer: URL) {
  const { allowInsecureRequests, discoveryRequest, processDiscoveryResponse } = await import("oauth4webapi");
  const by = async (algorithm: "oauth2" | "oidc") => {
    const settings = { algorithm, signal: AbortSignal.timeout(TIMEOUT_MS), [allowInsecureRequests]: true };
    return processDiscoveryResponse(issuer, await discoveryRequest(issuer, settings));
  };
  return by("oauth2").catch(() => by("oidc"));
}
