// `$user`: whether a value is one or more whole words of what the user wrote.
import { digitsOf } from "../json.js";
import { getOrInsert } from "../maps.js";
import { caseless, linkForm, numberIn } from "./spelling.js";

const BEFORE = /^[\p{Ps}\p{Pi}\p{Pf}"'`<¿¡]$/u;
const AFTER = /^[\p{Pe}\p{Pi}\p{Pf}\p{Terminal_Punctuation}"'`>…]$/u;

/** Where a word starts and ends, without the quotes, brackets and sentence punctuation around it. */
export function boundsOf(word: string): [start: number, end: number] {
  let [start, end] = [0, word.length];
  while (start < end && BEFORE.test(word.charAt(start))) start++;
  while (start < end && AFTER.test(word.charAt(end - 1))) end--;
  return [start, end];
}

/** People write `#3` and `@kim` for what an API calls 3 and kim. */
const bare = (word: string) => word.slice(...boundsOf(word)).replace(/^[#@](?=[\p{L}\p{N}_])/u, "");

const fold = (text: string) => text.replace(/\S+/g, caseless);

export class UserWords {
  readonly texts = new Set<string>();
  /** A bare word → the places where it stands. It is built when first needed. */
  readonly #places = new Map<string, { words: string[]; at: number; text: string }[]>();
  /** The bare words as links, and those that are numbers at their shortest. */
  readonly #links = new Set<string>();
  readonly #numbers = new Set<string | undefined>();
  #unread: string[] = [];

  /** False if it is known already. */
  add(text: string): boolean {
    if (this.texts.has(text)) return false;
    this.texts.add(text);
    this.#unread.push(text);
    return true;
  }

  has(value: string): boolean {
    this.#read();
    const folded = fold(value);
    const wanted = folded.split(/\s+/);
    const bareWanted = wanted.map(bare);
    if (wanted.includes("") || bareWanted.every((word) => word === "")) return false;
    // A line break can mean something to an API, so the user must have written that too.
    const isSpaced = wanted.join(" ") === folded;
    return (this.#places.get(bareWanted[0] as string) ?? []).some(
      ({ words, at, text }) =>
        // A value may keep punctuation that the user wrote, as a password does, and can add none.
        wanted.every(
          (word, step) => words[at + step]?.includes(word) && bare(words[at + step] ?? "") === bareWanted[step],
        ) &&
        (isSpaced || text.includes(folded)),
    );
  }

  hasLink(link: string): boolean {
    return this.has(link) && this.#links.has(linkForm(bare(link)));
  }

  hasNumber(value: number): boolean {
    return this.has(String(value)) || this.#numbers.has(digitsOf(value));
  }

  #read(): void {
    for (const written of this.#unread.splice(0)) {
      for (const word of written.split(/\s+/).map(bare)) {
        this.#links.add(linkForm(word));
        this.#numbers.add(numberIn(word));
      }
      const text = fold(written);
      const words = text.trim().split(/\s+/);
      for (const [at, word] of words.entries()) {
        getOrInsert(this.#places, bare(word), () => []).push({ words, at, text });
      }
    }
  }
}
