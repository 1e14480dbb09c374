// What the rules are given beside the tool that they judge.
import type { ToolPlan, WorkflowPlan } from "../../plan/types.js";
import type { ValueReader } from "../values.js";
import type { AnyReach, Reaches } from "../workflows.js";
import type { ReviewPolicy } from "./catalogue.js";
import type { Classifier } from "./sensitivity.js";

/** A tool or a workflow. */
export interface Judged {
  plan: ToolPlan | WorkflowPlan;
  reach: AnyReach;
}

export interface Scope {
  read: ValueReader;
  classify: Classifier;
  tools: ReadonlyMap<string, ToolPlan>;
  /** Of workflows too. */
  reaches: Reaches;
  /** The outermost first. */
  policies: ReviewPolicy[];
}
