// A workflow's `args`. No spec describes them, so their rules are all that there is.
import {
  CONSTRAINT_KEYS,
  type ConstraintRules,
  type WorkflowArgument,
  type WorkflowEntry,
} from "../whitelist/schema.js";
import { defined, nonEmpty } from "./compact.js";
import type { PlannedInputs } from "./inputs/index.js";
import { appliesTo, listedValues, narrow } from "./inputs/narrow.js";
import type { Keys, Reporter } from "./reporter.js";
import type { ValueSchema } from "./types.js";
import { NUMERIC_BOUNDS } from "./value-schema.js";
import { violationOf } from "./values/violation.js";

const VOUCHING = ["from", "linksFrom"] as const;

export function planArgs(args: WorkflowEntry["args"], report: Reporter): Pick<PlannedInputs, "input" | "from"> {
  const declared = Object.entries(args ?? {}).map(([name, rules]) => ({ name, rules: rules ?? {} }));
  const required = declared.filter(({ rules }) => rules.required ?? rules.default === undefined);
  const from = declared.flatMap(({ name, rules }) =>
    VOUCHING.flatMap((rule) =>
      [rules[rule] ?? []].flat().map((source) => ({ arg: [name], rule, source, keys: ["args", name, rule] })),
    ),
  );
  const input = defined<ValueSchema>({
    type: "object",
    properties: Object.fromEntries(declared.map(({ name, rules }) => [name, planArg(name, rules, report)])),
    required: nonEmpty(required.map(({ name }) => name)),
  });
  return { input, from };
}

function planArg(name: string, rules: WorkflowArgument, report: Reporter): ValueSchema {
  const keys = ["args", name];
  const typed = withType(name, rules, keys, report);
  const schema = typed ? narrow({}, typed, { name, keys, report, shared: {} }) : {};
  // An empty list would come from nowhere.
  const mustBeVouched = rules.from !== undefined && (rules.required !== false || rules.default !== undefined);
  if ((rules.required || mustBeVouched) && schema.type === "array") schema.minItems ||= 1;

  if (rules.default !== undefined) {
    const reason = rules.required ? "would never be used, as it is required" : violationOf(rules.default, schema, {});
    if (reason) report.error([...keys, "default"], `The default of ${name} ${reason}.`);
  }
  return defined({ ...schema, description: rules.description, default: rules.default });
}

/** Undefined where the values that they list each have their own. */
function impliedType(rules: ConstraintRules): ConstraintRules["type"] {
  if (listedValues(rules)) return undefined;
  if (rules.items) return "array";
  return NUMERIC_BOUNDS.some((key) => rules[key] !== undefined) ? "number" : "string";
}

function withType(name: string, rules: ConstraintRules, keys: Keys, report: Reporter): ConstraintRules | undefined {
  const type = rules.type ?? impliedType(rules);
  const keywords = CONSTRAINT_KEYS.filter((key) => rules[key] !== undefined && !/^(type|enum|const)$/.test(key));
  const stray = type && keywords.find((key) => !appliesTo(key, type));
  if (stray) {
    const hint = type === "array" ? "To constrain each item, put the rule under items." : "Set its type.";
    return report.error([...keys, stray], `${name} is of type ${type}, so ${stray} cannot apply to it.`, hint);
  }
  if (type !== "array") return { ...rules, type };
  return { ...rules, type, items: withType(`each item of ${name}`, rules.items ?? {}, [...keys, "items"], report) };
}
