import { counted } from "../../diagnostics/render.js";
import { check } from "../../project/check.js";
import { type AgentOptions, errorCount, failureOf, isFleet, loadFleet, report, toolCount } from "../report.js";
import { progress } from "../terminal.js";

const PASSED = "up to date, and the types check.";

export async function run(options: AgentOptions) {
  if (isFleet(options)) {
    const result = await (await loadFleet()).checkAll({ configs: options.config, onProgress: progress });
    return report(result, options, () => (result.ok ? `${toolCount(result)}: ${PASSED}` : failureOf(result)));
  }
  const result = await check({ config: options.config?.[0], onProgress: progress });
  return report(result, options, ({ ok, diagnostics, tools }) =>
    ok ? `${counted(tools.length, "tool")}: ${PASSED}` : `${errorCount(diagnostics)}.`,
  );
}
