async function keepCalling(call, seconds, atOnce) {
  const startedAt = performance.now();
  let calls = 0;
  const caller = async () => {
    for (; performance.now() - startedAt < seconds * 1000; calls++) await call();
  };
  await Promise.all(Array.from({ length: atOnce }, caller));
  return { calls, elapsedMs: performance.now() - startedAt };
}

/** Calls a second after a warm-up, and the CPU time of each. `call` throws on a wrong answer. */
export async function callRate(call, seconds, usageNow, atOnce = 32) {
  await keepCalling(call, seconds, atOnce);
  const before = await usageNow();
  const { calls, elapsedMs } = await keepCalling(call, seconds, atOnce);
  const after = await usageNow();
  return { ...after, value: (calls * 1000) / elapsedMs, cpuMs: (after.cpuMs - before.cpuMs) / calls };
}
