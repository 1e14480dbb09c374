// A tool's arguments, and the places of the request that they and the host fill.
import { formatPath } from "../plan/paths.js";
import type { Reach, ValueSchema } from "../plan/types.js";
import { demandedKeys } from "../plan/value-schema.js";
import { EACH_ITEM } from "../runtime/descriptor.js";
import { ownValue } from "./diff/sets.js";
import type { ArgumentFacts, Facts } from "./facts.js";
import { oneLineJson } from "./stable-json.js";
import { type Value, type ValueReader, valueText } from "./values.js";
import { originText } from "./wording.js";

export const placementsOf = ({ request }: Reach) => request.inputs ?? [];
export const withoutLists = (path: readonly string[]) => path.filter((key) => key !== EACH_ITEM);

/** The schemas of what the model may put at a place of the request. There are none if it has no say there. */
export function modelSchemasAt(reach: Reach, read: ValueReader, target: readonly string[]): ValueSchema[] {
  const last = placementsOf(reach).findLast(({ to }) => to.every((key, index) => key === target[index]));
  const argument = last && "arg" in last && ownValue(reach.input.properties, last.arg);
  if (!last || !argument) return [];
  return withoutLists(target.slice(last.to.length)).reduce((found, key) => read.field(found, key), [argument]);
}

export const boundInputs = (reach: Reach): Facts["bound"] =>
  placementsOf(reach)
    .filter((placement) => !("arg" in placement))
    .map((placement) => ({ target: formatPath(placement.to), source: originText(placement) }));

const LIMITS = [
  ...["format", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"],
  ...["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"],
] as (keyof ValueSchema)[];

function limitsOf(value: Value): string[] {
  const limits = value.alternatives.flatMap((schema) => [
    ...LIMITS.filter((key) => schema[key] !== undefined).map((key) => `${key} ${schema[key]}`),
    ...(schema.patterns ?? []).map((pattern) => `pattern ${pattern}`),
  ]);
  return [...new Set(limits), ...(value.default === undefined ? [] : [`default ${oneLineJson(value.default)}`])];
}

export function argumentsOf({ input }: Reach, read: ValueReader): ArgumentFacts[] {
  const required = new Set(demandedKeys(input));
  return Object.entries(input.properties ?? {}).map(([name, schema]) => ({
    name,
    type: valueText(read.value(schema)),
    required: required.has(name),
    limits: limitsOf(read.value(schema)),
    fields: read.keys(schema),
  }));
}
