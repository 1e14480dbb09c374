// A policy as the least parts of it that can be lost, and which of those include which.
import { SEVERITIES, type Severity } from "../review/findings/catalogue.js";
import { fieldGlobFault, fieldGlobIncludes } from "../review/matching/fields.js";
import { choicesOf } from "../review/matching/globs.js";
import { operationGlobFault, operationGlobIncludes } from "../review/matching/operations.js";
import { codeSpan } from "../review/wording.js";
import { coversWhitelist, folderGlobIncludes, foldersAreApart, fromRoot, isExclusion } from "./folders.js";
import type { Policy } from "./load.js";
import { implies, type Requirement, requirementsIn, requirementText } from "./requirements.js";
import type { PolicyRule } from "./schema.js";
import { nameFault } from "./slips.js";

export type Term =
  | { kind: "effect" | "operation" | "output" | "input" | "personal" | "secret"; name: string }
  | { kind: "finding"; name: string; severity: Severity }
  | { kind: "guard"; requirement: Requirement };

/** Where a demand holds: globs from the repository's root, and whether they cover the whitelist in question. */
export interface Folders {
  glob: string;
  except: string[];
  covers: boolean;
  /** As the policy has it. */
  written: string;
}

export interface Demand {
  policy: Policy;
  /** Absent for the policy's own keys. */
  rule?: [name: string, rule: PolicyRule];
  term: Term;
  folders: Folders;
  /** It covers only tools on this operation, or with this effect. */
  operation?: string | undefined;
  effect?: string | undefined;
}

/** Each choice stands by itself. A base may hold a glob that is now refused, and that never matched anything. */
const working = (globs: string[], faultOf: (glob: string) => string | undefined) =>
  globs.flatMap(choicesOf).filter((glob) => !faultOf(glob));

export const readsOf = ({ reads }: Policy) => working(reads, operationGlobFault);

function termsOf({ deny = {}, require = [] }: PolicyRule): Term[] {
  const { effects = [], operations = [], outputs = [], inputs = [] } = deny;
  return [
    ...effects.map((name): Term => ({ kind: "effect", name })),
    ...working(operations, operationGlobFault).map((name): Term => ({ kind: "operation", name })),
    ...working(outputs, fieldGlobFault).map((name): Term => ({ kind: "output", name })),
    ...working(inputs, fieldGlobFault).map((name): Term => ({ kind: "input", name })),
    ...require.flatMap(requirementsIn).map((requirement): Term => ({ kind: "guard", requirement })),
  ];
}

function foldersOf(globs: string[], { file }: Policy, whitelist: string): Folders[] {
  const exclusions = globs.filter(isExclusion);
  const included = globs.filter((glob) => !isExclusion(glob)).flatMap(choicesOf);
  return (included.length > 0 ? included : ["."]).map((written) => ({
    glob: fromRoot(written, file),
    except: exclusions.flatMap(choicesOf).map((glob) => fromRoot(glob, file)),
    covers: coversWhitelist([written, ...exclusions], file, whitelist),
    written,
  }));
}

export function demandsOf(policy: Policy, whitelist: string): Demand[] {
  const ofRules = policy.allRules.flatMap((rule) => {
    const [, { for: globs = [], operations, effects }] = rule;
    const scopes = (operations ? working(operations, operationGlobFault) : [undefined]).flatMap((operation) =>
      (effects ?? [undefined]).map((effect) => ({ operation, effect })),
    );
    const terms = termsOf(rule[1]);
    return foldersOf(globs, policy, whitelist).flatMap((folders) =>
      terms.flatMap((term) => scopes.map((scope) => ({ policy, rule, term, folders, ...scope }))),
    );
  });
  const names = (kind: "personal" | "secret") =>
    policy[kind].filter((name) => !nameFault(name)).map((name): Term => ({ kind, name }));
  const own = [
    ...Object.entries(policy.findings).map(([name, severity]): Term => ({ kind: "finding", name, severity })),
    ...names("personal"),
    ...names("secret"),
  ];
  const folders = { glob: fromRoot(".", policy.file), except: [], covers: true, written: "." };
  return [...ofRules, ...own.map((term) => ({ policy, term, folders }))];
}

/** A destructive call is a write too. */
const effectIncludes = (wide: string, narrow: string) =>
  wide === narrow || (wide === "write" && narrow === "destructive");

function termIncludes(wide: Term, narrow: Term): boolean {
  if (wide.kind === "guard" || narrow.kind === "guard")
    return wide.kind === "guard" && narrow.kind === "guard" && implies(wide.requirement, narrow.requirement);
  if (wide.kind === "finding" && narrow.kind === "finding")
    return wide.name === narrow.name && SEVERITIES.indexOf(wide.severity) <= SEVERITIES.indexOf(narrow.severity);
  if (wide.kind !== narrow.kind) return false;
  if (wide.kind === "effect") return effectIncludes(wide.name, narrow.name);
  if (wide.kind === "operation") return operationGlobIncludes(wide.name, narrow.name);
  if (wide.kind === "output" || wide.kind === "input") return fieldGlobIncludes(wide.name, narrow.name);
  return wide.name === narrow.name;
}

/** Whether the first asks all that the second does, of any spec. Their folders are not compared. */
export function asksAsMuch(wide: Demand, narrow: Demand): boolean {
  const hasOperations = !wide.operation || operationGlobIncludes(wide.operation, narrow.operation ?? "*");
  const hasEffects = !wide.effect || effectIncludes(wide.effect, narrow.effect ?? "");
  return hasOperations && hasEffects && termIncludes(wide.term, narrow.term);
}

/** Whether the first hold for every agent that the second do, also one that is yet to be made. */
export function foldersInclude(wide: Folders, narrow: Folders): boolean {
  const wasLeftOut = (glob: string) => narrow.except.some((old) => folderGlobIncludes(old, glob));
  const isApart = (glob: string) => foldersAreApart(glob, narrow.glob);
  return folderGlobIncludes(wide.glob, narrow.glob) && wide.except.every((glob) => wasLeftOut(glob) || isApart(glob));
}

export function termText(term: Term): string {
  if (term.kind === "guard") return `requires ${requirementText(term.requirement)}`;
  if (term.kind === "finding") return `holds the finding ${codeSpan(term.name)} at ${term.severity}`;
  if (term.kind === "personal" || term.kind === "secret") return `counts ${codeSpan(term.name)} as ${term.kind}`;
  return `denies the ${term.kind} ${codeSpan(term.name)}`;
}
