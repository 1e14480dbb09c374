import { hasErrors } from "../../diagnostics/diagnostic.js";
import { review } from "../../project/review.js";
import { SEVERITIES, type Severity } from "../../review/findings/catalogue.js";
import { reviewReport } from "../../review/reports/index.js";
import { deliver, deliverResult, isFleet, loadFleet, type ReportOptions } from "../report.js";
import { EXIT, progress } from "../terminal.js";

const PAGE_FILE = "toolmint-review.html";

/** Besides `json`, which needs no report. */
type Format = Parameters<typeof reviewReport>[0] | "html";

export async function run(options: ReportOptions & { base?: string; failOn: Severity; format: Format }) {
  const { config, base, format, failOn } = options;
  const settings = { base, html: format === "html", onProgress: progress };
  const result = isFleet(options)
    ? await (await loadFleet()).reviewAll({ ...settings, configs: config })
    : await review({ ...settings, config: config?.[0] });
  const agents = "agents" in result ? result.agents : [result];

  deliverResult(result, options, (layout) => {
    if (format !== "html") deliver(reviewReport(format, agents, layout), options);
    // A page is of no use on a terminal.
    else if (result.html)
      deliver(result.html, { output: options.output ?? (process.stdout.isTTY ? PAGE_FILE : undefined) });
  });

  const findings = agents.flatMap((agent) => agent.findings);
  const fails = findings.some(({ severity }) => SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(failOn));
  return fails || hasErrors(result.diagnostics) ? EXIT.failed : EXIT.ok;
}
