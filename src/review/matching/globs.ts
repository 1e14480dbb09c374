// Globs over a path that is met one step at a time, since a recursive schema has no end of paths to try.
import picomatch from "picomatch";
import { invisibleIn } from "../../diagnostics/invisible.js";

/** picomatch gives these a meaning, and names and routes have them. `{a,b}` keeps its own. */
const NOT_SPECIAL = /[()[\]!+@|"\\]/g;
const hideSlashes = (text: string) => text.replaceAll("/", "\u2215");

export const isLiteral = (glob: string) => !/[*?{]/.test(glob);

/** Matches one name, in any case. */
export function nameMatcher(glob: string): (name: string) => boolean {
  if (/^\*+$/.test(glob)) return () => true;
  const lowered = glob.toLowerCase();
  if (isLiteral(glob)) return (name) => name.toLowerCase() === lowered;
  const pattern = picomatch.makeRe(hideSlashes(glob).replace(NOT_SPECIAL, "\\$&"), { nocase: true, dot: true });
  return (name) => pattern.test(hideSlashes(name));
}

/** People put a space after a comma, and it is no part of a choice. */
export const withTightChoices = (glob: string) =>
  glob.replace(/\{[^{}]*\}/g, (choice) => choice.replace(/\s*([{,}])\s*/g, "$1"));

/** What a word processor or a chat leaves in a text, and no name holds. */
export function pastingFault(text: string): string | undefined {
  if (/[\u2018-\u201f«»`]/.test(text)) return 'has quotes that YAML takes for part of it; write straight ones (")';
  return invisibleIn(text).length > 0 ? "has an invisible character; type it again" : undefined;
}

/** What keeps one step of a glob from matching the name that was meant. */
export function typingFault(step: string): string | undefined {
  const closed = /\{[^{}]*\}/g;
  let outside = step;
  while (outside.search(closed) !== -1) outside = outside.replace(closed, "");
  if (/[{}]/.test(outside)) return "has a brace that does not close within one name; write a glob for each choice";
  if (/[,;|]/.test(outside)) return "holds several names; give each its own item of the list";
  return pastingFault(step);
}

/** One that starts with `*` is left as it is, since `{**,a}` is one name and `**` is not. */
const CHOICE = /\{([^{},*][^{},]*(?:,[^{},*][^{},]*)+)\}/;

/** Globs that together match what this one does: one for each of its choices. */
export function choicesOf(glob: string): string[] {
  const options = CHOICE.exec(glob)?.[1]?.split(",");
  return options?.flatMap((option) => choicesOf(glob.replace(CHOICE, () => option))) ?? [glob];
}

/** Only a `*` is sure to take whatever another wildcard does. */
function nameIncludes(wide: string, narrow: string): boolean {
  if (wide.toLowerCase() === narrow.toLowerCase() || /^\*+$/.test(wide)) return true;
  const isPlain = (glob: string) => !/[?{}[\]()]/.test(glob);
  return isPlain(wide) && isPlain(narrow) && nameMatcher(wide)(narrow);
}

/** Whether the first steps match every path that the second do. False where that cannot be told. */
export function stepsInclude(wide: string[], narrow: string[]): boolean {
  const glob = new PathGlob(wide);
  const fits = (step = "", other: string) => step === "**" || (other !== "**" && nameIncludes(step, other));
  let positions = glob.start;
  for (const step of narrow)
    positions = [...new Set(positions.flatMap((at) => glob.advance(at, fits(wide[at], step))))];
  return positions.some(glob.isEnd);
}

/** A position counts the steps of the glob that have been matched. `**` takes any number of names, or none. */
export class PathGlob {
  readonly steps: string[];
  readonly start: number[];
  readonly #matchers: ((name: string) => boolean)[];

  constructor(steps: string[]) {
    this.steps = steps;
    this.#matchers = steps.map(nameMatcher);
    this.start = this.#from(0);
  }

  isEnd = (position: number) => position === this.steps.length;

  /** The positions after one more name, given whether that name fits the step. */
  advance(position: number, fits: boolean): number[] {
    if (this.isEnd(position) || !fits) return [];
    return this.#from(this.steps[position] === "**" ? position : position + 1);
  }

  step(positions: number[], name: string): number[] {
    const reached: number[] = [];
    for (const at of positions) {
      for (const next of this.advance(at, this.#matchers[at]?.(name) ?? false)) {
        if (!reached.includes(next)) reached.push(next);
      }
    }
    return reached;
  }

  matches(names: string[]): boolean {
    return names.reduce((positions, name) => this.step(positions, name), this.start).some(this.isEnd);
  }

  #from(position: number): number[] {
    return this.steps[position] === "**" ? [position, ...this.#from(position + 1)] : [position];
  }
}
