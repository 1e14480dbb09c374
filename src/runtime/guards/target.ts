// `target`: reads the record that a write acts on, and judges it.
import type { Call, Input } from "../call.js";
import type { TargetCondition, WriteTarget } from "../descriptor.js";
import { clip, oneLine } from "../escape.js";
import { CallFailure, denied, invalidInput } from "../failure.js";
import { Turns } from "../http/gate.js";
import { deepFreeze, getOwn, isBlank, isObject, writeJson } from "../json.js";
import { uniqueBy } from "../maps.js";
import { everyAt, formatPath, rowsAt, setAt, valuesAt } from "../paths.js";
import { testOf, wantedOf } from "../response/filter.js";
import { conditionWords } from "../text/conditions.js";
import type { Context, ErrorKind, ToolFailure, ToolResult } from "../types.js";

/** The reads that a call's guards may make. They are its steps, and never come from the cache. */
export interface GuardReads {
  /** By name, each as a workflow's hook gets it. */
  tools: Record<string, (args?: unknown) => Promise<ToolResult>>;
  /** Whether the model could have made this read itself, and seen all of its data. */
  isOpen(name: string): boolean;
  /** Whether the API has more rows than this result. */
  isPartial(result: ToolResult): boolean;
  /** Cancels those in flight, and refuses more. */
  end(): void;
}

/** A record, with the arguments that it was read by. */
export interface TargetRecord {
  args: Input;
  record: unknown;
}

const MAX_TARGETS = 1000;
const READS_AT_ONCE = 8;
const NOTHING_CHANGED = "Nothing was changed.";

/** The records that a call of this process is between reading and writing. */
const turns = new Turns();

/**
 * A model's parallel calls would each be judged on the record as it was before any of them. A record has two turns: a
 * workflow takes the outer one, its steps the inner one, and any other call both. So a step never waits for a workflow,
 * which could be waiting for the step's own.
 */
export function takeTurn(target: WriteTarget, input: Input, call: Call): Promise<() => void> {
  const records = itemsOf(target, input).map((view) => JSON.stringify(argumentsOf(target, view, call.context)));
  // Turns are taken in the order of their keys, so the outer ones have the lower number.
  const keysAt = (level: number) => records.map((record) => `${level} ${target.tool} ${record}`);
  const isInTurn = call.enclosing.some(({ guardResult }) => guardResult?.endTurn);
  const [outer, inner] = [isInTurn ? [] : keysAt(1), call.isWorkflow ? [] : keysAt(2)];
  return turns.take([...outer, ...inner], call.deadline);
}

/** Gives the records if they all meet the conditions, one for each item of a list. It throws otherwise. */
export async function readTargets(target: WriteTarget, input: Input, call: Call, reads: GuardReads, now?: number) {
  const items = itemsOf(target, input).map((view) => ({ view, args: argumentsOf(target, view, call.context) }));
  const records = new Map<string, unknown>();
  const failures: unknown[] = [];
  const queue = uniqueBy(items.map(({ args }) => args)).entries();
  const readOn = async () => {
    for (const [at, args] of queue) {
      if (failures.length > 0) return;
      await readRecord(target, args, reads).then(
        (record) => records.set(JSON.stringify(args), record),
        (failure) => (failures[at] = failure),
      );
    }
  };
  await call.deadline.race(Promise.all(Array.from({ length: Math.min(items.length, READS_AT_ONCE) }, readOn)));
  call.deadline.check();
  if (failures.length > 0) throw failures.find(Boolean);

  return items.map(({ view, args }): TargetRecord => {
    const record = records.get(JSON.stringify(args));
    const unmet = target.where?.find((condition) => !isMet(condition, record, view, call.context, now));
    if (!unmet) return { args, record: deepFreeze(record) };
    const found = valuesAt(record, unmet.path).map((value) => clip(oneLine(writeJson(value)), 100));
    const has = reads.isOpen(target.tool) ? ` It has ${found.slice(0, 5).join(", ") || "none"}.` : "";
    throw denied(`${nameOf(target, args)} must be one whose ${conditionWords(unmet)}.${has} ${NOTHING_CHANGED}`);
  });
}

/** What a hook, a message and an approver get: the record, or a list of them for a list argument. */
export const targetOf = ({ each }: WriteTarget, records: TargetRecord[]) =>
  each ? Object.freeze(records.map(({ record }) => record)) : records[0]?.record;

const nameOf = ({ each }: WriteTarget, args: Input) =>
  `The record${each ? ` for ${clip(oneLine(Object.values(args).map(writeJson).join(", ")), 100)}` : ""}`;

/** The arguments once for each item of the list, with that item in the list's place. */
function itemsOf({ each }: WriteTarget, input: Input): Input[] {
  if (!each) return [input];
  // To an API, an empty list may mean every record.
  const list = [each.reduce(getOwn, input) ?? []].flat();
  if (list.length === 0 || list.length > MAX_TARGETS)
    throw invalidInput(`${formatPath(each)}: expected 1 to ${MAX_TARGETS} items`);
  return list.map((item) => setAt(input, each, item) as Input);
}

/** The read's arguments. Throws if they or the conditions lack a value, so that no read is made for such a call. */
function argumentsOf({ args, where = [] }: WriteTarget, input: Input, context: Context): Input {
  const needed = [...args.map(({ from }) => from), ...where.flatMap((each) => ("input" in each ? [each.input] : []))];
  // To many APIs a missing amount means all of it, and an empty key no filter.
  const isThere = (value: unknown) => !isBlank(value) && !valuesAt(value, []).some(isBlank);
  const missing = needed.filter((path) => !everyAt(input, path, isThere));
  if (missing.length > 0)
    throw invalidInput(...uniqueBy(missing).map((path) => `${formatPath(path)}: required, to check the record`));
  for (const condition of where) if (!("input" in condition)) wantedOf(condition, context);
  const valueFor = ({ from, asText }: WriteTarget["args"][number]) => {
    const value = from.reduce(getOwn, input);
    return asText && typeof value === "number" ? String(value) : value;
  };
  return Object.fromEntries(args.map((each) => [each.name, valueFor(each)]));
}

/** The host's list is met by any of its values. Each of the model's must match, or one would carry the rest. */
function isMet(condition: TargetCondition, record: unknown, input: Input, context: Context, now?: number): boolean {
  const found = valuesAt(record, condition.path);
  const choices =
    "input" in condition ? valuesAt(input, condition.input).map((value) => [value]) : [wantedOf(condition, context)];
  return choices.every((wanted) =>
    found.some(testOf({ match: condition.match, wanted, isLiteral: "input" in condition }, now)),
  );
}

async function readRecord(target: WriteTarget, args: Input, reads: GuardReads): Promise<unknown> {
  const { tool, rows, isFiltered, where } = target;
  const result = await (reads.tools[tool] as GuardReads["tools"][string])(args);
  const name = nameOf(target, args);
  if (!result.ok) throw unread(name, result, reads.isOpen(tool));
  const records = rows ? (rowsAt(result.data, rows) ?? []) : [result.data];
  const [record] = records;
  if (records.length === 0) throw new CallFailure("not_found", `${name} was not found. ${NOTHING_CHANGED}`);
  // What holds no value, as `{ order: null }`, is known to be a record only if it passes a filter or a condition.
  const isOne = records.length === 1 && isObject(record) && (isFiltered || where || holdsValue(record));
  if (isOne && result.status !== 202 && !reads.isPartial(result)) return record;
  throw denied(`${name} could not be checked, since its read did not give exactly one. ${NOTHING_CHANGED}`);
}

export const holdsValue = (value: unknown): boolean =>
  value !== null && (typeof value !== "object" || Object.values(value).some(holdsValue));

/** Of a write, these would say that it has or may have happened, or that the API has refused it. */
const MISLEADING: ErrorKind[] = ["bad_response", "outcome_unknown", "conflict"];

function unread(name: string, { error }: ToolFailure, isOpen: boolean): CallFailure {
  const kind = MISLEADING.includes(error.kind) ? "denied" : error.kind;
  const happened = kind === "not_found" ? "was not found" : "could not be read";
  const advice = isOpen ? error.message : error.retryable ? "Try again later." : "Do not repeat the call unchanged.";
  return new CallFailure(kind, `${name} ${happened}. ${NOTHING_CHANGED} ${advice}`);
}
