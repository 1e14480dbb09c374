// The settings whose comparison takes more than a line of ../settings/.

import type { Reach } from "../../plan/types.js";
import type { Credential, Pagination, RateLimit, ScalarConstraints } from "../../runtime/descriptor.js";
import { strongestEffect } from "../../runtime/descriptor.js";
import { formatPath } from "../../runtime/paths.js";
import { shownFieldIn } from "../api-names.js";
import { keyedBy, sideBySide } from "../sets.js";
import { sameJson } from "../stable-json.js";
import {
  approvalText,
  cacheConditionText,
  credentialText,
  durationText,
  mergeText,
  rateText,
  rowsText,
  sourceText,
} from "../wording.js";
import { type Compare, cap, changed, checks, members, reworded } from "./comparisons.js";
import { compareConstraints } from "./constraints.js";
import { RULES } from "./rules.js";

type Approval = Reach["approval"];

/** Whether some call that needed approval under `from` may go without it under `to`. */
function exemptsMore(from: Approval, to: Approval): boolean {
  if (to === true || from === undefined) return false;
  if (from === true) return true;
  const limitsOf = ({ pattern, ...limits }: ScalarConstraints) => ({ ...limits, patterns: pattern ? [pattern] : [] });
  const conditions = (approval: typeof to) => keyedBy(approval?.unless, ({ path }) => formatPath(path));
  return sideBySide(conditions(from), conditions(to)).some(([, before, after]) => {
    if (!before || !after) return !after;
    let looser = (after.total ?? Number.POSITIVE_INFINITY) > (before.total ?? Number.POSITIVE_INFINITY);
    compareConstraints(limitsOf(before), limitsOf(after), (rule) => {
      looser ||= RULES[rule].direction === "wider";
    });
    return looser;
  });
}

function approvalClause(approval: Approval, verb: "needs" | "needed") {
  const when = approvalText(approval);
  if (when === "never") return { words: `no call ${verb} approval` };
  return { words: `every call ${verb} approval${when === "always" ? "" : ` ${when}`}` };
}

export const compareApproval: Compare<Approval> = (old, now, { report, subject }) => {
  const values = { subject, before: approvalClause(old, "needed"), after: approvalClause(now, "needs") };
  if (exemptsMore(old, now)) report("approval-loosened", values);
  else if (exemptsMore(now, old)) report("approval-tightened", values);
};

export const compareEffect: Compare<Reach["effect"]> = (before, after, { report, subject, now }) => {
  // A workflow has the effect of its steps, whose own changes are reported.
  if (now.run || before === after) return;
  report(strongestEffect([before, after]) === after ? "effect-raised" : "effect-lowered", { subject, before, after });
};

const compareCredential = changed<Credential>("credential-changed", credentialText);
const compareScopes = members<string[]>("scope-added", (scopes) => scopes);

export const compareAuth: Compare<Reach["auth"]> = (old, now, diff) => {
  const schemeOf = ({ scheme }: Credential) => scheme;
  for (const [subject, was, is] of sideBySide(keyedBy(old, schemeOf), keyedBy(now, schemeOf))) {
    if (!was || !is) {
      diff.report(is ? "credential-added" : "credential-removed", { subject, after: is && credentialText(is) });
    } else if (was.type === "oauth" && is.type === "oauth" && was.scopes?.length && is.scopes?.length) {
      // Scopes are compared one by one only if both sides name some: with none named, the server picks them.
      compareScopes(was.scopes, is.scopes, diff);
      compareCredential({ ...was, scopes: is.scopes }, is, { ...diff, subject });
    } else compareCredential(was, is, { ...diff, subject });
  }
};

export const compareHeaders: Compare<Reach["headers"]> = (old, now, { report }) => {
  const byName = (headers: Reach["headers"] = {}) =>
    Object.fromEntries(Object.entries(headers).map(([name, source]) => [name.toLowerCase(), sourceText(source)]));
  for (const [subject, before, after] of sideBySide(byName(old), byName(now))) {
    if (before !== after) report("header-changed", { subject, before, after });
  }
};

/** Whether the model reads the API's own message on this status. */
function showsDetail(errors: Reach["errors"], status: string): boolean {
  const template = errors?.[status] ?? errors?.["4xx"];
  return template === undefined || /\{\{[^}]*\b(detail|this|root)\b/.test(template);
}

export const compareErrors: Compare<Reach["errors"]> = (old, now, diff) => {
  for (const [status, before, after] of sideBySide(old, now)) {
    reworded(before, after, { ...diff, subject: `errors.${status}` });
    if (status.startsWith("4") && showsDetail(now, status) && !showsDetail(old, status)) {
      diff.report("error-detail-shown", { subject: status });
    }
  }
};

export const compareText: Compare<Reach["text"]> = (old, now, diff) => {
  // A hook is code, which may show or hide anything.
  if (typeof old === "object" || typeof now === "object") changed("behaviour-changed")(old, now, diff);
  else reworded(old, now, diff);
};

export const compareCache: Compare<NonNullable<Reach["cache"]>> = (old, now, diff) => {
  cap(0, durationText)(old.ttl, now.ttl, { ...diff, subject: "cache.ttl" });
  const whenOf = (side: Reach) => {
    const when = side.cache?.when;
    if (!Array.isArray(when)) return when;
    return when.map((each) => ({ ...each, path: shownFieldIn(diff.now, side, each.path) }));
  };
  checks<typeof old.when>((when) => [`cache.when: ${cacheConditionText(when)}`])(
    whenOf(diff.old),
    whenOf(diff.now),
    diff,
  );
};

export const comparePagination: Compare<Pagination> = (old, now, diff) => {
  cap(0)(old.max, now.max, { ...diff, subject: "paginate.max" });
  // An argument's name is left out, since renaming it is reported as an input.
  const rest = ({ max: _max, params, ...paging }: Pagination) => ({
    ...paging,
    params: params.map(({ to }) => formatPath(to)),
  });
  changed("behaviour-changed")(rest(old), rest(now), diff);
};

export const compareRows: Compare<Reach["rows"]> = (old, now, diff) => {
  // A list that comes or goes is reported as an output.
  if (!old || !now) return;
  const [before, after] = [shownFieldIn(diff.now, diff.old, old), shownFieldIn(diff.now, diff.now, now)];
  changed<string[]>("setting-changed", rowsText)(before, after, diff);
};

export const compareRate: Compare<RateLimit | undefined> = (old, now, diff) => {
  const perMs = (rate?: RateLimit) => (rate ? rate.calls / rate.perMs : Number.POSITIVE_INFINITY);
  const text = (rate?: RateLimit) => (rate ? rateText(rate) : { words: "unlimited" });
  const values = { subject: diff.subject, before: text(old), after: text(now) };
  if (perMs(now) > perMs(old)) diff.report("cap-raised", values);
  else if (perMs(now) < perMs(old)) diff.report("cap-lowered", values);
  else if (!sameJson(old, now)) diff.report("setting-changed", values);
};

/** Without its read, a PUT erases the fields that it does not send. So every change is wider. */
export const compareMerge: Compare<Reach["merge"]> = (old, now, diff) =>
  changed("behaviour-changed")(old && mergeText(old), now && mergeText(now), diff);
