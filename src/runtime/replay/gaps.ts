// What a recording lacks, and so which of the guards' answers cannot be trusted.
import type { FieldPath, ToolDescriptor, Voucher } from "../descriptor.js";
import { called } from "../guards/facts.js";
import { totalsOf } from "../guards/limits.js";
import type { Claim } from "../guards/vouching.js";
import { getOwn, isObject } from "../json.js";
import { formatPath, isSamePath, overlaps, valuesAt } from "../paths.js";
import { isMaskedName } from "../pipeline/audit.js";
import { outputDigestOf } from "../pipeline/recorder.js";
import type { CallScope } from "../pipeline/scope.js";
import { MASK } from "../secrets.js";
import type { Context, GuardName, RecordedRestore } from "../types.js";
import type { CallEntry } from "./events.js";

/** Why a guard's answer is not known. */
export interface Doubt {
  guard: GuardName;
  reason: string;
}

/** The paths of the values that a secret has been taken out of. */
export function maskedPaths(value: unknown, path: FieldPath = [], found: FieldPath[] = []): FieldPath[] {
  if (typeof value === "string" && value.includes(MASK)) found.push(path);
  else if (Array.isArray(value)) for (const item of value) maskedPaths(item, path, found);
  else if (isObject(value)) for (const key of Object.keys(value)) maskedPaths(value[key], [...path, key], found);
  return found;
}

/** The guards that need the value of any of these arguments. */
export function guardsReading(
  tool: ToolDescriptor,
  paths: FieldPath[],
  userWrote: CallEntry["userWrote"],
): GuardName[] {
  const { from = [], linksFrom = [], sameRow = [], maxTotal = [], timeBounds = [], target, approval } = tool;
  const inConditions = target?.where?.flatMap((each) => ("input" in each ? [each.input] : [])) ?? [];
  // Whether the user wrote a masked value is enough if that vouches for it, or if nothing else could.
  const isDecided = (arg: FieldPath) => {
    const wrote = getOwn(userWrote, formatPath(arg));
    if (wrote === undefined) return false;
    const sources = from.filter((each) => isSamePath(each.arg, arg));
    const isUser = (source: Voucher) => "user" in source;
    return wrote ? sources.some(isUser) : sources.every(isUser);
  };
  const read: [GuardName, FieldPath[]][] = [
    ["input", paths.filter((path) => isConstrained(tool.inputSchema, path))],
    ["timeBounds", timeBounds.map(({ path }) => path)],
    ["from", from.map(({ arg }) => arg).filter((arg) => !isDecided(arg))],
    ["linksFrom", linksFrom.map(({ arg }) => arg)],
    ["sameRow", sameRow],
    ["maxTotal", [...maxTotal, ...totalsOf(tool)].map(({ path }) => path)],
    ["target", [...(target?.args.map((each) => each.from) ?? []), ...inConditions]],
    ["validate", tool.validate ? [[]] : []],
    ["approval", typeof approval === "object" ? approval.unless.map(({ path }) => path) : []],
  ];
  return read.flatMap(([guard, own]) => (own.some((path) => paths.some((each) => overlaps(path, each))) ? guard : []));
}

const ANNOTATIONS = ["description", "default", "title", "examples"];

/** Whether the schema asks more of the value at this path than that it be text. */
function isConstrained(schema: unknown, path: FieldPath): boolean {
  if (!isObject(schema)) return false;
  const { type, properties, additionalProperties, items, anyOf, ...rest } = schema;
  const inner = [anyOf ?? [], items ?? []].flat();
  if ("$ref" in rest || inner.some((each) => isConstrained(each, path))) return true;
  const [key, ...below] = path;
  if (key !== undefined) return isConstrained(getOwn(properties, key) ?? additionalProperties, below);
  const isText = [type ?? "string"].flat().every((each) => each === "string" || each === "null");
  return !isText || Object.keys(rest).some((keyword) => !ANNOTATIONS.includes(keyword));
}

/** Whether today's tool would have shown a value at this path that the recorded answer does not hold. */
export function mayLack(entry: CallEntry, tool: ToolDescriptor, path: FieldPath): boolean {
  if (entry.data === undefined) return entry.bytes === undefined;
  const isOtherOutput = entry.outputDigest !== undefined && entry.outputDigest !== outputDigestOf(tool);
  return path.some(isMaskedName) || (isOtherOutput && valuesAt(entry.data, path).length === 0);
}

/** The context that a call's guards had. A value that was not recorded is the mask. */
export function contextOf(entries: CallEntry[]): Context {
  const unread = entries.flatMap(({ unreadContext = [] }) => unreadContext.map((key) => [key, MASK]));
  return Object.fromEntries([...unread, ...entries.flatMap(({ context = {} }) => Object.entries(context))]);
}

export const lacksContext = (entry: CallEntry, context: Context, key: string) =>
  entry.recording === undefined || maskedPaths(getOwn(context, key)).length > 0;

export const isSameTool = ({ lockDigest }: CallEntry, tool: ToolDescriptor | undefined) =>
  lockDigest !== undefined && lockDigest === tool?.lockDigest;

const fieldKey = (tool: string, path: FieldPath) => JSON.stringify([tool, path]);

/** What one run's history would hold, had it been recorded. */
export class HistoryGaps {
  /** The snapshot that it began with, which has only what the rules of that time needed. */
  start: RecordedRestore | undefined;
  /** Tools that may have succeeded, and whose answers are not known. */
  readonly #tools = new Set<string>();
  readonly #fields = new Set<string>();
  readonly #scope: CallScope;

  constructor(scope: CallScope) {
    this.#scope = scope;
  }

  addUnanswered(tool: string): void {
    this.#tools.add(tool);
  }

  addAnswered(entry: CallEntry, tool: ToolDescriptor): void {
    for (const { paths } of this.#scope.runs.watched.get(tool.name) ?? []) {
      for (const path of paths) if (mayLack(entry, tool, path)) this.#fields.add(fieldKey(tool.name, path));
    }
  }

  mayHaveCalled(tool: string): boolean {
    return this.#tools.has(tool);
  }

  /** Whether the tool had calls before the snapshot, which its caps of that time may not have counted. */
  lacksCountsOf(tool: ToolDescriptor, entry: CallEntry): boolean {
    return !isSameTool(entry, tool) && (this.start?.facts.includes(called(tool.name)) ?? false);
  }

  /** Why the claim might have been vouched for after all. */
  doubtOn({ parts }: Claim, entry: CallEntry, context: Context): string | undefined {
    const reasons = parts.flatMap(({ sources }) => sources.map((source) => this.#gapIn(source, entry, context)));
    return reasons.find(Boolean);
  }

  #gapIn(source: Voucher, entry: CallEntry, context: Context): string | undefined {
    if ("context" in source)
      return lacksContext(entry, context, source.context) ? `the context's ${source.context}` : undefined;
    const isSameRule = isSameTool(entry, this.#scope.tools.get(entry.tool)?.descriptor);
    if ("user" in source)
      return entry.recording === undefined || (this.start && !isSameRule) ? "the user's words" : undefined;
    const isInSnapshot = isSameRule && !source.path.some(isMaskedName);
    if (!isInSnapshot && this.start?.facts.includes(called(source.tool))) return "the start of the run";
    const isLacking = this.#tools.has(source.tool) || this.#fields.has(fieldKey(source.tool, source.path));
    return isLacking ? `an answer of ${source.tool}` : undefined;
  }
}
