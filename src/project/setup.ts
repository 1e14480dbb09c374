// The module of `--setup`, whose default export is options for `createToolset`.
import path from "node:path";
import { pathToFileURL } from "node:url";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { displayPath } from "../diagnostics/render.js";
import { isObject } from "../runtime/json.js";
import type { ToolsetOptions } from "../runtime/types.js";
import { isFile } from "./files.js";
import { dataUrlOf } from "./load-tools.js";

const EXAMPLE = "Write `export default { fetch, apis }`, with any options of createToolset.";

/** Runs the file. TypeScript is bundled as hooks are, and JavaScript is left to Node. */
export async function loadSetup(given: string): Promise<ToolsetOptions> {
  const file = path.resolve(given);
  const fault = (what: string, hint?: string) =>
    new DiagnosticError(`The setup ${displayPath(file)} ${what}`, hint ? { hint } : {});
  if (!isFile(file)) throw fault("is not a file.");
  if (!/\.([cm]?[jt]s|tsx)$/.test(file)) throw fault("is not a JavaScript or TypeScript module.", EXAMPLE);

  const url = /js$/.test(file)
    ? pathToFileURL(file).href
    : dataUrlOf(await (await import("./bundle-tools.js")).bundleSetup(file));
  let options: unknown;
  try {
    options = await (await import(url)).default;
  } catch (error) {
    throw fault(`failed to load: ${reasonOf(error).replace(url, "it")}`);
  }
  if (options === undefined) throw fault("has no default export.", EXAMPLE);
  if (!isObject(options)) throw fault("must export an object as its default.", `${EXAMPLE} It may use await first.`);
  const notCallable = Object.keys(options).find(
    (key) => isHook(key) && options[key] !== undefined && typeof options[key] !== "function",
  );
  if (notCallable) throw fault(`has ${notCallable}, which must be a function.`);
  return options;
}

const isListener = (key: string) => /^on[A-Z]/.test(key) && key !== "onFailure";
const isHook = (key: string) => isListener(key) || ["approve", "beforeCall", "fetch", "tracing"].includes(key);

type Listener = (...given: unknown[]) => unknown;

/**
 * A host's options with a command's own. Where both have a listener, both hear, even if one throws. Otherwise the
 * command's own counts. A command reports each failure itself, so it needs results.
 */
export function withOwnOptions(hosts: ToolsetOptions, own: ToolsetOptions): ToolsetOptions {
  const all: Record<string, unknown> = { ...hosts, onFailure: undefined };
  for (const [key, value] of Object.entries(own).filter(([, each]) => each !== undefined)) {
    const both = isListener(key) && all[key] ? ([value, all[key]] as Listener[]) : undefined;
    all[key] = both ? (...given: unknown[]) => tellAll(both, given) : value;
  }
  return all;
}

async function tellAll(listeners: Listener[], given: unknown[]): Promise<void> {
  const outcomes = await Promise.allSettled(listeners.map(async (listen) => listen(...given)));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

/** What `createToolset` has against a setup's options is the user's to mend. */
export function checkingOptions<T>(make: () => T): T {
  try {
    return make();
  } catch (error) {
    throw error instanceof TypeError ? new DiagnosticError(`The setup cannot be used: ${error.message}`) : error;
  }
}
