import { didYouMean } from "../diagnostics/suggest.js";
import { operationText } from "../runtime/descriptor.js";
import type { ListedOperation } from "../spec/listing.js";
import type { Spec } from "../spec/spec.js";
import { listNames, type Reporter } from "./reporter.js";

/** The one operation that an entry's `key` names. */
export function findOperation(
  spec: Spec,
  selector: string,
  key: string,
  report: Reporter,
): ListedOperation | undefined {
  const found = spec.find(selector);
  if (found.length === 1) return found[0];
  if (found.length > 1)
    return report.error(
      [key],
      `Several operations have the id ${selector}.`,
      `Write one of ${listNames(found.map(operationText))}.`,
    );
  const known = spec.operations().flatMap((listed) => [...(listed.id ? [listed.id] : []), operationText(listed)]);
  const samePath = known.filter((other) => other.endsWith(` ${selector.replace(/^\S+\s+/, "")}`));
  const hint =
    samePath.length > 0
      ? `Did you mean ${samePath.join(" or ")}?`
      : (didYouMean(selector, known) ?? "toolmint list shows its operations.");
  return report.error([key], `The spec has no operation ${selector}.`, hint);
}
