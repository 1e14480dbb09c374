// A host's cache store and run store, in memory, which fail when a turn says so.

export const GONE = new Error("The store is gone.");

/** What becomes of one use of a store. `work` does it, and gives the true answer. */
export const STORE_FAULTS = {
  throws() {
    throw GONE;
  },
  rejects: async () => STORE_FAULTS.throws(),
  "works, then rejects": async (work) => STORE_FAULTS.throws(await work()),
};

function cacheStore(stored) {
  const entries = new Map();
  return {
    get: (key) => entries.get(key),
    set(key, value) {
      stored.push({ key, value });
      entries.set(key, value);
    },
  };
}

function runStore(stored) {
  const runs = new Map();
  const open = (key) => runs.get(key) ?? runs.set(key, { facts: [], counts: {}, userText: [] }).get(key);
  const sum = (run, { name, amount }, sign) =>
    String(Math.max(0, Math.round(((run.counts[name] ?? 0) * 1 + sign * amount) * 100) / 100));
  return {
    async take(key) {
      stored.push({ key });
      return 0;
    },
    readRun: async (key) => structuredClone(open(key)),
    async mergeRun(key, { facts, counts, userText }) {
      stored.push({ key, value: { facts, counts } });
      const run = open(key);
      run.facts.push(...facts);
      run.userText.push(...userText);
      for (const [name, count] of Object.entries(counts))
        run.counts[name] = String(Math.max(run.counts[name] ?? 0, count));
    },
    async chargeRun(key, charges) {
      const run = open(key);
      const charged = charges.every((charge) => Number(sum(run, charge, 1)) <= Number(charge.max ?? Infinity));
      if (charged) for (const charge of charges) run.counts[charge.name] = sum(run, charge, 1);
      return { charged, counts: { ...run.counts } };
    },
    async refundRun(key, charges) {
      const run = open(key);
      for (const charge of charges) run.counts[charge.name] = sum(run, charge, -1);
    },
  };
}

/** Each use of either store takes the next of `faults`. `stored` gets all that they are given. */
export function failingStores(stored) {
  const stores = { faults: [], failed: [] };
  for (const [name, store] of Object.entries({ cacheStore: cacheStore(stored), runStore: runStore(stored) })) {
    const failing =
      (method) =>
      (...args) => {
        const fault = stores.faults.shift();
        if (!fault) return method(...args);
        stores.failed.push(name);
        return STORE_FAULTS[fault](() => method(...args));
      };
    stores[name] = Object.fromEntries(Object.entries(store).map(([key, method]) => [key, failing(method)]));
  }
  return stores;
}
