// Which schemas a discriminator chooses among, and which of its property's values choose each one.

import { getOrInsert, uniqueBy } from "../../runtime/maps.js";
import { type SpecNode, tryRead } from "../node.js";
import type { References } from "../references.js";

export class Discriminators {
  readonly #references: References;
  readonly #components: SpecNode;
  readonly #selectors = new Map<string, object>();
  #children?: Map<unknown, SpecNode[]>;

  constructor(references: References, components: SpecNode) {
    this.#references = references;
    this.#components = components;
  }

  /** The schema for a value that nothing maps, or for no value. */
  defaultOf(owner: SpecNode): SpecNode | undefined {
    const ref = owner.get("discriminator").text("defaultMapping");
    return ref === undefined ? undefined : this.#target(owner, ref);
  }

  /** What a base schema stands for: those that it maps, its default, and those that inherit from it. */
  subtypesOf(base: SpecNode): SpecNode[] {
    const mapping = this.#mapping(base);
    const canBeChosen = (subtype: SpecNode) =>
      mapping.length === 0 || this.#unmappedValues(base, subtype) !== undefined;
    const all = [
      ...mapping.map(([, target]) => target),
      ...[this.defaultOf(base) ?? []].flat(),
      ...this.#descendantsOf(base).filter(canBeChosen),
    ];
    return uniqueBy(all, ({ value }) => value);
  }

  /** A schema of the discriminator's property, with the values that choose this branch where they are known. */
  selectorOf(owner: SpecNode, branch: SpecNode): SpecNode | undefined {
    const property = propertyOf(owner);
    if (property === undefined) return undefined;
    const values = this.#valuesChoosing(owner, branch);
    // The same object each time, since schemas are told apart by identity.
    const key = JSON.stringify([property, values]);
    const schema = getOrInsert(this.#selectors, key, () => ({
      properties: { [property]: values.length > 0 ? { enum: values } : {} },
    }));
    return owner.get("discriminator").readAs(schema);
  }

  /** None means that the discriminator does not narrow the property. */
  #valuesChoosing(owner: SpecNode, branch: SpecNode): string[] {
    if (this.defaultOf(owner)?.value === branch.value) return [];
    const mapping = this.#mapping(owner);
    const mapped = mapping.flatMap(([value, target]) => (target.value === branch.value ? [value] : []));
    // Many specs that list their branches, or map nothing, use values other than the schemas' names.
    if (mapped.length > 0 || mapping.length === 0 || owner.fields.oneOf || owner.fields.anyOf) return mapped;
    return this.#unmappedValues(owner, branch) ?? [];
  }

  /** A subtype outside the mapping is chosen by the values that it lists, or else by its name. Nothing if none can. */
  #unmappedValues(base: SpecNode, subtype: SpecNode): string[] | undefined {
    const ownParts = [subtype, ...subtype.get("allOf").children()];
    const own = ownParts.map((part) => this.#listedValues(base, part)).find(Boolean);
    const name = subtype.text("x-discriminator-value") ?? subtype.text("x-ms-discriminator-value") ?? subtype.key;
    const allowed = this.#listedValues(base, base);
    const mapped = base.get("discriminator").get("mapping").fields;
    const values = (own ?? [name]).filter(
      (value) => !Object.hasOwn(mapped, value) && (allowed?.includes(value) ?? true),
    );
    return values.length > 0 ? values : undefined;
  }

  /** The `enum` or `const` that a schema gives the discriminator's property. */
  #listedValues(base: SpecNode, schema: SpecNode): string[] | undefined {
    const property = this.#references.resolve(schema.get("properties").get(propertyOf(base) ?? ""));
    const members = "const" in property.fields ? [property.get("const")] : property.get("enum").children();
    return members.length > 0 ? members.map((member) => member.asText) : undefined;
  }

  #mapping(owner: SpecNode): [string, SpecNode][] {
    const entries = owner.get("discriminator").get("mapping").children();
    return entries.flatMap((entry): [string, SpecNode][] => {
      const target = this.#target(owner, entry.asText);
      return target ? [[entry.key, target]] : [];
    });
  }

  /** A component's name or a URI. A stale one only fails to narrow its branch. */
  #target(owner: SpecNode, ref: string): SpecNode | undefined {
    const named = this.#components.get(ref);
    return named.exists ? named : tryRead(() => this.#references.lookUp(owner, ref));
  }

  #descendantsOf(base: SpecNode): SpecNode[] {
    this.#children ??= this.#findChildren();
    const found = new Set(this.#children.get(base.value));
    for (const subtype of found) {
      // A subtype with a discriminator of its own stands for its subtypes already.
      if (subtype.fields.discriminator) continue;
      for (const child of this.#children.get(subtype.value) ?? []) found.add(child);
    }
    return [...found];
  }

  /** Each component's value → the components that name it in their `allOf`. */
  #findChildren(): Map<unknown, SpecNode[]> {
    const children = new Map<unknown, SpecNode[]>();
    for (const component of this.#components.children()) {
      const parts = component.get("allOf").uncheckedValue;
      for (const part of Array.isArray(parts) ? parts : []) {
        if (typeof part?.$ref !== "string") continue;
        const parent = this.#components.get(part.$ref.split("/").at(-1)).uncheckedValue;
        getOrInsert(children, parent, () => []).push(component);
      }
    }
    return children;
  }
}

/** In Swagger 2.0 the discriminator is just the name. */
const propertyOf = (owner: SpecNode) => owner.get("discriminator").text("propertyName") ?? owner.text("discriminator");
