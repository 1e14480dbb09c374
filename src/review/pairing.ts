// Tells which of the things that are gone and of those that are new are the same.
import { groupBy } from "../runtime/maps.js";

export type Side = "old" | "now";

/** Pairs items that have one signature. Those that it leaves unpaired try the next, looser one. */
export function pairBySignatures<Item>(
  old: readonly Item[],
  now: readonly Item[],
  signatures: ((item: Item, side: Side) => string)[],
) {
  const [lost, gained] = [new Set(old), new Set(now)];
  const pairs: [old: Item, now: Item][] = [];
  for (const signature of signatures) {
    if (lost.size === 0 || gained.size === 0) break;
    const waiting = groupBy([...lost], (item) => signature(item, "old"));
    for (const item of gained) {
      const partner = waiting.get(signature(item, "now"))?.shift();
      if (partner === undefined) continue;
      pairs.push([partner, item]);
      lost.delete(partner);
      gained.delete(item);
    }
  }
  return { pairs, lost: [...lost], gained: [...gained] };
}

/** Takes candidates, the best first, unless one of their items is already in a pair. */
export function bestPairs<Pair extends Record<Side, unknown>>(candidates: Pair[]): Pair[] {
  const [oldTaken, newTaken] = [new Set(), new Set()];
  return candidates.filter(({ old, now }) => {
    if (oldTaken.has(old) || newTaken.has(now)) return false;
    oldTaken.add(old);
    newTaken.add(now);
    return true;
  });
}
