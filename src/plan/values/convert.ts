// A spec's schemas as value schemas. Recursive and large ones are shared, so the result never outgrows the spec.
import { pascalCase } from "change-case";
import { SpecError } from "../../spec/node.js";
import { intendedVariants } from "../../spec/schema.js";
import type { Schema, Variant } from "../../spec/types.js";
import { defined, nonEmpty } from "../compact.js";
import { valueDescription } from "../definition-hints.js";
import type { Constraints, SharedSchemas, ValueSchema } from "../types.js";
import { unionOf } from "./alternatives.js";

/** `input`: every writable field. `required`: only the required ones. `data`: a response, for its types. */
export type View = "input" | "required" | "data";

const SUFFIXES: Record<View, string> = { input: "Input", required: "RequiredInput", data: "Data" };
/** A schema with more parts than this is shared. One without a name reads better in place. */
const LARGE = { named: 40, unnamed: 300 };
const MAX_DEPTH = 500;

interface Converted {
  schema: ValueSchema;
  size: number;
  hasRef: boolean;
}

interface Frame extends Omit<Converted, "schema"> {
  variant: Variant;
  ref?: string;
}

const referenceTo = (ref: string): Converted => ({ schema: { ref }, size: 1, hasRef: true });

export class SchemaConverter {
  readonly shared: SharedSchemas = {};
  readonly #done: Record<View, Map<Variant, Converted>> = { input: new Map(), required: new Map(), data: new Map() };
  readonly #names = new Set<string>();
  /** The schemas that led past the depth limit. Every tool that reaches one would descend as far again. */
  readonly #tooDeep: Record<View, Map<Variant, SpecError>> = { input: new Map(), required: new Map(), data: new Map() };
  #stack: Frame[] = [];

  convert(schema: Schema, view: View): ValueSchema {
    return this.convertVariants(view === "data" ? intendedVariants(schema) : schema.variants, view);
  }

  convertVariants(variants: Variant[], view: View): ValueSchema {
    const done = this.#done[view];
    const doneBefore = done.size;
    try {
      return this.#union(variants, view);
    } catch (error) {
      // What was finished may refer to what was not.
      for (const variant of [...done.keys()].slice(doneBefore)) done.delete(variant);
      this.#stack = [];
      throw error;
    }
  }

  #schema(schema: Schema, view: View): ValueSchema {
    if (this.#stack.length > MAX_DEPTH && schema.node) {
      const error = new SpecError(schema.node, `Schemas nest past the limit of ${MAX_DEPTH} levels.`);
      for (const { variant } of this.#stack) this.#tooDeep[view].set(variant, error);
      throw error;
    }
    return this.#union(view === "data" ? intendedVariants(schema) : schema.variants, view);
  }

  #union(variants: Variant[], view: View): ValueSchema {
    const parent = this.#stack.at(-1);
    const members = variants.map((variant) => {
      const { schema, size, hasRef } = this.#done[view].get(variant) ?? this.#variant(variant, view);
      if (parent) Object.assign(parent, { size: parent.size + size, hasRef: parent.hasRef || hasRef });
      return schema;
    });
    return unionOf(members);
  }

  #variant(variant: Variant, view: View): Converted {
    if (variant.type !== "object" && variant.type !== "array") {
      return { schema: defined({ type: variant.type, ...constraintsIn(variant, view) }), size: 1, hasRef: false };
    }
    const error = this.#tooDeep[view].get(variant);
    if (error) throw error;
    const open = this.#stack.findLastIndex((frame) => frame.variant === variant);
    // A cycle is better closed at a schema that has a name.
    if (open !== -1 && (variant.name || !this.#stack.slice(open).some((frame) => frame.variant.name))) {
      const frame = this.#stack[open] as Frame;
      frame.ref ??= this.#newName(variant, view);
      return referenceTo(frame.ref);
    }

    const frame: Frame = { variant, size: 1, hasRef: false };
    this.#stack.push(frame);
    const structure = variant.type === "object" ? this.#object(variant, view) : this.#list(variant, view);
    this.#stack.pop();
    const schema = defined({ type: variant.type, ...constraintsIn(variant, view), ...structure });

    const isShared =
      frame.ref || (variant.name ? frame.hasRef || frame.size > LARGE.named : frame.size > LARGE.unnamed);
    const ref = isShared ? (frame.ref ?? this.#newName(variant, view)) : undefined;
    if (ref) this.shared[ref] = schema;
    const converted = ref ? referenceTo(ref) : { schema, size: frame.size, hasRef: frame.hasRef };
    this.#done[view].set(variant, converted);
    return converted;
  }

  #object({ properties, required, additional }: Variant, view: View): ValueSchema {
    const isKept = (name: string, field: Schema) =>
      view === "data" || ((view === "input" || required.includes(name)) && !field.readOnly);
    const kept = new Map([...properties].filter(([name, field]) => isKept(name, field)));
    const isOpen = additional !== undefined && view !== "required";
    return {
      properties: Object.fromEntries(
        [...kept].map(([name, field]) => [name, annotate(this.#schema(field, view), field, view)]),
      ),
      required: nonEmpty(required.filter((name) => kept.has(name))),
      additional: isOpen ? this.#schema(additional, view) : undefined,
      without: isOpen ? nonEmpty([...properties.keys()].filter((name) => !kept.has(name))) : undefined,
    };
  }

  #list({ items, prefixItems }: Variant, view: View): ValueSchema {
    return {
      prefixItems: prefixItems?.map((item) => this.#schema(item, view)),
      items: items && this.#schema(items, view),
    };
  }

  #newName(variant: Variant, view: View): string {
    const lastWord = variant.name?.split(".").at(-1) ?? "";
    const words = pascalCase(lastWord.replace(/[^A-Za-z0-9]+/g, " "), { mergeAmbiguousCharacters: true }).slice(0, 80);
    const base = /^[A-Z]/.test(words) ? words : `Nested${words}`;
    let name = base + SUFFIXES[view];
    for (let count = 2; this.#names.has(name); count++) name = `${base}${count}${SUFFIXES[view]}`;
    this.#names.add(name);
    return name;
  }
}

export function constraintsIn({ constraints, type }: Variant, view: View): Constraints {
  const { format, maximum = Infinity, exclusiveMaximum = Infinity } = constraints;
  const values = type === "null" ? undefined : constraints.enum;
  const mayBeLarge =
    type === "integer" &&
    (values?.some((value) => typeof value === "string") ??
      Math.min(maximum, exclusiveMaximum) > Number.MAX_SAFE_INTEGER);
  if (view === "data") return defined({ enum: values, format: mayBeLarge ? format : undefined });
  return defined({
    ...constraints,
    enum: values,
    format: mayBeLarge || (type === "string" && format !== "binary") ? format : undefined,
  });
}

/** Adds what a field's own schema says about it. A parameter has a description and an example of its own. */
export function annotate(
  value: ValueSchema,
  field: Schema,
  view: View,
  description?: string,
  example = () => field.example,
): ValueSchema {
  const sensitive = field.sensitive || undefined;
  if (view === "data") return sensitive ? { ...value, sensitive } : value;
  const serverDefault = field.default ?? undefined;
  return defined({
    ...value,
    description: valueDescription(value, field, description ?? field.description ?? "", example),
    serverDefault,
    sensitive,
  });
}
