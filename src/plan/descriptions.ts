// A spec's prose, cut to what a model needs: what a thing is, and what would otherwise be learnt by a mistake.

import type { Operation } from "../spec/types.js";
import { memoised } from "./memoised.js";

/** In characters: for the opening sentences, and for those together with the caveats of the rest. */
interface Budget {
  opening: number;
  total: number;
}

const ARGUMENT: Budget = { opening: 120, total: 320 };
const TOOL: Budget = { opening: 80, total: 280 };
/** A later sentence says little out of its place, so only a caveat is kept. */
const OPENING_SENTENCES = 3;
const MAX_SENTENCE_CHARS = 240;
const MAX_TOOL_CHARS = 1024;
/** Far more than is ever kept. It bounds the work of the patterns below. */
const READ_CHARS = 4000;
/** A summary of no more words is a title, such as "List repository issues". */
const TITLE_WORDS = 8;

const SENTENCE_BREAK = /(?<=[.!?])(?<!\b(?:[Ee]\.g|[Ii]\.e|etc|vs|eg|ie|approx|[Nn]o|^\d+)\.) (?=[A-Za-z*`[_(])/;
/** What happens unannounced, or cannot be taken back. It is kept before any other caveat. */
const SURPRISE =
  /\b(silently|(?<!Moved )permanent(ly)?|irreversibl[ey]|undone|warning|caution|deprecated|(ignor|discard|dropp|replac|overwrit|overrid|clear|eras|truncat)(e|es|s|ed|ten|den)?|(is|are|be|also) (deleted|removed|reset|lost))\b/i;
const LIMIT =
  /\b(not|never|only|must|cannot|unless|except|otherwise|requires?|required|at (most|least)|up to|max(imum)?|excludes?|separated|(milli)?seconds|cents|UTC|case[- ]sensitive)\b|n['’]t\b/i;
const POINTER = /^\(?(for (more|further) (information|details|info)|(learn|read) more|for details)/i;
/** What else no call can act on: reassurance, what a failure will say, and the host's credentials and media types. */
const ASIDE =
  /^\(?(please )?see |\bnot case[- ]sensitive|\b(access|app|OAuth) tokens?\b|\b(read|write|pull|push|triage|admin)`? (access|permissions?)\b|\brequires? authentication\b|\bbe authenticated\b|\b[345]\d\d [a-z ]+`? status\b|\bmedia types?\b/i;
/** It leans on the sentence before it. */
const DEPENDENT = /^(otherwise|instead|however|in (that|this) case|if (so|not))\b|\botherwise\W*$/i;
/** Words that open most descriptions and add nothing: "The name of…", "A list of…", "Indicates whether…". */
const LEAD_IN = /^(?:The|An?(?= [a-z]+ of )|(?:Specifies|Indicates|Determines)(?: the|(?= wh))) ([a-z])(?=[a-z]+[ ,])/;

const isCaveat = (sentence: string) => SURPRISE.test(sentence) || LIMIT.test(sentence);
const isAside = (sentence: string) => (POINTER.test(sentence) || ASIDE.test(sentence)) && !SURPRISE.test(sentence);

function paragraphsOf(markdown: string): string[] {
  const text = markdown
    .slice(0, READ_CHARS)
    .replace(/```[\s\S]*?(```|$)/g, "\n\n")
    // Bold headings, tables, and lists of media types.
    .replace(/^\*\*[^*.!\n]+\*\*\r?\n(?=\s*\n)/gm, "")
    .replace(/^ *(\|.*|[-*] +[*`]*(application|text)\/.*)$/gm, "")
    .replace(/(?<!\S)_(?:NOTE: )?([^_`\s][^_`\n]*)_\b/g, "$1")
    .replace(/<\/p>/g, "\n\n")
    .replace(/<\/?(p|a|b|i|em|strong|code|br|ul|ol|li|span|div)( [^<>]*)?\/?>/g, (_, tag) =>
      /^(br|li)$/.test(tag) ? " " : "",
    )
    .replace(/!?\[([^[\]]+)\]\([^()\s]+\)/g, "$1")
    .replace(/\*\*([^*\s][^*]*)\*\*/g, "$1")
    .replace(/^ {0,3}(#+ [^.\n]*$|> ?(\[!\w+\])?)/gm, "")
    // What a colon announces belongs with it.
    .replace(/:[ \t\r]*\n([ \t\r]*\n)?(?=[ \t]*\S)/g, ": ");
  return text
    .split(/\n\s*\n/)
    .map((paragraph) => paragraph.replace(/\s+/g, " ").trim())
    .filter(Boolean);
}

function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/ \S*$|[\ud800-\udbff]$/, "")}…`;
}

/** A spec repeats its prose: for each operation that has a parameter, and each schema that has a field. */
const sentencesOf = memoised((markdown): readonly string[] =>
  paragraphsOf(markdown).flatMap((paragraph) => paragraph.split(SENTENCE_BREAK)),
);

/** Joins sentences, of which any but the last may lack its full stop. */
export const joinSentences = (sentences: (string | undefined)[]) =>
  sentences
    .filter(Boolean)
    .reduce<string>(
      (text, next) => (text ? `${text}${/[.!?:…。]["')`]?$/.test(text) ? "" : "."} ${next}` : `${next}`),
      "",
    );

/** In their order: the opening, then as many caveats as fit, surprises first. */
function within(
  { opening, total }: Budget,
  sentences: readonly string[],
  isUseful: (sentence: string) => boolean,
): string[] {
  const indexesOf = (test: (sentence: string, index: number) => boolean) =>
    sentences.flatMap((sentence, index) => (test(sentence, index) && isUseful(sentence) ? index : []));
  const kept = new Map<number, string>();
  let size = 0;
  const keep = (index: number, limit: number): boolean => {
    const group = index > 0 && DEPENDENT.test(sentences[index] ?? "") ? [index - 1, index] : [index];
    const added = group
      .filter((each) => !kept.has(each))
      .map((each) => [each, clip(sentences[each] ?? "", MAX_SENTENCE_CHARS)] as const);
    const length = added.reduce((sum, [, sentence]) => sum + sentence.length, 0);
    if (size + length > limit) return false;
    size += length;
    for (const [each, sentence] of added) kept.set(each, sentence);
    return true;
  };
  const first = indexesOf((_, index) => index < OPENING_SENTENCES);
  if (opening > 0 && first[0] !== undefined) keep(first[0], total);
  for (const caveat of [SURPRISE, LIMIT]) {
    for (const index of indexesOf((sentence) => caveat.test(sentence))) keep(index, total);
  }
  for (const index of first) if (!keep(index, opening)) break;
  return sentences.flatMap((_, index) => kept.get(index) ?? []);
}

/** The first sentence, for lists that people read. */
export function inputDescription(markdown: string | undefined): string | undefined {
  const [first] = markdown ? sentencesOf(markdown) : [];
  return first && clip(first, MAX_SENTENCE_CHARS);
}

/** The first sentence says what the argument is, even if that is an access token or a media type. */
export const argumentSentences = memoised((markdown): readonly string[] => {
  const sentences = sentencesOf(markdown);
  const isUseful = (sentence: string) => !isAside(sentence) || (sentence === sentences[0] && !POINTER.test(sentence));
  return within(ARGUMENT, sentences, isUseful).map((sentence, index) =>
    index === 0 ? sentence.replace(LEAD_IN, (_, initial: string) => initial.toUpperCase()) : sentence,
  );
});

/** One line, for lists that people read. */
export function operationSummary({ summary, description, method, path }: Operation): string {
  return clip(summary?.trim() || inputDescription(description) || `${method} ${path}`, MAX_TOOL_CHARS);
}

const stemsOf = (text: string) => (text.toLowerCase().match(/[\p{L}\d]{4,}/gu) ?? []).map((word) => word.slice(0, 4));

/** The summary and the description's caveats. Beside a summary that is only a title, the description's opening too. */
export function toolDescription(operation: Operation): string {
  const summary = operation.summary?.trim() ?? "";
  const said = new Set(stemsOf(`${summary} ${operation.path} specified given this endpoint`));
  const addsToSummary = (sentence: string) => {
    if (summary.includes(sentence)) return false;
    if (!summary || isCaveat(sentence)) return true;
    const stems = stemsOf(sentence);
    return !sentence.startsWith("You can use ") && (stems.length === 0 || stems.some((stem) => !said.has(stem)));
  };
  const budget = summary.split(/\s+/).length <= TITLE_WORDS ? TOOL : { ...TOOL, opening: 0 };
  const sentences = sentencesOf(operation.description ?? "");
  // Half a sentence is worth its room only where there is little else.
  const isWhole = (sentence: string) =>
    sentence.length <= MAX_SENTENCE_CHARS || !summary || sentences.length <= 2 || SURPRISE.test(sentence);
  const kept = within(
    budget,
    sentences,
    (sentence) => isWhole(sentence) && addsToSummary(sentence) && !isAside(sentence),
  );
  return clip(joinSentences([summary, ...kept]), MAX_TOOL_CHARS) || operationSummary(operation);
}
