// What schemas and guards can ask of a value.
import type { FieldPath, Json, Scalar } from "./values.js";

/** Constraints in JSON Schema's words. */
export interface ScalarConstraints {
  enum?: Scalar[];
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  minItems?: number;
  maxItems?: number;
}

/** All that a schema can ask of a value, apart from its type and its parts. */
export interface Constraints extends Omit<ScalarConstraints, "enum" | "pattern"> {
  enum?: Json[];
  /** `int64` on an integer also admits a digit string. */
  format?: string;
  /** All must match. */
  patterns?: string[];
  multipleOf?: number;
  uniqueItems?: true;
  minProperties?: number;
  maxProperties?: number;
}

/** What can vouch for a value: a field that a tool has returned in this run, the user's words, or a context value. */
export type Voucher = { tool: string; path: FieldPath } | { user: true } | { context: string };

export interface ApprovalCondition extends ScalarConstraints {
  path: FieldPath;
  /** A cap on the sum of the argument's absolute values in a run. */
  total?: number;
}
