// Reports for a pull request. Foreign text stands only in code spans, where links, mentions and HTML are inert.
import diffLayout from "../../../templates/reports/diff.md.hbs";
import reviewLayout from "../../../templates/reports/review.md.hbs";
import type { Review } from "../review.js";
import { codeSpan } from "../wording.js";
import { type Comparison, comparisonIn, reviewSummary, sectionsOf, toolView, verdictOf } from "./views.js";

/** GitHub refuses a comment of more than 65,536 characters. */
const LONGEST_COMMENT = 60_000;

/** Renders as many items as fit a comment. */
function fitted(count: number, render: (shown: number) => string): string {
  let shown = count;
  let text = render(shown);
  while (text.length > LONGEST_COMMENT && shown > 0) {
    shown = Math.floor(shown * Math.min(0.9, LONGEST_COMMENT / text.length));
    text = render(shown);
  }
  return text;
}

/** Lets a CI job find its earlier comment. */
const markerFor = (report: string, whitelist: string) => `<!-- toolmint ${report} ${encodeURI(whitelist)} -->`;

function changesView(comparison: Comparison, shown: number) {
  const { changes } = comparison;
  const sections = sectionsOf(changes.slice(0, shown));
  return {
    verdict: verdictOf(comparison),
    sections: sections.map((section) => ({
      ...section,
      count: changes.filter(({ direction }) => direction === section.direction).length,
      folded: section.direction !== "wider",
    })),
    omitted: Math.max(0, changes.length - shown),
  };
}

export const diffMarkdown = (comparison: Comparison, whitelist: string) =>
  fitted(comparison.changes.length, (shown) =>
    diffLayout({
      marker: markerFor("diff", whitelist),
      whitelist: codeSpan(whitelist),
      ...changesView(comparison, shown),
    }),
  );

export function reviewMarkdown(review: Review & Partial<Comparison>, whitelist: string): string {
  const comparison = comparisonIn(review);
  const { findings, waived, tools } = review;
  const lists = [findings, waived, tools];
  return fitted(Math.max(comparison?.changes.length ?? 0, ...lists.map(({ length }) => length)), (shown) =>
    reviewLayout({
      marker: markerFor("review", whitelist),
      whitelist: codeSpan(whitelist),
      summary: reviewSummary(review),
      diff: comparison && diffLayout(changesView(comparison, shown)),
      findings: findings.slice(0, shown),
      waived: waived.slice(0, shown).map((finding) => ({ ...finding, reason: codeSpan(finding.reason) })),
      tools: tools.slice(0, shown).map(toolView),
      omitted: lists.reduce((sum, { length }) => sum + Math.max(0, length - shown), 0),
    }),
  );
}
