// How the policies over one whitelist have changed. A demand that is renamed, or moved to another file, still holds.
import { type Change, changeOf } from "../review/diff/rules.js";
import { SEVERITIES, type Severity } from "../review/findings/catalogue.js";
import { codeSpan } from "../review/wording.js";
import type { Policy } from "./load.js";

/** The least part of a policy that can be lost. */
interface Demand {
  policy: Policy;
  /** The two make a sentence: "the rule `a`" "denies the input `b`". */
  who: string;
  what: string;
  /** It covers only tools on this operation, or with this effect. */
  operation?: string | undefined;
  effect?: string | undefined;
  severity?: Severity;
  /** `reads` makes exceptions to it. */
  goesByEffect?: boolean;
}

const DENIED = { effects: "effect", operations: "operation", outputs: "output", inputs: "input" } as const;

function demandsOf(policy: Policy): Demand[] {
  const ofRules = policy.rules.flatMap(([name, { deny = {}, require = [], operations, effects }]) => {
    const denials = Object.entries(DENIED).flatMap(([key, noun]) =>
      (deny[key as keyof typeof DENIED] ?? []).map((item) => `denies the ${noun} ${codeSpan(item)}`),
    );
    const guards = require.includes("approval.always") ? new Set([...require, "approval"]) : require;
    const scopes = (operations ?? [undefined]).flatMap((operation) =>
      (effects ?? [undefined]).map((effect) => ({ operation, effect })),
    );
    return [...denials, ...[...guards].map((guard) => `requires ${codeSpan(guard)}`)].flatMap((what) => {
      const goesByEffect = Boolean(effects) || what.startsWith("denies the effect");
      return scopes.map((scope) => ({ policy, who: `the rule ${codeSpan(name)}`, what, ...scope, goesByEffect }));
    });
  });
  const own = (what: string, severity?: Severity) => ({ policy, who: "it", what, severity });
  return [
    ...ofRules,
    ...Object.entries(policy.findings).map(([id, severity]) => own(`holds the finding ${codeSpan(id)}`, severity)),
    ...policy.personal.map((name) => own(`counts ${codeSpan(name)} as personal`)),
    ...policy.secret.map((name) => own(`counts ${codeSpan(name)} as secret`)),
  ];
}

const rank = ({ severity }: Demand) => (severity ? SEVERITIES.indexOf(severity) : 0);

const includes = (wide: Demand, narrow: Demand) =>
  wide.what === narrow.what &&
  (wide.operation ?? narrow.operation) === narrow.operation &&
  (wide.effect ?? narrow.effect) === narrow.effect &&
  rank(wide) <= rank(narrow);

function textOf({ what, operation, effect, severity }: Demand): string {
  const on = operation && `on ${codeSpan(operation)}`;
  return [what, severity && `at ${severity}`, on, effect && `where the effect is ${effect}`].filter(Boolean).join(" ");
}

const readsBeyond = (policy: Policy, other: Policy | undefined) =>
  policy.reads.filter((read) => !other?.reads.includes(read)).map((read) => ({ policy, read }));

/** What `from` demands and `to` does not, and what only `to` lets count as a read. */
function lost(from: Policy[], to: Policy[]) {
  const kept = to.flatMap(demandsOf);
  // The outermost policy's `reads` also silences a finding.
  const reads = to[0] ? readsBeyond(to[0], from[0]) : [];
  const demands = from.flatMap(demandsOf).filter((demand) => {
    const successors = kept.filter((successor) => includes(successor, demand));
    const exceptions = successors.map((successor) =>
      successor.goesByEffect ? readsBeyond(successor.policy, demand.policy) : [],
    );
    if (exceptions.every(({ length }) => length > 0)) reads.push(...exceptions.flat());
    return successors.length === 0;
  });
  return { demands, reads };
}

/** Two globs are not compared by what they match, so replacing one is both a loss and a gain. */
export function comparePolicies(before: Policy[], after: Policy[]): Change[] {
  const [looser, tighter] = [lost(before, after), lost(after, before)];
  const changes = new Map<string, Change>();
  const report = (rule: "policy-loosened" | "policy-tightened", { name }: Policy, words: string) =>
    changes.set(name + words, changeOf(null, rule, { subject: name, what: { words } }));
  for (const each of looser.demands) report("policy-loosened", each.policy, `${each.who} no longer ${textOf(each)}`);
  for (const { policy, read } of looser.reads)
    report("policy-loosened", policy, `${codeSpan(read)} may count as a read`);
  for (const each of tighter.demands) report("policy-tightened", each.policy, `${each.who} now ${textOf(each)}`);
  for (const { policy, read } of tighter.reads)
    report("policy-tightened", policy, `${codeSpan(read)} no longer counts as a read`);
  return [...changes.values()];
}
