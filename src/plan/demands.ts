// What a tool's guards demand, in words, so that a model need not learn it by being refused.

import type { CommonSettings, FieldPath, Voucher } from "../runtime/descriptor.js";
import { getOwn } from "../runtime/json.js";
import { uniqueBy } from "../runtime/maps.js";
import { formatPath } from "../runtime/paths.js";
import { conditionWords } from "../runtime/text/conditions.js";
import { inputJsonSchema } from "./definition.js";
import { joinSentences } from "./descriptions.js";
import { argumentsJudgedBy } from "./scope.js";
import type { SharedSchemas, ToolPlan, ValueSchema, WorkflowPlan } from "./types.js";

/** The plan, with a definition that says what its guards demand. An internal tool is never named to the model. */
export function withDemands<Plan extends ToolPlan | WorkflowPlan>(
  plan: Plan,
  internal: Set<string>,
  shared: SharedSchemas,
): Plan {
  const { reach } = plan;
  const required = reach.requires?.filter((name) => !internal.has(name)) ?? [];
  const demands = [...argumentDemands(reach, internal)];
  const conditions = reach.target?.where?.map((each) => `whose ${conditionWords(each)}`) ?? [];
  // A call that lacks one of these is refused.
  const judged = argumentsJudgedBy(reach.target).flatMap((path) => path.slice(0, 1));
  if (required.length + demands.length + conditions.length + judged.length === 0) return plan;

  const vouched = [...(reach.from ?? []), ...(reach.linksFrom ?? [])];
  const input = vouched.reduce((schema, { arg }) => withoutServerDefaults(schema, arg), reach.input);
  const properties = Object.entries(input.properties ?? {}).map(([name, schema]) => {
    const sentences = demands.filter(([[argument]]) => argument === name).map(([, sentence]) => sentence);
    return [name, { ...schema, description: joinSentences([schema.description, ...sentences]) }];
  });
  const hasDefault = (name: string) => input.properties?.[name]?.default !== undefined;
  const needed = [...new Set([...(input.required ?? []), ...judged.filter((name) => !hasDefault(name))])];
  return {
    ...plan,
    fullDescription: joinSentences([
      reach.description,
      orderDemand(required),
      conditions.length > 0 ? `Only for a record ${conditions.join(", and ")}.` : undefined,
    ]),
    inputSchema: inputJsonSchema(
      { ...reach.input, properties: Object.fromEntries(properties), ...(needed.length > 0 && { required: needed }) },
      shared,
    ),
  };
}

export const orderDemand = (required: string[] = []) =>
  required.length > 0 ? `Needs an earlier successful call of ${required.join(" and ")}.` : undefined;

/** A default that is shown on the way to a vouched argument needs no source, so it must be the whitelist's own. */
function withoutServerDefaults({ serverDefault: _, ...schema }: ValueSchema, path: FieldPath): ValueSchema {
  const [key, ...rest] = path;
  const { anyOf, items, properties } = schema;
  if (anyOf) schema.anyOf = anyOf.map((member) => withoutServerDefaults(member, path));
  if (items) schema.items = withoutServerDefaults(items, path);
  const field = getOwn(properties, key ?? "") as ValueSchema | undefined;
  if (key !== undefined && field) schema.properties = { ...properties, [key]: withoutServerDefaults(field, rest) };
  return schema;
}

function* argumentDemands(reach: Partial<CommonSettings>, internal: Set<string>): Generator<[FieldPath, string]> {
  const { from = [], linksFrom = [], sameRow = [] } = reach;
  const otherwise = reach.unvouched ? ", or be approved" : "";
  for (const [rules, own, nested] of [
    [from, "Must", ""],
    [linksFrom, "Its links must", "Links in "],
  ] as const) {
    for (const arg of uniqueBy(rules.map((rule) => rule.arg))) {
      const vouchers = rules.filter((rule) => formatPath(rule.arg) === formatPath(arg));
      const sources = [...new Set(vouchers.map((voucher) => sourceOf(voucher, internal)))].join(" or ");
      yield [arg, `${arg.length > 1 ? `${nested}${formatPath(arg)} must` : own} come from ${sources}${otherwise}.`];
    }
  }
  for (const { path, minimum, maximum } of reach.timeBounds ?? []) {
    const limits = [minimum && `no earlier than ${minimum}`, maximum && `no later than ${maximum}`].filter(Boolean);
    yield [path, `${path.length > 1 ? `${formatPath(path)} must` : "Must"} be ${limits.join(" and ")}.`];
  }
  const [first] = sameRow;
  if (first)
    yield [first, `${sameRow.map((arg) => formatPath(arg)).join(" and ")} must come from one row${otherwise}.`];
}

function sourceOf(voucher: Voucher, internal: Set<string>): string {
  if ("user" in voucher) return "the user's words";
  if ("context" in voucher) return "the host's list";
  if (internal.has(voucher.tool)) return "an earlier result";
  return `${voucher.tool}${voucher.path.length > 0 ? ` (${formatPath(voucher.path)})` : ""}`;
}
