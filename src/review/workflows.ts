// A workflow is one tool to the model, so it is compared and described as a tool that sends no request of its own.
import type { Reach, WorkflowReach } from "../plan/types.js";
import { groupBy } from "../runtime/maps.js";
import type { Lock } from "./lock.js";

/** A tool's reach or, with `run`, a workflow's. */
export type AnyReach = Reach & Partial<Pick<WorkflowReach, "uses" | "run" | "context">>;
export type Reaches = ReadonlyMap<string, AnyReach>;

export const asTool = (reach: WorkflowReach): AnyReach => ({
  ...reach,
  api: "",
  request: { method: "", path: "" },
  output: "none",
});

export const reachesIn = ({ tools, workflows = {} }: Lock): Reaches =>
  new Map<string, AnyReach>([
    ...Object.entries(tools).map(([name, { reach }]) => [name, reach] as const),
    ...Object.entries(workflows).map(([name, { reach }]) => [name, asTool(reach)] as const),
  ]);

/** Every tool that a workflow can call: through other workflows too, and as a fallback. */
export function stepsOf({ uses = [] }: Pick<AnyReach, "uses">, all: Reaches): [string, AnyReach][] {
  const names = new Set(uses);
  for (const name of names) {
    const { uses: more = [], fallback = name } = all.get(name) ?? {};
    for (const next of [...more, fallback]) names.add(next);
  }
  return [...names].flatMap((name) => {
    const reach = all.get(name);
    return reach && !reach.run ? [[name, reach]] : [];
  });
}

/** Who can call a tool, by name. */
export function callersIn(all: Reaches) {
  const steps = [...all].flatMap(([workflow, reach]) => stepsOf(reach, all).map(([step]) => ({ workflow, step })));
  const byStep = groupBy(steps, ({ step }) => step);
  const byFallback = groupBy([...all], ([, { internal, fallback }]) => !internal && fallback);
  return {
    /** Directly, through other workflows, or as a step's fallback. */
    workflows: (tool: string) => byStep.get(tool)?.map(({ workflow }) => workflow) ?? [],
    /** Through what the model's own arguments get to it: itself or, if it is internal, the tools that fall back on it. */
    offered: (tool: string) => (all.get(tool)?.internal ? (byFallback.get(tool)?.map(([name]) => name) ?? []) : [tool]),
  };
}
