// Signs a client's assertions (RFC 7523) with its private key.

import { type ClientAuth, modifyAssertion, PrivateKeyJwt } from "oauth4webapi";
import { decodeBase64 } from "../bytes.js";
import { misconfigured } from "../failure.js";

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

/** `text` is a PKCS #8 key in PEM, or a JWK. */
export async function assertionAuth(text: string): Promise<ClientAuth> {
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
