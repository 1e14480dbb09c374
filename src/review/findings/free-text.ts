// Which of the text that an agent reads an outsider may have written, and which names stand for such text.

import type { ValueSchema } from "../../plan/types.js";
import type { FieldPath } from "../../runtime/descriptor.js";
import { getOrInsert } from "../../runtime/maps.js";
import { EACH_KEY, formatPath } from "../../runtime/paths.js";
import { wordsOf } from "../../runtime/sensitive.js";
import { dataAt } from "../projection.js";
import { isOpenText, type ValueReader } from "../values.js";
import { codeSpans } from "../wording.js";
import type { JudgedTool, Surroundings } from "./judged.js";

/** Tests whether a path's last key ends in one of these words, which are what says what a field holds. */
export function endingIn(words: string): (path: readonly string[]) => boolean {
  const pattern = new RegExp(`(^| )(${words.replaceAll(/,\s*/g, "|")})(e?s)?$`);
  const known = new Map<string, boolean>();
  return (path) => getOrInsert(known, path.at(-1) ?? "", (name) => pattern.test(wordsOf(name)));
}

/** What people write. */
export const isProse = endingIn(
  "body, text, content, description, message, comment, note, title, subject, summary, bio, snippet, html, markdown",
);
/** Specs seldom pin these down, but the API does: it assigns them, or checks their form. */
const isChecked = endingIn(
  "id, pk, uuid, guid, sha, arn, key, slug, number, code, e ?mail, iban, phone, login, user ?name, at, date, time, timestamp",
);

export const isFreeText = (leaf: ValueSchema) => isOpenText(leaf) && !leaf.format;

/** The strings that a tool shows and that nothing pins down. The empty path is the whole response. */
function freeTextOf({ reach, kept, shown }: JudgedTool, read: ValueReader): FieldPath[] {
  const isMap = (leaf: ValueSchema) => leaf.additional && read.leaves([leaf.additional]).some(isFreeText);
  const holdsText = (path: FieldPath) =>
    read.leaves(dataAt(reach, read, path)).some((leaf) => isFreeText(leaf) || isMap(leaf));
  // Nothing pins down a map's keys.
  const named = shown.filter(({ field, path }) => field.name === EACH_KEY || (field.freeText && !isChecked(path)));
  const undescribed = kept.filter(({ whole, path }) => whole && holdsText(path));
  return [...named, ...undescribed].map(({ path }) => path);
}

export interface FreeText {
  byTool: ReadonlyMap<string, FieldPath[]>;
  /** For a message: the likeliest of the fields that reach the model. Absent if none does. */
  carriers: string | undefined;
}

export function freeTextIn({ tools, read, callers, reaches }: Surroundings): FreeText {
  const byTool = new Map(Array.from(tools, ([name, tool]) => [name, freeTextOf(tool, read)]));
  // A hook's answer may quote what it has read.
  const isQuoted = (name: string) => callers.guarded(name).some((caller) => reaches.get(caller)?.validate);
  const seen = [...tools]
    .filter(([name]) => callers.offered(name).length + callers.workflows(name).length > 0 || isQuoted(name))
    .flatMap(([name, { reach }]) =>
      (byTool.get(name) ?? []).map((path) => ({
        path: [name, ...path],
        // First what people write, as a read shows it.
        rank: Number(!isProse([name, ...path])) * 2 + Number(reach.effect !== "read"),
      })),
    );
  const likeliest = seen.sort((a, b) => a.rank - b.rank).slice(0, 3);
  const texts = likeliest.map(({ path }) => formatPath(path));
  return { byTool, carriers: seen.length > 0 ? codeSpans(texts, 3, seen.length) : undefined };
}
