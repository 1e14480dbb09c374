// Rules about what the model sees.

import type { ApiPlan, ToolPlan, ValueSchema } from "../../plan/types.js";
import { groupBy } from "../../runtime/maps.js";
import { apiPath, formatPath, isSamePath, mapsIn, shownPath } from "../../runtime/paths.js";
import type { Sensitivity } from "../../runtime/sensitive.js";
import { bodyPath, bodyProjection, dataAt, keptPathText, keysText } from "../projection.js";
import { oneLineJson } from "../stable-json.js";
import { unnamedOutputs, unnamedText, WAYS } from "../unnamed-outputs.js";
import { type Field, fieldsBelow, kindOf } from "../values.js";
import { codeSpan, codeSpans } from "../wording.js";
import type { RawFinding } from "./catalogue.js";
import { type JudgedTool, placeOfName, type Surroundings } from "./judged.js";

const KINDS = [
  ["secret", "secret-output", "a secret"],
  ["personal", "personal-output", "personal data"],
] as const;

export function* checkOutputs(judged: JudgedTool, { read, classify }: Surroundings): Iterable<RawFinding> {
  const { plan: tool, reach, kept, shown } = judged;
  const { output, outputHeaders = [], request } = reach;
  const formats = new Map(
    shown.filter(({ field }) => field.format).map(({ path, field }) => [formatPath(path), field.format]),
  );
  /** Either of its names may give a field away. */
  function sensitivity({ path, schemas }: Field): Sensitivity | undefined {
    const format = formats.size > 0 ? formats.get(formatPath(path)) : undefined;
    const judge = (named: string[]) => classify.of(request.path, { path: bodyPath(reach, named), schemas }, format);
    return judge(path) ?? (reach.outputRules && judge(shownPath(path, reach.outputRules)));
  }

  for (const { path, whole } of kept) {
    const field = { path, schemas: dataAt(reach, read, path) };
    const subject = keptPathText(path, whole);
    const below = whole ? fieldsBelow(read, { ...field, path: shownPath(path, reach.outputRules) }) : [];
    const fields = [field, ...below.map((each) => ({ ...each, path: apiPath(each.path, reach.outputRules) }))];
    const kinds = fields.map(sensitivity);
    if (!whole && !kinds[0]) continue;
    const place = placeOfName(tool, "output", subject);
    for (const [kind, rule, words] of KINDS) {
      const paths = fields.filter((_, index) => kinds[index] === kind).map((each) => formatPath(each.path) || "*");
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

  // A map's name may say what its keys are, as `by_email` does.
  for (const map of mapsIn(bodyProjection({ output }))) {
    const kind = classify.named(request.path, bodyPath(reach, map));
    const [, rule, words] = KINDS.find(([each]) => each === kind) ?? [];
    if (!rule) continue;
    const subject = keysText(map);
    const message = `The model sees what looks like ${words}: the ${codeSpan(subject)}.`;
    yield { rule, subject, place: tool.placeOf("output"), message, fix: "Take the map out of output." };
  }

  for (const unnamed of unnamedOutputs(reach)) {
    const kind = classify.named(unnamed.isHeader ? "" : request.path, unnamed.path);
    const [, rule, words] = KINDS.find(([each]) => each === kind) ?? [];
    if (!rule) continue;
    const [subject, way] = [unnamedText(reach, unnamed), WAYS[unnamed.way]];
    const message = `The model sees what looks like ${words}: ${codeSpan(subject)}, ${way.words}.`;
    yield { rule, subject, place: tool.placeOf(), message, fix: way.fix };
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

/** One finding for each status field, since an API wraps all its answers alike. */
export function* checkEnvelopes(api: ApiPlan, tools: ToolPlan[]): Iterable<RawFinding> {
  const unchecked = tools.flatMap((tool) => {
    const { okWhen, failWhen, statusFields } = tool.reach;
    const envelope = !okWhen && !failWhen && tool.envelope?.();
    return envelope && !statusFields?.flags?.some((flag) => isSamePath(flag, [envelope.field]))
      ? { ...envelope, tool: tool.name }
      : [];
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
