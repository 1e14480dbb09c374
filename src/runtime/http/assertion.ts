// Reads a client's private key, however it was stored, and signs its assertions (RFC 7523).
import { toBase64url } from "@exodus/bytes/base64.js";
import { modifyAssertion, PrivateKeyJwt } from "oauth4webapi";
import { decodeBase64 } from "../bytes.js";
import { misconfigured } from "../failure.js";
import { getOwn } from "../json.js";
import { pemBodies } from "../secrets.js";
import type { OAuthClient } from "./access.js";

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

type Key = Awaited<ReturnType<typeof crypto.subtle.importKey>>;

/** A new assertion, which is the grant itself under `jwt-bearer`, and otherwise the client's login. */
export async function signAssertion(client: OAuthClient): Promise<string> {
  const { clientId, privateKey = "", grant, issuer, tokenUrl, scopes } = client;
  const { text, json } = unwrapped(privateKey);
  const account = getOwn(json, "client_email");
  if (account !== undefined && account !== clientId)
    throw misconfigured("its OAuth clientId is not the client_email of the service account in its privateKey");

  const isGrant = grant === "jwt-bearer";
  const certificates = isGrant || json ? [] : pemBodies(text, "CERTIFICATE");
  const hasCertificate = certificates.length > 0;
  // Entra ID, which knows a key by its certificate, asks for PSS.
  const { key, alg } = await importKey(text, json, hasCertificate);
  const header = {
    alg,
    kid: getOwn(json, "kid") ?? getOwn(json, "private_key_id"),
    ...((isGrant || hasCertificate) && { typ: "JWT" }),
    ...(hasCertificate && { "x5t#S256": await thumbprintOf(key, certificates) }),
  };
  // Google reads a grant's scopes from its claims.
  const claims = { jti: crypto.randomUUID(), ...(isGrant && { scope: scopes.join(" ") || undefined, nbf: undefined }) };
  const sign = PrivateKeyJwt(key, {
    [modifyAssertion](ownHeader, ownClaims) {
      Object.assign(ownHeader, header);
      Object.assign(ownClaims, claims);
    },
  });
  // The library signs only into a form. The token URL may stand for the issuer (RFC 7523, section 3).
  const form = new URLSearchParams();
  try {
    await sign({ issuer: issuer || tokenUrl.href }, { client_id: clientId }, form, new Headers());
  } catch {
    throw misconfigured("its OAuth privateKey cannot sign (an RSA key needs 2048 bits)");
  }
  return form.get("client_assertion") as string;
}

/** A variable may hold its file in base64, or in the quotes that were written around it. */
function unwrapped(stored: string): { text: string; json?: unknown } {
  let text = stored.trim().replace(/^(["'])(.*)\1$/s, "$2");
  try {
    if (/^[\sA-Za-z\d+/]+=*$/.test(text)) text = new TextDecoder().decode(decodeBase64(text));
    return { text, json: JSON.parse(text) };
  } catch {
    return { text };
  }
}

async function importKey(text: string, jwk: unknown, needsPss: boolean): Promise<{ key: Key; alg: string }> {
  const inAccount = getOwn(jwk, "private_key");
  const [pem] = pemBodies(typeof inAccount === "string" ? inAccount : text, "PRIVATE KEY");
  const { alg: named, ...parts } = Object(jwk);
  for (const [alg, algorithm] of Object.entries(ALGORITHMS)) {
    if ((needsPss && alg.startsWith("RS")) || (named ?? alg) !== alg) continue;
    try {
      const key = pem
        ? await crypto.subtle.importKey("pkcs8", decodeBase64(pem), algorithm, true, ["sign"])
        : await crypto.subtle.importKey("jwk", parts, algorithm, false, ["sign"]);
      return { key, alg };
    } catch {}
  }
  throw misconfigured(
    /BEGIN (RSA|EC|ENCRYPTED) PRIVATE/.test(text)
      ? "its OAuth privateKey is encrypted or not PKCS #8 (openssl pkcs8 -topk8 -nocrypt converts it)"
      : "its OAuth privateKey is not the text of an RSA, EC or Ed25519 private key, as PEM, a JWK or a service account's JSON",
  );
}

/** A chain comes in any order, so the key's own certificate is known by the public key in its bytes. */
async function thumbprintOf(key: Key, certificates: string[]): Promise<string> {
  const { n, x = "" } = await crypto.subtle.exportKey("jwk", key);
  const publicKey = String.fromCharCode(...decodeBase64(n ?? x));
  const own = certificates.find((certificate) => bytesOf(certificate).includes(publicKey));
  if (!own) throw misconfigured("no certificate in its OAuth privateKey belongs to that key");
  return toBase64url(new Uint8Array(await crypto.subtle.digest("SHA-256", decodeBase64(own))));
}

/** One character a byte. A certificate that is cut short has none. */
function bytesOf(base64: string): string {
  try {
    return atob(base64);
  } catch {
    return "";
  }
}
