// `paginate`: the inputs that move, and where an answer says how to go on.

import { isDeepStrictEqual } from "node:util";
import { EACH_ITEM, type Pagination } from "../../runtime/descriptor.js";
import { URL_KEYS } from "../../runtime/operation/page-signs.js";
import { formatPath, startsWith } from "../../runtime/paths.js";
import { ANY_SCHEMA, declares, intendedVariants, variantsOf } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import type { ToolEntry } from "../../whitelist/schema.js";
import { defined } from "../compact.js";
import { findInput, targetOf } from "../inputs/names.js";
import { followPath, tokenize } from "../paths.js";
import type { Reporter } from "../reporter.js";
import { specTree } from "../spec-tree.js";
import type { LatePlanning } from "../tool.js";
import { valueTree } from "../values/alternatives.js";
import { isOffset, meansMore } from "../vocabulary.js";
import { responsesOf } from "./response.js";
import { rowsInBody } from "./rows.js";
import { findOutput, schemasAt } from "./selection.js";

type Paginate = NonNullable<ToolEntry["paginate"]>;

/** Specs rarely declare response headers, so a header is known by its look. */
const HEADER = /^(header\.[\w-]+|link|[a-z]+(-[a-z]+)+)$/i;

export function planPagination(planning: LatePlanning): Pagination | undefined {
  const { entry, report } = planning;
  if (!entry.paginate || !canGather(planning)) return undefined;
  const { style, param, next, more, max } = entry.paginate;
  checkStyle(entry.paginate, report);
  const moving = [param].flat().flatMap((name) => movingInput(name, planning) ?? []);
  const counts = style === "page" || style === "offset";
  const schemas = moving.map(({ schema }) => schema);
  const pagination = defined({
    style,
    params: moving.map(({ to, arg }) => defined({ to, arg })),
    first: counts ? (entry.paginate.first ?? schemas.map(lowestOf)[0] ?? (style === "page" ? 1 : 0)) : undefined,
    next: next === undefined ? undefined : planNext(next, planning),
    ...(more !== undefined && planMore(more, planning)),
    max,
  });
  checkShapes(pagination, schemas, planning);
  return pagination;
}

/** The types that a spec gives a value, but for null. Empty if it may be anything. */
function typesOf(schemas: Schema[]): string[] {
  const types = variantsOf(schemas).map(({ type }) => type);
  return types.includes(undefined) ? [] : [...new Set(types.filter((type) => type !== "null") as string[])];
}

const isOnly = (types: string[], wanted: RegExp) => types.length > 0 && types.every((type) => wanted.test(type));

function planMore(more: NonNullable<Paginate["more"]>, { operation, report }: LatePlanning) {
  const keys = ["paginate", "more"];
  const [[name, values] = [""], other] = typeof more === "string" ? [[more] as const] : Object.entries(more);
  if (other || !name) return report.error(keys, "more takes one field.", "Write more: { isLast: [false] }.");
  const roots = responsesOf(operation);
  const path = fieldPath(name, roots, "more", report);
  if (!path) return undefined;
  if (values !== undefined) return { more: path, moreWhen: [values].flat() };
  const schemas = schemasAt(roots, path);
  const isChoice = variantsOf(schemas).some(
    ({ type, constraints }) =>
      type === "string" && constraints.enum?.some((value) => value && !/^(true|false)$/.test(String(value))),
  );
  if (isChoice) {
    const hint = `Give the values that mean more rows: more: { ${name}: […] }.`;
    report.error(keys, `${name} is never false, so paging would not end by it.`, hint);
  }
  const isInverted = meansMore(path.at(-1) ?? "") === false && !isOnly(typesOf(schemas), /^(?!boolean)/);
  return { more: path, moreWhen: isInverted ? [false] : undefined };
}

/** Refuses what the spec shows cannot work. `moved` are the schemas of the inputs that move. */
function checkShapes({ style, next }: Pagination, moved: Schema[], planning: LatePlanning): undefined {
  const { entry, operation, output, report } = planning;
  const { param, next: name } = entry.paginate as Paginate;
  const takes = typesOf(moved);
  if (style === "page" || style === "offset") {
    const isDate = variantsOf(moved).some(({ constraints }) => constraints.format?.startsWith("date"));
    if (isDate || isOnly(takes, /object|array|boolean/))
      report.error(
        ["paginate", "param"],
        `${param} is no number, so the ${style} style cannot count in it.`,
        "Use style: cursor.",
      );
  }
  if (!next || "header" in next) return;

  const rows = rowsInBody(output);
  const fail = (message: string, hint: string) => report.error(["paginate", "next"], message, hint);
  if ("field" in next && output.rows && next.field.length > rows.length && startsWith(next.field, rows))
    return fail(`Each row has its own ${name}.`, `Write next: last.${formatPath(next.field.slice(rows.length))}.`);
  const schemas = schemasAt(responsesOf(operation), "field" in next ? next.field : [...rows, ...next.lastRow]);
  const gives = typesOf(schemas);
  if (isOnly(gives, /boolean/)) return fail(`${name} is true or false, and so no cursor.`, "Name it in more.");
  if (style === "cursor" && isOnly(takes, /object/) && isOnly(gives, /string|integer|number/))
    return fail(`${param} takes an object, and ${name} is none.`, "Name the field inside it in param.");
  const isLink = "field" in next && URL_KEYS.some((key) => specTree.step(schemas, key));
  const misfits = style === "link" || (takes.length > 0 && !takes.some((type) => gives.includes(type)));
  if (isOnly(gives, /object|array/) && !isLink && misfits)
    fail(
      `${name} is ${gives.includes("array") ? "a list" : "an object"}, which ${param} cannot take.`,
      "Name the field inside it that holds the cursor.",
    );
}

function canGather({ entry, effect, output, operation, shared, report }: LatePlanning): boolean {
  const refuse = (message: string, hint: string) => report.error(["paginate", "style"], message, hint) ?? false;
  if (effect !== "read")
    return refuse("Only a read can follow pages.", "Set effect: read if the operation changes nothing.");
  const isDescribed = responsesOf(operation).some((schema) => intendedVariants(schema).some(({ type }) => type));
  if (!output.rows && (isDescribed || entry.output === "none"))
    return refuse(
      "The output has no list for paginate to gather.",
      "Keep fields of the list in output, and name it with rows.",
    );

  let parents = [output.data ?? {}];
  for (const key of output.rows ?? []) {
    if (parents.some(({ type }) => type === "array"))
      return refuse("The rows lie inside another list, so pages cannot be joined.", "Set rows to the outer list.");
    parents = valueTree(shared).step(parents, key) ?? [];
  }
  return true;
}

function checkStyle({ style, param, next }: Paginate, report: Reporter): void {
  const fail = (key: string, message: string, hint?: string) => report.error(["paginate", key], message, hint);
  if (style === "cursor" && next === undefined)
    fail("style", "A cursor needs next: the response field or header that holds it, or last.<field>.");
  if (next !== undefined && (style === "page" || style === "offset"))
    fail(
      "next",
      `The ${style} style counts for itself, so it takes no next.`,
      "Name that field in more, if it is false or null on the last page.",
    );
  if (style === "page" && isOffset(String(param)))
    report.warn(
      ["paginate", "style"],
      `The page style adds 1 to ${param} for each page.`,
      "If it counts rows, use style: offset.",
    );
  if (style !== "link" && [param].flat().length > 1) fail("param", `The ${style} style moves one input.`);
}

function movingInput(name: string, { inputs, report }: LatePlanning) {
  const keys = ["paginate", "param"];
  const input = findInput(inputs.offer, name, keys, report);
  if (!input) return undefined;
  const to = targetOf(input);
  if ((to[0] !== "query" && to[0] !== "body") || to.includes(EACH_ITEM))
    return report.error(keys, `${name} is not one value in the query or the body, so paging cannot move it.`);
  const holder = inputs.placements.findLast((placed) => startsWith(to, placed.to));
  const isOwn = holder?.to.length === to.length;
  // An object with nothing for the model to fill in is sent empty, which binds no field of it.
  const isBound =
    holder && !("arg" in holder) && (isOwn || !("value" in holder && isDeepStrictEqual(holder.value, {})));
  if (isBound) return report.error(keys, `${name} is bound, so paging cannot move it.`);
  if (holder && "arg" in holder && inputs.inputRules.some(({ arg }) => arg[0] === holder.arg))
    return report.error(keys, `${name} is converted, so paging cannot move it.`);
  const [schema = input.slot.schema] = input.steps.at(-1)?.node ?? [];
  return { to, arg: isOwn && "arg" in holder ? holder.arg : undefined, schema };
}

/** Where the spec says that counting starts, if that is at 0 or 1. */
const lowestOf = (schema: Schema) =>
  [schema.default, ...intendedVariants(schema).map(({ constraints }) => constraints.minimum)]
    .map((value) => Number(value ?? Number.NaN))
    .find((value) => value === 0 || value === 1);

const fieldPath = (path: string, from: Schema[], key: string, report: Reporter) =>
  findOutput(path, from, ["paginate", key], report)?.map((step) => step.key);

function planNext(name: string, { output, operation, report }: LatePlanning): Pagination["next"] {
  const [roots, tokens] = [responsesOf(operation), tokenize(name)];
  const isField = declares(roots, tokens[0]?.text ?? "") && followPath(tokens, roots, specTree);
  if (!isField && name.startsWith("last.")) {
    const rows = rowsInBody(output).reduce((node, key) => specTree.step(node, key) ?? [ANY_SCHEMA], roots);
    const lastRow = fieldPath(name.slice("last.".length), rows, "next", report);
    return lastRow && { lastRow };
  }
  if (!isField && HEADER.test(name)) return { header: name.replace(/^header\./, "").toLowerCase() };
  const field = fieldPath(name, roots, "next", report);
  return field && { field };
}
