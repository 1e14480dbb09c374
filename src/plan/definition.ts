// The JSON Schema that a model is shown. It keeps to what every provider takes, so it may say less than the
// validator enforces, and never says more.
import type { InputJsonSchema, Json } from "../runtime/descriptor.js";
import { admitted, anyOfForms, bounds, type JsonSchema } from "./definition-keywords.js";
import { joinSentences } from "./descriptions.js";
import type { SharedSchemas, ValueSchema } from "./types.js";
import { admitsNothing, demandedKeys, FILE_SCHEMA } from "./value-schema.js";

/** About 8,000 tokens. A larger definition loses its deepest optional fields. */
const BUDGET_CHARS = 32_000;
const CHARS_PER_SCHEMA = 32;
const DEEPEST_LEVEL = 12;
/** Required fields are shown for this many levels after optional ones have stopped. */
const REQUIRED_LEVELS = 3;

class OverBudget extends Error {}

/** Where a schema stands: under which key, how deep, and inside which shared schemas (with the key of each). */
interface Position {
  key: string;
  level: number;
  within: ReadonlyMap<string, string>;
}

export function inputJsonSchema(input: ValueSchema, schemas: SharedSchemas): InputJsonSchema {
  const attempt = (levels: number, requiredLevels = REQUIRED_LEVELS, budget = BUDGET_CHARS) => {
    try {
      return new Definition(schemas, levels, requiredLevels, budget).of(input);
    } catch (error) {
      if (error instanceof OverBudget) return undefined;
      throw error;
    }
  };
  let shown = attempt(DEEPEST_LEVEL);
  if (!shown) {
    for (let levels = 1, fitting = attempt(levels); fitting; fitting = attempt(++levels)) shown = fitting;
  }
  // The arguments themselves are all shown, whatever they cost.
  shown ??= attempt(1, 1, Number.POSITIVE_INFINITY);
  return { type: "object", properties: {}, ...shown };
}

/** The schema's own description goes before what its form says in words. */
function describe(shown: JsonSchema, { description }: ValueSchema): void {
  if (description) shown.description = joinSentences([description, shown.description as string | undefined]);
}

/** One rendering of an input, with every field down to `levels`. */
class Definition {
  readonly #schemas: SharedSchemas;
  readonly #levels: number;
  readonly #requiredLevels: number;
  #budget: number;

  constructor(schemas: SharedSchemas, levels: number, requiredLevels: number, budget: number) {
    this.#schemas = schemas;
    this.#levels = levels;
    this.#requiredLevels = requiredLevels;
    this.#budget = budget;
  }

  of(input: ValueSchema): JsonSchema {
    return this.#object(input, { key: "", level: 0, within: new Map() });
  }

  #value(schema: ValueSchema, at: Position): JsonSchema {
    const shown = anyOfForms(this.#alternatives(schema, at, new Set()));
    const fallback = schema.default === undefined ? schema.serverDefault : schema.default;
    if (fallback !== undefined) shown.default = fallback;
    describe(shown, schema);
    this.#budget -= CHARS_PER_SCHEMA + at.key.length + (schema.description?.length ?? 0);
    if (this.#budget < 0) throw new OverBudget();
    return shown;
  }

  /** Nested unions become one list, in which each shared schema stands once. */
  #alternatives(schema: ValueSchema, at: Position, listed: Set<string>): JsonSchema[] {
    const { ref, anyOf } = schema;
    let forms: JsonSchema[];
    if (ref) forms = listed.has(ref) ? [] : this.#shared(ref, at, listed.add(ref));
    else if (anyOf) forms = anyOf.flatMap((member) => this.#member(member, at, listed));
    else forms = admitsNothing(schema) ? [] : [this.#form(schema, at)];
    return schema.nullable ? [...forms, { type: "null" }] : forms;
  }

  #member(member: ValueSchema, at: Position, listed: Set<string>): JsonSchema[] {
    const forms = this.#alternatives(member, at, listed);
    if (forms[0]) describe(forms[0], member);
    this.#budget -= CHARS_PER_SCHEMA + (member.description?.length ?? 0);
    return forms;
  }

  #shared(ref: string, at: Position, listed: Set<string>): JsonSchema[] {
    const target = this.#schemas[ref] ?? {};
    const outerKey = at.within.get(ref);
    if (outerKey === undefined)
      return this.#member(target, { ...at, within: new Map(at.within).set(ref, at.key) }, listed);
    const shallow = this.#alternatives(target, { ...at, level: Number.POSITIVE_INFINITY }, listed);
    const nested = shallow.find(({ type }) => type === "object" || type === "array");
    if (nested) nested.description = `Same shape as the enclosing ${outerKey}.`;
    return shallow;
  }

  #form(schema: ValueSchema, at: Position): JsonSchema {
    if (schema.file) return this.#object(FILE_SCHEMA, { ...at, level: 0 });
    const shown = { ...admitted(schema), ...bounds(schema) };
    this.#budget -= JSON.stringify(shown.enum ?? shown.pattern ?? "").length;
    if (schema.type === "object") return { ...shown, ...this.#object(schema, at) };
    return schema.type === "array" ? { ...shown, ...this.#array(schema, at) } : shown;
  }

  #array({ prefixItems = [], items = {}, maxItems }: ValueSchema, at: Position): JsonSchema {
    if (at.level > this.#levels + this.#requiredLevels) return { items: {} };
    // A list of objects counts as one level, like an object, but lists of lists must end too.
    const inside = { ...at, level: at.level + (prefixItems.length > 0 || items.type !== "object" ? 0.5 : 0) };
    const closed = admitsNothing(items);
    // Some providers read only `items`, so a closed tuple says there what its places hold.
    const shown: JsonSchema = { items: this.#value(closed ? { anyOf: prefixItems } : items, inside) };
    if (prefixItems.length > 0) shown.prefixItems = prefixItems.map((item) => this.#value(item, inside));
    if (closed) shown.maxItems = Math.min(prefixItems.length, maxItems ?? prefixItems.length);
    return shown;
  }

  #object(schema: ValueSchema, at: Position): JsonSchema {
    const shown: JsonSchema = { type: "object" };
    if (at.level >= this.#levels + this.#requiredLevels) return shown;
    const whole = at.level < this.#levels;
    const inside = (key: string) => ({ key, level: at.level + 1, within: at.within });
    const required = demandedKeys(schema);
    const fields = Object.entries(schema.properties ?? {}).filter(([, field]) => !admitsNothing(field));
    const kept = whole ? fields : fields.filter(([key]) => required.includes(key));
    if (kept.length > 0) {
      shown.properties = Object.fromEntries(kept.map(([key, field]) => [key, this.#value(field, inside(key))]));
    }
    if (required.length > 0) shown.required = required;

    let others: Json = kept.length < fields.length || schema.additional !== undefined;
    if (whole && schema.additional && Object.keys(schema.additional).length > 0) {
      others = this.#value(schema.additional, inside(at.key));
    }
    // Beside `properties`, an open object says that it is open: providers tend to close it otherwise.
    if (others !== true || kept.length > 0) shown.additionalProperties = others;
    return shown;
  }
}
