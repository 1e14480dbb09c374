// Rules about what the model sees.

import type { ApiPlan, ToolPlan, ValueSchema } from "../../plan/types.js";
import { apiPath, shownPath } from "../../runtime/paths.js";
import { type Sensitivity, wordsOf } from "../../runtime/sensitive.js";
import { bodyPath } from "../api-names.js";
import { groupBy } from "../group-by.js";
import { dataAt, keptOutputs, keptPathText, shownAt } from "../projection.js";
import { oneLineJson } from "../stable-json.js";
import { type Field, fieldsBelow, formatPattern, kindOf } from "../values.js";
import { codeSpan, codeSpans } from "../wording.js";
import type { RawFinding } from "./catalogue.js";
import { placeOfName, shownFields } from "./fields.js";
import type { Scope } from "./scope.js";

const KINDS = [
  ["secret", "secret-output", "a secret"],
  ["personal", "personal-output", "personal data"],
] as const;

export function* checkOutputs(tool: ToolPlan, { read, classify }: Scope): Iterable<RawFinding> {
  const { reach } = tool;
  const { output, outputHeaders = [], request } = reach;
  const kept = keptOutputs(output);
  const formats = new Map(
    shownFields(tool).flatMap(({ path, format }) => (format ? [[formatPattern(path), format]] : [])),
  );
  /** Either of its names may give a field away. */
  function sensitivity({ path, schemas }: Field): Sensitivity | undefined {
    const format = formats.size > 0 ? formats.get(formatPattern(path)) : undefined;
    const judge = (named: string[]) => classify.of(request.path, { path: bodyPath(reach, named), schemas }, format);
    return judge(path) ?? (reach.outputRules && judge(shownPath(path, reach.outputRules)));
  }

  for (const { path, whole } of kept) {
    const field = { path, schemas: dataAt(reach, read, path) };
    const subject = keptPathText(path, whole);
    const place = placeOfName(tool, "output", subject);
    const below = whole ? fieldsBelow(read, { ...field, path: shownPath(path, reach.outputRules) }) : [];
    const fields = [field, ...below.map((each) => ({ ...each, path: apiPath(each.path, reach.outputRules) }))];
    const kinds = fields.map(sensitivity);
    for (const [kind, rule, words] of KINDS) {
      const paths = fields.filter((_, index) => kinds[index] === kind).map((each) => formatPattern(each.path) || "*");
      if (paths.length === 0) continue;
      const through = whole ? ` through ${codeSpan(output === "all" ? "output: all" : subject)}` : "";
      const message = `The model sees what looks like ${words}${through}: ${codeSpans(paths, 6)}.`;
      yield { rule, subject, place, message, fix: whole ? "Name only the fields it needs." : "Take it out of output." };
    }

    const fix = "Name the fields that the model needs.";
    if (whole && output !== "all") {
      const message = `${codeSpan(subject)} shows every field below it, and any that the API adds.`;
      yield { rule: "output-subtree", subject, place, message, fix };
    } else if (whole) {
      const mayBeJson = request.accept === undefined || /json|\*\/\*/.test(request.accept);
      const hasFields = (alternative: ValueSchema) =>
        alternative.type === "object" || (mayBeJson && kindOf(alternative) === "any");
      if (!read.leaves(field.schemas).some(hasFields)) continue;
      const message = "`output: all` shows every field of the response, and any that the API adds.";
      yield { rule: "output-all", place, message, fix };
    }
  }

  for (const [index, header] of outputHeaders.entries()) {
    if (classify.named("", [header]) !== "secret") continue;
    yield {
      rule: "secret-output",
      subject: header,
      place: tool.placeOf("outputHeaders", index),
      message: `The model sees what looks like a secret: the header ${codeSpan(header)}.`,
      fix: "Take it out of outputHeaders.",
    };
  }
}

const PAGE_SIZE =
  /^(limit|top|take|first|count|size|rows|n|max|per ?page)$|(page|batch) ?(size|limit)$|per page$|^max (results?|items|count|records|rows)$| limit$/;

export const isPageSize = (name: string) => PAGE_SIZE.test(wordsOf(name));

export function* checkListBound(tool: ToolPlan, { read }: Scope): Iterable<RawFinding> {
  const { rows, effect, paginate, request, input } = tool.reach;
  if (!rows || effect !== "read" || paginate) return;
  const lists = shownAt(tool.reach, read, rows).flatMap((schema) => read.value(schema).alternatives);
  if (lists.some((alternative) => alternative.maxItems !== undefined)) return;

  const size = request.inputs?.find(({ to }) => to[0] !== "path" && isPageSize(to.at(-1) ?? ""));
  const rule = "unbounded-list";
  if (size) {
    const argument = "arg" in size ? input.properties?.[size.arg] : undefined;
    const isCapped = (alternative: ValueSchema) =>
      alternative.enum || (alternative.maximum ?? alternative.exclusiveMaximum ?? Infinity) < 2 ** 31 - 1;
    if (!argument || !("arg" in size)) return;
    // Many APIs read 0 or less as no limit, or as their own default.
    const isPositive = ({ enum: sizes, minimum = 0, exclusiveMinimum = -1 }: ValueSchema) =>
      sizes ? sizes.every((each) => Number(each) > 0) : minimum > 0 || exclusiveMinimum >= 0;
    const { alternatives } = read.value(argument);
    const hasCap = alternatives.every(isCapped);
    if (hasCap && alternatives.every(isPositive)) return;
    const name = size.to.at(-1) ?? "";
    const message = hasCap
      ? `${codeSpan(size.arg)} has a maximum, but can be 0, for which an API may send more rows than that.`
      : `The model can ask for any number of rows through ${codeSpan(size.arg)}.`;
    const fix = hasCap
      ? "Add `minimum: 1`."
      : `Cap it: ${codeSpan(`${name}: { minimum: 1, maximum: 50, default: 20 }`)}.`;
    yield { rule, place: placeOfName(tool, "input", name), message, fix };
    return;
  }
  const offered = tool.inputFields().find(({ name, in: location }) => location !== "path" && isPageSize(name));
  // A list inside one record, such as an issue's labels, is not a listing.
  if (!offered && rows.length > 0 && !/^(items|data|results|values?|records|rows|entries)$/i.test(rows.join())) return;
  yield {
    rule,
    minor: !offered,
    place: tool.placeOf("input"),
    message: "Nothing in the request bounds the number of rows.",
    fix: offered
      ? `Send a page size: ${codeSpan(`${offered.name}: { value: 20 }`)}.`
      : "The operation has no page size. Require a filter, or waive this if the list stays short.",
  };
}

/** One finding for each status field, since an API wraps all its answers alike. */
export function* checkEnvelopes(api: ApiPlan, tools: ToolPlan[]): Iterable<RawFinding> {
  const unchecked = tools.flatMap((tool) => {
    const envelope = !tool.reach.okWhen && !tool.reach.failWhen && tool.envelope?.();
    return envelope ? { ...envelope, tool: tool.name } : [];
  });
  for (const [field, all] of groupBy(unchecked, (envelope) => envelope.field)) {
    const values = all[0]?.ok?.map(oneLineJson).join(", ") ?? "…";
    yield {
      rule: "unchecked-envelope",
      subject: field,
      place: api.placeOf(),
      message: `The answers of ${codeSpans(
        all.map(({ tool }) => tool),
        3,
      )} say in ${codeSpan(field)} whether the call succeeded, and nothing reads it.`,
      fix: `Name the values that mean success: ${codeSpan(`okWhen: { ${field}: [${values}] }`)}.`,
    };
  }
}
