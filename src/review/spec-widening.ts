// Tells the widenings that a spec brought from those that an edit of the whitelist asked for. The edit is credited
// only with what it is shown to do: the old entry is planned against today's spec, and compared with the new one.

import type { Reach } from "../plan/types.js";
import { operationText } from "../runtime/descriptor.js";
import { uniqueBy } from "../runtime/maps.js";
import { type NamedRules, namedRules } from "../whitelist/named-rules.js";
import type { InputRules, OutputRules } from "../whitelist/schema.js";
import { compareLocks, lastingCallers, reachComparer } from "./diff/compare.js";
import { aligned } from "./diff/renames.js";
import type { Change } from "./diff/rules.js";
import { type Lock, type LockedTool, lockedReach } from "./lock.js";
import { ownValue } from "./sets.js";
import { sameJson } from "./stable-json.js";
import { type Replan, upgradedLock } from "./upgrade.js";
import { valueReader } from "./values.js";

export interface Widening {
  tool: string;
  message: string;
  /** Its old entry no longer fits the spec, so an edit may be the cause. */
  uncertain?: true;
}

type Entry = LockedTool["entry"];

const wider = (changes: Change[]) => changes.filter(({ direction }) => direction === "wider");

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

/** What an entry says of other tools is no spec's doing, and cannot be planned without them. */
const linksOf = ({ requires, fallback, from, linksFrom, sameRow }: Reach) => ({
  requires,
  fallback,
  from,
  linksFrom,
  sameRow,
});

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

function wideningsSince(base: Lock, current: Lock, replan: Replan): Widening[] {
  const { renames, oldLock, newLock } = aligned(base, current);
  const renamed = [...renames.tools.values()].flatMap((name) => oldLock.tools[name] ?? []);
  const compare = reachComparer(oldLock, newLock.schemas);
  const workflowsOf = lastingCallers(oldLock, newLock);

  return Object.entries(newLock.tools).flatMap(([tool, now]): Widening[] => {
    const old = predecessor(tool, now, oldLock, renamed);
    if (!old) return [];
    const { api } = now.reach;
    const workflows = workflowsOf(tool);
    const before = { ...old.reach, api };
    const widenings = wider(compare(tool, before, now.reach, workflows)).map(({ message }) => ({ tool, message }));
    if (widenings.length === 0 || sameJson(writtenFor(old, oldLock), writtenFor(now, newLock))) return widenings;

    const planned = (lock: Lock, of: string, entry: Entry) => {
      const settings = ownValue(lock.apis, of);
      const again = settings && replan(api, settings, tool, entry);
      return (
        again && { ...again, reach: { ...lockedReach(again.reach, valueReader(again.schemas)), ...linksOf(before) } }
      );
    };
    // A message has the values on both sides, so it is the same only if the spec added nothing to that change.
    const notMadeSince = (earlier: ReturnType<typeof planned>) => {
      const byEdit = earlier ? reachComparer(earlier, newLock.schemas)(tool, earlier.reach, now.reach, workflows) : [];
      return widenings.filter(({ message }) => !byEdit.some((change) => change.message === message));
    };
    const unedited = planned(oldLock, old.reach.api, old.entry);
    if (!unedited) {
      const left = notMadeSince(planned(newLock, api, withoutAdded(now.entry, old.entry)));
      return left.map((widening) => ({ ...widening, uncertain: true }));
    }
    const bySpec = wider(reachComparer(oldLock, unedited.schemas)(tool, before, unedited.reach, workflows));
    return bySpec.length === 0 ? [] : notMadeSince(unedited);
  });
}

/** After a merge conflict there are two old locks, and what the other one already has stays accepted. */
export function specWidenings(oldLocks: Lock[], newLock: Lock, replan: Replan): Widening[] {
  const identity = ({ tool, message }: Pick<Change, "tool" | "message">) => `${tool} ${message}`;
  const sides = oldLocks.map((side) => upgradedLock(side, newLock, replan));
  const found = sides.flatMap((side) => {
    const others = sides.filter((other) => other !== side);
    const accepted = new Set(others.flatMap((other) => compareLocks(side, other)).map(identity));
    return wideningsSince(side, newLock, replan).filter((widening) => !accepted.has(identity(widening)));
  });
  return uniqueBy(found, identity);
}
