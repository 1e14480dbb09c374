// Every key of a tool's reach: how the diff compares it, and what a review says of it.
import { formatPath } from "../plan/paths.js";
import type { Reach } from "../plan/types.js";
import {
  DEFAULT_MAX_CHARS,
  DEFAULT_MAX_RESPONSE_BYTES,
  type FieldPath,
  type RateLimit,
  type Voucher,
} from "../runtime/descriptor.js";
import { argumentsOf, boundInputs } from "./arguments.js";
import { type Compare, cap, changed, checks, feature, members, reworded } from "./diff/comparisons.js";
import { compareInput, renameInInput } from "./diff/input.js";
import { compareOutput } from "./diff/output.js";
import { compareRequest, renameInRequest } from "./diff/request.js";
import {
  compareApproval,
  compareAuth,
  compareCache,
  compareEffect,
  compareErrors,
  compareHeaders,
  comparePagination,
  compareRows,
  compareText,
  rowsText,
} from "./diff/settings.js";
import type { AddedFacts } from "./facts.js";
import { shownPaths } from "./projection.js";
import type { ValueReader } from "./values.js";
import {
  approvalText,
  cacheText,
  conditionTexts,
  credentialText,
  durationText,
  otherSchemesText,
  schemesText,
  sourceText,
} from "./wording.js";

export interface Setting<Value> {
  /** Reports what changed, in which direction. diff/comparisons.ts has the usual ways. */
  compare: Compare<Value>;
  /** What every review format says, where the key is set. */
  show(value: NonNullable<Value>, reach: Reach, read: ValueReader): AddedFacts;
  /** For a value that names arguments: the same with each path renamed, so that `as` alone changes nothing here. */
  rename?(value: NonNullable<Value>, renamed: (path: FieldPath) => FieldPath): Value;
  /** The other keys of the whitelist whose edit can change it. Any other change is the spec's doing. */
  setBy?: string[];
}

const INPUT_KEYS = ["input", "bind", "unbound", "headers", "auth", "contentType", "paginate"];

const pathsText = (paths: FieldPath[]) => paths.map((path) => formatPath(path)).join(", ");
const rateText = ({ calls, perMs }: RateLimit) => `${calls} requests in ${durationText(perMs)}`;
const voucherText = (voucher: Voucher) =>
  "tool" in voucher ? formatPath([voucher.tool, ...voucher.path]) : "user" in voucher ? "$user" : sourceText(voucher);

const vouched = (key: "from" | "linksFrom"): Setting<Reach["from"]> => ({
  compare: checks((all) => all.map((each) => `${formatPath(each.arg)} ${key}: ${voucherText(each)}`)),
  show: (all) => ({ guards: all.map((each) => `${formatPath(each.arg)} must come from ${voucherText(each)}`) }),
  rename: (all, renamed) => all.map((each) => ({ ...each, arg: renamed(each.arg) })),
  setBy: ["input"],
});

/** Typed so that a new key of `Reach` does not compile until it has an entry. Reports follow this order. */
export const SETTINGS: { [Key in keyof Required<Reach>]: Setting<Reach[Key]> } = {
  request: {
    compare: compareRequest,
    show: (_, reach) => ({ bound: boundInputs(reach) }),
    rename: renameInRequest,
    setBy: INPUT_KEYS,
  },
  input: {
    compare: compareInput,
    show: (_, reach, read) => ({ arguments: argumentsOf(reach, read) }),
    rename: renameInInput,
    setBy: INPUT_KEYS,
  },
  output: {
    compare: compareOutput,
    show: (output) => ({ shown: shownPaths(output) }),
  },
  // This is the schema of what `output` keeps, so that entry covers it.
  data: { compare: () => {}, show: () => ({}) },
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
    show: (source) => ({ baseUrl: sourceText(source) }),
  },
  auth: {
    compare: compareAuth,
    show: (auth) => ({ credentials: auth.map((each) => `${each.scheme}: ${credentialText(each)}`) }),
  },
  security: {
    compare: members("security-added", (alternatives) => alternatives.map(schemesText)),
    show: (alternatives, { auth }) => ({ credentials: otherSchemesText(alternatives, auth) }),
  },
  headers: {
    compare: compareHeaders,
    show: (headers) => ({
      bound: Object.entries(headers).map(([name, from]) => ({ target: `header.${name}`, source: sourceText(from) })),
    }),
    setBy: INPUT_KEYS,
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
    setBy: ["effect", "input"],
  },
  requires: {
    compare: checks((tools) => tools.map((tool) => `requires: ${tool}`)),
    show: (tools) => ({ guards: tools.map((tool) => `only after ${tool} has succeeded`) }),
  },
  approvalMessage: {
    compare: reworded,
    show: (message) => ({ texts: { "approval.message": message } }),
    setBy: ["approval"],
  },
  from: vouched("from"),
  linksFrom: vouched("linksFrom"),
  sameRow: {
    compare: checks((paths) => [`sameRow: ${pathsText(paths)}`]),
    show: (paths) => ({ guards: `${pathsText(paths)} must come from one row` }),
    rename: (paths, renamed) => paths.map(renamed),
  },
  unvouched: {
    compare: feature("asks about a value that nothing vouches for, in place of denying it"),
    show: () => ({ guards: "asks about a value that nothing vouches for" }),
    setBy: ["input"],
  },
  maxTotal: {
    compare: checks((caps) => caps.map(({ path, max }) => `maxTotal: ${formatPath(path)} ${max}`)),
    show: (caps) => ({ guards: caps.map(({ path, max }) => `${formatPath(path)} adds up to at most ${max} a run`) }),
    rename: (caps, renamed) => caps.map((each) => ({ ...each, path: renamed(each.path) })),
  },
  internal: {
    compare: checks(() => ["internal"]),
    show: () => ({ internal: true, guards: "internal: the model cannot call it" }),
  },
  maxCalls: {
    compare: cap(Number.POSITIVE_INFINITY),
    show: (max) => ({ guards: `at most ${max} a run` }),
  },
  validate: {
    compare: checks(({ hook }) => [`validate: ${hook}`]),
    show: ({ hook }) => ({ guards: `checked by ${hook}` }),
  },
  failWhen: {
    compare: checks((conditions) => conditionTexts(conditions).map((text) => `failWhen: ${text}`)),
    show: (conditions) => ({ guards: `fails when ${conditionTexts(conditions).join(" or ")}` }),
  },
  okWhen: {
    compare: changed("behaviour-changed"),
    show: (conditions) => ({ guards: `succeeds only when ${conditionTexts(conditions).join(" or ")}` }),
  },
  where: {
    compare: changed("behaviour-changed"),
    show: (filters) => ({ guards: filters.map(({ path, match }) => `keeps rows where ${formatPath(path)} ${match}`) }),
  },

  concurrency: {
    compare: cap(256),
    show: (max) => ({ limits: `concurrency ${max}` }),
  },
  apiRateLimit: {
    compare: changed("behaviour-changed"),
    show: (rate) => ({ limits: `${rateText(rate)} for the API` }),
    setBy: ["rateLimit"],
  },
  rateLimit: {
    compare: changed("behaviour-changed"),
    show: (rate) => ({ limits: rateText(rate) }),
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
    setBy: ["input"],
  },
  cache: {
    compare: feature("answers from a cache", compareCache, cacheText),
    show: (cache) => ({ cache: cacheText(cache) }),
  },
  fallback: {
    compare: feature("falls back on another tool"),
    show: (tool) => ({ guards: `falls back on ${tool}` }),
  },
  idempotencyKey: {
    compare: feature("repeats a failed write under an idempotency key"),
    show: (header) => ({ handling: `idempotency key in ${header}` }),
  },
  merge: {
    compare: feature("reads the resource before it writes"),
    show: ({ request }) => ({ handling: `first reads ${request.method} ${request.path}` }),
  },
  unwrap: {
    compare: changed("behaviour-changed"),
    show: (path) => ({ handling: `data in ${formatPath(path)}` }),
  },
  inputRules: {
    compare: changed("behaviour-changed"),
    show: (rules) => ({ handling: rules.map(({ arg }) => `converts ${formatPath(arg)}`) }),
    setBy: ["input"],
  },
  outputRules: {
    compare: changed("behaviour-changed"),
    show: (rules) => ({ handling: rules.map(({ path }) => `shapes ${formatPath(path)}`) }),
    setBy: ["output"],
  },
  window: {
    compare: feature("reads on past its budget"),
    show: () => ({ handling: "reads on with skip" }),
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
export const SETTING_LIST = Object.entries(SETTINGS) as [keyof Reach, Setting<unknown>][];
