// What a tool shows of a response, and the type of that.

import { mediaKindOf } from "../../runtime/media-types.js";
import { apiPath } from "../../runtime/paths.js";
import { once } from "../../spec/node.js";
import { ANY_SCHEMA, isListOnly, throughLists } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import { nonEmpty } from "../compact.js";
import { type FieldVisit, fieldTree } from "../field-tree.js";
import { followPath, isStar, suggestPath, tokenize } from "../paths.js";
import { listNames } from "../reporter.js";
import { specTree } from "../spec-tree.js";
import type { ToolPlanning } from "../tool.js";
import type { Reach, SpecField, ToolPlan, ValueSchema } from "../types.js";
import { isAnyValue, unionOf } from "../values/alternatives.js";
import type { SchemaConverter } from "../values/convert.js";
import { answeredRedirects, expectedResponse } from "./expected.js";
import { planFailures } from "./failures.js";
import {
  bodiesBeforeOverlays,
  type ResponseBody,
  removedFields,
  responsesOf,
  type SuccessResponses,
  structuredSchemas,
  successesOf,
} from "./response.js";
import { planRows, refuseMapsAsRows, refuseRows, warnOfUnknownRows } from "./rows.js";
import { planOutputRules, shapedSchema } from "./rules.js";
import {
  type FoundOutput,
  findOutputs,
  keptFields,
  projectedSchema,
  type Selection,
  schemasAt,
  selectionOf,
} from "./selection.js";

export interface PlannedOutput
  extends Pick<Reach, "output" | "data" | "rows" | "unwrap" | "outputRules" | "attach">,
    Pick<ToolPlan, "response" | "events" | "outputFields" | "removedFields"> {
  /** What is judged or reaches the model, though `output` does not name it. */
  unnamed: Pick<Reach, "statusFields" | "shownInFailures" | "withheldInFailures" | "removedByOverlay">;
  /** The schemas inside `unwrap`. */
  roots: Schema[];
  /** The named paths. Absent under `all` and `none`. */
  named?: FoundOutput[] | undefined;
}

export function planOutput(planning: ToolPlanning): PlannedOutput {
  const { spec, operation, entry, converter, shared, report } = planning;
  const { output } = entry;
  const { unwrap, successes } = unwrapped(planning);
  const original = bodiesBeforeOverlays(spec, operation);
  const expecting = { ...planning, original, unwrap };
  const attach = planAttach(planning);
  if (output === "none") {
    refuseRows(entry, report);
    const { dropped, facts } = planFailures(expecting);
    return {
      output,
      response: expectedResponse({ ...expecting, roots: [] }, dropped),
      unnamed: facts,
      events: successes.bodies.find(({ events }) => events)?.events,
      roots: [],
      outputFields: (extent) => outputFields(successes, "none", extent),
      removedFields: () => [],
    };
  }

  const { bodies, bodiless } = successes;
  const roots = structuredSchemas(successes);
  const isProjectable = bodies.length === 0 || throughLists(roots).some(({ type = "object" }) => type === "object");
  if (output !== "all" && !isProjectable) {
    report.error(
      ["output"],
      `The operation answers with ${roots.length > 0 ? "a value" : listNames(bodies.map(({ type }) => type))} that has no fields.`,
      "Write output: all to get it as it is.",
    );
  }
  if (output !== "all" && Object.keys(output).length === 0)
    report.error(["output"], "output names no field.", "Write output: none.");
  const named = output === "all" ? undefined : findOutputs(isProjectable ? output : [], roots, report);
  const selection = named && selectionOf(named);
  const known = roots.length > 0 ? roots : [ANY_SCHEMA];
  if (selection && throughLists(known).every(({ properties }) => properties.size === 0))
    warnOfUnknownRows(selection, entry, report);

  const [first] = bodies;
  const projected = selection
    ? asList(projectedSchema(selection, known, converter), first)
    : wholeSchema(bodies, converter);
  const outputRules = named && selection && nonEmpty(planOutputRules(planning, named, selection));
  const shaped = shapedSchema(projected, outputRules ?? [], shared);
  const data = (bodiless.length > 0 && first) || answeredRedirects(planning).length > 0 ? withNull(shaped) : shaped;
  const rows = planRows(planning, data);
  if (named && !rows) refuseMapsAsRows(named, entry, report);
  const { dropped, facts } = planFailures({ ...expecting, selection, outputRules });
  const wholes = named?.filter(({ isSubtree }) => isSubtree).map(({ path }) => path) ?? [[]];
  const inBody = wholes.map((path) => [...(unwrap ?? []), ...path]);
  const removed = (extent: "outermost" | "all") => removedFields(original, responsesOf(operation), inBody, extent);

  return {
    output: selection ? keptFields(selection, known, () => schemasAt(original, unwrap ?? [])) : "all",
    data,
    rows,
    unwrap,
    outputRules,
    attach,
    events: bodies.find(({ events }) => events)?.events,
    response: expectedResponse(
      { ...expecting, roots, selection, data: projected, rows: rows && apiPath(rows, outputRules) },
      dropped,
    ),
    unnamed: { ...facts, removedByOverlay: nonEmpty(removed("outermost")) },
    removedFields: once(() => removed("all")),
    roots,
    named,
    outputFields: (extent) => outputFields(successes, selection ?? "all", extent),
  };
}

/** The responses as they are inside `unwrap`. An API's is passed over where there is no JSON to unwrap. */
function unwrapped({ operation, entry, settings, report }: ToolPlanning) {
  const successes = successesOf(operation);
  const name = entry.output === "none" ? false : (entry.unwrap ?? settings.unwrap);
  const isJson = ({ shape }: ResponseBody) => shape() === "json";
  if (!name) return { successes };
  if (successes.bodies.length > 0 && !successes.bodies.some(isJson)) {
    if (entry.unwrap)
      report.error(["unwrap"], "The operation does not answer with one JSON value, so there is nothing to unwrap.");
    return { successes };
  }
  const tokens = tokenize(name);
  const roots = nonEmpty(structuredSchemas(successes)) ?? [ANY_SCHEMA];
  const steps = followPath(tokens, roots, specTree);
  if (!steps || tokens.some(isStar) || [roots, ...steps.slice(0, -1).map(({ node }) => node)].some(isListOnly)) {
    const hint = entry.unwrap
      ? suggestPath(tokens, roots, specTree)
      : "If this operation has no envelope, write unwrap: false.";
    report.error(["unwrap"], `The response is not an object with the field ${name} to unwrap.`, hint);
    return { successes };
  }
  const unwrap = steps.map(({ key }) => key);
  const bodies = successes.bodies.flatMap((body): ResponseBody[] => {
    const inner = unwrap.reduce<Schema[] | undefined>((node, key) => node && specTree.step(node, key), [body.schema]);
    return isJson(body) ? (inner ?? []).map((schema) => ({ type: body.type, shape: body.shape, schema })) : [body];
  });
  return { unwrap, successes: { ...successes, bodies } };
}

function planAttach({ operation, entry, report }: ToolPlanning): true | undefined {
  if (!entry.attach) return undefined;
  if (entry.output !== "all")
    return report.error(["attach"], "attach hands on the whole body, so it needs output: all.");
  const mayBeBytes = ({ type, shape }: ResponseBody) => shape() === "binary" || mediaKindOf(type) === "unknown";
  const offered = successesOf(operation).bodies;
  if (offered.length === 0 || offered.some(mayBeBytes)) return true;
  return report.error(
    ["attach"],
    `The operation answers with ${listNames(offered.map(({ type }) => type))}, which is no image or PDF.`,
  );
}

export const asList = (value: ValueSchema, body: ResponseBody | undefined): ValueSchema =>
  body?.shape() === "lines" ? { type: "array", items: value } : value;

/** The data under `output: all`. */
function wholeSchema(bodies: ResponseBody[], converter: SchemaConverter): ValueSchema {
  const schemas = bodies.map((body): ValueSchema => {
    if (body.shape() === "text") return { type: "string" };
    if (body.shape() === "binary") return { type: "string", format: "binary" };
    return asList(converter.convert(body.schema, "data"), body);
  });
  return schemas.length > 0 ? unionOf(schemas) : {};
}

const withNull = (schema: ValueSchema): ValueSchema =>
  isAnyValue(schema) || schema.type === "null" ? schema : { ...schema, nullable: true };

type OutputChoice = Selection | "all" | "none";

const outputVisit: FieldVisit<OutputChoice> = {
  stateOf: (choice) => (choice === "none" ? "withheld" : "shown"),
  namedIn: (choice) => (typeof choice === "string" ? [] : choice.children.keys()),
  enter(parent, name) {
    if (typeof parent === "string") return parent;
    return parent.isSubtree ? "all" : (parent.children.get(name) ?? "none");
  },
};

function outputFields({ bodies }: SuccessResponses, choice: OutputChoice, extent: "all" | "shown"): SpecField[] {
  const schemas: Schema[] = bodies.length > 0 ? bodies.map(({ schema }) => schema) : [ANY_SCHEMA];
  const isOnlyNamed = (each: OutputChoice) => extent === "shown" && each === "none";
  return fieldTree("body", schemas, choice, { ...outputVisit, isOnlyNamed }).fields ?? [];
}
