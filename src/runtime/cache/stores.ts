// Where answers are kept: in this process, or in a store that processes share.
//
// Nothing is ever deleted to clear entries. Each belongs to the generations of some groups, and a write starts new ones.
// A read notes its generations before it is sent, so an answer from before a write cannot be found after it.
import { LRUCache } from "lru-cache";
import { sha256 } from "#platform";
import type { Call } from "../call.js";
import { StoreTimeout } from "../deadline.js";
import { isObject } from "../json.js";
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

/** A generation that has expired is followed by a new one, so this costs only a miss. */
const GENERATION_TTL_MS = 7 * 24 * 3_600_000;

/** What this process knows of a group. */
interface SharedGroup {
  keys: { generation: string; writing: string; held: string };
  /** When the newest generation that this process knows of began. An older one comes from a restored backup. */
  newest: number;
  /** How often the store had failed when this process last began a generation. Any write may have missed it since. */
  failures: number;
  /** This process's writes in flight, each with the time by which it will have landed or failed. */
  writes: Map<Call, number>;
  /** The store may still say that this process is writing. */
  isMarked: boolean;
  heldUntil: number;
  renewal?: Promise<string | undefined> | undefined;
}

const sharedStores = new WeakMap<CacheStore, SharedStore>();

export const sharedStoreOf = ({ toolset: { cacheStore } }: Call) =>
  cacheStore && getOrInsert(sharedStores, cacheStore, (store) => new SharedStore(store));

/** In the host's store, a generation is the time at which it began, and a random token. */
class SharedStore {
  readonly #store: CacheStore;
  readonly #groups = new LRUCache<string, SharedGroup>(atMost(MAX_GROUPS));
  readonly #timeout: StoreTimeout;
  readonly #process = crypto.randomUUID();
  /** Of lookups and clearings. That one entry could not be kept says nothing of the others. */
  #failures = 0;
  /** The groups whose writes the store has not heard of. */
  readonly #behind = new Set<SharedGroup>();
  #catchUpTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(store: CacheStore) {
    this.#store = store;
    this.#timeout = new StoreTimeout("The cache store", store, PROBE_MS);
  }

  /** Undefined if the store fails, or a group is held. */
  async lookUp(call: Call, names: string[], key: string): Promise<Lookup | undefined> {
    const entryKey = `toolmint:entry:${key}`;
    const groups = names.map((name) => this.#group(name));
    const known = groups.map(({ newest }) => newest);
    // A store that throws must not leave another use's rejection unhandled.
    const get = (keys: string[]) => Promise.all(keys.map(async (each) => this.#store.get(each)));
    // In the reverse of the order in which a write sets them, so that whoever sees its generation sees the rest.
    const read = await this.#tryStore(call, () =>
      Promise.all([
        get([entryKey]),
        get(groups.map(({ keys }) => keys.generation)),
        get(groups.map(({ keys }) => keys.writing)),
        get(groups.map(({ keys }) => keys.held)),
      ]),
    );
    if (!read) {
      this.#failures++;
      return undefined;
    }
    const [[entry], generations, writing, held] = read;
    if (held.some((until) => Number(until) > Date.now())) return undefined;
    if (writing.some((marks) => marksIn(marks).length > 0)) {
      return { generation: generations.join("+"), found: undefined, keep() {} };
    }

    const current = await Promise.all(
      groups.map((group, at) => this.#trusted(call, group, generations[at], known[at] ?? 0)),
    );
    if (current.includes(undefined)) return undefined;
    const generation = current.join("+");
    // An entry is "generation expiry answer". The expiry is there for stores that ignore a ttl.
    const [, itsGeneration, expiresAt, packed] =
      /^(\S+) (\d+) (.*)$/s.exec(typeof entry === "string" ? entry : "") ?? [];
    return {
      generation,
      found: itsGeneration === generation && Number(expiresAt) > Date.now() ? packed : undefined,
      keep: (fresh, ttl) =>
        this.#tryStore(call, () =>
          this.#store.set(entryKey, `${generation} ${Math.ceil(Date.now() + ttl)} ${fresh}`, ttl),
        ),
    };
  }

  /** Until the write ends, or for `longestMs`, no process keeps an answer of these groups. */
  beginWrite(call: Call, names: string[], longestMs: number): Promise<void> {
    const groups = names.map((name) => this.#group(name));
    for (const { writes } of groups) writes.set(call, Math.ceil(Date.now() + longestMs));
    return this.#clear(call, groups);
  }

  endWrite(call: Call, names: string[], holdMs: number): Promise<void> {
    const groups = names.map((name) => this.#group(name));
    for (const group of groups) {
      group.writes.delete(call);
      if (holdMs > 0) group.heldUntil = Date.now() + holdMs;
    }
    return this.#clear(call, groups);
  }

  async #clear(call: Call, groups: SharedGroup[]): Promise<void> {
    const renewed = await Promise.all(groups.map((group) => this.#tryStore(call, () => this.#renew(group))));
    if (!renewed.includes(undefined)) return call.emit({ type: "cache", outcome: "cleared" });
    this.#failures++;
    for (const group of groups) this.#behind.add(group);
    this.#catchUpLater();
  }

  /** Other processes trust the old entries until the store hears of the write, which must not wait for another call. */
  #catchUpLater(): void {
    if (this.#catchUpTimer || this.#behind.size === 0) return;
    this.#catchUpTimer = setTimeout(async () => {
      try {
        for (const group of this.#behind) await this.#timeout.within(PROBE_MS, () => this.#renew(group));
      } catch {}
      this.#catchUpTimer = undefined;
      this.#catchUpLater();
    }, PROBE_MS);
    this.#catchUpTimer.unref?.();
  }

  #group(name: string): SharedGroup {
    return getOrInsert(this.#groups, name, () => {
      // The name holds a base URL, which can be a secret.
      const stem = `toolmint:group:${sha256(name)}`;
      const keys = { generation: `${stem}:generation`, writing: `${stem}:writing`, held: `${stem}:held` };
      return { keys, newest: 0, failures: 0, writes: new Map(), isMarked: false, heldUntil: 0 };
    });
  }

  /** The stored generation, or a new one if that is missing, in doubt, or older than one that was `known` before. */
  #trusted(call: Call, group: SharedGroup, stored: unknown, known: number): string | Promise<string | undefined> {
    const began = typeof stored === "string" ? Number(stored.split("/")[0]) : Number.NaN;
    if (group.failures === this.#failures && began >= known) {
      group.newest = Math.max(group.newest, began);
      return stored as string;
    }
    group.renewal ??= this.#tryStore(call, () => this.#renew(group)).finally(() => {
      group.renewal = undefined;
    });
    return group.renewal;
  }

  /** Tells the store of this process's writes, and then begins a generation. */
  async #renew(group: SharedGroup): Promise<string> {
    const failures = this.#failures;
    const { keys, heldUntil } = group;
    if (heldUntil > Date.now()) await this.#set(keys.held, String(heldUntil), heldUntil - Date.now());
    if (group.isMarked || group.writes.size > 0) await this.#mark(group);
    const began = Math.max(Date.now(), group.newest + 1);
    const generation = `${began}/${crypto.randomUUID()}`;
    await this.#set(keys.generation, generation, GENERATION_TTL_MS);
    group.newest = Math.max(group.newest, began);
    group.failures = Math.max(group.failures, failures);
    if (failures === this.#failures) this.#behind.delete(group);
    return generation;
  }

  /** Each process has a mark of its own, so that the end of one's write does not hide another's. */
  async #mark(group: SharedGroup): Promise<void> {
    const key = group.keys.writing;
    const others = this.#store.mark ? [] : marksIn(await this.#store.get(key));
    let until = 0;
    for (const [call, time] of group.writes) {
      // An edge platform may have dropped the call.
      if (time < Date.now()) group.writes.delete(call);
      else until = Math.max(until, time);
    }
    group.isMarked = true;
    if (this.#store.mark) await this.#store.mark(key, this.#process, until);
    else {
      const marks = { ...Object.fromEntries(others), [this.#process]: until };
      const latest = others.reduce((most, [, time]) => Math.max(most, time), until);
      await this.#set(key, JSON.stringify(marks), latest - Date.now());
    }
    group.isMarked = until > 0 || group.writes.size > 0;
  }

  async #set(key: string, value: string, ttlMs: number): Promise<void> {
    // To Keyv, a ttl of 0 is for ever. It answers false, and does not throw, when its backend is down.
    const saved = await this.#store.set(key, value, Math.max(1, ttlMs));
    if (saved === false) throw new Error("The cache store did not save a value.");
  }

  /**
   * Gives nothing if the store fails or is slow. The wait is outside the call's own deadline, so that it cannot fail it.
   */
  async #tryStore<T>(call: Call, use: () => T | Promise<T>): Promise<T | undefined> {
    const limitMs = call.toolset.cacheStoreTimeoutMs ?? DEFAULT_TIMEOUT_MS;
    try {
      return await call.deadline.stoppedFor(() => this.#timeout.within(limitMs, use));
    } catch (error) {
      call.report(error);
      call.emit({ type: "cache", outcome: "unavailable" });
      return undefined;
    }
  }
}

/** The processes that are writing, each with the time until which it may be. */
function marksIn(stored: unknown): [string, number][] {
  try {
    const marks: unknown = typeof stored === "string" && JSON.parse(stored);
    const all = isObject(marks) ? Object.entries(marks) : [];
    return all.filter((mark): mark is [string, number] => Number(mark[1]) > Date.now());
  } catch {
    return [];
  }
}
