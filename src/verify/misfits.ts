// Where a read's answers do not fit its spec, in the fields that it relies on. The runtime's own projection says what
// is of another type or missing. This adds what it lets pass without a word: a list for an object, or the reverse.

import { closest } from "../diagnostics/suggest.js";
import { responsesOf } from "../plan/outputs/response.js";
import { rowsInBody } from "../plan/outputs/rows.js";
import { keptFields, schemasAt, selectionOf } from "../plan/outputs/selection.js";
import { specTree } from "../plan/spec-tree.js";
import type { FieldPath, OperationDescriptor } from "../runtime/descriptor.js";
import { outcomeOf } from "../runtime/failure.js";
import { getOwn, isObject, type JsonObject } from "../runtime/json.js";
import { uniqueBy } from "../runtime/maps.js";
import { EACH_KEY, isSamePath, startsWith, valuesAt } from "../runtime/paths.js";
import { DriftWatch } from "../runtime/response/drift.js";
import { project, type Shape, shapeOf } from "../runtime/response/project.js";
import { Secrets } from "../runtime/secrets.js";
import type { Context } from "../runtime/types.js";
import { tryRead } from "../spec/node.js";
import { throughLists, variantsOf } from "../spec/schema.js";
import type { Schema } from "../spec/types.js";
import { boundedContent, isAnswered } from "./attempts.js";
import type { Attempt, Read } from "./types.js";

/** What a tool does with a field. `bound` is the host's filter, and `chosen` the model's. */
type Use = "shown" | "bound" | "chosen" | "paging" | "envelope";

export type Misfit = {
  /** From the top of the body, in the API's names. */
  path: FieldPath;
  use: Use;
  schemas: Schema[];
} & (
  | {
      kind: "shape";
      expected: string;
      received: string;
      /** The object is one of the list's items, or has the list at this key. */
      holds?: "item" | { key: string } | undefined;
      /** The spec's form has come too. */
      isMixed: boolean;
    }
  | {
      kind: "type" | "null";
      expected: string;
      received: string;
      /** The field is a list, and the misfit is one of its items. */
      inItems: boolean;
    }
  | { kind: "missing"; isRequired: boolean; suggestion: string | undefined }
);

/** A part of each body, and the fields in it that have one use. */
interface View {
  use: Use;
  at: FieldPath;
  shape: Shape;
  contents: unknown[];
}

/** A key that is none of these may be data, as the keys of a map are. */
const FIELD_NAME = /^[@$_]?[A-Za-z][A-Za-z_-]{0,38}\d?$/;

function pagingPaths(tool: OperationDescriptor): FieldPath[] {
  const { next, more } = tool.paginate ?? {};
  const paths = more ? [more] : [];
  if (!next || "header" in next) return paths;
  return ["field" in next ? next.field : [...rowsInBody(tool), ...next.lastRow], ...paths];
}

function viewsOf(read: Read, roots: Schema[], bodies: unknown[], context: Context): View[] {
  const { tool } = read;
  const { unwrap = [], where = [] } = tool;
  const viewOf = (use: Use, at: FieldPath, paths: FieldPath[], contents: unknown[], isSubtree = false): View[] => {
    const schemas = schemasAt(roots, at);
    const selection = selectionOf(paths.map((path) => ({ path, isSubtree })));
    const output = keptFields(selection, schemas, () => schemas);
    return paths.length > 0 ? [{ use, at, shape: shapeOf({ output }), contents }] : [];
  };
  const whole = bodies.map((body) => unwrap.reduce(getOwn, body));
  // Rows that the host filters out may have any form.
  const own = bodies.map((body) => boundedContent(read, body, context));
  const filtered = (isChosen: boolean) => where.filter((each) => "arg" in each === isChosen).map(({ path }) => path);
  const envelope = [unwrap, ...(tool.okWhen ?? []).map(({ path }) => path)].filter((path) => path.length > 0);
  return [
    ...(tool.output === "none" ? [] : [{ use: "shown" as const, at: unwrap, shape: shapeOf(tool), contents: own }]),
    ...viewOf("bound", unwrap, filtered(false), whole),
    ...viewOf("chosen", unwrap, filtered(true), own),
    ...viewOf("paging", [], pagingPaths(tool), bodies, true),
    ...viewOf("envelope", [], envelope, bodies, true),
  ];
}

/** `unseen` are the optional fields that no answer had, which is no difference. */
export function misfitsOf(
  read: Read,
  attempts: Attempt[],
  context: Context,
): { misfits: Misfit[]; unseen: FieldPath[] } {
  const { tool } = read;
  // A refusal under `okWhen` is no sample of a success. A record that the host filters out is one of the filter's field.
  const isSample = (attempt: Attempt) => isAnswered(attempt) || outcomeOf(attempt.result) === "not_found";
  const samples = attempts.filter(isSample).flatMap(({ bodies }) => bodies);
  if (samples.length === 0) return { misfits: [], unseen: [] };
  const isStream = samples.some((body) => body.isStream);
  // Under `output: none`, a schema that cannot be read is no fault.
  const roots = tryRead(() => responsesOf(read.operation)) ?? [];
  const views = viewsOf(
    read,
    roots,
    samples.map(({ value }) => value),
    context,
  );
  const rows = rowsInBody(tool);

  const shapes = views
    .filter(({ use }) => use === "shown")
    .flatMap((view) => shapeMisfits(view, view.shape, roots))
    // A stream's schema may be that of one record.
    .filter(({ path }) => !isStream || path.length > 0);
  // All else that is wrong inside an object that holds no item follows from that.
  const isInWrongShape = (path: FieldPath) =>
    shapes.some(
      (each) =>
        each.kind === "shape" && each.expected === "list" && each.holds !== "item" && startsWith(path, each.path),
    );
  const found = views
    .flatMap((view) => fieldMisfits(view, roots))
    .filter(({ path }) => !isInWrongShape(path))
    // The runtime reads a null answer, or null rows, as empty.
    .filter(({ kind, path }) => kind !== "null" || !(isSamePath(path, rows) || isSamePath(path, tool.unwrap ?? [])));
  const isUnseen = (each: Misfit) =>
    each.kind === "missing" && !each.isRequired && !each.suggestion && each.use !== "bound";
  const key = ({ kind, path, ...rest }: Misfit) => JSON.stringify([kind, path, getOwn(rest, "received")]);
  return {
    misfits: uniqueBy([...shapes, ...found.filter((each) => !isUnseen(each))], key),
    unseen: uniqueBy(found.filter(isUnseen).map(({ path }) => path)),
  };
}

/** The values at a path, with a list at its end left whole. */
function wholeValuesAt(contents: unknown[], path: FieldPath): unknown[] {
  const key = path.at(-1);
  if (key === undefined) return contents.filter((content) => content !== undefined);
  const holders = valuesAt(contents, path.slice(0, -1)).filter(isObject);
  return holders.flatMap((holder) =>
    key === EACH_KEY ? Object.values(holder) : Object.hasOwn(holder, key) ? [holder[key]] : [],
  );
}

function shapeMisfits(view: View, shape: Shape, roots: Schema[]): Misfit[] {
  const path = [...view.at, ...shape.steps];
  const schemas = schemasAt(roots, path);
  const types = variantsOf(schemas)
    .map(({ type }) => type)
    .filter((type) => type !== "null");
  const inner = [...(shape.fields ?? []), ...(shape.entries ? [shape.entries] : [])];
  const below = inner.flatMap((field) => shapeMisfits(view, field.shape, roots));
  if (types.length === 0 || types.includes(undefined)) return below;

  // Some languages write an empty list as an empty object, or the reverse.
  const values = wholeValuesAt(view.contents, shape.steps).filter(
    (value) => value !== null && (typeof value !== "object" || Object.keys(value).length > 0),
  );
  const isList = types.every((type) => type === "array");
  if (!isList && types.includes("array")) return below;
  const [wrong] = values.filter((value) => Array.isArray(value) !== isList);
  if (wrong === undefined) return below;
  const [expected, received] = isList ? ["list", typeof wrong] : [[...new Set(types)].join(" or "), "list"];
  const isMixed = values.some((value) => Array.isArray(value) === isList);
  const holds = isList ? listIn(wrong, schemas) : undefined;
  return [{ kind: "shape", path, use: view.use, schemas, expected, received, holds, isMixed }, ...below];
}

/** What a value has of the list that the spec has in its place. */
function listIn(value: unknown, schemas: Schema[]): "item" | { key: string } | undefined {
  if (!isObject(value)) return throughLists(schemas).some(({ type }) => type !== "object") ? "item" : undefined;
  const declared = new Set(specTree.keys(schemas));
  const shared = (item: unknown) => (isObject(item) ? Object.keys(item).filter((key) => declared.has(key)).length : 0);
  const [only, other] = Object.entries(value).filter(([key, field]) => {
    if (!Array.isArray(field) || declared.has(key) || !FIELD_NAME.test(key)) return false;
    return declared.size === 0 || field.length === 0 ? shared(value) === 0 : shared(field[0]) > shared(value);
  });
  if (only && !other) return { key: only[0] };
  return shared(value) > 0 ? "item" : undefined;
}

function kindOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "list" : typeof value;
}

function fieldMisfits({ use, at, shape, contents }: View, roots: Schema[]): Misfit[] {
  const reports = new Map<string, { steps: FieldPath; expected: string; received: string }>();
  for (const content of shape.keepsAll ? [] : contents.filter((each) => each != null)) {
    const drift = new DriftWatch(({ path, steps }, expected, received) => {
      reports.set(`${received} ${path}`, { steps, expected, received });
    });
    try {
      project(shape, content, { secrets: new Secrets(), drift, rounded: false });
    } catch {
      // It has failed the call too, which is reported as that.
      continue;
    }
    drift.reportMissing();
  }

  return [...reports.values()].flatMap(({ steps, expected, received }): Misfit[] => {
    const path = [...at, ...steps];
    const common = { path, use, schemas: schemasAt(roots, path) };
    const values = wholeValuesAt(contents, steps);
    if (received !== "missing") {
      // Paging and conditions take a value of any type, and a filter drops a row that has null.
      if (use === "paging" || use === "envelope" || (use !== "shown" && received === "null") || steps.length === 0)
        return [];
      const inItems = !values.map(kindOf).includes(received);
      return [{ ...common, kind: received === "null" ? "null" : "type", expected, received, inItems }];
    }
    const key = path.at(-1) as string;
    const holder = schemasAt(roots, path.slice(0, -1));
    const objects = throughLists(holder).filter(({ type = "object" }) => type === "object");
    const isRequired = objects.length > 0 && objects.every(({ required }) => required.includes(key));
    if (values.length > 0) return isRequired ? [{ ...common, kind: "missing", isRequired, suggestion: undefined }] : [];
    const suggestion = renamed(key, valuesAt(contents, steps.slice(0, -1)).filter(isObject), holder, isRequired);
    return [{ ...common, kind: "missing", isRequired, suggestion }];
  });
}

/** The key that a field may have become: one that the spec lacks, and that is spelt like it or is the only such key. */
function renamed(key: string, objects: JsonObject[], holder: Schema[], isRequired: boolean): string | undefined {
  const variants = throughLists(holder);
  // The keys of a map are data.
  if (variants.some(({ additional }) => additional?.variants.some(({ type }) => type))) return undefined;
  const declared = new Set(specTree.keys(holder));
  const present = new Set(objects.flatMap(Object.keys));
  const undeclared = [...present].filter((name) => !declared.has(name) && FIELD_NAME.test(name));
  const absent = [...declared].filter((name) => !present.has(name));
  const similar = closest(key, undeclared);
  // Another field that has gone may have a better claim to it.
  if (similar) return (closest(similar, absent) ?? key) === key ? similar : undefined;
  const isOnlyLoss = variants.every(({ required }) => required.every((name) => name === key || present.has(name)));
  return isRequired && isOnlyLoss && undeclared.length === 1 && !variants.some(({ additional }) => additional)
    ? undeclared[0]
    : undefined;
}
