// Which agents and tools reach a field or an operation, by the matching that policies use.

import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Plan, ToolPlan } from "../plan/types.js";
import { type FieldMatch, type FieldSide, fieldGlob, fieldGlobFault } from "../review/matching/fields.js";
import { withTightChoices } from "../review/matching/globs.js";
import { operationGlob, operationGlobFault } from "../review/matching/operations.js";
import { reachReader } from "../review/matching/reached.js";
import { type AnyReach, asTool, callersIn } from "../review/workflows.js";
import { operationText } from "../runtime/descriptor.js";
import { type FleetOptions, type FleetResult, overFleet } from "./fleet.js";
import { loadEach } from "./load.js";

/** Globs. A tool must match each one that is given. */
export interface WhoQuery {
  output?: string | undefined;
  input?: string | undefined;
  operation?: string | undefined;
}

export interface WhoTool {
  name: string;
  api: string;
  /** Its own or, if only that matched, the read that `merge` makes. */
  operation: string;
  outputs: FieldMatch[];
  inputs: FieldMatch[];
  internal: boolean;
  /** Those that can call it, directly, through others, as a fallback, or in a guard. */
  workflows: string[];
  /** The tools and workflows whose `target` or `validate` hook reads it. */
  guards: string[];
  /** The tools that fall back on it. */
  fallbackOf: string[];
}

export interface WhoResult {
  ok: boolean;
  diagnostics: Diagnostic[];
  whitelist: string;
  tools: WhoTool[];
}

function toolsReaching(plan: Plan, query: WhoQuery): WhoTool[] {
  const reader = reachReader(plan);
  const reaches = new Map<string, AnyReach>([
    ...plan.tools.map(({ name, reach }) => [name, reach] as const),
    ...plan.workflows.map(({ name, reach }) => [name, asTool(reach)] as const),
  ]);
  const callers = callersIn(reaches);
  const isOperation = operationGlob(withTightChoices(query.operation ?? "*"));
  function finder(side: FieldSide, glob: string | undefined) {
    if (glob === undefined) return undefined;
    const find = fieldGlob(withTightChoices(glob), reader.read);
    return (tool: ToolPlan) => find(reader.fields(tool, side));
  }
  const [findOutputs, findInputs] = [finder("outputs", query.output), finder("inputs", query.input)];
  return plan.tools.flatMap((tool) => {
    const { name, reach } = tool;
    const called = reader.calls(tool).find(isOperation);
    if (!called) return [];
    const [outputs, inputs] = [findOutputs?.(tool), findInputs?.(tool)];
    if (outputs?.length === 0 || inputs?.length === 0) return [];
    return {
      name,
      api: reach.api,
      operation: operationText(called),
      outputs: outputs ?? [],
      inputs: inputs ?? [],
      internal: reach.internal ?? false,
      workflows: callers.all(name).filter((caller) => reaches.get(caller)?.run),
      guards: callers.guarded(name),
      fallbackOf: callers.fallingBack(name),
    };
  });
}

/** Every agent is in the result, with the tools that match. Writes nothing. */
export async function who(options: FleetOptions & WhoQuery): Promise<FleetResult<WhoResult>> {
  const faults = [
    [options.operation, operationGlobFault] as const,
    [options.output, fieldGlobFault] as const,
    [options.input, fieldGlobFault] as const,
  ].flatMap(([glob, faultOf]): Diagnostic[] => {
    const fault = glob === undefined ? undefined : faultOf(withTightChoices(glob));
    return fault ? [{ severity: "error", message: `The glob "${glob}" ${fault}.` }] : [];
  });
  if (faults.length > 0) return { ok: false, diagnostics: faults, agents: [] };
  return overFleet(options, async ({ whitelists }) =>
    (await loadEach(whitelists, options.onProgress)).map(({ whitelist, diagnostics, project }) => ({
      ok: project !== undefined,
      diagnostics: diagnostics.filter(({ severity }) => severity === "error"),
      whitelist,
      tools: project ? toolsReaching(project.plan, options) : [],
    })),
  );
}
