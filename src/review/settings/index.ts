// Every key of a tool's reach: how the diff compares it, and what a review says of it.

import type { Reach } from "../../plan/types.js";
import {
  DEFAULT_CONCURRENCY,
  DEFAULT_MAX_CHARS,
  DEFAULT_MAX_RESPONSE_BYTES,
  operationText,
  type Source,
  type StatusFields,
} from "../../runtime/descriptor.js";
import { formatPath } from "../../runtime/paths.js";
import { argumentsOf, boundInputs } from "../arguments.js";
import { cap, changed, checks, feature, members, reworded, type Setting } from "../diff/comparisons.js";
import { compareOkWhen } from "../diff/guards.js";
import { compareInput, compareInputRules, renameInInput } from "../diff/input.js";
import { compareFailures, compareOutput, compareOutputRules, compareRemoved } from "../diff/output.js";
import { compareHiddenDefaults, compareMerge, compareRequest, renameInRequest } from "../diff/request.js";
import {
  compareAuth,
  compareCache,
  compareEffect,
  compareHeaders,
  comparePaging,
  compareRate,
  compareRetry,
  compareRows,
} from "../diff/settings.js";
import { compareDisplay, compareEmpty, compareErrors, compareText } from "../diff/texts.js";
import { bodyProjection, outputPaths } from "../projection.js";
import { oneLineJson } from "../stable-json.js";
import { unnamedOutputs, unnamedText, WAYS, type Way } from "../unnamed-outputs.js";
import {
  cacheText,
  conditionTexts,
  conversionText,
  credentialText,
  durationText,
  maskingText,
  mergeText,
  otherSchemesText,
  rateText,
  refusalTexts,
  rowsText,
  schemesText,
  sourceText,
} from "../wording.js";
import type { AnyReach } from "../workflows.js";
import { GUARD_SETTINGS } from "./guards.js";
import { LISTING } from "./listing.js";

const hostText = (source: Source) => sourceText(source) + maskingText(source);

const statusTexts = ({ flags = [], errors = [] }: StatusFields = {}) => [
  ...flags.map((path) => `fails when ${formatPath(path)} is false`),
  ...errors.map((path) => `fails when ${formatPath(path)} holds anything`),
];

/** They follow from `output` and the spec, and refuse no call: they only tell a failure as one. */
const compareStatusFields = changed<Reach["statusFields"]>("setting-changed", (each) => statusTexts(each).join(", "));

const unnamedTexts = (way: Way, reach: Reach) =>
  unnamedOutputs(reach).flatMap((each) => (each.way === way ? `${unnamedText(reach, each)} (${WAYS[way].words})` : []));
const showUnnamed = (way: Way) => (_: unknown, reach: Reach) => ({ shown: unnamedTexts(way, reach) });

/** A new key of `Reach` does not compile until it has an entry: a guard in guards.ts, any other here. Reports follow this order. */
export const SETTINGS: { [Key in keyof Required<AnyReach>]: Setting<AnyReach[Key]> } = {
  run: {
    compare: changed<AnyReach["run"]>("behaviour-changed", ({ hook }) => hook),
    show: ({ hook }) => ({ handling: `runs ${hook}` }),
  },
  uses: {
    compare: members("step-added", (names) => names),
    show: (names) => ({ guards: `can call only ${names.join(", ")}` }),
  },
  context: {
    // A hook gets the whole context, whatever it declares.
    compare: changed<AnyReach["context"]>("setting-changed", (keys) => keys.join(", ")),
    show: (keys) => ({ handling: `reads the context's ${keys.join(", ")}` }),
  },

  request: {
    compare: compareRequest,
    show: (request, reach) => ({ bound: boundInputs(reach), guards: refusalTexts(request) }),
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
    show: (output) => ({ shown: outputPaths(bodyProjection({ output })) }),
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
  shownInFailures: { compare: compareFailures, show: showUnnamed("failure") },
  // The entry above covers it.
  withheldInFailures: { compare: () => {}, show: () => ({}) },
  removedByOverlay: { compare: compareRemoved, show: showUnnamed("overlay") },
  unbound: {
    compare: members("unbound-added", (names) => names),
    show: (unbound) => ({ unbound }),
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
  ...GUARD_SETTINGS,
  approvalMessage: {
    compare: reworded,
    show: (message) => ({ texts: { "approval.message": message } }),
  },
  internal: {
    compare: (old, now, { report }) => old !== now && report(now ? "tool-made-internal" : "tool-offered", {}),
    show: () => ({ internal: true, guards: "internal: the model cannot call it directly" }),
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
  statusFields: {
    compare: compareStatusFields,
    show: (fields) => ({ guards: statusTexts(fields) }),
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
    compare: compareRetry,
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
    compare: comparePaging,
    show: ({ max }, reach) => ({ guards: `follows pages up to ${max} rows`, shown: unnamedTexts("cursor", reach) }),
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
  listing: LISTING,
  display: {
    compare: compareDisplay,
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
  unread: {
    // `text` compares what its template reads, and when.
    compare: () => {},
    show: (paths) => ({ handling: `its text leaves unread ${paths.map((path) => formatPath(path)).join(", ")}` }),
  },
  empty: {
    compare: compareEmpty,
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
