import type { Diagnostic, Place } from "../diagnostics/diagnostic.js";
import { summaryOf } from "../spec/listing.js";
import type { Spec } from "../spec/spec.js";
import type { ApiSettings, ToolEntry, WorkflowEntry } from "../whitelist/schema.js";
import { planAccess } from "./access.js";
import { withDemands } from "./demands.js";
import { type Keys, Reporter } from "./reporter.js";
import type { KnownTool } from "./settings/names.js";
import { linkTools } from "./settings/references.js";
import { checkTemplate } from "./settings/texts.js";
import { type DraftTool, planTool } from "./tool.js";
import type { ApiPlan, Plan, SharedSchemas, ToolPlan, WorkflowPlan } from "./types.js";
import { schemasWithin } from "./values/alternatives.js";
import { SchemaConverter } from "./values/convert.js";
import { planWorkflows } from "./workflows.js";

export interface ApiRequest {
  name: string;
  spec: Spec;
  settings: ApiSettings;
  tools: Record<string, ToolEntry>;
  /** Finds a key of the API in the whitelist. */
  placeOf?: (...keys: Keys) => Place;
}

export interface WorkflowsRequest {
  entries: Record<string, WorkflowEntry>;
  /** Finds a key under `workflows` in the whitelist. */
  placeOf?: (...keys: Keys) => Place;
}

export interface Planned {
  plan: Plan;
  diagnostics: Diagnostic[];
}

/**
 * Plans the tools of every API. `otherTools` are names that entries may refer to, though they are not planned here.
 * Several plannings that share a `converter` convert each schema once.
 */
export function planApis(
  apis: ApiRequest[],
  otherTools: string[] = [],
  converter = new SchemaConverter(),
  workflows: WorkflowsRequest = { entries: {} },
): Planned {
  const { shared } = converter;
  const groups: Diagnostic[][] = [];
  const reporter = (placeOf: Reporter["placeOf"], tool?: string) => {
    groups.push([]);
    return new Reporter(groups.at(-1) as Diagnostic[], placeOf, tool);
  };
  const known = new Map<string, KnownTool | undefined>(otherTools.map((name) => [name, undefined]));
  const drafts: DraftTool[] = [];

  for (const { name, spec, settings, tools, placeOf = () => undefined } of apis) {
    const report = reporter(placeOf);
    const access = report.attempt(() => planAccess(spec, settings, report));
    for (const [status, template] of Object.entries(settings.errors ?? {}))
      checkTemplate(template, undefined, {}, ["errors", status], report);
    const api = access && { api: name, spec, settings, access, converter, shared };

    for (const [toolName, entry] of Object.entries(tools)) {
      const toolReport = reporter((...keys) => placeOf("tools", toolName, ...keys), toolName);
      const draft = api && toolReport.attempt(() => planTool(api, toolName, entry, toolReport));
      known.set(toolName, draft?.plan);
      if (!draft) continue;
      drafts.push(draft);
      if (!draft.plan.reach.baseUrl)
        report.error(
          [],
          `The spec of ${name} has no absolute server URL.`,
          "Give the API a baseUrl, such as { env: NAME }.",
        );
    }
    groups.push(spec.warnings);
  }

  const named = Object.entries(workflows.entries).flatMap(([name, entry]) => {
    const report = reporter((...keys) => workflows.placeOf?.(name, ...keys), name);
    const owner = apis.find(({ tools }) => Object.hasOwn(tools, name));
    const hint = "A model tells tools apart by name.";
    if (owner) return report.error([], `The API "${owner.name}" already has a tool named "${name}".`, hint) ?? [];
    known.set(name, { reach: entry });
    return { name, entry, report };
  });

  linkTools(drafts, known);
  const tools = drafts.map(({ plan }) => plan);
  const internal = new Set(tools.filter(({ reach }) => reach.internal).map(({ name }) => name));
  const finish = <Each extends ToolPlan | WorkflowPlan>(plans: Each[]) =>
    plans.map((plan) => withDemands(plan, internal, shared)).sort((a, b) => (a.name < b.name ? -1 : 1));
  const plan: Plan = {
    apis: apis.map(apiPlanOf),
    tools: finish(tools),
    workflows: finish(planWorkflows(named, tools, known, shared)),
    schemas: schemasUsedBy(tools, shared),
  };
  return { plan, diagnostics: groups.flat() };
}

function apiPlanOf({ name, spec, settings, placeOf }: ApiRequest): ApiPlan {
  return {
    name,
    title: spec.title,
    settings,
    placeOf: placeOf as ApiPlan["placeOf"],
    operations: () => spec.operations().map(summaryOf),
  };
}

function schemasUsedBy(tools: ToolPlan[], shared: SharedSchemas): SharedSchemas {
  const used = new Set<string>();
  if (Object.keys(shared).length > 0) {
    for (const root of tools.flatMap(({ reach, answer }) => [reach.input, reach.data ?? {}, answer ?? {}]))
      Array.from(schemasWithin(root, shared, used));
  }
  return Object.fromEntries([...used].sort().map((name) => [name, shared[name] ?? {}]));
}
