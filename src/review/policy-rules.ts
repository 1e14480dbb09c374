// What a review says of each rule of the policies over an agent. `policy/matches.ts` works it out.
import { codeSpan, codeSpans } from "./wording.js";

/** One thing that a rule selects, denies or requires. */
export interface RuleTerm {
  text: string;
  /** For a glob: the operations of the specs, or the fields of the covered tools' operations, allowed or not. */
  matches?: string[];
  /** What was meant, perhaps, where nothing matches. */
  hint?: string;
}

export interface RuleReview {
  name: string;
  /** The policy's path, and the rule's line in it. */
  policy: string;
  line: number;
  description?: string;
  /** Its `for` covers this agent. */
  applies: boolean;
  /** The tools that it covers, and those of them that breach it. */
  tools: string[];
  brokenBy: string[];
  terms: RuleTerm[];
}

const MOST_MATCHES_NAMED = 6;

function termText({ text, matches, hint }: RuleTerm): string {
  if (!matches) return `It ${text}.`;
  return `It ${text}, which matches ${codeSpans(matches, MOST_MATCHES_NAMED)}.${hint ? ` ${hint}` : ""}`;
}

/** For the page. */
export const termView = (term: RuleTerm) => ({ text: termText(term), isUnmatched: term.matches?.length === 0 });

/** For the terminal and Markdown. */
export function ruleView({ name, policy, line, applies, tools, brokenBy, terms }: RuleReview) {
  const broken = brokenBy.length > 0 ? ` It is broken by ${codeSpans(brokenBy)}.` : "";
  const covered = tools.length > 0 ? codeSpans(tools) : "no tool";
  return {
    name: codeSpan(name),
    place: codeSpan(`${policy}:${line}`),
    lines: applies ? [`It covers ${covered}.${broken}`, ...terms.map(termText)] : ["Its `for` leaves this agent out."],
  };
}
