import type { FieldPath } from "../../runtime/descriptor.js";
import type { Compare } from "../diff/comparisons.js";
import type { AddedFacts } from "../facts.js";
import type { ValueReader } from "../values.js";
import type { AnyReach } from "../workflows.js";

export interface Setting<Value> {
  /** Reports what changed, in which direction. diff/comparisons.ts has the usual ways. */
  compare: Compare<Value>;
  /** What every review format says, where the key is set. */
  show(value: NonNullable<Value>, reach: AnyReach, read: ValueReader): AddedFacts;
  /** For a value that names arguments: the same with each path renamed, so that `as` alone changes nothing here. */
  rename?(value: NonNullable<Value>, renamed: (path: FieldPath) => FieldPath): Value;
  /** It bears on which records come back, and so on the values that this tool vouches for. */
  selects?: true;
}

export interface GuardSetting<Value> extends Setting<Value> {
  /** Whether this value satisfies a policy that requires the key. Null where no policy can require it. */
  meetsPolicy: ((value: NonNullable<Value>) => boolean) | null;
}
