// `enum` and `const`: the values that they allow, and the names that generators give those values.
import { isDeepStrictEqual } from "node:util";
import type { JsonType } from "../../plan/types.js";
import type { Json } from "../../runtime/descriptor.js";
import { uniqueBy } from "../../runtime/maps.js";
import type { SpecNode, Warn } from "../node.js";
import type { Schema } from "../types.js";
import { largeInteger, readValue } from "../values.js";
import { hasType } from "./constraints.js";

/** An integer past 2^53 is a bigint. */
export type EnumMember = Json | bigint;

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
