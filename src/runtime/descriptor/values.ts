// Values: where they come from, how they are converted, and what schemas and guards can ask of them.

export type Scalar = string | number | boolean | null;

export type Json = Scalar | Json[] | { [key: string]: Json };

/** A value that the host supplies, read at call time. */
export type Source = ({ value: Json } | { env: string; default?: string } | { context: string }) & {
  prefix?: string;
  /** Overrules what its name suggests. */
  secret?: boolean;
};

/** A path of keys in arguments or data. It steps through lists. */
export type FieldPath = string[];

/** Between what the API writes and what the model does. `labels` pairs each code with its label. */
export type Conversion =
  "epoch-seconds" | "epoch-millis" | "base64" | { decimals: number } | { labels: [Scalar, string][] };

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
