// Workflows: their own settings, and what they take on from the tools that they use.
import { strongestEffect } from "../runtime/descriptor.js";
import { durationMs, type WorkflowEntry } from "../whitelist/schema.js";
import { defined, nonEmpty } from "./compact.js";
import { inputJsonSchema } from "./definition.js";
import type { Reporter } from "./reporter.js";
import { type LinkedGuard, planApproval, planGuards } from "./settings/guards.js";
import { findTool, type KnownTools } from "./settings/names.js";
import { checkRequires } from "./settings/references.js";
import type { EveryKey, SharedSchemas, ToolPlan, ValueSchema, WorkflowPlan, WorkflowReach } from "./types.js";
import { planArgs } from "./workflow-args.js";

export interface NamedWorkflow {
  name: string;
  entry: WorkflowEntry;
  report: Reporter;
}

type Step = ToolPlan | WorkflowPlan;

const LEAST_DEFAULT_TIMEOUT_MS = 10_000;

/** `tools` must have their guards planned. */
export function planWorkflows(workflows: NamedWorkflow[], tools: ToolPlan[], known: KnownTools, shared: SharedSchemas) {
  const named = new Map(workflows.map((workflow) => [workflow.name, workflow]));
  const planned = new Map<string, Step>(tools.map((tool) => [tool.name, tool]));

  /** `users` are the workflows that are waiting for this one's plan. */
  function plan(workflow: NamedWorkflow, users: string[]): WorkflowPlan {
    const { name, entry, report } = workflow;
    const path = [...users, name];
    const steps = entry.uses.flatMap((used, index) => {
      if (path.includes(used)) {
        const cycle = [...path.slice(path.indexOf(used)), used].join(" → ");
        return report.error(["uses", index], `A workflow cannot use itself: ${cycle}.`) ?? [];
      }
      findTool(used, known, ["uses", index], report);
      const inner = named.get(used);
      return planned.get(used) ?? (inner ? plan(inner, path) : []);
    });
    // A step's fallback is called on the workflow's behalf too.
    const fallbacks = steps.flatMap(({ reach }) => ("fallback" in reach && planned.get(reach.fallback ?? "")) || []);
    const made = planWorkflow(workflow, [...steps, ...fallbacks], known, shared);
    planned.set(name, made);
    return made;
  }

  return workflows.map((workflow) => (planned.get(workflow.name) as WorkflowPlan | undefined) ?? plan(workflow, []));
}

function planWorkflow(workflow: NamedWorkflow, steps: Step[], known: KnownTools, shared: SharedSchemas): WorkflowPlan {
  const { name, entry, report } = workflow;
  const { input, from } = planArgs(entry.args, report);
  const reach: WorkflowReach = defined<EveryKey<Omit<WorkflowReach, LinkedGuard>>>({
    description: entry.description,
    effect: strongestEffect(steps.map((step) => step.reach.effect)),
    input,
    uses: [...new Set(entry.uses)].sort(),
    run: { hook: entry.run },
    approval: approvalOf(workflow, steps, input, shared),
    timeout: entry.timeout
      ? durationMs(entry.timeout)
      : Math.max(LEAST_DEFAULT_TIMEOUT_MS, ...steps.map((step) => step.reach.timeout)),
    maxChars: entry.maxChars,
    requires: nonEmpty(entry.requires),
    maxCalls: entry.maxCalls,
  });
  const context = contextOf(steps);
  checkRequires({ name, reach }, known, report);
  planGuards({ entry, reach, context, from, report }, known, shared);
  const placeOf = report.placeOf as WorkflowPlan["placeOf"];
  return { name, entry, reach, context, inputSchema: inputJsonSchema(input, shared), placeOf };
}

/** A destructive step that needs no approval has been let off by its own entry, so the effect sets no default. */
function approvalOf({ name, entry, report }: NamedWorkflow, steps: Step[], input: ValueSchema, shared: SharedSchemas) {
  const own = planApproval({ entry, effect: "write", input, shared, report });
  const asking = steps.find(({ reach }) => reach.approval || reach.unvouched);
  if (!asking) return own;
  if (entry.approval !== undefined && own !== true) {
    const hint = "Its steps do not ask for themselves. To ask less often, use a tool that needs no approval.";
    report.warn(["approval"], `${name} always asks for approval, since ${asking.name} can need it.`, hint);
  }
  return true;
}

/** Every step's keys. Where steps differ on a key's type, text suits the most of them. */
function contextOf(steps: Step[]): Record<string, ValueSchema> {
  const rank = ({ type }: ValueSchema) => Number(type !== undefined) + Number(type === "string");
  const entries = steps.flatMap(({ context }) => Object.entries(context));
  return Object.fromEntries(entries.sort(([, a], [, b]) => rank(a) - rank(b)));
}
