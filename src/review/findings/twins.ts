// Finds a tool that can make another's call without its guards. What counts as losing a guard is the diff's to say.

import type { Plan, Reach, ToolPlan } from "../../plan/types.js";
import { operationText } from "../../runtime/descriptor.js";
import { groupBy } from "../../runtime/maps.js";
import { formatPath } from "../../runtime/paths.js";
import { placementsByTarget, placementsOf } from "../arguments.js";
import { reachComparer } from "../diff/compare.js";
import type { KeyedChange } from "../diff/rules.js";
import { sideBySide } from "../sets.js";
import { GUARD_SETTINGS } from "../settings/guards.js";
import { sameJson } from "../stable-json.js";
import { codeSpan, codeSpans } from "../wording.js";
import type { RawFinding } from "./catalogue.js";
import type { JudgedTool, Surroundings } from "./judged.js";

/** One operation often serves several jobs, as PATCH both closes and retitles. They fix a value differently, or set other things. */
function doDifferentJobs(one: Reach, other: Reach): boolean {
  const places = sideBySide(placementsByTarget(one), placementsByTarget(other));
  if (places.some(([, a, b]) => a && b && "value" in a && "value" in b && !sameJson(a.value, b.value))) return true;
  // The path names the record, and what the host sets alike in both is no part of either's job.
  const own = places.filter(([, a, b]) => (a ?? b)?.to[0] !== "path" && !(a && !("arg" in a) && sameJson(a, b)));
  return own.some(([, a]) => a) && own.some(([, , b]) => b) && !own.some(([, a, b]) => a && b);
}

/** Returns the check of one tool. */
export function twinChecker({ tools, schemas }: Plan) {
  const compare = reachComparer({ schemas }, schemas);
  const keyOf = ({ reach, operation }: ToolPlan) => JSON.stringify([reach.baseUrl, operationText(operation)]);
  const byOperation = groupBy(tools, keyOf);

  function lostGuard({ direction, key, rule, subject }: KeyedChange, guarded: Reach): string | undefined {
    // A hook that reads more is no weaker for it.
    if (direction !== "wider" || rule === "step-added") return undefined;
    if (key in GUARD_SETTINGS) return key;
    const isScoped = placementsOf(guarded).some(
      (each) => formatPath(each.to) === subject && ("context" in each || "env" in each),
    );
    return isScoped && (rule === "input-unbound" || rule === "binding-changed")
      ? `the binding of ${subject}`
      : undefined;
  }

  return function* ({ plan: tool }: JudgedTool, { callers }: Surroundings): Iterable<RawFinding> {
    if (callers.offered(tool.name).length === 0) return;
    for (const twin of byOperation.get(keyOf(tool)) ?? []) {
      if (twin === tool || doDifferentJobs(twin.reach, tool.reach)) continue;
      const changes = compare(tool.name, twin.reach, tool.reach);
      const lost = [...new Set(changes.flatMap((change) => lostGuard(change, twin.reach) ?? []))];
      // A person who approves every call stands in for any other guard.
      if (lost.length === 0 || (tool.reach.approval === true && twin.reach.approval !== true)) continue;
      yield {
        rule: "weaker-twin",
        subject: twin.name,
        place: tool.placeOf(),
        message: `It calls ${codeSpan(operationText(tool.operation))} as ${codeSpan(twin.name)} does, and is weaker in ${codeSpans(lost)}.`,
        fix: "Give it the same guards, or fix or hide inputs so that the two cannot make the same call.",
      };
    }
  };
}
