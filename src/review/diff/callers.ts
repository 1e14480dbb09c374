// Hooks, workflows and guards know a tool's arguments and data by the model's names and values. The diff cannot read
// their code, so a change that is harmless to the model may switch off a check there.

import { isTargetKey } from "../../plan/scope.js";
import { readsOf } from "../../plan/template-reads.js";
import { hooksIn } from "../code.js";
import type { Lock } from "../lock.js";
import { type AnyReach, callersIn, type Reaches, reachesIn } from "../workflows.js";
import { changeOf, type KeyedChange, type RuleId } from "./rules.js";

/** How the guards of one tool or workflow rely on a read. */
interface GuardUse {
  tool: string;
  /** A hook calls it, with arguments that the diff cannot know. */
  isCalledByHook: boolean;
  /** A hook or an approval's message gets its data. */
  isHandedOn: boolean;
  /** It is a target that must give one row, and is not asked by a key. */
  isSearch: boolean;
}

function guardUse(tool: string, name: string, all: Reaches): GuardUse {
  const { target, validate, approvalMessage = "" } = all.get(tool) as AnyReach;
  const own = target?.tool === name ? target : undefined;
  const isCalledByHook = validate?.uses?.includes(name) ?? false;
  const reads = readsOf(approvalMessage, { isList: () => false, nameOf: String });
  const isInMessage = reads.some(({ path: [root = "target"] }) => root === "target");
  return {
    tool,
    isCalledByHook,
    isHandedOn: isCalledByHook || (own !== undefined && (validate !== undefined || isInMessage)),
    isSearch: own?.rows !== undefined && !own.args.some(({ from }) => isTargetKey(own, all.get(name), from)),
  };
}

/** What relies on a tool under both locks. */
export interface Callers {
  workflows: string[];
  guards: GuardUse[];
}

export function lastingCallers(oldLock: Lock, newLock: Lock): (tool: string) => Callers {
  const reaches = reachesIn(newLock);
  const [before, after] = [callersIn(reachesIn(oldLock)), callersIn(reaches)];
  return (tool) => {
    const lasting = (way: "workflows" | "guarded") =>
      after[way](tool).filter((name) => before[way](tool).includes(name));
    return { workflows: lasting("workflows"), guards: lasting("guarded").map((name) => guardUse(name, tool, reaches)) };
  };
}

/** These take a choice from the model. A caller that left the input out now asks for something else. */
const SENDS_OTHERWISE: RuleId[] = ["input-bound", "input-default-added", "input-default-changed"];

/** These change what the arguments mean to the tool's own hooks. */
const MEANS_OTHERWISE: RuleId[] = ["input-bound", "input-renamed", "filter-changed"];

const reshapesData = ({ key, rule }: KeyedChange) =>
  (key === "output" && (rule === "output-removed" || rule === "output-closed")) ||
  ((key === "outputRules" || key === "unwrap") && rule === "setting-changed");

/** Whether a change that is harmless to the model may let other calls past this caller's checks. */
function affects(change: KeyedChange, use: Omit<GuardUse, "tool">): boolean {
  const { key, rule } = change;
  if (SENDS_OTHERWISE.includes(rule) || key === "inputRules") return true;
  if (rule === "input-renamed") return use.isCalledByHook;
  // With fewer rows, a hook's sum is smaller, and a search that was ambiguous gives one.
  if (key === "where" || key === "paginate" || rule === "filter-changed") return use.isCalledByHook || use.isSearch;
  return reshapesData(change) && use.isHandedOn;
}

/** A workflow uses its steps as a hook uses its reads, and gets their headers too. */
const affectsWorkflows = (change: KeyedChange) =>
  change.key === "outputHeaders" || affects(change, { isCalledByHook: true, isHandedOn: true, isSearch: false });

function affectedHooks(change: KeyedChange, { validate, text, cache }: AnyReach): string[] {
  if (MEANS_OTHERWISE.includes(change.rule) || change.key === "inputRules") return hooksIn({ validate, text, cache });
  return reshapesData(change) ? hooksIn({ text, cache }) : [];
}

/** A widening for each of these changes on which the tool's own hooks or its callers may rely. */
export function changesForCallers(changes: KeyedChange[], old: AnyReach, now: AnyReach, callers: Callers) {
  return changes.flatMap((change): KeyedChange[] => {
    const { tool, subject, message, key, direction } = change;
    if (direction === "wider") return [];
    const hooks = affectedHooks(change, now).filter((hook) => affectedHooks(change, old).includes(hook));
    const workflows = affectsWorkflows(change) ? callers.workflows : [];
    const guarded = callers.guards.filter((use) => affects(change, use)).map((use) => use.tool);
    const under = (rule: RuleId, readers: string[]) =>
      readers.length > 0 ? [{ ...changeOf(tool, rule, { subject, readers, why: { words: message } }), key }] : [];
    return [...under("changed-under-code", [...hooks, ...workflows]), ...under("changed-under-guard", guarded)];
  });
}
