// What the page's script is given. It runs in a browser, so it imports only what needs nothing of Node.

import type { SharedSchemas, SpecField } from "../../plan/types.js";
import type { Change } from "../diff/rules.js";
import type { REVIEW_RULES } from "../findings/catalogue.js";
import type { Finding } from "../findings/waivers.js";
import type { Reached } from "../matching/fields.js";
import type { Called } from "../matching/operations.js";
import type { RuleReview } from "../policy-rules.js";
import type { ApiReview, OperationReview, Review } from "../review.js";
import type { ToolReview } from "../summary.js";

export interface FieldRow {
  name: string;
  type: string;
  format?: string;
  /** `built`: a template or a copy fills it from the model's arguments. */
  state: SpecField["state"] | "built";
  /** Some field below it, at any depth, has another state. */
  inPart?: true;
  in?: string;
  mark?: "secret" | "personal";
  note?: string;
  /** The model's name for it, where that is not its name in the request or the response. */
  argument?: string;
  shownAs?: string;
  /** What fills it, where no argument does directly. */
  source?: string;
  limits?: string[];
  more?: true;
  /** Indexes of `PageData.fields`. */
  fields?: number[];
}

/** What globs are matched against. */
export interface PageReach {
  calls: Called[];
  outputs: Reached[];
  inputs: Reached[];
}

/** It has its `text`, or a `fault` that says why not. */
export interface SourceFile {
  /** From the whitelist's folder. */
  path: string;
  text?: string;
  fault?: string;
}

export interface PageHook {
  /** The whitelist's key that names it. */
  key: string;
  exportName: string;
  /** Indexes of `PageData.sources`, its own file first. */
  files: number[];
}

export type PageRule = Omit<RuleReview, "terms"> & { terms: { text: string; isUnmatched: boolean }[] };

export interface PageTool extends Omit<ToolReview, "place"> {
  line: number;
  /** Indexes of `PageData.fields`. */
  inputs: number[];
  outputs: number[];
  reach: PageReach;
  hooks: PageHook[];
}

/** It has a `file` where that is not the whitelist. */
export type PageFinding = Omit<Finding, "place"> & { line: number; file?: string; reason?: string };
export type PageApi = ApiReview & { operations: OperationReview[]; scopesText?: string };

/** Where the whitelist stands in version control. */
export interface Revision {
  commit: string;
  /** From the repository's root. */
  path: string;
  /** The checkout differs from the commit. */
  modified: boolean;
}

/** The review of one whitelist. */
export interface AgentData extends Pick<Review, "off" | "tokens"> {
  whitelist: string;
  revision?: Revision;
  summary: string;
  /** It could not be read, and `summary` says why. */
  unchecked?: true;
  apis: PageApi[];
  tools: PageTool[];
  /** Those that the tools' `reach` refers to. */
  schemas: SharedSchemas;
  /** The paths of those in force. */
  policies: string[];
  policyRules: PageRule[];
  findings: PageFinding[];
  waived: PageFinding[];
  diff?: { verdict: string; changes: Change[] };
}

/** The tables after `agents` serve them all. */
export interface PageData {
  /** Absent where the page is of one agent. */
  fleetSummary?: string;
  agents: AgentData[];
  rules: typeof REVIEW_RULES;
  fields: FieldRow[];
  sources: SourceFile[];
}
