// Policies, and parts of them, that guard nothing in a fleet.
import path from "node:path";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { didYouMean } from "../diagnostics/suggest.js";
import type { Plan } from "../plan/types.js";
import { operationGlob } from "../review/matching/operations.js";
import { uniqueBy } from "../runtime/maps.js";
import { foldersNear, isExclusion, lacksAgents, matchesAnyFolder } from "./folders.js";
import type { Policy } from "./load.js";
import { type Matcher, matcherFor, operationHint } from "./matches.js";

type Unmatched = Omit<Diagnostic, "severity">;

const ALLOW = "If it is not meant to exist yet, give the rule `allowUnmatched: true`.";

const strictRules = (rules: Policy["rules"]) => rules.filter(([, rule]) => !rule.allowUnmatched);

/** A slip in a folder's name would leave its agents unguarded. One in an exclusion only guards more. */
function* unmatchedFolders({ file, allRules, placeOf }: Policy): Iterable<Unmatched> {
  for (const [name, rule] of strictRules(allRules)) {
    for (const [index, glob] of (rule.for ?? []).entries()) {
      if (isExclusion(glob) || matchesAnyFolder(glob, file)) continue;
      yield {
        message: `No folder matches ${glob}, so this part of the rule "${name}" guards nothing.`,
        hint: `${didYouMean(glob, foldersNear(glob, file)) ?? "Name it from the policy's own folder."} ${ALLOW}`,
        place: placeOf("rules", name, "for", index),
      };
    }
  }
}

/** One under `reads` only guards more. */
function* unmatchedOperations(policy: Policy, rules: Policy["rules"], matchers: Matcher[]): Iterable<Unmatched> {
  for (const [name, { operations, deny }] of strictRules(rules)) {
    const lists = [
      { keys: ["operations"], globs: operations ?? [] },
      { keys: ["deny", "operations"], globs: deny?.operations ?? [] },
    ];
    for (const { keys, globs } of lists) {
      for (const [index, glob] of globs.entries()) {
        const matches = operationGlob(glob);
        if (matchers.some(({ everyOperation }) => everyOperation().some(matches))) continue;
        yield {
          message: `No operation matches ${glob}, so this part of the rule "${name}" guards nothing.`,
          hint: `${operationHint(glob, matchers) ?? "`toolmint list` shows a spec's operations."} ${ALLOW}`,
          place: policy.placeOf("rules", name, ...keys, index),
        };
      }
    }
  }
}

export interface Guarded {
  plan: Plan;
  policies: Policy[];
}

/** What `agents` are of the fleet. If some could not be read, nothing is known of their specs. */
export type Extent = "all" | "some" | "unreadable";

const asError = (found: Unmatched): Diagnostic => ({ severity: "error", ...found });
const asWarning = (found: Unmatched): Diagnostic => ({ severity: "warning", ...found });
const withDoubt = (found: Unmatched) =>
  asWarning({ ...found, message: `${found.message} Only the specs of the agents in this run were searched.` });

/** Errors in a whole fleet, and warnings in a part of one, since one agent may be built from a copy that holds no other. */
export function unmatchedGlobs(agents: Guarded[], extent: Extent): Diagnostic[] {
  const matchers = agents.map(({ plan }) => matcherFor(plan));
  const inForce = agents.flatMap(({ policies }) => policies);

  function inOperations(policy: Policy): Diagnostic[] {
    if (extent === "unreadable") return [];
    if (extent === "some") {
      // A rule for other agents is about their specs.
      const covering = inForce.filter(({ file }) => file === policy.file).flatMap(({ rules }) => rules);
      const rules = uniqueBy(covering, ([name]) => name);
      return Array.from(unmatchedOperations(policy, rules, matchers), withDoubt);
    }
    const found = [...unmatchedOperations(policy, policy.allRules, matchers)];
    return found.map(found.length > 0 && lacksAgents(path.dirname(policy.file)) ? withDoubt : asError);
  }

  return uniqueBy(inForce, ({ file }) => file).flatMap((policy) => [
    ...Array.from(unmatchedFolders(policy), extent === "some" ? asWarning : asError),
    ...inOperations(policy),
  ]);
}
