// A value that follows code through its awaits and timers, where the platform can do that.
import type { AsyncLocalStorage } from "node:async_hooks";
import { leaseOf } from "#platform";

/** Made at first use: on older Node, it slows every promise of the process while it is on. */
let storage: AsyncLocalStorage<{ value: object; lease: unknown } | undefined> | undefined;

function createStorage(): typeof storage {
  // An import would fail the bundles of platforms that lack the module. Some have the class as a global.
  const provider = globalThis.process?.getBuiltinModule?.("node:async_hooks") ?? globalThis;
  return "AsyncLocalStorage" in provider ? new provider.AsyncLocalStorage() : undefined;
}

export const currentValue = () => storage?.getStore()?.value;

export function runWith<T>(value: object | undefined, work: () => T): T {
  storage ??= createStorage();
  return storage ? storage.run(value && { value, lease: leaseOf?.(storage) }, work) : work();
}
