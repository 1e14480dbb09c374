// Findings as code hosts show them, at the lines that cause them.
import { createHash } from "node:crypto";
import { REVIEW_RULES } from "../findings/catalogue.js";
import type { Finding } from "../findings/waivers.js";
import { codeSpan } from "../wording.js";
import {
  type AgentReview,
  cutText,
  fleetSummary,
  isFleet,
  nameOf,
  offText,
  type ReportOptions,
  reviewSummary,
  uncheckedReason,
} from "./views.js";

/** A finding in a shared file names the agent that it is of, since the line does not. */
function findingsOf(agents: AgentReview[], options: ReportOptions) {
  return agents.flatMap((agent) =>
    agent.findings.map((finding: Finding) => {
      const { tool, message, fix, place } = finding;
      const through = place.file === agent.whitelist ? undefined : nameOf(agent, options);
      const text = `${through ? `For ${codeSpan(through)}: ` : ""}${tool ? `${tool}: ` : ""}${message} ${fix}`;
      return { ...finding, through, text, file: options.pathOf(place.file) };
    }),
  );
}

/** In SARIF's texts, square brackets make a link and braces a placeholder. */
const sarifText = (text: string) => text.replace(/[[\]\\]/g, "\\$&").replace(/[{}]/g, "$&$&");
const artifact = (file: string) => ({ artifactLocation: { uri: file.split("/").map(encodeURIComponent).join("/") } });

/** SARIF 2.1.0. Waived findings are left out, since not every reader honours a suppression. */
export function sarifReport(agents: AgentReview[], options: ReportOptions) {
  const rules = Object.entries(REVIEW_RULES).map(([id, { severity, title, description, help }]) => ({
    id,
    shortDescription: { text: title },
    fullDescription: { text: sarifText(description) },
    help: { text: sarifText(help), markdown: sarifText(help) },
    defaultConfiguration: { level: severity },
  }));
  const results = findingsOf(agents, options).map(({ rule, severity, tool, subject, place, through, text, file }) => {
    const identity = createHash("sha256").update(JSON.stringify([rule, tool, subject, ...(through ? [through] : [])]));
    return {
      ruleId: rule,
      ruleIndex: rules.findIndex(({ id }) => id === rule),
      level: severity,
      message: { text: sarifText(text) },
      locations: [
        { physicalLocation: { ...artifact(file), region: { startLine: place.line, startColumn: place.column } } },
      ],
      partialFingerprints: { "toolmint/v1": identity.digest("hex") },
    };
  });
  const notices = agents.flatMap((agent) => {
    const locations = [{ physicalLocation: artifact(nameOf(agent, options)) }];
    const texts = { error: uncheckedReason(agent), warning: offText(agent), note: cutText(agent) };
    return Object.entries(texts).flatMap(([level, text]) =>
      text ? { level, message: { text: sarifText(text) }, locations } : [],
    );
  });
  const invocation = { executionSuccessful: !agents.some(uncheckedReason), toolConfigurationNotifications: notices };
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "toolmint", rules } }, invocations: [invocation], results }],
  };
}

/** GitHub Actions' workflow commands, one a line. */
export function githubReport(agents: AgentReview[], options: ReportOptions): string {
  const data = (text: string) => text.replace(/[%\r\n]/g, encodeURIComponent);
  const property = (text: string) => data(text).replace(/[:,]/g, encodeURIComponent);
  const lines = findingsOf(agents, options).map(({ rule, severity, place, text, file }) => {
    const where = `file=${property(file)},line=${place.line},col=${place.column}`;
    return `::${severity === "note" ? "notice" : severity} ${where},title=toolmint ${rule}::${data(text)}`;
  });
  for (const agent of agents) {
    const [name, fault] = [nameOf(agent, options), uncheckedReason(agent)];
    if (fault) lines.push(`::error file=${property(name)},title=toolmint::${data(fault)}`);
    else lines.push(`${isFleet(agents, options) ? `${codeSpan(name)}: ` : ""}${reviewSummary(agent)}`);
  }
  if (isFleet(agents, options)) lines.push(fleetSummary(agents));
  return `${lines.join("\n")}\n`;
}
