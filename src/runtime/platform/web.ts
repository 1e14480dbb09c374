// `#platform` everywhere but on Node: the few things that the runtime does differently there. package.json chooses.
import { sha256 as digest } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { countingTest, countSteps, isLimited } from "./matcher.js";

// With the `browser` condition, which workers' bundlers set, this is the platform's TextDecoder and holds no tables.
export { getBOMEncoding, legacyHookDecode, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding-browser.js";

/** In hex. WebCrypto's digest is asynchronous. */
export function sha256(data: string | Uint8Array): string {
  return bytesToHex(digest(typeof data === "string" ? utf8ToBytes(data) : data));
}

/** Undefined where requests go through `fetch`. */
export const loadUndici: (() => Promise<typeof import("./undici.js")>) | undefined = undefined;

/** Gives an object that keeps the storage on for as long as anything holds it. Undefined where that costs nothing. */
export const leaseOf: ((storage: { disable(): void }) => object) | undefined = undefined;

export { withinLimit } from "./matcher.js";

const counting = { countSteps, countingTest, isLimited };

/** How work inside `withinLimit` lets itself be stopped. Undefined where any code can be interrupted. */
export const meter: typeof counting | undefined = counting;
