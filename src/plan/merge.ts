// `merge`: the read before a PUT, and the body as a set of changes.

import type { FieldPath, Merge, Placement, Source } from "../runtime/descriptor.js";
import { operationText } from "../runtime/descriptor.js";
import { uniqueBy } from "../runtime/maps.js";
import { tryRead } from "../spec/node.js";
import { ANY_SCHEMA, isListOnly, throughLists } from "../spec/schema.js";
import type { Operation, Schema, Variant } from "../spec/types.js";
import { defined, nonEmpty } from "./compact.js";
import { choiceOf } from "./inputs/hidden.js";
import type { PlannedInputs } from "./inputs/index.js";
import { offerOf } from "./inputs/offer.js";
import type { RuleTree } from "./inputs/rule-tree.js";
import { memoisedByObject } from "./memoised.js";
import { planShapes } from "./merge-shapes.js";
import { responsesOf } from "./outputs/response.js";
import { followPath, tokenize } from "./paths.js";
import { planRequest } from "./request.js";
import { findOperation } from "./settings/names.js";
import { specTree } from "./spec-tree.js";
import type { LatePlanning } from "./tool.js";

const MAX_READ_ONLY_DEPTH = 4;

/** A PUT in whose body no field is required, since what is left out is read first. Lists are still sent whole. */
export function asChanges(operation: Operation): Operation {
  const content = operation.body?.content.map((media) => ({ ...media, schema: withOptionalFields(media.schema) }));
  return operation.body && content
    ? { ...operation, body: { ...operation.body, content, isChanges: true } }
    : operation;
}

function withOptionalFields(schema: Schema): Schema {
  const { node, description, enumNames, readOnly, writeOnly, sensitive } = schema;
  return {
    node,
    description,
    enumNames,
    readOnly,
    writeOnly,
    sensitive,
    // What is left out stays as it is, and does not take the spec's default.
    default: undefined,
    get example() {
      return schema.example;
    },
    get variants() {
      return schema.variants.map(optionalCopy);
    },
  };
}

const optionalCopy = memoisedByObject((variant: Variant): Variant => {
  if (variant.type !== "object") return variant;
  const properties = new Map([...variant.properties].map(([key, field]) => [key, withOptionalFields(field)]));
  const { minProperties: _, ...constraints } = variant.constraints;
  return {
    ...variant,
    name: variant.name && `${variant.name}Changes`,
    constraints,
    properties,
    required: [],
  };
});

/** The operation that `merge` names. */
export function mergeReadOf({ spec, operation, entry: { merge }, report }: LatePlanning): Operation | undefined {
  if (!merge) return undefined;
  const listed = findOperation(spec, merge === true ? `GET ${operation.path}` : merge, "merge", report);
  return listed && spec.read(listed);
}

export function planMerge(planning: LatePlanning, read: Operation): Merge | undefined {
  const { operation, inputs, entry, settings, report } = planning;
  const fail = (message: string, hint?: string) => report.error(["merge"], message, hint);
  const { body } = inputs.offer;
  const route = operationText(read);
  if (operation.method !== "PUT") return fail(`merge is for a PUT, and this operation is a ${operation.method}.`);
  if (read.method !== "GET") return fail(`merge reads by GET, and ${route} is none.`);
  if (read.server !== operation.server && !settings.baseUrl) return fail(`${route} is on another server.`);
  const writable = body?.kind === "json" && !isListOnly([body.schema]) ? [...specTree.keys([body.schema])] : [];
  if (!body || writable.length === 0) return fail("merge needs a JSON body whose fields the spec lists.");
  if (!inputs.placements.some(({ to }) => to[0] === "body"))
    return fail("This tool would change nothing.", "Name fields of the body under input.");

  const whole = responsesOf(read);
  // The body that is sent may be the envelope itself, as in JSON:API.
  const path = entry.unwrap ?? settings.unwrap;
  const steps = path ? followPath(tokenize(path), nonEmpty(whole) ?? [ANY_SCHEMA], specTree) : undefined;
  const isUnwrapped = steps && !writable.includes(steps[0]?.key as string);
  const stored = isUnwrapped ? (steps.at(-1)?.node ?? []) : whole;
  const known = [...specTree.keys(stored)];
  if (isListOnly(stored) || (known.length > 0 && !writable.some((key) => known.includes(key)))) {
    return fail(
      `${route} does not answer with the fields that this PUT takes.`,
      "Name another operation, or set unwrap.",
    );
  }

  const choice = choiceOf(inputs.rules.get(body), body.required);
  const readInputs = inputsOfRead(planning, read);
  const readOnly = uniqueBy([body.schema, ...stored].flatMap((schema) => readOnlyPaths(schema, [], [])));
  return defined({
    request: planRequest({ ...planning, operation: read, inputs: readInputs }),
    unwrap: isUnwrapped ? steps.map(({ key }) => key) : undefined,
    fields: writable.toSorted(),
    readOnly: nonEmpty(readOnly.filter((field) => !isWritable(body.schema, field)).sort()),
    shapes: planShapes({ sent: [body.schema], read: stored, choice, path: [] }, entry.omit, route, report),
  });
}

/** The read is sent the PUT's own values for the parameters that the two share, and the API's bound ones. */
function inputsOfRead(planning: LatePlanning, read: Operation): PlannedInputs {
  const { operation, inputs, settings, entry, report } = planning;
  const fail = (message: string) => report.error(["merge"], message);
  const offer = { ...offerOf({ ...planning, operation: read }), body: undefined };
  const variablesOf = ({ template }: Operation) => [...template.matchAll(/\{([^{}]+)\}/g)].map(([, name]) => name);
  const [own, others] = [variablesOf(operation), variablesOf(read)];
  const rules: RuleTree = new Map();
  const placements = offer.parameters.flatMap((slot): Placement[] => {
    // Specs name one variable differently in two paths.
    const name =
      slot.in === "path" && !own.includes(slot.name) && own.length === others.length
        ? own[others.indexOf(slot.name)]
        : slot.name;
    const twin = inputs.offer.parameters.find((each) => each.in === slot.in && each.name === name);
    const rule = twin && inputs.rules.get(twin);
    if (rule) rules.set(slot, rule);
    // A precondition of the PUT would make the GET answer 304 or 412.
    const shared = /^if-/i.test(slot.name)
      ? []
      : inputs.placements.filter(({ to }) => to[0] === slot.in && to[1] === name);
    if (shared.some((placement) => "sameAs" in placement))
      fail(`${slot.name} is a copy of another input, so merge cannot read by it.`);
    if (shared.length > 0)
      return shared.map((placement) => ({ ...placement, to: [slot.in, slot.name, ...placement.to.slice(2)] }));
    const source = entry.unbound?.includes(slot.name) ? undefined : settings.bind?.[slot.name];
    if (source) return [{ to: slot.target, ...(defined(source) as Source) }];
    if (slot.required) fail(`${operationText(read)} needs ${slot.name}, which this tool does not have.`);
    return [];
  });
  return { ...inputs, offer, rules, placements };
}

/** The read, or one member of a union, may mark a field that the PUT takes all the same, and erases if it is left out. */
function isWritable(body: Schema, path: FieldPath): boolean {
  const declared = (schemas: Schema[], key: string) =>
    (tryRead(() => throughLists(schemas)) ?? []).flatMap(({ properties }) => properties.get(key) ?? []);
  return path.reduce(declared, [body]).some(({ readOnly }) => !readOnly);
}

function readOnlyPaths(schema: Schema, path: FieldPath, around: Variant[]): FieldPath[] {
  const variants = tryRead(() => throughLists([schema]))?.filter((variant) => !around.includes(variant)) ?? [];
  return variants.flatMap((variant) =>
    [...variant.properties].flatMap(([key, field]) => {
      if (field.readOnly) return [[...path, key]];
      return path.length < MAX_READ_ONLY_DEPTH ? readOnlyPaths(field, [...path, key], [...around, variant]) : [];
    }),
  );
}
