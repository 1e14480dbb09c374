// Where answers are kept: in this process, or in a store that processes share.
import { LRUCache } from "lru-cache";
import type { Call } from "../call.js";
import type { CacheStore } from "../types.js";

/** What a store has for one key, in the generation that was current when it was asked. */
export interface Lookup {
  generation: string;
  found: string | undefined;
  keep(packed: string, ttlMs: number): unknown;
}

const MAX_BYTES = 64 * 2 ** 20;
/** Counting each entry as at least this large bounds them at 10,000. The LRU's own `max` allocates up front. */
const LEAST_ENTRY_BYTES = 6711;

export class MemoryStore {
  readonly #entries = new LRUCache<string, { generation: string; packed: string }>({ maxSize: MAX_BYTES });

  lookUp(generation: string, key: string): Lookup {
    const entry = this.#entries.get(key);
    return {
      generation,
      found: entry?.generation === generation ? entry.packed : undefined,
      keep: (packed, ttl) =>
        this.#entries.set(key, { generation, packed }, { ttl, size: Math.max(packed.length, LEAST_ENTRY_BYTES) }),
    };
  }
}

const DEFAULT_TIMEOUT_MS = 250;
const UNAVAILABLE: Lookup = { generation: "", found: undefined, keep() {} };

interface ApiState {
  /** The store missed a clearing, so its generation cannot be trusted. */
  stale: boolean;
  renewal?: Promise<string | undefined> | undefined;
}

const states = new WeakMap<CacheStore, Map<string, ApiState>>();

function stateOf(store: CacheStore, api: string): ApiState {
  const byApi = states.get(store) ?? new Map<string, ApiState>();
  const state = byApi.get(api) ?? { stale: false };
  states.set(store, byApi.set(api, state));
  return state;
}

/** In a shared store, an API's generation is a random token, which each write replaces. */
export async function lookUpShared(call: Call, store: CacheStore, api: string, key: string): Promise<Lookup> {
  const state = stateOf(store, api);
  const entryKey = `toolmint:${api}:${key}`;
  const read = await briefly(call, () => Promise.all([store.get(generationKey(api)), store.get(entryKey)]));
  if (!read) return UNAVAILABLE;

  const [stored, entry] = read;
  let generation = typeof stored === "string" && !state.stale ? stored : undefined;
  if (!generation) {
    state.renewal ??= renewGeneration(call, store, api).finally(() => {
      state.renewal = undefined;
    });
    generation = await state.renewal;
  }
  if (!generation) return UNAVAILABLE;

  // An entry is "generation expiry answer". The expiry is there for stores that ignore a ttl.
  const [itsGeneration, expiresAt, packed] = typeof entry === "string" ? entry.split(" ") : [];
  return {
    generation,
    found: itsGeneration === generation && Number(expiresAt) > Date.now() ? packed : undefined,
    keep: (fresh, ttl) => briefly(call, () => store.set(entryKey, `${generation} ${Date.now() + ttl} ${fresh}`, ttl)),
  };
}

const generationKey = (api: string) => `toolmint:${api}:generation`;

export async function renewGeneration(call: Call, store: CacheStore, api: string): Promise<string | undefined> {
  const generation = crypto.randomUUID();
  // Keyv answers false, and does not throw, when its backend is down.
  const saved = await briefly(call, async () => (await store.set(generationKey(api), generation)) !== false);
  stateOf(store, api).stale = !saved;
  return saved ? generation : undefined;
}

/** Gives nothing if the store fails or is slow. The wait is outside the deadline, so that it cannot fail the call. */
function briefly<T>(call: Call, use: () => T): Promise<Awaited<T> | undefined> {
  const limitMs = call.toolset.cacheStoreTimeoutMs ?? DEFAULT_TIMEOUT_MS;
  return call.untimed(async () => {
    let timer: NodeJS.Timeout | undefined;
    const tooSlow = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error(`The cache store took over ${limitMs} ms.`)), limitMs);
    });
    try {
      return await Promise.race([use(), tooSlow]);
    } catch (error) {
      call.report(error);
      call.emit({ type: "cache", outcome: "unavailable" });
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }) as Promise<Awaited<T> | undefined>;
}
