// The reports of one agent or of many, by format.
import { githubReport, sarifReport } from "./annotations.js";
import { diffsMarkdown, reviewsMarkdown } from "./markdown.js";
import { diffsText, reviewsText } from "./terminal.js";
import type { AgentDiff, AgentReview, ReportOptions } from "./views.js";

const DIFFS = { text: diffsText, markdown: diffsMarkdown };
const REVIEWS = { text: reviewsText, markdown: reviewsMarkdown, sarif: sarifReport, github: githubReport };

export const diffReport = (format: keyof typeof DIFFS, agents: AgentDiff[], options: ReportOptions) =>
  DIFFS[format](agents, options);

export const reviewReport = (format: keyof typeof REVIEWS, agents: AgentReview[], options: ReportOptions) =>
  REVIEWS[format](agents, options);
