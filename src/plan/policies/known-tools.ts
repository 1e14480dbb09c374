// The tools that `from`, `requires`, `uses` and `fallback` can name.
import { didYouMean } from "../../diagnostics/suggest.js";
import { type Keys, listNames, type Reporter } from "../reporter.js";
import type { ValueSchema } from "../types.js";

interface KnownTool {
  reach: { requires?: string[]; data?: ValueSchema; uses?: string[] };
  operation?: { id?: string };
}

/** Every tool and workflow that the whitelist names. One that could not be planned has been reported. */
export type KnownTools = ReadonlyMap<string, KnownTool | undefined>;

/** `written` is the text that starts with the name. An operationId may hold dots. */
export function findTool(name: string, tools: KnownTools, keys: Keys, report: Reporter, written = name) {
  if (tools.has(name)) return tools.get(name);
  for (const [tool, known] of tools) {
    const id = known?.operation?.id;
    if (!id || !`${written}.`.startsWith(`${id}.`)) continue;
    const hint = `Use the name of the tool that allows it: ${tool}${written.slice(id.length)}.`;
    return report.error(keys, `${id} is an operationId, and the whitelist has no tool of that name.`, hint);
  }
  const hint = didYouMean(name, tools.keys()) ?? `It has ${listNames(tools.keys())}.`;
  return report.error(keys, `The whitelist has no tool ${name}.`, hint);
}
