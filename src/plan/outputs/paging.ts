// `paginate`: the inputs that move, and where an answer says how to go on.

import { isDeepStrictEqual } from "node:util";
import { EACH_ITEM, type Pagination } from "../../runtime/descriptor.js";
import { apiRows, startsWith } from "../../runtime/paths.js";
import { ANY_SCHEMA, declares, intendedVariants } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import type { ToolEntry } from "../../whitelist/schema.js";
import { defined } from "../compact.js";
import { findInput, targetOf } from "../inputs/names.js";
import { followPath, tokenize } from "../paths.js";
import type { Reporter } from "../reporter.js";
import { specTree } from "../spec-tree.js";
import type { LatePlanning } from "../tool.js";
import { valueTree } from "../values/alternatives.js";
import { isOffset } from "../vocabulary.js";
import { responsesOf } from "./response.js";
import { findOutput } from "./selection.js";

type Paginate = NonNullable<ToolEntry["paginate"]>;

/** Specs rarely declare response headers, so a header is known by its look. */
const HEADER = /^(header\.[\w-]+|link|[a-z]+(-[a-z]+)+)$/i;

export function planPagination(planning: LatePlanning): Pagination | undefined {
  const { entry, operation, report } = planning;
  if (!entry.paginate || !canGather(planning)) return undefined;
  const { style, param, next, more, max } = entry.paginate;
  checkStyle(entry.paginate, report);
  const moving = [param].flat().flatMap((name) => movingInput(name, planning) ?? []);
  const usualFirst = style === "offset" || moving.some(({ schema }) => startsAtZero(schema)) ? 0 : 1;
  return defined({
    style,
    params: moving.map(({ to, arg }) => defined({ to, arg })),
    first: style === "page" || style === "offset" ? (entry.paginate.first ?? usualFirst) : undefined,
    next: next === undefined ? undefined : planNext(next, planning),
    more: more === undefined ? undefined : fieldPath(more, responsesOf(operation), "more", report),
    max,
  });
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

const startsAtZero = (schema: Schema) =>
  schema.default === undefined
    ? intendedVariants(schema).some(({ constraints }) => constraints.minimum === 0)
    : schema.default === 0;

const fieldPath = (path: string, from: Schema[], key: string, report: Reporter) =>
  findOutput(path, from, ["paginate", key], report)?.map((step) => step.key);

function planNext(name: string, { output, operation, report }: LatePlanning): Pagination["next"] {
  const [roots, tokens] = [responsesOf(operation), tokenize(name)];
  const isField = declares(roots, tokens[0]?.text ?? "") && followPath(tokens, roots, specTree);
  if (!isField && name.startsWith("last.")) {
    const rows = [...(output.unwrap ?? []), ...(apiRows(output) ?? [])].reduce(
      (node, key) => specTree.step(node, key) ?? [ANY_SCHEMA],
      roots,
    );
    const lastRow = fieldPath(name.slice("last.".length), rows, "next", report);
    return lastRow && { lastRow };
  }
  if (!isField && HEADER.test(name)) return { header: name.replace(/^header\./, "").toLowerCase() };
  const field = fieldPath(name, roots, "next", report);
  return field && { field };
}
