// Tells which APIs and tools of two locks are the same under other names.
import { type FieldPath, operationText, type Voucher, type WriteTarget } from "../../runtime/descriptor.js";
import { groupBy } from "../../runtime/maps.js";
import { mapHooks } from "../code.js";
import type { Lock, LockedTool } from "../lock.js";
import { bestPairs, pairBySignatures, type Side } from "../pairing.js";
import { shownFieldIn } from "../projection.js";
import { mapValues, ownValue } from "../sets.js";
import { byText, oneLineJson } from "../stable-json.js";
import { type AnyReach, reachesIn } from "../workflows.js";
import { compareCode } from "./code.js";
import { renamedArguments } from "./request.js";

/** Old name → new name, among the names that only one of the two has. */
function renamedIn<Item>(
  old: Record<string, Item> = {},
  now: Record<string, Item> = {},
  signatures: ((item: Item, side: Side) => unknown)[],
): [string, string][] {
  const only = (own: typeof old, other: typeof old) =>
    Object.entries(own).filter(([name]) => !Object.hasOwn(other, name));
  const texts = signatures.map(
    (signature) => (entry: [string, Item], side: Side) => oneLineJson(signature(entry[1], side)),
  );
  return pairBySignatures(only(old, now), only(now, old), texts).pairs.map(([[before], [after]]) => [before, after]);
}

/** The new API that has most of a lost one's operations. */
function renamedApis(old: Lock, now: Lock): Map<string, string> {
  const operationsOfNewApis = (lock: Lock, other: Lock) =>
    groupBy(
      Object.values(lock.tools).filter(({ reach }) => !Object.hasOwn(other.apis, reach.api)),
      ({ reach }) => reach.api,
    );
  const keysOf = ({ entry, reach }: LockedTool) => [entry.operation, operationText(reach.request)];
  const added = [...operationsOfNewApis(now, old)];
  const candidates = [...operationsOfNewApis(old, now)].flatMap(([before, oldTools]) => {
    const known = new Set(oldTools.flatMap(keysOf));
    return added.map(([after, tools]) => {
      const shared = tools.filter((tool) => keysOf(tool).some((key) => known.has(key))).length;
      const isSameHost = oneLineJson(oldTools[0]?.reach.baseUrl) === oneLineJson(tools[0]?.reach.baseUrl);
      return { old: before, now: after, likeness: shared && shared + Number(isSameHost) / 2 };
    });
  });
  const ranked = candidates.filter(({ likeness }) => likeness > 0).sort((a, b) => b.likeness - a.likeness);
  return new Map(bestPairs(ranked).map((pair) => [pair.old, pair.now]));
}

/**
 * Old name → new name, with workflows among the tools. A pair is compared in full, so a wrong guess can cost a clear
 * report, but hides nothing.
 */
export function renamesBetween(old: Lock, now: Lock) {
  const apis = renamedApis(old, now);
  const apiOf = ({ reach: { api } }: LockedTool, side: Side) => (side === "old" ? (apis.get(api) ?? api) : api);
  const tools = renamedIn(old.tools, now.tools, [
    (tool, side) => [apiOf(tool, side), tool.entry, tool.reach.description],
    (tool, side) => [apiOf(tool, side), tool.entry],
    (tool, side) => [apiOf(tool, side), operationText(tool.reach.request), tool.reach.description],
    (tool, side) => [apiOf(tool, side), operationText(tool.reach.request)],
    (tool, side) => [apiOf(tool, side), tool.entry.operation],
  ]);
  const workflows = renamedIn(old.workflows, now.workflows, [({ entry }) => entry, ({ reach }) => reach.run]);
  return { apis, tools: new Map([...tools, ...workflows]) };
}

const withKeys = <Value>(record: Record<string, Value> | undefined, names: Map<string, string>) =>
  Object.fromEntries(Object.entries(record ?? {}).map(([name, value]) => [names.get(name) ?? name, value]));

/** One side's lock in the names of `now`. Entries stay as they were written. */
function withNewNames(old: Lock, now: Lock, { apis, tools }: ReturnType<typeof renamesBetween>): Lock {
  const toolName = (name: string) => tools.get(name) ?? name;
  function inVoucher<Each extends Voucher>(voucher: Each): Each {
    if (!("tool" in voucher)) return voucher;
    const tool = toolName(voucher.tool);
    const [was, is] = [ownValue(old.tools, voucher.tool), ownValue(now.tools, tool)];
    return { ...voucher, tool, path: was ? shownFieldIn((is ?? was).reach, was.reach, voucher.path) : voucher.path };
  }
  function inTarget(target: WriteTarget): WriteTarget {
    const tool = toolName(target.tool);
    const was = ownValue(old.tools, target.tool)?.reach;
    const is = ownValue(now.tools, tool)?.reach ?? was;
    if (!was || !is) return { ...target, tool };
    const renames = renamedArguments(was, is);
    const args = target.args.map((each) => ({ ...each, name: renames.get(each.name) ?? each.name }));
    const fieldAt = (path: FieldPath) => shownFieldIn(is, was, [...(target.rows ?? []), ...path]);
    return {
      ...target,
      tool,
      args: args.sort((a, b) => byText(a.name, b.name)),
      rows: target.rows && fieldAt([]),
      where: target.where?.map((each) => ({ ...each, path: fieldAt(each.path) })),
    };
  }
  const inReach = <Each extends Partial<AnyReach>>(reach: Each): Each => ({
    ...reach,
    api: reach.api && (apis.get(reach.api) ?? reach.api),
    requires: reach.requires?.map(toolName),
    uses: reach.uses?.map(toolName),
    fallback: reach.fallback && toolName(reach.fallback),
    target: reach.target && inTarget(reach.target),
    validate: reach.validate && { ...reach.validate, uses: reach.validate.uses?.map(toolName) },
    from: reach.from?.map(inVoucher),
    linksFrom: reach.linksFrom?.map(inVoucher),
  });
  const renamed = <Each extends { reach: Partial<AnyReach> }>(all: Record<string, Each> = {}) =>
    withKeys(
      mapValues(all, (each) => ({ ...each, reach: inReach(each.reach) })),
      tools,
    );
  return {
    ...old,
    review: {
      ...old.review,
      waivedInApis: withKeys(old.review?.waivedInApis, apis),
      waivedInTools: withKeys(old.review?.waivedInTools, tools),
    },
    apis: withKeys(old.apis, apis),
    tools: renamed(old.tools),
    workflows: renamed(old.workflows),
  };
}

function withHooksMoved(lock: Lock, moves: Map<string, Map<string, string>>): Lock {
  const moved = <Each extends { reach: Partial<AnyReach> }>(all: Record<string, Each> = {}) =>
    mapValues(all, (each, name) => {
      const own = moves.get(name);
      return own?.size ? { ...each, reach: mapHooks(each.reach, (hook) => own.get(hook) ?? hook) } : each;
    });
  return { ...lock, tools: moved(lock.tools), workflows: moved(lock.workflows) };
}

/**
 * Two locks in which one name means one thing: APIs, tools and moved hooks have their new names, and fields under
 * `from` and `target` the API's.
 */
export function aligned(base: Lock, now: Lock) {
  const renames = renamesBetween(base, now);
  const none = { apis: new Map(), tools: new Map() };
  const [renamed, newLock] = [withNewNames(base, now, renames), withNewNames(now, now, none)];
  const { changes, moves } = compareCode(reachesIn(renamed), reachesIn(newLock), base.code, now.code);
  return { renames, codeChanges: changes, oldLock: withHooksMoved(renamed, moves), newLock };
}
