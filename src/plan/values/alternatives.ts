// Takes value schemas apart and puts them together. Whatever walks unions, references and lists does it here.
import { nonEmpty } from "../compact.js";
import type { Tree } from "../paths.js";
import type { SharedSchemas, ValueSchema } from "../types.js";

export const SCALARS: ValueSchema[] = [{ type: "string" }, { type: "number" }, { type: "boolean" }, { type: "null" }];

export const ANY_VALUE: ValueSchema = Object.freeze({});

export const isAnyValue = (schema: ValueSchema) => !(schema.type ?? schema.ref ?? schema.anyOf ?? schema.enum);

const isPlainEnum = (schema: ValueSchema) => schema.enum !== undefined && Object.keys(schema).length === 2;

/** One schema that admits what any of these does. */
export function unionOf(alternatives: ValueSchema[]): ValueSchema {
  if (alternatives.length === 1) return alternatives[0] as ValueSchema;
  if (alternatives.some(isAnyValue)) return {};
  const members = new Map<string, ValueSchema>();
  for (const schema of alternatives.filter(({ type }) => type !== "null")) {
    const key = isPlainEnum(schema) ? `enum of ${schema.type}` : JSON.stringify(schema);
    const earlier = members.get(key)?.enum;
    members.set(
      key,
      earlier && isPlainEnum(schema) ? { ...schema, enum: [...new Set([...earlier, ...(schema.enum ?? [])])] } : schema,
    );
  }
  const hasNull = alternatives.some(({ type }) => type === "null");
  if (members.size === 0 && hasNull) return { type: "null" };
  const anyOf = [...members.values()];
  return { ...(anyOf.length === 1 ? anyOf[0] : { anyOf }), ...(hasNull && { nullable: true }) };
}

/** The reverse of `unionOf`, with shared schemas looked up. */
export function alternativesOf(schema: ValueSchema, shared: SharedSchemas): ValueSchema[] {
  if (schema.nullable) {
    const { nullable: _, ...rest } = schema;
    return [...alternativesOf(rest, shared), { type: "null" }];
  }
  if (schema.ref) return [shared[schema.ref] as ValueSchema];
  return schema.anyOf?.flatMap((member) => alternativesOf(member, shared)) ?? [schema];
}

/** The schemas of a list's items. */
export const itemsOf = ({ type, prefixItems = [], items = ANY_VALUE }: ValueSchema) =>
  type === "array" ? [...prefixItems, items] : [];

/** The schema at one key of an object: a declared field's, or else that of any further key. */
export function fieldOf(object: ValueSchema, key: string): ValueSchema | undefined {
  if (object.properties && Object.hasOwn(object.properties, key)) return object.properties[key];
  return object.additional ?? (isAnyValue(object) ? ANY_VALUE : undefined);
}

/** The alternatives that a path meets, since paths step through lists. */
export function leavesOf(schemas: ValueSchema[], shared: SharedSchemas): ValueSchema[] {
  const visited = new Set(schemas);
  const leaves: ValueSchema[] = [];
  for (const schema of visited) {
    for (const member of alternativesOf(schema, shared)) {
      if (member.type !== "array") leaves.push(member);
      else for (const item of itemsOf(member)) visited.add(item);
    }
  }
  return leaves;
}

export function valueTree(shared: SharedSchemas): Tree<ValueSchema[]> {
  return {
    step: (schemas, key) => nonEmpty(leavesOf(schemas, shared).flatMap((leaf) => fieldOf(leaf, key) ?? [])),
    keys: (schemas) => leavesOf(schemas, shared).flatMap(({ properties }) => Object.keys(properties ?? {})),
  };
}

/** The schemas at a path, if there are any. */
export const fieldsAt = (schemas: ValueSchema[], path: string[], shared: SharedSchemas) =>
  path.reduce((node, key) => valueTree(shared).step(node, key) ?? [], schemas);

/** Every schema inside this one, itself included. Each shared schema is entered once. */
export function* schemasWithin(
  root: ValueSchema,
  shared: SharedSchemas,
  entered = new Set<string>(),
): Generator<ValueSchema> {
  const pending = [root];
  for (let schema = pending.pop(); schema; schema = pending.pop()) {
    yield schema;
    const { ref, anyOf = [], prefixItems = [], properties = {}, items, additional } = schema;
    if (ref && !entered.has(ref)) pending.push(shared[ref] as ValueSchema);
    if (ref) entered.add(ref);
    pending.push(...anyOf, ...prefixItems, ...Object.values(properties));
    if (items) pending.push(items);
    if (additional) pending.push(additional);
  }
}
