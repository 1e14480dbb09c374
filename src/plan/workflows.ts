// Workflows: their own settings and arguments, and what they take on from the tools that they use.
import { strongestEffect } from "../runtime/descriptor.js";
import { durationMs } from "../runtime/duration.js";
import {
  CONSTRAINT_KEYS,
  type ConstraintRules,
  type WorkflowArgument,
  type WorkflowEntry,
} from "../whitelist/schema.js";
import { defined, nonEmpty } from "./compact.js";
import { inputJsonSchema } from "./definition.js";
import { namedVouchers } from "./inputs/draft.js";
import type { PlannedInputs } from "./inputs/index.js";
import { appliesTo, listedValues, narrow } from "./inputs/narrow.js";
import { hasTimes, planTimes, withoutTimes } from "./inputs/times.js";
import type { Keys, Reporter } from "./reporter.js";
import { type LinkedGuard, planApproval, planGuards } from "./settings/guards.js";
import { findTool, type KnownTools } from "./settings/names.js";
import { checkRequires } from "./settings/references.js";
import type { EveryKey, SharedSchemas, ToolPlan, ValueSchema, WorkflowPlan, WorkflowReach } from "./types.js";
import { NUMERIC_BOUNDS } from "./value-schema.js";
import { violationOf } from "./values/violation.js";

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
  const { input, from, timeBounds } = planArgs(entry.args, report);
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
    timeBounds: nonEmpty(timeBounds),
    context: nonEmpty([...new Set(entry.context)].sort()),
  });
  const own = reach.context?.map((key): [string, ValueSchema] => [key, { type: "string" }]) ?? [];
  const context = { ...Object.fromEntries(own), ...contextOf(steps) };
  checkRequires(name, reach.requires, known, report);
  planGuards({ name, entry, reach, context, from, shared, report }, known);
  const placeOf = report.placeOf as WorkflowPlan["placeOf"];
  return { name, entry, reach, context, inputSchema: inputJsonSchema(input, shared), placeOf };
}

/** A destructive step that needs no approval has been let off by its own entry, so the effect sets no default. */
function approvalOf({ name, entry, report }: NamedWorkflow, steps: Step[], input: ValueSchema, shared: SharedSchemas) {
  const own = planApproval({ entry, effect: "write", shared, report }, input);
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

/** No spec describes them, so their rules are all that there is. */
function planArgs(args: WorkflowEntry["args"], report: Reporter): Pick<PlannedInputs, "input" | "from" | "timeBounds"> {
  const declared = Object.entries(args ?? {}).map(([name, rules]) => ({ name, rules: rules ?? {} }));
  const required = declared.filter(({ rules }) => rules.required ?? rules.default === undefined);
  const from = declared.flatMap(({ name, rules }) =>
    namedVouchers(rules, ["args", name]).map((named) => ({ arg: [name], ...named })),
  );
  const input = defined<ValueSchema>({
    type: "object",
    properties: Object.fromEntries(declared.map(({ name, rules }) => [name, planArg(name, rules, report)])),
    required: nonEmpty(required.map(({ name }) => name)),
  });
  const timeBounds = declared.flatMap(({ name, rules }) => {
    const times = planTimes(rules, input.properties?.[name] ?? {}, { name, keys: ["args", name], report, shared: {} });
    return times ? { path: [name], ...times } : [];
  });
  return { input, from, timeBounds };
}

function planArg(name: string, rules: WorkflowArgument, report: Reporter): ValueSchema {
  const keys = ["args", name];
  const typed = withType(
    name,
    { ...(hasTimes(rules) && !rules.items && { format: "date-time" }), ...withoutTimes(rules) },
    keys,
    report,
  );
  const schema = typed ? narrow({}, typed, { name, keys, report, shared: {} }) : {};
  // An empty list would come from nowhere.
  const mustBeVouched = rules.from !== undefined && (rules.required !== false || rules.default !== undefined);
  if ((rules.required || mustBeVouched) && schema.type === "array") schema.minItems ||= 1;

  if (rules.default !== undefined) {
    const reason = rules.required ? "would never be used, as it is required" : violationOf(rules.default, schema, {});
    if (reason) report.error([...keys, "default"], `The default of ${name} ${reason}.`);
  }
  return defined({ ...schema, description: rules.description, default: rules.default });
}

/** Undefined where the values that they list each have their own. */
function impliedType(rules: ConstraintRules): ConstraintRules["type"] {
  if (listedValues(rules)) return undefined;
  if (rules.items) return "array";
  return NUMERIC_BOUNDS.some((key) => rules[key] !== undefined) ? "number" : "string";
}

function withType(name: string, rules: ConstraintRules, keys: Keys, report: Reporter): ConstraintRules | undefined {
  const type = rules.type ?? impliedType(rules);
  const keywords = CONSTRAINT_KEYS.filter((key) => rules[key] !== undefined && !/^(type|enum|const)$/.test(key));
  const stray = type && keywords.find((key) => !appliesTo(key, type));
  if (stray) {
    const hint = type === "array" ? "To constrain each item, put the rule under items." : "Set its type.";
    return report.error([...keys, stray], `${name} is of type ${type}, so ${stray} cannot apply to it.`, hint);
  }
  if (type !== "array") return { ...rules, type };
  return { ...rules, type, items: withType(`each item of ${name}`, rules.items ?? {}, [...keys, "items"], report) };
}
