import { escapeInvisible } from "../../diagnostics/invisible.js";
import { counted, displayPath } from "../../diagnostics/render.js";
import type { FleetResult } from "../../project/fleet.js";
import { generate, watch } from "../../project/generate.js";
import type { ProjectResult } from "../../project/prepare.js";
import { type AgentOptions, errorCount, failureOf, isFleet, loadFleet, report } from "../report.js";
import { printNote, progress } from "../terminal.js";

function agentSummary({ ok, diagnostics, tools, outDir = "", changes, widenings }: ProjectResult): string {
  if (!ok) return `${errorCount(diagnostics)}. Nothing was written.`;
  const where = `${counted(tools.length, "tool")} in ${escapeInvisible(displayPath(outDir))}`;
  const counts = Object.entries({ add: "added", change: "changed", remove: "removed" }).flatMap(([kind, word]) => {
    const { length } = changes.filter(({ action }) => action === kind);
    return length > 0 ? `${counted(length, "file")} ${word}` : [];
  });
  const accepted = widenings.map(({ tool, message }) => escapeInvisible(`Accepted for ${tool}: ${message}`));
  return [...accepted, `${where}: ${counts.join(", ") || "up to date"}.`].join("\n");
}

function summary(result: ProjectResult | FleetResult<ProjectResult>): string {
  if (!("agents" in result)) return agentSummary(result);
  return result.ok ? result.agents.map(agentSummary).join("\n") : `${failureOf(result)} Nothing was written.`;
}

export async function run(options: AgentOptions & { accept?: boolean | string[]; watch?: boolean }) {
  const { config } = options;
  const once = async (accept: boolean | string[]) =>
    isFleet(options)
      ? (await loadFleet()).generateAll({ configs: config, accept, onProgress: progress })
      : generate({ config: config?.[0], accept, onProgress: progress });
  if (!options.watch) return report(await once(options.accept ?? false), options, summary);
  for await (const result of watch(once, options.accept ?? false)) {
    report(result, options, summary);
    printNote("Watching for changes. Ctrl-C stops.");
  }
  return undefined;
}
