// `labels` change what the model calls a value. The diff and the findings go by the code that the API gets.

import type { Reach, ValueSchema } from "../plan/types.js";
import type { FieldPath, Json, Scalar } from "../runtime/descriptor.js";
import { ownValue } from "./sets.js";
import { sameJson } from "./stable-json.js";

type OutputRule = NonNullable<Reach["outputRules"]>[number];

export const labelsOf = ({ convert }: Pick<OutputRule, "convert"> = {}) =>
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
