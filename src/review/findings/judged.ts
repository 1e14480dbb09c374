// What the rules are given: a tool, all that is around it, and what several of them read of both.

import type { Place } from "../../diagnostics/diagnostic.js";
import { originOf, targetScopes } from "../../plan/scope.js";
import type { Plan, SpecField, ToolPlan, WorkflowPlan } from "../../plan/types.js";
import { formatPath } from "../../runtime/paths.js";
import { namedRules } from "../../whitelist/named-rules.js";
import { placementsOf, targetOfArgument } from "../arguments.js";
import { type KeptPath, keptOutputs } from "../projection.js";
import { type Field, fieldsBelow, valueReader } from "../values.js";
import { type AnyReach, asTool, callersIn, type Reaches } from "../workflows.js";
import type { ReviewPolicy } from "./catalogue.js";
import { classifier } from "./sensitivity.js";

/** A tool or a workflow. */
export interface Judged {
  plan: ToolPlan | WorkflowPlan;
  reach: AnyReach;
  /** Its arguments, and the fields inside them. */
  inputs: Field[];
}

export interface JudgedTool extends Judged {
  plan: ToolPlan;
  kept: KeptPath[];
  /** The response as the spec describes it, and of that each shown field, at its path in `output`. */
  response: SpecField[];
  shown: { path: string[]; field: SpecField }[];
}

export const isTool = (judged: Judged): judged is JudgedTool => "operation" in judged.plan;

export type Surroundings = ReturnType<typeof surroundingsOf>;

function shownIn(fields: SpecField[] = [], parent: string[] = [], found: JudgedTool["shown"] = []) {
  for (const field of fields) {
    if (field.state !== "shown") continue;
    const path = [...parent, field.name];
    found.push({ path, field });
    shownIn(field.fields, path, found);
  }
  return found;
}

export function surroundingsOf({ tools: toolPlans, workflows, schemas }: Plan, policies: ReviewPolicy[]) {
  const read = valueReader(schemas);
  const inputsOf = ({ reach }: Judged["plan"]) => fieldsBelow(read, { path: [], schemas: [reach.input] });
  const tools = toolPlans.map((plan): JudgedTool => {
    const { reach } = plan;
    const response = plan.outputFields("shown");
    return { plan, reach, inputs: inputsOf(plan), kept: keptOutputs(reach.output), response, shown: shownIn(response) };
  });
  const all: Judged[] = [
    ...tools,
    ...workflows.map((plan) => ({ plan, reach: asTool(plan.reach), inputs: inputsOf(plan) })),
  ];
  const reaches = new Map(all.map(({ plan, reach }) => [plan.name, reach]));
  return {
    read,
    classify: classifier(read, policies),
    tools: new Map(tools.map((tool) => [tool.plan.name, tool])),
    /** The tools, and then the workflows. */
    all,
    reaches,
    callers: callersIn(reaches),
    /** The outermost first. */
    policies,
  };
}

/** `as` can give an input a harmless name, so this is its place in the request, where it has one. */
export function wirePath(reach: AnyReach, path: string[]): string[] {
  const [, ...place] = targetOfArgument(reach, path.slice(0, 1)) ?? [];
  return place.length > 0 ? [...place, ...path.slice(1)] : path;
}

/** The line that names an input or an output, or else the key that lets it in. */
export function placeOfName(tool: ToolPlan | WorkflowPlan, key: "input" | "output", ...names: string[]): Place {
  if (!("operation" in tool)) return tool.placeOf("args", names[0] ?? "");
  const written = namedRules<object>(tool.entry[key]);
  const isNamed = (text: string) => names.some((name) => text === name || text.endsWith(`.${name}`));
  const found = written.find(({ name }) => name === names[0]) ?? written.find(({ name }) => isNamed(name));
  return tool.placeOf(key, ...(found?.keys ?? []));
}

export const placeOfInput = ({ plan, reach }: Judged, path: string[]) =>
  placeOfName(plan, "input", formatPath(path), wirePath(reach, path).at(-1) ?? "");

/**
 * Whether a target keeps this argument to records that the host's values select. A value that the write itself sends
 * to find its record, as every tool may send a tenant or a language, narrows the choice no further.
 */
export function isScoped(reach: AnyReach, path: string[], reaches: Reaches): boolean {
  const sent = placementsOf(reach).flatMap((each) => (each.to[0] === "body" ? [] : originOf(each)));
  const scopes = targetScopes(reach.target, reaches.get(reach.target?.tool ?? ""), path);
  return scopes.some((source) => !("value" in source) && !sent.includes(originOf(source)));
}

/** Whether this path is in an argument that only filters rows, and is never sent. */
export const isFilterArgument = ({ where = [] }: AnyReach, [name]: string[]) =>
  where.some((each) => "arg" in each && each.arg === name);
