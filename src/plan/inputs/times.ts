// An input's `minimum` and `maximum` where they are times from now. They are a guard, and no part of its schema.

import type { TimeBound } from "../../runtime/descriptor.js";
import { msFromNow } from "../../runtime/duration.js";
import type { ConstraintRules, WorkflowArgument } from "../../whitelist/schema.js";
import { defined } from "../compact.js";
import type { Keys, Reporter } from "../reporter.js";
import type { SharedSchemas, ValueSchema } from "../types.js";
import { leavesOf } from "../values/alternatives.js";

type Bounded = Pick<WorkflowArgument, "minimum" | "maximum">;

export const hasTimes = ({ minimum, maximum }: Bounded) => typeof minimum === "string" || typeof maximum === "string";

export function withoutTimes<Rules extends Bounded>(rules: Rules): Omit<Rules, keyof Bounded> & ConstraintRules {
  const numeric = (bound: unknown) => (typeof bound === "number" ? bound : undefined);
  return { ...rules, minimum: numeric(rules.minimum), maximum: numeric(rules.maximum) };
}

/** `schema` is the input's as the model gives it. */
export function planTimes(
  rules: Bounded,
  schema: ValueSchema,
  { name, keys, report, shared }: { name: string; keys: Keys; report: Reporter; shared: SharedSchemas },
): Omit<TimeBound, "path"> | undefined {
  if (!hasTimes(rules)) return undefined;
  const { minimum, maximum } = rules;
  if (typeof minimum === "number" || typeof maximum === "number")
    return report.error(keys, `${name} has a time as one bound and a number as the other.`);
  const formats = leavesOf([schema], shared).flatMap(({ type, format }) => (type === "null" ? [] : [format]));
  if (formats.length === 0 || !formats.every((format) => format === "date" || format === "date-time")) {
    const hint = "Give it format: date-time, or convert: epoch-seconds if the API takes a number.";
    return report.error(keys, `The model does not give ${name} as a time, so now cannot bound it.`, hint);
  }
  if (minimum && maximum && (msFromNow(minimum) as number) > (msFromNow(maximum) as number))
    return report.error(keys, `No value of ${name} is both at least ${minimum} and at most ${maximum}.`);
  return defined({ minimum, maximum, isDay: formats.every((format) => format === "date") || undefined });
}
