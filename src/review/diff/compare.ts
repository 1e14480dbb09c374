// What can the agent do now that it could not before?
import type { Reach, SharedSchemas } from "../../plan/types.js";
import type { FieldPath } from "../../runtime/descriptor.js";
import { operationText } from "../facts.js";
import { upgraded } from "../format-1.js";
import type { Lock } from "../lock.js";
import { SETTING_LIST } from "../settings.js";
import { factsOf } from "../summary.js";
import { formatPattern, type ValueReader, valueReader } from "../values.js";
import { shownText } from "../wording.js";
import { inputRules } from "./input.js";
import { subtreeRules } from "./output.js";
import { renamesBetween, withNewNames } from "./renames.js";
import { renamedArguments } from "./request.js";
import { compareReviewSettings } from "./review-settings.js";
import { type Change, changeOf, inReportOrder, type Report } from "./rules.js";
import { graphComparer } from "./schema-graph.js";
import { sideBySide } from "./sets.js";

/** A change, and the key of the reach that it was found in. */
export interface KeyedChange extends Change {
  key: keyof Reach;
}

function withArgumentsRenamed(reach: Reach, renames: Map<string, string>): Reach {
  const renamed = (path: FieldPath) => path.map((key, index) => (index === 0 ? (renames.get(key) ?? key) : key));
  const updated = SETTING_LIST.flatMap(([key, { rename }]) => {
    const value = reach[key];
    return rename && value !== undefined ? [[key, rename(value, renamed)]] : [];
  });
  return { ...reach, ...Object.fromEntries(updated) };
}

/** Compares tools of two plans. One comparer serves them all, since they share schemas. */
export function reachComparer(oldSchemas: SharedSchemas, newSchemas: SharedSchemas) {
  const [readOld, readNew] = [valueReader(oldSchemas), valueReader(newSchemas)];
  const inputSchemas = graphComparer(inputRules, readOld, readNew);
  const outputSchemas = graphComparer(subtreeRules, readOld, readNew);

  return (tool: string, oldReach: Reach, now: Reach): KeyedChange[] => {
    const changes = new Map<string, KeyedChange>();
    const reportIn =
      (key: keyof Reach): Report =>
      (rule, values) => {
        const change = changeOf(tool, rule, values);
        changes.set(change.message, { ...change, key });
      };

    const renames = renamedArguments(oldReach, now);
    for (const [before, after] of renames) reportIn("input")("input-renamed", { subject: after, before, after });
    const old = renames.size > 0 ? withArgumentsRenamed(oldReach, renames) : oldReach;

    for (const [key, { compare }] of SETTING_LIST) {
      const report = reportIn(key);
      compare(old[key], now[key], { subject: key, report, old, now, readOld, readNew, inputSchemas, outputSchemas });
    }
    return [...changes.values()];
  };
}

function newTool(tool: string, reach: Reach, read: ValueReader): Change {
  const { effect, approval, bound, shown, description, arguments: taken } = factsOf(reach, read);
  const approvalWords = reach.approval ? `, needs approval ${approval}` : effect === "read" ? "" : ", with no approval";
  const names = taken.flatMap(({ name, fields }) =>
    fields.length > 0 ? fields.map((key) => formatPattern([name, key])) : name,
  );
  const boundText = ({ target, source }: (typeof bound)[number]) => `${target} ← ${source}`;
  return changeOf(tool, "tool-added", {
    operation: operationText(reach.request),
    effect: { words: effect + approvalWords },
    inputs: [...names, ...bound.filter((each) => each.arguments).map(boundText)],
    bound: bound.filter((each) => !each.arguments).map(boundText),
    description,
    outputs: { words: shownText(shown) },
  });
}

/** The widenings first; then by tool. */
export function compareLocks(base: Lock, newLock: Lock): Change[] {
  const renames = renamesBetween(base, newLock);
  const oldLock = upgraded(withNewNames(base, renames), newLock);
  const compare = reachComparer(oldLock.schemas, newLock.schemas);
  const read = valueReader(newLock.schemas);
  const changes = sideBySide(oldLock.tools, newLock.tools).flatMap(([tool, old, now]) => {
    if (now && old) return compare(tool, old.reach, now.reach).map(({ key: _key, ...change }) => change);
    if (old) return [changeOf(tool, "tool-removed", { operation: operationText(old.reach.request) })];
    return now ? [newTool(tool, now.reach, read)] : [];
  });
  return inReportOrder([
    ...Array.from(renames.apis, ([before, after]) => changeOf(null, "api-renamed", { subject: after, before, after })),
    ...Array.from(renames.tools, ([before, after]) => changeOf(after, "tool-renamed", { before })),
    ...changes,
    ...compareReviewSettings(oldLock, newLock),
  ]);
}
