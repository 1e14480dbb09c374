// What can the agent do now that it could not before?

import type { SharedSchemas } from "../../plan/types.js";
import { type FieldPath, operationText } from "../../runtime/descriptor.js";
import { formatPath } from "../../runtime/paths.js";
import { whenApproved } from "../facts.js";
import type { Lock, LockedWorkflow } from "../lock.js";
import { withSecretsAsIn } from "../secrets.js";
import { missingFrom, ownValue, sideBySide } from "../sets.js";
import { SETTING_LIST } from "../settings/index.js";
import { byText, sameJson } from "../stable-json.js";
import { factsOf } from "../summary.js";
import { isUnparsedStream, upgradedRequest, upgradedRules } from "../upgrade.js";
import { type ValueReader, valueReader } from "../values.js";
import { shownText } from "../wording.js";
import { type AnyReach, type Reaches, reachesIn, stepsOf } from "../workflows.js";
import { type Callers, changesForCallers, lastingCallers } from "./callers.js";
import { inputRules } from "./input.js";
import { subtreeRules } from "./output.js";
import { aligned } from "./renames.js";
import { renamedArguments } from "./request.js";
import { compareReviewSettings } from "./review-settings.js";
import { type Change, changeOf, inReportOrder, type KeyedChange, type Report } from "./rules.js";
import { graphComparer, type SchemaRules } from "./schema-graph.js";
import { changesThroughSources } from "./sources.js";
import { changesInTelling } from "./target.js";

function withArgumentsRenamed(reach: AnyReach, renames: Map<string, string>): AnyReach {
  const renamed = (path: FieldPath) => path.map((key, index) => (index === 0 ? (renames.get(key) ?? key) : key));
  const updated = SETTING_LIST.flatMap(([key, { rename }]) => {
    const value = reach[key];
    return rename && value !== undefined ? [[key, rename(value, renamed)]] : [];
  });
  return { ...reach, ...Object.fromEntries(updated) };
}

/** Compares tools of two plans. One comparer serves them all, since they share schemas. */
export function reachComparer(base: { schemas: SharedSchemas; format?: number }, newSchemas: SharedSchemas) {
  const [readOld, readNew] = [valueReader(base.schemas), valueReader(newSchemas)];
  const isFormat1 = base.format === 1;
  const comparerOf = (rules: SchemaRules) => graphComparer(isFormat1 ? upgradedRules(rules) : rules, readOld, readNew);
  const [inputSchemas, subtreeSchemas] = [comparerOf(inputRules), comparerOf(subtreeRules)];

  const schemasAgree = sideBySide(base.schemas, newSchemas).every(([, was, is]) => !was || !is || sameJson(was, is));

  return (
    tool: string,
    given: AnyReach,
    now: AnyReach,
    callers: Callers = { workflows: [], guards: [] },
  ): KeyedChange[] => {
    if (schemasAgree && sameJson(given, now)) return [];
    const request = isFormat1 ? upgradedRequest(given.request, now, readNew) : given.request;
    const oldReach: AnyReach = withSecretsAsIn({ ...given, request }, now);
    const outputSchemas = isFormat1 && isUnparsedStream(given) ? () => {} : subtreeSchemas;
    const changes = new Map<string, KeyedChange>();
    const reportIn =
      (key: keyof AnyReach): Report =>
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
    const found = [...changes.values()];
    return [...found, ...changesForCallers(found, old, now, callers)];
  };
}

function newTool(tool: string, reach: AnyReach, all: Reaches, read: ValueReader): Change {
  const facts = factsOf(reach, read);
  const { effect, bound, shown, description, arguments: taken } = facts;
  const unapproved = effect === "read" ? "" : ", with no approval";
  const approvalWords = reach.approval || reach.unvouched ? `, needs approval ${whenApproved(facts)}` : unapproved;
  const names = taken.flatMap(({ name, fields }) =>
    fields.length > 0 ? fields.map((key) => formatPath([name, key])) : name,
  );
  const boundText = ({ target, source }: (typeof bound)[number]) => `${target} ← ${source}`;
  return changeOf(tool, reach.run ? "workflow-added" : "tool-added", {
    operation: operationText(reach.request),
    run: reach.run?.hook,
    steps: stepsOf(reach, all).map(([name, { request }]) => `${name} (${operationText(request)})`),
    effect: { words: effect + approvalWords + (reach.internal ? ", internal" : "") },
    user: { words: reach.internal ? "Its caller" : "The model" },
    inputs: [...names, ...bound.filter((each) => each.arguments).map(boundText)],
    bound: bound.filter((each) => !each.arguments).map(boundText),
    description,
    outputs: { words: shownText(shown) },
  });
}

const lostTool = (tool: string, { run, request }: AnyReach) =>
  changeOf(tool, run ? "workflow-removed" : "tool-removed", { operation: operationText(request), run: run?.hook });

/** Whether a workflow asked for approval only on behalf of writes that it has since lost. */
function askedOnlyForLostSteps(old: LockedWorkflow | undefined, now: AnyReach): boolean {
  if (!old || old.entry.approval || old.reach.effect === "read") return false;
  return now.effect === "read" && missingFrom(now.uses, old.reach.uses).length > 0;
}

/** The widenings first; then by tool. */
export function compareLocks(base: Lock, current: Lock): Change[] {
  const { renames, codeChanges, oldLock, newLock } = aligned(base, current);
  const [before, after] = [reachesIn(oldLock), reachesIn(newLock)];
  const compare = reachComparer(oldLock, newLock.schemas);
  const read = valueReader(newLock.schemas);
  const callersOf = lastingCallers(oldLock, newLock);

  const wholeTools: Change[] = [];
  const within: KeyedChange[] = [];
  for (const tool of new Set([...before.keys(), ...after.keys()])) {
    const [old, now] = [before.get(tool), after.get(tool)];
    if (old && now && !old.run === !now.run) {
      const isExcused = askedOnlyForLostSteps(ownValue(oldLock.workflows, tool), now);
      const found = compare(tool, old, now, callersOf(tool));
      within.push(...found.filter(({ rule }) => !(isExcused && rule === "approval-loosened")));
      continue;
    }
    if (old) wholeTools.push(lostTool(tool, old));
    if (now) wholeTools.push(newTool(tool, now, after, read));
  }
  const changes = [
    ...Array.from(renames.apis, ([before, after]) => changeOf(null, "api-renamed", { subject: after, before, after })),
    ...Array.from(renames.tools, ([before, after]) => changeOf(after, "tool-renamed", { before })),
    ...wholeTools,
    ...codeChanges,
    ...[...within, ...changesThroughSources(within, before, after)].map(({ key: _key, ...change }) => change),
    ...changesInTelling(before, after),
    // Format 1 did not record them.
    ...(oldLock.format === 1 ? [] : compareReviewSettings(oldLock, newLock)),
  ];
  return inReportOrder(changes.sort((a, b) => byText(a.tool ?? "", b.tool ?? "")));
}
