// Finds arguments for a read: from recordings, from what other reads have returned, and from the spec's examples.

import { schemasAt } from "../plan/outputs/selection.js";
import { scalarExample } from "../plan/outputs/stub.js";
import type { SharedSchemas, ValueSchema } from "../plan/types.js";
import { alternativesOf } from "../plan/values/alternatives.js";
import type { Entry } from "../recording/read.js";
import { toModel } from "../runtime/convert.js";
import type { OperationDescriptor, Target, Voucher } from "../runtime/descriptor.js";
import { getOwn, type JsonObject } from "../runtime/json.js";
import { getOrInsert, uniqueBy } from "../runtime/maps.js";
import { isSamePath, valuesAt } from "../runtime/paths.js";
import { MASK } from "../runtime/secrets.js";
import { isSecretName } from "../runtime/sensitive.js";
import type { Context } from "../runtime/types.js";
import { tryRead } from "../spec/node.js";
import { routeTo } from "../spec/path-template.js";
import { type Found, type PathValues, Records, valueBeside, type Wanted } from "./records.js";
import type { Read } from "./types.js";

const RECORDED_PER_TOOL = 3;
const MAX_CHOICES = 30;
const MAX_DEPTH = 5;

/** By tool, the latest different arguments that it has succeeded with, latest first. */
export function recordedArguments(entries: Iterable<Entry>, isRead: (tool: string) => boolean) {
  const texts = new Map<string, string[]>();
  for (const entry of entries) {
    if (entry.type !== "call" || entry.outcome !== "ok" || !entry.input || !isRead(entry.tool)) continue;
    const text = JSON.stringify(entry.input);
    if (text.includes(MASK)) continue;
    texts.set(entry.tool, [...new Set([text, ...(texts.get(entry.tool) ?? [])])].slice(0, RECORDED_PER_TOOL));
  }
  return new Map([...texts].map(([tool, list]) => [tool, list.map((text): JsonObject => JSON.parse(text))]));
}

/** A required argument. */
interface Needed extends Wanted {
  arg: string;
  schema: ValueSchema;
  to: Target | undefined;
}

interface Choice {
  value: unknown;
  from?: Found;
}

const placeOf = ({ request }: OperationDescriptor, arg: string) =>
  request.inputs?.find((placement) => "arg" in placement && placement.arg === arg)?.to;

function pathValuesOf(tool: OperationDescriptor, args: JsonObject): PathValues {
  const values: PathValues = new Map();
  for (const [arg, value] of Object.entries(args)) {
    const [location, name = ""] = placeOf(tool, arg) ?? [];
    if (location === "path") values.set(routeTo(tool.request.path, name), value);
  }
  return values;
}

export class ArgumentFinder {
  readonly #shared: SharedSchemas;
  readonly #context: Context;
  /** By API. */
  readonly #records = new Map<string, Records>();
  /** By API and route, the paths through it that have been answered. */
  readonly #answered = new Map<string, PathValues[]>();
  /** By tool, as a model is shown it. */
  readonly #data = new Map<string, unknown[]>();

  constructor(shared: SharedSchemas, context: Context) {
    this.#shared = shared;
    this.#context = context;
  }

  /** Takes note of a call that succeeded. `contents` are its pages, without the rows that the host filters out. */
  learn({ tool }: Read, args: JsonObject, contents: unknown[], data: unknown): void {
    const path = pathValuesOf(tool, args);
    const last = [...path.keys()].sort((a, b) => b.length - a.length)[0];
    if (last !== undefined) getOrInsert(this.#answered, `${tool.api} ${last}`, (): PathValues[] => []).push(path);
    const name = /\{([^}]*)\}[^{]*$/.exec(tool.request.path)?.[1];
    if (last?.endsWith("{}") && name) this.#recordsOf(tool).addValue(name, path.get(last), path);
    getOrInsert(this.#data, tool.name, (): unknown[] => []).push(data);
    for (const content of contents) this.#recordsOf(tool).add(tool, path, content);
  }

  /** Sets of the required arguments, the likeliest first, or else the arguments for which there is no value. */
  guesses(read: Read): { sets: JsonObject[]; lacking: string[] } {
    const needed = this.#neededBy(read);
    const choices = needed.map((each) => this.#choicesFor(read, each));
    // The last variable of the path names the record, which then tells the others.
    const lead = needed.reduce(
      (best, { route = "" }, at) => (route.length > (needed[best]?.route?.length ?? 0) ? at : best),
      0,
    );
    const setOf = ({ value, from }: Choice, rank: number, isPlain: boolean) =>
      needed.map((each, at) => {
        const own = choices[at] as Choice[];
        if (at === lead) return value;
        // Values of one rank come from one row, as `sameRow` wants.
        if (sourcesOf(read.tool, each.arg)) return own[rank]?.value ?? own[0]?.value;
        if (each.route === undefined) return own.at(isPlain ? -1 : 0)?.value;
        return (from && valueBeside(from, each)) ?? own[0]?.value;
      });
    const leads = choices[lead]?.slice(0, MAX_CHOICES) ?? [{ value: undefined }];
    // An example need not be valid, so each set comes again with the plainest values, which are the last choices.
    const sets = [false, true].flatMap((isPlain) => leads.map((choice, rank) => setOf(choice, rank, isPlain)));
    const whole = sets
      .filter((values) => values.every((value) => value !== undefined))
      .map((values) => Object.fromEntries(needed.map((each, at) => [each.arg, fitted(values[at], each.schema)])));
    const lacking = whole.length > 0 ? [] : needed.filter((_, at) => choices[at]?.length === 0).map(({ arg }) => arg);
    return { sets: uniqueBy(whole), lacking };
  }

  #recordsOf({ api }: OperationDescriptor): Records {
    return getOrInsert(this.#records, api, () => new Records());
  }

  #firstAlternative(schema: ValueSchema = {}): ValueSchema {
    return alternativesOf(schema, this.#shared).find(({ type }) => type !== "null") ?? {};
  }

  #neededBy({ tool, plan }: Read): Needed[] {
    const { properties = {}, required = [] } = plan.reach.input;
    return required.map((arg) => {
      const [schema, to] = [this.#firstAlternative(properties[arg]), placeOf(tool, arg)];
      const name = to && to.length > 1 ? (to.at(-1) as string) : arg;
      const route = to?.[0] === "path" ? routeTo(tool.request.path, to[1] as string) : undefined;
      return { arg, name, schema, to, route, isNumber: schema.type === "integer" || schema.type === "number" };
    });
  }

  #choicesFor(read: Read, needed: Needed): Choice[] {
    const { tool } = read;
    const { arg, name, schema, route } = needed;
    const given = (values: unknown[]) => values.filter((value) => value != null).map((value) => ({ value }));
    // What the whitelist does not trust to steer this argument is not trusted here.
    const sources = sourcesOf(tool, arg);
    if (sources)
      return sources.some(({ arg: path }) => path.length > 1)
        ? []
        : given(sources.flatMap((source) => this.#vouchedBy(source)));
    if (isSecretName(name) || tool.secretNames?.includes(arg)) return [];
    // A record's name is never made up.
    const plain = given(route === undefined || schema.enum ? [this.#plainValue(schema, 0)] : []);
    if (tool.linksFrom?.some((source) => source.arg[0] === arg)) return plain;

    const stated = given([tryRead(() => exampleFor(read, needed)), schema.serverDefault]);
    if (schema.enum || schema.type === "object" || schema.type === "boolean") return [...stated, ...plain];
    const found = this.#recordsOf(tool).valuesFor(needed);
    if (route === undefined) return [...stated, ...found.slice(0, 2), ...plain];
    const answered = this.#answered.get(`${tool.api} ${route}`) ?? [];
    const known = answered.map((path) => ({ value: path.get(route), from: { fields: {}, path } }));
    // An example of an id seldom exists, and yet must get its turn.
    const live = uniqueBy([...known, ...found], ({ value, from }) => JSON.stringify([value, [...from.path]]));
    return [...live.slice(0, 2), ...stated, ...live.slice(2)];
  }

  #vouchedBy(source: Voucher): unknown[] {
    if ("context" in source) return [this.#context[source.context]].flat();
    return "tool" in source ? valuesAt(this.#data.get(source.tool), source.path).slice(0, MAX_CHOICES) : [];
  }

  /** The least that the schema accepts. */
  #plainValue(schema: ValueSchema, depth: number): unknown {
    const { type, items, required = [], properties = {}, format, minLength, minimum } = schema;
    const inner = (part: ValueSchema | undefined) => this.#plainValue(this.#firstAlternative(part), depth + 1);
    if (depth > MAX_DEPTH) return undefined;
    if (type === "array") return [inner(items)];
    if (type === "object") return Object.fromEntries(required.map((key) => [key, inner(properties[key])]));
    // A search for one letter is the likeliest to find rows.
    const letters = type === "string" && !format ? "a".repeat(Math.min(minLength || 1, 100)) : undefined;
    return (
      schema.enum?.[0] ??
      scalarExample({ ...(type && { type }), constraints: schema }, letters ?? (minimum || undefined))
    );
  }
}

function sourcesOf({ from = [] }: OperationDescriptor, arg: string) {
  const sources = from.filter((source) => source.arg[0] === arg);
  return sources.length > 0 ? sources : undefined;
}

/** As the model would write it. */
function exampleFor({ tool, operation }: Read, { arg, to }: Needed): unknown {
  if (!to) return undefined;
  const [location, ...path] = to;
  const [body] = operation.body?.content ?? [];
  const parameter = operation.parameters.find((each) => each.in === location && each.name === path[0]);
  const example =
    location === "body"
      ? (path.reduce<unknown>(getOwn, body?.example?.()) ?? (body && schemasAt([body.schema], path)[0]?.example))
      : path.slice(1).reduce<unknown>(getOwn, parameter?.example());
  const rule = tool.inputRules?.find((each) => isSamePath(each.arg, [arg]));
  return rule && example != null ? toModel(example, rule.convert) : example;
}

/** An id is often a number in an answer, and text or an item of a list in a request. */
function fitted(value: unknown, { type, items = {} }: ValueSchema): unknown {
  if (type === "array" && !Array.isArray(value)) return [fitted(value, items)];
  return type === "string" && typeof value === "number" ? String(value) : value;
}
