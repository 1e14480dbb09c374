import type { Json } from "../../runtime/descriptor.js";
import { type SpecNode, tryRead } from "../node.js";
import type { References } from "../references.js";
import type { Schema, Variant } from "../types.js";
import { enumNamesIn, readExample, readValue } from "../values.js";

const MAX_WRAPPERS = 5;

/** A schema whose annotations, such as its description, can be read without resolving its structure. */
export class LazySchema implements Schema {
  readonly #nodes: SpecNode[];
  readonly #references: References;
  readonly #readVariants: () => Variant[];
  // Every tool that reaches a field asks for these.
  #variants?: Variant[];
  #sensitive?: boolean;
  #example?: { value: Json | undefined };

  constructor(nodes: SpecNode[], references: References, readVariants: () => Variant[]) {
    this.#nodes = nodes;
    this.#references = references;
    this.#readVariants = readVariants;
  }

  get node() {
    return this.#nodes[0];
  }

  get nodes() {
    return this.#nodes;
  }

  get variants() {
    this.#variants ??= this.#readVariants();
    return this.#variants;
  }

  get description() {
    const text = this.#annotation("description")?.value;
    return typeof text === "string" ? text : undefined;
  }

  get default(): Json | undefined {
    const node = this.#annotation("default");
    return node && readValue(node, this);
  }

  get example(): Json | undefined {
    this.#example ??= { value: this.#readExample() };
    return this.#example.value;
  }

  #readExample(): Json | undefined {
    const node = tryRead(() => {
      const examples = this.#annotation("examples");
      return Array.isArray(examples?.value) ? examples.get("0") : this.#annotation("example");
    });
    return readExample(node, this);
  }

  get enumNames(): ReadonlyMap<Json, string> {
    const namesIn = (nodes: SpecNode[], depth: number): [Json, string][] =>
      nodes.flatMap((node) => [
        ...(depth < MAX_WRAPPERS ? namesIn(this.#wrapped(node, "enum"), depth + 1) : []),
        ...enumNamesIn(node, this),
      ]);
    return new Map(tryRead(() => namesIn(this.#nodes, 0)));
  }

  get readOnly() {
    return this.#annotation("readOnly")?.value === true;
  }

  get writeOnly() {
    return this.#annotation("writeOnly")?.value === true;
  }

  get sensitive() {
    this.#sensitive ??=
      this.#annotation("format")?.value === "password" ||
      Boolean(this.#annotation("writeOnly")?.value || this.#annotation("x-sensitive")?.value);
    return this.#sensitive;
  }

  /** The first value of an annotation keyword, looking through wrappers such as `$ref` and `X | null`. */
  #annotation(keyword: string, nodes = this.#nodes, depth = 0): SpecNode | undefined {
    for (const node of nodes) {
      const stated = node.fields[keyword];
      if (stated !== undefined && stated !== null) return node.get(keyword);
      const inner = depth < MAX_WRAPPERS && this.#annotation(keyword, this.#wrapped(node, keyword), depth + 1);
      if (inner) return inner;
    }
    return undefined;
  }

  #wrapped(node: SpecNode, keyword: string): SpecNode[] {
    const { $ref, allOf, anyOf, oneOf } = node.fields;
    // If the field is used, reading its variants reports a broken `$ref`.
    if (typeof $ref === "string") return tryRead(() => [this.#references.target(node)]) ?? [];
    if (allOf) return node.get("allOf").children();
    if (!anyOf && !oneOf) return [];
    const branches = node
      .get(anyOf ? "anyOf" : "oneOf")
      .children()
      .filter(({ fields }) => fields.type !== "null");
    // One branch's description is better than none, but its other annotations do not hold for the other branches.
    return branches.length === 1 || keyword === "description" ? branches : [];
  }
}
