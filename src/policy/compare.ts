// How the policies over one whitelist have changed. A demand that is renamed, or moved to another file, still holds.
import type { Plan } from "../plan/types.js";
import { type Change, changeOf } from "../review/diff/rules.js";
import { folded } from "../review/findings/sensitivity.js";
import { operationGlobIncludes } from "../review/matching/operations.js";
import { codeSpan } from "../review/wording.js";
import { asksAsMuch, type Demand, demandsOf, foldersInclude, readsOf, termText } from "./demands.js";
import { isFolderWithout, matchesAnyFolder } from "./folders.js";
import type { Policy } from "./load.js";
import { type Matcher, matcherFor } from "./matches.js";

/** A whitelist's path, and the policies over it, at one time. */
interface Side {
  whitelist: string;
  policies: Policy[];
}

/** `inPart`: it still holds for this agent, and not in all the folders that it did. */
type Loss = Demand & { inPart: boolean };

/** A demand on other agents is told of in their diffs. One on agents that are yet to come has only this. */
const concernsAgent = ({ folders, rule, policy }: Demand) =>
  folders.covers || (rule?.[1].allowUnmatched === true && !matchesAnyFolder(folders.written, policy.file));

/** `reads` makes exceptions to these. */
const goesByEffect = ({ effect, term }: Demand) => effect !== undefined || term.kind === "effect";

function readsBeyond(policy: Policy, other: Policy | undefined) {
  const known = other ? readsOf(other) : [];
  const added = readsOf(policy).filter((read) => !known.some((each) => operationGlobIncludes(each, read)));
  return added.map((read) => ({ policy, read }));
}

/** What `from` demands and `to` does not, and what only `to` lets count as a read. */
function lost(from: Side, to: Side) {
  const demandsIn = ({ policies, whitelist }: Side) => policies.flatMap((policy) => demandsOf(policy, whitelist));
  const kept = demandsIn(to);
  // The outermost policy's `reads` also silences a finding.
  const reads = to.policies[0] ? readsBeyond(to.policies[0], from.policies[0]) : [];
  const demands: Loss[] = [];
  for (const demand of demandsIn(from).filter(concernsAgent)) {
    const { folders } = demand;
    const forAgent = kept.filter((each) => (each.folders.covers || !folders.covers) && asksAsMuch(each, demand));
    // A folder that the agent has left may have moved with it. Any agent that stays there tells of its own loss.
    const hasMoved = folders.covers && isFolderWithout(folders.glob, to.whitelist);
    const successors = forAgent.filter((each) => hasMoved || foldersInclude(each.folders, folders));
    const exceptions = successors.map((each) => (goesByEffect(each) ? readsBeyond(each.policy, demand.policy) : []));
    if (exceptions.every(({ length }) => length > 0)) reads.push(...exceptions.flat());
    if (successors.length === 0) demands.push({ ...demand, inPart: forAgent.length > 0 });
  }
  return { demands, reads };
}

function textOf({ rule, term, operation, effect, folders, inPart }: Loss, when: "now" | "no longer"): string {
  const where = folders.glob === "." ? "the repository" : codeSpan(folders.glob);
  return [
    rule ? `the rule ${codeSpan(rule[0])}` : "it",
    when,
    termText(term),
    operation && `on ${codeSpan(operation)}`,
    effect && `where the effect is ${effect}`,
    (inPart || !folders.covers) && `for every agent in ${where}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Whether a demand has anything to hold on to in this agent's specs. */
function matchesAnything({ policy, rule, term, operation, folders }: Demand, matcher: Matcher): boolean {
  if (!folders.covers || (operation && matcher.operations(operation).length === 0)) return false;
  const tools = rule ? matcher.toolsUnder(rule[1], policy) : matcher.plan.tools;
  switch (term.kind) {
    case "operation":
      return matcher.operations(term.name).length > 0;
    case "output":
    case "input":
      return matcher.fields(`${term.kind}s`, term.name, tools).length > 0;
    case "personal":
    case "secret": {
      const names = [...matcher.fieldNames("outputs", tools), ...matcher.fieldNames("inputs", tools)];
      return names.some((name) => folded(name) === folded(term.name));
    }
    default:
      return true;
  }
}

/** A loss is wider even if it matches nothing today, since a new spec or agent could come under it. */
export function comparePolicies(before: Side, after: Side, plan: Plan): Change[] {
  const [looser, tighter] = [lost(before, after), lost(after, before)];
  const matcher = matcherFor(plan);
  const changes = new Map<string, Change>();
  const report = (rule: `policy-${"loosened" | "tightened" | "unmatched"}`, { name }: Policy, words: string) =>
    changes.set(name + words, changeOf(null, rule, { subject: name, what: { words } }));
  const reportGain = (isMatched: boolean, policy: Policy, words: string) =>
    report(isMatched ? "policy-tightened" : "policy-unmatched", policy, words);

  for (const each of looser.demands) report("policy-loosened", each.policy, textOf(each, "no longer"));
  for (const { policy, read } of looser.reads)
    report("policy-loosened", policy, `${codeSpan(read)} may count as a read`);
  for (const each of tighter.demands) reportGain(matchesAnything(each, matcher), each.policy, textOf(each, "now"));
  for (const { policy, read } of tighter.reads)
    reportGain(matcher.operations(read).length > 0, policy, `${codeSpan(read)} no longer counts as a read`);
  return [...changes.values()];
}
