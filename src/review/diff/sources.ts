// Follows `from`: a tool that can return more records vouches for more values, in every tool that relies on it.
import { formatPath } from "../../runtime/paths.js";
import { SETTINGS } from "../settings.js";
import type { Reaches } from "../workflows.js";
import { VOUCHED } from "./guards.js";
import { changeOf, type KeyedChange } from "./rules.js";

const RULE_FOR = { wider: "source-widened", narrower: "source-narrowed" } as const;

/** What these changes mean for the tools that took values from the changed ones before, and still do. */
export function changesThroughSources(changes: KeyedChange[], old: Reaches, now: Reaches): KeyedChange[] {
  const links = [...now].flatMap(([tool, reach]) =>
    (["from", "linksFrom"] as const).flatMap((key) => {
      const sourcesIn = (all = reach[key] ?? []) => all.flatMap((each) => ("tool" in each ? each : []));
      const before = new Set(sourcesIn(old.get(tool)?.[key] ?? []).map((each) => each.tool));
      const kept = sourcesIn().filter((each) => before.has(each.tool) && each.tool !== tool);
      return kept.map(({ arg, tool: source }) => ({ tool, key, subject: formatPath(arg), source }));
    }),
  );
  const followed = new Map<string, KeyedChange>();
  // Each entry is a tool whose records have changed, with the change that it all started from.
  const pending = changes
    .filter(({ key }) => SETTINGS[key].selects)
    .map(({ tool, direction, message }) => ({ tool, direction, why: message }));
  for (const { tool: changed, direction, why } of pending) {
    if (direction === "neutral") continue;
    for (const { tool, key, subject, source } of links.filter((link) => link.source === changed)) {
      const identity = [tool, key, subject, source, direction].join(" ");
      if (followed.has(identity)) continue;
      const values = { subject, source, what: { words: VOUCHED[key] }, why: { words: why } };
      followed.set(identity, { ...changeOf(tool, RULE_FOR[direction], values), key });
      pending.push({ tool, direction, why });
    }
  }
  return [...followed.values()];
}
