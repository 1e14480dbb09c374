// What `toolmint/testing` needs of a tool: the type of the API's own answer, and an example of one.

import type { FieldPath, Json } from "../../runtime/descriptor.js";
import { getOwn, isObject } from "../../runtime/json.js";
import { EACH_KEY } from "../../runtime/paths.js";
import { tryRead } from "../../spec/node.js";
import { ANY_SCHEMA, variantsOf } from "../../spec/schema.js";
import { hasType } from "../../spec/schemas/constraints.js";
import type { Schema, Variant } from "../../spec/types.js";
import { defined, nonEmpty } from "../compact.js";
import { specTree } from "../spec-tree.js";
import type { LatePlanning } from "../tool.js";
import type { Reach, ToolPlan } from "../types.js";
import { asList } from "./index.js";
import { responsesOf, successesOf } from "./response.js";
import { projectedSchema, type Selection, selectionOf } from "./selection.js";

/** Stubs stand for the API, so they have its envelope, names and codes, and the fields that conditions and filters read. */
export function planStub(planning: LatePlanning, reach: Reach): Pick<ToolPlan, "answer" | "example"> {
  const { operation, converter } = planning;
  const { named, roots } = planning.output;
  const { output, unwrap = [], outputRules, where = [], okWhen = [] } = reach;
  const [first] = successesOf(operation).bodies;
  const succeeding = (example: Json | undefined) =>
    okWhen.reduce((body, { path, values }) => withField(body, path, values[0] as Json), example);
  if (output === "none") return okWhen.length > 0 ? { answer: {}, example: () => succeeding({}) } : {};
  if (first?.shape() === "text") return { example: () => "text" };
  if (roots.length === 0 && !named) return { example: () => succeeding(undefined) };

  const bodies = nonEmpty(responsesOf(operation)) ?? [ANY_SCHEMA];
  const inside = [
    ...(named ?? [{ path: [], isSubtree: true }]),
    ...where.map(({ path }) => ({ path, isSubtree: false })),
  ];
  const paths = [
    ...inside.map(({ path, isSubtree }) => ({ path: [...unwrap, ...path], isSubtree })),
    ...okWhen.map(({ path }) => ({ path, isSubtree: false })),
  ];
  const selection = named || unwrap.length > 0 ? selectionOf(paths) : undefined;

  const differs = unwrap.length + where.length + okWhen.length > 0 || outputRules;
  return defined({
    answer: selection && differs ? asList(projectedSchema(selection, bodies, converter), first) : undefined,
    example() {
      const one = tryRead(() => exampleOf(bodies, selection, first?.example?.()));
      return succeeding(first?.shape() === "lines" && one !== undefined ? [one] : one);
    },
  });
}

function withField(body: Json | undefined, [key, ...rest]: FieldPath, value: Json): Json | undefined {
  if (key === undefined) return value;
  if (Array.isArray(body)) return body.map((item) => withField(item, [key, ...rest], value) as Json);
  return { ...(isObject(body) && body), [key]: withField(getOwn(body, key) as Json, rest, value) as Json };
}

const MAX_TEXT = 120;
/** Where everything is kept, an example has this many fields beyond the required ones, and this many levels. */
const OPEN = { fields: 30, depth: 3 };
const PLACEHOLDERS = new Map<string | undefined, Json>(
  Object.entries({
    integer: 1,
    number: 1,
    boolean: true,
    "date-time": "2020-01-01T00:00:00Z",
    date: "2020-01-01",
    uuid: "00000000-0000-4000-8000-000000000000",
  }),
);

/** Without a selection, everything is kept. `given` is the example that the spec has for this place. */
function exampleOf(schemas: Schema[], selection: Selection | undefined, given: unknown, depth = 0): Json | undefined {
  if (depth > OPEN.depth * 4) return undefined;
  const example = given ?? schemas[0]?.example ?? undefined;
  const isAll = !selection || selection.isSubtree;
  const isKept = ({ type }: Variant) =>
    type !== "null" &&
    (isAll || type === "array" || !type || (type === "object" ? selection.children.size > 0 : selection.isLeaf));
  const variants = variantsOf(schemas).filter(isKept);
  const variant = variants.find(({ type }) => type && hasType(example, type)) ?? variants[0];
  if (!variant) return undefined;

  if (variant.items) {
    const item = exampleOf([variant.items], selection, Array.isArray(example) ? example[0] : undefined, depth + 1);
    return item === undefined ? [] : [item];
  }
  const hasFields = variant.type === "object" || (!variant.type && selection?.children.size);
  if (!hasFields) return scalarExample(variant, example);

  const known = isObject(example) ? example : {};
  const fields: [string, Json][] = [];
  for (const key of isAll ? openKeys(variant, known, depth) : selection.children.keys()) {
    const declared = variant.properties.get(key);
    const children = declared ? [declared] : (specTree.step(schemas, key) ?? []);
    const inner = isAll ? undefined : selection.children.get(key);
    const name = key === EACH_KEY ? (Object.keys(known).find((each) => !variant.properties.has(each)) ?? "key1") : key;
    const value = exampleOf(children, inner, getOwn(known, name), depth + 1);
    if (value !== undefined) fields.push([name, value]);
  }
  return Object.fromEntries(fields);
}

/** The fields to show of an object that is kept whole. Further down, only those that the spec's example has. */
function openKeys({ properties, required }: Variant, known: object, depth: number): string[] {
  if (depth > OPEN.depth) return [];
  const isShown = (key: string, index: number) =>
    depth < OPEN.depth && index < OPEN.fields && (depth < 2 || key in known);
  return [...properties.keys()].filter((key, index) => isShown(key, index) || required.includes(key));
}

export function scalarExample(
  { type = "string", constraints }: Pick<Variant, "type" | "constraints">,
  example: unknown,
): Json {
  const placeholder = () =>
    constraints.enum?.[0] ?? PLACEHOLDERS.get(constraints.format) ?? PLACEHOLDERS.get(type) ?? "text";
  const value = hasType(example, type) ? (example as Json) : placeholder();
  const isLong = typeof value === "string" && value.length > MAX_TEXT;
  return isLong ? [...value.slice(0, MAX_TEXT * 2)].slice(0, MAX_TEXT).join("") : value;
}
