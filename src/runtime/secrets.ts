// Finds a tool's secrets, and masks them.
import type { ToolSettings } from "./descriptor.js";
import { percentEncode } from "./escape.js";
import { getOwn, mapJson } from "./json.js";
import { isSecretFilter, isSecretHeader, isSecretPart, isSecretPlacement, isSecretUrl } from "./sensitive.js";
import { isSource } from "./sources.js";

export type SecretHolder = Partial<Pick<ToolSettings, "baseUrl" | "auth" | "headers" | "request" | "merge" | "where">>;

export function secretSourcesOf({ baseUrl, auth = [], headers = {}, request, merge, where = [] }: SecretHolder) {
  const found: unknown[] = [
    isSecretUrl(baseUrl) && baseUrl,
    ...auth.flatMap((one) => Object.entries(one).map(([part, source]) => isSecretPart(one, part) && source)),
    ...Object.entries(headers).map(([name, source]) => isSecretHeader(name, source) && source),
    ...[...(request?.inputs ?? []), ...(merge?.request.inputs ?? [])].filter(
      (placement) => isSource(placement) && isSecretPlacement(placement),
    ),
    ...where.filter(isSecretFilter),
  ];
  return found.filter(isSource);
}

/** Masking anything shorter would damage ordinary text. */
const SHORTEST = 8;
export const MASK = "[redacted]";

/** Such a password is a dummy, and the user name beside it is the key. */
export const isShortPassword = (password: unknown) => String(password ?? "").trim().length < SHORTEST;

/** The lines of base64 in each block with that label. A variable or JSON often has the breaks spelt out. */
export function pemBodies(text: string, label: "PRIVATE KEY" | "CERTIFICATE"): string[] {
  const blocks = [...text.matchAll(new RegExp(`-----BEGIN ${label}-----([^-]+)-----END`, "g"))];
  return blocks.map(([, body = ""]) => body.replace(/(\\+[rn]|\s)+/g, "\n").trim());
}

/**
 * An API echoes by itself the token of "Bearer token", one value of "a=1; b=2", a URL's last segment, and the key in a
 * file.
 */
function partsOf(secret: string): string[] {
  if (secret.includes("-----BEGIN PRIVATE")) return pemBodies(secret, "PRIVATE KEY");
  const url = /^https?:\/\/[^/]+\/(.*?)\/*$/i.exec(secret)?.[1];
  if (url !== undefined) return [url, url.slice(url.lastIndexOf("/") + 1)];
  return secret.split(/^\w+ +|(?:^|; *)[\w.-]+=(?=[^=])/);
}

function spellingsOf(secret: string): string[] {
  if (/^[\w.-]+$/.test(secret)) return [secret];
  const sent = new TextDecoder().decode(new TextEncoder().encode(secret));
  const encoded = [percentEncode(sent), encodeURIComponent(sent), `${new URLSearchParams({ "": sent })}`.slice(1)];
  const lowerHex = encoded.map((text) => text.replace(/%../g, (byte) => byte.toLowerCase()));
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [secret, ...encoded, ...lowerHex, inJson, inJson.replaceAll("/", "\\/")];
}

/** The secrets of a call, which no result or event may show. */
export class Secrets {
  /** Longest first, so that a secret that holds another is masked whole. */
  #spellings: string[] = [];
  #numeric = false;

  /** Takes whatever a source may hold. */
  addValue(value: unknown): void {
    // The rest of a service account's JSON names it and its project, as the API's answers do.
    const key = getOwn(value, "type") === "service_account" && getOwn(value, "private_key");
    mapJson(key || value, (leaf) => {
      if (typeof leaf === "number" || typeof leaf === "bigint" || leaf instanceof URL) leaf = String(leaf);
      if (typeof leaf === "string") for (const part of [leaf, ...partsOf(leaf)]) this.add(part);
    });
  }

  add(value: string): void {
    const secret = value.trim();
    if (value.length < SHORTEST || !secret || this.#spellings.includes(secret)) return;
    this.#spellings = [...new Set([...this.#spellings, ...spellingsOf(secret)])].sort((a, b) => b.length - a.length);
    this.#numeric ||= /^\d+$/.test(secret);
  }

  mask(text: string): string {
    for (const spelling of this.#spellings) {
      if (text.length >= spelling.length && text.includes(spelling)) text = text.replaceAll(spelling, MASK);
    }
    return text;
  }

  /** Masks a string, or a number whose digits are a secret. */
  maskScalar(value: unknown): unknown {
    if (typeof value === "string") return this.mask(value);
    return this.#numeric && typeof value === "number" && this.mask(`${value}`) !== `${value}` ? MASK : value;
  }
}

/** Masks keys and values at any depth. `value` is not changed. */
export function maskData<T>(value: T, secrets: Secrets): T {
  return mapJson(
    value,
    (leaf) => secrets.maskScalar(leaf),
    (key) => secrets.mask(key),
  ) as T;
}
