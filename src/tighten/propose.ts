// From evidence to proposals. None of them can widen a tool.
import { counted } from "../diagnostics/render.js";
import type { ValueSchema } from "../plan/types.js";
import { demandedKeys } from "../plan/value-schema.js";
import { targetOfArgument } from "../review/arguments.js";
import { type Judged, wirePath } from "../review/findings/judged.js";
import { isId } from "../review/findings/steering.js";
import { byText } from "../review/stable-json.js";
import { kindOf } from "../review/values.js";
import { codeSpan, codeSpans } from "../review/wording.js";
import { type AnyReach, directCallsOf } from "../review/workflows.js";
import type { FieldPath } from "../runtime/descriptor.js";
import { reachable } from "../runtime/maps.js";
import { wordsOf } from "../runtime/sensitive.js";
import type { WhitelistData } from "../whitelist/schema.js";
import { type Evidence, lastWord, type Sizes, USER, type Usage } from "./evidence.js";
import type { Steerable, Subjects } from "./subjects.js";

/** What none of 300 runs has used is needed by fewer than 1 in 100, at 95% confidence. */
export const RUNS_TO_REMOVE = 300;
/** A new run exceeds the largest of 20 once in 21 times, and seldom by as much as a cap leaves to spare. */
export const RUNS_TO_CAP = 20;
/** The same amount in many runs is one task repeated, and says little of the next. */
const AMOUNTS_TO_BOUND = 10;

export interface Proposal {
  tool: string;
  /** The argument that it concerns, if it concerns one. */
  input?: FieldPath;
  /** Keys for the input's rules. */
  rules?: Record<string, unknown>;
  /** Keys for the tool's entry. */
  keys?: Record<string, unknown>;
  /** Takes out the input, or else the tool. */
  remove?: true;
  evidence: string;
  /** Why the user must decide on it, or apply it. Absent if `write` applies it. */
  left?: string;
}

export const removesTool = ({ remove, input }: Proposal) => Boolean(remove && !input);

/** One tool, and all that is known about it. */
interface Case {
  name: string;
  judged: Judged;
  usage: Usage;
  evidence: Evidence;
  subjects: Subjects;
  /** A guard that reads a run's history refuses every call outside one. */
  mayNeedRun: boolean;
}

export function propose(subjects: Subjects, evidence: Evidence, whitelist: WhitelistData): Proposal[] {
  const needed = neededTools(subjects, evidence);
  return [...subjects.judged].flatMap(([name, judged]): Proposal[] => {
    if (!needed.has(name)) return [{ tool: name, remove: true, evidence: `None of ${evidence.runs} runs called it.` }];
    const usage = evidence.usageOf(name);
    const mayNeedRun = evidence.hasRuns && !isCalledOutsideRun(name, subjects, evidence);
    const about = { name, judged, usage, evidence, subjects, mayNeedRun };
    const removals = unusedInputs(about);
    const isKept = ({ input }: Proposal) => !removals.some((removal) => removal.input?.[0] === input?.[0]);
    return [...[...sources(about, whitelist), ...bounds(about)].filter(isKept), ...caps(about), ...removals];
  });
}

function toolsNamedBy(reach: Partial<AnyReach> = {}): string[] {
  const { requires = [], from = [], linksFrom = [] } = reach;
  const sources = [...from, ...linksFrom].flatMap((source) => ("tool" in source ? source.tool : []));
  return [...directCallsOf(reach), ...requires, ...sources];
}

/** Those that were called, and those that they name. A host may call an internal one by itself, unrecorded. */
function neededTools({ judged }: Subjects, { runs, tools }: Evidence): Set<string> {
  const isUsed = (name: string) => runs < RUNS_TO_REMOVE || tools.get(name)?.calls || judged.get(name)?.reach.internal;
  return new Set(reachable([...judged.keys()].filter(isUsed), (name) => toolsNamedBy(judged.get(name)?.reach)));
}

const isCalledOutsideRun = (name: string, { around }: Subjects, { tools }: Evidence) =>
  [name, ...around.callers.workflows(name)].some((each) => tools.get(each)?.isCalledOutsideRun);

/** Sets of sources, each with the count of the values that just those could have vouched for. */
type Origins = { sources: string[]; count: number }[];

const originsOf = (usage: Usage | undefined, input: string): Origins =>
  Array.from(usage?.origins.get(input) ?? [], ([key, count]) => ({ sources: JSON.parse(key), count }));

const total = (origins: Origins) => origins.reduce((sum, { count }) => sum + count, 0);
const coveredBy = (origins: Origins, source: string) =>
  total(origins.filter(({ sources }) => sources.includes(source)));

/** The fewest sources that vouch for all that any does, so that a field which matched by chance is left out. */
function chooseSources(origins: Origins, input: string): string[] {
  const chosen: string[] = [];
  for (let rest = origins.filter(({ sources }) => sources.length > 0); rest.length > 0; ) {
    const affinity = (source: string) => (source === USER ? 2 : Number(lastWord(source) === lastWord(input)));
    const ranked = [...new Set(rest.flatMap(({ sources }) => sources))]
      .map((source) => ({ source, count: coveredBy(rest, source), affinity: affinity(source) }))
      .sort((a, b) => b.count - a.count || b.affinity - a.affinity || byText(a.source, b.source));
    const best = ranked[0]?.source as string;
    chosen.push(best);
    rest = rest.filter(({ sources }) => !sources.includes(best));
  }
  return chosen;
}

/** The values of other tools' inputs of the same name. One word, such as `id`, may mean another thing in each tool. */
function namesakesOf({ judged, subjects, evidence }: Case, { rule, path }: Steerable): Origins {
  const nameIn = ({ reach }: Judged, at: FieldPath) => wordsOf(wirePath(reach, at).at(-1) ?? "");
  const name = nameIn(judged, path);
  if (!name.includes(" ")) return [];
  return [...subjects.steerable].flatMap(([tool, inputs]) =>
    inputs
      .filter((other) => other.rule === rule && nameIn(subjects.judged.get(tool) as Judged, other.path) === name)
      .flatMap((other) => originsOf(evidence.tools.get(tool), other.name)),
  );
}

function sourcesText(origins: Origins, chosen: string[], noun: string): string {
  const all = total(origins);
  const counts = chosen.map((source, at) => {
    const count = coveredBy(origins, source);
    return at === 0
      ? `${count} of ${counted(all, noun)} came from ${codeSpan(source)}`
      : `${count} from ${codeSpan(source)}`;
  });
  const none = total(origins.filter(({ sources }) => sources.length === 0));
  if (none === all) return `None of ${counted(all, noun)} came from a source that is safe to name.`;
  return `${counts.join(", ")}.${none > 0 ? ` ${none} had no source that is safe to name.` : ""}`;
}

/** A limit on an input that may be left out must say so. An item of a list is there whenever its fields are. */
function stayingOptional({ judged: { reach }, subjects }: Case, path: FieldPath) {
  const { read } = subjects.around;
  const valuesAt = (at: FieldPath) => read.at([reach.input], at).map(read.value);
  if (valuesAt(path).some((value) => value.default !== undefined)) return undefined;
  for (let depth = path.length - 1; depth >= 0; depth--) {
    const holders = read.at([reach.input], path.slice(0, depth));
    const key = path[depth] as string;
    const lacking = read
      .leaves(holders)
      .filter(({ properties = {}, required = [] }) => key in properties && !required.includes(key));
    if (lacking.length > 0) return { required: false };
    if (read.alternatives(holders).some(({ type }) => type === "array")) break;
  }
  return undefined;
}

function sources(about: Case, whitelist: WhitelistData): Proposal[] {
  const { name, judged, usage, evidence, subjects } = about;
  if (!evidence.hasAnswers || !about.mayNeedRun) return [];
  const { reach, plan } = judged;
  // Under `ask`, a value that its other rules refuse today could be approved.
  const hasRules = Boolean(reach.from ?? reach.linksFrom);
  const written = plan.entry.unvouched ?? whitelist.apis[reach.api]?.unvouched;
  const denies = hasRules ? reach.unvouched !== "ask" : written === "deny";
  const keys = denies || written === "ask" ? undefined : { unvouched: "ask" };
  const unasked = subjects.around.callers
    .workflows(name)
    .filter((each) => subjects.judged.get(each)?.reach.approval !== true);

  return (subjects.steerable.get(name) ?? []).map((input): Proposal => {
    const noun = input.rule === "from" ? "value" : "link";
    const own = originsOf(usage, input.name);
    const origins = own.length > 0 ? own : namesakesOf(about, input);
    const chosen = chooseSources(origins, input.name);
    const found = origins.length > 0 ? sourcesText(origins, chosen, noun) : "";
    const others = found && ` In other inputs of its name, ${found.replace(/^None/, "none")}`;
    const isAllVouched = own.length > 0 && own.every((each) => each.sources.length > 0);
    const left =
      denies && !isAllVouched
        ? "The tool refuses what nothing vouches for, and the runs do not show that these sources are enough."
        : !denies && unasked.length > 0 && `Every call of ${codeSpans(unasked)} would then need approval.`;
    return {
      tool: name,
      input: input.path,
      rules: {
        [input.rule]: chosen.length > 1 ? chosen : (chosen[0] ?? USER),
        ...(input.rule === "from" && stayingOptional(about, input.path)),
      },
      ...(keys && { keys }),
      evidence: own.length > 0 ? found : `No run gave it a ${noun}.${others}`,
      ...(left && { left }),
    };
  });
}

/** Twice as much, rounded up to one digit: 130 gives 300. */
function withRoom(most: number): number {
  const unit = 10 ** Math.floor(Math.log10(2 * most));
  return Number((Math.ceil((2 * most) / unit) * unit).toPrecision(2));
}

const countWithRoom = (most: number) => Math.max(withRoom(Math.max(most, 1)), most + 2);

const canCap = ({ judged, usage }: Case) => judged.reach.effect !== "read" && usage.runs >= RUNS_TO_CAP;

/** The arguments that are amounts or lists. A number that names a record has no size. */
function measured({ name: tool, judged, usage, subjects }: Case) {
  const { reach } = judged;
  const guarded = [
    ...(subjects.steerable.get(tool) ?? []).map(({ path }) => path),
    ...(reach.from ?? []).map(({ arg }) => arg),
  ];
  return Object.entries(reach.input.properties ?? {}).flatMap(([name, schema]) => {
    const sizes = usage.sizes.get(name);
    const [value, other] = subjects.around.read.value(schema).alternatives;
    if (!sizes || !Number.isFinite(sizes.most) || !value || other || value.enum) return [];
    if (kindOf(value) === "array") return sizes.count >= RUNS_TO_CAP ? { name, sizes, value, isList: true } : [];
    const isName =
      guarded.some(([first]) => first === name) ||
      [[name], wirePath(reach, [name])].some(isId) ||
      targetOfArgument(reach, [name])?.[0] === "path";
    const isConverted = reach.inputRules?.some(({ arg }) => arg[0] === name);
    const isVaried = sizes.distinct.size >= AMOUNTS_TO_BOUND || sizes.count >= RUNS_TO_REMOVE;
    const isAmount = kindOf(value) === "number" && !isName && !isConverted && sizes.most > 0;
    return isAmount && isVaried ? { name, sizes, value, isList: false } : [];
  });
}

function amountRules({ least, most }: Sizes, value: ValueSchema) {
  const [minimum, maximum] = [least < 0 ? -withRoom(-least) : 0, withRoom(most)];
  return {
    ...(minimum > (value.minimum ?? value.exclusiveMinimum ?? -Infinity) && { minimum }),
    ...(maximum < (value.maximum ?? value.exclusiveMaximum ?? Infinity) && { maximum }),
  };
}

function bounds(about: Case): Proposal[] {
  return (canCap(about) ? measured(about) : []).flatMap(({ name, sizes, value, isList }) => {
    const { count, least, most } = sizes;
    const maxItems = countWithRoom(most);
    const rules = isList ? { ...(maxItems < (value.maxItems ?? Infinity) && { maxItems }) } : amountRules(sizes, value);
    const evidence = isList
      ? `The longest of ${count} lists had ${counted(most, "item")}.`
      : `${count} values lay between ${least} and ${most}.`;
    if (Object.keys(rules).length === 0) return [];
    return {
      tool: about.name,
      input: [name],
      rules: { ...rules, ...(!isList && stayingOptional(about, [name])) },
      evidence,
    };
  });
}

function caps(about: Case): Proposal[] {
  if (!canCap(about) || !about.mayNeedRun) return [];
  const { name: tool, judged, usage } = about;
  const { reach, plan } = judged;
  const proposals: Proposal[] = [];
  const maxCalls = countWithRoom(usage.mostInRun);
  if (maxCalls < (reach.maxCalls ?? Infinity)) {
    const evidence = `None of ${usage.runs} runs made more than ${counted(usage.mostInRun, "call")}.`;
    proposals.push({ tool, keys: { maxCalls }, evidence });
  }
  for (const { name, sizes, isList } of measured(about)) {
    // A call that leaves out a summed argument is refused.
    if (isList || sizes.count < usage.calls || !demandedKeys(reach.input).includes(name)) continue;
    const max = withRoom(sizes.mostInRun);
    if (max >= (plan.entry.maxTotal?.[name] ?? Infinity)) continue;
    const evidence = `In none of ${usage.runs} runs did it add up to more than ${Number(sizes.mostInRun.toPrecision(12))}.`;
    proposals.push({ tool, input: [name], keys: { maxTotal: { [name]: max } }, evidence });
  }
  return proposals;
}

/** A workflow's hook is typed by its arguments, and an input with a default is sent whether or not it is given. */
function unusedInputs({ name: tool, judged, usage }: Case): Proposal[] {
  const { reach } = judged;
  if (usage.runs < RUNS_TO_REMOVE || reach.run) return [];
  const required = demandedKeys(reach.input);
  return Object.keys(reach.input.properties ?? {})
    .filter((name) => !usage.given.has(name) && !required.includes(name) && targetOfArgument(reach, [name]))
    .map((name) => ({
      tool,
      input: [name],
      remove: true,
      evidence: `None of ${usage.runs} runs that called it gave it.`,
    }));
}
