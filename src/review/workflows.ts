// A workflow is one tool to the model, so it is compared and described as a tool that sends no request of its own.
import type { Reach, WorkflowReach } from "../plan/types.js";
import { groupBy, reachable } from "../runtime/maps.js";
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

/** The reads that a tool's own guards make. */
export const guardReadsOf = ({ target, validate }: Partial<AnyReach>) => [
  ...new Set([...(target ? [target.tool] : []), ...(validate?.uses ?? [])]),
];

const stepsAndFallbackOf = ({ uses = [], fallback }: Partial<AnyReach>) => (fallback ? [...uses, fallback] : uses);

/** The tools that a call of this one can itself call. */
export const directCallsOf = (reach: Partial<AnyReach>) => [...stepsAndFallbackOf(reach), ...guardReadsOf(reach)];

const calledBy = ({ uses = [] }: AnyReach, all: Reaches) =>
  reachable(uses, (name) => stepsAndFallbackOf(all.get(name) ?? {}));

const toolsAmong = (names: Iterable<string>, all: Reaches) =>
  [...new Set(names)].flatMap((name): [string, AnyReach][] => {
    const reach = all.get(name);
    return reach && !reach.run ? [[name, reach]] : [];
  });

/** The tools whose results a workflow's code can get: through other workflows too, and as a fallback. */
export const usedBy = (reach: AnyReach, all: Reaches) => toolsAmong(calledBy(reach, all), all);

/** Every tool that is called on this one's behalf: those above, and what their guards and its own read, with no fallback. */
export function stepsOf(reach: AnyReach, all: Reaches): [string, AnyReach][] {
  const called = calledBy(reach, all);
  const reads = [reach, ...called.map((name) => all.get(name) ?? {})].flatMap(guardReadsOf);
  return toolsAmong([...called, ...reachable(reads, (name) => guardReadsOf(all.get(name) ?? {}))], all);
}

/** Who can call a tool, by name. */
export function callersIn(all: Reaches) {
  function callersBy(calls: (reach: AnyReach) => string[]) {
    const pairs = [...all].flatMap(([caller, reach]) => calls(reach).map((tool) => ({ caller, tool })));
    const byTool = groupBy(pairs, ({ tool }) => tool);
    return (tool: string) => byTool.get(tool)?.map(({ caller }) => caller) ?? [];
  }
  const namesOf = (steps: [string, AnyReach][]) => steps.map(([name]) => name);
  const fallingBack = callersBy(({ fallback }) => (fallback ? [fallback] : []));
  const workflows = callersBy((reach) => namesOf(usedBy(reach, all)));
  const guarded = callersBy(guardReadsOf);
  const isInternal = (tool: string) => all.get(tool)?.internal === true;
  const offered = (tool: string) => (isInternal(tool) ? fallingBack(tool).filter((each) => !isInternal(each)) : [tool]);
  return {
    /** The tools and workflows that have it among their steps. */
    all: callersBy((reach) => namesOf(stepsOf(reach, all))),
    /** Those whose code can get its result. */
    workflows,
    /** The tools and workflows whose own guards read it. */
    guarded,
    /** The tools that fall back on it. */
    fallingBack,
    /** Through what the model's own arguments get to it: itself or, if it is internal, the tools that fall back on it. */
    offered,
    /** Those whose approval comes before every call of an internal tool. A guard reads before anyone is asked. */
    approving: (tool: string) =>
      isInternal(tool) && guarded(tool).length === 0 ? [...workflows(tool), ...offered(tool)] : [],
  };
}
