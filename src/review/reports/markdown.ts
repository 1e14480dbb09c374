// Reports for a pull request. Foreign text stands only in code spans, where links, mentions and HTML are inert.
import diffLayout from "../../../templates/reports/diff.md.hbs";
import fleetLayout from "../../../templates/reports/fleet.md.hbs";
import reviewLayout from "../../../templates/reports/review.md.hbs";
import type { Finding } from "../findings/waivers.js";
import { ruleView } from "../policy-rules.js";
import { changeCountText, type Replayed, replayVerdict } from "../replayed.js";
import { codeSpan, codeSpans } from "../wording.js";
import {
  type Agent,
  type AgentDiff,
  type AgentReview,
  type Comparison,
  comparisonIn,
  fleetTotal,
  fleetVerdict,
  isFleet,
  nameOf,
  type ReportOptions,
  reviewSummary,
  scopeTexts,
  sectionsOf,
  toolView,
  uncheckedReason,
  verdictOf,
} from "./views.js";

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
const markerFor = (report: string, agents: Agent[], options: ReportOptions) =>
  `<!-- toolmint ${report} ${isFleet(agents, options) ? "all" : encodeURI(nameOf(agents[0] ?? {}, options))} -->`;

const MOST_REPLAY_LINES = 50;

function changesView(comparison: Comparison & Replayed, shown: number) {
  const { changes, replay } = comparison;
  const sections = sectionsOf(changes.slice(0, shown));
  return {
    verdict: verdictOf(comparison),
    sections: sections.map((section) => ({
      ...section,
      count: changes.filter(({ direction }) => direction === section.direction).length,
      folded: section.direction !== "wider",
    })),
    omitted: Math.max(0, changes.length - shown),
    replay: replay && {
      verdict: replayVerdict(replay),
      lines: replay.counts.slice(0, MOST_REPLAY_LINES).map(changeCountText),
      omitted: Math.max(0, replay.counts.length - MOST_REPLAY_LINES),
    },
  };
}

const isWider = ({ changes = [] }: Partial<Comparison>) => changes.some(({ direction }) => direction === "wider");

/** Those that could not be checked first, and then those that are wider. */
const byUrgency = <Each extends Agent & Partial<Comparison>>(agents: Each[]) =>
  agents.toSorted(
    (a, b) => Number(!uncheckedReason(a)) - Number(!uncheckedReason(b)) || Number(isWider(b)) - Number(isWider(a)),
  );

export function diffsMarkdown(agents: AgentDiff[], options: ReportOptions): string {
  const many = isFleet(agents, options);
  const isQuiet = (agent: AgentDiff) => many && agent.changes.length === 0 && !uncheckedReason(agent);
  const unchanged = agents.filter(isQuiet).map((agent) => nameOf(agent, options));
  return fitted(Math.max(0, ...agents.map(({ changes }) => changes.length)), (shown) =>
    fleetLayout({
      marker: markerFor("diff", agents, options),
      title: "Agent permissions",
      total: many && fleetVerdict(agents),
      unchanged: unchanged.length > 0 && codeSpans(unchanged, 50),
      agents: byUrgency(agents.filter((agent) => !isQuiet(agent))).map((agent) => ({
        heading: `Agent permissions in ${codeSpan(nameOf(agent, options))}`,
        body: uncheckedReason(agent) ?? diffLayout(changesView(agent, shown)).trimEnd(),
      })),
    }),
  );
}

function oneReview(review: AgentReview, shown: number, { pathOf, fleet: many }: ReportOptions): string {
  const comparison = comparisonIn(review);
  const { findings, waived, tools, policyRules } = review;
  const withLine = <Found extends Finding>(finding: Found) => {
    const { file, line } = finding.place;
    return { ...finding, line: `line ${line}${file === review.whitelist ? "" : ` of ${codeSpan(pathOf(file))}`}` };
  };
  return reviewLayout({
    scopes: scopeTexts(review),
    summary: reviewSummary(review),
    diff: comparison && !(many && comparison.changes.length === 0) && diffLayout(changesView(comparison, shown)),
    findings: findings.slice(0, shown).map(withLine),
    waived: waived.slice(0, shown).map((finding) => withLine({ ...finding, reason: codeSpan(finding.reason) })),
    tools: tools.slice(0, shown).map(toolView),
    policyRules: policyRules.slice(0, shown).map(ruleView),
    omitted: [findings, waived, tools, policyRules].reduce((sum, { length }) => sum + Math.max(0, length - shown), 0),
  }).trimEnd();
}

export function reviewsMarkdown(agents: AgentReview[], options: ReportOptions): string {
  const lists = agents.flatMap((each) => [
    each.changes ?? [],
    each.findings,
    each.waived,
    each.tools,
    each.policyRules,
  ]);
  return fitted(Math.max(0, ...lists.map(({ length }) => length)), (shown) =>
    fleetLayout({
      marker: markerFor("review", agents, options),
      title: "Review of every agent",
      total: isFleet(agents, options) && fleetTotal(agents),
      agents: byUrgency(agents).map((agent) => ({
        heading: `Review of ${codeSpan(nameOf(agent, options))}`,
        body: uncheckedReason(agent) ?? oneReview(agent, shown, { ...options, fleet: isFleet(agents, options) }),
      })),
    }),
  );
}
