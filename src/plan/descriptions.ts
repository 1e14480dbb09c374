// A spec's prose. A model reads it as it is written, unless it is past the budget.

import type { Operation } from "../spec/types.js";
import { memoised } from "./memoised.js";

/** Of a tool or an input. Some of OpenAI's models refuse a tool's that is longer, and 99% of real ones fit. */
const MAX_CHARS = 1024;
const MAX_LINE_CHARS = 240;

/** Stands wherever prose was left out, so that the model, the lock and reviews all show it. */
export const CUT_MARK = "[…]";

const CODE_OR_TAG = /(`{1,3})[^`]+\1|<\/?(p|div|ul|ol|li|br|a|b|i|em|strong|code|span)(?: [^<>]*)?\/?>/g;
const CODE_OR_WRAP = /(`{1,3})[^`]+\1|(?<=\S)\n *(?=\p{Ll})/gu;
const LINK = /!?\[([^[\]]+)\]\([^()\s]+\)/g;
/** Before a sentence, a paragraph, an item of a list or a row of a table. */
const SENTENCE_START =
  /(?=\S)(?:(?<=[.!?]\s+)(?<!\b(?:e\.g|i\.e|etc|vs|eg|ie|approx|no|^\d+)\.\s+)|(?<=。|\n\n *)|(?<=\n *)(?=[-*|] ))/im;
/** What happens unannounced, or cannot be taken back. It is kept before any other caveat. */
const SURPRISE =
  /\b(silently|(?<!Moved )permanent(ly)?|irreversibl[ey]|undone|warning|caution|deprecated|(ignor|discard|dropp|replac|overwrit|overrid|clear|eras|truncat)(e|es|s|ed|ten|den)?|(is|are|be|also) (deleted|removed|reset|lost))\b/i;
const LIMIT =
  /\b(not|never|only|must|cannot|unless|except|otherwise|requires?|required|at (most|least)|up to|max(imum)?|excludes?|separated|(milli)?seconds|cents|UTC|case[- ]sensitive)\b|n['’]t\b/i;
/** It leans on the sentence before it. */
const DEPENDENT = /^(otherwise|instead|however|in (that|this) case|if (so|not))\b|\botherwise\W*$/i;

const TAG_BREAKS: Record<string, string> = { p: "\n\n", div: "\n\n", br: "\n", li: "\n" };

/** Without HTML's layout, or line ends inside a sentence. Where no tag is closed, a `<b>` is being spoken of. */
function proseOf(markdown: string): string {
  const text = /<\/\w+>|<br\b/.test(markdown)
    ? markdown.replace(CODE_OR_TAG, (found, code, tag) => (code ? found : (TAG_BREAKS[tag] ?? "")))
    : markdown;
  const lines = text.split("\n").map((line) => line.trimEnd());
  return lines
    .join("\n")
    .replace(CODE_OR_WRAP, (found, code) => (code ? found : " "))
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** Ends at a word, and never inside a character. */
const clip = (text: string, limit: number) => text.slice(0, limit).replace(/ \S{0,40}$|[\ud800-\udbff]$/, "");

/** Joins sentences, of which any but the last may lack its full stop. */
export const joinSentences = (sentences: (string | undefined)[]) =>
  sentences
    .filter(Boolean)
    .reduce<string>(
      (text, next) => (text ? `${text}${/[.!?:…。]["')`]?$/.test(text) ? "" : "."} ${next}` : `${next}`),
      "",
    );

/** The opening in up to half of the budget, then caveats wherever they stand, then more of the opening. */
function cut(prose: string, budget: number): string {
  const sentences = prose.split(SENTENCE_START);
  const mark = ` ${CUT_MARK} `;
  const kept = new Set<number>();
  let size = 0;
  function keep(indexes: number[], limit: number): boolean {
    const added = indexes.filter((index) => !kept.has(index));
    // Each stretch of sentences ends in a mark.
    const marks = added.filter((index) => !kept.has(index - 1) && !added.includes(index - 1));
    const length = added.reduce((sum, index) => sum + (sentences[index]?.length ?? 0), marks.length * mark.length);
    if (size + length > limit) return false;
    size += length;
    for (const index of added) kept.add(index);
    return true;
  }
  const keepOpening = (limit: number) => sentences.every((_, index) => keep([index], limit));

  if (!keep([0], budget)) return `${clip(prose, budget - mark.length)} ${CUT_MARK}`;
  keepOpening(budget / 2);
  for (const caveat of [SURPRISE, LIMIT]) {
    for (const [index, sentence] of sentences.entries()) {
      if (index > 0 && caveat.test(sentence)) keep(DEPENDENT.test(sentence) ? [index - 1, index] : [index], budget);
    }
  }
  keepOpening(budget);
  const shown = sentences.map((sentence, index) => {
    if (!kept.has(index)) return "";
    return index + 1 < sentences.length && !kept.has(index + 1) ? sentence.trimEnd() + mark : sentence;
  });
  return shown.join("").trimEnd();
}

/** The addresses of links go before any word does. */
function within(budget: number, prose: string): string {
  if (prose.length <= budget) return prose;
  const words = prose.replace(LINK, "$1");
  return words.length <= budget ? words : cut(words, budget);
}

/** A spec repeats its prose: for each operation that has a parameter, and each schema that has a field. */
export const inputProse = memoised((markdown) => within(MAX_CHARS, proseOf(markdown)));

/** The summary, and the description. There is room left for `suffix`, which is what the guards may add. */
export function toolDescription({ summary = "", description = "", method, path }: Operation, suffix = ""): string {
  const [title, body] = [proseOf(summary), proseOf(description)];
  const prose = body.startsWith(title) ? body : joinSentences([title, title.includes(body) ? "" : body]);
  const budget = Math.max(MAX_CHARS - (suffix && `. ${suffix}`).length, MAX_LINE_CHARS);
  return within(budget, prose || `${method} ${path}`);
}

const firstSentence = memoised((markdown) => {
  const plain = proseOf(markdown)
    .replace(LINK, "$1")
    .replace(/\*\*([^*\s][^*]*)\*\*/g, "$1")
    .replace(/^ {0,3}(#+ [^.\n]*$|> ?(\[!\w+\])?)/gm, "");
  const line = (plain.trim().split(SENTENCE_START, 1)[0] ?? "").replace(/\s+/g, " ").trim();
  return line.length <= MAX_LINE_CHARS ? line : `${clip(line, MAX_LINE_CHARS - 1)}…`;
});

/** The first sentence, for lists that people read. */
export const inputDescription = (markdown: string | undefined) => (markdown && firstSentence(markdown)) || undefined;

/** One line, for lists that people read. */
export const operationSummary = ({ summary, description, method, path }: Operation) =>
  within(MAX_CHARS, summary?.trim() || inputDescription(description) || `${method} ${path}`);
