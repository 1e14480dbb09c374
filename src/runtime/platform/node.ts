// `#platform` on Node. Its exports are those of web.ts.
import type { Context, Script } from "node:vm";
import type * as Web from "./web.js";

// Node 20's own TextDecoder reads windows-1252 as Latin-1.
export { getBOMEncoding, legacyHookDecode, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";

export const sha256: typeof Web.sha256 = (data) =>
  process.getBuiltinModule("node:crypto").createHash("sha256").update(data).digest("hex");

export const loadUndici: typeof Web.loadUndici = () => import("#undici");

export const meter: typeof Web.meter = undefined;

let lease: WeakRef<object> | undefined;
const expiry = new FinalizationRegistry<{ disable(): void }>((storage) => lease?.deref() ?? storage.disable());

/** Only the collector knows when no timer or promise that could still read the storage is left. */
export const leaseOf: typeof Web.leaseOf = (storage) => {
  const held = lease?.deref();
  if (held) return held;
  const fresh = {};
  lease = new WeakRef(fresh);
  expiry.register(fresh, storage);
  return fresh;
};

let runner: { script: Script; context: Context } | undefined;

/** `vm` is the one way to interrupt a regular expression. */
export const withinLimit: typeof Web.withinLimit = (timeout, work) => {
  const vm = process.getBuiltinModule("node:vm");
  runner ??= { script: new vm.Script("work()"), context: vm.createContext() };
  runner.context.work = work;
  try {
    return runner.script.runInContext(runner.context, { timeout });
  } catch (error) {
    if ((error as { code?: string } | undefined)?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
    throw error;
  } finally {
    runner.context.work = undefined;
  }
};
