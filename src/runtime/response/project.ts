// Keeps the named fields of a response, and nothing else.

import { toModel } from "../convert.js";
import type { FieldPath, Fields, Kept, OperationDescriptor, OutputRule, Projection } from "../descriptor.js";
import { CallFailure } from "../failure.js";
import { getOwn, isObject, isUnsafe, type JsonObject, setOwn } from "../json.js";
import { EACH_KEY, formatPath } from "../paths.js";
import { maskData, type Secrets } from "../secrets.js";
import type { DriftWatch } from "./drift.js";

/** What is kept at one place in a response. */
export interface Shape {
  /** In the API's names. */
  path: string;
  steps: FieldPath;
  options: Kept[];
  keepsAll: boolean;
  keepsScalars: boolean;
  convert: OutputRule<(value: never) => unknown>["convert"];
  /** Absent where no object is kept. `inherited`: every object seems to have this key. */
  fields: { key: string; shownAs: string; inherited: boolean; shape: Shape }[] | undefined;
  /** For a map: what is kept at each key but the `named` ones, which are its fields, shown or withheld. */
  entries: { shape: Shape; named: Set<string> } | undefined;
}

/** One walk over one body. */
export interface Pass {
  secrets: Secrets;
  /** Present if anyone listens. */
  drift: DriftWatch | undefined;
  /** An integer may have lost digits, so the walk must be repeated on the exact value. */
  rounded: boolean;
}

const MAX_DEPTH = 200;

const isForObjects = (option: Kept) => typeof option === "object" || option === "*";

export function shapeOf({ output, outputRules = [] }: Pick<OperationDescriptor, "output" | "outputRules">): Shape {
  const ruleAt = new Map(outputRules.map((rule) => [formatPath(rule.path), rule]));
  function at(projection: Projection, path: FieldPath): Shape {
    const options: Kept[] = [projection].flat();
    const objects = options.filter((option) => typeof option === "object");
    const all = [...new Set(objects.flatMap(Object.keys))].map((key) => {
      const inner = objects.flatMap((object: Fields) => (Object.hasOwn(object, key) ? (object[key] as Kept[]) : []));
      const shape = at(inner, [...path, key]);
      return { key, shownAs: ruleAt.get(shape.path)?.as ?? key, inherited: key in {}, shape };
    });
    const each = all.find(({ key }) => key === EACH_KEY);
    const named = all.filter((field) => field !== each);
    const fields = each ? named.filter(({ shape }) => shape.options.length > 0) : named;
    return {
      path: formatPath(path),
      steps: path,
      options,
      keepsAll: options.includes("*"),
      keepsScalars: !options.some(isForObjects) || options.some((option) => !isForObjects(option) && option !== "null"),
      convert: ruleAt.get(formatPath(path))?.convert,
      fields: objects.length > 0 ? fields : undefined,
      entries: each && { shape: each.shape, named: new Set(named.map(({ key }) => key)) },
    };
  }
  if (output === "none") return at([], []);
  return at(output === "all" ? "*" : output, []);
}

/** What is kept of a body, converted, renamed and masked. */
export const project = (shape: Shape, body: unknown, pass: Pass) =>
  shape.keepsAll ? keepAll(body, pass, 0) : keep(shape, body, pass, 0);

/** Whether a projection would keep any value from here. An empty list or map counts as one. */
export function hasNamedValue(shape: Shape, value: unknown, depth = 0): boolean {
  if (value === undefined) return false;
  if (Array.isArray(value))
    return value.length === 0 || value.some((item) => hasNamedValue(shape, item, deeper(depth)));
  if (!isObject(value)) return value === null || shape.keepsScalars;
  const isNamed = ({ key, shape: inner }: { key: string; shape: Shape }) =>
    hasNamedValue(inner, getOwn(value, key), depth + 1);
  if (shape.keepsAll || shape.fields?.some(isNamed)) return true;
  const { entries } = shape;
  if (!entries) return false;
  const keys = entryKeys(shape, value);
  return keys.length === 0 || keys.some((key) => isNamed({ key, shape: entries.shape }));
}

const entryKeys = ({ entries }: Shape, map: object) =>
  entries ? Object.keys(map).filter((key) => !entries.named.has(key)) : [];

/** Whether an object in a map's place has keys, and only scalars at them, as `{ message }` does. */
export function isNoMap(shape: Shape, value: object): boolean {
  const keys = entryKeys(shape, value);
  return keys.length > 0 && keys.every((key) => typeof getOwn(value, key) !== "object");
}

/** The shape at a path in the API's names. Inside a subtree, that of the subtree. */
export const shapeAt = (root: Shape, path: FieldPath) =>
  path.reduce((shape, step) => {
    const entries = shape.entries?.named.has(step) ? undefined : shape.entries;
    return (shape.fields?.find(({ key }) => key === step) ?? entries)?.shape ?? shape;
  }, root);

function deeper(depth: number): number {
  if (depth < MAX_DEPTH) return depth + 1;
  throw new CallFailure("bad_response", `The API's response nests more than ${MAX_DEPTH} levels deep.`);
}

function keepScalar(value: unknown, pass: Pass): unknown {
  if (isUnsafe(value)) pass.rounded = true;
  return pass.secrets.maskScalar(value);
}

/** A value that cannot be converted is left out, since it would be misread. A code with no label is passed on. */
function keepConverted(shape: Shape, convert: NonNullable<Shape["convert"]>, value: unknown, pass: Pass): unknown {
  if (isUnsafe(value)) pass.rounded = true;
  const converted = typeof convert === "function" ? convert(value as never) : toModel(value, convert);
  if (converted !== undefined) return maskData(converted, pass.secrets);
  const hasLabels = typeof convert === "object" && "labels" in convert;
  pass.drift?.report(shape, hasLabels ? "a code with a label" : "a value that converts", typeof value);
  return hasLabels ? pass.secrets.maskScalar(value) : undefined;
}

/** Keeps a whole subtree. It works in place, which spares a copy of a large body. */
function keepAll(value: unknown, pass: Pass, depth: number): unknown {
  if (typeof value !== "object" || value === null) return keepScalar(value, pass);
  const below = deeper(depth);
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length; at++) value[at] = keepAll(value[at], pass, below);
    return value;
  }
  const object = value as JsonObject;
  let secretKey = false;
  for (const key in object) {
    const field = object[key];
    const kept = keepAll(field, pass, below);
    if (kept !== field) setOwn(object, key, kept);
    secretKey ||= pass.secrets.mask(key) !== key;
  }
  return secretKey ? maskData(object, pass.secrets) : object;
}

/** What is kept of a value, or undefined to drop it. Lists are stepped through. */
function keep(shape: Shape, value: unknown, pass: Pass, depth: number): unknown {
  if (typeof value !== "object" || value === null) {
    pass.drift?.inspect(shape, value);
    if (value === null) return value;
    if (!shape.keepsScalars) return undefined;
    return shape.convert ? keepConverted(shape, shape.convert, value, pass) : keepScalar(value, pass);
  }
  const below = deeper(depth);
  if (Array.isArray(value)) {
    const items = [];
    for (const item of value) {
      const kept = keep(shape, item, pass, below);
      if (kept !== undefined) items.push(kept);
    }
    return items;
  }
  if (shape.keepsAll) return keepAll(value, pass, depth);
  pass.drift?.inspect(shape, value);
  if (!shape.fields) return undefined;
  const object: JsonObject = {};
  for (const field of shape.fields) {
    const given = (value as JsonObject)[field.key];
    if (given === undefined || (field.inherited && !Object.hasOwn(value, field.key))) continue;
    const kept = keep(field.shape, given, pass, below);
    if (kept !== undefined) setOwn(object, field.shownAs, kept);
  }
  if (!shape.entries) return object;
  for (const key of entryKeys(shape, value)) {
    const kept = keep(shape.entries.shape, getOwn(value, key), pass, below);
    if (kept !== undefined) setOwn(object, pass.secrets.mask(key), kept);
  }
  // What is no map must not pass for an empty one. The body itself has been judged.
  return depth > 0 && Object.keys(object).length === 0 && isNoMap(shape, value) ? undefined : object;
}
