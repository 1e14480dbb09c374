// The rules of output fields: `as`, `labels`, `convert` and `maxChars`.

import type { FieldPath } from "../../runtime/descriptor.js";
import { EACH_KEY, formatPath, overlaps, shownPath, startsWith } from "../../runtime/paths.js";
import { throughLists } from "../../spec/schema.js";
import { defined } from "../compact.js";
import { convertedSchema, planConversion } from "../conversions.js";
import type { ToolPlanning } from "../tool.js";
import type { Reach, SharedSchemas, ValueSchema } from "../types.js";
import type { FoundOutput, Selection } from "./selection.js";

type Rule = NonNullable<Reach["outputRules"]>[number];

export function planOutputRules(planning: ToolPlanning, outputs: FoundOutput[], selection: Selection): Rule[] {
  const { converter, report } = planning;
  const rules: Rule[] = [];
  for (const { path, isSubtree, schemas, rules: given, keys } of outputs) {
    if (Object.keys(given).length === 0) continue;
    const name = formatPath(path);
    const fail = (key: string, message: string, hint?: string) => report.error([...keys, key], message, hint);
    const stray = isSubtree && Object.keys(given).find((key) => key !== "as");
    // The runtime finds a rule's field by its path, which must then lead to no other.
    const twin = outputs.find(
      (other) =>
        overlaps(path, other.path) &&
        (other.isSubtree || other.path.length >= path.length) &&
        other.path.some((key, at) => path[at] === EACH_KEY && key !== EACH_KEY),
    );
    if (stray)
      fail(stray, `${name}.* is a whole object, so ${stray} cannot apply to it.`, "Name the fields inside it.");
    else if (twin) {
      const message = `${name} cannot have rules, since output also names ${formatPath(twin.path)} in the same map.`;
      report.error(keys, message, "Name the map's keys one by one, or leave that path out.");
    } else if (rules.some((rule) => formatPath(rule.path) === name)) report.error(keys, `${name} has rules twice.`);
    else if (path.slice(0, -1).some((_, at) => selectionAt(selection, path.slice(0, at + 1))?.isSubtree)) {
      report.error(
        keys,
        `${name} is inside an object that is kept whole, so it cannot have rules.`,
        "Name its fields one by one.",
      );
    } else {
      const leaves = throughLists(schemas)
        .filter(({ type }) => type !== "object")
        .map((variant) => converter.convertVariants([variant], "input"));
      const convert = planConversion(given, leaves, { name, keys, report })?.convert;
      const isText = convert !== undefined || leaves.some(({ type = "string" }) => type === "string");
      if (given.maxChars !== undefined && !isText)
        fail("maxChars", `${name} is not text, so maxChars cannot apply to it.`);
      rules.push(
        defined({ path, as: given.as === path.at(-1) ? undefined : given.as, convert, maxChars: given.maxChars }),
      );
    }
  }
  for (const { path, rules: given, keys } of outputs) {
    const { as } = given;
    const siblings = [...(selectionAt(selection, path.slice(0, -1))?.children.keys() ?? [])].filter(
      (key) => key !== path.at(-1),
    );
    if (as !== undefined && [path.at(-1), ...siblings].includes(EACH_KEY)) {
      report.error([...keys, "as"], `${as} could also be a key of the map, so as cannot apply here.`, "Remove as.");
    } else if (
      as !== undefined &&
      siblings.some((key) => shownPath([...path.slice(0, -1), key], rules).at(-1) === as)
    ) {
      report.error([...keys, "as"], `Two fields would be named ${as}.`, "Give one of them another name.");
    }
  }
  return rules.filter((rule) => Object.keys(rule).length > 1);
}

const selectionAt = (root: Selection, path: FieldPath) =>
  path.reduce<Selection | undefined>((node, key) => node?.children.get(key), root);

/** The type of projected data, once its fields are converted and renamed. */
export function shapedSchema(
  schema: ValueSchema,
  rules: Rule[],
  shared: SharedSchemas,
  path: FieldPath = [],
): ValueSchema {
  const below = rules.filter((rule) => rule.path.length > path.length && startsWith(rule.path, path));
  if (below.length === 0) return schema;
  if (schema.anyOf)
    return { ...schema, anyOf: schema.anyOf.map((member) => shapedSchema(member, rules, shared, path)) };
  if (schema.items) return { ...schema, items: shapedSchema(schema.items, rules, shared, path) };
  if (!schema.properties) return schema;
  const ruleOf = (key: string) =>
    below.find((rule) => rule.path.length === path.length + 1 && rule.path.at(-1) === key);
  const fields = Object.entries(schema.properties).map(([key, field]) => {
    const { as = key, convert } = ruleOf(key) ?? {};
    const inner = shapedSchema(field, rules, shared, [...path, key]);
    return [
      as,
      convert ? defined({ ...convertedSchema(inner, convert, "data", shared), sensitive: field.sensitive }) : inner,
    ];
  });
  return defined({
    ...schema,
    properties: Object.fromEntries(fields),
    additional: schema.additional && shapedSchema(schema.additional, rules, shared, [...path, EACH_KEY]),
    required: schema.required?.map((key) => ruleOf(key)?.as ?? key),
  });
}
