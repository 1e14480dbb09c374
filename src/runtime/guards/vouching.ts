// `from`, `linksFrom` and `sameRow`: what a call's values need, and whether anything vouches for them.

import type { Input } from "../call.js";
import type { FieldPath, ToolDescriptor, Voucher } from "../descriptor.js";
import { clip, quote } from "../escape.js";
import { denied, misconfigured } from "../failure.js";
import { getOwn, mapJson, writeJson } from "../json.js";
import { getOrInsert, uniqueBy } from "../maps.js";
import { formatPath, isSamePath, valuesAt } from "../paths.js";
import type { Context, UnvouchedValue } from "../types.js";
import { Fields, keysOfAll, soughtKeys } from "./facts.js";
import type { History } from "./history.js";
import { rowSourcesOf, rowsOf } from "./same-row.js";

/** One argument under one rule, with all its sources. */
interface Rule {
  rule: "from" | "linksFrom";
  arg: FieldPath;
  argument: string;
  sources: Voucher[];
  fields: Fields[];
  /** The keys of what the argument's own default holds, which needs no source. */
  defaults: Set<string>;
}

interface Part {
  value: unknown;
  /** Of a link, each place where it may end. Any one of them may be the vouched link. */
  readings?: string[];
  keys: string[];
  sources: Voucher[];
}

/** A value that needs vouching for. Any one of `facts` does it, and so can the user or the context. */
export interface Claim extends UnvouchedValue {
  facts: string[];
  /** The value itself, or each value of a row. The user or the context must vouch for them all. */
  parts: Part[];
}

const compiled = new WeakMap<ToolDescriptor, ReturnType<typeof compile>>();

function compile(tool: ToolDescriptor) {
  const rules: Rule[] = [];
  for (const rule of ["from", "linksFrom"] as const) {
    for (const arg of uniqueBy(tool[rule]?.map(({ arg }) => arg) ?? [])) {
      const sources = tool[rule]?.filter((source) => isSamePath(source.arg, arg)) ?? [];
      const fields = sources.flatMap((source) => ("tool" in source ? new Fields(source.tool, [source.path]) : []));
      const preset = defaultsAt(tool.inputSchema, arg);
      const defaults = keysOfAll(rule === "from" ? preset : linksIn(tool, preset).flat());
      rules.push({ rule, arg, argument: formatPath(arg), sources, fields, defaults });
    }
  }
  const rows = rowSourcesOf(tool).map(({ args, tool, paths }) => ({ args, fields: new Fields(tool, paths) }));
  return { rules, rows };
}

export const valueClaims = (tool: ToolDescriptor, input: Input) =>
  claimsUnder("from", tool, ({ arg, sources }) =>
    [...new Set(chosenValues(tool, input, arg))].map((value) => partOf(value, sources)),
  );

export const linkClaims = (tool: ToolDescriptor, input: Input) =>
  claimsUnder("linksFrom", tool, ({ arg, sources }) =>
    linksIn(tool, valuesAt(input, arg)).map((readings) => linkPart(readings, sources)),
  );

function claimsUnder(key: Rule["rule"], tool: ToolDescriptor, partsOf: (rule: Rule) => Part[]): Claim[] {
  const claims: Claim[] = [];
  for (const rule of getOrInsert(compiled, tool, compile).rules) {
    if (rule.rule !== key) continue;
    for (const part of partsOf(rule)) {
      if (isAmong(part, rule.defaults)) continue;
      const facts = rule.fields.flatMap((each) => each.facts([part.keys]));
      claims.push({ rule: key, argument: rule.argument, value: part.value, facts, parts: [part] });
    }
  }
  return claims;
}

const partOf = (value: unknown, sources: Voucher[]): Part => ({ value, keys: soughtKeys(value), sources });

function linkPart(readings: string[], sources: Voucher[]): Part {
  return { value: readings[0], readings, keys: readings.flatMap((link) => soughtKeys(link, true)), sources };
}

export const isAmong = ({ keys }: Part, known: Set<string>) => keys.some((key) => known.has(key));

const innerSchemas = (schema: unknown) =>
  ["anyOf", "oneOf", "allOf", "items"].flatMap((keyword) => getOwn(schema, keyword) ?? []);

/** The values that the defaults on this path put at its end. The generator shows none of the spec's on such a path. */
function defaultsAt(schema: unknown, path: FieldPath): unknown[] {
  const [key, ...rest] = path;
  if (key === undefined || schema === undefined) return [];
  const field = getOwn(getOwn(schema, "properties"), key);
  const inner = innerSchemas(schema).flatMap((each) => defaultsAt(each, path));
  return [...valuesAt(getOwn(field, "default"), rest), ...defaultsAt(field, rest), ...inner];
}

/** Where an argument may be left out, null and an empty list say the same. Elsewhere they are values like any other. */
function chosenValues({ inputSchema }: ToolDescriptor, input: Input, arg: FieldPath): unknown[] {
  const key = arg.at(-1) ?? "";
  const given = valuesAt(input, arg.slice(0, -1)).map((parent) => getOwn(parent, key));
  if (!given.some(isNothing)) return valuesAt(given, []);
  const values = valuesAt(
    given.filter((value) => !isNothing(value)),
    [],
  );
  return isRequired(inputSchema, arg) ? [...values, ...given.filter(isNothing)] : values;
}

const isNothing = (value: unknown) => value === null || (Array.isArray(value) && value.length === 0);

function isRequired(schema: unknown, path: FieldPath): boolean {
  const [key = "", ...rest] = path;
  if (getOwn(schema, "$ref")) return true;
  if (innerSchemas(schema).some((each) => isRequired(each, path))) return true;
  const field = getOwn(getOwn(schema, "properties"), key);
  if (field === undefined) return false;
  return rest.length > 0 ? isRequired(field, rest) : [getOwn(schema, "required")].flat().includes(key);
}

/** Every string in a value, its keys included. */
function textsIn(value: unknown): string[] {
  const texts: string[] = [];
  const keep = <T>(part: T) => {
    if (typeof part === "string") texts.push(part);
    return part;
  };
  mapJson(value, keep, keep);
  return texts;
}

/** The readings of each link in a value. */
export function linksIn({ findLinks }: ToolDescriptor, value: unknown): string[][] {
  if (!findLinks) throw misconfigured("it has linksFrom, and was generated without the means to find links");
  return uniqueBy(textsIn(value).flatMap((text) => findLinks(text)));
}

export function rowClaims(tool: ToolDescriptor, input: Input): Claim[] {
  const { sameRow: args = [] } = tool;
  const { rules, rows } = getOrInsert(compiled, tool, compile);
  const nameOf = (paths: FieldPath[]) => paths.map((path) => formatPath(path)).join(" and ");
  const tuples = rowsOf(input, args);
  if (!tuples) {
    const value = args.flatMap((arg) => valuesAt(input, arg));
    return [{ rule: "sameRow", argument: nameOf(args), value, facts: [], parts: [partOf(value, [])] }];
  }
  return tuples.flatMap((tuple) => {
    const given = args.filter((_, at) => tuple[at] != null);
    if (given.length < 2) return [];
    const values = tuple.filter((value) => value != null);
    const argument = nameOf(given);
    const columns = given.map((arg, at) => {
      const rule = rules.find((each) => each.rule === "from" && isSamePath(each.arg, arg));
      const part = partOf(values[at], rule?.sources ?? []);
      return { part, isDefault: rule !== undefined && isAmong(part, rule.defaults) };
    });
    const keys = columns.map(({ part }) => part.keys);
    const facts = rows.filter((row) => nameOf(row.args) === argument).flatMap(({ fields }) => fields.facts(keys));
    const parts = columns.filter(({ isDefault }) => !isDefault).map(({ part }) => part);
    return { rule: "sameRow", argument, value: values, facts, parts };
  });
}

/** Outside a run there is no history, and only the context can vouch. */
export function unvouchedOf(claims: Claim[], history: History | undefined, context: Context): Claim[] {
  const keysByName = new Map<string, Set<string>>();
  const keysAt = (name: string) => {
    const held = context[name];
    const values = held instanceof Set ? [...held] : [held].flat();
    return keysOfAll(values.filter((value) => value !== null && value !== ""));
  };
  const vouches = (source: Voucher, part: Part) =>
    "context" in source
      ? isAmong(part, getOrInsert(keysByName, source.context, keysAt))
      : "user" in source && history !== undefined && isWritten(part, history);
  const unvouched = claims.filter(
    ({ facts, parts }) =>
      !facts.some((fact) => history?.facts.has(fact)) &&
      !parts.every((part) => part.sources.some((source) => vouches(source, part))),
  );
  // A link may stand twice, before different punctuation.
  return uniqueBy(unvouched, (claim) => (claim.rule === "linksFrom" ? `${claim.argument} ${claim.value}` : claim));
}

function isWritten({ value, readings }: Part, { userWords }: History): boolean {
  if (readings) return readings.some((link) => userWords.hasLink(link));
  return typeof value === "number" ? userWords.hasNumber(value) : typeof value === "string" && userWords.has(value);
}

export function unvouchedFailure({ rule, argument, value, parts }: Claim) {
  const shown = typeof value === "string" ? quote(clip(value, 200)) : clip(writeJson(value), 200);
  const sources = parts.flatMap((part) => part.sources);
  const tools = [...new Set(sources.flatMap((source) => ("tool" in source ? source.tool : [])))].join(" or ");
  if (sources.length === 0) return denied(`${argument} have too many values to check. Send fewer at a time.`);
  if (rule === "sameRow") {
    return denied(`${argument} must come from one row of ${tools}, and ${shown} do not. Use the values of one row.`);
  }
  const allowed = [...new Set(sources.map(describe))].join(", or ");
  const orAsk = sources.some((source) => "user" in source) ? ", or ask the user" : "";
  if (rule === "linksFrom") {
    return denied(`Each link in ${argument} must be ${allowed}, and ${shown} is not. Leave it out${orAsk}.`);
  }
  const advice = tools ? `Call ${tools} and use one of those` : "Use one of those";
  return denied(`${argument} must be ${allowed}, and ${shown} is not. ${advice}${orAsk}.`);
}

function describe(source: Voucher): string {
  if ("user" in source) return "written by the user";
  if ("context" in source) return `one of the host's ${source.context}`;
  const field = source.path.length > 0 ? ` as ${formatPath(source.path)}` : "";
  return `a value that ${source.tool} has returned${field} in this run`;
}
