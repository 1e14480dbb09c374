import { loadUndici } from "#platform";
import type { ToolsetOptions } from "../types.js";
import { FetchTransport } from "./fetch.js";
import type { Transport } from "./transport.js";
import { UndiciTransport } from "./undici.js";

/** The host's `fetch` if it gives one; otherwise undici on Node, and the platform's `fetch` elsewhere. */
export function createTransport({ fetch }: Pick<ToolsetOptions, "fetch"> = {}): Transport {
  if (fetch !== undefined && typeof fetch !== "function") throw new TypeError("fetch must be a function.");
  return fetch || !loadUndici ? new FetchTransport(fetch) : new UndiciTransport(loadUndici);
}
