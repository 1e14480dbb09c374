import { diff } from "../../project/diff.js";
import { diffReport } from "../../review/reports/index.js";
import { deliver, deliverResult, isFleet, loadFleet, type ReportOptions } from "../report.js";
import { EXIT, logToStderr, printDiagnostics, progress } from "../terminal.js";

export async function run(options: ReportOptions & { base: string; failOn?: "wider" | "any"; runs?: string[] }) {
  const { config, base, format, failOn, runs } = options;
  if (runs && isFleet(options)) {
    const message = "--runs takes one whitelist, since a recording is of one agent.";
    printDiagnostics([{ severity: "error", message, hint: "Name it with --config." }]);
    return EXIT.usage;
  }
  // A replay runs hooks.
  if (runs) logToStderr();
  const settings = { base, runs, onProgress: progress };
  const result = isFleet(options)
    ? await (await loadFleet()).diffAll({ ...settings, configs: config })
    : await diff({ ...settings, config: config?.[0] });
  const agents = "agents" in result ? result.agents : [result];
  deliverResult(result, options, (layout) => {
    if ("replay" in result) printDiagnostics(result.replay?.diagnostics ?? []);
    deliver(diffReport(format === "markdown" ? format : "text", agents, layout), options);
  });

  const changes = agents.flatMap((agent) => agent.changes);
  const fails = changes.some(({ direction }) => failOn === "any" || failOn === direction);
  return result.ok && !fails ? EXIT.ok : EXIT.failed;
}
