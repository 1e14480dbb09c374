// What a tool calls, shows and lets the model set, in the API's own names, as the data that globs are matched against.

import { unescape as decoded } from "node:querystring";
import { memoised } from "../../plan/memoised.js";
import type { Plan, Reach, SpecField, ToolPlan, ValueSchema } from "../../plan/types.js";
import { ANY_VALUE } from "../../plan/values/alternatives.js";
import type { Placement } from "../../runtime/descriptor.js";
import { getOrInsert } from "../../runtime/maps.js";
import { essenceOf, mediaKindOf } from "../../runtime/media-types.js";
import { EACH_KEY } from "../../runtime/paths.js";
import { argumentsFilling, modelSchemasAt, placementsOf, withoutLists } from "../arguments.js";
import { dataAt, keptOutputs, namedInMap, unwrappedPath } from "../projection.js";
import { type UnnamedOutput, unnamedOutputs } from "../unnamed-outputs.js";
import { type ValueReader, valueReader } from "../values.js";
import { fixedUrl } from "../wording.js";
import type { FieldSide, Reached } from "./fields.js";
import { type Called, segmentsOf } from "./operations.js";

const NO_HIDDEN_FIELDS = /json|^text\/plain|^\*\/\*/i;

/** The schemas of a part that is shown whole. */
function schemasShownAt(reach: Reach, read: ValueReader, keys: string[]): ValueSchema[] {
  const schemas = dataAt(reach, read, keys);
  // XML and CSV reach the model as text, with their fields inside.
  const isDocument =
    keys.length === 0 &&
    reach.request.accept?.split(", ").some((type) => !NO_HIDDEN_FIELDS.test(type)) &&
    read.leaves(schemas).some(({ type, format }) => type === "string" && format !== "binary");
  return schemas.length === 0 || isDocument ? [...schemas, ANY_VALUE] : schemas;
}

function unnamedReached(reach: Reach, { way, path, isHeader }: UnnamedOutput): Reached {
  const keys = isHeader ? undefined : unwrappedPath(reach, path);
  return keys ? { envelope: reach.unwrap, keys, way } : { ...(isHeader && { location: "header" }), keys: path, way };
}

function outputsOf({ reach, removedFields }: ToolPlan, read: ValueReader): Reached[] {
  const { output, unwrap: envelope, outputRules = [], where = [], outputHeaders = [] } = reach;
  const kept = keptOutputs(output);
  // A filter tells the model what a field holds.
  const filtered = where.filter((filter) => "arg" in filter);
  const takenOn = (keys: string[]) => keys.map((_, depth) => namedInMap(output, keys.slice(0, depth)));
  const at = (keys: string[]) => ({ envelope, keys, ...(keys.includes(EACH_KEY) && { taken: takenOn(keys) }) });
  return [
    ...kept.map(({ path: keys, whole }) => ({
      ...at(keys),
      inside: whole ? schemasShownAt(reach, read, keys) : [],
    })),
    ...[...outputRules, ...filtered].map(({ path }) => at(path)),
    ...outputHeaders.map((name) => ({ location: "header", keys: [name] })),
    ...unnamedOutputs({ ...reach, removedByOverlay: removedFields() }).map((each) => unnamedReached(reach, each)),
  ];
}

/** An exploded object parameter sends its own keys as parameters, but for those that the spec declares. */
function spreadParameters({ request }: Reach, read: ValueReader, { to }: Placement, inside: ValueSchema[]): Reached[] {
  const [location, name, ...keys] = withoutLists(to);
  if (location !== "query" && location !== "cookie" && location !== "querystring") return [];
  const encoding = request.parameters?.find((parameter) => parameter.in === location && parameter.name === name);
  const isSpread = !encoding?.contentType && encoding?.explode !== false && encoding?.style !== "deepObject";
  if (location !== "querystring" && !isSpread) return [];
  const where = location === "cookie" ? location : "query";
  if (keys.length > 0) return [{ location: where, keys, inside }];
  const reserved = request.reserved?.[where] ?? [];
  const objects = read.leaves(inside).map((leaf) => ({ ...leaf, without: [...(leaf.without ?? []), ...reserved] }));
  return [{ location: where, keys, inside: objects }];
}

/** The model writes a body such as XML or CSV whole, with whatever fields it likes. */
function sendsDocument({ request: { body } }: Reach): boolean {
  if (body?.kind !== "text" && body?.kind !== "binary") return false;
  return essenceOf(body.mediaType) !== "text/plain" && !["binary", "unknown"].includes(mediaKindOf(body.mediaType));
}

function inputsOf({ reach }: ToolPlan, read: ValueReader): Reached[] {
  const filled = placementsOf(reach).filter((placement) => argumentsFilling(reach, placement).length > 0);
  return filled.flatMap((placement) => {
    const [location, ...keys] = withoutLists(placement.to);
    const source = "sameAs" in placement ? placement.sameAs : placement.to;
    const inside = location === "body" && sendsDocument(reach) ? [ANY_VALUE] : modelSchemasAt(reach, read, source);
    return [{ location, keys, inside }, ...spreadParameters(reach, read, placement, inside)];
  });
}

const pathsIn = (fields: SpecField[] = []): string[][] =>
  fields.flatMap(({ name, fields: below }) => [[name], ...pathsIn(below).map((keys) => [name, ...keys])]);

/** The fields that the spec gives a tool's operation, whether or not the tool uses them. */
function declaredFields(tool: ToolPlan, side: FieldSide): Reached[] {
  if (side === "outputs")
    return pathsIn(tool.outputFields("all")).map((keys) => ({ envelope: tool.reach.unwrap, keys }));
  return tool.inputFields().flatMap((field) => {
    // A body that is no object is listed as one field, named for its place.
    const isWholeBody = field.in === "body" && field.name === "body";
    return pathsIn(isWholeBody ? field.fields : [field]).map((keys) => ({ location: field.in, keys }));
  });
}

/** A tool's fields are listed once, however many globs ask. */
function listedOnce(list: (tool: ToolPlan, side: FieldSide) => Reached[]) {
  const listed = { outputs: new Map<ToolPlan, Reached[]>(), inputs: new Map<ToolPlan, Reached[]>() };
  return (tool: ToolPlan, side: FieldSide) => getOrInsert(listed[side], tool, () => list(tool, side));
}

const basePathOf = ({ reach }: ToolPlan) => decoded(fixedUrl(reach.baseUrl)?.pathname ?? "").replace(/\/$/, "");

export const ownCall = (tool: ToolPlan): Called => ({ ...tool.operation, basePath: basePathOf(tool) });

/** The same for two spellings of one route, whatever they call its variables. */
const routeKey = ({ method, path }: Pick<Called, "method" | "path">) => `${method} ${segmentsOf(path).join("/")}`;

export type ReachReader = ReturnType<typeof reachReader>;

export function reachReader({ apis, tools, schemas }: Plan) {
  const read = valueReader(schemas);
  const idsByRoute = memoised((api) => {
    const listed = apis.find(({ name }) => name === api)?.operations() ?? [];
    return new Map(listed.map((each) => [routeKey(each), each.id]));
  });

  /** A tool's own operation, and the read that `merge` makes first. */
  function calls(tool: ToolPlan): Called[] {
    const [own, { api, merge }] = [ownCall(tool), tool.reach];
    if (!merge) return [own];
    const { method, path } = merge.request;
    return [own, { id: idsByRoute(api).get(routeKey(merge.request)), method, path, basePath: own.basePath }];
  }

  /** Every operation of the specs, allowed or not, under each base URL that a tool of its API has. */
  const operations = (): Called[] =>
    apis.flatMap((api) => {
      const basePaths = new Set(["", ...tools.filter(({ reach }) => reach.api === api.name).map(basePathOf)]);
      return [...basePaths].flatMap((basePath) =>
        api.operations().map(({ id, method, path }) => ({ id, method, path, basePath })),
      );
    });

  return {
    read,
    calls,
    operations,
    fields: listedOnce((tool, side) => (side === "outputs" ? outputsOf : inputsOf)(tool, read)),
    declared: listedOnce(declaredFields),
  };
}
