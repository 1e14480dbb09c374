// A tool's arguments, and the places of the request that they and the host fill.

import type { HookReference, Reach, ValueSchema } from "../plan/types.js";
import { demandedKeys } from "../plan/value-schema.js";
import { itemsOf } from "../plan/values/alternatives.js";
import {
  type Conversion,
  EACH_ITEM,
  type FieldPath,
  type Json,
  type Placement,
  type Scalar,
} from "../runtime/descriptor.js";
import { groupBy } from "../runtime/maps.js";
import { formatPath, startsWith } from "../runtime/paths.js";
import { isSource } from "../runtime/sources.js";
import type { ArgumentFacts, Facts } from "./facts.js";
import { keyedBy, ownValue } from "./sets.js";
import { oneLineJson, sameJson } from "./stable-json.js";
import { fieldsBelow, type ValueReader, valueText } from "./values.js";
import { maskingText, originText } from "./wording.js";

export const placementsOf = ({ request }: Reach) => request.inputs ?? [];
export const placementsByTarget = (reach: Reach) => keyedBy(placementsOf(reach), ({ to }) => formatPath(to));
export const withoutLists = (path: readonly string[]) => path.filter((key) => key !== EACH_ITEM);

/** The path in the arguments that fills a place of the request, if the model's value is the last one put there. */
export function argumentPathAt(reach: Reach, target: readonly string[]): FieldPath | undefined {
  const last = placementsOf(reach).findLast(({ to }) => startsWith(target, to));
  return last && "arg" in last ? [last.arg, ...withoutLists(target.slice(last.to.length))] : undefined;
}

/** The schemas of what the model may put at a place of the request. There are none if it has no say there. */
export function modelSchemasAt(reach: Reach, read: ValueReader, target: readonly string[]): ValueSchema[] {
  const path = argumentPathAt(reach, target);
  return path ? read.at([reach.input], path) : [];
}

/** The place of the request that this path in the arguments fills directly, stepping through lists. */
export function targetOfArgument(reach: Reach, [name, ...keys]: FieldPath): string[] | undefined {
  const placement = placementsOf(reach).find((each) => "arg" in each && each.arg === name);
  return placement && [...withoutLists(placement.to), ...keys];
}

/** The arguments whose values reach this placement: directly, through its template, or through the place it copies. */
export function argumentsFilling(reach: Reach, placement: Placement): string[] {
  if ("arg" in placement) return [placement.arg];
  if ("template" in placement) return placement.template.flatMap((part) => (typeof part === "string" ? [] : part.arg));
  if (!("sameAs" in placement)) return [];
  // A copy is never made of a copy. It takes the last value put at or around its source, and any put inside it.
  const originals = placementsOf(reach).filter((each) => !("sameAs" in each));
  const around = originals.findLast(({ to }) => startsWith(placement.sameAs, to));
  const inside = originals.filter(({ to }) => startsWith(to, placement.sameAs));
  return [around ?? [], inside].flat().flatMap((each) => argumentsFilling(reach, each));
}

export const boundInputs = (reach: Reach): Facts["bound"] =>
  placementsOf(reach)
    .filter((placement) => !("arg" in placement))
    .map((placement) => {
      const names = [...new Set(argumentsFilling(reach, placement))];
      const source = originText(placement) + (isSource(placement) ? maskingText(placement) : "");
      return { target: formatPath(placement.to), source, ...(names.length > 0 && { arguments: names }) };
    });

const LIMITS = [
  ...["format", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"],
  ...["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"],
] as (keyof ValueSchema)[];

const enumText = (members: unknown[]) => `one of ${[...new Set(members.map(oneLineJson))].join(", ")}`;

/** The limits on a value that has any of these schemas, and on its items. `lists` are those that it stands in. */
export function limitsOf(read: ValueReader, schemas: ValueSchema[], lists: ValueSchema[] = []): string[] {
  const ownLimits = (schema: ValueSchema) => [
    ...(schema.enum ? [enumText(schema.enum)] : []),
    ...LIMITS.filter((key) => schema[key] !== undefined).map((key) => `${key} ${schema[key]}`),
    ...(schema.patterns ?? []).map((pattern) => `pattern ${pattern}`),
    ...(schema.uniqueItems ? ["uniqueItems"] : []),
    ...(schema.type === "array" && !lists.includes(schema)
      ? limitsOf(read, itemsOf(schema), [...lists, schema]).map((limit) => `each item: ${limit}`)
      : []),
  ];
  const values = schemas.map(read.value);
  const presets = values.flatMap((value) =>
    value.default === undefined ? [] : `default ${oneLineJson(value.default)}`,
  );
  const alternatives = read.alternatives(schemas);
  if (alternatives.length > 1 && alternatives.every((schema) => schema.enum)) {
    return [enumText(alternatives.flatMap((schema) => schema.enum ?? [])), ...new Set(presets)];
  }
  const limits = alternatives.map(ownLimits);
  if (new Set(limits.map(String)).size <= 1) return [...(limits[0] ?? []), ...new Set(presets)];
  // A limit on one member of a union must not read as a limit on the value.
  const members = alternatives.map(({ type = "any value" }, index) =>
    limits[index]?.length ? `${type} (${limits[index].join(", ")})` : type,
  );
  return [[...new Set(members)].join(" or "), ...new Set(presets)];
}

/** The limits on the fields inside an argument. An object that stands at several paths is spelt out at the first. */
function nestedLimits(read: ValueReader, name: string, schema: ValueSchema): string[] {
  const root = { path: [name], schemas: [schema] };
  const fields = fieldsBelow(read, root);
  const lines = new Set<string>();
  const withLimitsInside = new Set<string>();
  // The members of a union may each have a field at one path.
  for (const [path, atPath] of groupBy(fields, (field) => formatPath(field.path))) {
    const schemas = atPath.flatMap((field) => field.schemas);
    const limits = limitsOf(read, schemas);
    if (limits.length === 0) continue;
    lines.add(`${path}: ${limits.join(", ")}`);
    const keys = atPath[0]?.path ?? [];
    for (let length = 1; length < keys.length; length++) withLimitsInside.add(formatPath(keys.slice(0, length)));
  }
  const firstPaths = new Map<ValueSchema, string>();
  for (const field of [root, ...fields]) {
    const path = formatPath(field.path);
    for (const leaf of read.leaves(field.schemas).filter(({ type }) => type === "object")) {
      const first = firstPaths.get(leaf) ?? path;
      firstPaths.set(leaf, first);
      if (first !== path && withLimitsInside.has(first)) lines.add(`${path}: limited as ${first} is`);
    }
  }
  return [...lines];
}

export function argumentsOf(reach: Reach, read: ValueReader): ArgumentFacts[] {
  const required = new Set(demandedKeys(reach.input));
  const placed = groupBy(placementsOf(reach), (placement) => "arg" in placement && placement.arg);
  return Object.entries(reach.input.properties ?? {}).map(([name, schema]) => ({
    name,
    type: valueText(read.value(schema)),
    required: required.has(name),
    sentAs: placed.get(name)?.map(({ to }) => formatPath(to)) ?? [],
    limits: [...limitsOf(read, [schema]), ...nestedLimits(read, name, schema)],
    fields: read.keys(schema),
  }));
}

/** `labels` change what the model calls a value. The diff and the findings go by the code that the API gets. */
export const labelsOf = ({ convert }: { convert?: Conversion | "html" | HookReference | undefined } = {}) =>
  typeof convert === "object" && "labels" in convert ? convert.labels : undefined;

function changedAt(schema: ValueSchema, path: FieldPath, change: (leaf: ValueSchema) => ValueSchema): ValueSchema {
  const [key, ...rest] = path;
  if (schema.anyOf) return { ...schema, anyOf: schema.anyOf.map((member) => changedAt(member, path, change)) };
  if (schema.items) return { ...schema, items: changedAt(schema.items, path, change) };
  if (key === undefined) return change(schema);
  const field = ownValue(schema.properties, key);
  return field ? { ...schema, properties: { ...schema.properties, [key]: changedAt(field, rest, change) } } : schema;
}

/** The arguments with codes in place of their labels, since it is the codes that a request may carry. */
export const inputWithCodes = ({ input, inputRules = [] }: Reach) =>
  inputRules.reduce((schema, rule) => {
    const labels = labelsOf(rule);
    if (!labels) return schema;
    const codeOf = (value: Json) => labels.find(([, label]) => sameJson(label, value))?.[0] ?? value;
    return changedAt(schema, rule.arg, ({ type: _text, ...leaf }) => {
      const codes = leaf.enum?.map(codeOf) ?? labels.map(([code]): Scalar => code);
      return { ...leaf, enum: codes, default: leaf.default === undefined ? undefined : codeOf(leaf.default) };
    });
  }, input);
