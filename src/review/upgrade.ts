// Gives an older lock the facts that its format lacks, so that an upgrade alone is no change, and hides none.

import type { Reach, SharedSchemas } from "../plan/types.js";
import { getOwn, isObject } from "../runtime/json.js";
import type { ApiSettings } from "../whitelist/schema.js";
import { renamesBetween } from "./diff/renames.js";
import { type Lock, type LockedTool, lockedReach } from "./lock.js";
import { orderedReach } from "./lock-order.js";
import { mapValues, ownValue } from "./sets.js";
import { valueReader } from "./values.js";

/** Format → the paths in a reach that it was the first to record. `*` is each item of a list. */
const NEW_IN_FORMAT = {
  2: ["scopes"],
  3: [
    ...["unbound", "shownInFailures", "withheldInFailures", "removedByOverlay", "unread", "listing"],
    ...["request.otherPaths", "request.reserved", "merge.request.otherPaths", "merge.request.reserved"],
    ...["merge.shapes", "merge.readOnly", "where.*.required", "where.*.rows"],
  ],
};

/** Plans a locked entry against the spec that this API has today. Undefined if it does not fit. */
export type Replan = (
  api: string,
  settings: ApiSettings,
  name: string,
  entry: LockedTool["entry"],
) => { reach: Reach; schemas: SharedSchemas } | undefined;

/** `value` with what `source` has at this path. Nothing that holds the path is made. */
export function withFact(value: unknown, source: unknown, [key, ...rest]: string[]): unknown {
  if (key === undefined) return source;
  if (Array.isArray(value)) return value.map((item, at) => withFact(item, Object(source)[at], rest));
  return isObject(value) ? { ...value, [key]: withFact(value[key], getOwn(source, key), rest) } : value;
}

/** The facts are those of the old entry, so an edit shows. What a spec has done to them since cannot be known. */
export function upgradedLock(base: Lock, current: Lock, replan: Replan): Lock {
  const lacking = Object.entries(NEW_IN_FORMAT).flatMap(([format, paths]) => (base.format < +format ? paths : []));
  if (lacking.length === 0) return base;
  const renames = renamesBetween(base, current);
  const tools = mapValues(base.tools, ({ entry, reach }, name) => {
    const settings = ownValue(base.apis, reach.api);
    const again = settings && replan(renames.apis.get(reach.api) ?? reach.api, settings, name, entry);
    const successor = ownValue(current.tools, renames.tools.get(name) ?? name);
    const source = again
      ? orderedReach(lockedReach(again.reach, valueReader(again.schemas)))
      : { ...successor?.reach, unbound: entry.unbound };
    return { entry, reach: lacking.reduce((old, path) => withFact(old, source, path.split(".")) as Reach, reach) };
  });
  return { ...base, tools };
}
