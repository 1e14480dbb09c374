import { percentEncode } from "./escape.js";
import { mapJson } from "./json.js";

/** Masking anything shorter would damage ordinary text. */
const SHORTEST = 8;
export const MASK = "[redacted]";

function spellingsOf(secret: string): string[] {
  if (/^[\w.-]+$/.test(secret)) return [secret];
  const sent = Buffer.from(secret).toString();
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
