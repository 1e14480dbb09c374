// Every use of zod's internals, so that a new release of zod is checked against one file.
import * as z from "zod";
import { meter } from "#platform";
import { getOwn } from "../json.js";
import { reachable } from "../maps.js";
import { stoppable } from "../patterns.js";

// Only npm enforces a peer range. Without this, zod 3 would fail at some later call, and not say why.
if (typeof z.int !== "function") {
  throw new Error("toolmint needs zod 4, but zod 3 is installed. Install zod@4: older code can import zod/v3 from it.");
}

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
  check?: string;
  format?: string;
  pattern?: RegExp;
}

export const definitionOf = (schema: z.ZodType) => schema._zod.def as ZodDefinition;

/** Marks the context of our own parses. The host may use a schema too, and gets what its zod gives. */
const OWN_PARSE = Symbol("toolmint");

/** For a caller that only asks whether there is a fault. */
const QUICK = { async: false, abortEarly: true };

/** Parses as `safeParse` does, but leaves the issues raw: putting thousands of them into words is slow. */
export function parseRaw(
  schema: z.ZodType,
  value: unknown,
  context: z.core.ParseContextInternal = QUICK,
): z.core.ParsePayload {
  const isAdapted = meter !== undefined || isOld(schema);
  if (isAdapted) adapt(schema);
  // zod keeps the state of a parse in its context.
  const own = isAdapted ? { ...context, [OWN_PARSE]: true } : { ...context };
  return schema._zod.run({ value, issues: [] }, own) as z.core.ParsePayload;
}

/** The schemas to which this one hands the same value. */
function wrappedBy(schema: z.ZodType): z.ZodType[] {
  const { type, options, innerType, in: first, left, right } = definitionOf(schema);
  if (type === "lazy") return [(schema as z.ZodLazy)._zod.innerType as z.ZodType];
  return options ?? [innerType, first, left, right].filter((inner) => inner !== undefined);
}

/** What a value may be, with every wrapper, union and lazy schema opened. */
export const branchesOf = (schemas: z.ZodType[]) =>
  reachable(schemas, wrappedBy).filter((schema) => wrappedBy(schema).length === 0);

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

type Run = z.ZodType["_zod"]["run"];

const STEPS_PER_SCHEMA = 10;
const adapted = new WeakSet<z.ZodType>();

/** Makes a schema, in place, judge alike with every zod, and lets `withinTimeLimit` stop it on every platform. */
function adapt(schema: z.ZodType): void {
  if (adapted.has(schema)) return;
  adapted.add(schema);
  const definition = definitionOf(schema);
  if (isPattern(definition) && definition.pattern) definition.pattern = stoppable(definition.pattern);
  const { run } = schema._zod;
  // A check is run by its schema.
  if (!run) return;
  const corrected = isOld(schema) ? correct(schema, run) : run;
  let isFirst = true;
  schema._zod.run = (payload, context) => {
    if (!(OWN_PARSE in context)) return run(payload, context);
    // Parts wait for their first use, since a lazy schema may make new ones without end.
    if (isFirst) adaptParts(schema);
    isFirst = false;
    meter?.countSteps(STEPS_PER_SCHEMA);
    return corrected(payload, context);
  };
}

function adaptParts(schema: z.ZodType): void {
  partsOf(schema).forEach(adapt);
  // A union of one keeps its member's original `run`.
  const [only, other] = definitionOf(schema).options ?? [];
  if (only && !other) adaptParts(only);
}

const isOld = ({ _zod: { version } }: z.ZodType) => version.minor < 5;

/** Where zod before 4.5 parts from JSON Schema and from later releases. */
function correct(schema: z.ZodType, run: Run): Run {
  const { type, checks = [], items = [], keyType, valueType } = definitionOf(schema);
  if (type === "string" && checks.some(isLengthCheck)) {
    const inCodePoints = checks.map((check) => (isLengthCheck(check) ? countingCodePoints(check) : check));
    return schema.clone({ ...schema.def, checks: inCodePoints as never[] })._zod.run;
  }
  const instead = (other: z.ZodType) => other.check(...(checks as never[]))._zod.run;
  if (type === "unknown" || type === "any") {
    // It lets a required key be absent.
    return (payload, context) => {
      if (payload.value !== undefined) return run(payload, context);
      payload.issues.push({ code: "invalid_type", expected: "nonoptional", input: undefined });
      return payload;
    };
  }
  if (type === "tuple" && items.every((item) => definitionOf(item).type === "optional")) {
    // It refuses a short list, or fills it up.
    const shorter = items.map((_, length) => instead(z.tuple(items.slice(0, length) as [z.ZodType])));
    return (payload, context) =>
      ((Array.isArray(payload.value) && shorter[payload.value.length]) || run)(payload, context);
  }
  if (type === "record" && keyType && valueType && isAnyString(definitionOf(keyType))) {
    // It takes an object with a key named `constructor` for an instance of a class.
    const asObject = instead(z.object({}).catchall(valueType));
    return (payload, context) =>
      (getOwn(payload.value, "constructor") === undefined ? run : asObject)(payload, context);
  }
  return run;
}

const isAnyString = ({ type, format, checks = [] }: ZodDefinition) =>
  type === "string" && !format && checks.length === 0;

const isLengthCheck = (check: z.ZodType) => /length/.test(definitionOf(check).check ?? "");

/** It counts UTF-16 units, so one emoji passes `min(2)`. */
function countingCodePoints(lengthCheck: z.ZodType) {
  const internals = lengthCheck._zod as unknown as z.core.$ZodCheckInternals<unknown>;
  const check: typeof internals.check = ({ value, issues }) =>
    internals.check({ value: typeof value === "string" ? value.replace(/[^\0-\uffff]/gu, "_") : value, issues });
  return { _zod: { ...internals, check } };
}

let reporter: z.ZodType | undefined;

/** Puts a raw issue into words. zod's own function is in `zod/v4/core`, which zod 3 fails to import. */
export function finalizeIssue(
  issue: z.core.$ZodRawIssue,
  context: z.core.ParseContext<z.core.$ZodIssue>,
): z.core.$ZodIssue {
  reporter ??= z.unknown().check(({ value, issues }) => void issues.push(value as z.core.$ZodRawIssue));
  return reporter.safeParse(issue, context).error?.issues[0] as z.core.$ZodIssue;
}

/** What a hand-written input accepts. */
export const jsonSchemaOf = (schema: z.ZodType) => z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });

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
  if (!schema._zod) throw new TypeError('An input must be a zod 4 schema, from "zod" and not "zod/v3".');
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
