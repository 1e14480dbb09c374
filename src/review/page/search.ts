// Finds an agent's tools by words, and says why each one matches. Fields and operations are matched as `who` does.

import { operationText } from "../../runtime/descriptor.js";
import { getOrInsert } from "../../runtime/maps.js";
import { formatPath } from "../../runtime/paths.js";
import { isDestructive } from "../facts.js";
import { type FieldSide, fieldGlob, fieldGlobFault, fieldSteps } from "../matching/fields.js";
import { isLiteral, withTightChoices } from "../matching/globs.js";
import { operationGlob, operationGlobFault } from "../matching/operations.js";
import { WAYS } from "../unnamed-outputs.js";
import { type ValueReader, valueReader } from "../values.js";
import { codeSpan } from "../wording.js";
import { fields } from "./data.js";
import { wordsIn } from "./lists.js";
import type { AgentData, PageTool } from "./types.js";

/** `isOpen`: the spec leaves room for the field, and does not name it. */
interface Hit {
  reason: string;
  isOpen?: boolean;
}

type Test = (tool: PageTool) => Hit | undefined;

/** Makes the test for one lower-case word. */
type Question = (word: string, read: ValueReader) => Test;

const holds = (word: string) => (text: string) => text.toLowerCase().includes(word);
const hit = (reason: string | false | undefined): Hit | undefined => (reason ? { reason } : undefined);

/** The first that is sure, or else the first. */
function bestOf<Item>(items: Item[], hitOf: (item: Item) => Hit | undefined): Hit | undefined {
  let open: Hit | undefined;
  for (const item of items) {
    const found = hitOf(item);
    if (found && !found.isOpen) return found;
    open ??= found;
  }
  return open;
}

function anyOf(...tests: Test[]): Test {
  return (tool) => bestOf(tests, (test) => test(tool));
}

/** The word as a glob and, if it has no wildcard, at any depth and as a part of a name. */
function globsFor(word: string): string[] {
  if (fieldGlobFault(word)) return [];
  if (!isLiteral(word)) return [word];
  const steps = fieldSteps(word);
  const anywhere = [`**.${word}`, ["**", ...steps.map((step) => `*${step}*`)].join(".")];
  // Only a glob's first step can be a location, as in `query.email`.
  return steps.length > 1 ? [word, ...anywhere] : anywhere;
}

const VERBS = { outputs: ["shows", "may show it in"], inputs: ["sets", "may set it in"] };

/** Each renamed output's path in the whole body, with the model's name for it. */
const aliasesOf = ({ shownAs = {}, unwrap }: PageTool) =>
  Object.entries(shownAs).map(([path, alias]) => ({ field: unwrap ? `${unwrap}.${path}` : path, alias }));

/** What the model calls a field, where the API calls it otherwise. */
function aliasOf(tool: PageTool, side: FieldSide, field: string) {
  if (side === "outputs") return aliasesOf(tool).find((each) => each.field === field)?.alias;
  return tool.arguments.find(({ name, sentAs }) => sentAs.includes(field) && !field.endsWith(`.${name}`))?.name;
}

function byField(side: FieldSide, word: string, read: ValueReader): Test {
  const [sure, open] = VERBS[side];
  const tests = globsFor(word).map((glob): Test => {
    const find = fieldGlob(glob, read);
    return (tool) =>
      bestOf(find(tool.reach[side]), (match) => {
        const alias = aliasOf(tool, side, match.field);
        const how = [alias && `as ${codeSpan(alias)}`, match.way && WAYS[match.way].words].filter(Boolean);
        return { reason: [match.open ? open : sure, codeSpan(match.field), ...how].join(" "), isOpen: match.open };
      });
  });
  return anyOf(...tests);
}

/** A used field whose `format` is this word, such as `email` or `idn-email`, whatever its name. */
function withFormat(indexes: number[], word: string): string[] | undefined {
  for (const { name, state, format, fields: below = [] } of indexes.flatMap((index) => fields[index] ?? [])) {
    if (state === "withheld" || state === "hidden" || state === "bound") continue;
    const path = `-${format ?? ""}`.toLowerCase().endsWith(`-${word}`) ? [] : withFormat(below, word);
    if (path) return [name, ...path];
  }
  return undefined;
}

function byFormat(side: FieldSide, word: string): Test {
  return (tool) => {
    const path = withFormat(tool[side], word);
    return hit(path && `${VERBS[side][0]} ${codeSpan(formatPath(path))}, whose format is ${codeSpan(word)}`);
  };
}

function byAlias(word: string): Test {
  return (tool) => {
    const found = aliasesOf(tool).find(({ alias }) => holds(word)(alias));
    return hit(found && `shows ${codeSpan(found.field)} as ${codeSpan(found.alias)}`);
  };
}

function byArgument(word: string): Test {
  return (tool) => {
    const names = tool.arguments.flatMap(({ name, fields: keys }) => [name, ...keys.map((key) => `${name}.${key}`)]);
    const taken = names.find(holds(word));
    return hit(taken && `takes ${codeSpan(taken)}`);
  };
}

const sees: Question = (word, read) => anyOf(byField("outputs", word, read), byAlias(word), byFormat("outputs", word));
const sets: Question = (word, read) => anyOf(byField("inputs", word, read), byArgument(word), byFormat("inputs", word));

const calls: Question = (word) => {
  // By itself, a word may be a glob's path, an operationId, or its method.
  const globs = [word, `${word} /**`].filter((glob) => !operationGlobFault(glob)).map(operationGlob);
  const asksForDestructive = ["delete", "destructive"].some((name) => name.startsWith(word));
  return (tool) => {
    const called = tool.reach.calls.find(
      (each) => [operationText(each), each.id ?? ""].some(holds(word)) || globs.some((matches) => matches(each)),
    );
    if (called)
      return hit(`${called === tool.reach.calls[0] ? "calls" : "first reads"} ${codeSpan(operationText(called))}`);
    const own = asksForDestructive && isDestructive(tool) && tool.operation;
    return hit(own && `calls ${codeSpan(operationText(own))}, which is destructive`);
  };
};

export const QUESTIONS: Record<string, Question> = {
  "See a field": sees,
  "Set an input": sets,
  "Call an operation": calls,
};

/** A workflow or a guard reaches whatever its steps do. */
function withSteps(test: Test, tools: Map<string, PageTool>): Test {
  return (tool) =>
    bestOf([tool, ...(tool.steps ?? [])], ({ name }) => {
      const found = test(tools.get(name) ?? tool);
      return found && name !== tool.name
        ? { ...found, reason: `${found.reason} in its step ${codeSpan(name)}` }
        : found;
    });
}

const readers = new Map<AgentData, ValueReader>();

/** With no question, a word may be anywhere. What the model sees or sets is told first. */
function testsFor(agent: AgentData, words: string[], question: Question | undefined): Test[] {
  const read = getOrInsert(readers, agent, () => valueReader(agent.schemas));
  const tools = new Map(agent.tools.map((tool) => [tool.name, tool]));
  return words.map((word) => {
    const ask = (asked: Question) => withSteps(asked(word, read), tools);
    if (question) return ask(question);
    const inName: Test = ({ name }) => hit(holds(word)(name) && "in its name");
    const inDescription: Test = ({ definition }) => hit(holds(word)(definition.description) && "in its description");
    return anyOf(ask(sees), ask(sets), ask(calls), inName, inDescription);
  });
}

export interface Found {
  tool: PageTool;
  reasons: string[];
  /** Lower is better: the very name, a part of it, any other sure match, and one that may be. */
  rank: number;
  /** It matches only where the spec leaves room for the field. */
  isOpen: boolean;
}

function rankOf({ name }: PageTool, words: string[], isOpen: boolean): number {
  if (name === words.join("_")) return 0;
  if (words.every((word) => name.includes(word))) return 1;
  return isOpen ? 3 : 2;
}

/** The tools that match every word, the best first. */
export function searchTools(agent: AgentData, query: string, question?: Question): Found[] {
  const words = wordsIn(withTightChoices(query));
  const tests = testsFor(agent, words, question);
  const found = agent.tools.flatMap((tool) => {
    const hits = tests.flatMap((test) => test(tool) ?? []);
    if (hits.length < tests.length) return [];
    const isOpen = hits.some((each) => each.isOpen);
    return { tool, reasons: [...new Set(hits.map(({ reason }) => reason))], rank: rankOf(tool, words, isOpen), isOpen };
  });
  return found.sort((a, b) => a.rank - b.rank);
}
