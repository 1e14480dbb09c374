// What the rules are given: a tool, with what several of them read of it, and all that is around it.
import type { Plan, SpecField, ToolPlan, WorkflowPlan } from "../../plan/types.js";
import { type KeptPath, keptOutputs } from "../projection.js";
import { type Field, fieldsBelow, type ValueReader, valueReader } from "../values.js";
import { type AnyReach, asTool, type Callers, callersIn, type Reaches } from "../workflows.js";
import type { ReviewPolicy } from "./catalogue.js";
import { type Classifier, classifier } from "./sensitivity.js";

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

export interface Scope {
  read: ValueReader;
  classify: Classifier;
  tools: ReadonlyMap<string, JudgedTool>;
  /** The tools, and then the workflows. */
  all: Judged[];
  reaches: Reaches;
  callers: Callers;
  /** The outermost first. */
  policies: ReviewPolicy[];
}

function shownIn(fields: SpecField[] = [], parent: string[] = [], found: JudgedTool["shown"] = []) {
  for (const field of fields) {
    if (field.state !== "shown") continue;
    const path = [...parent, field.name];
    found.push({ path, field });
    shownIn(field.fields, path, found);
  }
  return found;
}

export function scopeOf({ tools: toolPlans, workflows, schemas }: Plan, policies: ReviewPolicy[]): Scope {
  const read = valueReader(schemas);
  const inputsOf = ({ reach }: Judged["plan"]) => fieldsBelow(read, { path: [], schemas: [reach.input] });
  const tools = toolPlans.map((plan): JudgedTool => {
    const { reach } = plan;
    const response = plan.outputFields("shown");
    return { plan, reach, inputs: inputsOf(plan), kept: keptOutputs(reach.output), response, shown: shownIn(response) };
  });
  const all = [...tools, ...workflows.map((plan) => ({ plan, reach: asTool(plan.reach), inputs: inputsOf(plan) }))];
  const reaches = new Map(all.map(({ plan, reach }) => [plan.name, reach]));
  return {
    read,
    classify: classifier(read, policies),
    tools: new Map(tools.map((tool) => [tool.plan.name, tool])),
    all,
    reaches,
    callers: callersIn(reaches),
    policies,
  };
}
