// The rule about `approval.unless`: whether many small amounts can do what one large one may not.

import type { ApprovalCondition } from "../../runtime/descriptor.js";
import { formatPath, isSamePath } from "../../runtime/paths.js";
import type { ValueReader } from "../values.js";
import { codeSpan } from "../wording.js";
import type { AnyReach } from "../workflows.js";
import type { RawFinding } from "./catalogue.js";
import { wirePath } from "./fields.js";
import { endingIn } from "./free-text.js";
import type { Judged, Scope } from "./scope.js";

const isAmount = endingIn("amount, total, sum, price, cost, fee, cent, credit, quantity, qty");

/** Whether one call can hold any number of values at the condition's path. */
function isInOpenList({ input }: AnyReach, { path, maxItems }: ApprovalCondition, read: ValueReader): boolean {
  const steps = maxItems === undefined ? path : path.slice(0, -1);
  return steps
    .flatMap((_, depth) => read.at([input], path.slice(0, depth + 1)))
    .flatMap((schema) => read.value(schema).alternatives)
    .some((alternative) => alternative.type === "array" && alternative.maxItems === undefined);
}

export function* checkExemptions({ plan, reach }: Judged, { read }: Scope): Iterable<RawFinding> {
  const { approval, effect, maxTotal = [], maxCalls } = reach;
  if (typeof approval !== "object" || effect === "read") return;
  for (const condition of approval.unless) {
    const { path, total, maximum = condition.exclusiveMaximum } = condition;
    if (maximum === undefined || total !== undefined || maxTotal.some((cap) => isSamePath(cap.path, path))) continue;
    const inOneCall = isInOpenList(reach, condition, read);
    if (!inOneCall && (maxCalls !== undefined || ![path, wirePath(reach, path)].some(isAmount))) continue;
    const subject = formatPath(path);
    const [each, many] = inOneCall
      ? ["item of a list", "one call with many small items"]
      : ["call", "many small calls"];
    yield {
      rule: "uncapped-exemption",
      subject,
      minor: !inOneCall,
      place: plan.placeOf("approval", "unless", subject),
      message: `The bound on ${codeSpan(subject)} holds for each ${each}, so ${many} can add up to any sum with nobody asked.`,
      fix: `Bound the sum too: ${codeSpan(`${subject}: { maximum: ${maximum}, total: … }`)}.`,
    };
  }
}
