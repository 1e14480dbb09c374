/** A `RunStore` in memory, for toolsets that stand for replicas. Its counts are exact only for whole numbers. */
export function memoryStore() {
  const runs = new Map();
  const runOf = (key) => runs.get(key) ?? runs.set(key, { facts: [], counts: {}, userText: [] }).get(key);
  const plus = (counts, name, amount) => Number(counts[name] ?? 0) + Number(amount);
  return {
    take: async () => 0,
    readRun: async (key) => structuredClone(runOf(key)),
    async mergeRun(key, { facts, counts, userText }) {
      const run = runOf(key);
      run.facts.push(...facts);
      run.userText.push(...userText);
      for (const name in counts) run.counts[name] = String(Math.max(run.counts[name] ?? 0, counts[name]));
    },
    async chargeRun(key, charges) {
      const { counts } = runOf(key);
      const charged = charges.every(({ name, amount, max }) => !(plus(counts, name, amount) > max));
      if (charged) for (const { name, amount } of charges) counts[name] = String(plus(counts, name, amount));
      return { charged, counts: { ...counts } };
    },
    async refundRun(key, charges) {
      const { counts } = runOf(key);
      for (const { name, amount } of charges) counts[name] = String(Math.max(0, plus(counts, name, -amount)));
    },
  };
}
