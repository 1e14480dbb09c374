// Tells the widenings that a spec brought from those that an edit of the whitelist asked for.

import type { Reach, SharedSchemas } from "../plan/types.js";
import { type NamedRules, namedRules } from "../whitelist/named-rules.js";
import type { ApiSettings, InputRules, OutputRules, ToolEntry } from "../whitelist/schema.js";
import { reachComparer } from "./diff/compare.js";
import { renamesBetween, withNewNames } from "./diff/renames.js";
import { type Change, type KeyedChange, RULES } from "./diff/rules.js";
import { ownValue } from "./diff/sets.js";
import { operationText } from "./facts.js";
import { type Lock, type LockedTool, lockedReach } from "./lock.js";
import { SETTINGS } from "./settings.js";
import { sameJson } from "./stable-json.js";

export type Replan = (
  api: string,
  settings: ApiSettings,
  name: string,
  entry: ToolEntry,
) => { reach: Reach; schemas: SharedSchemas } | undefined;

const wider = (changes: KeyedChange[]) => changes.filter(({ direction }) => direction === "wider");
const identity = ({ rule, subject }: Change) => `${rule} ${subject}`;

/** The keys of the whitelist whose edit could have made this change. */
const possibleCauses = ({ rule, key }: KeyedChange) =>
  RULES[rule].specOnly ? ["operation"] : ["operation", key, ...(SETTINGS[key].setBy ?? [])];

/** The tool of this name. A renamed tool may have been split, so its other successors on that operation count too. */
function predecessor(name: string, { reach }: LockedTool, oldLock: Lock, renamed: LockedTool[]) {
  const isOrigin = (old: LockedTool) =>
    old.reach.api === reach.api && operationText(old.reach.request) === operationText(reach.request);
  return ownValue(oldLock.tools, name) ?? renamed.find(isOrigin);
}

function keptOf<Rules>(old: NamedRules<Rules>[], now: { name: string }[]) {
  const names = new Set(now.map(({ name }) => name));
  return Object.fromEntries(old.filter(({ name }) => names.has(name)).map(({ name, rules }) => [name, rules]));
}

/** `old` without the inputs and outputs that `now` has dropped, which may be what the spec has lost. */
function trimmed(old: ToolEntry, now: ToolEntry): ToolEntry {
  const entry = { ...old };
  if (old.input !== "all" && now.input !== "all")
    entry.input = keptOf(namedRules<InputRules>(old.input), namedRules(now.input));
  if (typeof old.output !== "string") {
    const kept = keptOf(namedRules<OutputRules>(old.output), namedRules(now.output));
    entry.output = Object.keys(kept).length > 0 ? kept : "none";
  }
  return entry;
}

/** Tool → what its spec has widened, for each tool that `base` has too. */
function wideningsSince(base: Lock, newLock: Lock, replan: Replan): Map<string, Change[]> {
  const renames = renamesBetween(base, newLock);
  const oldLock = withNewNames(base, newLock, renames);
  const renamed = [...renames.tools.values()].flatMap((name) => oldLock.tools[name] ?? []);
  const compare = reachComparer(oldLock, newLock.schemas);

  function fromSpec(name: string, old: LockedTool, now: LockedTool): Change[] {
    const { api } = now.reach;
    const before = { ...old.reach, api };
    const widenings = wider(compare(name, before, now.reach));
    if (widenings.length === 0) return [];
    const oldSettings = oldLock.apis[old.reach.api];
    const settings = newLock.apis[api];
    const edited = (key: string) =>
      !sameJson(Reflect.get(old.entry, key), Reflect.get(now.entry, key)) ||
      !sameJson(Reflect.get(oldSettings ?? {}, key), Reflect.get(settings ?? {}, key));
    const keys = Object.keys({ ...old.entry, ...now.entry, ...oldSettings, ...settings });
    if (!oldSettings || !keys.some((key) => key !== "spec" && key !== "overlays" && edited(key))) return widenings;

    const entry = { ...old.entry, description: before.description };
    const replanned =
      replan(api, oldSettings, name, entry) ?? replan(api, oldSettings, name, trimmed(entry, now.entry));
    // With no plan to go by, what no edited key could have caused is still the spec's doing.
    if (!replanned) return widenings.filter((change) => !possibleCauses(change).some(edited));
    const unedited = lockedReach(replanned.reach);
    const bySpec = wider(reachComparer(oldLock, replanned.schemas)(name, before, unedited));
    if (bySpec.length === 0) return [];
    const byEdit = wider(reachComparer(replanned, newLock.schemas)(name, unedited, now.reach));
    const [specMade, editMade] = [new Set(bySpec.map(identity)), new Set(byEdit.map(identity))];
    return widenings.filter((change) => specMade.has(identity(change)) || !editMade.has(identity(change)));
  }

  const found = Object.entries(newLock.tools).flatMap(([tool, now]) => {
    const old = predecessor(tool, now, oldLock, renamed);
    return old ? [[tool, fromSpec(tool, old, now)] as const] : [];
  });
  return new Map(found);
}

/** After a merge conflict there are two old locks, and what either of them had accepted stays accepted. */
export function specWidenings(oldLocks: Lock[], newLock: Lock, replan: Replan): { tool: string; message: string }[] {
  const sides = oldLocks.map((side) => wideningsSince(side, newLock, replan));
  return Object.keys(newLock.tools).flatMap((tool) => {
    const [first = [], ...others] = sides.map((side) => side.get(tool)).filter((changes) => changes !== undefined);
    return first
      .filter((change) => others.every((changes) => changes.some((other) => identity(other) === identity(change))))
      .map(({ message }) => ({ tool, message }));
  });
}
