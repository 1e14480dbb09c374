// Tells the widenings that a spec brought from those that an edit of the whitelist asked for. The edit is credited
// only with what it is shown to do: the old entry is planned against today's spec, and compared with the new one.

import type { Reach } from "../plan/types.js";
import { operationText } from "../runtime/descriptor.js";
import { uniqueBy } from "../runtime/maps.js";
import { formatPath } from "../runtime/paths.js";
import { type NamedRules, namedRules } from "../whitelist/named-rules.js";
import type { InputRules, OutputRules } from "../whitelist/schema.js";
import { placementsOf, withoutLists } from "./arguments.js";
import { lastingCallers } from "./diff/callers.js";
import { compareLocks, reachComparer } from "./diff/compare.js";
import { aligned } from "./diff/renames.js";
import type { Change, KeyedChange, RuleId } from "./diff/rules.js";
import { type Lock, type LockedTool, lockedReach } from "./lock.js";
import { ownValue, pairedBy } from "./sets.js";
import { linksOf } from "./settings/guards.js";
import { sameJson } from "./stable-json.js";
import { type Replan, upgradedLock } from "./upgrade.js";
import { valueReader } from "./values.js";
import { reachesIn } from "./workflows.js";

export interface Widening {
  tool: string;
  message: string;
  /** Its old entry no longer fits the spec, so an edit may be the cause. */
  uncertain?: true;
}

type Entry = LockedTool["entry"];

const BINDINGS: RuleId[] = ["input-bound", "binding-changed"];

const wider = (changes: KeyedChange[]) => changes.filter(({ direction }) => direction === "wider");

/** The tool of this name. A renamed tool may have been split, so its other successors on that operation count too. */
function predecessor(name: string, { reach }: LockedTool, oldLock: Lock, renamed: LockedTool[]) {
  const isOrigin = (old: LockedTool) =>
    old.reach.api === reach.api && operationText(old.reach.request) === operationText(reach.request);
  return ownValue(oldLock.tools, name) ?? renamed.find(isOrigin);
}

/** Naming another spec or overlay is a change of spec. */
const writtenFor = ({ entry, reach }: LockedTool, { apis }: Lock) => [
  entry,
  { ...ownValue(apis, reach.api), spec: undefined, overlays: undefined },
];

function namedInBoth<Rules>(now: NamedRules<Rules>[], old: { name: string }[]) {
  const names = new Set(old.map(({ name }) => name));
  return Object.fromEntries(now.filter(({ name }) => names.has(name)).map(({ name, rules }) => [name, rules]));
}

/** `now` without the inputs and outputs that it names and `old` does not. */
function withoutAdded(now: Entry, old: Entry): Entry {
  const entry = { ...now };
  if (now.input !== "all" && old.input !== "all")
    entry.input = namedInBoth(namedRules<InputRules>(now.input), namedRules(old.input));
  if (typeof now.output !== "string") {
    const kept = namedInBoth(namedRules<OutputRules>(now.output), namedRules(old.output));
    entry.output = Object.keys(kept).length > 0 ? kept : "none";
  }
  return entry;
}

/** The names that are in only one of two lists, and those whose rules differ. */
function editedNames<Rules>(old: NamedRules<Rules>[], now: NamedRules<Rules>[]) {
  const edited = pairedBy(old, now, ({ name }) => name).filter(([, was, is]) => !sameJson(was?.rules, is?.rules));
  return edited.map(([name, was, is]) => ({ name, isAddedOrRemoved: !was || !is }));
}

/** The names by which an entry could speak of what this argument, or field of one, fills. */
const inputNamesOf = (reach: Reach, subject: string) =>
  placementsOf(reach).flatMap((placement) => {
    if (!("arg" in placement) || !`${subject}.`.startsWith(`${placement.arg}.`)) return [];
    const below = subject.slice(placement.arg.length);
    return [placement.to, placement.to.slice(1)].map((to) => (formatPath(withoutLists(to)) + below).replace(/^\./, ""));
  });

/** Whether the edit spells a change out, by naming its subject. That is so whatever the spec has done. */
function isSpeltOut({ key, rule, subject = "" }: KeyedChange, old: Entry, { entry, reach }: LockedTool): boolean {
  if (rule === "input-added") {
    const inputs = editedNames(namedRules<InputRules>(old.input), namedRules<InputRules>(entry.input));
    return inputs.some(({ name, isAddedOrRemoved }) => isAddedOrRemoved && inputNamesOf(reach, subject).includes(name));
  }
  const outputs = editedNames(namedRules<OutputRules>(old.output), namedRules<OutputRules>(entry.output));
  if (key === "outputRules") return outputs.some(({ name }) => subject.startsWith(`${name}: `));
  return (
    key === "output" &&
    ["output-added", "output-opened", "changed-under-code", "changed-under-guard"].includes(rule) &&
    outputs.some(({ name, isAddedOrRemoved }) => isAddedOrRemoved && [subject, `${subject}.*`].includes(name))
  );
}

const isSameKind = (a: Change, b: Change) => a.tool === b.tool && a.rule === b.rule && a.subject === b.subject;

/** Whether a change since the lock is among those that the edit makes on today's spec. */
function isMadeByEdit(change: KeyedChange, byEdit: KeyedChange[], bySpec: KeyedChange[]): boolean {
  // What fills a place is the edit's choice, whatever would have filled it otherwise.
  if (change.rule === "binding-changed") {
    return byEdit.some(({ rule, subject }) => subject === change.subject && BINDINGS.includes(rule));
  }
  const isRenamed = byEdit.some(({ rule, key }) => rule === "input-renamed" || key === "unwrap");
  const isShared = bySpec.some((other) => (isRenamed ? other.rule === change.rule : isSameKind(other, change)));
  // Where both made such a change, as by loosening two limits of one input, the spec must have added nothing to it.
  return byEdit.some((other) => (isShared ? sameJson(other, change) : isSameKind(other, change)));
}

type Found = KeyedChange & Widening;

function wideningsSince(base: Lock, current: Lock, replan: Replan): Found[] {
  const { renames, oldLock, newLock } = aligned(base, current);
  const renamed = [...renames.tools.values()].flatMap((name) => oldLock.tools[name] ?? []);
  const compare = reachComparer(oldLock, newLock.schemas);
  const callersOf = lastingCallers(oldLock, newLock);
  const isEdited = (old: LockedTool | undefined, now: LockedTool | undefined) =>
    !old || !now || !sameJson(writtenFor(old, oldLock), writtenFor(now, newLock));
  /** `from` names a field as its source shows it, so an `as` there can point it at another. */
  const isThroughEditedSource = ({ key }: KeyedChange, { reach }: LockedTool) =>
    (key === "from" || key === "linksFrom") &&
    reach[key]?.some(
      (each) => "tool" in each && isEdited(ownValue(oldLock.tools, each.tool), ownValue(newLock.tools, each.tool)),
    );

  // A target is planned from its own keys and its read's entry, for a tool and a workflow alike.
  const oldReaches = reachesIn(oldLock);
  const inTargets = [...reachesIn(newLock)].flatMap(([tool, now]): Found[] => {
    const [old, read] = [oldReaches.get(tool), now.target?.tool ?? ""];
    const written = (lock: Lock) => (ownValue(lock.tools, tool) ?? ownValue(lock.workflows, tool))?.entry.target;
    if (!old || !now.target || !sameJson(written(oldLock), written(newLock))) return [];
    if (isEdited(ownValue(oldLock.tools, read), ownValue(newLock.tools, read))) return [];
    const isUncertain = !now.run && isEdited(ownValue(oldLock.tools, tool), ownValue(newLock.tools, tool));
    const found = wider(compare(tool, old, now)).filter(({ key }) => key === "target");
    return found.map((change) => ({ ...change, tool, ...(isUncertain && { uncertain: true }) }));
  });

  const inTools = Object.entries(newLock.tools).flatMap(([tool, now]): Found[] => {
    const old = predecessor(tool, now, oldLock, renamed);
    if (!old) return [];
    const { api } = now.reach;
    const callers = callersOf(tool);
    const before = { ...old.reach, api };
    const widenings = wider(compare(tool, before, now.reach, callers))
      .filter(
        (change) =>
          change.key !== "target" && !isThroughEditedSource(change, now) && !isSpeltOut(change, old.entry, now),
      )
      .map((change) => ({ ...change, tool }));
    if (widenings.length === 0 || !isEdited(old, now)) return widenings;

    const planned = (lock: Lock, of: string, entry: Entry) => {
      const settings = ownValue(lock.apis, of);
      const again = settings && replan(api, settings, tool, entry);
      return (
        again && { ...again, reach: { ...lockedReach(again.reach, valueReader(again.schemas)), ...linksOf(before) } }
      );
    };
    const unedited = planned(oldLock, old.reach.api, old.entry);
    // Failing that, a part of the edit is taken for the spec's doing.
    const between = unedited ?? planned(newLock, api, withoutAdded(now.entry, old.entry));
    const doubt = unedited ? {} : { uncertain: true as const };
    if (!between) return widenings.map((widening) => ({ ...widening, ...doubt }));
    const bySpec = wider(reachComparer(oldLock, between.schemas)(tool, before, between.reach, callers));
    if (unedited && bySpec.length === 0) return [];
    const byEdit = reachComparer(between, newLock.schemas)(tool, between.reach, now.reach, callers);
    return widenings.filter((each) => !isMadeByEdit(each, byEdit, bySpec)).map((each) => ({ ...each, ...doubt }));
  });
  return [...inTools, ...inTargets];
}

/** After a merge conflict there are two old locks. What one of them brought stays accepted, if it has grown no more. */
export function specWidenings(oldLocks: Lock[], newLock: Lock, replan: Replan): Widening[] {
  const sides = oldLocks.map((side) => upgradedLock(side, newLock, replan));
  const found = sides.flatMap((side) => {
    const accepted = sides
      .filter((other) => other !== side)
      .flatMap((other) => {
        const since = compareLocks(other, newLock);
        return compareLocks(side, other).filter((change) => !since.some((later) => isSameKind(later, change)));
      });
    return wideningsSince(side, newLock, replan).filter((each) => !accepted.some((other) => isSameKind(other, each)));
  });
  return uniqueBy(found.map(({ tool, message, uncertain }) => ({ tool, message, ...(uncertain && { uncertain }) })));
}
