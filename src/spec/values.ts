// The values that a spec states: enum members, defaults and examples. Unquoted, `08` or a 19-digit id is parsed as a
// number, so the schema's type decides what was meant.

import { isDeepStrictEqual } from "node:util";
import type { JsonType } from "../plan/types.js";
import type { Json } from "../runtime/descriptor.js";
import { isObject, isUnsafe, setOwn } from "../runtime/json.js";
import { uniqueBy } from "../runtime/maps.js";
import { SpecError, type SpecNode, tryRead, type Warn } from "./node.js";
import { intendedVariants } from "./schema.js";
import { hasType } from "./schemas/constraints.js";
import type { Schema, Variant } from "./types.js";

const MAX_VALUE_DEPTH = 200;

/** An integer past 2^53 with every digit, whether the file has it as a number or in quotes. */
function largeInteger(node: SpecNode): bigint | undefined {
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
  return read(root, () => readableVariants(schema), 0, false);
}

/** No call depends on an example, so a broken one is no reason to refuse a tool. */
export const readExample = (node: SpecNode | undefined, schema: Schema): Json | undefined =>
  tryRead(() => (node?.exists ? readValue(node, schema) : undefined));

const readableVariants = (schema: Schema | undefined) => (schema && tryRead(() => intendedVariants(schema))) ?? [];

const partsOf = (variants: Variant[], part: (variant: Variant) => Schema | undefined) =>
  variants.flatMap((variant) => readableVariants(part(variant)));

function readScalar(node: SpecNode, types: Set<JsonType | undefined>): Json {
  const value = node.value as number | boolean;
  const fits = typeof value === "boolean" ? types.has("boolean") : types.has("number") || types.has("integer");
  if (types.has("string") && !fits) return node.asText;
  return types.has("integer") ? (largeInteger(node)?.toString() ?? value) : value;
}

/** An integer past 2^53 is a bigint. */
type EnumMember = Json | bigint;

function memberNodes(schema: SpecNode): SpecNode[] | undefined {
  if ("const" in schema.fields) return [schema.get("const")];
  return Array.isArray(schema.fields.enum) ? schema.get("enum").children() : undefined;
}

const readMember = (node: SpecNode): EnumMember =>
  (typeof node.value === "number" ? largeInteger(node) : undefined) ?? readValue(node);

/** A member of the wrong type that has one reading as the right one, as unquoted YAML makes. */
function readMemberAs(node: SpecNode, type: JsonType): EnumMember {
  const member = readMember(node);
  if (typeof member === "object" || hasType(member, type)) return member;
  if (type === "string") return node.asText;
  if (typeof member !== "string" || member === "") return member;
  const read = member === "true" || member === "false" ? member === "true" : (largeInteger(node) ?? Number(member));
  return hasType(read, type) && !Number.isNaN(read) ? read : member;
}

/** The values that every `enum` and `const` allows. */
export function allowedValues(nodes: SpecNode[], types: JsonType[] | undefined, warn: Warn): EnumMember[] | undefined {
  const [onlyType, ...others] = types?.filter((type) => type !== "null") ?? [];
  let common: EnumMember[] | undefined;
  for (const node of nodes) {
    const members = memberNodes(node);
    if (!members) continue;
    const statesType = Boolean(node.fields.type);
    if (members.length === 0 && statesType) {
      warn(node, "This enum is empty, and is left to the server.");
      continue;
    }
    // With no type to say otherwise, a leading zero marks a code and not a number.
    let values = members.map((member) =>
      !types && /^0\d/.test(member.spelling ?? "") ? member.asText : readMember(member),
    );
    if (onlyType && others.length === 0 && values.some((value) => value !== null && !hasType(value, onlyType))) {
      values = members.map((member) => readMemberAs(member, onlyType));
      const fits = values.some((value) => hasType(value, onlyType));
      const outcome = fits ? "read as if they were" : "left to the server";
      if (statesType) warn(node, `This enum has values that are not of type ${onlyType}, and is ${outcome}.`);
      if (!fits && statesType) continue;
    }
    common = common ? common.filter((value) => values.some((other) => isDeepStrictEqual(value, other))) : values;
  }
  const keyOf = (value: EnumMember) => (typeof value === "bigint" ? value : JSON.stringify(value));
  return common && uniqueBy(common, keyOf);
}

/** The names that this schema gives to values. `schema` decides how each value is read. */
export function enumNamesIn(node: SpecNode, schema: Schema): [value: Json, name: string][] {
  const named = (value: SpecNode | undefined, name: unknown): [Json, string][] =>
    value?.exists && typeof name === "string" && name !== "" ? [[readValue(value, schema), name]] : [];
  const members = memberNodes(node) ?? [];
  const inOrder = ["x-enum-varnames", "x-enumNames"].flatMap((key) => {
    const names = node.fields[key];
    // A list of another length would pair names with the wrong values.
    const isPaired = Array.isArray(names) && names.length === members.length;
    return isPaired ? members.flatMap((member, index) => named(member, names[index])) : [];
  });
  const azure = node.get("x-ms-enum").get("values").children();
  const branches = ["oneOf", "anyOf"].flatMap((key) => node.get(key).children());
  return [
    ...inOrder,
    ...azure.flatMap((entry) => named(entry.get("value"), entry.text("name"))),
    ...branches.flatMap((branch) => {
      const [only, second] = memberNodes(branch) ?? [];
      return second ? [] : named(only, branch.text("title"));
    }),
  ];
}
