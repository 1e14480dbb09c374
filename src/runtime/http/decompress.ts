// Content codings: for the undici transport, and where `fetch` has not undone them.
import type * as Zlib from "node:zlib";
import type { Deadline } from "../deadline.js";
import { SMALL_BODY_BYTES } from "./body-budget.js";

const CODINGS = /^(x-gzip|gzip|deflate|br|zstd|(x-)?compress)$/;

/** Last applied first. Servers also write `identity`, `none` or a charset here, and clients pass over those. */
function codingsOf(contentEncoding: string): string[] {
  const names = contentEncoding.toLowerCase().split(",");
  return names
    .map((name) => name.trim())
    .filter((name) => CODINGS.test(name))
    .reverse();
}

export const hasOtherName = (contentEncoding: string) =>
  codingsOf(contentEncoding).length < contentEncoding.split(",").length;

function decoderOf(coding: string, bytes: Uint8Array): typeof Zlib.gunzip {
  const zlib = process.getBuiltinModule("node:zlib");
  if (coding.endsWith("gzip")) return zlib.gunzip;
  if (coding === "br") return zlib.brotliDecompress;
  // Some servers leave out the zlib wrapper, whose first byte names method 8 (RFC 9110, section 8.4.1.2).
  if (coding === "deflate") return ((bytes[0] ?? 0) & 0x0f) === 8 ? zlib.inflate : zlib.inflateRaw;
  // The `fetch` of a Node that has it may ask for it.
  if (coding === "zstd" && "zstdDecompress" in zlib) return zlib.zstdDecompress as typeof Zlib.gunzip;
  throw new Error(`The coding ${coding} was not asked for.`);
}

/** Undefined as soon as the output passes `maxBytes`. */
async function decompress(body: Uint8Array, codings: string[], maxBytes: number) {
  let bytes = body;
  try {
    for (const coding of codings) {
      const decode = decoderOf(coding, bytes);
      bytes = await new Promise((resolve, reject) =>
        decode(bytes, { maxOutputLength: maxBytes }, (error, plain) => (error ? reject(error) : resolve(plain))),
      );
    }
    return bytes;
  } catch (error) {
    if ((error as { code?: string }).code === "ERR_BUFFER_TOO_LARGE") return undefined;
    throw error;
  }
}

let lastLarge: Promise<unknown> | undefined;

/** Undefined past `maxBytes`. A body's size is not known beforehand, so one that proves large starts again in its turn. */
export async function unpack(body: Uint8Array, contentEncoding: string, maxBytes: number, deadline: Deadline) {
  const codings = codingsOf(contentEncoding);
  const small = await decompress(body, codings, Math.min(maxBytes, SMALL_BODY_BYTES));
  if (small || maxBytes <= SMALL_BODY_BYTES) return small;
  const large = Promise.resolve(lastLarge).then(() =>
    deadline.reason ? undefined : decompress(body, codings, maxBytes),
  );
  // The next in line must not keep these bytes alive.
  lastLarge = large.then(
    () => {},
    () => {},
  );
  return large;
}
