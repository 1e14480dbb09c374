// The values that a spec states: enum members, defaults and examples. Unquoted, `08` or a 19-digit id is parsed as a
// number, so the schema's type decides what was meant.
import type { JsonType } from "../plan/types.js";
import type { Json } from "../runtime/descriptor.js";
import { isObject, isUnsafe, setOwn } from "../runtime/json.js";
import { SpecError, type SpecNode, tryRead } from "./node.js";
import { intendedVariants } from "./schema.js";
import type { Schema, Variant } from "./types.js";

const MAX_VALUE_DEPTH = 200;

/** An integer past 2^53 with every digit, whether the file has it as a number or in quotes. */
export function largeInteger(node: SpecNode): bigint | undefined {
  const { value } = node;
  if ((typeof value !== "number" && typeof value !== "string") || !isUnsafe(Number(value))) return undefined;
  const [, digits] = /^([-+]?\d+|0x[\da-fA-F]+)(\.0*)?$/.exec(node.asText) ?? [];
  return digits === undefined ? undefined : BigInt(digits);
}

/** The value as plain JSON. A number or boolean is text where its schema allows only text. */
export function readValue(root: SpecNode, schema?: Schema): Json {
  const read = (node: SpecNode, variants: () => Variant[], depth: number, isField: boolean): Json => {
    const { value } = node;
    if (depth > MAX_VALUE_DEPTH)
      throw new SpecError(root, `A value nests past the limit of ${MAX_VALUE_DEPTH} levels.`);
    if (Array.isArray(value)) {
      const itemAt = (index: number) => () => partsOf(variants(), (list) => list.prefixItems?.[index] ?? list.items);
      return node.children().map((item, index) => read(item, itemAt(index), depth + 1, isField));
    }
    if (isObject(value)) {
      const field = (key: string) => () => partsOf(variants(), (map) => map.properties.get(key) ?? map.additional);
      const copy: Record<string, Json> = {};
      for (const key of Object.keys(value)) setOwn(copy, key, read(node.get(key), field(key), depth + 1, true));
      return copy;
    }
    if (typeof value !== "number" && typeof value !== "boolean") return value as Json;
    // An example holds fields that no tool uses, and reading their schemas would warn about them for nothing.
    if (isField && node.spelling === undefined && !isUnsafe(value)) return value;
    return readScalar(node, new Set(variants().map(({ type }) => type)));
  };
  return read(root, () => variantsOf(schema), 0, false);
}

/** No call depends on an example, so a broken one is no reason to refuse a tool. */
export const readExample = (node: SpecNode | undefined, schema: Schema): Json | undefined =>
  tryRead(() => (node?.exists ? readValue(node, schema) : undefined));

const variantsOf = (schema: Schema | undefined) => (schema && tryRead(() => intendedVariants(schema))) ?? [];

const partsOf = (variants: Variant[], part: (variant: Variant) => Schema | undefined) =>
  variants.flatMap((variant) => variantsOf(part(variant)));

function readScalar(node: SpecNode, types: Set<JsonType | undefined>): Json {
  const value = node.value as number | boolean;
  const fits = typeof value === "boolean" ? types.has("boolean") : types.has("number") || types.has("integer");
  if (types.has("string") && !fits) return node.asText;
  return types.has("integer") ? (largeInteger(node)?.toString() ?? value) : value;
}
