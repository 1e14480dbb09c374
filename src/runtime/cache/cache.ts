// Answers reads from earlier ones, until a write may have changed what they would give.
import { parse, stringify } from "devalue";
import { sha256 } from "#platform";
import type { Answer, Call, Job } from "../call.js";
import type { FieldCondition, Scalar, ToolDescriptor } from "../descriptor.js";
import { CallFailure } from "../failure.js";
import { getOrInsert } from "../maps.js";
import { hasNoRows, rowsAt, rowsPath, valuesAt } from "../paths.js";
import { clearLocally, type Lookup, localGeneration, MemoryStore, sharedStoreOf } from "./stores.js";

/** A write in doubt, or one that was only accepted, may land this much later. Until then, checks must see the API. */
const UNSETTLED_MS = 60_000;

const everyWrite = (api: string) => `${api}:any`;

/** The groups whose clearing ends a read's entry, and those that a write clears. */
function groupsOf(api: string, job: Job): { read: string[]; write: string[] } {
  const everyRead = `${api}:all`;
  if (!job.baseUrl) {
    const apis = new Set([api, ...(job.stepApis ?? [])]);
    return { read: [...apis].map(everyWrite), write: [everyWrite(api), everyRead] };
  }
  const own = `${api}:at:${job.baseUrl()}`;
  return { read: [own, everyRead], write: [own, everyWrite(api)] };
}

/** The cache of one toolset. */
export class Cache {
  readonly #memory = new MemoryStore();
  /** Packed answers on their way. One that cannot be shared comes as nothing. */
  readonly #pending = new Map<string, Promise<string | undefined>>();

  /** Answers a read from the cache, from an identical call in flight, or by doing the work. */
  read(call: Call, tool: ToolDescriptor, job: Job): Promise<Answer> {
    return tool.cache ? this.#readThrough(call, tool, job) : job.perform();
  }

  async #readThrough(call: Call, tool: ToolDescriptor, job: Job): Promise<Answer> {
    const identity = job.isPrivate?.() ? undefined : await job.identity();
    if (identity === undefined) return job.perform();
    const key = sha256(identityOf(call.caller) + fingerprintOf(tool) + identity);
    const groups = groupsOf(tool.api, job).read;
    const store = sharedStoreOf(call);

    for (;;) {
      const local = localGeneration(groups);
      if (local === undefined) return job.perform();
      const lookup = store ? await store.lookUp(call, groups, key) : this.#memory.lookUp(local, key);
      call.deadline.check();
      if (job.isPrivate?.()) return job.perform();
      const hit = unpack(lookup?.found, job);
      if (hit) {
        call.emit({ type: "cache", outcome: "hit" });
        return Object.assign(hit, { cached: true });
      }

      const pendingKey = `${local} ${lookup?.generation} ${key}`;
      const pending = this.#pending.get(pendingKey);
      call.emit({ type: "cache", outcome: pending ? "shared" : "miss" });
      if (pending) {
        try {
          const shared = unpack(await call.deadline.race(pending), job);
          if (shared && !job.isPrivate?.()) return shared;
          continue;
        } catch (error) {
          // An edge platform may drop the leading call, timers and all, so that its answer never comes.
          this.#pending.delete(pendingKey);
          throw error;
        }
      }
      return this.#lead(call, tool, job, lookup, pendingKey);
    }
  }

  /** Does the work, and shares it with every identical call that arrives meanwhile. */
  async #lead(call: Call, tool: ToolDescriptor, job: Job, lookup: Lookup | undefined, pendingKey: string) {
    const performed = job
      .perform()
      .then((answer) => ({ answer, packed: job.isPrivate?.() ? undefined : pack(call, answer, job) }));
    const pending = performed.then(
      ({ packed }) => packed,
      (error) => {
        // This call's deadline, signal and guards are its own: the others try again.
        if (error instanceof CallFailure && error !== call.deadline.reason && !job.isPrivate?.()) throw error;
        return undefined;
      },
    );
    pending.catch(() => {});
    this.#pending.set(pendingKey, pending);
    try {
      const { answer, packed } = await performed;
      if (packed && tool.cache && isCacheable(call, tool, answer)) await lookup?.keep(packed, tool.cache.ttl);
      return answer;
    } finally {
      this.#pending.delete(pendingKey);
    }
  }

  /** Clears the API's entries when the write is sent, and again when it ends. */
  async write(call: Call, { api }: ToolDescriptor, job: Job): Promise<Answer> {
    const groups = groupsOf(api, job).write;
    const store = sharedStoreOf(call);
    clearLocally(groups, 0);
    // If this process dies, its write is in doubt, and nobody is left to say so.
    await store?.beginWrite(call, groups, call.deadline.leftMs + UNSETTLED_MS);
    let isSettled = true;
    try {
      call.deadline.check();
      const answer = await job.perform();
      isSettled = answer.status !== 202;
      return answer;
    } catch (error) {
      isSettled = !(error instanceof CallFailure && (error.kind === "outcome_unknown" || error.status === 202));
      throw error;
    } finally {
      const holdMs = isSettled ? 0 : UNSETTLED_MS;
      clearLocally(groups, holdMs);
      await store?.endWrite(call, groups, holdMs);
    }
  }
}

function isCacheable(call: Call, tool: ToolDescriptor, { data, status }: Answer): boolean {
  const when = tool.cache?.when;
  if (status === 202) return false;
  if (when === undefined) return true;
  // A list that the API leaves out has no rows either.
  if (when === "nonEmpty") return !hasNoRows(rowsAt(data, rowsPath(tool, data)) ?? (tool.rows ? null : data));
  if (Array.isArray(when)) return when.every((condition) => holdsOnly(data, condition));
  try {
    return when(call.input, data) === true;
  } catch (error) {
    call.report(error);
    return false;
  }
}

function holdsOnly(data: unknown, { path, values }: FieldCondition): boolean {
  const found = valuesAt(data, path);
  return found.length > 0 && found.every((value) => values.includes(value as Scalar));
}

// Answers are kept as text, so that no caller can change another's. devalue keeps bytes and dates, unlike JSON.
function pack(call: Call, answer: Answer, job: Job): string | undefined {
  try {
    if (!answer.recipes) return stringify(answer);
    const id = crypto.randomUUID();
    job.recipes?.set(id, answer.recipes, { size: answer.recipes.size });
    return stringify({ ...answer, recipes: id });
  } catch (error) {
    call.report(error);
    return undefined;
  }
}

function unpack(packed: string | undefined, job: Job): Answer | undefined {
  try {
    const answer = packed ? parse(packed) : undefined;
    if (!answer?.recipes) return answer;
    const recipes = job.recipes?.get(answer.recipes);
    return recipes && { ...answer, recipes };
  } catch {
    return undefined;
  }
}

// What tells one cached answer from another.

/** Also ends a cycle. */
const MAX_DEPTH = 64;

const fingerprints = new WeakMap<object, string>();

/** Stands for a tool's whole definition, with the source of its hooks. */
function fingerprintOf(tool: object): string {
  const withSource = (_: string, part: unknown) => (typeof part === "function" ? String(part) : part);
  return getOrInsert(fingerprints, tool, () => sha256(JSON.stringify(tool, withSource)));
}

const instances = new WeakMap<object, string>();

/** Stands for this one object, which no other process has. */
export function instanceId(object: object): string {
  return getOrInsert(instances, object, () => crypto.randomUUID());
}

/**
 * Text that is equal only for equal plain data. Undefined for anything else, such as a session or a client, which may
 * hold another user from one call to the next without showing it.
 */
export function identityOf(value: unknown, depth = 0): string | undefined {
  if (typeof value === "symbol" || typeof value === "function" || depth > MAX_DEPTH) return undefined;
  if (typeof value !== "object" || value === null) return `${typeof value} ${JSON.stringify(String(value))}`;
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Date.prototype) return `date ${(value as Date).getTime()}`;
  if (![Object.prototype, Array.prototype, null].includes(prototype)) return undefined;
  const parts = [];
  for (const key of Reflect.ownKeys(value)) {
    const property = Object.getOwnPropertyDescriptor(value, key) as PropertyDescriptor;
    const part = typeof key === "string" && "value" in property ? identityOf(property.value, depth + 1) : undefined;
    if (part === undefined) return undefined;
    parts.push(`${JSON.stringify(key)}:${part}`);
  }
  return `{${parts}}`;
}
