import { diff } from "../../project/diff.js";
import { diffReport } from "../../review/reports/index.js";
import {
  type AgentOptions,
  deliver,
  hasReport,
  isFleet,
  loadFleet,
  type OutputOptions,
  reportOptions,
} from "../report.js";
import { EXIT, progress } from "../terminal.js";

export async function run(options: AgentOptions & OutputOptions & { base: string; failOn?: "wider" | "any" }) {
  const { config, base, format, failOn } = options;
  const settings = { base, onProgress: progress };
  const result = isFleet(options)
    ? await (await loadFleet()).diffAll({ ...settings, configs: config })
    : await diff({ ...settings, config: config?.[0] });
  const agents = "agents" in result ? result.agents : [result];
  if (format === "json") deliver(result, options);
  else if (hasReport(result, options))
    deliver(diffReport(format === "markdown" ? format : "text", agents, reportOptions(options)), options);

  const changes = agents.flatMap((agent) => agent.changes);
  const fails = changes.some(({ direction }) => failOn === "any" || failOn === direction);
  return result.ok && !fails ? EXIT.ok : EXIT.failed;
}
