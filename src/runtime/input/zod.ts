// Every use of zod's internals, so that a new release of zod is checked against one file.
import type { z } from "zod";
import { config, util } from "zod/v4/core";

/** The parts of a definition that matter here, whatever its type. */
export interface ZodDefinition {
  type: string;
  shape?: Record<string, z.ZodType>;
  catchall?: z.ZodType;
  keyType?: z.ZodType;
  valueType?: z.ZodType;
  element?: z.ZodType;
  items?: z.ZodType[];
  rest?: z.ZodType | null;
  options?: z.ZodType[];
  innerType?: z.ZodType;
  in?: z.ZodType;
  out?: z.ZodType;
  left?: z.ZodType;
  right?: z.ZodType;
  checks?: z.ZodType[];
  format?: string;
  pattern?: RegExp;
}

export const definitionOf = (schema: z.ZodType) => schema._zod.def as ZodDefinition;

/** For a caller that only asks whether there is a fault. */
const QUICK = { async: false, abortEarly: true };

/** Parses as `safeParse` does, but leaves the issues raw: putting thousands of them into words is slow. */
export function parseRaw(
  schema: z.ZodType,
  value: unknown,
  context: z.core.ParseContextInternal = QUICK,
): z.core.ParsePayload {
  // zod keeps the state of a parse in its context.
  return schema._zod.run({ value, issues: [] }, { ...context }) as z.core.ParsePayload;
}

/** The schemas to which this one hands the same value. */
function wrappedBy(schema: z.ZodType): z.ZodType[] {
  const { type, options, innerType, in: first, left, right } = definitionOf(schema);
  if (type === "lazy") return [(schema as z.ZodLazy)._zod.innerType as z.ZodType];
  return options ?? [innerType, first, left, right].filter((inner) => inner !== undefined);
}

/** What a value may be, with every wrapper, union and lazy schema opened. */
export function branchesOf(schemas: z.ZodType[]): z.ZodType[] {
  const seen = new Set(schemas);
  const found: z.ZodType[] = [];
  for (const schema of seen) {
    const wrapped = wrappedBy(schema);
    if (wrapped.length === 0) found.push(schema);
    for (const inner of wrapped) seen.add(inner);
  }
  return found;
}

export const isUnion = ({ type }: ZodDefinition) => type === "union";
export const isPattern = ({ format }: ZodDefinition) => format === "regex";

/** The schemas and checks directly inside this one. */
export function partsOf(schema: z.ZodType): z.ZodType[] {
  const { shape = {}, checks, items, catchall, keyType, valueType, element, rest, out } = definitionOf(schema);
  const parts = [
    Object.values(shape),
    wrappedBy(schema),
    items,
    checks,
    catchall,
    keyType,
    valueType,
    element,
    rest,
    out,
  ];
  return parts.flat().filter((part) => part != null);
}

/** Puts a raw issue into words. */
export const finalizeIssue = (issue: z.core.$ZodRawIssue, context: z.core.ParseContextInternal) =>
  util.finalizeIssue(issue, context, config());

export const isOptional = (schema: z.ZodType) => schema._zod.optin !== undefined;

/** Every value that a literal or an enum takes. Undefined for other schemas. */
export const literalValuesOf = (schema: z.ZodType): ReadonlySet<unknown> | undefined => schema._zod.values;

/** Renames a field of an object schema, in place. */
export function renameField(schema: z.ZodType, from: string, to: string): void {
  const { shape = {} } = definitionOf(schema);
  const declared = Object.getOwnPropertyDescriptor(shape, from);
  if (declared && Reflect.deleteProperty(shape, from)) shape[to] = declared.value;
}

const closedCopies = new WeakMap<z.ZodType, z.ZodType>();

/** The keys of a zod definition that hold the schema of what comes in. */
const INNER_KEYS = ["innerType", "element", "valueType", "in", "options", "items", "rest"];

/** The same schema, refusing unknown keys at every depth, which zod's plain objects would silently drop. */
export function closed(schema: z.ZodType): z.ZodType {
  const known = closedCopies.get(schema);
  if (known) return known;
  const changes = changesTo(schema);
  if (Object.keys(changes).length === 0) return schema;
  const bare = schema.clone({ ...schema.def, ...changes });
  const { id: _, ...meta } = schema.meta() ?? {};
  const copy = Object.keys(meta).length > 0 ? bare.meta(meta) : bare;
  closedCopies.set(schema, copy);
  return copy;
}

function changesTo(schema: z.ZodType): object {
  if (schema.def.type === "lazy") return { getter: () => closed((schema as z.ZodLazy<z.ZodType>).unwrap()) };
  if (schema.def.type === "object") {
    const object = schema as z.ZodObject;
    const shape = {};
    // Getters, since a field may refer to the object that holds it.
    for (const key of Object.keys(object.shape)) {
      Object.defineProperty(shape, key, { get: () => closed(object.shape[key]), enumerable: true, configurable: true });
    }
    return { shape, catchall: object.def.catchall ?? object.strict().def.catchall };
  }
  const def = schema.def as unknown as Record<string, z.ZodType | z.ZodType[] | undefined>;
  const parts = INNER_KEYS.flatMap((key) => {
    const inner = def[key];
    return inner ? [[key, Array.isArray(inner) ? inner.map(closed) : closed(inner)]] : [];
  });
  return Object.fromEntries(parts);
}
