// Matches as ECMAScript's regular expressions do, but counts its steps. The engine still tests each single character.
// A linear-time engine would refuse the lookarounds and back references that specs use.
import { parse, type Quantifier, type RootNode } from "regjsparser";

// Off Node, running code cannot be interrupted. Work that may not end counts its own steps, and gives up.

/** Some tenths of a second. Time alone would not do: a worker's clock stands still while it computes. */
const MAX_STEPS = 1e7;
const STEPS_BETWEEN_CLOCK_READS = 1000;

class Stopped extends Error {}

let budget: { steps: number; nextClockRead: number; endsAt: number } | undefined;

/** Undefined if the work was stopped. */
export function withinLimit<T>(milliseconds: number, work: () => T): T | undefined {
  const outer = budget;
  budget ??= { steps: 0, nextClockRead: 0, endsAt: performance.now() + milliseconds };
  try {
    return work();
  } catch (error) {
    if (error instanceof Stopped) return undefined;
    throw error;
  } finally {
    budget = outer;
  }
}

export const isLimited = () => budget !== undefined;

function stop(): never {
  throw new Stopped();
}

/** Outside `withinLimit`, steps are free. */
export function countSteps(steps: number): void {
  if (!budget) return;
  budget.steps += steps;
  if (budget.steps < budget.nextClockRead) return;
  if (budget.steps > MAX_STEPS || performance.now() > budget.endsAt) stop();
  budget.nextClockRead = budget.steps + STEPS_BETWEEN_CLOCK_READS;
}

const FEATURES = { lookbehind: true, namedGroups: true, unicodePropertyEscape: true, unicodeSet: true } as const;
/** Some tens of megabytes. */
const MAX_CHOICES = 500_000;

type Node = RootNode<typeof FEATURES>;

/** A group or a repetition that has begun. */
interface Open {
  start: number;
  count: number;
  outer: Open | undefined;
}

/** Only `at` and the references to the rest change, so a shallow copy saves a state. */
interface State {
  at: number;
  open: Open | undefined;
  /** By the place of the group in the source. */
  captures: Record<number, string | undefined>;
}

interface Attempt extends State {
  text: string;
  /** Where to go on if an instruction fails, last first. */
  choices: (State & { instruction: Instruction })[];
}

/** Gives the next instruction, or nothing if it fails. */
type Instruction = (attempt: Attempt) => Instruction | undefined;

const MATCHED: Instruction = () => undefined;

/** The state at the end of the first match from here. */
function run(first: Instruction, text: string, { at, open, captures }: State): State | undefined {
  const attempt: Attempt = { text, at, open, captures, choices: [] };
  for (let instruction: Instruction | undefined = first; instruction !== MATCHED; ) {
    countSteps(1);
    instruction = instruction(attempt);
    if (instruction) continue;
    const choice = attempt.choices.pop();
    if (!choice) return undefined;
    ({ instruction, at: attempt.at, open: attempt.open, captures: attempt.captures } = choice);
  }
  return attempt;
}

function either(first: Instruction, instruction: Instruction): Instruction {
  return ({ choices, at, open, captures }) =>
    choices.push({ instruction, at, open, captures }) > MAX_CHOICES ? stop() : first;
}

function groupsIn(node: Node): Extract<Node, { behavior: "normal" }>[] {
  const inner = "body" in node && node.type !== "characterClass" ? node.body.flatMap(groupsIn) : [];
  return node.type === "group" && node.behavior === "normal" ? [node, ...inner] : inner;
}

const refersBack = (node: Node): boolean =>
  node.type === "reference" || ("body" in node && node.type !== "characterClass" && node.body.some(refersBack));

function compile(root: Node, flags: string): Instruction {
  const unicode = /[uv]/.test(flags);
  const sticky = (source: string) => new RegExp(source, `${flags.replace(/[gy]/g, "")}y`);
  const escaped = (code: number) =>
    unicode ? `\\u{${code.toString(16)}}` : `\\u${code.toString(16).padStart(4, "0")}`;
  // Only a back reference reads what a group has matched.
  const groups = refersBack(root) ? groupsIn(root) : [];

  /** For a part that has at most one way to match. */
  function native(source: string, backward: boolean, next: Instruction): Instruction {
    const pattern = sticky(backward ? `(?<=(${source}))` : source);
    return (attempt) => {
      pattern.lastIndex = attempt.at;
      if (backward) {
        const matched = pattern.exec(attempt.text)?.[1];
        if (matched === undefined) return undefined;
        attempt.at -= matched.length;
      } else if (pattern.test(attempt.text)) attempt.at = pattern.lastIndex;
      else return undefined;
      return next;
    };
  }

  /** A lookbehind is matched from its end. */
  const sequence = (nodes: Node[], backward: boolean, next: Instruction) =>
    (backward ? nodes : nodes.toReversed()).reduce((after, node) => instructionOf(node, backward, after), next);

  function repeat(node: Quantifier<typeof FEATURES>, backward: boolean, next: Instruction): Instruction {
    const { min, max = Number.POSITIVE_INFINITY, greedy } = node;
    const cleared = groups.length > 0 && Object.fromEntries(groupsIn(node).map(({ range }) => [range[0], undefined]));
    const body = sequence(node.body, backward, (attempt) => {
      const { start, count, outer } = attempt.open as Open;
      // A round that matches nothing would repeat for ever.
      if (count >= min && attempt.at === start) return undefined;
      return round(attempt, count + 1, outer);
    });
    const again: Instruction = (attempt) => {
      if (cleared) attempt.captures = { ...attempt.captures, ...cleared };
      return body;
    };
    const leave: Instruction = (attempt) => {
      attempt.open = attempt.open?.outer;
      return next;
    };
    const choose = greedy ? either(again, leave) : either(leave, again);
    const round = (attempt: Attempt, count: number, outer: Open | undefined): Instruction | undefined => {
      attempt.open = { start: attempt.at, count, outer };
      return (count < min ? again : count < max ? choose : leave)(attempt);
    };
    return (attempt) => round(attempt, 0, attempt.open);
  }

  function capture({ body, range }: (typeof groups)[number], backward: boolean, next: Instruction): Instruction {
    const inside = sequence(body, backward, (attempt) => {
      const { start, outer } = attempt.open as Open;
      attempt.captures = { ...attempt.captures, [range[0]]: attempt.text.substring(start, attempt.at) };
      attempt.open = outer;
      return next;
    });
    return (attempt) => {
      attempt.open = { start: attempt.at, count: 0, outer: attempt.open };
      return inside;
    };
  }

  function lookaround(body: Node[], behavior: string, next: Instruction): Instruction {
    const inside = sequence(body, behavior.endsWith("behind"), MATCHED);
    const isNegative = behavior.startsWith("negative");
    return (attempt) => {
      const found = run(inside, attempt.text, attempt);
      if (found) attempt.captures = found.captures;
      return isNegative === !found ? next : undefined;
    };
  }

  function reference(referred: typeof groups, backward: boolean, next: Instruction): Instruction {
    return ({ captures }) => {
      const text = referred.map(({ range }) => captures[range[0]] ?? "").join("");
      // As a pattern, the text is compared under the same flags. Making one is slow.
      countSteps(100 + 10 * text.length);
      const characters = unicode ? [...text] : text.split("");
      return native(characters.map((one) => escaped(one.codePointAt(0) as number)).join(""), backward, next);
    };
  }

  function instructionOf(node: Node, backward: boolean, next: Instruction): Instruction {
    switch (node.type) {
      case "alternative":
        return sequence(node.body, backward, next);
      case "disjunction":
        return node.body
          .map((way) => instructionOf(way, backward, next))
          .reduceRight((later, way) => either(way, later));
      case "quantifier":
        return repeat(node, backward, next);
      case "group":
        if (node.behavior === "normal" && groups.length > 0) return capture(node, backward, next);
        if (node.behavior === "normal" || node.behavior === "ignore") return sequence(node.body, backward, next);
        return lookaround(node.body, node.behavior, next);
      case "reference": {
        const { name, matchIndex } = node;
        const referred = groups.filter((group, at) =>
          name ? group.name?.value === name.value : at + 1 === matchIndex,
        );
        return reference(referred, backward, next);
      }
      default:
        return native(node.type === "value" ? escaped(node.codePoint) : node.raw, backward, next);
    }
  }

  const first = instructionOf(root, false, MATCHED);
  if (flags.includes("y")) return first;
  const search: Instruction = either(
    first,
    native("[^]", false, () => search),
  );
  return search;
}

/** `pattern.test`, for use inside `withinLimit`. */
export function countingTest({ source, flags }: RegExp): (text: string) => boolean {
  let first: Instruction;
  try {
    first = compile(parse(source, flags, FEATURES), flags);
  } catch {
    // Syntax that is newer than the parser cannot be checked safely.
    return stop;
  }
  return (text) => run(first, text, { at: 0, open: undefined, captures: {} }) !== undefined;
}
