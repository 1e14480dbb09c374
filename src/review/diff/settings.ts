// The settings whose comparison takes more than a line of ../settings/.

import type { Reach } from "../../plan/types.js";
import { withImpliedMinimum } from "../../runtime/constraints.js";
import type { Credential, Pagination, RateLimit, ScalarConstraints } from "../../runtime/descriptor.js";
import { strongestEffect } from "../../runtime/descriptor.js";
import { formatPath } from "../../runtime/paths.js";
import { shownFieldIn } from "../projection.js";
import { pairedBy, sideBySide } from "../sets.js";
import {
  approvalText,
  cacheConditionText,
  credentialText,
  durationText,
  rateText,
  rowsText,
  sourceText,
} from "../wording.js";
import { type Compare, cap, changed, checks, feature, members } from "./comparisons.js";
import { compareConstraints } from "./constraints.js";
import { compareCursors } from "./output.js";
import { RULES } from "./rules.js";

/** As in runtime/http/retry.ts. */
const DEFAULT_RETRIES = 2;

type Approval = Reach["approval"];

/** Whether some call that needed approval under `from` may go without it under `to`. */
function exemptsMore(from: Approval, to: Approval): boolean {
  if (to === true || from === undefined) return false;
  if (from === true) return true;
  const limitsOf = ({ pattern, ...limits }: ScalarConstraints) => ({
    ...withImpliedMinimum(limits),
    patterns: pattern ? [pattern] : [],
  });
  return pairedBy(from.unless, to?.unless, ({ path }) => formatPath(path)).some(([, before, after]) => {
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
  for (const [subject, was, is] of pairedBy(old, now, ({ scheme }) => scheme)) {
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

export const compareCache: Compare<NonNullable<Reach["cache"]>> = (old, now, diff) => {
  cap(0, durationText)(old.ttl, now.ttl, { ...diff, subject: "cache.ttl" });
  const whenOf = (side: Reach) => {
    const when = side.cache?.when;
    if (!Array.isArray(when)) return when;
    return when.map((each) => ({ ...each, path: shownFieldIn(diff.now, side, each.path) }));
  };
  const compareWhen = checks<typeof old.when>((when) => [`cache.when: ${cacheConditionText(when)}`]);
  compareWhen(whenOf(diff.old), whenOf(diff.now), diff);
};

const comparePagination: Compare<Pagination> = (old, now, diff) => {
  cap(0)(old.max, now.max, { ...diff, subject: "paginate.max" });
  // An argument's name is left out, since renaming it is reported as an input.
  const rest = ({ max: _max, params, ...paging }: Pagination) => ({
    ...paging,
    params: params.map(({ to }) => formatPath(to)),
  });
  changed("behaviour-changed")(rest(old), rest(now), diff);
};

const compareFollowing = feature(
  "follows pages",
  comparePagination,
  ({ style, max }) => `by ${style}, up to ${max} rows`,
);

export const comparePaging: Compare<Reach["paginate"]> = (old, now, diff) => {
  compareFollowing(old, now, diff);
  // `max` cuts a single page too.
  if (old && !now) cap(Number.POSITIVE_INFINITY)(old.max, undefined, { ...diff, subject: "paginate.max" });
  compareCursors(diff);
};

export const compareRows: Compare<Reach["rows"]> = (old, now, diff) => {
  // A list that comes or goes is reported as an output.
  if (!old || !now) return;
  const [before, after] = [shownFieldIn(diff.now, diff.old, old), shownFieldIn(diff.now, diff.now, now)];
  const { paginate, window, text } = diff.now;
  // These gather another list, read on in it, or give way to `empty` at other times.
  const rule = paginate || window || text ? "behaviour-changed" : "setting-changed";
  changed<string[]>(rule, rowsText)(before, after, diff);
};

/** A write is sent once more for each. */
export const compareRetry: Compare<Reach["retry"]> = (old, now, diff) => {
  const repeatsWrite = ({ effect, idempotencyKey }: Reach) => effect !== "read" && idempotencyKey !== undefined;
  const compare = repeatsWrite(diff.old) && repeatsWrite(diff.now) ? cap(DEFAULT_RETRIES) : changed("setting-changed");
  compare(old, now, diff);
};

/** A window's calls can all come at once, so a limit bounds both a burst and the average. */
export const compareRate: Compare<RateLimit | undefined> = (old, now, diff) => {
  const allowsMore = (from: typeof old, to: typeof old) =>
    from !== undefined && (!to || to.calls > from.calls || to.calls * from.perMs > from.calls * to.perMs);
  const text = (rate?: RateLimit) => (rate ? rateText(rate) : { words: "unlimited" });
  const values = { subject: diff.subject, before: text(old), after: text(now) };
  if (allowsMore(old, now)) diff.report(allowsMore(now, old) ? "behaviour-changed" : "cap-raised", values);
  else if (allowsMore(now, old)) diff.report("cap-lowered", values);
};
