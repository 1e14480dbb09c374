// Hooks and workflows know a tool's arguments and data by the model's names and values. The diff cannot read their
// code, so a change that is harmless to the model may switch off a check there.

import type { AnyReach } from "../workflows.js";
import { changeOf, type KeyedChange } from "./rules.js";

const hooksIn = (values: unknown[]) =>
  values.flatMap((value) => (typeof value === "object" && value && "hook" in value ? [String(value.hook)] : []));
const dataHooks = ({ text, cache }: AnyReach) => hooksIn([text, cache?.when]);
const inputHooks = (reach: AnyReach) => [...hooksIn([reach.validate]), ...dataHooks(reach)];

/** `workflows` are those that can call the tool, before and after. */
export function changesUnderCode(changes: KeyedChange[], old: AnyReach, now: AnyReach, workflows: string[]) {
  const kept = (hooksOf: typeof dataHooks) => hooksOf(now).filter((hook) => hooksOf(old).includes(hook));
  function readersOf({ key, rule, direction }: KeyedChange): string[] {
    if (direction === "wider") return [];
    // A step that is given a bound argument fails.
    if (rule === "input-bound") return kept(inputHooks);
    if (rule === "input-renamed" || key === "inputRules") return [...kept(inputHooks), ...workflows];
    if (key === "outputHeaders") return workflows;
    const isLost = key === "output" && (rule === "output-removed" || rule === "output-closed");
    const isReshaped = (key === "outputRules" || key === "unwrap") && rule === "setting-changed";
    return isLost || isReshaped ? [...kept(dataHooks), ...workflows] : [];
  }
  return changes.flatMap((change): KeyedChange[] => {
    const { tool, subject, message, key } = change;
    const readers = [...new Set(readersOf(change))];
    const values = { subject, readers, why: { words: message } };
    return readers.length > 0 ? [{ ...changeOf(tool, "changed-under-code", values), key }] : [];
  });
}
