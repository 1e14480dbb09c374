import diffLayout from "../../../templates/reports/diff.txt.hbs";
import fleetLayout from "../../../templates/reports/fleet.txt.hbs";
import reviewLayout from "../../../templates/reports/review.txt.hbs";
import { escapeInvisible } from "../../diagnostics/invisible.js";
import { painter } from "../../diagnostics/render.js";
import { ruleView } from "../policy-rules.js";
import { changeCountText, type Replayed, replayVerdict } from "../replayed.js";
import { splitCodeSpans } from "../wording.js";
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

const LOOKS = {
  wider: ["red", "+"],
  narrower: ["green", "-"],
  neutral: ["dim", "~"],
} as const;
const COLORS = {
  error: "red",
  warning: "yellow",
  note: "dim",
  read: "green",
  write: "yellow",
  destructive: "red",
} as const;

function styles({ color = false }: ReportOptions) {
  const paint = painter(color);
  const bare = (message: string) =>
    splitCodeSpans(message)
      .map(({ text, isCode }) => (isCode ? paint("cyan", text) : text))
      .join("");
  // Without colour, only the backticks tell a code span from the sentence around it.
  return { paint, bare, sentence: color ? bare : (message: string) => message };
}

function diffText(comparison: Comparison & Replayed, options: ReportOptions): string {
  const { paint, bare, sentence } = styles(options);
  const sections = sectionsOf(comparison.changes).map(({ direction, heading, tools }) => {
    const [style, mark] = LOOKS[direction];
    return {
      heading: paint("bold", paint(style, heading)),
      mark: paint(style, mark),
      tools: tools.map(({ name, messages }) => ({ name: paint("bold", bare(name)), messages: messages.map(sentence) })),
    };
  });
  const replay = comparison.replay && {
    verdict: replayVerdict(comparison.replay),
    lines: comparison.replay.counts.map((each) => sentence(changeCountText(each))),
  };
  return diffLayout({ sections, verdict: sentence(verdictOf(comparison)), replay });
}

function oneReview(review: AgentReview, options: ReportOptions): string {
  const { paint, bare, sentence } = styles(options);
  const comparison = comparisonIn(review);
  return reviewLayout({
    tools: review.tools.map(toolView).map(({ name, operation, effect, tokens, facts }) => ({
      name: paint("bold", bare(name)),
      operation: bare(operation),
      effect: paint(COLORS[effect], effect),
      tokens: paint("dim", tokens),
      facts: facts.map(({ label, text }) => ({ label: paint("dim", label.padEnd(11)), text: bare(text) })),
    })),
    diff: comparison && diffText(comparison, options),
    findings: review.findings.map(({ place, severity, tool, message, rule, fix }) => ({
      place: paint("bold", `${escapeInvisible(options.pathOf(place.file))}:${place.line}:${place.column}:`),
      severity: paint(COLORS[severity], `${severity}:`),
      tool,
      message: sentence(message),
      rule: paint("dim", `[${rule}]`),
      fix: sentence(fix),
    })),
    policyRules: review.policyRules.map(ruleView).map(({ name, place, lines }) => ({
      name: paint("bold", bare(name)),
      place: paint("dim", bare(place)),
      lines: lines.map(sentence),
    })),
    scopes: scopeTexts(review).map(sentence),
    summary: sentence(reviewSummary(review)),
  });
}

function fleetText<Each extends Agent>(
  agents: Each[],
  render: (agent: Each, options: ReportOptions) => string,
  total: string,
  options: ReportOptions,
) {
  const { paint, sentence } = styles(options);
  const bodyOf = (agent: Each) => sentence(uncheckedReason(agent) ?? "") || render(agent, options).trimEnd();
  if (agents[0] && !isFleet(agents, options)) return `${bodyOf(agents[0])}\n`;
  return fleetLayout({
    agents: agents.map((agent) => ({
      name: paint("bold", escapeInvisible(nameOf(agent, options))),
      body: bodyOf(agent),
    })),
    total: sentence(total),
  });
}

export const diffsText = (agents: AgentDiff[], options: ReportOptions) =>
  fleetText(agents, diffText, fleetVerdict(agents), options);

export const reviewsText = (agents: AgentReview[], options: ReportOptions) =>
  fleetText(agents, oneReview, fleetTotal(agents), options);
