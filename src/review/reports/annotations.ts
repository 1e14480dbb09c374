// Findings as code hosts show them, at the whitelist's lines.
import { createHash } from "node:crypto";
import { REVIEW_RULES } from "../findings/catalogue.js";
import type { Finding } from "../findings/waivers.js";
import type { Review } from "../review.js";
import { reviewSummary } from "./views.js";

const textOf = ({ tool, message, fix }: Finding) => `${tool ? `${tool}: ` : ""}${message} ${fix}`;

/** In SARIF's texts, square brackets make a link and braces a placeholder. */
const sarifText = (text: string) => text.replace(/[[\]\\]/g, "\\$&").replace(/[{}]/g, "$&$&");

/** SARIF 2.1.0. Waived findings are left out, since not every reader honours a suppression. */
export function sarifLog({ findings }: Review, whitelist: string) {
  const rules = Object.entries(REVIEW_RULES).map(([id, { severity, title, description, help }]) => ({
    id,
    shortDescription: { text: title },
    fullDescription: { text: sarifText(description) },
    help: { text: sarifText(help), markdown: sarifText(help) },
    defaultConfiguration: { level: severity },
  }));
  const uri = whitelist.split("/").map(encodeURIComponent).join("/");
  const results = findings.map((finding) => {
    const { rule, severity, tool, subject, place } = finding;
    const identity = createHash("sha256").update(JSON.stringify([rule, tool, subject]));
    return {
      ruleId: rule,
      ruleIndex: rules.findIndex(({ id }) => id === rule),
      level: severity,
      message: { text: sarifText(textOf(finding)) },
      locations: [
        {
          physicalLocation: { artifactLocation: { uri }, region: { startLine: place.line, startColumn: place.column } },
        },
      ],
      partialFingerprints: { "toolmint/v1": identity.digest("hex") },
    };
  });
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "toolmint", rules } }, results }],
  };
}

/** GitHub Actions' workflow commands, one a line. */
export function githubAnnotations(review: Review, whitelist: string): string {
  const data = (text: string) => text.replace(/[%\r\n]/g, encodeURIComponent);
  const property = (text: string) => data(text).replace(/[:,]/g, encodeURIComponent);
  const lines = review.findings.map((finding) => {
    const { rule, severity, place } = finding;
    const where = `file=${property(whitelist)},line=${place.line},col=${place.column}`;
    return `::${severity === "note" ? "notice" : severity} ${where},title=toolmint ${rule}::${data(textOf(finding))}`;
  });
  return `${[...lines, reviewSummary(review)].join("\n")}\n`;
}
