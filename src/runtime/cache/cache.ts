// Nothing is ever deleted to clear an API's entries. Each belongs to a generation, and a write starts a new one.
// A read notes its generation before it is sent, so an answer from before a write cannot be found after it.

import type { Answer, Call, Job } from "../call.js";
import type { FieldCondition, Scalar, ToolDescriptor } from "../descriptor.js";
import { CallFailure } from "../failure.js";
import { hasNoRows, rowsAt, rowsPath, valuesAt } from "../paths.js";
import { fingerprintOf, hash } from "./keys.js";
import { type Lookup, lookUpShared, MemoryStore, renewGeneration } from "./stores.js";

/** A packed answer on its way, or nothing if it cannot be shared. */
type Flight = Promise<string | undefined>;

/** Counted for the whole process, so that a write in one toolset clears the memory of all. */
const writesByApi = new Map<string, number>();

/** The cache of one toolset. */
export class Cache {
  readonly #memory = new MemoryStore();
  readonly #flights = new Map<string, Flight>();

  /** Answers a read from the cache, from an identical call in flight, or by doing the work. */
  async read(call: Call, tool: ToolDescriptor, job: Job): Promise<Answer> {
    const { api } = tool;
    const store = call.toolset.cacheStore;
    const key = hash(fingerprintOf(tool) + (await job.identity()));

    for (;;) {
      const writes = writesByApi.get(api) ?? 0;
      const lookup = store ? await lookUpShared(call, store, api, key) : this.#memory.lookUp(`${writes}`, key);
      call.deadline.check();
      const hit = unpack(lookup.found);
      if (hit) {
        call.emit({ type: "cache", outcome: "hit" });
        call.cached = true;
        return hit;
      }

      const flightKey = `${writes} ${lookup.generation} ${key}`;
      const flight = this.#flights.get(flightKey);
      call.emit({ type: "cache", outcome: flight ? "shared" : "miss" });
      if (flight) {
        const shared = unpack(await call.deadline.race(flight));
        if (shared) return shared;
        continue;
      }
      try {
        return await lead(call, tool, job, lookup, (started) => this.#flights.set(flightKey, started));
      } finally {
        this.#flights.delete(flightKey);
      }
    }
  }

  /** Clears the API's entries when the write is sent, and again when it ends. */
  async write(call: Call, { api }: ToolDescriptor, job: Job): Promise<Answer> {
    await clear(call, api);
    try {
      call.deadline.check();
      return await job.perform();
    } finally {
      await clear(call, api);
    }
  }
}

async function clear(call: Call, api: string): Promise<void> {
  writesByApi.set(api, (writesByApi.get(api) ?? 0) + 1);
  const store = call.toolset.cacheStore;
  if (store && (await renewGeneration(call, store, api))) call.emit({ type: "cache", outcome: "cleared" });
}

/** Does the work, and shares it with every identical call that arrives meanwhile. */
async function lead(call: Call, tool: ToolDescriptor, job: Job, lookup: Lookup, share: (flight: Flight) => void) {
  const performed = job.perform().then((answer) => ({ answer, packed: pack(call, answer) }));
  const flight = performed.then(
    ({ packed }) => packed,
    (error) => {
      // This call's deadline and signal are its own: the others try again.
      if (error instanceof CallFailure && error !== call.deadline.reason) throw error;
      return undefined;
    },
  );
  flight.catch(() => {});
  share(flight);
  const { answer, packed } = await performed;
  if (packed && tool.cache && isCacheable(call, tool, answer)) await lookup.keep(packed, tool.cache.ttl);
  return answer;
}

function isCacheable(call: Call, tool: ToolDescriptor, { data, unmatched }: Answer): boolean {
  const when = tool.cache?.when;
  if (when === undefined) return true;
  // A list that the API leaves out has no rows either.
  if (when === "nonEmpty")
    return !unmatched && !hasNoRows(rowsAt(data, rowsPath(tool, data)) ?? (tool.rows ? null : data));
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

// Answers are kept as text, so that no caller can change another's. V8's format keeps bytes and dates, unlike JSON.
function pack(call: Call, answer: Answer): string | undefined {
  try {
    return process.getBuiltinModule("node:v8").serialize(answer).toString("base64");
  } catch (error) {
    call.report(error);
    return undefined;
  }
}

function unpack(packed: string | undefined): Answer | undefined {
  try {
    return packed ? process.getBuiltinModule("node:v8").deserialize(Buffer.from(packed, "base64")) : undefined;
  } catch {
    return undefined;
  }
}
