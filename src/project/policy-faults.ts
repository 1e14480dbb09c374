// What policies have against a whitelist, and against themselves.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { getOrInsert } from "../runtime/maps.js";
import type { Project } from "./load.js";

export type PolicyCheck = (project: Project) => Promise<Diagnostic[]>;

/** For one command. Its whitelists share their policies, whose folders are looked for once. */
export function policyCheck(isWholeFleet = false): PolicyCheck {
  const unmatchedIn = new Map<string, Diagnostic[]>();
  // One agent may be built from a copy that holds no other.
  const severity = isWholeFleet ? "error" : "warning";

  return async ({ plan, policies }) => {
    if (policies.length === 0) return [];
    const { breachesOf } = await import("../policy/breaches.js");
    const { unmatchedFolders } = await import("../policy/load.js");
    const unmatched = policies.flatMap(({ file, allRules, placeOf }) =>
      getOrInsert(unmatchedIn, file, () =>
        unmatchedFolders(file, allRules).map(
          ({ name, glob, index }): Diagnostic => ({
            severity,
            message: `No folder matches ${glob}, so this part of the rule "${name}" guards nothing.`,
            hint: "Name it from the policy's own folder. If it is not meant to exist yet, give the rule `allowUnmatched: true`.",
            place: placeOf("rules", name, "for", index),
          }),
        ),
      ),
    );
    const breaches = breachesOf(plan, policies).map(
      ({ message, fix, place, tool }): Diagnostic => ({ severity: "error", message, hint: fix, place, tool }),
    );
    return [...unmatched, ...breaches];
  };
}
