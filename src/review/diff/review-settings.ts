// Compares what two whitelists do to their own review. Whatever lets a finding go unseen is wider.
import { DEFAULT_BUDGETS, defaultSeverity, SEVERITIES } from "../findings/catalogue.js";
import type { Lock } from "../lock.js";
import { ownValue, sideBySide } from "../sets.js";
import { codeSpan } from "../wording.js";
import { type Change, changeOf } from "./rules.js";

const MILDNESS: string[] = [...SEVERITIES, "off"];

function* compareSeverities({ review: old }: Lock, { review: now }: Lock): Iterable<Change> {
  for (const [subject, was, is] of sideBySide<string>(old?.rules, now?.rules)) {
    const [before = "off", after = "off"] = [was ?? defaultSeverity(subject), is ?? defaultSeverity(subject)];
    const fall = MILDNESS.indexOf(after) - MILDNESS.indexOf(before);
    if (fall !== 0) yield changeOf(null, fall > 0 ? "finding-lowered" : "finding-raised", { subject, before, after });
  }
  for (const key of ["maxTools", "maxTokens"] as const) {
    const [before, after] = [old?.[key] ?? DEFAULT_BUDGETS[key], now?.[key] ?? DEFAULT_BUDGETS[key]];
    const values = { subject: `review.${key}`, before, after };
    if (before !== after) yield changeOf(null, after > before ? "cap-raised" : "cap-lowered", values);
  }
}

/** The waivers of `lock` that `other` has neither in their scope nor in one around it. */
function* uncovered(lock: Lock, other: Lock) {
  const { waived = [], waivedInApis = {}, waivedInTools = {} } = lock.review ?? {};
  const scopes = [
    { keys: waived, tool: null, api: undefined },
    ...Object.entries(waivedInApis).map(([api, keys]) => ({ keys, tool: null, api })),
    ...Object.entries(waivedInTools).map(([tool, keys]) => ({
      keys,
      tool,
      api: ownValue(lock.tools, tool)?.reach.api,
    })),
  ];
  for (const { keys, tool, api } of scopes) {
    const { waived: everywhere, waivedInApis: inApis, waivedInTools: inTools } = other.review ?? {};
    const known = [everywhere, api && ownValue(inApis, api), tool && ownValue(inTools, tool)].flat();
    const beyondTool = api ? ` in all of ${codeSpan(api)}` : " everywhere";
    const where = { words: tool ? "" : beyondTool };
    for (const subject of keys) {
      if (!known.includes(subject) && !known.includes(subject.replace(/:.*/s, ""))) yield { tool, subject, where };
    }
  }
}

export function* compareReviewSettings(old: Lock, now: Lock): Iterable<Change> {
  yield* compareSeverities(old, now);
  for (const { tool, ...values } of uncovered(now, old)) yield changeOf(tool, "waiver-added", values);
  for (const { tool, ...values } of uncovered(old, now)) {
    // A tool that is gone takes its waivers along.
    if (tool === null || Object.hasOwn(now.tools, tool) || Object.hasOwn(now.workflows ?? {}, tool))
      yield changeOf(tool, "waiver-removed", values);
  }
}
