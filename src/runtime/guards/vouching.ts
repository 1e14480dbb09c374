// `from`, `linksFrom` and `sameRow`: what a call's values need, and whether anything vouches for them.

import type { Input } from "../call.js";
import type { FieldPath, ToolDescriptor, Voucher } from "../descriptor.js";
import { clip, quote } from "../escape.js";
import { denied, misconfigured } from "../failure.js";
import { getOwn, mapJson, writeJson } from "../json.js";
import { getOrInsert } from "../maps.js";
import { formatPath, isSamePath, valuesAt } from "../paths.js";
import type { Context, UnvouchedValue } from "../types.js";
import { Fields, keyOf } from "./facts.js";
import type { History } from "./history.js";
import { rowSourcesOf, rowsOf } from "./same-row.js";

/** One argument under one rule, with all its sources. */
interface Rule {
  rule: "from" | "linksFrom";
  arg: FieldPath;
  argument: string;
  sources: Voucher[];
  fields: Fields[];
}

/** A value that needs vouching for. Any one of `facts` does it, and so can the user or the context. */
export interface Claim extends UnvouchedValue {
  facts: string[];
  /** The value itself, or each value of a row. The user or the context must vouch for them all. */
  parts: { value: unknown; sources: Voucher[] }[];
}

const compiled = new WeakMap<ToolDescriptor, ReturnType<typeof compile>>();

function compile(tool: ToolDescriptor) {
  const rules: Rule[] = [];
  for (const rule of ["from", "linksFrom"] as const) {
    for (const { arg } of tool[rule] ?? []) {
      if (rules.some((known) => known.rule === rule && isSamePath(known.arg, arg))) continue;
      const sources = tool[rule]?.filter((source) => isSamePath(source.arg, arg)) ?? [];
      const fields = sources.flatMap((source) => ("tool" in source ? new Fields(source.tool, [source.path]) : []));
      rules.push({ rule, arg, argument: formatPath(arg), sources, fields });
    }
  }
  const rows = rowSourcesOf(tool).map(({ args, tool, paths }) => ({ args, fields: new Fields(tool, paths) }));
  return { rules, rows };
}

export function claimsOf(tool: ToolDescriptor, input: Input): Claim[] {
  if (!tool.from && !tool.linksFrom) return [];
  const { rules, rows } = getOrInsert(compiled, tool, compile);
  const claims: Claim[] = [];
  for (const { rule, arg, argument, sources, fields } of rules) {
    const values = rule === "from" ? chosenValues(tool, input, arg) : linksAt(tool, input, arg);
    for (const value of new Set(values)) {
      claims.push({ rule, argument, value, facts: factsOf(fields, value), parts: [{ value, sources }] });
    }
  }
  return tool.sameRow ? [...claims, ...rowClaims(tool.sameRow, input, rules, rows)] : claims;
}

const factsOf = (fields: Fields[], value: unknown) =>
  fields.map((each) => each.fact(value)).filter((fact) => fact !== undefined);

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
  const inner = ["anyOf", "oneOf", "allOf", "items"].flatMap((keyword) => getOwn(schema, keyword) ?? []);
  if (inner.some((each) => isRequired(each, path))) return true;
  const field = getOwn(getOwn(schema, "properties"), key);
  if (field === undefined) return false;
  return rest.length > 0 ? isRequired(field, rest) : [getOwn(schema, "required")].flat().includes(key);
}

/** Every string in a value, its keys included. */
export function textsIn(value: unknown): string[] {
  const texts: string[] = [];
  const keep = <T>(part: T) => {
    if (typeof part === "string") texts.push(part);
    return part;
  };
  mapJson(value, keep, keep);
  return texts;
}

function linksAt({ findLinks }: ToolDescriptor, input: Input, arg: FieldPath): string[] {
  if (!findLinks) throw misconfigured("it has linksFrom, and was generated without the means to find links");
  return textsIn(valuesAt(input, arg)).flatMap((text) => findLinks(text));
}

function rowClaims(
  args: FieldPath[],
  input: Input,
  rules: Rule[],
  rows: { args: FieldPath[]; fields: Fields }[],
): Claim[] {
  const nameOf = (paths: FieldPath[]) => paths.map((path) => formatPath(path)).join(" and ");
  const tuples = rowsOf(input, args);
  if (!tuples) {
    const value = args.flatMap((arg) => valuesAt(input, arg));
    return [{ rule: "sameRow", argument: nameOf(args), value, facts: [], parts: [{ value, sources: [] }] }];
  }
  return tuples.flatMap((tuple) => {
    const given = args.filter((_, at) => tuple[at] != null);
    if (given.length < 2) return [];
    const values = tuple.filter((value) => value != null);
    const argument = nameOf(given);
    const facts = factsOf(
      rows.filter((row) => nameOf(row.args) === argument).map(({ fields }) => fields),
      values,
    );
    const parts = given.map((arg, at) => ({
      value: values[at],
      sources: rules.find((each) => each.rule === "from" && isSamePath(each.arg, arg))?.sources ?? [],
    }));
    return { rule: "sameRow", argument, value: values, facts, parts };
  });
}

/** Outside a run there is no history, and only the context can vouch. */
export function unvouchedOf(claims: Claim[], history: History | undefined, context: Context): Claim[] {
  let keysByName: Map<string, Set<string | undefined>> | undefined;
  const inContext = (name: string, value: unknown) => {
    keysByName ??= new Map();
    if (!keysByName.has(name)) {
      const held = context[name];
      keysByName.set(name, new Set((held instanceof Set ? [...held] : [held].flat()).map(keyOf)));
    }
    const key = value === null || value === "" ? undefined : keyOf(value);
    return key !== undefined && keysByName.get(name)?.has(key);
  };
  const vouches = (source: Voucher, value: unknown) =>
    "context" in source
      ? inContext(source.context, value)
      : "user" in source && ["string", "number"].includes(typeof value) && history?.userWords.has(String(value));
  return claims.filter(
    ({ facts, parts }) =>
      !facts.some((fact) => history?.facts.has(fact)) &&
      !parts.every(({ value, sources }) => sources.some((source) => vouches(source, value))),
  );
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
