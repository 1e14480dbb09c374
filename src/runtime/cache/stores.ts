// Where answers are kept: in this process, or in a store that processes share.
//
// Nothing is ever deleted to clear entries. Each belongs to the generations of some groups, and a write starts new ones.
// A read notes its generations before it is sent, so an answer from before a write cannot be found after it.
import { LRUCache } from "lru-cache";
import type { Call } from "../call.js";
import { StoreTimeout } from "../deadline.js";
import { atMost, getOrInsert } from "../maps.js";
import type { CacheStore } from "../types.js";

/** What a store has for one key, in the generations that were current when it was asked. */
export interface Lookup {
  generation: string;
  found: string | undefined;
  keep(packed: string, ttlMs: number): unknown;
}

const MAX_BYTES = 64 * 2 ** 20;
/** Counting each entry as at least this large bounds them at 10,000. The LRU's own `max` allocates up front. */
const LEAST_ENTRY_BYTES = 6711;
const MAX_GROUPS = 10_000;

/** For the whole process, so that a write in one toolset clears the memory of all. */
const localGroups = /* @__PURE__ */ new LRUCache<string, { generation: number; heldUntil: number }>(atMost(MAX_GROUPS));
let lastGeneration = 0;

const localGroup = (name: string) =>
  getOrInsert(localGroups, name, () => ({ generation: ++lastGeneration, heldUntil: 0 }));

/** What this process has written, as one text. Undefined while a group is held. */
export function localGeneration(names: string[]): string | undefined {
  const groups = names.map(localGroup);
  if (groups.some(({ heldUntil }) => heldUntil > Date.now())) return undefined;
  return groups.map(({ generation }) => generation).join("+");
}

export function clearLocally(names: string[], holdMs: number): void {
  for (const group of names.map(localGroup)) {
    group.generation = ++lastGeneration;
    if (holdMs > 0) group.heldUntil = Date.now() + holdMs;
  }
}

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
/** While earlier commands hang, a store gets one more this often, so that a frozen one cannot fill the heap. */
const PROBE_MS = 1000;

interface SharedGroup {
  /** When the newest generation that this process knows of began. An older one comes from a restored backup. */
  newest: number;
  /** The store missed a clearing, so its generation cannot be trusted. */
  missed: boolean;
  renewal?: Promise<string | undefined> | undefined;
}

const sharedStores = new WeakMap<CacheStore, SharedStore>();

export const sharedStoreOf = ({ toolset: { cacheStore } }: Call) =>
  cacheStore && getOrInsert(sharedStores, cacheStore, (store) => new SharedStore(store));

/** In the host's store, a generation is the time at which it began, and a random token. */
class SharedStore {
  readonly #store: CacheStore;
  readonly #groups = new LRUCache<string, SharedGroup>(atMost(MAX_GROUPS));
  readonly #timeout = new StoreTimeout("The cache store", PROBE_MS);

  constructor(store: CacheStore) {
    this.#store = store;
  }

  /** Undefined if the store fails, or a group is held. */
  async lookUp(call: Call, groups: string[], key: string): Promise<Lookup | undefined> {
    const entryKey = `toolmint:entry:${key}`;
    const known = groups.map((name) => this.#group(name).newest);
    const keys = [entryKey, ...groups.map(generationKey), ...groups.map(holdKey)];
    const read = await this.#tryStore(call, () => Promise.all(keys.map((each) => this.#store.get(each))));
    if (!read || read.slice(-groups.length).some((until) => Number(until) > Date.now())) return undefined;

    const current = await Promise.all(
      groups.map((name, at) => this.#trusted(call, name, read[at + 1], known[at] ?? 0)),
    );
    if (current.includes(undefined)) return undefined;
    const generation = current.join("+");
    // An entry is "generation expiry answer". The expiry is there for stores that ignore a ttl.
    const [, itsGeneration, expiresAt, packed] =
      /^(\S+) (\d+) (.*)$/s.exec(typeof read[0] === "string" ? read[0] : "") ?? [];
    return {
      generation,
      found: itsGeneration === generation && Number(expiresAt) > Date.now() ? packed : undefined,
      keep: (fresh, ttl) =>
        this.#tryStore(call, () =>
          this.#store.set(entryKey, `${generation} ${Math.ceil(Date.now() + ttl)} ${fresh}`, ttl),
        ),
    };
  }

  async clear(call: Call, groups: string[], holdMs: number): Promise<void> {
    const hold = (name: string) => this.#store.set(holdKey(name), String(Date.now() + holdMs), holdMs);
    const held = holdMs > 0 && this.#tryStore(call, () => Promise.all(groups.map(hold)));
    const [renewed] = await Promise.all([Promise.all(groups.map((name) => this.#renew(call, name))), held]);
    if (!renewed.includes(undefined)) call.emit({ type: "cache", outcome: "cleared" });
  }

  #group(name: string): SharedGroup {
    return getOrInsert(this.#groups, name, () => ({ newest: 0, missed: false }));
  }

  /** The stored generation, or a new one if that is missing or older than one that was `known` before it was read. */
  #trusted(call: Call, name: string, stored: unknown, known: number): string | Promise<string | undefined> {
    const group = this.#group(name);
    const began = typeof stored === "string" ? Number(stored.split("/")[0]) : Number.NaN;
    if (!group.missed && began >= known) {
      group.newest = Math.max(group.newest, began);
      return stored as string;
    }
    group.renewal ??= this.#renew(call, name).finally(() => {
      group.renewal = undefined;
    });
    return group.renewal;
  }

  async #renew(call: Call, name: string): Promise<string | undefined> {
    const group = this.#group(name);
    const began = Math.max(Date.now(), group.newest + 1);
    const generation = `${began}/${crypto.randomUUID()}`;
    // Keyv answers false, and does not throw, when its backend is down.
    const saved = await this.#tryStore(
      call,
      async () => (await this.#store.set(generationKey(name), generation)) !== false,
    );
    group.missed = !saved;
    if (saved) group.newest = Math.max(group.newest, began);
    return saved ? generation : undefined;
  }

  /** Gives nothing if the store fails or is slow. The wait is outside the deadline, so that it cannot fail the call. */
  async #tryStore<T>(call: Call, use: () => T | Promise<T>): Promise<T | undefined> {
    const limitMs = call.toolset.cacheStoreTimeoutMs ?? DEFAULT_TIMEOUT_MS;
    try {
      return await call.untimed(() => this.#timeout.within(limitMs, use));
    } catch (error) {
      call.report(error);
      call.emit({ type: "cache", outcome: "unavailable" });
      return undefined;
    }
  }
}

const generationKey = (group: string) => `toolmint:${group}:generation`;
const holdKey = (group: string) => `toolmint:${group}:held`;
