// Reads answers' bodies within bounds: the bytes that are held at once, and content codings, where `fetch` has not
// undone them.
import type * as Zlib from "node:zlib";
import { afterListening, type Deadline } from "../deadline.js";

/** An answer up to this size never waits. */
export const SMALL_BODY_BYTES = 2 ** 20;
const BUDGET_BYTES = 16 * 2 ** 20;
const LARGEST_BUDGET_BYTES = 256 * 2 ** 20;
/** How long answers wait for the leader to finish, before the budget is doubled. */
const PATIENCE_MS = 250;

/** Stands for one answer. */
type Reader = { held: number };

/**
 * Large answers wait while they hold more than the budget. One, the leader, is read to its end outside the budget, so
 * that one can always finish. While it does not, the budget grows, so that downloads which stall keep no other waiting.
 * Once the budget is at its largest, a leader that stalls gives way to the next.
 */
export class BodyBudget {
  #held = 0;
  #budget = BUDGET_BYTES;
  #cancelGrowth: (() => void) | undefined;
  #leader: Reader | undefined;
  readonly #waiting = new Map<Reader, () => void>();

  /** Notes how many bytes a reader holds, or is about to. If it gets a promise, it reads on only after that. */
  hold(reader: Reader, bytes: number): Promise<void> | undefined {
    if (bytes <= SMALL_BODY_BYTES) return undefined;
    this.#held += bytes - reader.held;
    reader.held = bytes;
    if (!this.#isSpent()) return undefined;
    this.#leader ??= reader;
    if (this.#leader === reader) return undefined;
    this.#growLater();
    return new Promise((wake) => this.#waiting.set(reader, wake));
  }

  release(reader: Reader): void {
    if (reader.held === 0) return;
    this.#held -= reader.held;
    reader.held = 0;
    this.#waiting.delete(reader);
    if (this.#leader === reader) {
      this.#leader = undefined;
      this.#stopGrowing();
    }
    if (this.#held <= BUDGET_BYTES) this.#budget = BUDGET_BYTES;
    this.#wake();
  }

  #wake(): void {
    for (const [next, wake] of this.#waiting) {
      if (this.#isSpent()) {
        if (this.#leader) break;
        this.#leader = next;
      }
      this.#waiting.delete(next);
      wake();
    }
    if (this.#waiting.size > 0) this.#growLater();
    else this.#stopGrowing();
  }

  #growLater(): void {
    const leaderHeld = () => this.#leader?.held ?? 0;
    const before = leaderHeld();
    this.#cancelGrowth ??= afterListening(PATIENCE_MS, () => {
      this.#cancelGrowth = undefined;
      if (this.#budget < LARGEST_BUDGET_BYTES) this.#budget *= 2;
      else if (leaderHeld() - before < SMALL_BODY_BYTES) this.#leader = undefined;
      this.#wake();
    });
  }

  #stopGrowing(): void {
    this.#cancelGrowth?.();
    this.#cancelGrowth = undefined;
  }

  #isSpent(): boolean {
    return this.#held - (this.#leader?.held ?? 0) > this.#budget;
  }
}

const CODINGS = /^(x-gzip|gzip|deflate|br|zstd|(x-)?compress)$/;

/** Last applied first. Servers also write `identity`, `none` or a charset here, and clients pass over those. */
function codingsOf(contentEncoding: string): string[] {
  const names = contentEncoding.toLowerCase().split(",");
  return names
    .map((name) => name.trim())
    .filter((name) => CODINGS.test(name))
    .reverse();
}

/** Whether it lists a name that is no coding, such as `identity`. */
export const hasUnknownCoding = (contentEncoding: string) =>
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
