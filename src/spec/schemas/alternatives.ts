// Flattens $ref, allOf, anyOf, oneOf and discriminators into alternatives, each a list of plain schemas that all hold.
import { isObject } from "../../runtime/json.js";
import { SpecError, type SpecNode } from "../node.js";
import type { References } from "../references.js";
import { Discriminators } from "./discriminators.js";

export type Alternative = SpecNode[];

const MAX_ALTERNATIVES = 2000;
const MAX_DEPTH = 100;
/** Each further group doubles the combinations that a model is shown. */
const MAX_COMBINED = 3;
const NULL_SCHEMA = { type: "null" };

const STRUCTURAL = new Set(
  (
    "type enum const format pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf " +
    "items prefixItems minItems maxItems uniqueItems properties required additionalProperties patternProperties " +
    "unevaluatedProperties minProperties maxProperties contentMediaType x-kubernetes-int-or-string"
  ).split(" "),
);

const isNullAlternative = ([first]: Alternative) => first?.value === NULL_SCHEMA;

const isStructural = (node: SpecNode) => Object.keys(node.fields).some((key) => STRUCTURAL.has(key));

/** `oneOf: [{ required: [a] }, { required: [b] }]` describes one object. The choice is left to the server. */
const listsOnlyRequired = ({ fields }: SpecNode) =>
  "required" in fields &&
  Object.keys(fields).every((key) => /^(required|not|title|description)$/.test(key) || fields[key] === "object");

export class Alternatives {
  readonly #references: References;
  readonly #discriminators: Discriminators;
  readonly #cache = new WeakMap<object, Alternative[]>();
  /** Set when a result depends on the schemas around it, and so cannot be cached. */
  #foundCycle = false;

  constructor(references: References, components: SpecNode) {
    this.#references = references;
    this.#discriminators = new Discriminators(references, components);
  }

  of(nodes: readonly SpecNode[]): Alternative[] {
    return nodes.reduce<Alternative[]>((all, node) => product(node, all, this.#expand(node, [], false)), [[]]);
  }

  /** `asBase`: the schema is inherited from, so it does not stand for its subtypes. */
  #expand(node: SpecNode, ancestors: unknown[], asBase: boolean): Alternative[] {
    const { value } = node;
    if (value === false) return [];
    if (!isObject(value)) return [[]];
    if (ancestors.includes(value)) {
      // This throws where the cycle is nothing but `$ref`s.
      this.#references.resolve(node);
      this.#foundCycle = true;
      return [[]];
    }
    if (ancestors.length > MAX_DEPTH)
      throw new SpecError(node, `Schemas combine past the limit of ${MAX_DEPTH} levels.`);
    const isCacheable = !asBase || !(value.discriminator ?? value.$ref);
    const known = isCacheable ? this.#cache.get(value) : undefined;
    if (known) return known;

    const foundBefore = this.#foundCycle;
    this.#foundCycle = false;
    const result = this.#combine(node, [...ancestors, value], asBase);
    if (isCacheable && !this.#foundCycle) this.#cache.set(value, result);
    this.#foundCycle ||= foundBefore;
    return result;
  }

  #combine(node: SpecNode, ancestors: unknown[], asBase: boolean): Alternative[] {
    const { fields } = node;
    let result: Alternative[] = [isStructural(node) ? [node] : []];
    // `nullable` admits null in whichever part it stands, as in `allOf: [{ $ref: … }, { nullable: true }]`.
    let admitsNull = node.flag("nullable") || node.flag("x-nullable");
    const intersect = (more: Alternative[]) => {
      admitsNull ||= more.some(isNullAlternative);
      result = product(
        node,
        result,
        more.filter((parts) => !isNullAlternative(parts)),
      );
    };
    if (typeof fields.$ref === "string") intersect(this.#expand(this.#references.target(node), ancestors, asBase));
    if (fields.allOf) {
      const parts = node.get("allOf").children();
      const inherits = asBase || parts.length > 1 || "properties" in fields;
      for (const part of parts) intersect(this.#expand(part, ancestors, inherits));
    }
    for (const keyword of ["anyOf", "oneOf"]) {
      const branches = fields[keyword] ? node.get(keyword).children() : [];
      if (branches.length === 0 || branches.every(listsOnlyRequired)) continue;
      const union = this.#union(node, this.#withDefault(node, branches), ancestors);
      intersect(keyword === "anyOf" ? [...union, ...combinations(union)] : union);
    }
    if (fields.discriminator && !asBase && !fields.oneOf && !fields.anyOf) {
      const subtypes = this.#discriminators.subtypesOf(node);
      if (subtypes.length > 0) intersect(this.#union(node, subtypes, ancestors));
      if (subtypes.length > 0 && !node.get("discriminator").fields.mapping) result.push([node]);
    }
    return admitsNull ? [...result, [node.readAs(NULL_SCHEMA)]] : result;
  }

  #targetOf(branch: SpecNode): SpecNode {
    return typeof branch.fields.$ref === "string" ? this.#references.target(branch) : branch;
  }

  /** A discriminator's `defaultMapping` is a branch, even where the list leaves it out. */
  #withDefault(owner: SpecNode, branches: SpecNode[]): SpecNode[] {
    const fallback = this.#discriminators.defaultOf(owner);
    const isMissing = fallback && !branches.some((branch) => this.#targetOf(branch).value === fallback.value);
    return isMissing ? [...branches, fallback] : branches;
  }

  #union(owner: SpecNode, branches: SpecNode[], ancestors: unknown[]): Alternative[] {
    const targets = branches.map((branch) => this.#targetOf(branch));
    // A subtype may inherit from the union that lists it. Seen from that subtype, the union adds no choice.
    if (owner.fields.discriminator ?? owner.fields.properties) {
      if (targets.some(({ value }) => value !== owner.value && ancestors.includes(value))) {
        this.#foundCycle = true;
        return [[]];
      }
    }
    return targets.flatMap((target, index) => {
      const selector = this.#discriminators.selectorOf(owner, target);
      const alternatives = this.#expand(branches[index] as SpecNode, ancestors, false);
      return alternatives.map((parts) => (selector && !isNullAlternative(parts) ? [...parts, selector] : parts));
    });
  }
}

/**
 * An anyOf of objects with no field in common offers groups of fields, which may come together. Objects are closed,
 * so each combination must be an alternative of its own.
 */
function combinations(union: Alternative[]): Alternative[] {
  const namesOf = (parts: Alternative) => [
    ...new Set(parts.flatMap((part) => Object.keys(part.get("properties").fields))),
  ];
  const isGroup = (parts: Alternative) =>
    namesOf(parts).length > 0 && parts.every(({ fields }) => fields.additionalProperties === undefined);
  const groups = union.length > 1 ? union.filter(isGroup) : [];
  if (groups.length < 2 || groups.length > MAX_COMBINED) return [];
  const names = groups.flatMap(namesOf);
  if (new Set(names).size < names.length) return [];
  const subsets: Alternative[][] = [[]];
  for (const group of groups) subsets.push(...subsets.map((some) => [...some, group]));
  return subsets.filter((some) => some.length > 1).map((some) => [...new Set(some.flat())]);
}

function product(at: SpecNode, left: Alternative[], right: Alternative[]): Alternative[] {
  if (left.length * right.length > MAX_ALTERNATIVES) {
    throw new SpecError(at, `This schema's unions multiply past the limit of ${MAX_ALTERNATIVES} alternatives.`);
  }
  if (left.length === 1 && left[0]?.length === 0) return right;
  return left.flatMap((first) =>
    right.map((second) => [...first, ...second.filter((node) => !first.some(({ value }) => value === node.value))]),
  );
}
