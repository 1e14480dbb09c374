// Globs over a path that is met one step at a time, since a recursive schema has no end of paths to try.
import picomatch from "picomatch";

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
