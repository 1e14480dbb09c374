// Compares arguments, by their schemas and by how they are converted: wider is whatever accepts more.

import { argumentsJudgedBy } from "../../plan/scope.js";
import type { Reach, ValueSchema } from "../../plan/types.js";
import { ANY_VALUE } from "../../plan/values/alternatives.js";
import type { FieldPath, InputRule } from "../../runtime/descriptor.js";
import { groupBy } from "../../runtime/maps.js";
import { EACH_KEY, formatPath, isSamePath, overlaps } from "../../runtime/paths.js";
import { inputWithCodes, labelsOf } from "../arguments.js";
import { missingFrom, ownValue, pairedBy, sideBySide } from "../sets.js";
import { oneLineJson, sameJson } from "../stable-json.js";
import { acceptedField, alternativeText, kindOf, type Value, valueText } from "../values.js";
import { codeSpan, conversionText } from "../wording.js";
import { type Compare, changed, reworded } from "./comparisons.js";
import { compareConstraints } from "./constraints.js";
import { onlyDropsShownRows, reportHarmlessFilter } from "./filters.js";
import { isNowBound } from "./request.js";
import { RULES } from "./rules.js";
import type { SchemaRules, Visit } from "./schema-graph.js";

const jsonOrNone = (value: unknown) => (value === undefined ? undefined : oneLineJson(value));
const acceptsAnything = (alternative: ValueSchema) => kindOf(alternative) === "any";

const newInputText = (value: Value) => ({
  words: codeSpan(valueText(value)) + (value.description ? `, described as ${codeSpan(value.description)}` : ""),
});

function compareFields(old: ValueSchema, now: ValueSchema, { report, descend, readOld, readNew }: Visit) {
  const [oldRequired, newRequired] = [new Set(old.required), new Set(now.required)];
  const fields = sideBySide(old.properties, now.properties);
  for (const [key, before, after] of fields) {
    if (before && after) descend(before, after, key);
    else if (after) report("input-added", { after: newInputText(readNew.value(after)) }, key);
    else if (before) {
      report(acceptedField(now, key) ? "input-freed" : "input-removed", {}, key);
      // A filter or a limit that every request carried is gone with it.
      if (oldRequired.has(key) || readOld.value(before).default !== undefined) report("input-not-sent", {}, key);
    }
  }
  const comesOrGoes = new Set(fields.filter(([, before, after]) => !before || !after).map(([key]) => key));
  for (const key of new Set([...oldRequired, ...newRequired])) {
    if (comesOrGoes.has(key) || oldRequired.has(key) === newRequired.has(key)) continue;
    report(newRequired.has(key) ? "input-required" : "input-optional", {}, key);
  }

  if (old.additional && now.additional) {
    descend(old.additional, now.additional, EACH_KEY);
    for (const key of missingFrom(now.without, old.without)) {
      if (!comesOrGoes.has(key)) report("input-added", { after: "a free-form key" }, key);
    }
    for (const key of missingFrom(old.without, now.without)) {
      if (!comesOrGoes.has(key)) report("input-removed", {}, key);
    }
  } else if (now.additional) report("input-added", { after: "keys of any name" }, EACH_KEY);
  else if (old.additional) report("input-removed", {}, EACH_KEY);
}

/** Pair by pair, so that neither their order nor one more optional field reads as a lost rule. */
function compareDependencies(old: ValueSchema, now: ValueSchema, { report }: Visit) {
  if (!old.together && !now.together) return;
  const stays = ([name = ""]: FieldPath) => [old, now].every(({ properties }) => ownValue(properties, name));
  // What is now always required needs no such rule.
  const isOptional = (path: FieldPath) => path.length > 1 || !now.required?.includes(path[0] ?? "");
  const pairsOf = ({ together = [] }: ValueSchema) =>
    together.flatMap(({ given, needs }) =>
      given
        .filter(stays)
        .flatMap((one) =>
          needs.filter(isOptional).map((other) => ({ given: formatPath(one), needs: formatPath(other) })),
        ),
    );
  const [was, is] = [pairsOf(old), pairsOf(now)];
  for (const [rule, pairs] of [
    ["gate-removed", missingFrom(is, was)],
    ["gate-added", missingFrom(was, is)],
  ] as const) {
    for (const [needs, own] of groupBy(pairs, (pair) => pair.needs)) {
      const given = own.map((pair) => pair.given).sort();
      report(rule, { subject: `${given.join(" or ")} needs ${needs}` });
    }
  }
}

function compareItems(old: ValueSchema, now: ValueSchema, { descend }: Visit) {
  const item = (list: ValueSchema, index: number) => list.prefixItems?.[index] ?? list.items ?? ANY_VALUE;
  const fixed = Math.max(old.prefixItems?.length ?? 0, now.prefixItems?.length ?? 0);
  for (let index = 0; index < fixed; index++) descend(item(old, index), item(now, index), String(index));
  descend(item(old, fixed), item(now, fixed));
}

export const inputRules: SchemaRules = {
  value(old, now, { lost, gained }, { report }) {
    const added = [...gained.map(alternativeText), ...(now.nullable && !old.nullable ? ["null"] : [])];
    const removed = [...lost.map(alternativeText), ...(old.nullable && !now.nullable ? ["null"] : [])];
    if (added.length > 0 && !lost.some(acceptsAnything)) report("input-form-added", { after: added });
    if (removed.length > 0 && !gained.some(acceptsAnything)) report("input-form-removed", { before: removed });

    if (!sameJson(old.default, now.default)) {
      const [before, after] = [jsonOrNone(old.default), jsonOrNone(now.default)];
      if (before && after) report("input-default-changed", { before, after });
      else report(after ? "input-default-added" : "input-default-removed", { before, after });
    }
    if (old.description !== now.description) {
      report("text-changed", { text: { words: "description" }, before: old.description, after: now.description });
    }
    if (!sameJson(old.serverDefault, now.serverDefault)) {
      const [before, after] = [jsonOrNone(old.serverDefault), jsonOrNone(now.serverDefault)];
      report("text-changed", { text: { words: "stated default" }, before, after });
    }
  },

  alternative(old, now, visit) {
    // Between two lists of values, the lists say it all.
    const isRetyped = old.type !== now.type && !(old.enum && now.enum);
    if (isRetyped && !now.enum?.every(Number.isInteger) && old.type === "integer") {
      visit.report("input-form-added", { after: { words: "fractions" } });
    } else if (isRetyped && !old.enum?.every(Number.isInteger) && now.type === "integer") {
      visit.report("input-form-removed", { before: { words: "fractions" } });
    }
    compareConstraints(old, now, visit.report);
    compareFields(old, now, visit);
    compareDependencies(old, now, visit);
    if (old.type === "array") compareItems(old, now, visit);
  },
};

export const compareInput: Compare<ValueSchema> = (_old, _now, { old, now, inputSchemas, report }) =>
  inputSchemas(inputWithCodes(old), inputWithCodes(now), [], (rule, values, path) => {
    // An input that moves from the model to the host is reported once, as a binding.
    if ((rule === "input-removed" || rule === "input-not-sent") && isNowBound(old, now, path)) return;
    const subject = values.subject ?? (formatPath(path) || "the arguments");
    const text = values.text && { words: `${(values.text as { words: string }).words} of ${codeSpan(subject)}` };
    const [name = ""] = path;
    const sides = [old, now].filter(({ input }) => ownValue(input.properties, name));
    const isFilter = sides.length > 0 && sides.every((side) => onlyDropsShownRows(side, name));
    if (isFilter && RULES[rule].direction !== "neutral")
      return reportHarmlessFilter(report, name, rule, { ...values, subject });
    // Neither the model nor a source need have chosen a default.
    const isUnchosen =
      now.internal || [...(now.from ?? []), ...(now.linksFrom ?? [])].some(({ arg }) => overlaps(arg, path));
    if (isUnchosen && (rule === "input-default-changed" || rule === "input-default-added"))
      report("behaviour-changed", { ...values, subject: `${subject}: default` });
    else report(rule, { ...values, subject, text });
  });

export function renameInInput(input: ValueSchema, renamed: (path: FieldPath) => FieldPath): ValueSchema {
  const nameOf = (name: string) => renamed([name]).join();
  return {
    ...input,
    properties: Object.fromEntries(
      Object.entries(input.properties ?? {}).map(([name, field]) => [nameOf(name), field]),
    ),
    required: input.required?.map(nameOf),
    together: input.together?.map(({ given, needs }) => ({ given: given.map(renamed), needs: needs.map(renamed) })),
  };
}

/** Whether a guard judges the argument by what the model writes. */
function isGuardedByValue({ approval, from = [], validate, target }: Reach, arg: FieldPath): boolean {
  const conditions = typeof approval === "object" ? approval.unless : [];
  const paths = [...conditions.map(({ path }) => path), ...from.map((each) => each.arg), ...argumentsJudgedBy(target)];
  return validate !== undefined || paths.some((path) => isSamePath(path, arg));
}

/** Whether a word that the model could write before, or that a guard passes, may now stand for another code. */
function relabels(was: InputRule | undefined, is: InputRule | undefined, isGuarded: boolean): boolean {
  const [before, after] = [labelsOf(was), labelsOf(is)];
  if (isGuarded) return after ? missingFrom(before, after).length > 0 : before !== undefined;
  const oldCodes = new Map(before?.map(([code, label]) => [label, code]));
  return after?.some(([code, label]) => oldCodes.has(label) && oldCodes.get(label) !== code) ?? false;
}

/** Limits and approvals speak of the model's values, so to convert the same values otherwise is to lift them. */
export const compareInputRules: Compare<Reach["inputRules"]> = (old, now, diff) => {
  for (const [name, was, is] of pairedBy(old, now, ({ arg }) => formatPath(arg))) {
    const arg = (is ?? was)?.arg ?? [];
    if (![diff.old, diff.now].every(({ input }) => ownValue(input.properties, arg[0] ?? ""))) continue;
    const [before, after] = [was, is].map(
      (rule) => rule && (rule.urlSafe ? "base64url" : conversionText(rule.convert)),
    );
    const converts = [was, is].some((rule) => rule && !labelsOf(rule));
    const isGuarded = [diff.old, diff.now].every((side) => isGuardedByValue(side, arg));
    if (converts || relabels(was, is, isGuarded)) {
      changed("behaviour-changed")(before, after, { ...diff, subject: `${name}: convert` });
    } else reworded(before, after, { ...diff, subject: `${name}: labels` });
  }
};
