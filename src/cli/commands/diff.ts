import { diff } from "../../project/diff.js";
import { diffReport } from "../../review/reports/index.js";
import { deliver, deliverResult, isFleet, loadFleet, type ReportOptions } from "../report.js";
import { EXIT, progress } from "../terminal.js";

export async function run(options: ReportOptions & { base: string; failOn?: "wider" | "any" }) {
  const { config, base, format, failOn } = options;
  const settings = { base, onProgress: progress };
  const result = isFleet(options)
    ? await (await loadFleet()).diffAll({ ...settings, configs: config })
    : await diff({ ...settings, config: config?.[0] });
  const agents = "agents" in result ? result.agents : [result];
  deliverResult(result, options, (layout) =>
    deliver(diffReport(format === "markdown" ? format : "text", agents, layout), options),
  );

  const changes = agents.flatMap((agent) => agent.changes);
  const fails = changes.some(({ direction }) => failOn === "any" || failOn === direction);
  return result.ok && !fails ? EXIT.ok : EXIT.failed;
}
