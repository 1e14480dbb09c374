// How a review words things. In a message, whatever comes from a spec or a whitelist stands in a code span and holds
// no backtick, so every report can tell toolmint's words from theirs.

import { escapeLine } from "../diagnostics/invisible.js";
import { closest } from "../diagnostics/suggest.js";
import type { HookReference, Reach } from "../plan/types.js";
import {
  type Conversion,
  type Credential,
  type FieldCondition,
  type FieldPath,
  type Merge,
  operationText,
  type Placement,
  type RateLimit,
  type RequestDescriptor,
  type RowFilter,
  type Scheme,
  type Source,
  type TargetCondition,
  type TimeBound,
  type Voucher,
  type WriteTarget,
} from "../runtime/descriptor.js";
import { formatPath } from "../runtime/paths.js";
import { oneLineJson } from "./stable-json.js";

const LONGEST_LIST = 12;
const FEW = 4;

/** Text between backticks, on one line, with invisible characters spelt out. A backtick in it becomes a grave accent. */
export const codeSpan = (text: string) =>
  `\`${escapeLine(text).replaceAll("`", "\u02cb").replaceAll("\t", "\\t") || '""'}\``;

/** `count` is for a caller that gives only the start of a long list. */
export function codeSpans(items: readonly string[], longest = LONGEST_LIST, count = items.length): string {
  if (count === 0) return "nothing";
  const shown = items.slice(0, longest).map(codeSpan).join(", ");
  return count > longest ? `${shown} and ${count - longest} more` : shown;
}

/** `didYouMean` for a review's messages, which quote with code spans. */
export function suggestion(word: string, candidates: Iterable<string>): string | undefined {
  const meant = closest(word, candidates);
  return meant === undefined ? undefined : `Did you mean ${codeSpan(meant)}?`;
}

/** A message's own words and its code spans, in order. */
export const splitCodeSpans = (message: string) =>
  message
    .split("`")
    .map((text, index) => ({ text, isCode: index % 2 === 1 }))
    .filter(({ text }) => text !== "");

/** What the model sees. `output: all` is the path `*`, which response headers may follow. */
export function shownText([first, ...others]: string[]): string {
  if (first === undefined) return "nothing";
  return [first === "*" ? "the whole response" : codeSpan(first), ...others.map(codeSpan)].join(", ");
}

export function durationText(ms: number): string {
  const [unit, size] = Object.entries({ h: 3_600_000, m: 60_000, s: 1000 }).find(([, n]) => ms % n === 0) ?? ["ms", 1];
  return `${ms / size}${unit}`;
}

export function sourceText(source: Source): string {
  const prefix = source.prefix ? `${JSON.stringify(source.prefix)} + ` : "";
  if ("env" in source) {
    return `${prefix}env ${source.env}${source.default === undefined ? "" : ` (else ${JSON.stringify(source.default)})`}`;
  }
  return prefix + ("context" in source ? `context ${source.context}` : oneLineJson(source.value));
}

/** For a review, which also says where the whitelist overrules what is masked. */
export function maskingText({ secret }: Pick<Source, "secret">): string {
  if (secret === undefined) return "";
  return secret ? " (masked)" : " (not masked)";
}

export const rowsText = (path: FieldPath) => formatPath(path.filter(Boolean)) || "the body";

export const pathsText = (paths: FieldPath[]) => paths.map((path) => formatPath(path)).join(", ");

export const rateText = ({ calls, perMs }: RateLimit) => `${calls}/${durationText(perMs).replace(/^1(?=\D)/, "")}`;

export function voucherText(voucher: Voucher): string {
  if ("tool" in voucher) return formatPath([voucher.tool, ...voucher.path]);
  return "user" in voucher ? "$user" : sourceText(voucher);
}

const MATCHES = { equals: "equals", contains: "contains", atLeast: "is at least", atMost: "is at most" };

export const filterText = (filter: RowFilter) =>
  `${formatPath(filter.path)} ${MATCHES[filter.match]} ${"arg" in filter ? `argument ${filter.arg}` : sourceText(filter)}`;

export const targetConditionText = (condition: TargetCondition) =>
  `${formatPath(condition.path)} ${MATCHES[condition.match]} ${"input" in condition ? `argument ${formatPath(condition.input)}` : sourceText(condition)}`;

export const targetReadText = ({ tool, args }: WriteTarget) =>
  `${tool}(${args.map(({ name, from }) => `${name}: ${formatPath(from)}`).join(", ")})`;

export const targetTexts = (target: WriteTarget) => [
  `acts only on a record that ${targetReadText(target)} finds${target.each ? `, for each of ${formatPath(target.each)}` : ""}`,
  ...(target.where ?? []).map((condition) => `only if the record's ${targetConditionText(condition)}`),
];

export const timeBoundText = ({ path, minimum, maximum }: TimeBound) =>
  `${formatPath(path)} is ${[minimum && `at least ${minimum}`, maximum && `at most ${maximum}`].filter(Boolean).join(" and ")}`;

export function conversionText(conversion: Conversion | "html" | HookReference): string {
  if (typeof conversion === "string") return conversion;
  if ("hook" in conversion) return conversion.hook;
  if ("decimals" in conversion) return `${conversion.decimals} decimals`;
  const pairs = conversion.labels.map(([code, label]) => `${oneLineJson(code)} = ${label}`);
  return `labels ${pairs.sort().join(", ")}`;
}

/** With what the host puts in that read. Its arguments are the write's. */
export function mergeText({ request, unwrap }: Merge): string {
  const bound = (request.inputs ?? []).filter((each) => !("arg" in each));
  const filled = bound.map((each) => `, ${formatPath(each.to)} ← ${originText(each)}`).join("");
  return `first reads ${operationText(request)}${filled}${unwrap ? `, inside ${formatPath(unwrap)}` : ""}`;
}

/** The values that a request refuses, since its spec gives them another meaning. */
export function refusalTexts({ otherPaths = [], reserved = {} }: RequestDescriptor): string[] {
  const names = Object.entries(reserved).flatMap(([location, all = []]) => all.map((name) => `${location}.${name}`));
  const listed = (items: string[]) =>
    items.slice(0, FEW).join(", ") + (items.length > FEW ? ` and ${items.length - FEW} more` : "");
  return [
    ...(otherPaths.length > 0 ? [`refuses a path value that makes ${listed(otherPaths)}`] : []),
    ...(names.length > 0 ? [`refuses a free-form key that sets ${listed(names)}`] : []),
  ];
}

/** Where a request's value comes from. */
export function originText(placement: Placement): string {
  if ("arg" in placement) return `argument ${placement.arg}`;
  if ("sameAs" in placement) return `same as ${formatPath(placement.sameAs)}`;
  if (!("template" in placement)) return sourceText(placement);
  const parts = placement.template.map((part) => (typeof part === "string" ? part : `{{${part.arg}}}`));
  return `template ${parts.join("")}`;
}

export const conditionTexts = (conditions: FieldCondition[]) =>
  conditions.flatMap(({ path, values }) => values.map((value) => `${formatPath(path)} = ${oneLineJson(value)}`));

type CacheSettings = NonNullable<Reach["cache"]>;

export function cacheConditionText(when: NonNullable<CacheSettings["when"]>): string {
  if (Array.isArray(when)) return conditionTexts(when).sort().join(", ");
  return typeof when === "string" ? when : when.hook;
}

export const cacheText = ({ ttl, when }: CacheSettings) =>
  durationText(ttl) + (when === undefined ? "" : `, when ${cacheConditionText(when)}`);

export function approvalText(approval: Reach["approval"]): string {
  if (typeof approval !== "object") return approval ? "always" : "never";
  const conditions = approval.unless.map(({ path, ...limits }) =>
    codeSpan(`${formatPath(path)}: ${oneLineJson(limits)}`),
  );
  return conditions.length > 0 ? `unless ${conditions.join(" and ")}` : "never";
}

export function credentialText({ scheme: _name, type, ...parts }: Credential, textOf = sourceText): string {
  const text = (part: unknown) => (typeof part === "object" && !Array.isArray(part) ? textOf(part as Source) : part);
  const named = Object.entries(parts).filter(([, part]) => part !== undefined);
  return [type, ...named.map(([key, part]) => `${key} ${text(part)}`).sort()].join(", ");
}

/** One of the spec's security alternatives, with how each credential travels. */
export const schemesText = (schemes: Scheme[]) =>
  schemes
    .map((each) => `${each.scheme} (${each.type === "apiKey" ? `key in ${each.in} ${each.name}` : each.type})`)
    .join(" + ") || "none";

/** The spec's security alternatives that the whitelist does not configure. Undefined if there are none. */
export function otherSchemesText(alternatives: Scheme[][], auth: Credential[] = []): string | undefined {
  const configured = new Set(auth.map(({ scheme }) => scheme));
  const others = alternatives
    .map((schemes) => schemes.map(({ scheme }) => scheme))
    .filter((names) => !names.every((name) => configured.has(name)));
  return others.length > 0 ? `the host may supply ${others.map((names) => names.join(" + ")).join(" or ")}` : undefined;
}

/** As much of a URL as the whitelist or the spec spells out. Where the host gives the rest, that reads as `host`. */
export function fixedUrl(source: Source | undefined): URL | null {
  if (!source) return null;
  const rest = "value" in source ? source.value : ("env" in source && source.default) || "host";
  return URL.parse(`${source.prefix ?? ""}${rest}`);
}
