// Every rule of a review, with its severity unless the whitelist sets another.
import type { Place } from "../../diagnostics/diagnostic.js";

export const SEVERITIES = ["error", "warning", "note"] as const;
export type Severity = (typeof SEVERITIES)[number];

// biome-ignore format: one rule a line
export const REVIEW_RULES = {
  "secret-output": { severity: "error", title: "The model sees a secret" },
  "personal-output": { severity: "warning", title: "The model sees personal data" },
  "secret-input": { severity: "warning", title: "The model supplies a secret" },
  "impersonation-input": { severity: "error", title: "The model chooses whom to act as" },
  "tenant-input": { severity: "warning", title: "The model chooses the tenant" },
  "role-input": { severity: "warning", title: "The model grants a role" },
  "output-all": { severity: "warning", title: "A structured body is shown whole" },
  "output-subtree": { severity: "warning", title: "A subtree is shown whole" },
  "input-all-write": { severity: "warning", title: "A write takes every input" },
  "unapproved-destructive": { severity: "error", title: "A destructive tool needs no approval" },
  "unbounded-list": { severity: "warning", title: "A list has no bound" },
  "deprecated-operation": { severity: "warning", title: "The operation is deprecated" },
  "literal-secret": { severity: "error", title: "The whitelist holds a secret" },
  "plain-http": { severity: "error", title: "Credentials travel over plain HTTP" },
  "missing-description": { severity: "warning", title: "A tool has no description" },
  "vague-description": { severity: "note", title: "A description says little" },
  "duplicate-description": { severity: "warning", title: "Tools share a description" },
  "invisible-characters": { severity: "error", title: "The model reads characters that people cannot see" },
  "too-many-tools": { severity: "warning", title: "There are too many tools" },
  "too-many-tokens": { severity: "warning", title: "The definitions cost too many tokens" },
  "unknown-rule": { severity: "error", title: "A waiver or a severity names no rule" },
  "unused-waiver": { severity: "warning", title: "A waiver waives nothing" },
} as const satisfies Record<string, { severity: Severity; title: string }>;

export type ReviewRuleId = keyof typeof REVIEW_RULES;

/** What a rule saw, before severities and waivers apply. */
export interface RawFinding {
  rule: ReviewRuleId;
  /** The field, argument or key. A waiver may name it. */
  subject?: string;
  /** There is little that the whitelist can do about it, so by default it is only a note. */
  minor?: boolean;
  message: string;
  fix: string;
  place: Place;
}
