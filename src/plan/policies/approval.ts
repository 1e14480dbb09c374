import { compilePattern } from "../../runtime/patterns.js";
import { appliesTo } from "../inputs/narrow.js";
import type { Reach } from "../types.js";
import { alternativesOf, defined } from "../values/alternatives.js";
import type { PolicyPlanning } from "./index.js";
import { findScalar } from "./scalar-path.js";

export function planApproval({ entry, effect, input, shared, report }: PolicyPlanning): Reach["approval"] {
  const approval = entry.approval ?? effect === "destructive";
  if (typeof approval === "boolean") return approval || undefined;
  const conditions = Object.entries(approval.unless ?? {});
  if (conditions.length === 0)
    report.error(
      ["approval"],
      "unless has no conditions, so no call would need approval.",
      "Write approval: false if that is meant.",
    );
  const unless = conditions.flatMap(([name, { const: only, ...rules }]) => {
    const keys = ["approval", "unless", name];
    const found = findScalar(name, input, "this tool's arguments", shared, keys, report);
    const constraints = defined({ ...rules, enum: only === undefined ? rules.enum : [only] });
    const members = [
      ...(found?.leaves ?? []),
      ...(found?.schemas ?? []).flatMap((schema) => alternativesOf(schema, shared)),
    ];
    if (Object.keys(constraints).length === 0)
      report.error(keys, `The condition on ${name} is empty.`, "Give it a limit, such as maximum or enum.");
    for (const keyword of Object.keys(constraints).filter((key) => key !== "enum")) {
      if (found && !members.some(({ type }) => !type || appliesTo(keyword, type)))
        report.error([...keys, keyword], `${keyword} cannot apply to the type of ${name}.`);
    }
    if (rules.pattern && !compilePattern(rules.pattern))
      report.error([...keys, "pattern"], `The pattern of ${name} is not a JavaScript regular expression.`);
    return found ? [{ path: found.path, ...constraints }] : [];
  });
  return { unless };
}
