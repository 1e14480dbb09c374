// A spec's prose, cut to what a model needs: what a thing is, and what would otherwise be learnt by a mistake.
import type { Operation } from "../spec/types.js";

/** In characters: for the opening sentences, and for those together with the caveats of the rest. */
interface Budget {
  opening: number;
  total: number;
}

const ARGUMENT: Budget = { opening: 160, total: 480 };
const TOOL: Budget = { opening: 240, total: 640 };
const MAX_SENTENCE_CHARS = 240;
const MAX_TOOL_CHARS = 1024;
/** Far more than is ever kept. It bounds the work of the patterns below. */
const READ_CHARS = 4000;
/** A summary of no more words is a title, such as "List repository issues". */
const TITLE_WORDS = 8;

const SENTENCE_BREAK = /(?<=[.!?])(?<!\b(?:[Ee]\.g|[Ii]\.e|etc|vs|eg|ie|approx|[Nn]o|^\d+)\.) (?=[A-Za-z*`[_(])/;
const CAVEAT =
  /\b(not|no|non|never|only|must|cannot|unless|except|otherwise|instead|however|if|requires?|required|at (most|least)|up to|max(imum)?|limited|deprecated|permanent(ly)?|irreversibl[ey]|(ignor|discard|dropp|replac|overwrit|overrid|remov|delet|clear|reset|eras|truncat|exclud|includ)(e|es|s|ed|ten|den)?|case[- ](in)?sensitive|warning|caution)\b|n['’]t\b/i;
/** Pointers that a model cannot follow, and what is the host's business. */
const ASIDE =
  /^\(?(for (more|further) (information|details|info)|(please )?see |(learn|read) more|for details)|\b(personal access|fine-grained|OAuth app) tokens?\b|\bmedia types\b|\bapplication\/vnd\./i;

function paragraphsOf(markdown: string): string[] {
  const text = markdown
    .slice(0, READ_CHARS)
    .replace(/```[\s\S]*?(```|$)/g, "\n\n")
    .replace(/<\/p>/g, "\n\n")
    .replace(/<\/?(p|a|b|i|em|strong|code|br|ul|ol|li|span|div)( [^<>]*)?\/?>/g, (_, tag) =>
      /^(br|li)$/.test(tag) ? " " : "",
    )
    .replace(/!?\[([^[\]]+)\]\([^()\s]+\)/g, "$1")
    .replace(/\*\*([^*\s][^*]*)\*\*/g, "$1")
    .replace(/^ {0,3}(#+ [^.\n]*$|> ?(\[!\w+\])?)/gm, "")
    // What a colon announces belongs with it.
    .replace(/:[ \t\r]*\n\s*/g, ": ");
  return text
    .split(/\n\s*\n/)
    .map((paragraph) => paragraph.replace(/\s+/g, " ").trim())
    .filter(Boolean);
}

function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/ \S*$|[\ud800-\udbff]$/, "")}…`;
}

const sentencesOf = (markdown = "") => paragraphsOf(markdown).flatMap((paragraph) => paragraph.split(SENTENCE_BREAK));

/** Joins sentences, of which any but the last may lack its full stop. */
export const joinSentences = (sentences: (string | undefined)[]) =>
  sentences
    .filter(Boolean)
    .reduce<string>(
      (text, next) => (text ? `${text}${/[.!?:…。]["')`]?$/.test(text) ? "" : "."} ${next}` : `${next}`),
      "",
    );

/** In their order: the first sentence if there is room for an opening, then caveats, then more of the opening. */
function within({ opening, total }: Budget, sentences: string[]): string[] {
  const kept = new Map<number, string>();
  let size = 0;
  const keep = (index: number, limit: number) => {
    if (kept.has(index)) return true;
    const sentence = clip(sentences[index] ?? "", MAX_SENTENCE_CHARS);
    if (size + sentence.length > limit) return false;
    size += sentence.length;
    return kept.set(index, sentence);
  };
  if (opening > 0 && sentences.length > 0) keep(0, total);
  for (const [index, sentence] of sentences.entries()) if (CAVEAT.test(sentence)) keep(index, total);
  let reached = 0;
  for (const [index, { length }] of sentences.entries()) {
    reached += length;
    if (reached > opening || !keep(index, total)) break;
  }
  return sentences.flatMap((_, index) => kept.get(index) ?? []);
}

/** The first sentence, for lists that people read. */
export function inputDescription(markdown: string | undefined): string | undefined {
  const [first] = markdown ? sentencesOf(markdown) : [];
  return first && clip(first, MAX_SENTENCE_CHARS);
}

export function argumentDescription(markdown: string | undefined): string | undefined {
  if (!markdown) return undefined;
  const sentences = sentencesOf(markdown).filter((sentence, index) => index === 0 || !ASIDE.test(sentence));
  return joinSentences(within(ARGUMENT, sentences)) || undefined;
}

/** One line, for lists that people read. */
export function operationSummary({ summary, description, method, path }: Operation): string {
  return clip(summary?.trim() || inputDescription(description) || `${method} ${path}`, MAX_TOOL_CHARS);
}

const stemsOf = (text: string) => (text.toLowerCase().match(/[\p{L}\d]{4,}/gu) ?? []).map((word) => word.slice(0, 4));

/** The summary and the description's caveats. Beside a summary that is only a title, the description's opening too. */
export function toolDescription(operation: Operation): string {
  const summary = operation.summary?.trim() ?? "";
  const said = new Set(stemsOf(summary));
  const onlyRepeats = (sentence: string) =>
    summary.includes(sentence) || (!CAVEAT.test(sentence.replace(/^\w+/, "")) && isCovered(stemsOf(sentence), said));
  const sentences = sentencesOf(operation.description).filter((each) => !ASIDE.test(each) && !onlyRepeats(each));
  const budget = summary.split(/\s+/).length <= TITLE_WORDS ? TOOL : { ...TOOL, opening: 0 };
  return clip(joinSentences([summary, ...within(budget, sentences)]), MAX_TOOL_CHARS) || operationSummary(operation);
}

const isCovered = (stems: string[], said: Set<string>) => stems.length > 0 && stems.every((stem) => said.has(stem));
