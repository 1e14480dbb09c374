// Applies the whitelist's severities and waivers to what the rules saw.
import type { Place } from "../../diagnostics/diagnostic.js";
import { closest } from "../../diagnostics/suggest.js";
import type { WhitelistData } from "../../whitelist/schema.js";
import { type Position, positionOf } from "../summary.js";
import { codeSpan } from "../wording.js";
import {
  type RawFinding,
  REVIEW_RULES,
  type ReviewPolicy,
  type ReviewRuleId,
  SEVERITIES,
  type Severity,
} from "./catalogue.js";

export interface Finding {
  rule: ReviewRuleId;
  severity: Severity;
  /** Null where it concerns an API or the whole whitelist. */
  tool: string | null;
  subject?: string;
  message: string;
  fix: string;
  place: Position;
}

export interface WaivedFinding extends Finding {
  reason: string;
}

/** The whitelist, an API or a tool. Its waivers cover what is found in it, and in the scopes inside it. */
export interface WaiverScope {
  parent?: WaiverScope;
  tool?: string;
  waive: Record<string, string> | undefined;
  placeOf(...keys: string[]): Place;
  found: RawFinding[];
}

function unknownRule(id: string, place: Place): RawFinding[] {
  if (Object.hasOwn(REVIEW_RULES, id)) return [];
  const meant = closest(id, Object.keys(REVIEW_RULES));
  const fix = meant ? `Did you mean ${codeSpan(meant)}?` : `The rules are ${Object.keys(REVIEW_RULES).join(", ")}.`;
  return [{ rule: "unknown-rule", subject: id, place, message: `There is no rule ${codeSpan(id)}.`, fix }];
}

/** The first scope is the whitelist's. */
export function applyWaivers(
  scopes: WaiverScope[],
  severities: NonNullable<WhitelistData["review"]>["rules"] = {},
  policies: ReviewPolicy[] = [],
) {
  const findings: Finding[] = [];
  const waived: WaivedFinding[] = [];
  const used = new Map(scopes.map((scope) => [scope, new Set<string>()]));

  const policiesOn = (rule: string) => policies.filter((policy) => Object.hasOwn(policy.findings, rule));

  function useWaiver(scope: WaiverScope | undefined, keys: string[]): string | undefined {
    if (!scope) return undefined;
    const key = keys.find((each) => scope.waive?.[each]?.trim());
    if (key === undefined) return useWaiver(scope.parent, keys);
    used.get(scope)?.add(key);
    return scope.waive?.[key];
  }

  function record(scope: WaiverScope, { rule, subject, minor, message, fix, place }: RawFinding, reason?: string) {
    const finding = { rule, tool: scope.tool ?? null, subject, message, fix, place: positionOf(place) };
    if (rule === "policy-breach") return void findings.push({ ...finding, severity: "error" });
    const own = severities[rule] ?? (minor ? "note" : REVIEW_RULES[rule].severity);
    const fixing = policiesOn(rule);
    const severity = SEVERITIES.find((each) => each === own || fixing.some((policy) => policy.findings[rule] === each));
    if (!severity) return;
    if (reason === undefined) findings.push({ ...finding, severity });
    else if (!fixing[0]) waived.push({ ...finding, severity, reason });
    else
      findings.push({ ...finding, severity, fix: `${fix} The policy ${codeSpan(fixing[0].name)} allows no waiver.` });
  }

  for (const scope of scopes) {
    for (const seen of scope.found) {
      record(scope, seen, useWaiver(scope, [...(seen.subject ? [`${seen.rule}:${seen.subject}`] : []), seen.rule]));
    }
  }
  for (const scope of scopes) {
    for (const id of scope.parent ? [] : Object.keys(severities)) {
      for (const seen of unknownRule(id, scope.placeOf("rules", id))) record(scope, seen);
    }
    for (const key of Object.keys(scope.waive ?? {})) {
      if (used.get(scope)?.has(key)) continue;
      const place = scope.placeOf("waive", key);
      const message = `The waiver ${codeSpan(key)} matches no finding.`;
      const fix = "Remove it, so that it cannot hide a later one.";
      const [unknown] = unknownRule(key.replace(/:.*/s, ""), place);
      record(scope, unknown ?? { rule: "unused-waiver", subject: key, place, message, fix });
    }
  }
  const rank = ({ severity }: Finding) => SEVERITIES.indexOf(severity);
  findings.sort((a, b) => rank(a) - rank(b) || a.place.line - b.place.line);
  const isOff = (rule: string) =>
    severities[rule] === "off" && rule !== "policy-breach" && policiesOn(rule).length === 0;
  const off = Object.keys(REVIEW_RULES).filter(isOff);
  return { findings, waived, off };
}
