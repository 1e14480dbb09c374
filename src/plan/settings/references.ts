import { reachable } from "../../runtime/maps.js";
import { listNames, type Reporter } from "../reporter.js";
import { checkBoundWrite, checkFallbackScope } from "../scope.js";
import type { DraftTool } from "../tool.js";
import type { ToolPlan } from "../types.js";
import { planGuards } from "./guards.js";
import { findTool, type KnownTools } from "./names.js";
import { findRead } from "./target.js";

/** For a tool or a workflow. */
export function checkRequires(owner: string, requires: string[] | undefined, tools: KnownTools, report: Reporter) {
  for (const [index, name] of (requires ?? []).entries()) {
    findTool(name, tools, ["requires", index], report);
    if (reachable([name], (each) => tools.get(each)?.reach.requires ?? []).includes(owner))
      report.error(["requires", index], `${owner} would have to succeed before it could be called.`);
  }
}

/** Links each tool after those that its guards read, whose context it needs too. */
export function linkTools(drafts: DraftTool[], tools: KnownTools): void {
  const unlinked = new Map(drafts.map((draft) => [draft.plan.name, draft]));
  function link(draft: DraftTool, users: string[]): void {
    const { name, entry, reach } = draft.plan;
    if (!unlinked.delete(name)) return;
    const target = typeof entry.target === "object" ? entry.target.tool : entry.target;
    for (const used of [...(reach.validate?.uses ?? []), ...(target && target !== name ? [target] : [])]) {
      const [path, read] = [[...users, name], unlinked.get(used)];
      if (read) link(read, path);
      else if (path.includes(used) && reach.effect === "read")
        draft.planning.report.error(["validate"], `A hook cannot use its own tool: ${[...path, used].join(" → ")}.`);
    }
    linkTool(draft, tools);
  }
  for (const draft of drafts) link(draft, []);
}

function linkTool({ plan, planning }: DraftTool, tools: KnownTools): void {
  const { settings, inputs, shared, report } = planning;
  checkRequires(plan.name, plan.reach.requires, tools, report);
  const { name, entry, reach, context } = plan;
  const guards = { name, entry, reach, context, from: inputs.from, shared, report };
  const record = planGuards(guards, tools);
  if (record) plan.targetRecord = record;
  for (const used of reach.validate?.uses ?? []) findRead(used, ["validate", "uses"], guards, tools);
  const reachOf = (other: string) => (tools.get(other) as ToolPlan | undefined)?.reach;
  // A target that could not be planned here has been reported, or is judged with its own whitelist.
  if (!entry.target || reach.target) checkBoundWrite(plan, settings, reachOf, report);

  const found =
    plan.reach.fallback === undefined ? undefined : findTool(plan.reach.fallback, tools, ["fallback"], report);
  if (!found) return;
  if (found.reach.uses) return void report.error(["fallback"], "A workflow cannot be a fallback.");
  const fallback = found as ToolPlan;
  const argumentsOf = ({ reach }: ToolPlan) => Object.keys(reach.input.properties ?? {});
  const unknown = argumentsOf(plan).filter((name) => !argumentsOf(fallback).includes(name));
  const missing = (fallback.reach.input.required ?? []).filter((name) => !argumentsOf(plan).includes(name));
  const fail = (message: string, hint?: string) => report.error(["fallback"], message, hint);
  if (fallback === plan) fail("A tool cannot be its own fallback.");
  else if (plan.reach.effect !== "read" || fallback.reach.effect !== "read")
    fail("A tool and its fallback must both be reads.");
  else if (unknown.length + missing.length > 0) {
    fail(
      `${fallback.name} is called with the same arguments, but the two tools differ in ${listNames([...unknown, ...missing])}.`,
      "Make the names agree with as.",
    );
  } else checkFallbackScope(plan, settings, fallback, report);
}
