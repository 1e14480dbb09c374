import type { JsonType } from "../../plan/types.js";
import { isObject } from "../../runtime/json.js";
import { getOrInsert } from "../../runtime/maps.js";
import { SpecError, type SpecNode, type Warn } from "../node.js";
import type { References } from "../references.js";
import { ANY_VARIANT } from "../schema.js";
import type { Schema, Variant } from "../types.js";
import { allowedValues } from "../values.js";
import { type Alternative, Alternatives } from "./alternatives.js";
import { ALL_TYPES, constraintsOf, declaredTypes, hasType, inferredTypes, typeOfValue } from "./constraints.js";
import { LazySchema } from "./lazy-schema.js";

/** Reads a spec's schemas into the normal form, touching only the parts that are asked for. */
export class SchemaReader {
  readonly #references: References;
  readonly #alternatives: Alternatives;
  readonly #warn: Warn;
  readonly #isJsonSchema: boolean;
  readonly #ids = new Map<unknown, number>();
  readonly #variants = new Map<string, Variant[]>();

  /** `isJsonSchema`: from OpenAPI 3.1 on, a schema that names no type really admits them all. */
  constructor(references: References, components: SpecNode, isJsonSchema: boolean, warn: Warn) {
    this.#references = references;
    this.#alternatives = new Alternatives(references, components);
    this.#isJsonSchema = isJsonSchema;
    this.#warn = warn;
  }

  /** The schema that all of these describe together. With none, any value. */
  readonly read = (...given: SpecNode[]): Schema => {
    const nodes = given.filter((node) => node.isFaulty || node.exists);
    return new LazySchema(nodes, this.#references, () => this.#variantsOf(nodes));
  };

  #variantsOf(nodes: SpecNode[]): Variant[] {
    for (const node of nodes) {
      if (typeof node.value !== "boolean" && !isObject(node.value))
        throw new SpecError(node, "A schema must be an object.");
      if (this.#isJsonSchema && node.flag("nullable"))
        this.#warn(node, "nullable is not part of OpenAPI 3.1, and is read as admitting null.");
    }
    const variants = this.#alternatives.of(nodes).flatMap((parts) => {
      const key = parts
        .map(({ value }) => this.#idOf(value))
        .sort()
        .join();
      return getOrInsert(this.#variants, key, () => this.#split(parts));
    });
    return [...new Set(variants)];
  }

  #idOf(value: unknown): number {
    return getOrInsert(this.#ids, value, () => this.#ids.size);
  }

  /** One variant for each type that these schemas allow together. */
  #split(parts: Alternative): Variant[] {
    const declared = declaredTypes(parts, this.#warn);
    const values = allowedValues(
      parts.filter((part) => !hasEnumOfItems(part)),
      declared,
      this.#warn,
    );
    const name = nameOf(parts);
    const build = (type: JsonType): Variant => {
      const constraints = constraintsOf(parts, type, this.#warn);
      const {
        properties = ANY_VARIANT.properties,
        required = ANY_VARIANT.required,
        additional,
        closed,
        items,
        prefixItems,
      } = this.#structure(parts, type);
      return { type, name, constraints, properties, required, additional, closed, items, prefixItems };
    };

    if (values) {
      const found = [...new Set(values.map(typeOfValue))];
      const types = declared ?? (found.includes("number") ? found.filter((type) => type !== "integer") : found);
      // Listing null is one more way in which specs spell "nullable".
      const listsNull = values.includes(null) && parts.some(({ fields }) => fields.type && Array.isArray(fields.enum));
      return [...new Set<JsonType>(listsNull ? [...types, "null"] : types)].flatMap((type) => {
        const variant = build(type);
        const members = values.filter((value) => hasType(value, type));
        // An int64 past 2^53 is a string of digits. A `number` is a double, and rounds.
        const convert = type === "integer" ? String : Number;
        if (type === "integer" && members.some((value) => typeof value === "bigint"))
          variant.constraints.format = "int64";
        variant.constraints.enum = members.map((value) => (typeof value === "bigint" ? convert(value) : value));
        return variant.constraints.enum.length > 0 ? [variant] : [];
      });
    }
    if (declared) return declared.map(build);
    const inferred = inferredTypes(parts);
    if (inferred.length === 0) return [ANY_VARIANT];
    const implied = this.#isJsonSchema ? ALL_TYPES.filter((type) => !inferred.includes(type)) : [];
    return [...inferred.map(build), ...implied.map((type): Variant => ({ ...build(type), implied: true }))];
  }

  #structure(parts: Alternative, type: JsonType): Partial<Variant> {
    if (type === "object") return objectStructure(parts, this.read, this.#references);
    if (type !== "array") return {};
    const list = listStructure(parts, this.read);
    if (!this.#isJsonSchema && !list.items?.node && !list.prefixItems && parts[0])
      this.#warn(parts[0], "This array has no items, and is read as a list of any values.");
    return list;
  }
}

function nameOf(parts: Alternative): string | undefined {
  for (const part of parts.toReversed()) {
    const owner = part.parent?.key === "allOf" ? (part.parent.parent as SpecNode) : part;
    if (!owner.parent) return /([^/\\]+?)(\.\w+)?$/.exec(owner.document.file)?.[1];
    if (/^(schemas|definitions|\$defs)$/.test(owner.parent.key)) return owner.key;
  }
  return undefined;
}

type ReadSchema = (...nodes: SpecNode[]) => Schema;

/** The fields that a list of plain schemas describe together. */
function objectStructure(parts: Alternative, read: ReadSchema, references: References): Partial<Variant> {
  const declared = new Map<string, SpecNode[]>();
  const required = new Set(
    parts
      .flatMap((part) => (Array.isArray(part.fields.required) ? part.get("required").children() : []))
      .map((name) => name.asText),
  );
  for (const property of parts.flatMap((part) => references.resolve(part.get("properties")).children())) {
    declared.set(property.key, [...(declared.get(property.key) ?? []), property]);
    if (property.get("required").uncheckedValue === true) required.add(property.key);
  }
  const additional = additionalOf(parts, declared.size > 0, read);
  const properties = new Map([...declared].map(([name, nodes]) => [name, read(...nodes)]));
  // An object is closed to every name that the spec does not mention, so a mention anywhere must count.
  for (const name of [...required, ...(additional ? [] : parts.flatMap(conditionalNames))]) {
    if (!properties.has(name)) properties.set(name, additional ?? read());
  }
  const forbidsOthers = parts.some(
    ({ fields }) => (fields.additionalProperties ?? fields.unevaluatedProperties) === false,
  );
  return { properties, required: [...required], additional, closed: forbidsOthers && !additional };
}

function additionalOf(parts: Alternative, hasProperties: boolean, read: ReadSchema): Schema | undefined {
  const patterned = parts.flatMap((part) => part.get("patternProperties").children());
  const stated = parts.map((part) => part.get("additionalProperties")).filter((node) => node.exists);
  const isClosed = stated.some(({ value }) => value === false);
  if (patterned.length > 0) return isClosed && patterned.length === 1 ? read(...patterned) : read();
  if (isClosed) return undefined;
  if (stated.length > 0) return read(...stated);
  // A $dynamicRef is not followed, and may name more fields.
  const mayHaveMore = parts.some(({ fields }) => fields.unevaluatedProperties || fields.$dynamicRef);
  return !hasProperties || mayHaveMore ? read() : undefined;
}

function conditionalNames(part: SpecNode): string[] {
  const { fields } = part;
  if (!(fields.if ?? fields.dependentSchemas ?? fields.dependentRequired ?? fields.anyOf ?? fields.oneOf)) return [];
  const branches = [...["if", "then", "else"].map((key) => part.get(key)), ...part.get("dependentSchemas").children()];
  return [
    ...branches.flatMap((branch) => [...Object.keys(branch.get("properties").fields), ...branch.texts("required")]),
    ...Object.entries(part.get("dependentRequired").fields).flat(2).map(String),
  ];
}

/** Swagger specs often put the enum of a list's items on the list. */
const hasEnumOfItems = ({ fields }: SpecNode) =>
  fields.type === "array" && Array.isArray(fields.enum) && fields.enum.length > 0 && !fields.enum.some(Array.isArray);

function listStructure(parts: Alternative, read: ReadSchema): Pick<Variant, "items" | "prefixItems"> {
  const prefixes: SpecNode[][] = [];
  const rest = parts.filter(hasEnumOfItems).map((part) => part.readAs({ enum: part.fields.enum }));
  for (const part of parts) {
    const isOldTuple = Array.isArray(part.fields.items);
    const prefix = part.get(isOldTuple ? "items" : "prefixItems").children();
    for (const [index, item] of prefix.entries()) prefixes[index] = [...(prefixes[index] ?? []), item];
    rest.push(part.get(isOldTuple ? "additionalItems" : "items"));
  }
  const prefixItems = prefixes.length > 0 ? prefixes.map((nodes) => read(...nodes)) : undefined;
  return { items: read(...rest), prefixItems };
}
