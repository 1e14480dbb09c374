// Reading the JSON Schema of a tool definition.

export interface JsonSchema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  anyOf?: JsonSchema[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  [keyword: string]: unknown;
}

const NUMERIC = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const KEYWORDS_BY_TYPE: Record<string, string[]> = {
  string: ["minLength", "maxLength", "pattern", "contentEncoding", "contentMediaType"],
  number: NUMERIC,
  integer: NUMERIC,
  array: ["items", "prefixItems", "minItems", "maxItems", "uniqueItems"],
  object: ["properties", "required", "additionalProperties", "propertyNames", "minProperties", "maxProperties"],
};
const TYPED_KEYWORDS = new Set(Object.values(KEYWORDS_BY_TYPE).flat());

function typeOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

export const hasType = (value: unknown, type: unknown) =>
  type === "integer" ? Number.isInteger(value) : typeOf(value) === type;

/** The same values as a flat list of schemas, each with one type, or with none where any value goes. */
export function alternativesOf({ anyOf, ...schema }: JsonSchema): JsonSchema[] {
  if (anyOf) return anyOf.flatMap((branch) => alternativesOf({ ...schema, ...branch }));
  const { const: only, ...rest } = schema;
  const values = "const" in schema ? [only] : schema.enum;
  const types = schema.type ? [schema.type].flat() : [...new Set(values?.map(typeOf))];
  if (!schema.type && !values) return [schema];
  return types
    .map((type): JsonSchema => {
      const applies = ([keyword]: [string, unknown]) =>
        !TYPED_KEYWORDS.has(keyword) || KEYWORDS_BY_TYPE[type]?.includes(keyword);
      const listed = values && { enum: values.filter((value) => hasType(value, type)) };
      return { ...Object.fromEntries(Object.entries(rest).filter(applies)), type, ...listed };
    })
    .filter((alternative) => alternative.enum?.length !== 0);
}

/** A schema and every schema inside it. */
export function* subschemas(schema: JsonSchema): Generator<JsonSchema> {
  yield schema;
  const children = [...Object.values(schema.properties ?? {}), ...(schema.anyOf ?? []), schema.items];
  for (const child of children) if (child) yield* subschemas(child);
}
