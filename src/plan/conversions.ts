// `labels` and `convert`: which fields they fit, and the type that the model then has.

import { toModel } from "../runtime/convert.js";
import type { Conversion, Json, Scalar } from "../runtime/descriptor.js";
import { HOOK, type OutputRules } from "../whitelist/schema.js";
import { defined } from "./compact.js";
import { type Keys, listNames, type Reporter } from "./reporter.js";
import type { HookReference, SharedSchemas, ValueSchema } from "./types.js";
import { NUMERIC_BOUNDS } from "./value-schema.js";
import { alternativesOf, unionOf } from "./values/alternatives.js";
import { violationOf } from "./values/violation.js";

type Rules = Pick<OutputRules, "labels" | "convert">;

interface PlannedConversion {
  convert: Conversion | "html" | HookReference;
  /** The API's type is a string, though the value is a number. */
  asText: boolean;
}

const NUMBERS = ["integer", "number", "string"];

/** `leaves` are the field's types in the spec, through any lists. */
export function planConversion(
  { labels, convert }: Rules,
  leaves: ValueSchema[],
  { name, keys, report }: { name: string; keys: Keys; report: Reporter },
): PlannedConversion | undefined {
  if (!labels && convert === undefined) return undefined;
  const key = labels ? "labels" : "convert";
  const fail = (message: string, hint?: string) => report.error([...keys, key], message, hint);
  if (labels && convert) return fail(`${name} has both labels and convert.`);
  const types = [...new Set(leaves.flatMap(({ type }) => (type && type !== "null" ? type : [])))];
  const refuseUnless = (fitting: string[]) => {
    const fits = types.length === 0 || (!types.includes("object") && types.some((type) => fitting.includes(type)));
    if (!fits) fail(`${name} is of type ${listNames(types)} in the spec, so this ${key} cannot apply to it.`);
    return fits;
  };
  const asText = types.length > 0 && types.every((type) => type === "string");

  if (labels) {
    const pairs = refuseUnless([...NUMBERS, "boolean"]) ? labelPairs(labels, unionOf(leaves), name, fail) : undefined;
    if (pairs?.every(([code, label]) => plainValueOf(String(code)) === undefined && plainValueOf(label) !== undefined))
      report.warn([...keys, key], `The labels of ${name} look like codes, and its codes like labels.`, swapped(labels));
    return pairs && { convert: { labels: pairs }, asText: false };
  }
  if (typeof convert === "string" && HOOK.test(convert))
    return refuseUnless([...NUMBERS, "boolean"]) ? { convert: { hook: convert }, asText } : undefined;
  const isText = convert === "base64" || convert === "html";
  const dated = leaves.find(({ format }) => /^date/.test(format ?? ""));
  if (dated && !isText) return fail(`${name} is a ${dated.format} already, so this convert cannot apply to it.`);
  return refuseUnless(isText ? ["string"] : NUMBERS)
    ? { convert: convert as Conversion, asText: asText && !isText }
    : undefined;
}

function labelPairs(
  labels: Record<string, string>,
  codes: ValueSchema,
  name: string,
  fail: (message: string, hint?: string) => undefined,
): [Scalar, string][] | undefined {
  const words = Object.values(labels);
  if (words.length === 0) return fail(`The labels of ${name} are empty.`, "Write { code: label }.");
  const repeated = words.find((label, at) => words.indexOf(label) < at);
  if (repeated !== undefined) return fail(`Two codes of ${name} have the label ${repeated}.`);
  const codeOf = (text: string) => [plainValueOf(text) ?? text, text].find((code) => !violationOf(code, codes, {}));
  const pairs: [Scalar, string][] = [];
  for (const [text, label] of Object.entries(labels)) {
    const code = codeOf(text);
    if (code === undefined) {
      const reason = violationOf(plainValueOf(text) ?? text, codes, {});
      const hint = codeOf(label) === undefined ? undefined : swapped(labels);
      return fail(`${name} ${reason}, so ${text} is not one of its codes.`, hint);
    }
    pairs.push([code, label]);
  }
  return pairs;
}

/** The number or boolean that prints as this text. A map's keys are all text. */
function plainValueOf(text: string): number | boolean | undefined {
  const value = /^(true|false|-?(0|[1-9]\d{0,14})(\.\d+)?)$/.test(text) ? JSON.parse(text) : undefined;
  return String(value) === text ? value : undefined;
}

function swapped(labels: Record<string, string>): string {
  const pairs = Object.entries(labels).map(([label, code]) => `${code}: ${label}`);
  return `The API's code comes first: { ${listNames(pairs)} }.`;
}

/** The schema with each scalar in it, or in its lists, as the model has it. */
export function convertedSchema(
  schema: ValueSchema,
  convert: PlannedConversion["convert"],
  side: "input" | "data",
  shared: SharedSchemas,
): ValueSchema {
  const members = alternativesOf(schema, shared);
  const hasNull = members.some(({ type }) => type === "null");
  const lists = members
    .filter(({ type }) => type === "array")
    .map((list) => ({ ...list, items: convertedSchema(list.items ?? {}, convert, side, shared) }));
  const objects = members.filter(({ type }) => type === "object");
  const scalars = members.filter(({ type = "any" }) => !/^(array|object|null)$/.test(type));
  if (typeof convert === "object" && "hook" in convert && lists.length === 0)
    return defined({ returnedBy: convert, nullable: hasNull || undefined });
  const converted = scalars.flatMap((scalar) => convertedScalar(scalar, convert, side));
  return unionOf([...lists, ...objects, ...converted, ...(hasNull ? [{ type: "null" } as const] : [])]);
}

function convertedScalar(
  api: ValueSchema,
  convert: PlannedConversion["convert"],
  side: "input" | "data",
): ValueSchema[] {
  if (convert === "base64" || convert === "html") return [{ type: "string" }];
  if (typeof convert === "string") return [{ type: "string", format: "date-time" }];
  if ("hook" in convert) return [];
  if ("labels" in convert) {
    const labels: ValueSchema = { type: "string", enum: convert.labels.map(([, label]) => label) };
    return side === "data" ? [labels, ...unlabelledCodes(api, convert.labels)] : [labels];
  }
  if (side === "data") {
    // An amount with more digits than a number holds arrives as a string.
    const mayBeLong = api.type === "string" || api.format === "int64";
    return mayBeLong ? [{ type: "number" }, { type: "string" }] : [{ type: "number" }];
  }
  const scaled = (amount: unknown) => (amount === undefined ? undefined : Number(toModel(amount, convert)));
  const bounds = Object.fromEntries(NUMERIC_BOUNDS.map((key) => [key, scaled(api[key])]));
  return [
    defined({
      type: "number",
      ...bounds,
      enum: api.enum?.map(scaled) as Json[] | undefined,
      multipleOf: scaled(api.multipleOf ?? 1),
    }),
  ];
}

/** A code with no label is passed on, whether or not the spec lists it. */
function unlabelledCodes({ type, format, enum: members }: ValueSchema, labels: [Scalar, string][]): ValueSchema[] {
  const lacksLabel = (code: Json) => !labels.some(([labelled]) => labelled === code);
  const listed = members?.filter(lacksLabel) ?? [];
  const others = type === "boolean" ? [true, false].filter(lacksLabel) : undefined;
  return [
    ...(listed.length > 0 ? [{ type, enum: listed }] : []),
    ...(others?.length === 0 ? [] : [defined<ValueSchema>({ type, format, enum: others, unlabelled: true })]),
  ];
}
