// Which fields of a success a failure's text may quote. A failure's body can be the record itself.

import { EACH_ITEM, type ExpectedResponse, type FieldPath, type StatusFields } from "../../runtime/descriptor.js";
import { uniqueBy } from "../../runtime/maps.js";
import { overlaps, shownPath } from "../../runtime/paths.js";
import { isQuotedIn, MAX_DETOURS, MESSAGE_KEY, SURE_MESSAGE_KEY } from "../../runtime/response/detail.js";
import { tryRead } from "../../spec/node.js";
import { declares, isListOnly, throughLists } from "../../spec/schema.js";
import type { Operation, Schema } from "../../spec/types.js";
import { HOOK } from "../../whitelist/schema.js";
import { nonEmpty } from "../compact.js";
import { memoisedByObject } from "../memoised.js";
import { tokenize } from "../paths.js";
import { errorTemplates } from "../settings/texts.js";
import { specTree } from "../spec-tree.js";
import { covers, readsOf } from "../template-reads.js";
import type { ToolPlanning } from "../tool.js";
import type { Reach } from "../types.js";
import { roleOf } from "../vocabulary.js";
import { IN_ENVELOPE } from "./envelope.js";
import { responsesOf } from "./response.js";
import { type Selection, schemasAt } from "./selection.js";
import { planStatusFields } from "./status-fields.js";

export interface FailurePlanning extends ToolPlanning, Pick<Reach, "unwrap" | "outputRules"> {
  /** The bodies of the successes before any overlay. */
  original: Schema[];
  /** Absent under `all` and `none`. */
  selection?: Selection | undefined;
}

interface PlannedFailures {
  dropped: Pick<ExpectedResponse, "withheld" | "withheldInside" | "reasons" | "errorKeys">;
  facts: Pick<Reach, "statusFields" | "shownInFailures" | "withheldInFailures">;
}

/** To withhold one of these tells the runtime that a success may have it. */
const ERROR = /^errors?$/;
const MAX_DEPTH = 3;

export function planFailures(planning: FailurePlanning): PlannedFailures {
  const statusFields = planStatusFields(planning);
  const { dropped = {}, facts = {} } = tryRead(() => readFailures(planning, statusFields)) ?? {};
  return { dropped, facts: { ...facts, statusFields } };
}

function readFailures(planning: FailurePlanning, statusFields: StatusFields | undefined): PlannedFailures {
  const { operation, original, entry, settings, unwrap } = planning;
  const sent = operation.body?.content.map(({ schema }) => schema) ?? [];
  const records = responsesOf(operation);
  // A merge sends fields that the model has not seen, and a refusal may echo them.
  const bodies = [...records, ...(entry.merge ? sent : [])];
  const inputs = new Set(specTree.keys(sent));
  const removed = tryRead(() => [...specTree.keys(original)].filter((key) => !ERROR.test(key))) ?? [];
  const schemasOf = (key: string) => [bodies, original].flatMap((all) => tryRead(() => specTree.step(all, key)) ?? []);
  const isList = (key: string) =>
    schemasOf(key).some((schema) => tryRead(() => schema.variants.some(({ type }) => type === "array")));
  // A body of nothing but lists passes for a map of faults.
  const isQuotable = (key: string) =>
    MESSAGE_KEY.test(key) || inputs.has(key) || (isList(key) && quotedPaths(schemasOf(key), [key]).length > 0);
  const hidden = [...new Set([...specTree.keys(bodies), ...removed])].filter(
    (key) => !isShownInFull(key, planning) && isQuotable(key),
  );

  const isSilenced = hidesDetail(errorTemplates(entry, settings));
  const isWrapper =
    statusFields?.flags && [...specTree.keys(records)].every((key) => IN_ENVELOPE.includes(roleOf(key)));
  const hasEnvelope =
    isWrapper ||
    Boolean(unwrap ?? entry.okWhen ?? settings.okWhen ?? settings.unwrap) ||
    Object.keys({ ...settings.failWhen, ...entry.failWhen }).some((key) => roleOf(key) === "flag");
  // An envelope's message is about the call. Beside a status field alone, a `message` may be the record's.
  const isEnvelopes = (key: string) =>
    key !== unwrap?.[0] &&
    (hasEnvelope && !isSilenced ? roleOf(key) === "message" : Boolean(hasEnvelope || statusFields) && ERROR.test(key));
  const withheld = hidden.filter((key) => !isEnvelopes(key));
  const errorKeys = withheld.length > 0 && !isSilenced ? tryRead(() => errorKeysOf(operation, records)) : undefined;
  const shown = hidden.filter((key) => isEnvelopes(key) || errorKeys?.some((keys) => keys.includes(key)));
  const reasons = isSilenced ? [] : nestedReasons(planning, records);
  const inRecords = statusFields?.errors?.filter((path) => path.length > 1 && isDeclared(records, path)) ?? [];
  const quoted = (path: FieldPath) =>
    nonEmpty(quotedPaths(path.length > 1 ? schemasAt(records, path) : schemasOf(path[0] ?? ""), path)) ?? [path];
  return {
    dropped: {
      withheld: nonEmpty(withheld.map((key) => (isList(key) ? key + EACH_ITEM : key))),
      withheldInside: isSilenced ? undefined : nonEmpty(withheldNames([...bodies, ...original], planning)),
      reasons: nonEmpty(reasons),
      errorKeys,
    },
    facts: {
      shownInFailures: nonEmpty([...shown.map((key) => [key]), ...reasons, ...inRecords].flatMap(quoted)),
      withheldInFailures: nonEmpty(withheld.filter((key) => MESSAGE_KEY.test(key))),
    },
  };
}

const isDeclared = (schemas: Schema[], path: FieldPath) =>
  declares(schemasAt(schemas, path.slice(0, -1)), path.at(-1) ?? "");

/** The messages beside a field of `okWhen` that lies in an object of its own, as `status.code` does. */
function nestedReasons({ entry, settings }: FailurePlanning, records: Schema[]): FieldPath[] {
  const holders = Object.keys(entry.okWhen ?? settings.okWhen ?? {})
    .map((name) =>
      tokenize(name)
        .map(({ text }) => text)
        .slice(0, -1),
    )
    .filter(
      (path) => path.length === 1 && roleOf(path[0] ?? "") !== "payload" && !isListOnly(schemasAt(records, path)),
    );
  return uniqueBy(holders).flatMap((holder) => {
    const keys = [...specTree.keys(schemasAt(records, holder))];
    if (!keys.every((key) => IN_ENVELOPE.includes(roleOf(key)))) return [];
    return keys
      .filter((key) => roleOf(key) === "message")
      .sort()
      .map((key) => [...holder, key]);
  });
}

/** The names at the top of a schema, and below it as far as a failure is searched, that could pass for a message's. */
function messageNames(schema: Schema, levels: number): string[] {
  const fields = (tryRead(() => throughLists([schema])) ?? []).flatMap(({ properties, additional }) => [
    ...properties,
    ...(additional ? [["", additional] as const] : []),
  ]);
  const below = NAMES_AT_LEVEL[levels - 1];
  return [
    ...new Set(
      fields.flatMap(([key, field]) => [...(SURE_MESSAGE_KEY.test(key) ? [key] : []), ...(below?.(field) ?? [])]),
    ),
  ];
}

const NAMES_AT_LEVEL = Array.from({ length: MAX_DETOURS + 1 }, (_, levels) =>
  memoisedByObject((schema: Schema) => messageNames(schema, levels)),
);

/** Those of them that the tool does not show everywhere. A failure may hold any part of a record, under any key. */
function withheldNames(bodies: Schema[], { entry, selection, unwrap, outputRules }: FailurePlanning): string[] {
  const all = (schemas: Schema[]) => schemas.flatMap((schema) => NAMES_AT_LEVEL[MAX_DETOURS]?.(schema) ?? []);
  const hiddenIn = (schemas: Schema[], node: Selection): string[] =>
    [...specTree.keys(schemas)].flatMap((key) => {
      const [inner, child] = [tryRead(() => specTree.step(schemas, key)) ?? [], node.children.get(key)];
      if (child) return child.isSubtree ? [] : hiddenIn(inner, child);
      return [
        ...(SURE_MESSAGE_KEY.test(key) ? [key] : []),
        ...inner.flatMap((schema) => NAMES_AT_LEVEL[MAX_DETOURS - 1]?.(schema) ?? []),
      ];
    });
  const isPlain = !entry.where && !entry.text && !unwrap && !outputRules && !entry.merge;
  if (isPlain && entry.output === "all") return [];
  const inside = unwrap ? (tryRead(() => schemasAt(bodies, unwrap)) ?? []) : [];
  return [...new Set(isPlain && selection ? hiddenIn(bodies, selection) : all([...bodies, ...inside]))].sort();
}

/** Whether every success shows the model this field of its body as it came. */
function isShownInFull(key: string, { entry, selection, unwrap, outputRules }: FailurePlanning): boolean {
  const { output, where, text } = entry;
  // A record that a filter would have dropped shows nothing.
  if (where || unwrap) return false;
  const field = selection?.children.get(key);
  const isWhole = output === "all" || field?.isSubtree || (field?.isLeaf && field.children.size === 0);
  const isCut = outputRules?.some(
    ({ path, maxChars, convert }) =>
      path[0] === key && (maxChars || convert === "html" || (typeof convert === "object" && "hook" in convert)),
  );
  if (!isWhole || isCut) return false;
  const read = { path: ["data", ...shownPath([key], outputRules)], when: [] };
  return text === undefined || HOOK.test(text) || covers(readsOf(text), read);
}

/** Whether the templates keep the API's message from the model on every 4xx. */
function hidesDetail(errors: Reach["errors"] = {}): boolean {
  const readsDetail = ([status, template]: [string, string]) =>
    status.startsWith("4") && readsOf(template).some(({ path }) => overlaps(path, ["detail"]));
  return "4xx" in errors && !Object.entries(errors).some(readsDetail);
}

/** The texts at or inside a field that are taken for messages. */
function quotedPaths(schemas: Schema[], path: FieldPath): FieldPath[] {
  const variants = tryRead(() => throughLists(schemas)) ?? [];
  const keys = [...new Set(variants.flatMap(({ properties }) => [...properties.keys()]))];
  const inner = keys
    .filter((key) => path.length < MAX_DEPTH && isQuotedIn(path.at(-1) ?? "", key))
    .flatMap((key) => quotedPaths(specTree.step(schemas, key) ?? [], [...path, key]));
  return variants.some(({ type = "string" }) => type === "string") ? [path, ...inner] : inner;
}

/** An error that is declared as the record itself, as a 409 may be, does not count. */
function errorKeysOf(operation: Operation, successes: Schema[]): string[][] | undefined {
  const records = throughLists(successes);
  const variants = throughLists(
    operation.errorResponses().flatMap(({ content }) => content().map(({ schema }) => schema)),
  );
  const lists = variants
    .filter((variant) => variant.properties.size > 0 && !records.includes(variant))
    .map(({ properties }) => [...properties.keys()].sort());
  const recordKeys = [...specTree.keys(successes)];
  return nonEmpty(uniqueBy(lists).filter((keys) => !recordKeys.every((key) => keys.includes(key))));
}
