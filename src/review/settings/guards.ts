// The keys that keep a call from being made, or rows from being seen. Beside the diff and the reviews, this table
// gives policies what they can `require`, and the finding `weaker-twin` what a second tool must not lack.

import type { Reach } from "../../plan/types.js";
import type { GuardKey } from "../../runtime/descriptor.js";
import { LINKING_GUARDS } from "../../runtime/guards/table.js";
import { groupBy } from "../../runtime/maps.js";
import { formatPath } from "../../runtime/paths.js";
import { cap, checks, members, type Setting } from "../diff/comparisons.js";
import { compareWhere } from "../diff/filters.js";
import { compareSameRow, compareTotals, compareUnvouched, compareVouchers, type VOUCHED } from "../diff/guards.js";
import { compareApproval } from "../diff/settings.js";
import { compareTarget, compareTimeBounds } from "../diff/target.js";
import {
  approvalText,
  filterText,
  maskingText,
  pathsText,
  targetTexts,
  timeBoundText,
  voucherText,
} from "../wording.js";

export interface GuardSetting<Value> extends Setting<Value> {
  /** Whether this value satisfies a policy that requires the key. Null where no policy can require it. */
  meetsPolicy: ((value: NonNullable<Value>) => boolean) | null;
}

const always = () => true;

const vouched = (key: keyof typeof VOUCHED): GuardSetting<Reach["from"]> => ({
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
  meetsPolicy: always,
});

/** The guards that the runtime's table enforces, and `where`, which refuses no call but drops rows of its answer. */
export const GUARD_SETTINGS: { [Key in GuardKey | "where"]: GuardSetting<Reach[Key]> } = {
  approval: {
    compare: compareApproval,
    show: (approval) => ({ approval: approvalText(approval) }),
    rename: (approval, renamed) =>
      approval === true || {
        ...approval,
        unless: approval.unless.map((each) => ({ ...each, path: renamed(each.path) })),
      },
    meetsPolicy: always,
  },
  requires: {
    compare: checks((tools) => tools.map((tool) => `requires: ${tool}`)),
    show: (tools) => ({ guards: tools.map((tool) => `only after ${tool} has succeeded`) }),
    selects: true,
    meetsPolicy: always,
  },
  from: vouched("from"),
  linksFrom: vouched("linksFrom"),
  sameRow: {
    compare: compareSameRow,
    show: (paths) => ({ guards: `${pathsText(paths)} must come from one row` }),
    rename: (paths, renamed) => paths.map(renamed),
    selects: true,
    meetsPolicy: always,
  },
  unvouched: {
    compare: compareUnvouched,
    show: (_, { from, linksFrom }) =>
      (from ?? linksFrom) ? { guards: "asks about a value that nothing vouches for", asksIfUnvouched: true } : {},
    selects: true,
    // It loosens `from` and `linksFrom`.
    meetsPolicy: null,
  },
  maxTotal: {
    compare: compareTotals,
    show: (caps) => ({ guards: caps.map(({ path, max }) => `${formatPath(path)} adds up to at most ${max} a run`) }),
    rename: (caps, renamed) => caps.map((each) => ({ ...each, path: renamed(each.path) })),
    meetsPolicy: always,
  },
  maxCalls: {
    compare: cap(Number.POSITIVE_INFINITY),
    show: (max) => ({ guards: `at most ${max} a run` }),
    meetsPolicy: always,
  },
  target: {
    compare: compareTarget,
    show: (target) => ({ guards: targetTexts(target) }),
    rename: (target, renamed) => ({
      ...target,
      args: target.args.map((each) => ({ ...each, from: renamed(each.from) })),
      each: target.each && renamed(target.each),
      where: target.where?.map((each) => ("input" in each ? { ...each, input: renamed(each.input) } : each)),
    }),
    selects: true,
    meetsPolicy: always,
  },
  timeBounds: {
    compare: compareTimeBounds,
    show: (bounds) => ({ guards: bounds.map(timeBoundText) }),
    rename: (bounds, renamed) => bounds.map((each) => ({ ...each, path: renamed(each.path) })),
    // They are an input's constraints.
    meetsPolicy: null,
  },
  validate: {
    compare(old, now, diff) {
      checks<Reach["validate"]>(({ hook }) => [`validate: ${hook}`])(old, now, diff);
      // What a hook can read, it can tell the model.
      members<string[] | undefined>("step-added", (names) => names)(old?.uses, now?.uses, diff);
    },
    show: ({ hook, uses }) => ({ guards: `checked by ${hook}${uses ? `, which can call ${uses.join(", ")}` : ""}` }),
    selects: true,
    meetsPolicy: always,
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
    meetsPolicy: (filters) => filters.some((each) => !("arg" in each)),
  },
};

/** What an entry says of other tools is no spec's doing, and cannot be planned without them. */
export const linksOf = (reach: Reach): Partial<Reach> =>
  Object.fromEntries([...LINKING_GUARDS, "fallback" as const].map((key) => [key, reach[key]]));
