// Characters that a model reads and a person does not see. The page's script imports this, so it needs nothing of Node.

/** Emoji, Persian and the Indic scripts are spelt with one joiner or selector at a time, which hides nothing. */
const SPELLING =
  /(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}])\ufe0f?\u200d(?=\p{Extended_Pictographic})|(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]|\ufe0f(?=\u20e3)|(?<=[\u0620-\u0dff])[\u200c\u200d]/gu;
const INVISIBLE = /(?![\n\r\t])[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;
/** These hide no text, but would break a line or be drawn as something else. */
const UNPRINTABLE = /[\r\p{Cs}\p{Zl}\p{Zp}]/u;
const SPELLING_OR_NOT = new RegExp(`(${SPELLING.source})|${INVISIBLE.source}|${UNPRINTABLE.source}`, "gu");

export const invisibleIn = (text: string): string[] =>
  text.search(INVISIBLE) === -1 ? [] : (text.replace(SPELLING, "").match(INVISIBLE) ?? []);

/** Spells out what a terminal or a page would obey or hide, as in `\u{202e}`. It keeps tabs and line ends. */
export const escapeInvisible = (text: string) =>
  text.replace(SPELLING_OR_NOT, (found, spelling) => spelling ?? `\\u{${found.codePointAt(0)?.toString(16)}}`);

/** The same, for text that must stay on one line, as a name from a spec must. */
export const escapeLine = (text: string) => escapeInvisible(text).replaceAll("\n", "\\n");
