// Values, where they come from, and how they are converted.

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
