// What a change to a read means for the guards that make it: a `target`, and a `validate` hook's `uses`.

import { isTargetKey } from "../../plan/scope.js";
import { readsOf } from "../../plan/template-reads.js";
import { formatPath } from "../../runtime/paths.js";
import { missingFrom } from "../sets.js";
import type { AnyReach, Reaches } from "../workflows.js";
import { type Change, changeOf, type KeyedChange, type RuleId } from "./rules.js";

/** How the guards of one tool or workflow rely on a read. */
export interface GuardUse {
  tool: string;
  /** A hook calls it, with arguments that the diff cannot know. */
  isCalledByHook: boolean;
  /** A hook or an approval's message gets its data. */
  isHandedOn: boolean;
  /** It is a target that must give one row, and is not asked by a key. */
  isSearch: boolean;
}

export function guardUse(tool: string, name: string, all: Reaches): GuardUse {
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

/** These take a choice from the model. A guard's read had none, and now asks for something else. */
const SENDS_OTHERWISE: RuleId[] = ["input-bound", "input-default-added", "input-default-changed"];

/** Whether a change that is harmless to the model may let other calls past this guard. */
export function unsettles({ key, rule }: KeyedChange, isReshaped: boolean, use: GuardUse): boolean {
  if (SENDS_OTHERWISE.includes(rule) || key === "inputRules") return true;
  if (rule === "input-renamed") return use.isCalledByHook;
  // With fewer rows, a hook's sum is smaller, and a search that was ambiguous gives one.
  if (key === "where" || key === "paginate" || rule === "filter-changed") return use.isCalledByHook || use.isSearch;
  return isReshaped && use.isHandedOn;
}

/** Whether the model could not read all of this tool's data for itself. */
const isClosed = (read: AnyReach | undefined) => read?.internal === true || read?.text !== undefined;

/** What the model can learn of a record: from a refusal if the read is open to it, and from a hook if it is not. */
function toldBy({ target, validate }: AnyReach, all: Reaches) {
  const isHidden = isClosed(all.get(target?.tool ?? ""));
  const fields = target?.where?.map(({ path }) => formatPath([target.tool, ...path])) ?? [];
  return { fields, inRefusals: isHidden ? [] : fields, isHidden, toHook: target && validate ? [target.tool] : [] };
}

/** The changes in what a guard can tell the model, which follow from two tools together. */
export function changesInTelling(old: Reaches, now: Reaches): Change[] {
  return [...now].flatMap(([tool, reach]) => {
    const before = old.get(tool);
    if (!before || !(before.target ?? reach.target)) return [];
    const [was, is] = [toldBy(before, old), toldBy(reach, now)];
    const gained = (from: typeof was, to: typeof was, inRefusal: RuleId, toHook: RuleId) => {
      // A new condition on an open read tells nothing that the model could not read.
      const fields = missingFrom(from.inRefusals, to.inRefusals).filter((field) => from.fields.includes(field));
      const records = to.isHidden ? missingFrom(from.toHook, to.toHook) : [];
      return [
        ...[...new Set(fields)].map((subject) =>
          changeOf(tool, inRefusal, { subject, way: { words: "in a refusal" } }),
        ),
        ...records.map((subject) => changeOf(tool, toHook, { subject })),
      ];
    };
    return [
      ...gained(was, is, "unnamed-output-added", "step-added"),
      ...gained(is, was, "unnamed-output-removed", "step-removed"),
    ];
  });
}
