// Brings a format 1 lock up to date, so that upgrading toolmint alone is never a widening.
import { ownValue } from "./diff/sets.js";
import { LOCK_FORMAT, type Lock } from "./lock.js";

/** What format 1 did not record is taken to have been as it is `now`. */
export function upgraded(old: Lock, now: Lock): Lock {
  if (old.format === LOCK_FORMAT) return old;
  const tools = Object.entries(old.tools).map(([name, { entry, reach }]) => {
    const { scopes, hiddenDefaults } = ownValue(now.tools, name)?.reach ?? {};
    return [name, { entry, reach: { ...reach, scopes, hiddenDefaults } }];
  });
  return { ...old, format: LOCK_FORMAT, review: now.review, tools: Object.fromEntries(tools) };
}
