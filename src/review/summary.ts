// One tool's reach, in a reviewer's words. Every format prints this.

import type { Place } from "../diagnostics/diagnostic.js";
import { CUT_MARK } from "../plan/descriptions.js";
import type { SpecField, ToolPlan } from "../plan/types.js";
import { type InputJsonSchema, operationText } from "../runtime/descriptor.js";
import { isObject } from "../runtime/json.js";
import { formatPath } from "../runtime/paths.js";
import type { Facts } from "./facts.js";
import { isScoped, isTool, type Judged, type Surroundings } from "./findings/judged.js";
import { lockedReach } from "./lock.js";
import { missingFrom } from "./sets.js";
import { SETTING_LIST } from "./settings/index.js";
import type { TokenCounter } from "./tokens.js";
import { unnamedOutputs, unnamedText } from "./unnamed-outputs.js";
import type { ValueReader } from "./values.js";
import { type AnyReach, stepsOf } from "./workflows.js";

/** A place without its excerpt, which could hold a literal secret. */
export type Position = Pick<Place, "file" | "line" | "column">;

export const positionOf = ({ file, line, column }: Place): Position => ({ file, line, column });

export interface ToolReview extends Omit<Facts, "description"> {
  name: string;
  /** Absent for a workflow. */
  operation?: ToolPlan["operation"];
  /** Every tool that a workflow can call, and that a guard reads. Code may hand on whatever they show. */
  steps?: (Pick<Facts, "api" | "effect" | "shown"> & { name: string; operation: string; arguments: string[] })[];
  /** The tools and workflows that have it among their steps, or fall back on it. */
  calledBy?: string[];
  /** For an internal tool: its callers, if each of them needs approval for every call. */
  approvedThrough?: string[];
  /** The inputs that its target keeps to the records that the host's values select. */
  scoped?: string[];
  withheld: string[];
  /** What the model is told before a call. */
  definition: { name: string; description: string; inputSchema: InputJsonSchema };
  /** The descriptions in it that were cut to their budget: `description`, or `input.` and an input's path. */
  cut?: string[];
  /** Of the definition as compact JSON, in o200k. */
  tokens: number;
  place: Position;
}

/** Gathers what each key of the table says. */
export function factsOf(reach: AnyReach, read: ValueReader): Facts {
  const facts: Facts = {
    api: reach.api,
    effect: reach.effect,
    description: "",
    approval: "never",
    credentials: [],
    arguments: [],
    bound: [],
    vouched: [],
    shown: [],
    guards: [],
    limits: [],
    handling: [],
    texts: {},
  };
  for (const [key, { show }] of SETTING_LIST) {
    const value = reach[key];
    if (value === undefined) continue;
    const { texts, ...others } = show(value, reach, read);
    Object.assign(facts.texts, texts);
    for (const [name, added] of Object.entries(others)) {
      const known = Reflect.get(facts, name);
      if (added !== undefined) Reflect.set(facts, name, Array.isArray(known) ? known.concat(added) : added);
    }
  }
  return facts;
}

const withheldPaths = (fields: readonly SpecField[], parent: string[] = []): string[] =>
  fields.flatMap(({ name, state, fields: below = [] }) =>
    state === "withheld" ? [formatPath([...parent, name])] : withheldPaths(below, [...parent, name]),
  );

/** The places in a definition's schema whose description was cut. */
function cutBelow(schema: unknown, path: string[]): string[] {
  if (!isObject(schema)) return [];
  const { description, properties, items, prefixItems, additionalProperties, anyOf } = schema;
  return [
    ...(typeof description === "string" && description.includes(CUT_MARK) ? [formatPath(path)] : []),
    ...Object.entries(properties ?? {}).flatMap(([key, field]) => cutBelow(field, [...path, key])),
    ...[items, prefixItems, additionalProperties, anyOf].flat().flatMap((inner) => cutBelow(inner, path)),
  ];
}

function stepFacts([name, reach]: [string, AnyReach], read: ValueReader) {
  const { api, effect, shown, arguments: taken } = factsOf(reach, read);
  return {
    name,
    api,
    effect,
    operation: operationText(reach.request),
    arguments: taken.map((each) => each.name),
    shown,
  };
}

export function summarise(
  judged: Judged,
  { read, reaches, callers }: Surroundings,
  countTokens: TokenCounter,
): ToolReview {
  const { plan, reach } = judged;
  const { name, inputSchema, fullDescription } = plan;
  const { description, ...facts } = factsOf(lockedReach(reach, read), read);
  const unnamed = unnamedOutputs(reach).map((each) => unnamedText(reach, each));
  const definition = { name, description: fullDescription ?? description, inputSchema };
  const cut = new Set([...cutBelow(definition, ["description"]), ...cutBelow(inputSchema, ["input"])]);
  const steps = stepsOf(reach, reaches).map((step) => stepFacts(step, read));
  const scoped = reach.target ? judged.inputs.filter(({ path }) => isScoped(reach, path, reaches)) : [];
  const calledBy = [...new Set([...callers.all(name), ...callers.fallingBack(name)])];
  const approving = callers.approving(name);
  const isApproved = approving.length > 0 && approving.every((caller) => reaches.get(caller)?.approval === true);
  return {
    name,
    ...(isTool(judged) && { operation: judged.plan.operation }),
    ...((!isTool(judged) || steps.length > 0) && { steps }),
    ...(calledBy.length > 0 && { calledBy }),
    ...(isApproved && { approvedThrough: approving }),
    ...(scoped.length > 0 && { scoped: [...new Set(scoped.map(({ path }) => formatPath(path)))] }),
    ...facts,
    withheld: isTool(judged) ? missingFrom(unnamed, withheldPaths(judged.response)) : [],
    definition,
    ...(cut.size > 0 && !reach.internal && { cut: [...cut] }),
    tokens: countTokens(JSON.stringify(definition)),
    place: positionOf(plan.placeOf()),
  };
}
