import { meets } from "../../runtime/constraints.js";
import { compilePattern } from "../../runtime/patterns.js";
import { defined } from "../compact.js";
import { appliesTo } from "../inputs/narrow.js";
import type { Reach, ValueSchema } from "../types.js";
import { alternativesOf } from "../values/alternatives.js";
import type { PolicyPlanning } from "./index.js";
import { ARGUMENTS, findScalar, mayHoldNumber } from "./scalar-path.js";

type ApprovalPlanning = Pick<PolicyPlanning, "effect" | "input" | "shared" | "report"> & {
  entry: Pick<PolicyPlanning["entry"], "approval">;
};

function fits(keyword: string, schema: ValueSchema): boolean {
  if (keyword === "total" || appliesTo(keyword, "number")) return mayHoldNumber(schema);
  return !schema.type || appliesTo(keyword, schema.type);
}

export function planApproval({ entry, effect, input, shared, report }: ApprovalPlanning): Reach["approval"] {
  const approval = entry.approval ?? effect === "destructive";
  if (typeof approval === "boolean") return approval || undefined;
  if (!approval.unless && approval.message !== undefined) return true;
  const conditions = Object.entries(approval.unless ?? {});
  if (conditions.length === 0)
    report.error(
      ["approval"],
      "unless has no conditions, so no call would need approval.",
      "Write approval: false if that is meant.",
    );
  const unless = conditions.flatMap(([name, { const: only, ...rules }]) => {
    const keys = ["approval", "unless", name];
    const found = findScalar(name, input, ARGUMENTS, shared, keys, report);
    const constraints = defined({ ...rules, enum: only === undefined ? rules.enum : [only] });
    const members = [
      ...(found?.leaves ?? []),
      ...(found?.schemas ?? []).flatMap((schema) => alternativesOf(schema, shared)),
    ];
    if (Object.keys(constraints).length === 0)
      report.error(keys, `The condition on ${name} is empty.`, "Give it a limit, such as maximum or enum.");
    for (const keyword of Object.keys(constraints).filter((key) => key !== "enum")) {
      if (found && !members.some((member) => fits(keyword, member)))
        report.error([...keys, keyword], `${keyword} cannot apply to the type of ${name}.`);
    }
    const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = constraints;
    const upper = defined({ maximum, exclusiveMaximum });
    if ((minimum ?? exclusiveMinimum) === undefined && !meets(0, upper))
      report.warn(
        keys,
        `With no minimum, the absolute value of ${name} is bounded, so every call asks.`,
        "Add a minimum.",
      );
    if (rules.pattern && !compilePattern(rules.pattern))
      report.error([...keys, "pattern"], `The pattern of ${name} is not a JavaScript regular expression.`);
    return found ? [{ path: found.path, ...constraints }] : [];
  });
  return { unless };
}
