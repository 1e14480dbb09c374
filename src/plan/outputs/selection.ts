// The whitelist's output paths: checked against the spec, gathered into a tree, and made a projection and a type.

import { didYouMean } from "../../diagnostics/suggest.js";
import type { FieldPath, Fields, Kept, Projection } from "../../runtime/descriptor.js";
import { setOwn } from "../../runtime/json.js";
import { getOrInsert } from "../../runtime/maps.js";
import { EACH_KEY, formatPath, isSamePath, mapsOn, startsWith } from "../../runtime/paths.js";
import { tryRead } from "../../spec/node.js";
import { ANY_SCHEMA, declares, throughLists, variantsOf } from "../../spec/schema.js";
import type { Schema, Variant } from "../../spec/types.js";
import { namedRules } from "../../whitelist/named-rules.js";
import type { OutputRules, ToolEntry } from "../../whitelist/schema.js";
import { defined, nonEmpty } from "../compact.js";
import { followPath, isStar, type PathStep, suggestPath, tokenize, tokenizeThroughMaps } from "../paths.js";
import { type Keys, listNames, type Reporter } from "../reporter.js";
import { fieldSchemas, fieldsBesideKeys, specTree } from "../spec-tree.js";
import type { ValueSchema } from "../types.js";
import { SCALARS, unionOf } from "../values/alternatives.js";
import { constraintsIn, type SchemaConverter } from "../values/convert.js";

export interface Selection {
  /** Its scalar form is kept. */
  isLeaf: boolean;
  /** Everything inside it is kept. */
  isSubtree: boolean;
  children: Map<string, Selection>;
}

/** A path of `output` that the spec has. */
export interface FoundOutput {
  path: FieldPath;
  isSubtree: boolean;
  schemas: Schema[];
  rules: OutputRules;
  keys: Keys;
}

export function selectionOf(outputs: Pick<FoundOutput, "path" | "isSubtree">[]): Selection {
  const root = emptySelection();
  for (const { path, isSubtree } of outputs) path.reduce(childOf, root)[isSubtree ? "isSubtree" : "isLeaf"] = true;
  return root;
}

const emptySelection = (): Selection => ({ isLeaf: false, isSubtree: false, children: new Map() });

const childOf = ({ children }: Selection, key: string) => getOrInsert(children, key, emptySelection);

export const schemasAt = (roots: Schema[], path: FieldPath) =>
  path.reduce((schemas, key) => specTree.step(schemas, key) ?? [], roots);

/** Follows a path to one field of the response, or says why it cannot. */
export const findOutput: typeof findThroughMaps = (path, roots, keys, report) =>
  tokenize(path).some(isStar)
    ? report.error(keys, `${path} is not a field path.`, `${keys[0]} needs one field, so its path cannot have *.`)
    : findThroughMaps(path, roots, keys, report);

/** The same for a path in which `*` is every key of a map. */
export function findThroughMaps(
  path: string,
  roots: Schema[],
  keys: Keys,
  report: Reporter,
): PathStep<Schema[]>[] | undefined {
  const tokens = tokenizeThroughMaps(path);
  const from = roots.length > 0 ? roots : [ANY_SCHEMA];
  if (tokens.some(({ text, quoted }) => !quoted && text === ""))
    return report.error(keys, `${path} is not a field path.`, "Write names joined by dots.");
  return (
    followPath(tokens, from, specTree) ??
    report.error(keys, `The response has no field ${path}.`, suggestPath(tokens, from, specTree))
  );
}

export function findOutputs(output: ToolEntry["output"], roots: Schema[], report: Reporter): FoundOutput[] {
  const found: FoundOutput[] = [];
  const trusted: string[] = [];
  for (const { name: path, rules, keys: inside } of namedRules<OutputRules>(output)) {
    const keys = ["output", ...inside];
    const isSubtree = /(?<=.)\.\*$/s.test(path);
    const steps =
      path === "*"
        ? report.error(keys, "* is not a field path.", "To keep the whole body, write output: all.")
        : findThroughMaps(isSubtree ? path.slice(0, -2) : path, roots, keys, report);
    if (!steps) continue;
    const [followed, schemas] = [steps.map(({ key }) => key), steps.at(-1)?.node ?? []];
    const label = formatPath(followed);
    checkEnd(label, schemas, isSubtree, keys, report);

    const guess = firstGuess(steps, roots);
    const similar = guess && guess.key !== EACH_KEY && didYouMean(guess.key, specTree.keys(guess.parent));
    if (similar) report.warn(keys, `The spec does not describe ${label}, so it is taken on trust.`, similar);
    else if (guess) trusted.push(label);
    found.push({ path: followed, isSubtree, schemas, rules, keys });
  }
  if (trusted.length > 0) {
    const subject = trusted.length > 1 ? "they are" : "it is";
    report.warn(["output"], `The spec has no schema for ${listNames(trusted)}, so ${subject} taken on trust.`);
  }
  return withNamedKeys(found, roots);
}

/** A key of a map that one path names still has all that the others keep of every key. */
function withNamedKeys(outputs: FoundOutput[], roots: Schema[]): FoundOutput[] {
  const all = [...outputs];
  for (let count = 0; count < all.length; ) {
    count = all.length;
    for (const output of all) {
      for (const map of mapsOn(output.path)) {
        const declared = fieldsBesideKeys(schemasAt(roots, map));
        const named = all.flatMap(({ path }) => (startsWith(path, map) ? (path[map.length] ?? []) : []));
        for (const key of named.filter((each) => !declared.includes(each))) {
          const path = output.path.with(map.length, key);
          if (!all.some((other) => isSamePath(other.path, path) && other.isSubtree === output.isSubtree))
            all.push({ ...output, path, rules: {} });
        }
      }
    }
  }
  return all;
}

/** A path ends at a scalar, or with `*` at an object. */
function checkEnd(label: string, schemas: Schema[], isSubtree: boolean, keys: Keys, report: Reporter): void {
  const types = throughLists(schemas)
    .map(({ type }) => type)
    .filter((type) => type !== "null");
  if (isSubtree && !types.some((type = "object") => type === "object")) {
    report.error(keys, `${label} is not an object, so it has no fields for * to keep.`, `Write ${label}.`);
  } else if (!isSubtree && types.length > 0 && types.every((type) => type === "object")) {
    const ofEntries = [...specTree.keys(specTree.step(schemas, EACH_KEY) ?? [])].map((key) => `*.${key}`);
    const fields = listNames([...specTree.keys(schemas), ...ofEntries]);
    const hint = `${fields ? `Name fields of it: ${fields}. ` : ""}${label}.* keeps all of it.`;
    report.error(keys, `${label} is an object, and an output path must end at a scalar.`, hint);
  }
}

/** The first step of a path that the spec says nothing about. */
function firstGuess(steps: PathStep<Schema[]>[], roots: Schema[]) {
  return steps
    .map(({ key, node }, depth) => ({ key, node, parent: steps[depth - 1]?.node ?? roots }))
    .find(({ key, node, parent }) => !declares(parent, key) && throughLists(node).some(({ type }) => !type));
}

/** A longer enum says more about the spec than about drift. */
const MAX_CHECKED_ENUM = 20;

/**
 * A selection as the runtime applies it. `*` takes no field that is declared beside a map's keys, even if an overlay
 * has removed it: `original` gives the schemas before any overlay.
 */
export function keptFields({ children }: Selection, schemas: Schema[], original: () => Schema[]): Fields {
  const declared = children.has(EACH_KEY)
    ? [...fieldsBesideKeys(schemas), ...(tryRead(() => fieldsBesideKeys(original())) ?? [])]
    : [];
  const kept = [...children].map(([key, child]) => [
    key,
    projectionOf(child, schemasAt(schemas, [key]), () => schemasAt(original(), [key])),
  ]);
  return Object.fromEntries([...kept, ...declared.filter((key) => !children.has(key)).map((key) => [key, []])]);
}

function projectionOf(selection: Selection, schemas: Schema[], original: () => Schema[]): Projection {
  const variants = throughLists(schemas);
  const kept = new Set<Kept>();
  // Where the spec does not say that a subtree is an object, it may as well be a scalar, or a list of them.
  if (selection.isSubtree && variants.some(({ type }) => !type)) kept.add("scalar");
  if (selection.isSubtree) kept.add("*");
  else if (selection.children.size > 0) kept.add(keptFields(selection, schemas, original));
  for (const { type, constraints } of variants) {
    if (type === "null" || (!type && !selection.isLeaf)) kept.add("null");
    else if (!selection.isLeaf || type === "object" || type === "array") continue;
    else if (type !== "string" || !constraints.enum || constraints.enum.length > MAX_CHECKED_ENUM)
      kept.add(type ?? "scalar");
    else for (const value of constraints.enum) kept.add(`=${value}`);
  }
  const alternatives = [...kept];
  return alternatives.length === 1 ? (alternatives[0] as Kept) : alternatives;
}

/** `around` holds the lists that have been entered without a step of the path, which a recursive list would repeat. */
export function projectedSchema(
  selection: Selection,
  schemas: Schema[],
  converter: SchemaConverter,
  around: Variant[] = [],
): ValueSchema {
  const variants = variantsOf(schemas);
  const objects = variants.filter(({ type = "object" }) => type === "object");
  const lists = variants.filter((variant) => variant.type === "array" && !around.includes(variant));
  const members: ValueSchema[] = [];

  for (const variant of variants) {
    if (!variant.type && selection.isLeaf) members.push(...SCALARS);
    else if (variant.type === "null" || (selection.isLeaf && variant.type !== "object" && variant.type !== "array")) {
      members.push({ type: variant.type, ...constraintsIn(variant, "data") });
    }
  }
  if (objects.length > 0 && selection.isSubtree)
    members.push(...objects.map((variant) => converter.convertVariants([variant], "data")));
  else if (objects.length > 0 && selection.children.size > 0)
    members.push(projectedObject(selection, objects, converter));
  if (lists.length > 0) {
    const itemSchemas = lists.flatMap(({ prefixItems = [], items }) => [...prefixItems, items as Schema]);
    members.push({ type: "array", items: projectedSchema(selection, itemSchemas, converter, [...around, ...lists]) });
  }
  const union = unionOf(members);
  return schemas.some((schema) => schema.sensitive) ? { ...union, sensitive: true } : union;
}

/** The members of a union become one object, since a projection may leave nothing that tells them apart. */
function projectedObject(selection: Selection, objects: Variant[], converter: SchemaConverter): ValueSchema {
  const properties: Record<string, ValueSchema> = {};
  const required: string[] = [];
  let additional: ValueSchema | undefined;
  for (const [key, child] of selection.children) {
    const schemas = fieldSchemas(objects, key);
    if (!schemas) continue;
    const projected = projectedSchema(child, schemas, converter);
    if (key === EACH_KEY) additional = projected;
    else setOwn(properties, key, projected);
    // A field is dropped when it comes in a form that the selection does not keep.
    const isKept = ({ type }: Variant) =>
      type === "null" || (type === "object" ? child.isSubtree || child.children.size > 0 : !!type && child.isLeaf);
    if (objects.every((object) => object.required.includes(key)) && throughLists(schemas).every(isKept))
      required.push(key);
  }
  return defined({ type: "object", properties, required: nonEmpty(required), additional });
}
