// Every key of a tool's reach: how the diff compares it, and what a review says of it.

import type { Reach } from "../plan/types.js";
import {
  DEFAULT_CONCURRENCY,
  DEFAULT_MAX_CHARS,
  DEFAULT_MAX_RESPONSE_BYTES,
  type FieldPath,
  type Source,
} from "../runtime/descriptor.js";
import { formatPath } from "../runtime/paths.js";
import { argumentsOf, boundInputs } from "./arguments.js";
import { type Compare, cap, changed, checks, feature, members, reworded } from "./diff/comparisons.js";
import {
  compareOkWhen,
  compareSameRow,
  compareTotals,
  compareUnvouched,
  compareVouchers,
  type VOUCHED,
} from "./diff/guards.js";
import { compareInput, renameInInput } from "./diff/input.js";
import { compareOutput } from "./diff/output.js";
import { compareHiddenDefaults, compareRequest, renameInRequest } from "./diff/request.js";
import {
  compareApproval,
  compareAuth,
  compareCache,
  compareEffect,
  compareErrors,
  compareHeaders,
  compareMerge,
  comparePagination,
  compareRate,
  compareRows,
  compareText,
} from "./diff/settings.js";
import { compareInputRules, compareOutputRules, compareWhere } from "./diff/shaping.js";
import { type AddedFacts, operationText } from "./facts.js";
import { groupBy } from "./group-by.js";
import { shownPaths } from "./projection.js";
import { oneLineJson } from "./stable-json.js";
import type { ValueReader } from "./values.js";
import {
  approvalText,
  cacheText,
  conditionTexts,
  conversionText,
  credentialText,
  durationText,
  filterText,
  maskingText,
  mergeText,
  otherSchemesText,
  pathsText,
  rateText,
  rowsText,
  schemesText,
  sourceText,
  voucherText,
} from "./wording.js";
import type { AnyReach } from "./workflows.js";

export interface Setting<Value> {
  /** Reports what changed, in which direction. diff/comparisons.ts has the usual ways. */
  compare: Compare<Value>;
  /** What every review format says, where the key is set. */
  show(value: NonNullable<Value>, reach: AnyReach, read: ValueReader): AddedFacts;
  /** For a value that names arguments: the same with each path renamed, so that `as` alone changes nothing here. */
  rename?(value: NonNullable<Value>, renamed: (path: FieldPath) => FieldPath): Value;
  /** It bears on which records come back, and so on the values that this tool vouches for. */
  selects?: true;
}

const hostText = (source: Source) => sourceText(source) + maskingText(source);

const vouched = (key: keyof typeof VOUCHED): Setting<Reach["from"]> => ({
  compare: compareVouchers(key),
  show(all) {
    const inputs = Array.from(
      groupBy(all, ({ arg }) => formatPath(arg)),
      ([input, vouchers]) => ({
        input,
        ...(key === "linksFrom" && { links: true as const }),
        sources: vouchers.map((each) => ({ text: voucherText(each), ...("tool" in each && { tool: each.tool }) })),
      }),
    );
    const guards = inputs.map(
      ({ input, links, sources }) =>
        `${links ? "each link in " : ""}${input} must come from ${sources.map(({ text }) => text).join(" or ")}`,
    );
    return { vouched: inputs, guards };
  },
  rename: (all, renamed) => all.map((each) => ({ ...each, arg: renamed(each.arg) })),
  selects: true,
});

/** Typed so that a new key of `Reach` does not compile until it has an entry. Reports follow this order. */
export const SETTINGS: { [Key in keyof Required<AnyReach>]: Setting<AnyReach[Key]> } = {
  run: {
    compare: changed<AnyReach["run"]>("behaviour-changed", ({ hook }) => hook),
    show: ({ hook }) => ({ handling: `runs ${hook}` }),
  },
  uses: {
    compare: members("step-added", (names) => names),
    show: (names) => ({ guards: `can call only ${names.join(", ")}` }),
  },

  request: {
    compare: compareRequest,
    show: (_, reach) => ({ bound: boundInputs(reach) }),
    rename: renameInRequest,
    selects: true,
  },
  input: {
    compare: compareInput,
    show: (_, reach, read) => ({ arguments: argumentsOf(reach, read) }),
    rename: renameInInput,
    selects: true,
  },
  output: {
    compare: compareOutput,
    show: (output) => ({ shown: shownPaths(output) }),
  },
  // This is the schema of what `output` keeps, so that entry covers it.
  data: { compare: () => {}, show: () => ({}) },
  hiddenDefaults: {
    compare: compareHiddenDefaults,
    show: (all) => ({
      handling: all.map(({ to, value }) => `leaves ${formatPath(to)} at the API's default, ${oneLineJson(value)}`),
    }),
    selects: true,
  },
  scopes: {
    compare: members("needed-scope-added", (scopes) => scopes),
    show: (scopes) => ({ scopes }),
  },
  outputHeaders: {
    compare: members("output-added", (names) => names.map((name) => `header ${name.toLowerCase()}`)),
    show: (names) => ({ shown: names.map((name) => `header ${name}`) }),
  },

  api: {
    // The host keys base URLs and credentials by this name.
    compare: changed("behaviour-changed"),
    show: (api) => ({ api }),
  },
  baseUrl: {
    compare: changed<Reach["baseUrl"]>("base-url-changed", sourceText),
    show: (source) => ({ baseUrl: hostText(source) }),
    selects: true,
  },
  auth: {
    compare: compareAuth,
    show: (auth) => ({ credentials: auth.map((each) => `${each.scheme}: ${credentialText(each, hostText)}`) }),
    selects: true,
  },
  security: {
    compare: members("security-added", (alternatives) => alternatives.map(schemesText)),
    show: (alternatives, { auth }) => ({ credentials: otherSchemesText(alternatives, auth) }),
  },
  headers: {
    compare: compareHeaders,
    show: (headers) => ({
      bound: Object.entries(headers).map(([name, from]) => ({ target: `header.${name}`, source: hostText(from) })),
    }),
    selects: true,
  },

  effect: {
    compare: compareEffect,
    show: (effect) => ({ effect }),
  },
  approval: {
    compare: compareApproval,
    show: (approval) => ({ approval: approvalText(approval) }),
    rename: (approval, renamed) =>
      approval === true || {
        ...approval,
        unless: approval.unless.map((each) => ({ ...each, path: renamed(each.path) })),
      },
  },
  requires: {
    compare: checks((tools) => tools.map((tool) => `requires: ${tool}`)),
    show: (tools) => ({ guards: tools.map((tool) => `only after ${tool} has succeeded`) }),
    selects: true,
  },
  approvalMessage: {
    compare: reworded,
    show: (message) => ({ texts: { "approval.message": message } }),
  },
  from: vouched("from"),
  linksFrom: vouched("linksFrom"),
  sameRow: {
    compare: compareSameRow,
    show: (paths) => ({ guards: `${pathsText(paths)} must come from one row` }),
    rename: (paths, renamed) => paths.map(renamed),
    selects: true,
  },
  unvouched: {
    compare: compareUnvouched,
    show: (_, { from, linksFrom }) => ({
      guards: (from ?? linksFrom) && "asks about a value that nothing vouches for",
    }),
    selects: true,
  },
  maxTotal: {
    compare: compareTotals,
    show: (caps) => ({ guards: caps.map(({ path, max }) => `${formatPath(path)} adds up to at most ${max} a run`) }),
    rename: (caps, renamed) => caps.map((each) => ({ ...each, path: renamed(each.path) })),
  },
  internal: {
    compare: (old, now, { report }) => old !== now && report(now ? "tool-made-internal" : "tool-offered", {}),
    show: () => ({ internal: true, guards: "internal: the model cannot call it" }),
    selects: true,
  },
  maxCalls: {
    compare: cap(Number.POSITIVE_INFINITY),
    show: (max) => ({ guards: `at most ${max} a run` }),
  },
  validate: {
    compare: checks(({ hook }) => [`validate: ${hook}`]),
    show: ({ hook }) => ({ guards: `checked by ${hook}` }),
    selects: true,
  },
  failWhen: {
    compare: checks((conditions) => conditionTexts(conditions).map((text) => `failWhen: ${text}`)),
    show: (conditions) => ({ guards: `fails when ${conditionTexts(conditions).join(" or ")}` }),
  },
  okWhen: {
    compare: compareOkWhen,
    show: (conditions) => ({
      guards: conditions.map((each) => `succeeds only when ${conditionTexts([each]).join(" or ")}`),
    }),
  },
  where: {
    compare: compareWhere,
    show: (filters) => ({
      guards: filters.flatMap((each) =>
        "arg" in each ? [] : `keeps only rows where ${filterText(each)}${maskingText(each)}`,
      ),
      handling: filters.flatMap((each) => ("arg" in each ? `can keep rows where ${filterText(each)}` : [])),
    }),
    rename: (filters, renamed) =>
      filters.map((each) => ("arg" in each ? { ...each, arg: renamed([each.arg]).join() } : each)),
    selects: true,
  },

  concurrency: {
    compare: cap(DEFAULT_CONCURRENCY),
    show: (max) => ({ limits: `concurrency ${max}` }),
  },
  apiRateLimit: {
    compare: (old, now, diff) => compareRate(old, now, { ...diff, subject: "the API's rateLimit" }),
    show: (rate) => ({ limits: `rateLimit ${rateText(rate)} for the whole API` }),
  },
  rateLimit: {
    compare: compareRate,
    show: (rate) => ({ limits: `rateLimit ${rateText(rate)}` }),
  },
  timeout: {
    compare: changed("setting-changed", durationText),
    show: (ms) => ({ limits: `timeout ${durationText(ms)}` }),
  },
  retry: {
    compare: changed("setting-changed"),
    show: (times) => ({ limits: `retry ${times}` }),
  },
  maxChars: {
    compare: cap(DEFAULT_MAX_CHARS),
    show: (max) => ({ limits: `maxChars ${max}` }),
  },
  maxResponseBytes: {
    compare: cap(DEFAULT_MAX_RESPONSE_BYTES),
    show: (max) => ({ limits: `maxResponseBytes ${max}` }),
  },

  paginate: {
    compare: feature("follows pages", comparePagination, ({ style, max }) => `by ${style}, up to ${max} rows`),
    show: ({ max }) => ({ guards: `follows pages up to ${max} rows` }),
    selects: true,
  },
  cache: {
    compare: feature("answers from a cache", compareCache, cacheText),
    show: (cache) => ({ cache: cacheText(cache) }),
  },
  fallback: {
    compare: feature("falls back on another tool"),
    show: (tool) => ({ guards: `falls back on ${tool}` }),
    selects: true,
  },
  idempotencyKey: {
    // With one, a failed write is repeated. Without, the API cannot tell a repeat from a new write.
    compare: changed("behaviour-changed"),
    show: (header) => ({ handling: `idempotency key in ${header}` }),
  },
  merge: {
    compare: compareMerge,
    show: (merge) => ({
      reads: operationText(merge.request),
      handling: `${mergeText(merge)}, and sends the other fields back unseen`,
    }),
  },
  unwrap: {
    // `output` and `where` are compared in the whole body, so they report what this shows or hides.
    compare: changed<Reach["unwrap"]>("setting-changed", (path) => formatPath(path)),
    show: (path) => ({ unwrap: formatPath(path), handling: `reads the answer inside ${formatPath(path)}` }),
  },
  inputRules: {
    compare: compareInputRules,
    show: (rules) => ({
      handling: rules.map(({ arg, convert }) => `sends ${formatPath(arg)} by ${conversionText(convert)}`),
    }),
    rename: (rules, renamed) => rules.map((each) => ({ ...each, arg: renamed(each.arg) })),
  },
  outputRules: {
    compare: compareOutputRules,
    show: (rules) => ({
      shownAs: Object.fromEntries(rules.flatMap(({ path, as }) => (as ? [[formatPath(path), as]] : []))),
      handling: rules.map(({ path, as, convert, maxChars }) => {
        const ways = [
          as && `as ${as}`,
          convert && `by ${conversionText(convert)}`,
          maxChars && `up to ${maxChars} characters`,
        ];
        return `shows ${formatPath(path)} ${ways.filter(Boolean).join(", ")}`;
      }),
    }),
  },
  window: {
    compare: feature("reads on past its budget"),
    show: () => ({ handling: "reads on past its budget, with skip" }),
  },
  attach: {
    compare: feature("shows images and PDFs to the model"),
    show: () => ({ handling: "attaches an image or PDF" }),
  },
  rows: {
    compare: compareRows,
    show: (path) => ({ handling: `rows in ${rowsText(path)}` }),
  },
  display: {
    compare: changed("setting-changed"),
    show: (layout) => ({ handling: `shown as a ${layout}` }),
  },

  description: {
    compare: reworded,
    show: (description) => ({ description }),
  },
  text: {
    compare: compareText,
    show: (text) => (typeof text === "string" ? { texts: { text } } : { guards: `text written by ${text.hook}` }),
  },
  empty: {
    compare: reworded,
    show: (empty) => ({ texts: { empty } }),
  },
  errors: {
    compare: compareErrors,
    show: (errors) => ({
      texts: Object.fromEntries(Object.entries(errors).map(([status, text]) => [`errors.${status}`, text])),
    }),
  },
};

/** The table as a list, for code that treats every key alike. */
export const SETTING_LIST = Object.entries(SETTINGS) as [keyof AnyReach, Setting<unknown>][];
